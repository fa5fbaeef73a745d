"""Keeping the list of known domains."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

from ..ledger.database import changing
from ..ledger.registry import domains, profiles
from ..ledger.registry.profiles import Frozen
from ..model.errors import UsageError
from ..profile.addresses import looks_like_address
from ..profile.rows import read_rows
from ..profile.textfiles import NOT_UTF8, UNREADABLE
from .names import domain_named, parse_domain
from .registry import Registry, unknown_domain

_HEADINGS = (
    *("domain", "domains", "domainname", "domainnames", "url", "urls", "host", "hostname", "website", "site", "seed"),
    *("domaine", "domæne", "domän", "domäne", "domene", "domein", "dominio", "domínio", "domena"),
)


class Added(NamedTuple):
    new: int
    known: int
    bad: int = 0


class Configuration(TypedDict, total=False):
    """A key that is absent stays as it is, and None clears it."""

    max_bytes: int | None
    max_objects: int | None
    profile: Frozen | None
    alias_of: str | None


def add_domains(registry: Registry, names: Sequence[str]) -> Added:
    new, different = domains.add(registry.database, [domain_named(name) for name in names])
    return Added(new, different - new)


def import_domains(registry: Registry, path: Path, on_problem: Callable[[int, str], None]) -> Added:
    """Keeps every good line. `on_problem` gets the number of each other line, and what is wrong with it."""
    bad = 0

    def passed_over(line: int, text: str, kind: str) -> None:
        on_problem(line, f"`{text[:100]}` is taken to be a {kind}")

    def names() -> Iterator[str]:
        nonlocal bad
        for row in read_rows(path, {"domain": _HEADINGS}, passed_over):
            try:
                domain = _listed_domain(row.cells["domain"])
                yield domain
                if other := next(filter(looks_like_address, row.stray), None):
                    on_problem(row.line, f"took {domain}, but not `{other[:100]}`. Give each domain its own line")
            except ValueError as error:
                bad += 1
                on_problem(row.line, str(error))

    new, different = domains.add(registry.database, names())
    if not different:
        raise UsageError(f"{path} holds no domain. Put one on each line, or in a column headed `domain`.")
    return Added(new, different - new, bad)


def configure_domain(registry: Registry, name: str, **changes: Unpack[Configuration]) -> None:
    database, values = registry.database, dict[str, object](changes)
    with changing(database):
        domain = _known(registry, name)
        if "profile" in changes:
            del values["profile"]
            values["profile_id"] = changes["profile"] and profiles.keep(database, changes["profile"])
        if (target := changes.get("alias_of")) is not None:
            values["alias_of"] = _alias_target(registry, domain, target)
        domains.change(database, domain, values)


def remove_domains(registry: Registry, names: Sequence[str]) -> list[str]:
    """Histories and archives stay. Returns the aliases that now stand for themselves, as they would else be lost."""
    with changing(registry.database):
        chosen = {_known(registry, name) for name in names}
        for domain in chosen:
            domains.remove(registry.database, domain)
        freed = [alias for domain in chosen for alias in domains.aliases_of(registry.database, domain)]
        for alias in freed:
            domains.change(registry.database, alias, {"alias_of": None})
    return sorted(freed)


def _listed_domain(text: str) -> str:
    if not text:
        raise ValueError("this row has no domain")
    if UNREADABLE in text:
        raise ValueError(f"this {NOT_UTF8}")
    domain = parse_domain(text)
    if "." not in domain and ":" not in domain and "://" not in text:  # most likely a remark, or a sum
        raise ValueError(f"`{text[:100]}` has no dot. If it is a host, write it as http://{domain}/")
    return domain


def _known(registry: Registry, name: str) -> str:
    if not domains.get(registry.database, domain := domain_named(name)):
        raise unknown_domain(domain)
    return domain


def _alias_target(registry: Registry, domain: str, name: str) -> str:
    """An alias must stand for a domain that is harvested, so there are no chains and no circles."""
    target = _known(registry, name)
    if target == domain:
        raise UsageError(f"{domain} cannot be an alias of itself.")
    if further := (domains.get(registry.database, target) or {})["alias_of"]:
        raise UsageError(f"{target} is itself an alias of {further}. Name a domain that is harvested.")
    if aliases := domains.aliases_of(registry.database, domain):
        raise UsageError(f"{domain} must be harvested, because {aliases[0]} is an alias of it. Change that one first.")
    return target
