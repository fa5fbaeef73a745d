"""What a value in a URL, a request or an answer is: the present time, or random, and of which shape."""

import re
import time
from datetime import UTC, datetime
from itertools import pairwise

# A page's clock runs ahead while its timers are hurried, and a server may state local time.
PRESENT = 86_400  # seconds either way
SHORTEST_RANDOM = 8  # characters

_NUMBER = r"\d{10}(?:\d{3}){0,3}(?:\.\d+)?"  # seconds, milliseconds, microseconds or nanoseconds since 1970
_ISO_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d(?::|%3A)\d\d(?:(?::|%3A)\d\d(?:\.\d+)?)?"
_FRACTION = r"0\.\d{8,}"  # as Math.random() gives it
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# What may be volatile. The page scripts use the pattern too.
VOLATILE = re.compile(rf"(?<![\d.])(?:{_FRACTION}|{_ISO_TIME}|{_NUMBER})(?!\d)")
_PARTS = re.compile(rf"{_UUID}|[A-Za-z0-9]*\d[A-Za-z0-9]*")


def is_present_time(value: str, now: float | None = None) -> bool:
    """Whether `value` is a Unix or ISO 8601 time within a day of `now`. An ISBN is not, nor is a cursor's old date."""
    if re.fullmatch(_NUMBER, value):
        seconds = float(value[:10])
    elif re.match(_ISO_TIME, value):
        try:
            seconds = datetime.fromisoformat(value.replace("%3A", ":")[:16]).replace(tzinfo=UTC).timestamp()
        except ValueError:
            return False
    else:
        return False
    return abs(seconds - (time.time() if now is None else now)) < PRESENT


def is_random(value: str) -> bool:
    """Whether `value` looks drawn by chance: a UUID, a long fraction, hex, or a jumble of letters and digits.

    It may still name something, as a document's id does. Only the answer to a request can tell.
    """
    if re.fullmatch(f"{_FRACTION}|{_UUID}", value):
        return True
    if len(value) < SHORTEST_RANDOM or not re.fullmatch(r"[\w+/=.~-]+", value, re.ASCII) or value.isdigit():
        return False
    if re.fullmatch(r"[0-9a-f]{16,}|[0-9A-F]{16,}", value):
        return True
    # Words and numbers come in runs: `Report2024` changes once between letters and digits, and a token all the time.
    kinds = [_kind_of(character) for character in value]
    changes = sum(pair in ("a0", "0a", "A0", "0A", "aA") for pair in map("".join, pairwise(kinds)))
    return changes >= max(3, len(value) / 5)


def shape_of(text: str) -> str:
    """`text` with `#` for each number and each random part, so that `/item/17?s=9f3k2x8q` becomes `/item/#?s=#`."""
    return _PARTS.sub(lambda part: "#" if is_random(part[0]) else re.sub(r"\d+", "#", part[0]), text)


def without_volatile(text: str, now: float | None = None) -> str:
    """`text` without the time of asking and without random fractions, neither of which can name anything."""
    return VOLATILE.sub(lambda found: "" if is_random(found[0]) or is_present_time(found[0], now) else found[0], text)


def _kind_of(character: str) -> str:
    return "0" if character.isdigit() else "a" if character.islower() else "A" if character.isupper() else "-"
