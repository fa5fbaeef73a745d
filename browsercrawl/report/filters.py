"""Filters as people type them, made ready for the ledger."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import fields, replace

from ..ledger.queries import figures, listings
from ..ledger.selection import Filter
from ..model.errors import UsageError
from ..model.judgement import Kind
from ..model.reasons import Code
from ..model.urls import normalize
from ..profile.addresses import parse_host_name, parse_seed_url
from .open_crawl import OpenCrawl


def given(where: Filter) -> set[str]:
    return {field.name for field in fields(where) if getattr(where, field.name) not in (None, False, "")}


def tidy(opened: OpenCrawl, where: Filter, outcomes: Iterable[str]) -> Filter:
    """Normalises every value, and raises UsageError for one that could never match."""
    if not f"{where.text}{where.rule}{where.type}".isprintable():
        raise UsageError("Cannot filter by that text: it holds a control character, or bytes that are not UTF-8.")
    try:
        host = parse_host_name(where.host) if where.host else None
    except ValueError as error:
        raise UsageError(f"Cannot filter by that host: {error}") from None
    return replace(
        where,
        seed=_seed(opened, where.seed) if where.seed else None,
        host=host,
        outcome=one_of(where.outcome, outcomes, "outcome") if where.outcome else None,
        kind=one_of(where.kind, Kind, "kind") if where.kind else None,
        reason=one_of(where.reason, Code, "reason") if where.reason else None,
        url=_as_met(opened, where.url) if where.url else None,
        page=_as_met(opened, where.page) if where.page else None,
        text=_part_of_url(where.text) if where.text else None,
        type=where.type.lower() if where.type else None,
        rule=where.rule or None,
    )


def one_of(typed: str, choices: Iterable[str], what: str) -> str:
    names = [str(choice) for choice in choices]
    name = "-".join(typed.lower().replace("_", " ").split())
    if name not in names:
        raise UsageError(f"There is no {what} `{typed}`. Choose from: {', '.join(names)}.")
    return name


def url_forms(typed: str) -> tuple[str, ...]:
    """The normalised URL; without a scheme, its https and http forms. Last come those with a fragment, as a seed's."""
    # A link may hold what would be a slip in a seed list.
    if url := normalize(unicodedata.normalize("NFC", typed), keep_fragment=True):
        forms = [url]
    else:
        try:
            url, fallbacks = parse_seed_url(typed)
        except ValueError as error:
            raise UsageError(f"Cannot look that up: {error}") from None
        forms = [url, *fallbacks]
    return tuple(dict.fromkeys([*(normalize(form) or form for form in forms), *forms]))


def _in_either_scheme(typed: str) -> list[str]:
    forms = url_forms(typed)
    others = (f"http{url[5:]}" if url.startswith("https") else f"https{url[4:]}" for url in forms)
    return list(dict.fromkeys([*forms, *others]))


def _as_met(opened: OpenCrawl, typed: str) -> str:
    forms = _in_either_scheme(typed)
    return next((url for url in forms if listings.seeds_that_met(opened.ledger, opened.crawl.id, url)), forms[0])


def _part_of_url(text: str) -> str:
    """A pasted URL matches in either scheme, and whatever place in the page it points to."""
    return re.sub(r"(?i)^https?(?=://.)|(?<=.)#[^/!].*", "", text)


def _seed(opened: OpenCrawl, typed: str) -> str:
    for url in _in_either_scheme(typed):
        if figures.has_seed(opened.ledger, opened.crawl.id, url):
            return url
    raise UsageError(f"Crawl {opened.crawl.id} has no seed {typed}. The seeds report lists those that it has.")
