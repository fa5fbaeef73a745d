"""The proxy's HTTP/2 side, which spares the browser its limit of six requests a host."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import hpack
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError
from h2.settings import SettingCodes, Settings
from hpack.hpack import encode_integer

from .hop import MAX_REQUEST_BODY, Connection, Door, WireHeaders, browser_request, refuse_upload, serve
from .wire import MAX_HEAD_BYTES

_MAX_STREAMS = 256  # the most that Chromium opens
_UPLOAD_WINDOW = 1024 * 1024
_BATCH = 64 * 1024
# The hop module has already checked and cleaned the headers.
_CONFIGURATION = H2Configuration(
    client_side=False,
    validate_outbound_headers=False,
    normalize_outbound_headers=False,
    validate_inbound_headers=False,
    normalize_inbound_headers=False,
)


class _LiteralEncoder(hpack.Encoder):
    """Headers without Huffman coding or a table (RFC 7541, 6.2.2): on loopback those cost time and save nothing."""

    def encode(self, headers: Iterable[Any], huffman: bool = False) -> bytes:
        block = bytearray(self._encode_table_size_change())
        for name, value in headers:
            block += b"\0" + encode_integer(len(name), 7) + name + encode_integer(len(value), 7) + value
        return bytes(block)


class Http2Connection(Connection):
    def __init__(self, door: Door) -> None:
        super().__init__(door)
        self.h2 = H2Connection(_CONFIGURATION)
        self.h2.encoder = _LiteralEncoder()
        self.h2.decoder.max_header_list_size = MAX_HEAD_BYTES
        self.h2.local_settings = Settings(
            client=False,
            initial_values={
                SettingCodes.MAX_CONCURRENT_STREAMS: _MAX_STREAMS,
                SettingCodes.MAX_HEADER_LIST_SIZE: MAX_HEAD_BYTES,
                SettingCodes.INITIAL_WINDOW_SIZE: _UPLOAD_WINDOW,
            },
        )
        self.streams: dict[int, _Stream] = {}
        self.window_opened = asyncio.Event()
        self._flush_due = False
        self._unflushed = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.h2.initiate_connection()
        self.h2.increment_flow_control_window(_UPLOAD_WINDOW)
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for stream in list(self.streams.values()):
            stream.abandon()

    def data_received(self, data: bytes) -> None:
        try:
            for event in self.h2.receive_data(data):
                self._handle(event)
        except ProtocolError:
            self._flush()
            self.transport.close()
        else:
            self.flush_soon()

    def flush_soon(self, size: int = 0) -> None:
        """Frames made in one turn of the loop leave in one write."""
        self._unflushed += size
        if self._unflushed >= _BATCH:
            self._flush()
        elif not self._flush_due:
            self._flush_due = True
            asyncio.get_running_loop().call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_due = False
        self._unflushed = 0
        self.write(self.h2.data_to_send())

    def _handle(self, event: events.Event) -> None:
        if isinstance(event, events.RequestReceived):
            self.streams[event.stream_id] = _Stream(self, event.stream_id, event.headers)
        elif isinstance(event, events.StreamEnded):
            if stream := self.streams.get(event.stream_id):
                stream.dispatch()
        elif isinstance(event, events.DataReceived):
            self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            if stream := self.streams.get(event.stream_id):
                stream.receive(event.data)
        elif isinstance(event, events.StreamReset):
            if stream := self.streams.get(event.stream_id):
                stream.abandon()
        elif isinstance(event, events.WindowUpdated | events.RemoteSettingsChanged):
            self.window_opened.set()
        elif isinstance(event, events.ConnectionTerminated):
            self.transport.close()


class _Stream:
    """One request, and the outlet for its reply."""

    def __init__(self, connection: Http2Connection, number: int, headers: Iterable[tuple[bytes, bytes]]) -> None:
        self._connection = connection
        self._h2 = connection.h2
        self._number = number
        self._headers = headers
        self._body = bytearray()
        self._task: asyncio.Task[None] | None = None

    def receive(self, data: bytes) -> None:
        if not self._task:
            self._body += data
        if len(self._body) > MAX_REQUEST_BODY:
            self.dispatch()

    def dispatch(self) -> None:
        if self._task:  # as too large, before its end
            return
        fields = dict(self._headers)
        method, host, path = (fields.get(name, b"").decode("latin-1") for name in (b":method", b":authority", b":path"))
        if not (method and host and path.startswith("/")):
            self.fail()
            return
        request = browser_request(method, f"https://{host}{path}", self._headers, bytes(self._body))
        self._body.clear()
        door = self._connection.door
        answer = refuse_upload if len(request.body) > MAX_REQUEST_BODY else serve
        self._task = door.spawn(answer(door.handler, request, self))

    def abandon(self) -> None:
        del self._connection.streams[self._number]
        if self._task:
            self._task.cancel()

    def begin(self, status: int, headers: WireHeaders) -> None:
        with suppress(ProtocolError):
            self._h2.send_headers(self._number, [(b":status", b"%d" % status), *headers])
        self._connection.flush_soon()

    async def send(self, piece: bytes) -> None:
        connection, sent = self._connection, 0
        try:
            while sent < len(piece):
                await connection.writable.wait()
                if connection.transport.is_closing():
                    raise ConnectionResetError
                room = min(self._h2.local_flow_control_window(self._number), self._h2.max_outbound_frame_size)
                if room > 0:
                    frame = piece[sent : sent + room]
                    self._h2.send_data(self._number, frame)
                    connection.flush_soon(len(frame))
                    sent += room
                else:
                    connection.window_opened.clear()
                    await connection.window_opened.wait()
        except ProtocolError:
            raise ConnectionResetError from None

    def finish(self) -> None:
        if self._connection.streams.pop(self._number, None):
            with suppress(ProtocolError):
                self._h2.end_stream(self._number)
            self._connection.flush_soon()

    def fail(self) -> None:
        if self._connection.streams.pop(self._number, None):
            with suppress(ProtocolError):  # not REFUSED_STREAM, which invites a retry
                self._h2.reset_stream(self._number, ErrorCodes.INTERNAL_ERROR)
            self._connection.flush_soon()
