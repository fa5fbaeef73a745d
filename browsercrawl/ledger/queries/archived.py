"""What the archive holds, as replay, packaging and checking need to know it."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...model.http import RequestKey
from ..database import Ledger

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


class Holding(NamedTuple):
    truncated: str | None


_STORED = """
    select url, path, own.offset, own.length, own.record_id, own.digest, own.index_line, own.captured_at,
           own.original_id is not null, original.record_id, original.digest
    from captures as own cross join urls on urls.id = own.url_id cross join warcs on warcs.id = own.warc_id
    left join captures as original on original.id = own.original_id"""


def in_file(ledger: Ledger, warc_id: int) -> Iterator[Stored]:
    return (Stored(*row) for row in ledger.execute(f"{_STORED} where own.warc_id = ? order by own.id", (warc_id,)))


def borrowed(ledger: Ledger, crawl_ids: Sequence[int]) -> Iterator[Stored]:
    """The records of other crawls that these crawls' revisits refer to."""
    sql = f"""{_STORED} where own.id in (select original_id from captures where crawl_id in {_LISTED})
              and own.crawl_id not in {_LISTED} order by own.id"""
    return (Stored(*row) for row in ledger.execute(sql, {"crawls": json.dumps(crawl_ids)}))


def holding(ledger: Ledger, crawl_id: int, url: str, digest: str) -> Holding | None:
    """The crawl's capture of a URL with this body, if it has one."""
    sql = """select truncated from captures indexed by captures_by_url
             where url_id = (select id from urls where url = ?) and crawl_id = ? and digest = ? limit 1"""
    row = ledger.execute(sql, (url, crawl_id, digest)).fetchone()
    return Holding(*row) if row else None


def has_other_answer(ledger: Ledger, crawl_id: int, request: RequestKey, digest: str) -> bool:
    """Whether the crawl got good answers to this very request, and none of them has this body."""
    answers = """select 1 from captures indexed by captures_by_url
                 where method = ?1 and url_id = (select id from urls where url = ?2) and body_digest = ?3
                     and crawl_id = ?4"""
    sql = f"""select exists ({answers} and status = 200 and truncated is null)
                     and not exists ({answers} and digest = ?5)"""
    return bool(ledger.execute(sql, (*request, crawl_id, digest)).fetchone()[0])


def count_answers_at(ledger: Ledger, crawl_id: int, method: str, address: str) -> int:
    """How many different bodies some of the crawl's requests to an address got, whatever their query."""
    sql = f"""select count(distinct digest) from (
                  select digest from urls cross join captures indexed by captures_by_url on url_id = urls.id
                  where url between ?1 and ?1 || '?' || char(127) and crawl_id = ?2 and method = ?3
                      and (url = ?1 or url > ?1 || '?') limit {MOST_NEIGHBOURS})"""
    return int(ledger.execute(sql, (address, crawl_id, method)).fetchone()[0])


def kept_crawls(ledger: Ledger) -> list[int]:
    return [crawl_id for (crawl_id,) in ledger.execute("select id from crawls where not test order by id")]


def was_signed_in(ledger: Ledger, crawl_id: int) -> bool:
    sql = "select exists (select * from captures where crawl_id = ? and owner_id is not null)"
    return bool(ledger.execute(sql, (crawl_id,)).fetchone()[0])


def last_capture_id(ledger: Ledger) -> int:
    return int(ledger.execute("select coalesce(max(id), 0) from captures").fetchone()[0])
