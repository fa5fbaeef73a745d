"""From a finished exchange to WARC records, a capture, a judgement and a charge."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...archive.keys import still_copy_uri
from ...archive.writer import Original, Written
from ...ledger import captures, judgements, urls, usage, warcs
from ...ledger.captures import Capture, HeldCapture, Source
from ...ledger.crawls import Crawl
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Key, Retry, Role, because
from ...ledger.urls import UrlKey
from ...ledger.usage import CRAWL, MeterKey, Usage
from ...model.http import Exchange, RequestKey, Truncation, is_trouble
from ...model.judgement import Kind, Level, Outcome, Verdict, Via
from ...model.reasons import Code, Reason
from ...model.third_parties import third_party_of
from ...model.urls import host_of, without_fragment
from ...tasks import in_own_thread
from .warc_files import require_room, seal_and_index
from .writer import Writer

OWN_FILE_BYTES = 64_000_000  # a larger body gets a WARC file and a thread of its own, so that it stalls nobody
# ReplayWeb.page reads these from a revisit's original, so a record that has them holds its own body.
_PAGE_SETTINGS = {"storage", "disableMSE"}
_CUTS = {Truncation.LENGTH: Code.CUT_AT_LIMIT, Truncation.TIME: Code.ENDLESS, Truncation.DISCONNECT: Code.BROKE_OFF}


@dataclass(frozen=True, slots=True)
class Requester:
    """The leased row for whose sake a request is made."""

    key: Key
    url: str
    crawl_id: int
    depth: int
    page_id: int  # its own URL, or for an embed that of its page
    owner_id: int | None

    @classmethod
    def of(cls, row: Judgement, owner_id: int | None = None) -> "Requester":
        page_id = row.parent_id if row.role == Role.EMBED and row.parent_id else row.url_id
        return cls(row.key, row.url, row.crawl_id, row.depth, page_id, owner_id)


@dataclass(frozen=True, slots=True)
class Entry:
    """An exchange, and whose it is."""

    requester: Requester
    request: RequestKey  # as it was sent, before secrets were taken out of its body
    exchange: Exchange
    kind: Kind
    variant: str | None


def meters_of(seed_id: int, url: str) -> list[MeterKey]:
    return [CRAWL, ("seed", str(seed_id)), ("host", host_of(url))]


def reason_of(cut: Truncation | None) -> Reason | None:
    return Reason(_CUTS[cut]) if cut else None


class Recorder:
    def __init__(self, collection: Path, crawl: Crawl, writer: Writer, reader: Ledger) -> None:
        self._collection = collection
        self._crawl = crawl
        self._writer = writer
        self._reader = reader

    async def record(self, entry: Entry, committed: Callable[[], None]) -> None:
        """Returns before the commit only if the body is in memory and the writer is keeping up."""
        body = entry.exchange.body
        if body.size >= OWN_FILE_BYTES and not self._source(self._reader, entry.exchange):
            await self._record_apart(entry)
            committed()
            return
        size = body.size if body.size < OWN_FILE_BYTES else 0
        self._writer.post(lambda ledger: self._append(ledger, entry), lambda _: committed(), archives=size)
        if self._writer.behind or isinstance(body.content, Path):
            await self._writer.flush()

    def record_reuse(
        self, requester: Requester, request: RequestKey, kind: Kind, whole: HeldCapture, charge: bool, ledger: Ledger
    ) -> None:
        _note_capture(
            ledger, requester, request, kind, None, capture_id=whole.id, status=whole.status, bytes=whole.bytes
        )
        if charge:
            if _is_picture_or_recording(whole.status, whole.media_type):
                judgements.update(ledger, requester.key, novel=True)
            meter = "seed", str(requester.key.seed_id)
            usage.add(ledger, self._crawl.id, [meter], Usage(objects=1, bytes=whole.bytes))

    def record_screenshot(self, ledger: Ledger, row: Judgement, picture: bytes) -> int:
        return self._record_own(ledger, row, "screenshot", f"urn:view:{row.url}", "image/jpeg", picture)

    def record_still_copy(self, ledger: Ledger, row: Judgement, markup: bytes) -> None:
        self._record_own(ledger, row, "still", still_copy_uri(row.url), "text/html", markup)

    def _record_own(self, ledger: Ledger, row: Judgement, kind: str, uri: str, media_type: str, content: bytes) -> int:
        """What the crawler made of a page. It counts towards no limit."""
        warc_id, file = self._writer.warc_files.current
        taken = datetime.now(UTC)
        written = file.append_resource(uri, media_type, content, taken)
        location = written.record_id, warc_id, written.offset, written.length, written.index_line
        facts = "", kind, 200, media_type, len(content), "", taken.isoformat()
        return captures.add(ledger, Capture(self._crawl.id, row.url_id, *facts, *location))

    def _source(self, ledger: Ledger, exchange: Exchange) -> Source | None:
        if exchange.request.method != "GET" or exchange.response.status != 200:
            return None
        if exchange.truncated or not exchange.body.size:
            return None
        has_no_body = exchange.not_modified is not None
        if not has_no_body and _PAGE_SETTINGS & set(exchange.metadata or ()):
            return None
        crawl = self._crawl
        return captures.source_of(ledger, exchange.body.digest, crawl.id, test=crawl.test, required=has_no_body)

    def _append(self, ledger: Ledger, entry: Entry) -> None:
        warc_id, file = self._writer.warc_files.current
        source = self._source(ledger, entry.exchange)
        original = (
            Original(source.url, datetime.fromisoformat(source.captured_at), source.record_id) if source else None
        )
        self._enter(ledger, entry, warc_id, file.append(entry.exchange, original=original), source)

    async def _record_apart(self, entry: Entry) -> None:
        require_room(self._collection, entry.exchange.body.size)
        warc = await self._writer.do(lambda _: self._writer.warc_files.register())

        def write() -> Written:
            file = self._writer.warc_files.create(warc)
            try:
                written = file.append(entry.exchange)
                file.sync()
                return written
            finally:
                file.close()

        def enter(ledger: Ledger) -> None:
            self._enter(ledger, entry, warc.id, written, None)
            warcs.set_length(ledger, warc.id, written.end)

        written = await in_own_thread(write)
        await self._writer.do(enter)
        whole = warc._replace(length=written.end)
        sealed = await in_own_thread(lambda: seal_and_index(self._collection, whole, [written.index_line]))
        await self._writer.do(lambda ledger: warcs.set_sealed(ledger, warc.id, *sealed))

    def _enter(self, ledger: Ledger, entry: Entry, warc_id: int, written: Written, source: Source | None) -> None:
        requester, exchange = entry.requester, entry.exchange
        url, response, body = exchange.request.url, exchange.response, exchange.body
        is_picture = _is_picture_or_recording(response.status, response.media_type)
        is_picture = is_picture and not third_party_of(url, requester.url)
        if is_picture and not captures.holds_body(ledger, self._crawl.id, body.digest):
            judgements.update(ledger, requester.key, novel=True)
        capture = Capture(
            crawl_id=self._crawl.id,
            url_id=urls.intern(ledger, [url])[url].id,
            method=exchange.request.method,
            kind=entry.kind,
            status=response.status,
            media_type=response.media_type[:100],
            bytes=exchange.received,
            digest=body.digest,
            captured_at=exchange.started.isoformat(),
            record_id=written.record_id,
            warc_id=warc_id,
            offset=written.offset,
            length=written.length,
            index_line=written.index_line,
            owner_id=requester.owner_id,
            body_digest=entry.request.body_digest,
            variant=entry.variant,
            truncated=exchange.truncated,
            certificate_error=response.certificate_error or None,
            original_id=source.id if source else None,
        )
        held = {"capture_id": captures.add(ledger, capture), "status": response.status, "bytes": exchange.received}
        _note_capture(ledger, requester, entry.request, entry.kind, exchange.truncated, **held, new=not source)
        if Role.of(entry.kind) != Role.GUIDE:
            used = Usage(objects=1, bytes=exchange.received)
            usage.add(ledger, self._crawl.id, meters_of(requester.key.seed_id, url), used)


def new_row(requester: Requester, url: str, key: UrlKey, kind: Kind) -> Judgement:
    """For an embed or a guide that the requester's page needs."""
    role = Role.of(kind)
    identity = url, requester.key.seed_id, key.id, role, requester.crawl_id, key.host_id
    decided = Verdict.FOLLOWED, kind.value, Level.BUILT_IN, Outcome.QUEUED
    return Judgement(
        *identity, kind, *decided, 0 if role == Role.GUIDE else requester.depth, requester.page_id, Via.EMBED
    )


def row_beside(
    ledger: Ledger, requester: Requester, request: RequestKey, kind: Kind, **values: Any
) -> tuple[Judgement, bool]:
    """The seed's row for a request, and whether it was just added with `values`."""
    row = new_row(requester, request.url, urls.intern(ledger, [request.url])[request.url], kind)
    row.method, row.body_digest = request.method, request.body_digest
    if known := judgements.get(ledger, row.key):
        return known, False
    for column, value in values.items():
        setattr(row, column, value)
    judgements.add(ledger, [row])
    return row, True


def _note_capture(
    ledger: Ledger, requester: Requester, request: RequestKey, kind: Kind, cut: Truncation | None, **values: Any
) -> None:
    if Role.of(kind) == requester.key.role and request == ("GET", without_fragment(requester.url), ""):
        judgements.update(ledger, requester.key, **values)  # it stays queued until the lease has ended
        return
    if is_failure := is_trouble(values["status"]):
        values |= {"outcome": Outcome.FAILED, **because(Reason(Code.HTTP_ERROR, str(values["status"])))}
    else:
        values |= {"outcome": Outcome.TRUNCATED if cut else Outcome.CAPTURED, **because(reason_of(cut))}
    is_get = request.method == "GET"
    passing = is_get and kind != Kind.ROBOTS and (is_failure or cut == Truncation.DISCONNECT)
    values |= {"retry": Retry.DUE if passing else Retry.NONE, "redo": is_get and cut == Truncation.LENGTH}
    row, added = row_beside(ledger, requester, request, kind, **values)
    if not added and (values["outcome"] == Outcome.CAPTURED or row.outcome != Outcome.CAPTURED):
        values["retry"] = Retry.SPENT if row.retry == Retry.SPENT else values["retry"]
        values["new"] = row.new or values.get("new", False)
        judgements.change(ledger, row, **values)


def _is_picture_or_recording(status: int, media_type: str) -> bool:
    return status == 200 and media_type.startswith(("image/", "audio/", "video/"))
