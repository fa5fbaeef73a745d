"""The proxy's HTTP/1.1 side: plain http, WebSockets, and tunnels whose client knows no HTTP/2."""

import asyncio
from asyncio import StreamReader
from contextlib import suppress

import h11

from ..model.http import Request
from .failures import FetchFailure
from .hop import (
    MAX_REQUEST_BODY,
    Connection,
    Door,
    SocketReader,
    SocketWriter,
    WireHeaders,
    browser_request,
    refuse_upload,
    serve,
)
from .wire import MAX_HEAD_BYTES

# Merely hanging up would make Chromium send the request again. This is an error that it does not retry.
_NETWORK_ERROR = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"
_PIECE = 256 * 1024


class Http1Connection(Connection):
    """`origin` is the far end of the tunnel, or empty where requests name their whole URL."""

    def __init__(self, door: Door, origin: str) -> None:
        super().__init__(door)
        self._origin = origin
        self._h11 = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD_BYTES)
        self._head: h11.Request | None = None
        self._body = bytearray()
        self._task: asyncio.Task[None] | None = None
        self._frames: StreamReader | None = None  # from the browser, once this is a WebSocket

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._task:
            self._task.cancel()

    def data_received(self, data: bytes) -> None:
        if self._frames:
            self._frames.feed_data(data)
        else:
            self._h11.receive_data(data)
            self._advance()

    def begin(self, status: int, headers: WireHeaders) -> None:
        self.write(self._h11.send(h11.Response(status_code=status, headers=headers)))

    async def send(self, piece: bytes) -> None:
        for start in range(0, len(piece), _PIECE):
            await self.writable.wait()
            if self.transport.is_closing():
                raise ConnectionResetError
            try:
                self.write(self._h11.send(h11.Data(piece[start : start + _PIECE])))
            except h11.LocalProtocolError:  # more than the declared length
                raise ConnectionAbortedError from None

    def finish(self) -> None:
        self._task = None
        try:
            self.write(self._h11.send(h11.EndOfMessage()))
            self._h11.start_next_cycle()
        except h11.LocalProtocolError:  # less than the declared length, or the client wants no keep-alive
            self.transport.close()
        else:
            self._advance()

    def fail(self) -> None:
        if self._h11.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            self.write(_NETWORK_ERROR)
        self.transport.close()

    def _advance(self) -> None:
        try:
            while not self._task and not self.transport.is_closing():
                event = self._h11.next_event()
                if isinstance(event, h11.Request):
                    self._head, self._body = event, bytearray()
                elif isinstance(event, h11.Data):
                    self._body += event.data
                    if len(self._body) > MAX_REQUEST_BODY and self._head:
                        self._dispatch(self._head)
                elif isinstance(event, h11.EndOfMessage) and self._head:
                    self._dispatch(self._head)
                else:
                    return
        except h11.RemoteProtocolError:
            self.fail()

    def _dispatch(self, head: h11.Request) -> None:
        url = self._origin + head.target.decode("latin-1")
        if not (head.target.startswith(b"/") if self._origin else url.startswith(("http://", "https://"))):
            self.fail()
            return
        url += "/" * (url.count("/") == 2)
        request = browser_request(head.method.decode(), url, head.headers.raw_items(), bytes(self._body))
        self._body.clear()
        if len(request.body) > MAX_REQUEST_BODY:
            self._task = self.door.spawn(refuse_upload(self.door.handler, request, self))
        elif any(name == b"upgrade" and value.lower() == b"websocket" for name, value in head.headers):
            self._frames = StreamReader()
            self._frames.set_transport(self.transport)
            self._task = self.door.spawn(self._relay(request, self._frames))
        else:
            self._task = self.door.spawn(serve(self.door.handler, request, self))

    async def _relay(self, request: Request, frames: StreamReader) -> None:
        try:
            if self.door.handler and (upstream := await self.door.handler.open_socket(request)):
                await self._pump(frames, *upstream)
            else:
                self.fail()
        except (FetchFailure, OSError):
            pass  # the page learns of it from the closed connection
        finally:
            self.transport.close()

    async def _pump(self, frames: StreamReader, reader: SocketReader, writer: SocketWriter) -> None:
        async def upwards() -> None:
            with suppress(OSError, FetchFailure):
                while data := await frames.read(_PIECE):
                    writer.write(data)
                    await writer.drain()

        sending = self.door.spawn(upwards())
        try:
            while data := await reader.read(_PIECE):
                self.write(data)
                await self.writable.wait()
        finally:
            sending.cancel()
            writer.transport.abort()
