"""The reports as tables, and one URL's page."""

import io
import tempfile
from dataclasses import fields, replace
from functools import partial
from typing import Any

from starlette.background import BackgroundTask
from starlette.responses import Response, StreamingResponse

from ..ledger import checks
from ..ledger.queries import dashboard, listings
from ..ledger.selection import Filter, Row, Window
from ..model.errors import UsageError
from ..model.judgement import HELD, Kind
from ..report.catalogue import COMPARED, REPORTS, change_rows, count_urls
from ..report.diff import versions_of
from ..report.formats import write_csv
from ..report.open_crawl import OpenCrawl
from .dashboard import OpenCollection, PageRequest
from .proposals import for_url

LINKS_SHOWN = 25
SEEDS_SHOWN = 20
_MISSED = ("failed", "truncated", "refused", "over_limit", "trap", "blocked", "robots", "queued", "out_of_scope")
_COLUMNS = {  # where a page has room for other columns than a terminal
    "crawls": ("crawl", "state", "started_at", "seconds", "seeds", "pages", "objects", "bytes", "new_bytes"),
    "seeds": ("seed", "outcome", "pages", "documents", "bytes", *_MISSED),
    "hosts": ("host", "documents", "new_documents", "bytes", "new_bytes", *_MISSED),
    "urls": ("url", "outcome", "kind", "depth", "status", "bytes", "rule", "seed"),
    "links": ("page", "url", "via", "outcome", "rule", "seed"),
    "changes": ("url", "change", "since", "detail"),
    "gaps": ("reason", "count", "example", "fix"),
    "writes": ("url", "method", "page", "cause", "outcome", "rule", "sent_at", "seed"),
    "controls": REPORTS["controls"].columns,
    "parameters": ("parameter", "effect", "pages", "bytes", "skipped", "queued", "example"),
    "traps": ("example", "set_aside", "block_regex", "seed"),
}
TABLES = [name for name in REPORTS if name not in ("summary", "tree", "diff")]  # those have pages of their own
_REPORTS = REPORTS | {"changes": replace(REPORTS["changes"], source=partial(change_rows, kinds=COMPARED))}


def table(name: str, here: OpenCollection) -> Response:
    report, window = _REPORTS[name], here.ask.window()
    rows, total, problem = [], None, None
    try:
        where = _filter(here.ask)
        if here.ask.text("format") == "csv":
            return _download(here, name, where)
        rows = list(report.rows(here.opened, where, window))
        total = count_urls(here.opened, where) if name == "urls" else None
    except UsageError as error:
        problem = str(error)
    return here.render(
        "table.html",
        http_status=400 if problem else 200,
        report=report,
        columns=_telling(here, name, rows),
        rows=rows,
        window=window,
        total=total,
        problem=problem,
        kinds=COMPARED if name == "changes" else tuple(Kind),
        filters={each: here.ask.text(each) for each in report.filters if here.ask.text(each)},
    )


def one_url(here: OpenCollection) -> Response:
    opened, urls, links = here.opened, REPORTS["urls"], REPORTS["links"]
    where = urls.checked(opened, Filter(url=here.ask.text("url"), seed=here.ask.text("seed")))
    if not where.url:
        raise UsageError("Say which URL to show.")
    rows, some = list(urls.rows(opened, where, Window(limit=SEEDS_SHOWN))), Window(limit=LINKS_SHOWN + 1)
    met = {url: seed_id for seed_id, url in listings.seeds_that_met(opened.ledger, opened.crawl.id, where.url).items()}
    # Without a seed, these listings would read through every seed's rows.
    seed = where.seed or (rows[0]["seed"] if rows else None)
    on_page = Filter(page=where.url, seed=seed)
    held = next((row for row in rows if row["outcome"] in HELD), None)
    is_page = any(row["kind"] == Kind.PAGE and row["captured_at"] for row in rows)
    return here.render(
        "url.html",
        http_status=200 if rows else 404,
        url=where.url,
        seed=seed,
        held=held,
        rows=rows,
        proposal=for_url(here.collection.profile, where.url, rows[0]["outcome"], rows[0]["rule"]) if rows else None,
        paths=[_path_of(opened, met[row["seed"]], row) for row in rows],
        outward=list(links.rows(opened, on_page, some)) if rows else [],
        embeds=list(urls.rows(opened, replace(on_page, kind=Kind.EMBED), some)) if is_page else [],
        findings=list(checks.findings(opened.ledger, opened.crawl.id, page=where.url))[::-1],
        most=LINKS_SHOWN,
        has_earlier=bool(versions_of(opened, where.url)[1:]),
    )


def _path_of(opened: OpenCrawl, seed_id: int, row: Row) -> list[Row]:
    """A URL may have been linked and embedded, or posted to by several pages, each by a path of its own."""
    before = listings.path_to(opened.ledger, seed_id, row["parent"]) if row["parent"] else []
    return [*before, row]


def _telling(here: OpenCollection, name: str, rows: list[Row]) -> list[str]:
    """Without the outcomes that none of these rows had, and without the seed where there is only one."""
    idle = {column for column in _MISSED[1:] if not any(row.get(column) for row in rows)}
    if name != "seeds" and (
        here.ask.text("seed") or len(dashboard.seed_urls(here.opened.ledger, here.opened.crawl.id, 2)) < 2
    ):
        idle.add("seed")
    return [column for column in _COLUMNS.get(name, REPORTS[name].brief) if column not in idle]


def _filter(ask: PageRequest) -> Filter:
    values: dict[str, Any] = {field.name: ask.text(field.name) or field.default for field in fields(Filter)}
    values |= {field.name: bool(values[field.name]) for field in fields(Filter) if field.type is bool}
    values["status"] = ask.number("status")
    return Filter(**values)


def _download(here: OpenCollection, name: str, where: Filter) -> Response:
    """Through a file, so that a slow reader does not hold the ledger open."""
    rows = _REPORTS[name].rows(here.opened, where)
    # The byte order mark tells a spreadsheet that this is UTF-8.
    file = io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8-sig", newline="")  # noqa: SIM115
    write_csv(rows, REPORTS[name].columns, file)
    file.seek(0)
    return StreamingResponse(
        iter(partial(file.buffer.read, 1 << 16), b""),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="crawl-{here.opened.crawl.id}-{name}.csv"'},
        background=BackgroundTask(file.close),
    )
