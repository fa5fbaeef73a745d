"""Crawls that were made from other tools' files."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import crawls, urls
from .crawls import State
from .database import Ledger

_OF_CRAWL = "seed_id in (select id from seeds where crawl_id = :crawl)"


class Record(NamedTuple):
    """A row of `imported_records`."""

    digest: str
    has_referer: bool
    refers_to: str | None
    waiting_line: str | None


class Start(NamedTuple):
    url: str
    host_id: int


class Entered(NamedTuple):
    id: int
    url: str
    url_id: int
    host_id: int
    method: str
    body_digest: str
    kind: str
    status: int
    bytes: int
    truncated: str | None
    is_original: bool
    is_waiting: bool


class Unread(NamedTuple):
    """A page or file, where its body lies, and what its package's list of pages says."""

    capture_id: int
    crawl_id: int
    seed_id: int
    url_id: int
    url: str
    status: int
    path: str
    offset: int
    title: str
    text: str


def start(ledger: Ledger, name: str) -> int:
    """As a crawl it is finished from the start, so that `run` never takes it up."""
    crawl = crawls.start(ledger, name, test=False)
    crawls.end(ledger, crawl.id, State.FINISHED)
    ledger.execute("insert into imports values (?, true)", (crawl.id,))
    return crawl.id


def is_import(ledger: Ledger, crawl_id: int) -> bool:
    return ledger.execute("select 1 from imports where crawl_id = ?", (crawl_id,)).fetchone() is not None


def unfinished(ledger: Ledger) -> int | None:
    crawl_id: int | None = ledger.execute("select max(crawl_id) from imports where pending").fetchone()[0]
    return crawl_id


def finish(ledger: Ledger, crawl_id: int) -> None:
    ledger.execute("delete from imported_pages where crawl_id = ?", (crawl_id,))
    ledger.execute("update imports set pending = false where crawl_id = ?", (crawl_id,))


def take_back(ledger: Ledger, warc_id: int) -> None:
    """Forget a file that added nothing, and its crawl if that has no other."""
    [(crawl_id,)] = ledger.execute("delete from warcs where id = ? returning crawl_id", (warc_id,)).fetchall()
    if not ledger.execute("select 1 from warcs where crawl_id = ?", (crawl_id,)).fetchone():
        ledger.execute("delete from imports where crawl_id = ?", (crawl_id,))
        ledger.execute("delete from crawls where id = ?", (crawl_id,))
        ledger.execute("update sqlite_sequence set seq = seq - 1 where name = 'crawls'")  # nobody has seen its number


def holds_file(ledger: Ledger, sha256: str) -> bool:
    return ledger.execute("select 1 from warcs where ? in (sha256, source_sha256)", (sha256,)).fetchone() is not None


def holds_record(ledger: Ledger, url_id: int, record_id: str, captured_at: str) -> bool:
    sql = "select 1 from captures where url_id = ? and record_id = ? and captured_at = ?"
    return ledger.execute(sql, (url_id, record_id, captured_at)).fetchone() is not None


def add_record(ledger: Ledger, capture_id: int, record: Record, *, is_referable: bool) -> None:
    ledger.execute("insert into imported_records values (?, ?, ?, ?, ?)", (capture_id, *record))
    if not is_referable:
        ledger.execute("update captures set referable = false where id = ?", (capture_id,))


def list_page(ledger: Ledger, crawl_id: int, url: str, is_seed: bool, title: str, text: str) -> None:
    row = crawl_id, urls.intern(ledger, [url])[url].id, is_seed, title, text
    ledger.execute("insert or ignore into imported_pages values (?, ?, ?, ?, ?)", row)


# By digest where the revisit names one, and best under the URL that it names. After a 304, by URL and time.
_ORIGINAL = """
    select captures.id from captures cross join urls on urls.id = url_id cross join crawls on crawls.id = crawl_id
    where not test and original_id is null and index_line != '' and captures.id in (
        select capture_id from imported_records where digest = :digest and refers_to is null
        union all select id from captures where digest = :digest and original_id is null
        union all select captures.id from urls cross join captures on url_id = urls.id
        where url = :url and (:status = 304 or :digest = '') and status = 200 and captured_at <= :date)
    order by url != :url, captured_at > :date, captured_at desc limit 1"""


def resolve_revisits(ledger: Ledger) -> set[int]:
    """Give each revisit its original, if that is here by now. Returns the files whose indexes have gained lines."""
    waiting = """select capture_id, warc_id, status, captured_at as date, imported_records.digest, refers_to as url
                 from imported_records indexed by waiting_revisits cross join captures on captures.id = capture_id
                 where waiting_line is not null and capture_id > ? order by capture_id limit 1000"""
    changed, after = set(), 0
    while revisits := list(ledger.query(waiting, (after,))):
        with ledger.atomic():
            for revisit in revisits:
                if original := ledger.execute(_ORIGINAL, revisit).fetchone():
                    _resolve(ledger, revisit["capture_id"], original[0])
                    changed.add(revisit["warc_id"])
        after = revisits[-1]["capture_id"]
    return changed


def _resolve(ledger: Ledger, capture_id: int, original_id: int) -> None:
    """A revisit whose head is a 304 stays out of the index, since replay would pass that on in place of the page."""
    sql = """select waiting_line, own.status, own.offset, own.length, original.digest
             from imported_records cross join captures as own on own.id = capture_id, captures as original
             where capture_id = ? and original.id = ?"""
    line, status, offset, length, digest = ledger.execute(sql, (capture_id, original_id)).fetchone()
    key, date, entry = line.split(" ", 2)
    entry = json.dumps(json.loads(entry) | {"digest": digest, "offset": str(offset), "length": str(length)})
    values = {"id": capture_id, "original": original_id, "line": "" if status == 304 else f"{key} {date} {entry}"}
    for sql in (
        """update captures set original_id = :original, index_line = :line,
           (digest, bytes, status, media_type, kind) = (
               select digest, bytes, iif(captures.status in (0, 304), status, captures.status),
                      iif(captures.status in (0, 304), media_type, captures.media_type),
                      iif(captures.status in (0, 304), kind, captures.kind)
               from captures as original where original.id = :original)
           where id = :id""",
        "update imported_records set waiting_line = null where capture_id = :id",
        """update judgements set outcome = 'captured', reason = null, detail = null, own = false,
               (kind, status, bytes) = (select kind, status, bytes from captures where id = :id)
           where (url_id, crawl_id, capture_id) = (select url_id, crawl_id, id from captures where id = :id)""",
    ):
        ledger.execute(sql, values)


def count_waiting(ledger: Ledger, crawl_id: int) -> int:
    sql = """select count(*) from imported_records indexed by waiting_revisits
             cross join captures on captures.id = capture_id where waiting_line is not null and crawl_id = ?"""
    return int(ledger.execute(sql, (crawl_id,)).fetchone()[0])


def forget_seeds(ledger: Ledger, crawl_id: int) -> None:
    for table in "judgements", "pages", "tallies":
        ledger.execute(f"delete from {table} where {_OF_CRAWL}", {"crawl": crawl_id})
    for table in "seeds", "usage":
        ledger.execute(f"delete from {table} where crawl_id = ?", (crawl_id,))


def starts(ledger: Ledger, crawl_id: int, named: Sequence[str]) -> list[Start]:
    """The seeds: those named, else those that a package marks, else each host's first page that no link led to."""
    held = "select url, host_id from urls where id in (select url_id from captures where crawl_id = :crawl) and {}"
    given = held.format("url in (select value from json_each(:named))")
    marked = held.format("id in (select url_id from imported_pages where crawl_id = :crawl and is_seed)")
    first_of_hosts = """
        select url, host_id from (
            select url, host_id, min(captures.id) as first from captures cross join urls on urls.id = url_id
            cross join imported_records on capture_id = captures.id where crawl_id = :crawl and {} group by host_id
        ) order by first"""
    is_start = "kind in ('page', 'redirect') and status < 400"
    for sql in given, marked, *map(first_of_hosts.format, (f"{is_start} and not has_referer", is_start, "true")):
        if found := ledger.execute(sql, {"crawl": crawl_id, "named": json.dumps(named)}).fetchall():
            return [Start(*row) for row in found]
    return []


def best_captures(ledger: Ledger, crawl_id: int) -> Iterator[Entered]:
    """One for each request, in the order of the files: the latest of those that are whole and good."""
    sql = """
        select id, url, url_id, host_id, method, body_digest, kind, status, bytes, truncated, original_id is null,
               waiting
        from (
            select captures.*, url, host_id, waiting_line is not null as waiting, row_number() over (
                partition by url_id, method, body_digest
                order by waiting_line is not null, status not between 200 and 299, truncated is not null,
                         captured_at desc) as place
            from captures cross join urls on urls.id = url_id cross join imported_records on capture_id = captures.id
            where crawl_id = ?
        ) where place = 1 order by id"""
    return (Entered(*row) for row in ledger.execute(sql, (crawl_id,)))


def date_crawl(ledger: Ledger, crawl_id: int) -> None:
    """By its records. Its types are counted anew, since revisits were entered before they were understood."""
    for sql in (
        """update crawls set (started_at, ended_at) = (
               select substr(min(captured_at), 1, 19) || '+00:00', substr(max(captured_at), 1, 19) || '+00:00'
               from captures where crawl_id = :crawl)
           where id = :crawl and exists (select 1 from captures where crawl_id = :crawl)""",
        "delete from type_tallies where crawl_id = :crawl",
        """insert into type_tallies
           select crawl_id, media_type, count(*), sum(bytes), sum(original_id is null),
                  sum(bytes * (original_id is null))
           from captures where crawl_id = :crawl and kind != 'robots' group by media_type""",
    ):
        ledger.execute(sql, {"crawl": crawl_id})


def unread(ledger: Ledger, after: int, largest: int, most: int) -> list[Unread]:
    """Pages and files without text: those of an unfinished import, and revisits of any."""
    sql = """
        select own.id, own.crawl_id, seed_id, own.url_id, url, own.status, path, body.offset,
               coalesce(listed.title, ''), coalesce(listed.text, '')
        from imported_records cross join captures as own on own.id = imported_records.capture_id
        cross join imports on imports.crawl_id = own.crawl_id
        cross join judgements as this indexed by judgements_by_url
            on (this.url_id, this.crawl_id, this.capture_id) = (own.url_id, own.crawl_id, own.id)
        cross join captures as body on body.id = coalesce(own.original_id, own.id)
        cross join warcs on warcs.id = body.warc_id cross join urls on urls.id = own.url_id
        left join imported_pages as listed on (listed.crawl_id, listed.url_id) = (own.crawl_id, own.url_id)
        where imported_records.capture_id > ? and (pending or own.kind = 'page' and own.original_id is not null)
              and role = 'link' and own.kind in ('page', 'file') and outcome in ('captured', 'truncated')
              and body.bytes <= ?
              and not exists (select 1 from pages where (seed_id, url_id) = (this.seed_id, this.url_id))
        order by imported_records.capture_id limit ?"""
    return [Unread(*row) for row in ledger.execute(sql, (after, largest, most))]


def files(ledger: Ledger) -> Iterator[dict[str, object]]:
    sql = """select crawl_id as crawl, false as test, source as file, length as bytes, unreadable as damaged_bytes,
                    (select count(*) from captures where warc_id = warcs.id) as captures
             from warcs where source is not null order by id desc"""
    return ledger.query(sql)
