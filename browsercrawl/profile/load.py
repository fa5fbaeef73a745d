"""From a file, a text or a URL to a validated Profile. Every function raises UsageError with all that is wrong."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml.nodes import MappingNode

from ..model.errors import UsageError
from ..model.urls import authority_of
from ..scope.rules import NO_RULES
from .addresses import looks_like_address
from .builders import bare_seed
from .document import compose
from .keys import PROFILE
from .places import ABSENT, ProfileText, YamlPlace
from .problems import Problems
from .profile import Profile
from .seeds import SeedGatherer
from .textfiles import read_text

MAX_PROFILE_SIZE = 5_000_000
_FILE_ENDINGS = (".yml", ".yaml", ".json", ".toml", ".txt", ".csv", ".tsv", ".xlsx", ".conf", ".cfg", ".ini")


def load_profile(source: str | Path) -> Profile:
    """`source` is a profile's path, or a URL to crawl with the defaults."""
    if isinstance(source, str) and _is_url(source):
        return _profile_for_url(source)
    path = Path(source)
    return parse_profile(_read(path), path)


def parse_profile(text: str, path: Path) -> Profile:
    """Reads `text` as if it were saved at `path`."""
    problems = Problems()
    stated, _ = _read_keys(text, path, problems)
    gatherer = SeedGatherer(path, stated.get("scope", NO_RULES), problems)
    for seed, line in stated.pop("seeds", ()):
        gatherer.add_written(seed, line)
    if "seeds_file" in stated:
        gatherer.add_list(stated["seeds_file"])
    seeds = gatherer.finish()
    if not seeds and not problems:
        fix = "List URLs under `seeds`, or name a file that has some in `seeds_file`"
        problems.error(path, 1, "seeds", f"there are no seeds. {fix}")
    return replace(_build(stated, path, problems), seeds=seeds)


def load_settings(path: Path) -> Profile:
    """A profile without seeds, as snapshots take."""
    return parse_settings(_read(path), path)


def parse_settings(text: str, path: Path) -> Profile:
    problems = Problems()
    stated, root = _read_keys(text, path, problems)
    for key in ("seeds", "seeds_file"):
        if stated.pop(key, None) and root:
            root.child(key).error("a snapshot takes its seeds from the registry's domains. Remove this key")
    if "every" in stated and root:
        root.child("every").error("a snapshot runs once. Remove this key")
    if "notify_env" in stated and root:
        root.child("notify_env").error("only `run` sends alerts. Remove this key")
    return _build(stated, path, problems)


def default_output(name: str) -> Path:
    return Path("crawls", name).absolute()


def name_for_url(url: str) -> str:
    return authority_of(url).removeprefix("www.").replace(":", "-").replace("[", "").replace("]", "").strip("-")


def _is_url(source: str) -> bool:
    if "://" in source:
        return True
    is_file_name = source.partition("/")[0].lower().endswith(_FILE_ENDINGS) or source.endswith((".yml", ".yaml"))
    return looks_like_address(source) and not is_file_name and not os.path.isfile(source)  # noqa: PTH113 (never raises)


def _profile_for_url(text: str) -> Profile:
    try:
        seed = bare_seed(text)
    except ValueError as error:
        raise UsageError(f"Cannot crawl that: {error}") from None
    name = name_for_url(seed.url)
    return Profile(name=name, output=default_output(name), seeds=(seed,))


def _read(path: Path) -> str:
    if not os.path.exists(path):  # noqa: PTH110 (never raises)
        raise UsageError(f"There is no profile {path}. Give a profile's path or a URL; `browsercrawl init` writes one.")
    return read_text(path, MAX_PROFILE_SIZE)


def _read_keys(text: str, path: Path, problems: Problems) -> tuple[dict[str, Any], YamlPlace | None]:
    if len(text) > MAX_PROFILE_SIZE:
        raise UsageError(f"{path} is larger than the limit of {MAX_PROFILE_SIZE // 1_000_000} MB.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    node = compose(text, path, problems)
    if node is None:
        return {}, None
    root = YamlPlace(ProfileText(path, text, problems, PROFILE), node, "")
    if not isinstance(node, MappingNode) and node.value:
        root.error(
            "a profile has keys, such as `seeds:`. If this is a list of URLs, name it in a profile's `seeds_file`"
        )
        return {}, None
    stated = root.read(PROFILE)
    return {} if stated is ABSENT else stated, root


def _build(stated: dict[str, Any], path: Path, problems: Problems) -> Profile:
    problems.raise_if_any()
    name = stated.pop("name", path.stem)
    profile = Profile(
        name=name,
        path=path.absolute(),
        output=stated.pop("output", default_output(name)),
        rules=stated.pop("scope", NO_RULES),
        warnings=problems.warnings(),
        **stated,
    )
    executable = profile.browser.executable
    if executable and Path(executable).name != executable:  # a bare name is looked for on PATH
        located = path.absolute().parent / os.path.expanduser(executable)  # noqa: PTH111 (never raises)
        return replace(profile, browser=replace(profile.browser, executable=str(located)))
    return profile
