"""From a finished exchange to WARC records, a capture, a judgement and a charge."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from ...archive.writer import Original, Written
from ...ledger import captures, judgements, urls, usage, warcs
from ...ledger.captures import Capture, Source, Whole
from ...ledger.crawls import Crawl
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Retry, Role
from ...ledger.usage import CRAWL, MeterKey, Usage
from ...model.http import Exchange, Truncation
from ...model.judgement import Kind, Level, Outcome, Verdict, Via
from ...model.urls import host_of, without_fragment
from ..frontier.assignment import Assignment
from .warc_files import require_room, seal_and_index
from .writer import Writer

T = TypeVar("T")
OWN_FILE_BYTES = 64_000_000  # a larger body gets a WARC file and a thread of its own, so that it stalls nobody
CUTS = {
    Truncation.LENGTH: "cut at a limit",
    Truncation.TIME: "cut because it did not end",
    Truncation.DISCONNECT: "the server broke off",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """An exchange, and whose it is."""

    assignment: Assignment
    exchange: Exchange
    kind: Kind
    variant: str | None


def meters_of(seed_id: int, url: str) -> list[MeterKey]:
    return [CRAWL, ("seed", str(seed_id)), ("host", host_of(url))]


def is_trouble(status: int) -> bool:
    """Whether a status speaks of the server's state instead of the URL."""
    return status >= 500 or status in (408, 429)


def is_refusal(status: int) -> bool:
    """Whether a status finds fault with the request, which may have lacked the headers that a script would add."""
    return 400 <= status < 500 and status not in (404, 410) and not is_trouble(status)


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
        self, ledger: Ledger, assignment: Assignment, url: str, kind: Kind, whole: Whole, charge: bool
    ) -> None:
        _note_capture(ledger, assignment, url, kind, whole.id, whole.status, whole.bytes, new=None, truncated=None)
        if charge:
            assignment.novel |= _is_picture_or_recording(whole.status, whole.media_type)
            usage.add(ledger, self._crawl.id, [("seed", str(assignment.seed.id))], Usage(objects=1, bytes=whole.bytes))

    def record_screenshot(self, ledger: Ledger, row: Judgement, picture: bytes) -> int:
        warc_id, file = self._writer.warc_files.current
        taken = datetime.now(UTC)
        written = file.append_resource(f"urn:view:{row.url}", "image/jpeg", picture, taken)
        place = written.record_id, warc_id, written.offset, written.length, written.index_line
        facts = "", "screenshot", 200, "image/jpeg", len(picture), "", taken.isoformat()
        return captures.add(ledger, Capture(self._crawl.id, row.url_id, *facts, *place))

    def _source(self, ledger: Ledger, exchange: Exchange) -> Source | None:
        if exchange.request.method != "GET" or exchange.response.status != 200:
            return None
        if exchange.truncated or not exchange.body.size:
            return None
        return captures.source_of(ledger, exchange.body.digest, self._crawl.id, test=self._crawl.test)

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
        assignment, exchange = entry.assignment, entry.exchange
        url, response, body = exchange.request.url, exchange.response, exchange.body
        if _is_picture_or_recording(response.status, response.media_type):
            assignment.novel = assignment.novel or not captures.holds_body(ledger, self._crawl.id, body.digest)
        capture = Capture(
            crawl_id=self._crawl.id,
            url_id=urls.intern(ledger, [url])[url].id,
            method=exchange.request.method,
            kind=entry.kind,
            status=response.status,
            media_type=response.media_type[:100],
            bytes=body.size,
            digest=body.digest,
            captured_at=exchange.started.isoformat(),
            record_id=written.record_id,
            warc_id=warc_id,
            offset=written.offset,
            length=written.length,
            index_line=written.index_line,
            owner_id=assignment.seed.owner_id,
            variant=entry.variant,
            truncated=exchange.truncated,
            certificate_error=response.certificate_error or None,
            original_id=source.id if source else None,
        )
        facts = captures.add(ledger, capture), response.status, body.size
        retriable = exchange.request.method == "GET"
        _note_capture(ledger, assignment, url, entry.kind, *facts, not source, exchange.truncated, retriable)
        if Role.of(entry.kind) != Role.GUIDE:
            usage.add(ledger, self._crawl.id, meters_of(assignment.seed.id, url), Usage(objects=1, bytes=body.size))


def row_beside(ledger: Ledger, page: Judgement, url: str, kind: Kind, **values: object) -> tuple[Judgement, bool]:
    """The seed's row for something that `page` needs, and whether it was just added with `values`."""
    key = urls.intern(ledger, [url])[url]
    role = Role.of(kind)
    if row := judgements.get(ledger, (page.seed_id, key.id, role)):
        return row, False
    decided = Verdict.FOLLOWED, kind.value, Level.BUILT_IN, Outcome.QUEUED
    depth = 0 if role == Role.GUIDE else page.depth
    row = Judgement(
        url, page.seed_id, key.id, role, page.crawl_id, key.host_id, kind, *decided, depth, page.url_id, Via.EMBED
    )
    for column, value in values.items():
        setattr(row, column, value)
    judgements.add(ledger, [row])
    return row, True


def _note_capture(
    ledger: Ledger,
    assignment: Assignment,
    url: str,
    kind: Kind,
    capture_id: int,
    status: int,
    size: int,
    new: bool | None,
    truncated: Truncation | None,
    retriable: bool = True,
) -> None:
    own = assignment.row
    values: dict[str, object] = {"capture_id": capture_id, "status": status, "bytes": size}
    if new is not None:
        values["new"] = new
    if Role.of(kind) == own.role and url == without_fragment(own.url):
        judgements.change(ledger, own, **values)  # it stays queued until the whole lease is done
        return
    if is_trouble(status):
        values |= {"outcome": Outcome.FAILED, "cause": f"HTTP {status}"}
    else:
        values |= {
            "outcome": Outcome.TRUNCATED if truncated else Outcome.CAPTURED,
            "cause": truncated and CUTS[truncated],
        }
    passing = retriable and kind != Kind.ROBOTS and (is_trouble(status) or truncated == Truncation.DISCONNECT)
    values |= {"retry": Retry.DUE if passing else Retry.NONE, "redo": truncated == Truncation.LENGTH}
    row, added = row_beside(ledger, own, url, kind, **values)
    if not added and (values["outcome"] == Outcome.CAPTURED or row.outcome != Outcome.CAPTURED):
        values["retry"] = Retry.SPENT if row.retry == Retry.SPENT else values["retry"]
        values["new"] = row.new or bool(new)
        judgements.change(ledger, row, **values)


def _is_picture_or_recording(status: int, media_type: str) -> bool:
    return status == 200 and media_type.startswith(("image/", "audio/", "video/"))


async def in_own_thread(work: Callable[[], T]) -> T:
    """Unlike an executor's thread, this one does not hold up the exit after Ctrl-C."""
    done: Future[T] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except BaseException as error:
            done.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(done)
