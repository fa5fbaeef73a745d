"""How much of one body a tab is given. The archive gets all of it; the browser would hold it in memory."""

import zlib

import brotlicffi as brotli

from ..model.http import Response, header

MOST_FOR_A_TAB = 100_000_000  # bytes, once decoded
_PIECE = 1 << 18


class Ration:
    def __init__(self, response: Response) -> None:
        coding = header(response.headers, "content-encoding").strip().lower()
        self._inflater = zlib.decompressobj(47) if coding in ("gzip", "x-gzip", "deflate") else None
        self._unbrotli = brotli.Decompressor() if coding == "br" else None
        self._left = MOST_FOR_A_TAB

    def allows(self, chunk: bytes) -> bool:
        """Call this with each chunk in turn."""
        try:
            while piece := self._next_piece(chunk):
                self._left -= len(piece)
                if self._left < 0:
                    return False
                chunk = self._inflater.unconsumed_tail if self._inflater else b""
        except (zlib.error, brotli.error):  # what the browser makes of it is its own affair
            self._inflater = self._unbrotli = None
        return True

    def _next_piece(self, chunk: bytes) -> bytes:
        if self._inflater:
            return b"" if self._inflater.eof else self._inflater.decompress(chunk, _PIECE)
        if self._unbrotli:
            return b"" if self._unbrotli.is_finished() else self._unbrotli.process(chunk, output_buffer_limit=_PIECE)
        return chunk
