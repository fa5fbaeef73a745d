"""A figure over time, as the points of a line in a box of 100 by 100."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..ledger.selection import Row

MOST_POINTS = 200


@dataclass(frozen=True)
class Chart:
    title: str
    points: str
    now: str
    top: str
    middle: str
    seconds: float


def chart(title: str, samples: Sequence[Row], column: str, word: Callable[[int], str]) -> Chart:
    chosen = [*samples[:: math.ceil(len(samples) / MOST_POINTS)], samples[-1]]
    top, seconds = _round_above(max(sample[column] for sample in samples)), samples[-1]["seconds"] or 1
    points = " ".join(f"{100 * each['seconds'] / seconds:.2f},{100 - 100 * each[column] / top:.2f}" for each in chosen)
    return Chart(title, points, word(samples[-1][column]), word(top), word(top // 2), seconds)


def _round_above(value: int) -> int:
    """A round number with a round half."""
    unit = 10 ** (len(str(value)) - 1)
    return int(next(top for step in (1, 2, 3, 4, 6, 8, 10) if (top := step * unit) >= max(value, 2) and top % 2 == 0))
