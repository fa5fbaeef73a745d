"""Filters as people type them, made ready for the ledger."""

from collections.abc import Iterable
from dataclasses import fields, replace

from ..ledger import figures
from ..ledger.selection import Filter
from ..model.errors import UsageError
from ..model.judgement import Kind
from ..profile.addresses import parse_host_name, parse_seed_url
from .view import View


def given(where: Filter) -> set[str]:
    return {field.name for field in fields(where) if getattr(where, field.name) not in (None, False, "")}


def tidy(view: View, where: Filter, outcomes: Iterable[str]) -> Filter:
    """Normalises every value, and raises UsageError for one that could never match."""
    if not f"{where.text}{where.rule}".isprintable():
        raise UsageError("Cannot filter by that text: it holds a control character, or bytes that are not UTF-8.")
    try:
        host = parse_host_name(where.host) if where.host else None
    except ValueError as error:
        raise UsageError(f"Cannot filter by that host: {error}") from None
    return replace(
        where,
        seed=_seed(view, where.seed) if where.seed else None,
        host=host,
        outcome=one_of(where.outcome, outcomes, "outcome") if where.outcome else None,
        kind=one_of(where.kind, Kind, "kind") if where.kind else None,
        url=url_forms(where.url)[0] if where.url else None,
        page=url_forms(where.page)[0] if where.page else None,
        text=where.text or None,
        rule=where.rule or None,
    )


def one_of(typed: str, choices: Iterable[str], what: str) -> str:
    names = [str(choice) for choice in choices]
    name = "-".join(typed.lower().replace("_", " ").split())
    if name not in names:
        raise UsageError(f"There is no {what} `{typed}`. Choose from: {', '.join(names)}.")
    return name


def url_forms(typed: str) -> tuple[str, ...]:
    """The normalised URL; without a scheme, its https and http forms."""
    try:
        url, fallbacks = parse_seed_url(typed)
    except ValueError as error:
        raise UsageError(f"Cannot look that up: {error}") from None
    return url, *fallbacks


def _seed(view: View, typed: str) -> str:
    for url in url_forms(typed):
        if figures.has_seed(view.ledger, view.crawl.id, url):
            return url
    raise UsageError(f"Crawl {view.crawl.id} has no seed {typed}. The seeds report lists those that it has.")
