"""The kinds of rule that the editor's form offers, and how a rule or a frequency enters a profile."""

from typing import Any, NamedTuple

from ..model.errors import UsageError
from ..model.judgement import SeedType
from ..profile.profile import Profile, Seed
from ..report.filters import url_forms
from ..report.pasting import Document, Edit, extend_at, section, seed_entry


class RuleKind(NamedTuple):
    label: str
    example: str
    single: bool = False  # it replaces a value, where the others join a list


KINDS = {
    "block.contains": RuleKind("Block URLs that contain", "/calendar/"),
    "block.regex": RuleKind("Block URLs that match a regex", r"[?&]sort=\w+"),
    "block_hosts": RuleKind("Block a host", "ads.example.net"),
    "exclude_paths": RuleKind("Do not follow links to a path", "*/search/*"),
    "include_paths": RuleKind("Follow only links to a path", "/docs/*"),
    "expand.contains": RuleKind("Also follow URLs that contain", "/press/"),
    "expand.regex": RuleKind("Also follow URLs that match a regex", r"/\d{4}/report"),
    "expand.surt": RuleKind("Also follow a SURT prefix", "http://(org,example,"),
    "hosts": RuleKind("Make a host the home", "*.example.org"),
    "max_depth": RuleKind("Limit the depth to", "3", single=True),
    "ignore_parameters": RuleKind("Ignore a query parameter", "utm_*"),
    "ignore_robots": RuleKind("Ignore robots.txt on a host", "example.org"),
}


def adding(profile: Profile, kind: str, value: str, seed_url: str) -> Edit:
    """For one seed, or with no `seed_url` for the collection."""
    if kind not in KINDS:
        raise UsageError(f"There is no kind of rule `{kind}`.")
    seed = _seed(profile, seed_url) if seed_url else None
    key, _, form = kind.partition(".")

    def edit(document: Document) -> None:
        scope = section(_entry(document, seed) if seed else document, "scope")
        item: Any = {form: value} if form else value
        if KINDS[kind].single:
            scope[key] = int(value) if value.isdecimal() and len(value) < 10 else value
        else:
            extend_at(scope, key, [item])

    return edit


def repeating(profile: Profile, every: str, seed_url: str) -> Edit:
    """With no `every`, a seed follows the collection, and the collection is not repeated."""
    seed = _seed(profile, seed_url) if seed_url else None

    def edit(document: Document) -> None:
        keys = _entry(document, seed) if seed else document
        if every or "every" in keys:
            keys["every"] = every or None  # an empty key is an absent one, and keeps its comment

    return edit


def _seed(profile: Profile, typed: str) -> Seed:
    forms = url_forms(typed)
    if seed := next((seed for seed in profile.seeds if seed.url in forms), None):
        return seed
    raise UsageError(f"The profile has no seed {typed}. Choose one of its seeds, or none for the whole collection.")


def _entry(document: Document, seed: Seed) -> Document:
    if keys := seed_entry(document, seed.url):
        return keys
    # It comes from the seed list. Named in both places, it is crawled once, with these rules.
    keys = {"url": seed.url} | ({} if seed.type is SeedType.STANDARD else {"type": seed.type.value})
    document["seeds"].append(keys)
    return keys
