"""From a body as received to bytes and text, within a limit."""

import io
import zlib
from collections.abc import Iterator
from itertools import accumulate
from typing import BinaryIO, NamedTuple

import brotlicffi as brotli  # not `brotli`: pywb installs another, older module under that name

from ..model.http import Body, Response, header, joined_header

BOMB_RATIO = 200  # real markup seldom shrinks to less than a fiftieth
KEPT_OF_A_BOMB = 100_000
MAX_CODINGS = 3
_CHUNK = 1 << 14


class Decoded(NamedTuple):
    data: bytes
    problem: str | None = None  # why `data` is only the start


def decoded(response: Response, body: Body, limit: int) -> Decoded:
    """The body without its content encoding, cut at `limit`."""
    declared = joined_header(response.headers, "content-encoding")
    # Browsers pass over codings that they do not know, such as "none" or "utf-8".
    codings = [name for name in declared.lower().replace(" ", "").split(",") if name in _DECODERS or name == "zstd"]
    if len(codings) > MAX_CODINGS or "zstd" in codings:
        return Decoded(b"", f"its content encoding cannot be read: {header(response.headers, 'content-encoding')}")
    with body.open() as stream:
        result = (
            unpacked(stream, codings.pop(), limit) if codings else _cut(stream.read(min(limit, body.size) + 1), limit)
        )
    for coding in reversed(codings):
        inner = unpacked(io.BytesIO(result.data), coding, limit)
        result = Decoded(inner.data, result.problem or inner.problem)
    return result


def unpacked(stream: BinaryIO, coding: str, limit: int, *, measured: bool = False) -> Decoded:
    pieces, size = [], 0
    try:
        for piece in _DECODERS[coding](stream):
            pieces.append(piece)
            size += len(piece)
            if size > limit:
                break
            if not measured and size > KEPT_OF_A_BOMB and size > BOMB_RATIO * stream.tell():
                if _exceeds(stream, coding, limit):
                    return Decoded(b"".join(pieces)[:KEPT_OF_A_BOMB], too_large(limit))
                stream.seek(0)
                return unpacked(stream, coding, limit, measured=True)
    except (zlib.error, brotli.error):
        return Decoded(b"".join(pieces), f"its {coding} encoding is broken")
    return _cut(b"".join(pieces), limit)


def _exceeds(stream: BinaryIO, coding: str, limit: int) -> bool:
    """Measures a suspected bomb without keeping any of it."""
    stream.seek(0)
    return any(size > limit for size in accumulate(map(len, _DECODERS[coding](stream))))


def too_large(limit: int) -> str:
    return f"it is larger than the {limit / 1e6:.3g} MB that are read"


def html_text(response: Response, data: bytes) -> tuple[str, str]:
    """The charset and the text, by byte order mark, header, <meta>, or else as UTF-8."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(header(response.headers, "content-type"), data)


def _cut(data: bytes, limit: int) -> Decoded:
    return Decoded(data[:limit], too_large(limit)) if len(data) > limit else Decoded(data)


def _inflate(stream: BinaryIO) -> Iterator[bytes]:
    """gzip with any number of members, and deflate with or without its zlib wrapper."""
    data = stream.read(_CHUNK)
    wrapped = data.startswith(b"\x1f\x8b") or (data[:1] and data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0)
    inflater = zlib.decompressobj(47 if wrapped else -15)
    while True:
        if piece := inflater.decompress(data, _CHUNK):
            yield piece
        if inflater.eof:
            data = inflater.unused_data
            data += stream.read(_CHUNK) if len(data) < 2 else b""
            if not data.startswith(b"\x1f\x8b"):
                return
            inflater = zlib.decompressobj(31)
        elif not (data := inflater.unconsumed_tail or stream.read(_CHUNK)) and not piece:
            return


def _unbrotli(stream: BinaryIO) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    while not decoder.is_finished():
        data = stream.read(_CHUNK) if decoder.can_accept_more_data() else b""
        if piece := decoder.process(data, output_buffer_limit=_CHUNK):
            yield piece
        elif not data:
            return


_DECODERS = {"gzip": _inflate, "x-gzip": _inflate, "deflate": _inflate, "br": _unbrotli}
