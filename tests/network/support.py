"""Peers for the network tests: an HTTP/2 server, upstream proxies, and a handler that passes requests on."""

import asyncio
import base64
import socket
from dataclasses import dataclass

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection

from browsercrawl.model.http import Request, Response
from browsercrawl.network.client import Client
from browsercrawl.network.failures import Cause, FetchFailure
from browsercrawl.network.guard import Reach
from browsercrawl.network.proxy import Reply
from fixtures.misbehaviour import LoopbackServer, with_lines
from tests import loops


def run(work):
    return loops.run(asyncio.wait_for(work, 120))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def levelled(measure):
    """The measure's value once it has started and then stopped growing."""
    await until(measure)
    previous = None
    async with asyncio.timeout(60):
        while previous != (previous := measure()):
            await asyncio.sleep(0.3)
    return previous


@dataclass
class Fetched:
    response: Response | None = None
    body: bytes = b""
    cause: Cause | None = None
    sentence: str = ""


async def fetch_with(client, request, reach=Reach.LOOPBACK, **options):
    fetched = Fetched()
    try:
        stream = await client.open(Request("GET", request) if isinstance(request, str) else request, reach, **options)
        fetched.response = stream.response
        while piece := await stream.read():
            fetched.body += piece
    except FetchFailure as failure:
        fetched.cause, fetched.sentence = failure.cause, str(failure)
    return fetched


def fetch(server, request, reach=Reach.LOOPBACK, verified_only=False, **settings):
    async def once():
        async with Client(**{"resolve": server.resolve} | settings) as client:
            return await fetch_with(client, request, reach, verified_only=verified_only)

    return run(once())


class PassOn:
    def __init__(self, client):
        self.client = client
        self.requests = []
        self.open_bodies = 0

    async def answer(self, request):
        self.requests.append(request)
        stream = await self.client.open(request, Reach.LOOPBACK)

        async def body():
            self.open_bodies += 1
            try:
                while piece := await stream.read():
                    yield piece
            finally:
                self.open_bodies -= 1
                stream.close()

        return Reply(stream.response.status, stream.response.headers, body())

    async def note_oversized(self, request):
        self.oversized = request

    async def open_socket(self, request):
        return await self.client.open_socket(request, Reach.LOOPBACK)


class Http2Server(LoopbackServer):
    """/N gives N zero bytes. /N?reset then resets the stream, and /reset does so at once."""

    def __init__(self, tls):
        tls.set_alpn_protocols(["h2"])
        super().__init__(tls)
        self.log = []
        self.sent = 0

    async def serve(self, reader, writer):
        h2 = H2Connection(H2Configuration(client_side=False, header_encoding="latin-1"))
        h2.initiate_connection()
        owed, doomed = {}, set()
        while data := await reader.read(65536):
            for event in h2.receive_data(data):
                if isinstance(event, events.RequestReceived):
                    self.log.append(event.headers)
                    size, _, doom = dict(event.headers)[":path"][1:].partition("?")
                    if size == "reset":
                        h2.reset_stream(event.stream_id, 2)
                        continue
                    h2.send_headers(event.stream_id, [(":status", "200"), ("x-twice", "1"), ("x-twice", "2")])
                    owed[event.stream_id] = int(size)
                    doomed |= {event.stream_id} if doom == "reset" else set()
                elif isinstance(event, events.StreamReset):
                    owed.pop(event.stream_id, None)
            for number in list(owed):
                while (size := min(owed[number], h2.local_flow_control_window(number), 16384)) > 0:
                    h2.send_data(number, bytes(size))
                    writer.write(h2.data_to_send())
                    owed[number] -= size
                    self.sent += size
                    await writer.drain()
                if not owed[number]:
                    del owed[number]
                    h2.reset_stream(number, 2) if number in doomed else h2.end_stream(number)
            writer.write(h2.data_to_send())


class ProxyServer(LoopbackServer):
    """An HTTP and SOCKS5 proxy that wants a password. Every tunnel ends on loopback, whatever host is asked for."""

    USER, PASSWORD = b"ann", b"p@ss:word"

    def __init__(self):
        super().__init__()
        self.asked = []

    def address(self, scheme, password="p%40ss%3Aword"):
        return f"{scheme}://ann:{password}@127.0.0.1:{self.port}"

    async def serve(self, reader, writer):
        first = await reader.readexactly(1)
        port = await (self._socks(reader, writer) if first == b"\5" else self._http(first, reader, writer))
        if port:
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def _http(self, first, reader, writer):
        head = first + await reader.readuntil(b"\r\n\r\n")
        method, target, _ = head.decode().split(" ", 2)
        if base64.b64encode(self.USER + b":" + self.PASSWORD) not in head:
            writer.write(b"HTTP/1.1 407 Sign in\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            return None
        self.asked.append(target)
        writer.write(b"HTTP/1.1 200 OK\r\nX-Proxy: 1\r\n\r\n" if method == "CONNECT" else with_lines())
        return method == "CONNECT" and int(target.rpartition(":")[2])

    async def _socks(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await counted()
        writer.write(b"\5\2")
        await reader.readexactly(1)
        if (await counted(), await counted()) != (self.USER, self.PASSWORD):
            writer.write(b"\1\1")
            return None
        writer.write(b"\1\0")
        by_name = (await reader.readexactly(4))[3] == 3
        host = (await counted()).decode() if by_name else socket.inet_ntoa(await reader.readexactly(4))
        port = int.from_bytes(await reader.readexactly(2))
        self.asked.append(f"{host}:{port}")
        writer.write(b"\5\0\0\1" + bytes(6))
        return port


async def _copy(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
    finally:
        writer.close()
