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


def part_in(response: Response) -> tuple[int, int, int] | None:
    """Its start and stop, and the length of the whole."""
    stated = re.fullmatch(r"bytes (\d{1,19})-(\d{1,19})/(\d{1,19})", header(response.headers, "content-range").strip())
    if response.status != 206 or not stated:
        return None
    first, last, length = map(int, stated.groups())
    return (first, last + 1, length) if first <= last < length else None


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
    if not (part := part_in(stream.response)) or not is_same_version(response, stream.response):
        return None
    start, stop, length = part
    if start != held - OVERLAP or stop != length or response.length not in (None, length):
        return None
    received = b""
    while len(received) < OVERLAP and (chunk := await stream.read()):
        received += chunk
    return received[OVERLAP:] if received.startswith(tail) else None


def _validator(response: Response) -> str:
    """A weak entity tag does not do for a range."""
    tag = header(response.headers, "etag")
    return tag if tag.startswith('"') else strong_date(response)
