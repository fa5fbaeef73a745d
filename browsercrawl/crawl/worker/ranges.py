"""Byte ranges: those that a tab asks for, and asking for the rest of a body that surely is the same one."""

import re
from dataclasses import replace
from pathlib import Path

from ...model.http import Request, Response, header
from ...network.client import Stream
from .validators import is_same_version, strong_date

SMALLEST_TO_RESUME = 256_000  # below this, starting again is as cheap
OVERLAP = 65_536  # asked for again and compared, since validators are often coarse


def asked_by(request: Request, length: int) -> tuple[int, int] | None:
    """The start and stop of its one range in a body of `length` bytes. They may enclose nothing."""
    if not (asked := re.fullmatch(r"bytes=(\d{0,19})-(\d{0,19})", header(request.headers, "range").strip())):
        return None
    first, last = asked.groups()
    start = int(first) if first else max(0, length - int(last or 0))
    return start, min(int(last) + 1, length) if first and last else length


def can_resume(request: Request, response: Response) -> bool:
    """Without a validator, nothing shows that the rest belongs to the same version as the start."""
    return (request.method, response.status) == ("GET", 200) and bool(_validator(response))


def for_the_rest(request: Request, response: Response, held: int) -> Request:
    asking = ("Range", f"bytes={held - OVERLAP}-"), ("If-Range", _validator(response))
    return replace(request, headers=(*request.headers, *asking))


def tail_of(path: Path, held: int) -> bytes:
    with path.open("rb") as file:
        file.seek(held - OVERLAP)
        return file.read(OVERLAP)


async def past_overlap(stream: Stream, response: Response, held: int, tail: bytes) -> bytes | None:
    """The first new bytes of the answer to `for_the_rest`, or None unless it surely continues `response`."""
    rest = stream.response
    part = re.fullmatch(r"bytes (\d{1,19})-(\d{1,19})/(\d{1,19})", header(rest.headers, "content-range").strip())
    if rest.status != 206 or not part or not is_same_version(response, rest):
        return None
    first, last, total = map(int, part.groups())
    if first != held - OVERLAP or last + 1 != total or response.length not in (None, total):
        return None
    received = b""
    while len(received) < OVERLAP and (chunk := await stream.read()):
        received += chunk
    return received[OVERLAP:] if received.startswith(tail) else None


def _validator(response: Response) -> str:
    """A weak entity tag does not do for a range."""
    tag = header(response.headers, "etag")
    return tag if tag.startswith('"') else strong_date(response)
