"""Single WARC records, serialised by warcio, each as a gzip member of its own."""

import hashlib
import zlib
from collections.abc import Callable, Mapping
from typing import BinaryIO

from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from .heads import one_line

CHUNK = 1 << 18
_LEVEL = 4  # within a few percent of level 9 on markup, at a fraction of its time
_SAMPLE = 2048


class RecordWriter:
    def __init__(self, sink: Callable[[bytes], None]) -> None:
        self._sink = sink
        self._warcio = WARCWriter(self, gzip=False, warc_version="1.1")

    def add(self, fields: Mapping[str, str], head: bytes, payload: BinaryIO, size: int) -> None:
        """Write a record whose block is `head` and then the `size` bytes of `payload`."""
        digest = hashlib.sha256(head)
        while chunk := payload.read(CHUNK):
            digest.update(chunk)
        if payload.tell() != size:
            raise ValueError(f"A body of {size} bytes was announced, but it has {payload.tell()}")
        self._gzip = zlib.compressobj(_LEVEL if _compresses(payload, size) else 0, zlib.DEFLATED, 31)
        payload.seek(0)
        pairs = [(name, one_line(value)) for name, value in fields.items() if value]
        pairs.append(("WARC-Block-Digest", f"sha256:{digest.hexdigest()}"))
        headers = StatusAndHeaders("", pairs, protocol="WARC/1.1")
        http = _VerbatimHead(head) if head else None
        # WARC-Type comes from `fields`. The type given here only keeps warcio from adding digests of its own.
        record = ArcWarcRecord("warc", "warcinfo", headers, payload, http, None, size)
        record.payload_length = size
        self._warcio.write_record(record)

    def write(self, data: bytes) -> None:
        self._sink(self._gzip.compress(data))

    def flush(self) -> None:
        self._sink(self._gzip.flush())


class _VerbatimHead:
    """Stands in for warcio's HTTP headers, which would percent-encode whatever is not ASCII."""

    def __init__(self, head: bytes) -> None:
        self.headers_buff = head

    def compute_headers_buffer(self, _filter: object) -> None:
        pass


def _compresses(payload: BinaryIO, size: int) -> bool:
    """Judged by a sample, as media types often hide what is packed already."""
    if size < 4 * _SAMPLE:
        return True
    payload.seek(size // 2)
    return len(zlib.compress(payload.read(_SAMPLE), 1)) < 0.9 * _SAMPLE
