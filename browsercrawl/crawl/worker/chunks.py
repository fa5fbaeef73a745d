"""Downloading one file as a series of ranges, from a video platform that throttles larger requests."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ...extract.media import youtube
from ...model.http import Request, header, without
from ...model.urls import host_of
from ...network.client import Stream
from ...network.failures import Cause, failure
from ..protocol import Lease, Missed
from .ranges import part_in

_Send = Callable[[Request], Awaitable[Stream]]


async def send_in_chunks(send: _Send, request: Request, lease: Lease) -> Stream:
    """Like `send`, and the answer looks the same however many requests it takes. Most URLs take one."""
    size = _chunk_size(request, lease)
    to_the_end = size and re.fullmatch(r"bytes=(\d{1,19})-", header(request.headers, "range") or "bytes=0-")
    if not to_the_end:
        return await send(request)
    start = int(to_the_end[1])
    first = await send(_for_chunk(request, start, size))
    if first.response.status != 206:
        return first
    part = part_in(first.response)
    if not part or part[0] != start:  # such as one that does not tell the file's length
        first.close()
        return await send(request)
    return _Joined(send, request, size, first, part)


def _chunk_size(request: Request, lease: Lease) -> int:
    """A queued file has its first chunk among its platform's headers. YouTube's own player names no size."""
    if request.method != "GET":
        return 0
    if request.url == lease.url and (first_chunk := header(lease.headers, "range")):
        return int(first_chunk.removeprefix("bytes=0-")) + 1
    return youtube.CHUNK_SIZE if youtube.is_file(request.url) else 0


def _for_chunk(request: Request, start: int, size: int) -> Request:
    return replace(
        request, headers=(*without(request.headers, "range"), ("Range", f"bytes={start}-{start + size - 1}"))
    )


class _Joined:
    """Implements `Stream`. A chunk that does not continue the file breaks the download off."""

    def __init__(self, send: _Send, request: Request, size: int, first: Stream, part: tuple[int, int, int]) -> None:
        self._send = send
        self._request = request
        self._size = size
        self._stream = first
        self._position, self._stop, self._length = part
        headers = without(first.response.headers, "content-range", "content-length", "transfer-encoding")
        headers += (("Content-Length", str(self._length - self._position)),)
        if header(request.headers, "range"):
            rest = "Content-Range", f"bytes {self._position}-{self._length - 1}/{self._length}"
            self.response = replace(first.response, headers=(*headers, rest))
        else:
            self.response = replace(first.response, status=200, reason="OK", headers=headers)

    async def read(self) -> bytes:
        while not (data := await self._stream.read()):
            if self._position != self._stop:
                raise failure(Cause.RESET, host_of(self._request.url))
            if self._position == self._length:
                return b""
            await self._open_next()
        self._position += len(data)
        return data

    def close(self) -> None:
        self._stream.close()

    async def _open_next(self) -> None:
        host = host_of(self._request.url)
        self._stream.close()
        try:
            self._stream = await self._send(_for_chunk(self._request, self._position, self._size))
        except Missed as missed:
            raise failure(Cause.RESET, host, str(missed.miss.reason)) from None
        answer = self._stream.response
        part = part_in(answer)
        is_same_file = all(
            header(answer.headers, name) == header(self.response.headers, name) for name in ("etag", "last-modified")
        )
        if not part or (part[0], part[2]) != (self._position, self._length) or not is_same_file:
            raise failure(Cause.RESET, host, f"it answered the next range with HTTP {answer.status}")
        self._stop = part[1]
