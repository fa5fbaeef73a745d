"""Every record in the archive, and where it lies."""

from dataclasses import dataclass
from typing import NamedTuple

from ..model.http import RequestKey
from .database import Ledger
from .indexes import key_of


@dataclass(frozen=True, slots=True)
class Capture:
    """A row of the table, whose columns the schema explains."""

    crawl_id: int
    url_id: int
    method: str
    kind: str
    status: int
    media_type: str
    bytes: int
    digest: str
    captured_at: str
    record_id: str
    warc_id: int
    offset: int
    length: int
    index_line: str
    owner_id: int | None = None
    variant: str | None = None
    truncated: str | None = None
    certificate_error: str | None = None
    original_id: int | None = None
    body_digest: str = ""


class HeldCapture(NamedTuple):
    """A complete answer. A revisit's body lies apart from its head."""

    id: int
    kind: str
    variant: str | None
    status: int
    media_type: str
    bytes: int  # as received, so none after a 304
    size: int
    digest: str
    head_path: str
    head_offset: int
    body_path: str
    body_offset: int


class Source(NamedTuple):
    """The record that first held a body."""

    id: int
    url: str
    captured_at: str
    record_id: str


def add(ledger: Ledger, capture: Capture) -> int:
    columns = Capture.__slots__
    sql = f"insert into captures ({', '.join(columns)}) values ({', '.join('?' * len(columns))})"
    return ledger.execute(sql, [getattr(capture, column) for column in columns]).lastrowid or 0


_WHOLES = """
    select head.id, head.kind, head.variant, head.status, head.media_type, head.bytes, body.bytes, body.digest,
           head_file.path, head.offset, body_file.path, body.offset
    from urls
    cross join captures as head on head.url_id = urls.id
    cross join captures as body on body.id = coalesce(head.original_id, head.id)
    cross join warcs as head_file on head_file.id = head.warc_id
    cross join warcs as body_file on body_file.id = body.warc_id"""


def whole_answers(ledger: Ledger, crawl_id: int, request: RequestKey, owner_id: int | None) -> list[HeldCapture]:
    """This crawl's latest usable captures of a request, newest first."""
    sql = f"""{_WHOLES}
        where head.method = ? and url = ? and head.body_digest = ? and head.crawl_id = ? and head.owner_id is ?
              and head.truncated is null and head.status < 500 and head.status not in (206, 401, 408, 429)
        order by head.id desc limit 8"""
    return [HeldCapture(*row) for row in ledger.execute(sql, (*request, crawl_id, owner_id))]


def last_kept(ledger: Ledger, crawl_id: int, url: str, owner_id: int | None) -> HeldCapture | None:
    """The latest whole 200 of earlier kept crawls.

    What a signed-in seed got serves only that seed again, and a test crawl stands alone.
    """
    sql = f"""{_WHOLES}
        cross join crawls on crawls.id = head.crawl_id
        where urls.url = :url and head.crawl_id < :crawl and not test and head.method = 'GET' and head.status = 200
              and head.truncated is null and not (select test from crawls where id = :crawl)
              and head.crawl_id not in (select crawl_id from imports)
              and body.referable and body.url_id not in withheld_urls
              and (select url from seeds where id = head.owner_id) is (select url from seeds where id = :owner)
        order by head.crawl_id desc, head.id desc limit 1"""
    row = ledger.execute(sql, {"url": url, "crawl": crawl_id, "owner": owner_id}).fetchone()
    return HeldCapture(*row) if row else None


def source_of(ledger: Ledger, digest: str, crawl_id: int, *, test: bool, required: bool = False) -> Source | None:
    """The record that a revisit may name. A test crawl stands alone, and nothing else leans on it.

    A revisit names its original's time to the second, and ReplayWeb.page takes the URL's first capture from then on.
    So one that follows another within its second is passed over, unless a source is `required`.
    """
    sql = f"""
        select captures.id, url, captured_at, record_id
        from captures indexed by originals
        cross join crawls on crawls.id = crawl_id cross join urls on urls.id = url_id
        where digest = ? and original_id is null and truncated is null and method = 'GET' and status = 200
              and referable and url_id not in withheld_urls and (crawl_id = ? or not (? or test)) and (? or not exists (
                  select 1 from captures as earlier indexed by captures_by_key
                  where {key_of("earlier")} = {key_of("captures")} and earlier.status = 200
                      and earlier.crawl_id = captures.crawl_id and earlier.url_id = captures.url_id
                      and earlier.original_id is null and earlier.digest != captures.digest
                      and earlier.captured_at between substr(captures.captured_at, 1, 19) and captures.captured_at
                      and earlier.rowid between captures.id - 1000 and captures.id + 1000))
        limit 1"""
    row = ledger.execute(sql, (digest, crawl_id, test, required)).fetchone()
    return Source(*row) if row else None


def truncation_of(ledger: Ledger, capture_id: int) -> str | None:
    found: str | None = ledger.execute("select truncated from captures where id = ?", (capture_id,)).fetchone()[0]
    return found


def holds_url(ledger: Ledger, crawl_id: int, url: str) -> bool:
    sql = "select 1 from urls cross join captures on url_id = urls.id where url = ? and crawl_id = ? limit 1"
    return ledger.execute(sql, (url, crawl_id)).fetchone() is not None


def holds_body(ledger: Ledger, crawl_id: int, digest: str) -> bool:
    sql = "select 1 from captures where crawl_id = ? and digest = ? limit 1"
    return ledger.execute(sql, (crawl_id, digest)).fetchone() is not None
