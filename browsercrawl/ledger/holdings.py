"""What the archive holds, as replay, packaging and checking need to know it."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .database import Ledger

MOST_NEIGHBOURS = 300
_LISTED = "(select value from json_each(:crawls))"


class Stored(NamedTuple):
    """A record, and for a revisit what the ledger knows of its original."""

    url: str
    path: str
    offset: int
    length: int
    record_id: str
    digest: str
    index_line: str
    captured_at: str
    is_revisit: bool
    original_record_id: str | None
    original_digest: str | None


class Answer(NamedTuple):
    """A response. A revisit's body lies apart from its head."""

    url: str
    status: int
    media_type: str
    truncated: str | None
    index_line: str
    head_path: str
    head_offset: int
    body_path: str
    body_offset: int
    digest: str


class ListedPage(NamedTuple):
    url: str
    captured_at: str
    title: str
    text: str
    status: int
    is_seed: bool


_STORED = """
    select url, path, own.offset, own.length, own.record_id, own.digest, own.index_line, own.captured_at,
           own.original_id is not null, original.record_id, original.digest
    from captures as own cross join urls on urls.id = own.url_id cross join warcs on warcs.id = own.warc_id
    left join captures as original on original.id = own.original_id"""
_ANSWERS = """
    select url, head.status, head.media_type, head.truncated, head.index_line,
           head_file.path, head.offset, body_file.path, body.offset, head.digest
    from {}
    cross join captures as body on body.id = coalesce(head.original_id, head.id)
    cross join warcs as head_file on head_file.id = head.warc_id
    cross join warcs as body_file on body_file.id = body.warc_id
    where head.method = :method and coalesce(head.owner_id, :seed) = :seed"""
_BY_URL = (
    "urls cross join captures as head indexed by captures_by_url on head.url_id = urls.id and head.crawl_id = :crawl"
)
_BY_KEY = "replay_keys cross join captures as head on head.id = capture_id cross join urls on urls.id = head.url_id"


def in_file(ledger: Ledger, warc_id: int) -> Iterator[Stored]:
    return (Stored(*row) for row in ledger.execute(f"{_STORED} where own.warc_id = ? order by own.id", (warc_id,)))


def borrowed(ledger: Ledger, crawl_ids: Sequence[int]) -> Iterator[Stored]:
    """The records of other crawls that these crawls' revisits refer to."""
    sql = f"""{_STORED} where own.id in (select original_id from captures where crawl_id in {_LISTED})
              and own.crawl_id not in {_LISTED} order by own.id"""
    return (Stored(*row) for row in ledger.execute(sql, {"crawls": json.dumps(crawl_ids)}))


def list_keys(ledger: Ledger, crawl_id: int) -> None:
    """Prepare this connection for `answers`, with the keys of the crawl's index."""
    ledger.execute(
        """create temp table if not exists replay_keys (key text, capture_id integer, primary key (key, capture_id))
           without rowid"""
    )
    ledger.execute("delete from replay_keys")
    sql = "insert into replay_keys select substr(index_line, 1, instr(index_line, ' ') - 1), id from captures"
    ledger.execute(f"{sql} where crawl_id = ?", (crawl_id,))


def answers(ledger: Ledger, seed_id: int, method: str, key: str, near: str) -> list[Answer]:
    """The captures that replay finds under a key, the nearest in time first."""
    order = "order by abs(julianday(head.captured_at) - julianday(:near))"
    parameters = {"seed": seed_id, "method": method, "key": key, "near": near}
    return [Answer(*row) for row in ledger.execute(f"{_ANSWERS.format(_BY_KEY)} and key = :key {order}", parameters)]


def neighbours(ledger: Ledger, crawl_id: int, seed_id: int, method: str, prefix: str) -> list[Answer]:
    """Some captures of the URLs that start alike."""
    sql = f"{_ANSWERS.format(_BY_URL)} and url >= :prefix and url < :prefix || char(127) limit {MOST_NEIGHBOURS}"
    parameters = {"crawl": crawl_id, "seed": seed_id, "method": method, "prefix": prefix}
    return [Answer(*row) for row in ledger.execute(sql, parameters)]


def kept_crawls(ledger: Ledger) -> list[int]:
    return [crawl_id for (crawl_id,) in ledger.execute("select id from crawls where not test order by id")]


def was_signed_in(ledger: Ledger, crawl_id: int) -> bool:
    sql = "select exists (select * from captures where crawl_id = ? and owner_id is not null)"
    return bool(ledger.execute(sql, (crawl_id,)).fetchone()[0])


def last_capture_id(ledger: Ledger) -> int:
    return int(ledger.execute("select coalesce(max(id), 0) from captures").fetchone()[0])


def pages_of(ledger: Ledger, crawl_id: int) -> Iterator[ListedPage]:
    """Each page once, however many seeds reached it, and the seeds first."""
    sql = """
        select url, captured_at, title, visible_text, status, depth = 0
        from (
            select seed_id, url_id, capture_id, min(depth) as depth
            from seeds cross join pages on pages.seed_id = seeds.id cross join judgements using (seed_id, url_id)
            where seeds.crawl_id = ? and role = 'link' and outcome in ('captured', 'truncated')
                and url_id not in withheld_urls
            group by url_id order by depth, url_id limit -1
        ) as chosen
        cross join pages using (seed_id, url_id) cross join contents using (seed_id, url_id)
        cross join urls on urls.id = chosen.url_id cross join captures on captures.id = capture_id"""
    return (ListedPage(*row) for row in ledger.execute(sql, (crawl_id,)))
