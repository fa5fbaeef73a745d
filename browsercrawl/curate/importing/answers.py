"""The archived answers in another tool's file, each with its request where the file has that."""

import base64
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from ...archive.index import line_of_answer
from ...archive.records import CHUNK
from ...archive.walking import Damage, HttpHead, Record, read_http_head, walk
from ...model.http import Request, Response, Truncation, header
from ...model.urls import normalize, without_fragment

LARGEST_REQUEST_BODY = 1 << 20  # an index key holds far less of it
_STATUS_LINE = re.compile(r"HTTP/\S+ +([1-9]\d\d)\b")


@dataclass(frozen=True)
class Answer:
    url: str
    date: datetime
    record_id: str
    concurrent_to: str
    response: Response | None  # a revisit may have no head
    size: int
    digest: str  # as this crawler names a body; empty for a revisit
    stated_digest: str  # as the other tool does
    refers_to: str | None  # for a revisit: its original's URL
    truncated: Truncation | None
    is_referable: bool
    request: Request | None = None
    offset: int = 0
    length: int = 0

    def index_line(self, filename: str) -> str:
        response = self.response or Response(200, ())
        return line_of_answer(
            self.request or Request("GET", self.url),
            self.date,
            mime="warc/revisit" if self.refers_to else response.media_type,
            status=response.status,
            digest=self.digest,
            filename=filename,
            offset=self.offset,
            length=self.length,
        )


@dataclass(frozen=True)
class _Asked:
    request: Request
    record_id: str
    concurrent_to: str

    def belongs_to(self, answer: Answer) -> bool:
        is_named = self.concurrent_to == answer.record_id or answer.concurrent_to == self.record_id
        return self.request.url == answer.url and (is_named or not (self.concurrent_to or answer.concurrent_to))


def answers_in(path: Path) -> Iterator[Answer | Damage]:
    """Heritrix writes a request after its response, and wget before."""
    answer, asked = None, None
    for step in walk(path, _read):
        if isinstance(step, Damage):
            yield step
        elif isinstance(step.value, _Asked):
            asked = step.value
        elif step.value:
            if answer:
                yield answer
            answer = replace(step.value, offset=step.offset, length=step.length)
        if answer and asked and asked.belongs_to(answer):
            yield replace(answer, request=asked.request)
            answer, asked = None, None
    if answer:
        yield answer


def _read(record: Record) -> Answer | _Asked | None:
    """None for all else, such as DNS look-ups, logs and metadata. They stay in the file."""
    if not (url := _url_of(record.uri)):
        return None
    if record.type == "request":
        head = read_http_head(record.block)
        request = Request(head.first_line.partition(" ")[0] or "GET", url, head.headers)
        body = head.payload(record.block).read(LARGEST_REQUEST_BODY)
        return _Asked(replace(request, body=body), record.field("warc-record-id"), record.field("warc-concurrent-to"))
    return _answer(record, url, head_of(record)) if record.type in ("response", "revisit", "resource") else None


def head_of(record: Record) -> HttpHead:
    """A resource record has none, and replays as if it had this one."""
    if record.type == "resource":
        return HttpHead(b"", "HTTP/1.1 200 OK", (("Content-Type", record.field("content-type")),))
    return read_http_head(record.block)


def _url_of(uri: str) -> str | None:
    url = normalize(uri.strip("<>"))
    return url and without_fragment(url)


def _answer(record: Record, url: str, head: HttpHead) -> Answer:
    status, is_revisit = _STATUS_LINE.match(head.first_line), record.type == "revisit"
    if not status and not is_revisit:
        raise ValueError("this is no HTTP response")  # which the walk reports as damage
    stated = record.field("warc-payload-digest").lower().replace("sha-", "sha")
    if stated == _sha1_name(hashlib.sha1(usedforsecurity=False).digest()) and is_revisit:
        # Heritrix gives a 304 the digest of no body. Any other answer without a body needs no original.
        is_revisit = not status or status[1] == "304"
        stated = ""
    size, sha256, sha1 = 0, hashlib.sha256(), hashlib.sha1(usedforsecurity=False)
    payload = head.payload(record.block)
    while chunk := payload.read(CHUNK):
        size += len(chunk)
        sha256.update(chunk)
        if not stated:  # ARC has no digests, yet Heritrix refers to its records by this one
            sha1.update(chunk)
    if not stated and not is_revisit:
        stated = _sha1_name(sha1.digest())
    date, cut = datetime.fromisoformat(record.field("warc-date")), record.field("warc-truncated")
    return Answer(
        url=url,
        date=date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC),
        record_id=f"<urn:arc:{date:%Y%m%d%H%M%S}:{stated}>" if record.is_arc else record.field("warc-record-id"),
        concurrent_to=record.field("warc-concurrent-to"),
        response=Response(int(status[1]), head.headers) if status else None,
        size=size,
        digest="" if is_revisit else f"sha256:{sha256.hexdigest()}",
        stated_digest=stated,
        refers_to=_url_of(record.field("warc-refers-to-target-uri")) or url if is_revisit else None,
        truncated=_truncation(cut) if cut and not is_revisit else None,
        is_referable=record.type == "response" and not record.is_arc and _is_plain(head),
    )


def _sha1_name(digest: bytes) -> str:
    return f"sha1:{base64.b32encode(digest).decode().lower()}"


def _truncation(stated: str) -> Truncation:
    return Truncation(stated) if stated in tuple(Truncation) else Truncation.DISCONNECT


def _is_plain(head: HttpHead) -> bool:
    """Whether the body is stored just as a revisit's head would announce it."""
    is_well_formed = head.raw.endswith(b"\r\n\r\n") and head.first_line.count(" ") >= 2
    return is_well_formed and not header(head.headers, "transfer-encoding")
