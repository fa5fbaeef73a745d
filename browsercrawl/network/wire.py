"""Message heads as bytes: what is sent to a server, and a browser's forgiving reading of what comes back."""

import re
from collections.abc import Sequence
from typing import Protocol

from ..model.http import Headers, Request, Response
from .failures import Cause, FetchFailure, failure

MAX_HEAD_BYTES = 256 * 1024  # Chromium's own limit
HOP_BY_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "transfer-encoding", "upgrade"}
)
TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_UNSENDABLE_VALUE = re.compile(r"[\0\r\n\u0100-\U0010ffff]")
_STATUS_LINE = re.compile(r"\s*(HTTP(?:/[\d.]+)?)\S*[ \t]*(\d{3})?[ \t]*(.*)", re.IGNORECASE)


class Stream(Protocol):
    """A response whose body is still arriving. Close it unless it was read to its end."""

    response: Response

    async def read(self) -> bytes:
        """The next piece, or b"" at a proper end. What arrived before a failure is handed over first."""

    def close(self) -> None: ...


def sent_headers(request: Request) -> list[tuple[str, str]]:
    """The request's headers in their order, with a true Content-Length and without Host."""
    length = str(len(request.body))
    needs_length = bool(request.body) or request.method in ("POST", "PUT", "PATCH")
    headers = []
    for name, value in request.headers:
        if not TOKEN.fullmatch(name) or _UNSENDABLE_VALUE.search(value):
            raise FetchFailure(Cause.PROTOCOL, "A request header holds a character that HTTP cannot carry.")
        lowered = name.lower()
        if lowered == "content-length":
            headers.append((name, length))
            needs_length = False
        elif lowered != "host" and lowered not in HOP_BY_HOP:
            headers.append((name, value))
    return [("Content-Length", length), *headers] if needs_length else headers


def header_lines(headers: Sequence[tuple[str, str]]) -> str:
    return "".join(f"{name}: {value}\r\n" for name, value in headers)


def parse_head(lines: Sequence[bytes], host: str) -> tuple[str, int, str, Headers]:
    """Protocol, status, reason and headers. Lines that are no header are skipped, as browsers skip them."""
    status_line = _STATUS_LINE.match(lines[0].decode("latin-1"))
    if not status_line or int(status_line[2] or 200) < 100:
        raise failure(Cause.PROTOCOL, host, "it is not HTTP")
    headers: list[tuple[str, str]] = []
    for raw in lines[1:]:
        line = raw.decode("latin-1").rstrip(" \t\r\n").replace("\r", " ")
        name, colon, value = line.partition(":")
        if line.startswith((" ", "\t")) and headers:
            headers[-1] = headers[-1][0], headers[-1][1] + " " + line.lstrip(" \t")
        elif colon and TOKEN.fullmatch(name := name.strip(" \t")):
            headers.append((name, value.lstrip(" \t")))
    return status_line[1].upper(), int(status_line[2] or 200), status_line[3].rstrip(" \t\r"), tuple(headers)


def head_too_large(host: str) -> FetchFailure:
    return failure(Cause.PROTOCOL, host, f"its headers are over the limit of {MAX_HEAD_BYTES // 1024} KiB")
