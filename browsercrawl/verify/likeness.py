"""Requests that differ only in values that a page makes up on each load, such as the time or a random number."""

import re
import time
from collections.abc import Iterable

from ..archive.secrets import REDACTED

RECENT_SECONDS = 2 * 86400  # a clock value may be rounded to the day, in any time zone
_SEPARATORS = re.compile(r"([/?&=;,])")
_MADE_UP = re.compile(r"\d{5}|\d\.\d{3}|\d{4}-\d\d-\d\d|^(?=[\w.%-]{7,}$)(?=.*\d)(?=.*[A-Za-z])", re.ASCII)
_CLOCK = re.compile(r"(?<![\d.])(\d{10})(?:\d{3})?(?!\d)")


def stem_of(target: str) -> str:
    """The part that must be the same for replay tools to take one request for another."""
    return target.partition("?")[0]


def shape_of(target: str) -> str:
    """With a star for each value that may be made up."""
    tokens = _tokens(target)
    return "".join([*tokens[:5], *("*" if _MADE_UP.search(token) else token for token in tokens[5:])])  # the host stays


def tells_the_time(target: str, earlier: str) -> bool:
    """Whether it differs from `earlier` only in readings of the clock, which two quick loads may share."""
    now, differing = (
        time.time(),
        [new for new, old in zip(_tokens(target), _tokens(earlier), strict=False) if new != old],
    )
    today = {time.strftime("%Y-%m-%d", time.gmtime(now + days * 86400)) for days in (-1, 0, 1)}
    return all(
        token[:10] in today or any(abs(int(seconds) - now) < RECENT_SECONDS for seconds in _CLOCK.findall(token))
        for token in differing
    )


def nearest(target: str, candidates: Iterable[str]) -> str | None:
    """The candidate that differs least, and only in values that may be made up."""
    tokens = _tokens(target)
    alike = [
        (distance, candidate)
        for candidate in candidates
        if stem_of(candidate) == stem_of(target) and (distance := _distance(tokens, _tokens(candidate))) is not None
    ]
    return min(alike)[1] if alike else None


def _distance(asked: list[str], held: list[str]) -> int | None:
    if len(asked) != len(held):
        return None
    differing = [(new, old) for new, old in zip(asked, held, strict=True) if new != old and old != REDACTED]
    # A random value now and then comes out too plain to be recognised, so one of the two is enough.
    plausible = (_MADE_UP.search(new) or _MADE_UP.search(old) for new, old in differing)
    return len(differing) if all(plausible) else None


def _tokens(target: str) -> list[str]:
    return _SEPARATORS.split(target)
