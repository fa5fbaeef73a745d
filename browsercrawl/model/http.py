"""HTTP messages as they travel between the proxy, the client and the archive."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

# In wire order, with repeats. Bytes map to text as Latin-1, which loses nothing.
Headers = tuple[tuple[str, str], ...]
SLOW_DOWN_STATUSES = (429, 503)
# Ends the index key of what a script got from a page's address. No URL's key holds a #, so other tools pass it over.
FRAGMENT_MARK = "#script"


def header(headers: Headers, name: str) -> str:
    """The first value of the header `name`, which is given in lower case, or an empty string."""
    for key, value in headers:
        if key.lower() == name:
            return value
    return ""


def joined_header(headers: Headers, name: str) -> str:
    """All values of a header that holds a list."""
    return ",".join(value for key, value in headers if key.lower() == name)


def without(headers: Headers, *names: str) -> Headers:
    return tuple(pair for pair in headers if pair[0].lower() not in names)


class RequestKey(NamedTuple):
    """What tells one request from another."""

    method: str
    url: str
    body_digest: str = ""


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    url: str
    headers: Headers = ()  # end-to-end headers only: no Host, pseudo or hop-by-hop headers
    body: bytes = b""

    @property
    def key(self) -> RequestKey:
        return RequestKey(self.method, self.url, hashlib.sha256(self.body).hexdigest()[:16] if self.body else "")


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Headers
    reason: str = ""
    protocol: str = "HTTP/1.1"  # as negotiated with the server
    address: str = ""
    certificate_error: str = ""

    @property
    def media_type(self) -> str:
        return header(self.headers, "content-type").partition(";")[0].strip().lower()

    @property
    def length(self) -> int | None:
        """The body's size, if the server declared it."""
        declared = header(self.headers, "content-length").strip()
        known = declared.isascii() and declared.isdigit() and len(declared) < 20
        return int(declared) if known and not header(self.headers, "transfer-encoding") else None


@dataclass(frozen=True, slots=True)
class Body:
    """A finished body as received: without chunk framing, still in its content encoding."""

    size: int
    digest: str  # "sha256:" and hex
    content: bytes | Path  # large ones stay on disk

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(len(content), f"sha256:{hashlib.sha256(content).hexdigest()}", content)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")


class Truncation(StrEnum):
    """The values of WARC-Truncated."""

    LENGTH = "length"
    TIME = "time"
    DISCONNECT = "disconnect"


@dataclass(frozen=True, slots=True)
class Exchange:
    request: Request
    response: Response
    body: Body
    started: datetime  # in UTC
    truncated: Truncation | None = None
    metadata: Mapping[str, object] | None = None  # for WARC-JSON-Metadata
    resource_uri: str | None = None  # no server sent the body: it becomes a resource record of this name
    not_modified: Response | None = None  # the 304 that confirmed an earlier `response`; `body` is then only named

    @property
    def received(self) -> int:
        """Bytes of the body."""
        return 0 if self.not_modified else self.body.size


def is_trouble(status: int) -> bool:
    """Whether a status speaks of the server's state instead of the URL."""
    return status >= 500 or status in (408, 429)
