"""Keeping the ledger in step with an erasure."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..model.errors import CannotContinue
from . import pages
from .database import Ledger
from .queries.hidden import COVERED_URLS, Hidden

# These hold only URLs, or are dealt with apart.
_NOT_BY_URL = ("captures", "judgements", "links", "pages")
_LOCATION = "offset, length, index_line, bytes"


class NewLocation(NamedTuple):
    offset: int
    length: int
    index_line: str
    is_made_whole: bool


class Covered(NamedTuple):
    url: str
    captures: int
    title: str


def covered(hidden: Hidden) -> Iterator[Covered]:
    """The URLs that have captures, apart from those of an earlier stage."""
    sql = f"""select url, count(*), coalesce((
                  select max(title) from judgements indexed by judgements_by_url
                  cross join pages using (seed_id, url_id) where url_id = urls.id), '')
              from urls cross join captures on url_id = urls.id cross join warcs on warcs.id = warc_id
              where urls.id in {COVERED_URLS} and path not like '../%' group by urls.id order by url"""
    return (Covered(*row) for row in hidden.ledger.execute(sql, hidden.parameters))


def left_behind(hidden: Hidden) -> Iterator[str]:
    """URLs that stay, though a covered page was the first to load them, or has the same body."""
    sql = f"""select url from urls where id not in {COVERED_URLS} and id in (
                  select url_id from judgements where role = 'embed' and capture_id is not null and status = 200
                      and parent_id in {COVERED_URLS}
                  union select url_id from captures where bytes and digest in (
                      select digest from captures where id in {hidden.ids} and status = 200 and digest != ''))
              order by url"""
    return (url for (url,) in hidden.ledger.execute(sql, hidden.parameters))


def move_captures(ledger: Ledger, warc_id: int, locate: Callable[[int, str], NewLocation | None]) -> None:
    """For a file that is written anew. `locate` takes an offset and an index line, and gives None for what is gone."""
    last_id = 0
    sql = "select id, offset, index_line from captures where warc_id = ? and id > ? order by id limit 1000"
    while rows := ledger.execute(sql, (warc_id, last_id)).fetchall():
        for last_id, offset, line in rows:
            if not (new := locate(offset, line)):
                _remove_capture(ledger, last_id)
                continue
            ledger.execute(
                "update captures set (offset, length, index_line) = (?, ?, ?) where id = ?", (*new[:3], last_id)
            )
            if new.is_made_whole:
                _make_original(ledger, last_id)


def follow(ledger: Ledger, warc_id: int, owner: Ledger, owners_warc_id: int) -> None:
    """Bring the captures of an inherited file in line with the ledger of the stage that wrote it."""
    sql = f"select record_id, {_LOCATION}, original_id is null from captures where warc_id = ?"
    locations = {record_id: location for record_id, *location in owner.execute(sql, (owners_warc_id,))}
    sql = f"update captures set ({_LOCATION}) = (?, ?, ?, ?), original_id = iif(?, null, original_id) where id = ?"
    for capture_id, record_id in ledger.execute(
        "select id, record_id from captures where warc_id = ?", (warc_id,)
    ).fetchall():
        if record_id in locations:
            ledger.execute(sql, (*locations[record_id], capture_id))
        else:
            _remove_capture(ledger, capture_id)


def forget_content(hidden: Hidden) -> None:
    """Remove all that was read from the covered URLs. Tables are found by their columns, so that none is missed."""
    ledger, parameters = hidden.ledger, hidden.parameters
    pages.erase(ledger, list(hidden.urls()))
    for table in ledger.tables:
        column = next((name for name in ("page_id", "url_id") if name in table.columns_dict), None)
        if column and table.name not in _NOT_BY_URL:
            ledger.execute(f"delete from {table.name} where {column} in {COVERED_URLS}", parameters)
    ledger.execute(f"delete from needs where url_id in {COVERED_URLS}", parameters)
    ledger.execute(
        f"""update judgements set outcome = 'blocked', reason = 'rule', detail = 'erased', own = false, retry = 0,
                redo = false, capture_id = null, status = null, bytes = 0, new = false, headers = null
            where url_id in {COVERED_URLS} and (capture_id is not null or outcome in ('queued', 'failed'))""",
        parameters,
    )


def overwrite_free_space(ledger: Ledger) -> None:
    """Deleted rows linger in free pages and in the write-ahead log."""
    ledger.vacuum()
    is_busy, _, _ = ledger.execute("pragma wal_checkpoint(truncate)").fetchone()
    if is_busy:
        raise CannotContinue("A report or an export is still reading the ledger. Let it end, and run `erase` again.")


def _make_original(ledger: Ledger, capture_id: int) -> None:
    sql = """update captures set original_id = null,
             (bytes, digest) = (select bytes, digest from captures as original where original.id = captures.original_id)
             where id = ?"""
    ledger.execute(sql, (capture_id,))
    ledger.execute("update imported_records set refers_to = null where capture_id = ?", (capture_id,))


def _remove_capture(ledger: Ledger, capture_id: int) -> None:
    sql = """update judgements set outcome = 'blocked', reason = 'rule', detail = 'erased', capture_id = null
             where (url_id, crawl_id, capture_id) = (select url_id, crawl_id, id from captures where id = ?)"""
    ledger.execute(sql, (capture_id,))
    ledger.execute("delete from captures where id = ?", (capture_id,))
