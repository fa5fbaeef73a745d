"""One response on its way from a server into the archive."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from ...model.http import Body, Exchange, Request, Response, Truncation, header
from ...model.judgement import Kind
from ...network.client import Stream
from ...network.failures import Cause, FetchFailure
from ..protocol import LARGEST_UNKNOWN_SIZE, Admission, Ticket
from .reuse import variant_of
from .spool import Spool

MOST_RESUMPTIONS = 20
SMALLEST_TO_RESUME = 256_000  # below this, starting again is as cheap
OVERLAP = 65_536  # asked for again and compared, where the server gives no validator


@dataclass
class Source:
    """What a download needs while it is live."""

    admission: Admission
    ticket: Ticket
    stream: Stream
    started: datetime
    reopen: Callable[[Request], Awaitable[Stream]]
    deadline: float | None  # by the loop's clock: when a body that may be endless is cut
    most_bytes: int | None = None


class Download:
    """With no `source`, it stands for a capture that the crawl already holds."""

    def __init__(self, request: Request, response: Response, kind: Kind, spool: Spool, source: Source | None) -> None:
        self.request = request
        self.response = response
        self.kind = kind
        self.spool = spool
        self.truncated: Truncation | None = None
        self._source = source
        self._timeout: asyncio.Timeout | None = None

    @property
    def length(self) -> int | None:
        return expected_length(self.request, self.response) if self._source else self.spool.size

    async def receive(self) -> Body:
        """Read to the end, or to a cut, which `truncated` then names."""
        if not (source := self._source):
            return self.spool.finish()
        try:
            async with asyncio.timeout_at(source.deadline) as self._timeout:
                await self._read_all(source)
        except TimeoutError:
            self.truncated = Truncation.TIME
        finally:
            self._timeout = None
            source.stream.close()
            self.spool.finish()
        return self.spool.finish()

    def cut(self) -> None:
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def keep(self, *, metadata: Mapping[str, int] | None = None, reusable: bool = True) -> None:
        if source := self._source:
            body = self.spool.finish()
            exchange = Exchange(self.request, self.response, body, source.started, self.truncated, metadata)
            variant = variant_of(self.request, self.response) if reusable else None

            async def store(_holding: Spool) -> None:
                await source.admission.store(source.ticket.id, exchange, self.kind, variant)

            # A body on disk must outlive this task's cancellation, until the archive has read it.
            await (store(self.spool) if isinstance(body.content, bytes) else asyncio.shield(store(self.spool)))

    async def discard(self) -> None:
        if self._source:
            self._source.stream.close()
            await self._source.admission.abandon(self._source.ticket.id)

    async def _read_all(self, source: Source) -> None:
        length, first = self.length, b""
        for _ in range(MOST_RESUMPTIONS):
            try:
                while chunk := first or await source.stream.read():
                    first = b""
                    room = await self._room(source, len(chunk), length)
                    self.spool.write(chunk[:room])
                    if room < len(chunk):
                        self.truncated = Truncation.LENGTH
                        return
                return
            except FetchFailure as failure:
                stalled = failure.cause == Cause.TIMEOUT and length is None
                source.stream.close()
                if (resumed := await self._resume(source)) is None:
                    self.truncated = Truncation.TIME if stalled else Truncation.DISCONNECT
                    return
                first = resumed
        self.truncated = Truncation.DISCONNECT

    async def _room(self, source: Source, size: int, length: int | None) -> int:
        if source.most_bytes is not None:
            size = min(size, source.most_bytes - self.spool.size)
        if length is None and source.ticket.metered:
            return (await source.admission.extend(source.ticket.id, size))[0]
        return min(size, (LARGEST_UNKNOWN_SIZE if length is None else length) - self.spool.size)

    async def _resume(self, source: Source) -> bytes | None:
        """Ask for the rest by range. Returns its first bytes, or None unless it is surely the same body."""
        headers, held = self.response.headers, self.spool.size
        tag = header(headers, "etag")
        validator = tag if tag.startswith('"') else header(headers, "last-modified")
        comparable = validator or (self.length and header(headers, "accept-ranges") == "bytes")
        if not comparable or held < SMALLEST_TO_RESUME or (self.request.method, self.response.status) != ("GET", 200):
            return None
        start = held if validator else held - OVERLAP
        asking = [("Range", f"bytes={start}-"), *([("If-Range", validator)] if validator else [])]
        for pause in 0.2, 2, 5:
            await asyncio.sleep(pause)
            try:
                source.stream = await source.reopen(replace(self.request, headers=(*self.request.headers, *asking)))
                return await self._past_overlap(source.stream, start) if self._continues(source.stream, start) else None
            except FetchFailure:
                source.stream.close()
        return None

    def _continues(self, stream: Stream, start: int) -> bool:
        headers, rest = self.response.headers, stream.response
        part = re.fullmatch(r"bytes (\d{1,19})-(\d{1,19})/(\d{1,19})", header(rest.headers, "content-range").strip())
        same = all(header(rest.headers, name) in ("", header(headers, name)) for name in ("etag", "content-encoding"))
        if rest.status != 206 or not part or not same:
            return False
        first, last, total = map(int, part.groups())
        return first == start and last + 1 == total and self.length in (None, total)

    async def _past_overlap(self, stream: Stream, start: int) -> bytes | None:
        known, received = b"".join([chunk async for chunk in self.spool.read(start, self.spool.size)]), b""
        while len(received) < len(known) and (chunk := await stream.read()):
            received += chunk
        return received[len(known) :] if received.startswith(known) else None


def expected_length(request: Request, response: Response) -> int | None:
    return 0 if request.method == "HEAD" or response.status in (204, 304) else response.length
