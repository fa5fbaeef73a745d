"""Answers a tab's requests during one visit, and keeps the visit from changing the site."""

import asyncio
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from ...model.filetypes import is_media_type
from ...model.http import Request, RequestKey, Response, header, without
from ...model.judgement import Kind, Link, Outcome
from ...model.policy import NOT_KNOWN_TO_READ, Ruling, Trigger
from ...model.reasons import Code, Reason
from ...model.traffic import Traffic, Transfer
from ...model.urls import normalize, without_fragment
from ...network.client import Stream
from ...network.failures import Cause, FetchFailure
from ...network.hop import MAX_REQUEST_BODY
from ...network.proxy import Reply
from ...network.websocket import SocketTap
from ...profile.quantities import format_size
from ...safety.policy import RequestPolicy
from ..protocol import Miss, Missed, Reuse, WriteJudged
from . import ranges
from .body_limit import BodyLimit
from .download import Download
from .fetch import Fetcher
from .page_loads import STAY, PageLoads
from .sockets import Sockets
from .subresources import Subresources

NEAR_BYTES = 8_000_000  # a range that starts further ahead of the download is fetched apart
# The archive needs whole bodies, so the server is never told what the browser already has.
_PARTIAL = ("range", "if-range", "if-none-match", "if-modified-since")
Chunks = AsyncGenerator[bytes, None]


class TabHandler:
    """Implements the proxy's `Handler`. `document` is the page itself, which was fetched before it got a tab."""

    def __init__(self, fetcher: Fetcher, subresources: Subresources, document: Download | None) -> None:
        self._fetcher = fetcher
        self._subresources = subresources
        self.document = document
        self._ranged: dict[str, asyncio.Future[Download | None]] = {}
        self.traffic = Traffic(RequestPolicy(fetcher.lease.url, fetcher.session))
        self._loads = PageLoads(document.request.url if document else "", self.traffic)
        self.sockets = Sockets(fetcher, subresources.note)
        self.links: list[Link] = []
        self.incomplete: Reason | None = None
        self._replayed: set[RequestKey] = set()

    async def answer(self, request: Request) -> Reply | None:
        if not (url := normalize(request.url)):
            return None
        transfer = self.traffic.begin(request)
        streaming = False
        try:
            reply = None
            async with transfer.droppable():
                reply = await self._reply(request if url == request.url else replace(request, url=url), transfer)
            if not reply:
                return None
            response = Response(reply.status, reply.headers)
            self.traffic.answer(transfer, response)
            if isinstance(reply.body, bytes):
                transfer.receive(reply.body)
                return reply if self._within(BodyLimit(response), reply.body) else None
            # A player keeps only a window of what it is given.
            body_limit = None if is_media_type(response.media_type) else BodyLimit(response)
            reply.body = self._watched(reply.body, transfer, body_limit)
            await anext(reply.body)  # only a generator that has started runs its `finally` when closed
            streaming = True
            return reply
        except Exception:  # a fault of our own, which the proxy logs
            self.incomplete = Reason(Code.EMBED_MISSING, url)
            raise
        finally:
            if not streaming:
                self.traffic.end(transfer)

    async def open_socket(self, request: Request) -> tuple[SocketTap, SocketTap] | None:
        url = normalize(request.url)
        tap = await self.sockets.open(replace(request, url=url)) if url else None
        return (tap, tap) if tap else None

    async def note_oversized(self, request: Request) -> None:
        ruling = Ruling(Trigger.PAGE, "upload-too-large", Code.UPLOAD_TOO_LARGE)
        await self._hold_back(request, ruling, Reason(Code.UPLOAD_TOO_LARGE, format_size(MAX_REQUEST_BODY)))

    async def note_held_back(self) -> None:
        """Put on record what the page script refused, which never reached the proxy."""
        for request, ruling in self.traffic.held_back:
            await self._hold_back(request, ruling)

    async def _hold_back(self, request: Request, ruling: Ruling, reason: Reason | None = None) -> None:
        url, reason = normalize(re.sub(r"^ws", "http", request.url)), reason or ruling.reason
        if not url or not reason:
            return
        request = replace(request, url=without_fragment(url))
        await self._subresources.note(request, Miss(Outcome.REFUSED, reason))
        if ruling.may_cut_list:
            self.incomplete = self.incomplete or reason
        if request.method not in ("GET", "HEAD"):
            await self._fetcher.report(WriteJudged(request.method, request.url, ruling))

    def _within(self, body_limit: BodyLimit, chunk: bytes) -> bool:
        if not (allowed := body_limit.allows(chunk)):
            self.incomplete = Reason(Code.BODY_TOO_LARGE, format_size(body_limit.size))
        return allowed

    async def _watched(self, chunks: Chunks, transfer: Transfer, body_limit: BodyLimit | None) -> Chunks:
        try:
            yield b""
            async with aclosing(chunks):
                async for chunk in chunks:
                    transfer.receive(chunk)
                    if body_limit and not self._within(body_limit, chunk):
                        raise FetchFailure(Cause.RESET, "the body is too large")
                    yield chunk
        finally:
            self.traffic.end(transfer)

    async def _reply(self, request: Request, transfer: Transfer) -> Reply | None:
        headers = request.headers
        if self._loads.is_load(request):
            return await self._page(request)
        if header(headers, "sec-fetch-dest") == "document":
            if request.method == "GET":
                self.links.append(Link(request.url))
            return STAY
        if self.traffic.is_hushed(request):
            await self._hold_back(request, Ruling(Trigger.CONTROL, "third-party", Code.THIRD_PARTY))
            return Reply(204, ())
        ruling = self._judge(request)
        if ruling.refusal:
            await self._hold_back(request, ruling)
            return None
        transfer.trigger, transfer.rule = ruling.cause, ruling.rule
        if request.method != "GET":
            return _whole(
                await asyncio.shield(self._subresources.start(request, Kind.EMBED, self._reuse(request), transfer))
            )
        kind = Kind.MEDIA if header(headers, "sec-fetch-dest") in ("audio", "video") else Kind.EMBED
        whole = replace(request, headers=without(headers, *_PARTIAL))
        if not header(headers, "range"):
            return _whole(await asyncio.shield(self._subresources.start(whole, kind, self._reuse(whole), transfer)))
        if request.url not in self._ranged:
            self._ranged[request.url] = self._subresources.start(whole, kind, self._reuse(whole), transfer)
        return await self._part(request, await asyncio.shield(self._ranged[request.url]))

    def _reuse(self, request: Request) -> Reuse:
        """A page that is opened again gets its slow answers at once. What it then asks for again is a poll."""
        if self._fetcher.lease.reopening and request.key not in self._replayed:
            self._replayed.add(request.key)
            return Reuse.SAME_PAGE
        return Reuse.CACHEABLE if request.method == "GET" else Reuse.NONE

    def _judge(self, request: Request) -> Ruling:
        if self.document and not self._loads.count and request.method != "GET":
            # The tab's last page is speaking, and what prompted it is unknown.
            return Ruling(Trigger.CONTROL, NOT_KNOWN_TO_READ, Code.POSSIBLE_WRITE)
        return self.traffic.policy.admit(request)

    async def _page(self, request: Request) -> Reply | None:
        if not self._loads.admit():
            return STAY
        document = self.document
        if document and self._loads.count > 1 and not self.traffic.returning:
            whole = Request("GET", document.request.url, without(request.headers, *_PARTIAL))
            if self._loads.is_upgraded:  # the tab's headers are meant for https, and may hold Secure cookies
                whole = self._fetcher.request_for(whole.url, self._fetcher.lease.referer, navigation=True)
            document = await asyncio.shield(self._subresources.start(whole, Kind.PAGE, Reuse.NONE))
        if not document:
            return STAY
        if document.response.status == 200:
            self.document = document
        # What arrived of a cut page is still shown, and a later visit must come here again, not to the cache.
        headers = without(document.response.headers, "content-length", "cache-control")
        return Reply(document.response.status, (*headers, ("Cache-Control", "no-store")), document.spool.read())

    async def _part(self, request: Request, download: Download | None) -> Reply | None:
        """Answer a range from the one whole download."""
        length = download.length if download and download.response.status == 200 else None
        if not (download and length and (asked := ranges.asked_by(request, length))):
            return _whole(download)
        start, stop = asked
        if start >= stop:
            return Reply(416, (("Content-Range", f"bytes */{length}"),))
        if start > download.spool.size + NEAR_BYTES or header(download.response.headers, "content-encoding"):
            return await self._relay(request)
        sizes = ("Content-Range", f"bytes {start}-{stop - 1}/{length}"), ("Content-Length", str(stop - start))
        headers = (*without(download.response.headers, "content-length", "transfer-encoding"), *sizes)
        return Reply(206, headers, _chunks(download, start, stop))

    async def _relay(self, request: Request) -> Reply | None:
        """Pass on a piece, unrecorded, of a body that is being archived whole."""
        try:
            self._fetcher.check(request.url)
            stream = await self._fetcher.sender.send(self._fetcher.identified(request))
        except (FetchFailure, Missed):
            return None
        chunks = _relayed(stream)
        await anext(chunks)
        return Reply(stream.response.status, stream.response.headers, chunks)


def _whole(download: Download | None) -> Reply | None:
    if not download:
        return None
    response, body = download.response, download.spool.body
    ready = body.content if body and not download.truncated and isinstance(body.content, bytes) else None
    return Reply(response.status, response.headers, _chunks(download) if ready is None else ready)


async def _chunks(download: Download, start: int = 0, stop: int | None = None) -> Chunks:
    async for chunk in download.spool.read(start, stop):
        yield chunk
    if download.truncated and (stop is None or download.spool.size < stop):
        raise FetchFailure(Cause.RESET, "the body was cut")


async def _relayed(stream: Stream) -> Chunks:
    try:
        yield b""
        while chunk := await stream.read():
            yield chunk
    finally:
        stream.close()
