"""Archiving what a page's WebSockets carry, under the same gate and limits as any embed."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from ...archive.sockets import TRANSCRIPT_TYPE, transcript_line, transcript_uri
from ...model.http import Exchange, Request, Response, Truncation, header
from ...model.judgement import Kind
from ...model.reasons import Code
from ...network.failures import FetchFailure
from ...network.websocket import SocketMessage, SocketTap
from ..protocol import Miss, Missed, Reuse, Ticket
from ..store.collection import SPOOL_FOLDER
from .fetch import Fetcher
from .spool import Spool

MAX_TRANSCRIPT_SIZE = 100_000_000  # replay holds one in memory


class _OwnRecord:
    """A resource record that the crawler writes itself."""

    def __init__(self, fetcher: Fetcher, request: Request, uri: str, media_type: str) -> None:
        self._fetcher, self._admission = fetcher, fetcher.context.admission
        self._request, self._uri, self._media_type = request, uri, media_type
        self._spool = Spool(fetcher.context.collection / SPOOL_FOLDER)
        self._started = datetime.now(UTC)
        self._ticket: Ticket | None = None
        self._truncated: Truncation | None = None
        self._lock = asyncio.Lock()

    async def claim(self) -> None:
        """Raises Missed."""
        async with self._lock:
            if not self._ticket:
                claim = await self._admission.claim(self._fetcher.lease.id, self._request, Kind.EMBED, Reuse.NONE)
                if isinstance(claim, Miss):
                    raise Missed(claim)
                assert isinstance(claim, Ticket)
                self._ticket = claim

    async def write(self, piece: bytes) -> None:
        """Whole or not at all."""
        async with self._lock:
            if not self._ticket or self._truncated:
                return
            fits = self._spool.size + len(piece) <= MAX_TRANSCRIPT_SIZE
            if fits and self._ticket.metered:
                fits = (await self._admission.extend(self._ticket.id, len(piece)))[0] == len(piece)
            if fits:
                self._spool.write(piece)
            else:
                self._truncated = Truncation.LENGTH

    async def keep(self) -> None:
        async with self._lock:
            ticket, self._ticket = self._ticket, None
        if not ticket:
            return
        if not self._spool.size and not self._truncated:
            await self._admission.abandon(ticket.id)
            return
        response = Response(200, (("Content-Type", self._media_type),))
        exchange = Exchange(self._request, response, self._spool.finish(), self._started, self._truncated)
        await self._admission.store(ticket.id, replace(exchange, resource_uri=self._uri), Kind.EMBED, None)


class Sockets:
    """Those of one visit. `note` puts on record one that did not open."""

    def __init__(self, fetcher: Fetcher, note: Callable[[Request, Miss], Awaitable[None]]) -> None:
        self._fetcher = fetcher
        self._note = note
        self._transcripts: dict[str, _OwnRecord] = {}
        self._connections = 0

    async def open(self, request: Request) -> SocketTap | None:
        fetcher, url = self._fetcher, request.url
        key, uri = Request("WEBSOCKET", url), transcript_uri(fetcher.lease.url, url)
        if uri not in self._transcripts:
            self._transcripts[uri] = _OwnRecord(fetcher, key, uri, TRANSCRIPT_TYPE)
        try:
            fetcher.check(url)
            await self._transcripts[uri].claim()
            reader, writer = await fetcher.sender.open_socket(fetcher.identified(request))
        except (Missed, FetchFailure) as error:
            await self._note(key, error.miss if isinstance(error, Missed) else Miss.of_failure(error))
            return None
        self._connections += 1
        note = partial(self._record, self._transcripts[uri], key, self._connections, time.monotonic())
        return SocketTap(reader, writer, note)

    async def keep(self) -> None:
        for transcript in list(self._transcripts.values()):
            await transcript.keep()

    async def _record(
        self, transcript: _OwnRecord, key: Request, connection: int, began: float, event: Response | SocketMessage
    ) -> None:
        lease, line = self._fetcher.lease, partial(transcript_line, connection, time.monotonic() - began)
        if isinstance(event, SocketMessage):
            # A signed-in page may send its tokens, and a person a password, in any format.
            data = None if event.is_sent and (lease.seed.auth or lease.is_by_hand) else event.data
            await transcript.write(line("sent" if event.is_sent else "received", data))
        elif event.status == 101:
            protocol = header(event.headers, "sec-websocket-protocol")
            await transcript.write(line("open", url=f"ws{key.url[4:]}", page=lease.url, protocol=protocol))
        else:
            await self._note(key, Miss.failed(Code.HTTP_ERROR, event.status))
