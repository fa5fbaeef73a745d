"""Built-in rules for known site software. Each TOML file here is one platform; docs/architecture.md has the format."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...model.judgement import Decision, Verdict
from ..parameters import Parameter


class Sighting(NamedTuple):
    """A site showed a platform's marks."""

    site: str
    platform: str
    rule: str = ""  # a rule that learns names from the site's own links,
    learnt: str = ""  # and one such name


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


def target_of(url: str) -> str:
    """What the rules are matched against: the path and query, unescaped."""
    return unquote(url[url.index("/", 8) :])


class SiteRules:
    """The rules of the platforms that one site has shown."""

    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self._rules: list[tuple[re.Pattern[str], bool, Decision]] = []
        self._ignored: dict[str, tuple[str, Decision]] = {}
        for _, name, learning_rule, learnt in sorted(sightings):
            platform = known_platforms()[name]
            for rule in platform.rules:
                if learning_rule in ("", rule.name):
                    regex = rf"[/=]{re.escape(learnt)}([/?&]|$)" if learnt else rule.regex
                    self._rules.append((re.compile(regex), rule.allows_redirects, _refusal(name, rule.name)))
            for parameter, values in platform.ignore_parameters.items():
                self._ignored[parameter] = values, _refusal(name, f"a page again, under another {parameter}")

    @property
    def ignores_parameters(self) -> bool:
        return bool(self._ignored)

    def ignoring(self, parameter: Parameter) -> Decision | None:
        values, decision = self._ignored.get(parameter.name, ("", None))
        return decision if re.fullmatch(values, parameter.value) else None

    def refusal(self, url: str, *, redirect: bool = False) -> Decision | None:
        target = target_of(url)
        for regex, allows_redirects, decision in self._rules:
            if not (redirect and allows_redirects) and regex.search(target):
                return decision
        return None


def platform_in(rule: str) -> str | None:
    """The platform that a decision's rule names."""
    match = re.match(r"platform_rules: ([^,]+), ", rule)
    return match[1] if match else None


def _refusal(platform: str, what: str) -> Decision:
    return Decision(Verdict.BLOCKED, f"platform_rules: {platform}, {what}")
