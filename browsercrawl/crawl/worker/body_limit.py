"""How much of one body a tab is given. The archive gets all of it; the browser would hold it in memory."""

import zlib

import brotlicffi as brotli

from ...extract.limits import MAX_HTML_SIZE
from ...model.http import Response, header

# Bytes, once decoded. Markup and style take many times their size to hold.
MOST_MARKUP = MAX_HTML_SIZE
MOST_DATA = 64_000_000
_PIECE = 1 << 18


class BodyLimit:
    def __init__(self, response: Response) -> None:
        coding = header(response.headers, "content-encoding").strip().lower()
        self._inflater = zlib.decompressobj(47) if coding in ("gzip", "x-gzip", "deflate") else None
        self._unbrotli = brotli.Decompressor() if coding == "br" else None
        self.size = MOST_MARKUP if response.media_type.endswith(("html", "xml", "css")) else MOST_DATA
        self._left = self.size if (response.length or 0) <= self.size else 0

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
