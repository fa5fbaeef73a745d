"""Reading one response back from a WARC file."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from ..model.errors import CannotContinue
from ..model.http import Body, Response
from .heads import parse_response_head
from .records import CHUNK
from .sealing import open_name
from .writer import PROTOCOL_IDS

MAX_BODY_IN_MEMORY = 1 << 20
DAMAGE = (ArchiveLoadFailed, ValueError, EOFError, zlib.error)
_PROTOCOLS = {identifier: name for name, identifier in PROTOCOL_IDS.items()}


class CaptureLocation(Protocol):
    """Where a response lies in its collection. A revisit's body lies apart from its head."""

    @property
    def head_path(self) -> str: ...
    @property
    def head_offset(self) -> int: ...
    @property
    def body_path(self) -> str: ...
    @property
    def body_offset(self) -> int: ...
    @property
    def digest(self) -> str: ...


def read_capture(collection: Path, location: CaptureLocation, spool: Path) -> tuple[Response, Body]:
    """Like `read_exchange`, but a revisit gives its original's body."""
    response, body = read_exchange(collection / location.head_path, location.head_offset, spool, location.digest)
    if (location.body_path, location.body_offset) != (location.head_path, location.head_offset):
        body = read_exchange(collection / location.body_path, location.body_offset, spool, location.digest)[1]
    return response, body


def read_exchange(path: Path, offset: int, spool: Path, digest: str = "") -> tuple[Response, Body]:
    """The response at `offset`. A large body goes to a new file in `spool`, which the caller deletes.

    A revisit gives an empty body. `digest` is checked in place of the record's own, which another tool may have made.
    """
    with _record_at(path, offset) as record:
        response, head_size = _response_of(record)
        if record.rec_type == "revisit":
            return response, Body.of(b"")
        size = record.length - head_size
        if size <= MAX_BODY_IN_MEMORY:
            return response, _checked(record, Body.of(record.raw_stream.read()), digest)
        return response, _copy_body(record, size, spool, digest)


def read_response(path: Path, offset: int) -> Response:
    """Without its body."""
    with _record_at(path, offset) as record:
        return _response_of(record)[0]


def read_resource(path: Path, offset: int, media_type: str) -> bytes:
    """The content of a record that the crawler made itself. Nothing that a site sent can pass for one."""
    with _record_at(path, offset) as record:
        if (record.rec_type, record.content_type) != ("resource", media_type):
            raise ValueError("it is another kind of record")
        content: bytes = record.raw_stream.read()
        _checked(record, Body.of(content))
        return content


@contextmanager
def _record_at(path: Path, offset: int) -> Iterator[Any]:
    with open_warc(path) as file:
        try:
            yield record_in(file, offset)
        except DAMAGE as error:
            raise CannotContinue(f"{path} is damaged at offset {offset}. Restore it from a copy.") from error


def record_in(file: BinaryIO, offset: int) -> Any:
    """This, and reading the record, may raise any of `DAMAGE`."""
    file.seek(offset)
    record = next(ArchiveIterator(file, no_record_parse=True), None)
    if record is None or record.length is None:
        raise ValueError("there is no whole record")
    return record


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


def _checked(record: Any, body: Body, digest: str = "") -> Body:
    if body.digest != (digest or record.rec_headers.get_header("WARC-Payload-Digest")):
        raise ValueError("the body does not match its digest")
    return body


def _copy_body(record: Any, size: int, spool: Path, expected: str) -> Body:
    digest = hashlib.sha256()
    descriptor, name = tempfile.mkstemp(dir=spool, prefix="read-")
    try:
        with os.fdopen(descriptor, "wb") as copy:
            while chunk := record.raw_stream.read(CHUNK):
                digest.update(chunk)
                copy.write(chunk)
        return _checked(record, Body(size, f"sha256:{digest.hexdigest()}", Path(name)), expected)
    except BaseException:
        Path(name).unlink()
        raise
