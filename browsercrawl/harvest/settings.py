"""Profiles for snapshots and domains: copied when they are given, and combined for a job."""

import io
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from ..ledger.registry.profiles import Frozen
from ..model.errors import UsageError
from ..profile.document import compose
from ..profile.keys import PROFILE
from ..profile.load import MAX_PROFILE_SIZE, load_settings, parse_settings
from ..profile.places import ProfileText, YamlPlace
from ..profile.problems import Problems
from ..profile.profile import Profile, ProfileLimits
from ..profile.textfiles import read_text
from ..profile.values import MAX_SCRIPT_SIZE
from ..scope.rules import Rules


class Settings(NamedTuple):
    """All that a job's domains share. It needs no file, so that it can travel to another machine."""

    profile: Profile
    rules: Rules | None  # the domains' own
    scripts: tuple[tuple[str, str], ...]


def freeze(path: Path, *, for_domain: bool) -> tuple[Frozen, tuple[str, ...]]:
    """A checked copy that depends on no other file, and the profile's warnings."""
    profile = load_settings(path)
    if profile.process.max_pages is not None:
        raise UsageError(f"{path}: process.max_pages ends a whole crawl. In a snapshot, use limits.pages, per domain.")
    if profile.rules.hosts and not for_domain:
        raise UsageError(
            f"{path}: scope.hosts would replace the home of every domain. Use scope.expand, or a domain's own profile."
        )
    text = read_text(path, MAX_PROFILE_SIZE)
    scripts = tuple((script.name, read_text(script, MAX_SCRIPT_SIZE)) for script in profile.browser.scripts)
    secret = bool(urlsplit(profile.network.proxy or "").password)
    kept_apart = {("browser", "scripts"): bool(scripts), ("network", "proxy"): secret}
    if left_out := [key for key, is_there in kept_apart.items() if is_there]:
        text = _without(text, left_out)
    return Frozen(str(path.absolute()), text, scripts, secret), profile.warnings


def has_changed(frozen: Frozen) -> bool:
    """Whether the file that was copied is still there, and says something else now."""
    try:
        return freeze(Path(frozen.path), for_domain=True)[0] != frozen
    except UsageError:
        return Path(frozen.path).exists()


def combine(of_snapshot: Frozen | None, of_domain: Frozen | None) -> Settings:
    """Both levels of rules apply, the lower limit holds, and each setting that the domain states wins."""
    base = _thaw(of_snapshot) if of_snapshot else Profile()
    scripts = of_snapshot.scripts if of_snapshot else ()
    if not of_domain:
        return Settings(replace(base, limits=_lower(base.limits, ProfileLimits())), None, scripts)
    own = _thaw(of_domain)
    stated = {key for key, place in _places(_root(of_domain.text)).items() if place.node.value}
    stated |= {("network", "proxy")} if of_domain.secret_proxy else set()
    sections: dict[str, Any] = {"limits": _lower(base.limits, own.limits)}
    for name in "politeness", "browser", "network":
        section = getattr(own, name)
        values = {each.name: getattr(section, each.name) for each in fields(section) if (name, each.name) in stated}
        sections[name] = replace(getattr(base, name), **values)
    sections["network"] = replace(sections["network"], resolve={**base.network.resolve, **own.network.resolve})
    if any(section == "process" for section, _ in stated):
        sections["process"] = own.process
    return Settings(replace(base, **sections), own.rules, scripts + of_domain.scripts)


def _thaw(frozen: Frozen) -> Profile:
    path = Path(frozen.path)
    profile = parse_settings(frozen.text, path)
    if not frozen.secret_proxy:
        return profile
    if not (proxy := path.is_file() and load_settings(path).network.proxy):
        raise UsageError(f"The registry keeps no passwords, so network.proxy must still be in {path}. Put it back.")
    return replace(profile, network=replace(profile.network, proxy=proxy))


def _lower(first: ProfileLimits, second: ProfileLimits) -> ProfileLimits:
    """What would limit a whole crawl limits each domain, or the outcome would depend on the packing of jobs."""
    hosts = {**first.hosts, **second.hosts}
    sizes = [size for size in (first.file_size, second.file_size) if size is not None]
    return ProfileLimits(
        per_seed=first.crawl.lower(first.per_seed).lower(second.crawl).lower(second.per_seed),
        per_host=first.per_host.lower(second.per_host),
        hosts={name: limits.lower(first.hosts.get(name, limits)) for name, limits in hosts.items()},
        file_size=min(sizes, default=None),
    )


def _root(text: str) -> Node | None:
    return compose(text, Path(), Problems())


def _places(root: Node | None) -> dict[tuple[str, str], YamlPlace]:
    """The values of a valid profile, by section and key."""
    if not isinstance(root, MappingNode):
        return {}
    sections = YamlPlace(ProfileText(Path(), "", Problems(), PROFILE), root, "").entries()
    return {
        (section, key): value
        for section, _, place in sections
        if isinstance(place.node, MappingNode)
        for key, _, value in place.entries()
        if not str(value.node.tag).endswith(":null")
    }


def _without(text: str, keys: list[tuple[str, str]]) -> str:
    root = _root(text)
    places = _places(root)
    for key in keys:
        node = places[key].node
        node.value = [] if isinstance(node, SequenceNode) else ""
    written = io.StringIO()
    yaml = YAML(typ="safe", pure=True)
    yaml.width = MAX_PROFILE_SIZE  # a folded line would read as a mistake
    yaml.serialize(root, written)
    return written.getvalue()
