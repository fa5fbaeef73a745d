"""What each query parameter costs a crawl, and whether it changes the content."""

from collections import defaultdict
from collections.abc import Iterator

from ..ledger import parameters
from ..ledger.parameters import Comparisons
from ..ledger.selection import Filter, Row
from ..model.judgement import HELD, Kind, Outcome
from ..model.urls import authority_of
from ..scope.home import site_of
from ..scope.parameters import parameters_of
from .open_crawl import OpenCrawl

COLUMNS = ("parameter", "host", "effect", "pages", "bytes", "skipped", "queued", "compared", "example")
_EFFECTS = ("unknown", "none", "view", "content")  # where seeds disagree, the last one holds


def parameter_rows(opened: OpenCrawl, where: Filter) -> Iterator[Row]:
    """The costliest first."""
    compared: dict[tuple[str, str], list[Comparisons]] = defaultdict(list)
    for site, name, counts in parameters.all_comparisons(opened.ledger, opened.crawl.id, where):
        compared[site, name].append(counts)
    rows: dict[tuple[str, str], Row] = {}
    for url, kind, outcome, size in parameters.links_with_parameters(opened.ledger, opened.crawl.id, where):
        for name in dict.fromkeys(parameter.name for parameter in parameters_of(url)):
            if (key := (site_of(url), name)) not in rows:
                rows[key] = _first_row(name, url, compared[key])
            row = rows[key]
            if outcome in HELD:
                row["pages"] += kind == Kind.PAGE
                row["bytes"] += size
            else:
                row["queued" if outcome == Outcome.QUEUED else "skipped"] += 1
    return iter(
        sorted(rows.values(), key=lambda row: (-row["pages"], -row["bytes"], -row["skipped"], row["parameter"]))
    )


def _first_row(name: str, url: str, compared: list[Comparisons]) -> Row:
    return dict.fromkeys(COLUMNS, 0) | {
        "parameter": name,
        "host": authority_of(url),
        "effect": max((each.effect for each in compared), key=_EFFECTS.index, default="unknown"),
        "compared": sum(each.total for each in compared),
        "example": url,
    }
