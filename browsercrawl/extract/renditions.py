"""Choosing one rendition of an adaptive stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Rendition:
    width: int  # 0 if unstated
    height: int
    bandwidth: int
    source: Any  # the playlist's own entry


def best(renditions: Sequence[Rendition], max_height: int) -> Rendition:
    """The largest picture up to `max_height`, else the smallest; without sizes, the highest bandwidth.

    Of equal pictures it is the first, because that is the one that pywb plays.
    """
    if fitting := [rendition for rendition in renditions if 0 < rendition.height <= max_height]:
        return max(fitting, key=lambda rendition: (rendition.width * rendition.height, rendition.height))
    if sized := [rendition for rendition in renditions if rendition.height]:
        return min(sized, key=lambda rendition: rendition.height)
    return max(renditions, key=lambda rendition: rendition.bandwidth)


def replay_metadata(chosen: Sequence[Rendition]) -> dict[str, int]:
    """Tells replay tools which rendition the archive holds."""
    return {
        "adaptive_max_resolution": max(rendition.width * rendition.height for rendition in chosen),
        "adaptive_max_bandwidth": max(rendition.bandwidth for rendition in chosen),
    }


def whole_number(text: object, default: int = 0) -> int:
    try:
        return int(str(text).partition(".")[0][:30])
    except ValueError:
        return default
