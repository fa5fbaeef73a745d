"""Ceilings on what a crawl, a seed or a host may use."""

from dataclasses import dataclass
from typing import TypeVar

_Amount = TypeVar("_Amount", int, float)


@dataclass(frozen=True, slots=True)
class Limits:
    """None is unlimited."""

    pages: int | None = None
    objects: int | None = None
    bytes: int | None = None
    time: float | None = None  # seconds

    def lower(self, other: "Limits") -> "Limits":
        return Limits(
            _lower(self.pages, other.pages),
            _lower(self.objects, other.objects),
            _lower(self.bytes, other.bytes),
            _lower(self.time, other.time),
        )


def _lower(first: _Amount | None, second: _Amount | None) -> _Amount | None:
    if first is None or second is None:
        return second if first is None else first
    return min(first, second)


UNLIMITED = Limits()
