"""Choosing the renditions of an adaptive stream.

pywb and ReplayWeb.page cut a manifest down to one rendition before the player sees it, so the archive must hold the
one that they leave. They go by limits in the record's metadata. pywb's service worker never gets those, and uses
its defaults.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

# HEVC, Dolby and DTS, which many browsers cannot decode.
_RARE_CODEC = re.compile(r"\b(?:hvc1|hev1|dvh[1e]|dva[1v]|[ae]c-[34]|dts)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Rendition:
    width: int  # 0 if unstated
    height: int
    bandwidth: int
    codecs: str
    source: Any  # the playlist's own entry

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def plays_everywhere(self) -> bool:
        return not _RARE_CODEC.search(self.codecs)

    def fits(self, max_height: int) -> bool:
        """Whichever way up it is."""
        return min(self.width, self.height) <= max_height


class ReplayLimits(NamedTuple):
    """The names are those of WARC-JSON-Metadata. Unless both are above 0, wabac.js takes neither."""

    adaptive_max_resolution: int
    adaptive_max_bandwidth: int


DEFAULT_LIMITS = ReplayLimits(1280 * 720, 2_000_000)


def best(renditions: Sequence[Rendition], max_height: int) -> Rendition:
    """The largest picture up to `max_height`, else the smallest; without sizes, the highest bandwidth.

    Of equal pictures it is the first, as in replay. A codec that all browsers play comes before all that.
    """
    renditions = [rendition for rendition in renditions if rendition.plays_everywhere] or renditions
    if fitting := [rendition for rendition in renditions if 0 < rendition.height <= max_height]:
        return max(fitting, key=lambda rendition: rendition.pixels)
    if sized := [rendition for rendition in renditions if rendition.height]:
        return min(sized, key=lambda rendition: rendition.height)
    return max(renditions, key=lambda rendition: rendition.bandwidth)


def whole_number(text: object, default: int = 0) -> int:
    try:
        return int(str(text).partition(".")[0][:30])
    except ValueError:
        return default
