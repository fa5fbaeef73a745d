"""Reading one response back from a WARC file."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from ..model.errors import CannotContinue
from ..model.http import Body, Response
from .heads import parse_response_head
from .records import CHUNK
from .sealing import open_name
from .writer import PROTOCOL_IDS

MAX_BODY_IN_MEMORY = 1 << 20
_PROTOCOLS = {identifier: name for name, identifier in PROTOCOL_IDS.items()}


def read_exchange(path: Path, offset: int, spool: Path) -> tuple[Response, Body]:
    """The response at `offset`. A large body goes to a new file in `spool`, which the caller deletes.

    A revisit gives an empty body.
    """
    with _record_at(path, offset) as record:
        response, head_size = _response_of(record)
        digest = None if record.rec_type == "revisit" else record.rec_headers.get_header("WARC-Payload-Digest")
        return response, _read_body(record.raw_stream, record.length - head_size, digest, spool)


def read_response(path: Path, offset: int) -> Response:
    """Without its body."""
    with _record_at(path, offset) as record:
        return _response_of(record)[0]


def read_resource(path: Path, offset: int) -> bytes:
    """The content of a record that the crawler made itself, which has no HTTP head."""
    with _record_at(path, offset) as record:
        return bytes(record.raw_stream.read())


@contextmanager
def _record_at(path: Path, offset: int) -> Iterator[Any]:
    with open_warc(path) as file:
        file.seek(offset)
        try:
            yield next(ArchiveIterator(file, no_record_parse=True))
        except (ArchiveLoadFailed, StopIteration, ValueError) as error:
            raise CannotContinue(f"{path} is damaged at offset {offset}. Restore it from a copy.") from error


def _response_of(record: Any) -> tuple[Response, int]:
    """With the size of its head."""
    head, fields = read_head(record.raw_stream), record.rec_headers
    protocol, status, reason, headers = parse_response_head(head)
    protocol = _PROTOCOLS.get(fields.get_header("WARC-Protocol"), protocol)
    return Response(status, headers, reason, protocol, fields.get_header("WARC-IP-Address", "")), len(head)


def open_warc(path: Path) -> BinaryIO:
    # The open name comes first, so that a file sealed between the two tries is still found.
    for candidate in open_name(path), path:
        try:
            return candidate.open("rb")
        except FileNotFoundError:
            continue
    raise CannotContinue(f"{path} is missing. Put it back, or crawl into another folder.")


def read_head(stream: Any) -> bytes:
    head = bytearray()
    while not head.endswith(b"\r\n\r\n"):
        if not (line := stream.readline()):
            raise ValueError("the record has no HTTP head")
        head += line
    return bytes(head)


def _read_body(stream: Any, size: int, expected: str | None, spool: Path) -> Body:
    digest = hashlib.sha256()

    def checked(content: bytes | Path) -> Body:
        body = Body(size, f"sha256:{digest.hexdigest()}", content)
        if expected and body.digest != expected:
            raise ValueError("the body does not match its digest")
        return body

    if size <= MAX_BODY_IN_MEMORY:
        content = stream.read()
        digest.update(content)
        return checked(content)
    descriptor, name = tempfile.mkstemp(dir=spool, prefix="read-")
    try:
        with os.fdopen(descriptor, "wb") as copy:
            while chunk := stream.read(CHUNK):
                digest.update(chunk)
                copy.write(chunk)
        return checked(Path(name))
    except BaseException:
        Path(name).unlink()
        raise
