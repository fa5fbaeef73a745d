"""Appending exchanges to one WARC 1.1 file."""

import io
import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from ..model.http import Body, Exchange, Response, Truncation
from ..model.urls import without_fragment
from .heads import one_line, request_head, response_head
from .index import index_line, line_of_answer
from .keys import url_key
from .records import CHUNK, RecordWriter
from .sealing import open_name, sync_file, sync_folder

ROTATE_AT = 1_000_000_000
PROTOCOL_IDS = {"HTTP/1.0": "http/1.0", "HTTP/1.1": "http/1.1", "HTTP/2": "h2", "HTTP/3": "h3"}
_SAME_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"


@dataclass(frozen=True, slots=True)
class Original:
    """What a revisit refers to."""

    url: str
    date: datetime
    record_id: str


@dataclass(frozen=True, slots=True)
class Written:
    offset: int
    length: int  # of the response, revisit or resource record
    end: int  # the file's length afterwards
    record_id: str
    index_line: str


class WarcFile:
    """Stays named `path` + ".open" until it is sealed. An append that fails leaves it as it was."""

    def __init__(self, path: Path, info: Mapping[str, str]) -> None:
        self.path = path
        self.length = 0
        self._pending = bytearray()
        self._position = 0
        self._records = RecordWriter(self._take)
        self._info_id = _new_id()
        self._name_synced = False
        if path.exists():
            raise FileExistsError(f"{path} exists already")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = open_name(path).open("xb", buffering=0)
        try:
            with self._whole_or_nothing():
                self._take(warcinfo(path.name, info, self._info_id))
        except OSError:
            self._file.close()
            open_name(path).unlink()
            raise

    def append(self, exchange: Exchange, *, original: Original | None = None) -> Written:
        """Write the response and its request. Only a whole answer to a GET becomes a revisit of `original`."""
        request, response, body = exchange.request, exchange.response, exchange.body
        if exchange.resource_uri:
            return self._append_resource(
                exchange.resource_uri, response.media_type, body, exchange.started, exchange.truncated
            )
        if request.method != "GET" or exchange.truncated:
            original = None
        url = without_fragment(request.url)
        fields = self._fields("revisit" if original else "response", url, exchange.started) | {
            "WARC-IP-Address": response.address,
            "WARC-Protocol": PROTOCOL_IDS.get(response.protocol, ""),
            "WARC-Payload-Digest": body.digest,
            "WARC-Truncated": exchange.truncated or "",
            "WARC-JSON-Metadata": json.dumps(dict(exchange.metadata)) if exchange.metadata else "",
            "Content-Type": "application/http; msgtype=response",
        }
        if original:
            fields |= {
                "WARC-Profile": _NOT_MODIFIED if exchange.not_modified else _SAME_PAYLOAD,
                "WARC-Truncated": "length",  # WARC 1.1 asks for it where the block holds only the response's head
                "WARC-Refers-To": original.record_id,
                "WARC-Refers-To-Target-URI": without_fragment(original.url),
                # OpenWayback cannot read a fraction of a second here.
                "WARC-Refers-To-Date": f"{original.date.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            }
        request_fields = self._fields("request", url, exchange.started) | {
            "WARC-Concurrent-To": fields["WARC-Record-ID"],
            "WARC-Payload-Digest": Body.of(request.body).digest,
            "Content-Type": "application/http; msgtype=request",
        }
        offset = self.length
        with self._whole_or_nothing(), io.BytesIO() if original else body.open() as payload:
            self._records.add(fields, response_head(exchange), payload, 0 if original else body.size)
            length = self._position - offset
            self._records.add(request_fields, request_head(request), io.BytesIO(request.body), len(request.body))
            if exchange.not_modified:
                self._add_not_modified(exchange.not_modified, url, exchange.started, fields["WARC-Record-ID"])

        line = line_of_answer(
            request,
            exchange.started,
            mime="warc/revisit" if original else response.media_type,
            status=response.status,
            digest=body.digest,
            filename=self.path.name,
            offset=offset,
            length=length,
        )
        return Written(offset, length, self.length, fields["WARC-Record-ID"], line)

    def _add_not_modified(self, answer: Response, url: str, date: datetime, revisit_id: str) -> None:
        """The 304 stands apart, because pywb replays a revisit that has it for its head as an empty body."""
        described = {"WARC-Concurrent-To": revisit_id, "Content-Type": "application/warc-fields"}
        lines = [f"status: {answer.status}", *(f"header: {name}: {value}" for name, value in answer.headers)]
        content = "".join(f"{one_line(line)}\r\n" for line in lines).encode()
        self._records.add(self._fields("metadata", url, date) | described, b"", io.BytesIO(content), len(content))

    def append_resource(self, uri: str, media_type: str, content: bytes, date: datetime) -> Written:
        return self._append_resource(uri, media_type, Body.of(content), date, None)

    def _append_resource(
        self, uri: str, media_type: str, body: Body, date: datetime, cut: Truncation | None
    ) -> Written:
        described = {"WARC-Payload-Digest": body.digest, "WARC-Truncated": cut or "", "Content-Type": media_type}
        fields = self._fields("resource", uri, date) | described
        offset = self.length
        with self._whole_or_nothing(), body.open() as payload:
            self._records.add(fields, b"", payload, body.size)
        length = self.length - offset
        entry = {"url": uri, "mime": media_type, "status": "200", "digest": body.digest}
        entry |= {"length": str(length), "offset": str(offset), "filename": self.path.name}
        return Written(offset, length, self.length, fields["WARC-Record-ID"], index_line(url_key(uri), date, entry))

    def sync(self) -> None:
        sync_file(self._file.fileno())
        if not self._name_synced:
            sync_folder(self.path.parent)
            self._name_synced = True

    def close(self) -> None:
        self._file.close()

    def _fields(self, kind: str, uri: str, date: datetime) -> dict[str, str]:
        return {
            "WARC-Type": kind,
            "WARC-Record-ID": _new_id(),
            "WARC-Date": _warc_date(date),
            "WARC-Target-URI": uri.replace(" ", "%20"),
            "WARC-Warcinfo-ID": self._info_id,
        }

    @contextmanager
    def _whole_or_nothing(self) -> Iterator[None]:
        try:
            yield
            self._drain()
        except BaseException:
            self._pending = bytearray()
            self._position = self._file.seek(self.length)
            with suppress(OSError):  # sealing cuts the file in any case
                self._file.truncate()
            raise
        self.length = self._position

    def _take(self, data: bytes) -> None:
        self._pending += data
        self._position += len(data)
        if len(self._pending) >= CHUNK:
            self._drain()

    def _drain(self) -> None:
        while self._pending:
            del self._pending[: self._file.write(self._pending)]


def warcinfo(filename: str, info: Mapping[str, str], record_id: str | None = None) -> bytes:
    """The record with which a file starts."""
    described = {"format": "WARC File Format 1.1", **info}
    content = "".join(f"{name}: {one_line(value)}\r\n" for name, value in described.items() if value).encode()
    fields = {
        "WARC-Type": "warcinfo",
        "WARC-Record-ID": record_id or _new_id(),
        "WARC-Date": _warc_date(datetime.now(UTC)),
        "WARC-Filename": filename,
        "Content-Type": "application/warc-fields",
    }
    record = bytearray()
    RecordWriter(record.extend).add(fields, b"", io.BytesIO(content), len(content))
    return bytes(record)


def _new_id() -> str:
    return f"<urn:uuid:{uuid.uuid4()}>"


def _warc_date(date: datetime) -> str:
    return f"{date.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
