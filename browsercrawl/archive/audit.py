"""Reading a record to its end, to see whether it is what it claims to be."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .reader import DAMAGE, open_warc, read_head, record_in
from .records import CHUNK


class Audited(NamedTuple):
    record_id: str
    payload_digest: str
    refers_to: str | None


def audit_record(path: Path, offset: int, on_chunk: Callable[[], None]) -> Audited | None:
    """None if it is unreadable or fails its digests. `on_chunk` may raise to end a long read."""
    with open_warc(path) as file:
        try:
            record = record_in(file, offset)
            head = b"" if record.rec_type == "resource" else read_head(record.raw_stream)
            block, payload = hashlib.sha256(head), hashlib.sha256()
            while chunk := record.raw_stream.read(CHUNK):
                on_chunk()
                block.update(chunk)
                payload.update(chunk)
        except DAMAGE:
            return None
    field = record.rec_headers.get_header
    if field("WARC-Block-Digest") != f"sha256:{block.hexdigest()}":
        return None
    if record.rec_type != "revisit" and field("WARC-Payload-Digest") != f"sha256:{payload.hexdigest()}":
        return None
    return Audited(field("WARC-Record-ID"), field("WARC-Payload-Digest"), field("WARC-Refers-To"))
