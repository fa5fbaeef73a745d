"""The reports by name: their columns, the filters that they take, and their rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace

from ..ledger import gestures, reviews, takedowns, writes
from ..ledger.database import Ledger
from ..ledger.queries import figures, listings
from ..ledger.queries.figures import MISSED
from ..ledger.selection import ALL_ROWS, AS_COUNTED, EVERYTHING, Filter, Row, Window
from ..model.errors import UsageError
from ..model.judgement import Kind, Outcome, SeedOutcome
from . import diff, gaps, overview, parameters, tree
from .changes import CHANGES, CrawlComparison
from .filters import given, one_of, tidy
from .open_crawl import OpenCrawl

RowSource = Callable[[OpenCrawl, Filter, Window], Iterable[Row]]
DEFAULT_LEVELS = 3
COMPARED = (Kind.PAGE, Kind.FILE)


@dataclass(frozen=True)
class Report:
    name: str
    source: RowSource
    columns: tuple[str, ...]
    brief: tuple[str, ...]  # the columns that suit a terminal
    filters: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = tuple(Outcome)  # what its outcome filter takes

    def checked(self, opened: OpenCrawl, where: Filter) -> Filter:
        """A filter as typed, normalised. Raises UsageError for one that this report cannot apply."""
        if extra := sorted(given(where) - set(self.filters)):
            taken = f"It takes: {', '.join(self.filters)}" if self.filters else "It takes none"
            raise UsageError(f"The {self.name} report has no filter by {extra[0]}. {taken}.")
        return tidy(opened, where, self.outcomes)

    def rows(self, opened: OpenCrawl, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
        return iter(self.source(opened, self.checked(opened, where), window))


def report_named(name: str) -> Report:
    return REPORTS[one_of(name, REPORTS, "report")]


def count_urls(opened: OpenCrawl, where: Filter) -> int | None:
    """The urls report's length, or None where only reading it all would tell. It leaves out incomplete sitemaps."""
    return figures.count_urls(opened.ledger, opened.crawl.id, REPORTS["urls"].checked(opened, where))


def tree_rows(opened: OpenCrawl, where: Filter, window: Window, levels: int = DEFAULT_LEVELS) -> Iterator[Row]:
    nodes = tree.walk(opened, tree.branch_at(where.url) if where.url else "", seed=where.seed, depth=levels)
    return window.of(map(asdict, nodes))


def _host_rows(opened: OpenCrawl, where: Filter, window: Window) -> Iterator[Row]:
    if where.text:  # it may be a pasted URL
        where = replace(where, text=re.sub(r"^://|(?<=\w)(:\d+)?/.*", "", where.text))
    return figures.of_hosts(opened.ledger, opened.crawl.id, where, window)


def change_rows(opened: OpenCrawl, where: Filter, window: Window, kinds: Iterable[str] = (Kind.PAGE,)) -> Iterator[Row]:
    """`kinds` are compared unless the filter names one."""
    kinds = [one_of(where.kind, COMPARED, "comparison of the kind")] if where.kind else kinds
    return window.of(row for kind in kinds for row in CrawlComparison(opened, kind).rows(where))


def _stored(query: Callable[[Ledger, int, Filter, Window], Iterable[Row]]) -> RowSource:
    return lambda opened, where, window: query(opened.ledger, opened.crawl.id, where, window)


_CRAWL = ("crawl", "name", "state", "test", "started_at", "ended_at", "seconds", "seeds")
_SIZES = ("objects", "bytes", "new_bytes", "warc_bytes")
_SUMMARY = (*_CRAWL, "seed_outcomes", "pages", "processed", "incomplete", "files", "embeds", "redirects", *_SIZES)
_DOCUMENTS = ("documents", "new_documents", "bytes", "new_bytes")
_OF_URLS = ("seed", "host", "outcome", "kind", "text", "rule", "status", "incomplete", "url", "page", "type", "reason")
_TRAPS = ("seed", "set_aside", "example", "block_regex")
_TREE = ("path", "level", "branch", "state", "captured", "skipped", "queued", "bytes", "outcome", "rule")
_ALL = (
    Report(
        "summary",
        lambda opened, _, window: window.of([overview.summary(opened)]),
        (*_SUMMARY, *MISSED),
        (*_SUMMARY, *MISSED),
    ),
    Report(
        "crawls",
        lambda opened, _, window: window.of(overview.crawl_rows(opened)),
        (*_CRAWL, "pages", "processed", *_SIZES),
        ("crawl", "state", "test", "started_at", "seconds", "seeds", "pages", "bytes", "new_bytes"),
    ),
    Report(
        "seeds",
        overview.seed_rows,
        ("seed", "outcome", "detail", "type", "tags", "pages", "files", *_DOCUMENTS, *MISSED, "title", "about"),
        ("seed", "outcome", "pages", "documents", "bytes", "failed", "queued", "detail"),
        ("seed", "outcome", "text"),
        tuple(SeedOutcome),
    ),
    Report(
        "hosts",
        _host_rows,
        ("host", "pages", "files", *_DOCUMENTS, *MISSED),
        ("host", *_DOCUMENTS, "failed", "blocked", "robots", "over_limit", "queued", "out_of_scope"),
        ("seed", "host", "text"),
    ),
    Report("types", _stored(figures.of_types), ("type", *_DOCUMENTS), ("type", *_DOCUMENTS), ("text",)),
    Report(
        "urls",
        _stored(listings.of_urls),
        (
            *("url", "outcome", "seed", "kind", "parent", "depth", "status", "bytes", "rule", "level", "verdict"),
            *("via", "incomplete", "type", "title", "captured_at", "certificate_error", "method", "reason"),
            *("seconds", "gestures"),
        ),
        ("outcome", "kind", "depth", "status", "bytes", "url", "rule"),
        (*_OF_URLS, *AS_COUNTED),
    ),
    Report("diff", diff.diff_rows, diff.COLUMNS, diff.COLUMNS[:3], ("url",)),
    Report(
        "links",
        _stored(listings.of_links),
        ("page", "url", "via", "outcome", "status", "rule", "seed"),
        ("page", "url", "via", "outcome", "status", "rule"),
        _OF_URLS,
    ),
    Report(
        "changes",
        change_rows,
        ("change", "url", "title", "since", "detail", "seed"),
        ("change", "url", "since", "detail", "title"),
        ("seed", "host", "outcome", "kind", "text"),
        CHANGES,
    ),
    Report(
        "gaps",
        lambda opened, where, window: window.of(gaps.gap_rows(opened, where)),
        gaps.COLUMNS,
        ("reason", "count", "own_content", "example", "fix"),
        ("seed",),
    ),
    Report("writes", _stored(writes.listed), writes.COLUMNS, writes.COLUMNS[:6], ("seed", "page", "text")),
    Report("traps", _stored(listings.of_traps), _TRAPS, _TRAPS, ("seed", "host")),
    Report(
        "parameters",
        lambda opened, where, window: window.of(parameters.parameter_rows(opened, where)),
        parameters.COLUMNS,
        ("parameter", "host", "effect", "pages", "bytes", "skipped", "queued"),
        ("seed", "host"),
    ),
    Report("controls", _stored(gestures.by_kind), gestures.COLUMNS, gestures.COLUMNS[:-1], ("seed", "page", "text")),
    Report("tree", tree_rows, _TREE, _TREE, ("seed", "url")),
    Report(
        "withheld",
        lambda opened, _, window: window.of(takedowns.listed(opened.ledger)),
        takedowns.COLUMNS,
        takedowns.COLUMNS,
    ),
    Report(
        "review",
        lambda opened, _, window: window.of(reviews.listed(opened.ledger, opened.crawl.id)),
        reviews.COLUMNS,
        reviews.COLUMNS,
    ),
)
REPORTS = {report.name: report for report in _ALL}
