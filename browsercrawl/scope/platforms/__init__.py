"""Built-in rules for known site software. Each TOML file here is one platform; docs/traps.md has the format."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...model.judgement import Decision, Verdict
from ...model.urls import path_of
from ..parameters import Parameter


class Sighting(NamedTuple):
    """A site showed a platform's marks."""

    site: str
    platform: str
    rule: str = ""  # a rule that learns names from the site's own links,
    learnt: str = ""  # and one such name
    folder: str = "/"  # where the software is installed, and its rules hold

    def is_covered_by(self, other: "Sighting") -> bool:
        return self[:4] == other[:4] and self.folder.startswith(other.folder)


@dataclass(frozen=True)
class PlatformRule:
    name: str
    regex: str
    examples: list[str]
    allows_redirects: bool = False  # a page that sends visitors to sign in must be seen to do so
    learn_from: str = ""
    learn: str = ""


@dataclass(frozen=True)
class Platform:
    name: str
    checked_against: str
    marks: list[str]
    headers: dict[str, str]
    root: str  # a regex for paths that are the software's own. Its first group is the folder where that is installed
    ignore_parameters: dict[str, str]  # names, each with a regex for its values
    rules: list[PlatformRule]
    sample: str
    keeps: list[str]


@cache
def known_platforms() -> dict[str, Platform]:
    platforms = (_read(path) for path in sorted(Path(__file__).parent.glob("*.toml")))
    return {platform.name: platform for platform in platforms}


def _read(path: Path) -> Platform:
    stated: dict[str, Any] = {"headers": {}, "ignore_parameters": {}, **tomllib.loads(path.read_text("utf-8"))}
    stated["rules"] = [PlatformRule(**rule) for rule in stated["rules"]]
    return Platform(**stated)


def target_of(url: str, folder: str = "/") -> str:
    """What the rules are matched against: the path and query, unescaped, as if `folder` were the site's root."""
    return unquote(url[url.index("/", 8) + len(folder) - 1 :])


class _Block(NamedTuple):
    folder: str
    regex: re.Pattern[str]
    allows_redirects: bool
    decision: Decision


class _Ignored(NamedTuple):
    folder: str
    name: str
    values: str  # a regex
    decision: Decision


class SiteRules:
    """The rules of the platforms that one site has shown."""

    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self._blocks: list[_Block] = []
        self._ignored: list[_Ignored] = []
        for _, name, learning_rule, learnt, folder in sorted(sightings):
            platform = known_platforms()[name]
            for rule in platform.rules:
                if learning_rule in ("", rule.name):
                    regex = re.compile(rf"[/=]{re.escape(learnt)}([/?&]|$)" if learnt else rule.regex)
                    self._blocks.append(_Block(folder, regex, rule.allows_redirects, _refusal(name, rule.name)))
            for parameter, values in platform.ignore_parameters.items():
                refusal = _refusal(name, _under_another(parameter))
                self._ignored.append(_Ignored(folder, parameter, values, refusal))

    @property
    def ignores_parameters(self) -> bool:
        return bool(self._ignored)

    def ignoring(self, url: str, parameter: Parameter) -> Decision | None:
        for folder, name, values, decision in self._ignored:
            if name == parameter.name and path_of(url).startswith(folder) and re.fullmatch(values, parameter.value):
                return decision
        return None

    def refusal(self, url: str, *, redirect: bool = False) -> Decision | None:
        path = path_of(url)
        targets = {
            each: target_of(url, each) for each in {block.folder for block in self._blocks} if path.startswith(each)
        }
        for folder, regex, allows_redirects, decision in self._blocks:
            if folder in targets and not (redirect and allows_redirects) and regex.search(targets[folder]):
                return decision
        return None


@cache
def left_out_by_rule() -> dict[str, tuple[str, str]]:
    """For each rule as the ledger names it: its platform, and what it leaves out."""
    return {
        _refusal(name, what).rule: (name, what)
        for name, platform in known_platforms().items()
        for what in (*(rule.name for rule in platform.rules), *map(_under_another, platform.ignore_parameters))
    }


def _under_another(parameter: str) -> str:
    return f"a page again, under another {parameter}"


def _refusal(platform: str, what: str) -> Decision:
    return Decision(Verdict.BLOCKED, f"platform_rules: {platform}, {what}")
