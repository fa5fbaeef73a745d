"""Reading a capture's response, and the request that got it. The files may be other tools' WARC or ARC files."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple

from warcio.archiveiterator import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader

from ..archive.keys import url_key
from ..archive.reader import DAMAGE, open_warc
from ..extract.decoding import decoded
from ..model.errors import CannotContinue
from ..model.http import Body, Headers, Request, Response, header
from .catalogue import Capture, Catalogue

LARGEST_DECODED = 50_000_000


@dataclass(frozen=True)
class Record:
    response: Response
    metadata: Mapping[str, Any]  # WARC-JSON-Metadata
    size: int
    payload: BinaryIO  # as received, without chunk framing

    def content(self) -> bytes:
        """Without its content encoding. Reads the payload."""
        return decoded(self.response, Body.of(self.payload.read(LARGEST_DECODED)), LARGEST_DECODED).data


class Asked(NamedTuple):
    request: Request
    time: float  # more exact than the index has it


@contextmanager
def opened(catalogue: Catalogue, capture: Capture) -> Iterator[Record]:
    """A revisit has its own head and its original's body. Raises CannotContinue if either cannot be read."""
    with ExitStack() as stack:
        head = body = stack.enter_context(_record_at(catalogue, capture.filename, capture.offset))
        if head.rec_type == "revisit":
            original = capture.original or _original_of(catalogue, capture, head)
            body = stack.enter_context(_record_at(catalogue, *original))
        payload, size = body.raw_stream, body.payload_length if body.http_headers else body.length
        if "chunked" in header(_headers_of(body), "transfer-encoding").lower():
            payload = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(ChunkedDataReader(body.raw_stream), payload)
            size = payload.tell()
            payload.seek(0)
        headers = _headers_of(head if head.http_headers else body)
        yield Record(Response(capture.status, headers), _metadata_of(head), size, payload)


def response_of(catalogue: Catalogue, capture: Capture) -> Response:
    with suppress(CannotContinue), _record_at(catalogue, capture.filename, capture.offset) as record:
        return Response(capture.status, _headers_of(record))
    return Response(capture.status, ())


@lru_cache(5000)
def asked_for(catalogue: Catalogue, capture: Capture) -> Asked | None:
    """From the request record, if that follows the response as it does in our own files."""
    with suppress(CannotContinue), _record_at(catalogue, capture.filename, capture.offset + capture.length) as record:
        fields = record.rec_headers
        if record.rec_type == "request" and record.http_headers and fields["WARC-Target-URI"] == capture.url:
            request = Request(capture.method, capture.url, _headers_of(record), record.raw_stream.read())
            return Asked(request, datetime.fromisoformat(fields["WARC-Date"]).timestamp())
    return None


@contextmanager
def _record_at(catalogue: Catalogue, filename: str, offset: int) -> Iterator[Any]:
    with open_warc(path := catalogue.path_of(filename)) as file:
        try:
            file.seek(offset)
            if (record := next(ArchiveIterator(file, arc2warc=True), None)) is None:
                raise ValueError("there is no record")
            yield record
        except DAMAGE as error:
            raise CannotContinue(f"{path} is damaged at offset {offset}. Restore it from a copy.") from error


def _original_of(catalogue: Catalogue, revisit: Capture, record: Any) -> tuple[str, int]:
    url = record.rec_headers.get_header("WARC-Refers-To-Target-URI") or revisit.url
    time = revisit.time
    with suppress(ValueError):
        time = datetime.fromisoformat(record.rec_headers.get_header("WARC-Refers-To-Date", "")).timestamp()
    for capture in catalogue.under(url_key(url), time):
        if capture.digest == revisit.digest and capture.media_type != "warc/revisit":
            return capture.filename, capture.offset
    raise CannotContinue(f"The body of {revisit.url} is in a record of {url} that no index names.")


def _headers_of(record: Any) -> Headers:
    return tuple(record.http_headers.headers) if record.http_headers else (("Content-Type", record.content_type),)


def _metadata_of(record: Any) -> Mapping[str, Any]:
    with suppress(ValueError):
        if isinstance(metadata := json.loads(record.rec_headers.get_header("WARC-JSON-Metadata", "{}")), dict):
            return metadata
    return {}
