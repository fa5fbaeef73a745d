"""Requests that differ only in values that a page makes up on each load, such as the time or a random number."""

import re
from collections.abc import Iterable

from ..archive.secrets import REDACTED

_SEPARATORS = re.compile(r"([/?&=;,])")
_MADE_UP = re.compile(r"\d{5}|\d\.\d{3}|\d{4}-\d\d-\d\d|^(?=[\w.%-]{7,}$)(?=.*\d)(?=.*[A-Za-z])", re.ASCII)


def stem_of(target: str) -> str:
    """The part that must be the same for replay tools to take one request for another."""
    return target.partition("?")[0]


def shape_of(target: str) -> str:
    """With a star for each value that may be made up."""
    tokens = _tokens(target)
    return "".join([*tokens[:5], *("*" if _MADE_UP.search(token) else token for token in tokens[5:])])  # the host stays


def differences(target: str, other: str) -> frozenset[int] | None:
    """The positions in which two targets differ, or None unless these all look made up."""
    tokens, others = _tokens(target), _tokens(other)
    if _distance(tokens, others) is None or tokens[:5] != others[:5]:
        return None
    return frozenset(position for position, pair in enumerate(zip(tokens, others, strict=True)) if pair[0] != pair[1])


def masked(target: str, positions: frozenset[int]) -> str:
    return "".join("*" if position in positions else token for position, token in enumerate(_tokens(target)))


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
