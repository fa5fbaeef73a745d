"""One response on its way from a server into the archive."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from ...model.http import Body, Exchange, Request, Response, Truncation
from ...model.judgement import Kind
from ...network.client import Stream
from ...network.failures import Cause, FetchFailure
from ...tasks import alongside
from ..protocol import LARGEST_UNKNOWN_SIZE, Admission, Ticket
from . import ranges
from .partials import Partial
from .reuse import variant_of
from .spool import Spool

MOST_RESUMPTIONS = 20
RESUMPTION_PAUSES = (0.2, 2, 5)
CHECKPOINT_SECONDS = 0.25
# A body that brings fewer bytes than this in this many seconds has stalled.
STALL_BYTES, STALL_SECONDS = 30_000, 300


@dataclass
class Upstream:
    """What a download needs while it is live."""

    admission: Admission
    ticket: Ticket
    stream: Stream
    started: datetime
    reopen: Callable[[Request], Awaitable[Stream]]
    deadline: float | None  # by the loop's clock: when a body that may be endless is cut
    most_bytes: int | None = None
    partial: Partial | None = None  # the spool's file, if it is to outlast an interruption
    unread: bytes = b""  # taken from the stream, and not yet in the spool


class Download:
    """With no `source`, it stands for a capture that the crawl already holds."""

    def __init__(self, request: Request, response: Response, kind: Kind, spool: Spool, source: Upstream | None) -> None:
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
        """Read to the end, or to a cut, which `truncated` then names. If cancelled, it can go on in a later try."""
        if not (source := self._source):
            return self.spool.finish()
        try:
            async with asyncio.timeout_at(source.deadline) as self._timeout:
                if source.partial:
                    async with alongside(self._keep_checkpoints(source.partial)):
                        await self._read_all(source)
                else:
                    await self._read_all(source)
        except TimeoutError:
            self.truncated = Truncation.TIME
        except asyncio.CancelledError:
            self.truncated = Truncation.DISCONNECT
            if source.partial:
                source.partial.checkpoint(self.spool.size)
            raise
        finally:
            self._timeout = None
            source.stream.close()
            self.spool.finish()
        return self.spool.finish()

    def cut(self) -> None:
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def keep(self, *, metadata: Mapping[str, object] | None = None, reusable: bool = True) -> None:
        if source := self._source:
            body = self.spool.finish()
            exchange = Exchange(self.request, self.response, body, source.started, self.truncated, metadata)
            variant = variant_of(self.request, self.response) if reusable else None

            async def store() -> None:
                await source.admission.store(source.ticket.id, exchange, self.kind, variant)
                self._let_go()

            # A body on disk must outlive this task's cancellation, until the archive has read it.
            await (store() if isinstance(body.content, bytes) else asyncio.shield(store()))

    async def discard(self) -> None:
        if self._source:
            self._source.stream.close()
            self.spool.finish()
            self._let_go()
            await self._source.admission.abandon(self._source.ticket.id)

    def _let_go(self) -> None:
        """The start of a body that broke off, or met a limit, stays for the next try."""
        partial = self._source and self._source.partial
        if partial and self.truncated not in (Truncation.DISCONNECT, Truncation.LENGTH):
            partial.forget()
            self.spool.own_file()

    async def _keep_checkpoints(self, partial: Partial) -> None:
        saved = self.spool.size
        while True:
            await asyncio.sleep(CHECKPOINT_SECONDS)
            if self.spool.size > saved:
                await asyncio.to_thread(partial.checkpoint, saved := self.spool.size)

    async def _read_all(self, source: Upstream) -> None:
        for _ in range(MOST_RESUMPTIONS):
            try:
                self.truncated = await self._read_stream(source)
                return
            except FetchFailure as failure:
                source.stream.close()
                if not await self._resume(source):
                    # Silence is how an embed that has no length, such as an event stream, idles.
                    is_idle = failure.cause == Cause.TIMEOUT and self.kind == Kind.EMBED and self.length is None
                    self.truncated = Truncation.TIME if is_idle else Truncation.DISCONNECT
                    return
        self.truncated = Truncation.DISCONNECT

    async def _read_stream(self, source: Upstream) -> Truncation | None:
        length = self.length
        since, size_then = time.monotonic(), self.spool.size
        while chunk := source.unread or await source.stream.read():
            source.unread = b""
            room = await self._room(source, len(chunk), length)
            self.spool.write(chunk[:room])
            if room < len(chunk):
                return Truncation.LENGTH
            if self.spool.size - size_then >= STALL_BYTES:
                since, size_then = time.monotonic(), self.spool.size
            elif time.monotonic() - since > STALL_SECONDS and self.spool.size != length:
                return Truncation.DISCONNECT
        return None

    async def _room(self, source: Upstream, size: int, length: int | None) -> int:
        if source.most_bytes is not None:
            size = min(size, source.most_bytes - self.spool.size)
        if length is None and source.ticket.metered:
            return (await source.admission.extend(source.ticket.id, size))[0]
        return min(size, (LARGEST_UNKNOWN_SIZE if length is None else length) - self.spool.size)

    async def _resume(self, source: Upstream) -> bool:
        held = self.spool.size
        if held < ranges.SMALLEST_TO_RESUME or not ranges.can_resume(self.request, self.response):
            return False
        tail = b"".join([chunk async for chunk in self.spool.read(held - ranges.OVERLAP, held)])
        for pause in RESUMPTION_PAUSES:
            await asyncio.sleep(pause)
            try:
                source.stream = await source.reopen(ranges.for_the_rest(self.request, self.response, held))
                unread = await ranges.past_overlap(source.stream, self.response, held, tail)
            except FetchFailure:
                source.stream.close()
            else:
                source.unread = unread or b""
                return unread is not None
        return False


def expected_length(request: Request, response: Response) -> int | None:
    return 0 if request.method == "HEAD" or response.status in (204, 304) else response.length
