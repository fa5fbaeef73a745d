"""Reading a WebSocket's messages as they pass between a tab and a server."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

import h11
from wsproto.connection import Connection, ConnectionType
from wsproto.events import Message

from ..model.http import Request, Response, without
from .failures import Cause, FetchFailure
from .route import split_url
from .wire import MAX_HEAD_BYTES, header_lines, sent_headers

MAX_MESSAGE_SIZE = 64_000_000


class SocketMessage(NamedTuple):
    is_sent: bool  # by the page
    data: str | bytes


def handshake(request: Request) -> bytes:
    """It offers no compression, so that the messages can be archived as they pass."""
    origin, target = split_url(request.url)
    headers = sent_headers(replace(request, headers=without(request.headers, "sec-websocket-extensions")))
    start = f"GET {target} HTTP/1.1\r\nHost: {origin.authority}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    return f"{start}{header_lines(headers)}\r\n".encode("latin-1")


class SocketTap:
    """Stands for both ends of a connection to the server, once `handshake` is sent."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        note: Callable[[Response | SocketMessage], Awaitable[None]],
    ) -> None:
        self._reader, self._writer, self._note = reader, writer, note
        self.transport = writer.transport
        self._sent, self._received = _Direction(is_sent=True), _Direction(is_sent=False)
        self._unnoted: list[Response | SocketMessage] = []

    async def read(self, size: int) -> bytes:
        data = await self._reader.read(size)
        self._unnoted += self._received.take(data)
        await self._catch_up()
        return data

    def write(self, data: bytes) -> None:
        self._unnoted += self._sent.take(data)
        self._writer.write(data)

    async def drain(self) -> None:
        await self._catch_up()
        await self._writer.drain()

    async def _catch_up(self) -> None:
        while self._unnoted:
            await self._note(self._unnoted.pop(0))


class _Direction:
    def __init__(self, *, is_sent: bool) -> None:
        self._is_sent = is_sent
        self._head = None if is_sent else b""  # of the answer to the handshake, until it is whole
        self._frames: Connection | None = Connection(ConnectionType.SERVER if is_sent else ConnectionType.CLIENT)
        self._message = bytearray()

    def take(self, data: bytes) -> list[Response | SocketMessage]:
        taken: list[Response | SocketMessage] = []
        if self._head is not None:
            head, end, data = (self._head + data).partition(b"\r\n\r\n")
            if len(head) > MAX_HEAD_BYTES:
                raise FetchFailure(Cause.PROTOCOL, "A WebSocket's handshake is too long.")
            self._head = None if end else head
            if end:
                taken.append(response := _response(head + end))
                self._frames = self._frames if response.status == 101 else None
        if self._frames and data:
            self._frames.receive_data(data)
            taken += self._messages(self._frames)
        return taken

    def _messages(self, frames: Connection) -> list[SocketMessage]:
        messages = []
        for event in frames.events():
            if isinstance(event, Message):
                self._message += event.data.encode() if isinstance(event.data, str) else event.data
                if len(self._message) > MAX_MESSAGE_SIZE:
                    raise FetchFailure(Cause.PROTOCOL, "A WebSocket's message is too large.")
                if event.message_finished:
                    whole, self._message = bytes(self._message), bytearray()
                    messages.append(
                        SocketMessage(self._is_sent, whole.decode() if isinstance(event.data, str) else whole)
                    )
        return messages


def _response(head: bytes) -> Response:
    parser = h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_HEAD_BYTES)
    parser.send(h11.Request(method="GET", target="/", headers=[("Host", "any"), ("Upgrade", "websocket")]))
    parser.receive_data(head)
    try:
        answer = parser.next_event()
    except h11.ProtocolError:
        answer = None
    if not isinstance(answer, h11.Response | h11.InformationalResponse):
        raise FetchFailure(Cause.PROTOCOL, "A WebSocket's handshake is malformed.")
    return Response(answer.status_code, tuple((n.decode(), value.decode("latin-1")) for n, value in answer.headers))
