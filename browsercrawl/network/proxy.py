"""The loopback proxy that is Chromium's only way out. It ends TLS and hands each request to a handler."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Coroutine
from typing import Any, Self

import h11

from .certificate import new_identity
from .failures import FetchFailure
from .hop import Connection, Handler, Reply
from .http1 import Http1Connection
from .http2 import Http2Connection
from .route import split_url
from .wire import MAX_HEAD_BYTES

__all__ = ["Handler", "Port", "Proxy", "Reply"]

log = logging.getLogger(__name__)

_TLS_HANDSHAKE = b"\x16"
_CLOSING_SECONDS = 3


class Proxy:
    """Use as an async context manager."""

    def __init__(self) -> None:
        self._tls, self.spki = new_identity()
        self._ports: set[Port] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for port in self._ports:
            port.close()
        if tasks := [task for port in self._ports for task in port.tasks]:
            await asyncio.wait(tasks, timeout=_CLOSING_SECONDS)
        await asyncio.sleep(0)  # transports close their sockets on the next turn

    async def listen(self, handler: Handler | None) -> "Port":
        """A new port. Without a handler it refuses everything."""
        port = Port(handler, self._tls)
        self._ports = {port, *(other for other in self._ports if other.tasks)}
        return port


class Port:
    """`handler` may be replaced at any time, and is read at each request."""

    def __init__(self, handler: Handler | None, tls: ssl.SSLContext) -> None:
        self.handler = handler
        self.connections: set[Connection] = set()
        self.tasks: set[asyncio.Task[None]] = set()
        self._tls = tls
        self._closed = False
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self._listener.setblocking(False)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.spawn(self._accept()).add_done_callback(lambda _: self._listener.close())

    def close(self) -> None:
        """Stop listening, drop the connections and cancel what they asked for."""
        self._closed = True
        self.handler = None
        for task in self.tasks:
            if not task.cancelling():
                task.cancel()
        for connection in list(self.connections):
            connection.transport.abort()

    def spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._note_end)
        if self._closed:
            task.cancel()
        return task

    def _note_end(self, task: "asyncio.Task[None]") -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("The proxy failed to serve the browser", exc_info=error)

    async def _accept(self) -> None:
        while True:
            await _readable(self._listener)
            try:
                client, _ = self._listener.accept()
            except (BlockingIOError, ConnectionError):
                continue
            except OSError as error:  # out of file descriptors, most likely
                log.warning("The proxy cannot accept a connection: %s", error)
                await asyncio.sleep(1)
            else:
                self.spawn(self._admit(client))

    async def _admit(self, client: socket.socket) -> None:
        """Find out what the client speaks, by peeking, and give its socket to the right protocol."""
        loop = asyncio.get_running_loop()
        origin, secure = "", False
        try:
            client.setblocking(False)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if b"CONNECT ".startswith(await _peek(client, 8)):
                authority = await self._open_tunnel(client)
                secure = await _peek(client, 1) == _TLS_HANDSHAKE  # ws:// comes through a tunnel too
                origin = split_url(f"{'https' if secure else 'http'}://{authority}/")[0].url
        except (OSError, h11.ProtocolError, FetchFailure):
            client.close()
            return
        except asyncio.CancelledError:
            client.close()
            raise
        try:
            await loop.connect_accepted_socket(
                lambda: _ByAlpn(self, origin) if secure else Http1Connection(self, origin),
                client,
                ssl=self._tls if secure else None,
            )
        except OSError as error:
            log.debug("A client of the proxy left during the handshake: %s", error)

    async def _open_tunnel(self, client: socket.socket) -> str:
        loop = asyncio.get_running_loop()
        parser = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD_BYTES)
        while (head := parser.next_event()) is h11.NEED_DATA:
            parser.receive_data(await loop.sock_recv(client, 65536))
        if not (isinstance(head, h11.Request) and self.handler):
            await loop.sock_sendall(client, b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            raise ConnectionRefusedError
        await loop.sock_sendall(client, b"HTTP/1.1 200 OK\r\n\r\n")
        return head.target.decode("latin-1")


class _ByAlpn(asyncio.Protocol):
    """Stands in until the handshake has settled the HTTP version."""

    def __init__(self, port: Port, origin: str) -> None:
        self._port = port
        self._origin = origin

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        is_http2 = transport.get_extra_info("ssl_object").selected_alpn_protocol() == "h2"
        connection = Http2Connection(self._port) if is_http2 else Http1Connection(self._port, self._origin)
        transport.set_protocol(connection)
        connection.connection_made(transport)


async def _readable(sock: socket.socket) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sock, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(sock)


async def _peek(client: socket.socket, size: int) -> bytes:
    await _readable(client)
    if not (data := client.recv(size, socket.MSG_PEEK)):
        raise ConnectionResetError
    return data
