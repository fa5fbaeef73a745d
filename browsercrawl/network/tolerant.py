"""HTTP/1 read as forgivingly as a browser reads it, for the servers that libcurl and h11 turn down."""

import asyncio
import re
from asyncio import StreamReader, StreamWriter
from collections.abc import AsyncIterator

from ..model.http import Request, Response, header
from .failures import Cause, FetchFailure, failure
from .route import Route
from .wire import MAX_HEAD_BYTES, head_too_large, header_lines, parse_head, sent_headers

_PIECE = 256 * 1024
_CHUNK_SIZE = re.compile(rb"\s*([0-9a-fA-F]{1,16})\s*(;.*)?", re.DOTALL)


class TolerantStream:
    """One exchange on a connection of its own."""

    response: Response

    def __init__(self, route: Route, reader: StreamReader, writer: StreamWriter, stall_timeout: float) -> None:
        self._route = route
        self._host = route.origin.host
        self._reader = reader
        self._writer = writer
        self._stall_timeout = stall_timeout
        self._failure: FetchFailure | None = None

    async def start(self, request: Request, target: str, certificate_error: str) -> None:
        route = self._route
        forwarder = route.proxy if route.forwarded else None
        head = (
            f"{request.method} {route.origin.url if forwarder else ''}{target} HTTP/1.1\r\n"
            f"Host: {route.origin.authority}\r\nConnection: close\r\n{forwarder.authorization if forwarder else ''}"
            f"{header_lines(sent_headers(request))}\r\n"
        )
        address = "" if route.proxy else (self._writer.get_extra_info("peername") or [""])[0]
        self._writer.write(head.encode("latin-1") + request.body)
        status = 100
        try:
            while status < 200:
                protocol, status, reason, headers = parse_head(await self._read_head(), self._host)
        except (OSError, EOFError):
            raise failure(Cause.RESET, self._host) from None
        self.response = Response(status, headers, reason, protocol, address, certificate_error)
        if len({value for name, value in headers if name.lower() == "content-length"}) > 1 and not self._is_chunked():
            raise failure(Cause.PROTOCOL, self._host, "it declares several different lengths")
        if request.method == "HEAD" or status in (204, 205, 304):
            self._pieces = self._counted(0)
        else:
            self._pieces = self._chunks() if self._is_chunked() else self._counted(self.response.length)

    async def read(self) -> bytes:
        piece = b""
        try:
            if not self._failure:
                async with asyncio.timeout(self._stall_timeout):
                    piece = await anext(self._pieces, b"")
        except TimeoutError:
            self._failure = failure(Cause.TIMEOUT, self._host)
        except (OSError, EOFError):
            self._failure = failure(Cause.RESET, self._host)
        except ValueError:
            self._failure = failure(Cause.PROTOCOL, self._host, "its chunks are malformed")
        except asyncio.CancelledError:
            self.close()  # the cancellation ended the generator, which must not pass for the body's end
            raise
        if not piece:
            self._writer.transport.abort()
        if self._failure:
            raise self._failure
        return piece

    def close(self) -> None:
        self._failure = self._failure or failure(Cause.RESET, self._host)
        self._writer.transport.abort()

    def _is_chunked(self) -> bool:
        return "chunked" in header(self.response.headers, "transfer-encoding").lower()

    async def _read_head(self) -> list[bytes]:
        lines: list[bytes] = []
        size = 0
        while True:
            try:
                line = await self._reader.readline()
            except ValueError:
                raise head_too_large(self._host) from None
            if (size := size + len(line)) > MAX_HEAD_BYTES:
                raise head_too_large(self._host)
            if line.strip(b"\r\n"):
                lines.append(line)
                if len(lines) == 1:
                    parse_head(lines, self._host)  # refuses another protocol without waiting for more of it
            elif not line:
                raise EOFError
            elif lines:
                return lines

    async def _counted(self, length: int | None) -> AsyncIterator[bytes]:
        while length != 0 and (piece := await self._reader.read(min(length or _PIECE, _PIECE))):
            length = length and length - len(piece)
            yield piece
        if length:
            raise EOFError

    async def _chunks(self) -> AsyncIterator[bytes]:
        while line := await self._reader.readline():
            if line.strip():
                if not (size := _CHUNK_SIZE.fullmatch(line)):
                    raise ValueError
                if not (length := int(size[1], 16)):
                    return
                async for piece in self._counted(length):
                    yield piece
        raise EOFError
