"""What the proxy's HTTP/1 and HTTP/2 sides share: a request's way to the handler and the reply's way back."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine, Iterable
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any, Protocol, cast

from ..model.http import Headers, Request, Response
from .failures import FetchFailure
from .headers import narrowed_encodings
from .wire import CONTROL, HOP_BY_HOP, TOKEN

MAX_REQUEST_BODY = 32 * 1024 * 1024  # a larger upload is a network error for the page
WireHeaders = list[tuple[bytes, bytes]]

# With HSTS, what one page loaded would decide which URLs the tab asks for on the next.
_NOT_FOR_THE_BROWSER = HOP_BY_HOP | {
    *("alt-svc", "content-length", "proxy-authenticate", "strict-transport-security", "trailer")
}
# HTTP/2 lowers every name, but some HTTP/1 servers know these only as browsers spell them.
_SPELLING = {
    name: name.title()
    for name in (
        *("accept", "accept-encoding", "accept-language", "authorization", "cache-control", "content-length"),
        *("content-type", "cookie", "if-modified-since", "if-none-match", "if-range", "origin", "pragma", "range"),
        *("referer", "sec-fetch-dest", "sec-fetch-mode", "sec-fetch-site", "sec-fetch-user", "user-agent"),
        *("upgrade-insecure-requests", "x-requested-with"),
    )
}


@dataclass(slots=True)
class Reply:
    """Headers are as the server sent them. A generator is always started and closed."""

    status: int
    headers: Headers
    body: bytes | AsyncGenerator[bytes, None] = b""


class SocketReader(Protocol):
    async def read(self, size: int, /) -> bytes: ...


class SocketWriter(Protocol):
    @property
    def transport(self) -> asyncio.WriteTransport: ...
    def write(self, data: bytes, /) -> None: ...
    async def drain(self) -> None: ...


class Handler(Protocol):
    async def answer(self, request: Request) -> Reply | None:
        """None is a network error for the browser. Cancelled if the browser gives up."""

    async def note_oversized(self, request: Request) -> None:
        """Learn of a request, given without its body, that fails because the body is too large."""

    async def open_socket(self, request: Request) -> tuple[SocketReader, SocketWriter] | None:
        """The connection for a WebSocket, with the handshake sent. The URL is in its http or https form."""


class Door(Protocol):
    """What a connection needs of the port that accepted it."""

    handler: Handler | None
    connections: set["Connection"]

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]": ...


class Outlet(Protocol):
    """The way back for one reply. Only `send` waits, and only it fails once the browser is gone."""

    def begin(self, status: int, headers: WireHeaders) -> None: ...
    async def send(self, piece: bytes) -> None: ...
    def finish(self) -> None: ...
    def fail(self) -> None: ...


class Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, door: Door) -> None:
        self.door = door
        self.writable = asyncio.Event()
        self.writable.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.door.connections.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.door.connections.discard(self)
        self.writable.set()

    def pause_writing(self) -> None:
        self.writable.clear()

    def resume_writing(self) -> None:
        self.writable.set()

    def write(self, data: bytes) -> None:
        if data and not self.transport.is_closing():
            self.transport.write(data)


def browser_request(method: str, url: str, wire_headers: Iterable[tuple[bytes, bytes]], body: bytes) -> Request:
    headers: list[tuple[str, str]] = []
    cookie_at = None
    for raw_name, raw_value in wire_headers:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        lowered = name.lower()
        if lowered in HOP_BY_HOP or lowered == "host" or name.startswith(":"):
            continue
        if lowered == "accept-encoding":
            value = narrowed_encodings(value)
        elif lowered == "cookie":  # HTTP/2 sends one field a cookie
            if cookie_at is not None:
                headers[cookie_at] = "Cookie", f"{headers[cookie_at][1]}; {value}"
                continue
            cookie_at = len(headers)
        headers.append((_SPELLING.get(name, name), value))
    return Request(method, url, tuple(headers), body)


async def serve(handler: Handler | None, request: Request, outlet: Outlet) -> None:
    try:
        reply = await handler.answer(request) if handler else None
        if reply is None:
            outlet.fail()
        else:
            await _deliver(request, reply, outlet)
            outlet.finish()
    except (FetchFailure, ConnectionError):
        outlet.fail()
    except BaseException:
        outlet.fail()  # or the browser, unless it gave up itself, would wait for ever
        raise


async def _deliver(request: Request, reply: Reply, outlet: Outlet) -> None:
    body = reply.body
    bodiless = request.method == "HEAD" or reply.status in (204, 304)
    headers = [
        (lowered.encode(), CONTROL.sub(" ", value).strip(" \t").encode("latin-1", "replace"))
        for name, value in reply.headers
        if (lowered := name.lower()) not in _NOT_FOR_THE_BROWSER and TOKEN.fullmatch(name)
    ]
    length = len(body) if isinstance(body, bytes) and not bodiless else Response(reply.status, reply.headers).length
    if length is not None and reply.status != 204:
        headers.append((b"content-length", b"%d" % length))
    if isinstance(body, bytes):
        outlet.begin(reply.status, headers)
        if body and not bodiless:
            await outlet.send(body)
        return
    async with aclosing(body):
        if bodiless:  # first, since the browser will not wait for the generator once it has the head
            async for _ in body:
                await asyncio.sleep(0)
        outlet.begin(reply.status, headers)
        async for piece in body:
            await outlet.send(piece)


async def refuse_upload(handler: Handler | None, request: Request, outlet: Outlet) -> None:
    try:
        if handler:
            await handler.note_oversized(replace(request, body=b""))
    finally:
        outlet.fail()
