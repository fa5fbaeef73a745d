"""DASH manifests (ISO/IEC 23009-1): which representations to take, and when each period plays."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from fractions import Fraction
from itertools import islice

from ..files.lenient_xml import BadXml, Element, children, name_of, xml_root
from ..found import Found, Place, References
from ..limits import LIVE_WINDOW_SECONDS, MAX_SEGMENTS
from .dash_segments import Span, segment_urls
from .renditions import DEFAULT_LIMITS, Rendition, ReplayLimits, best, whole_number

_NUMBER = r"(\d{1,15}(?:\.\d{1,20})?)"
_DURATION = re.compile(
    rf"P(?:{_NUMBER}Y)?(?:{_NUMBER}M)?(?:{_NUMBER}D)?(?:T(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?", re.ASCII
)
_UNITS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)


def read_dash(url: str, data: bytes, max_height: int, served_at: str) -> References:
    """`served_at` is the Date header, which tells where a live stream stands."""
    try:
        manifest = xml_root(data)
    except BadXml as problem:
        return References(incomplete=str(problem))
    if manifest is None or name_of(manifest) != "MPD":
        return References()
    found = Found(url, MAX_SEGMENTS)
    live = manifest.get("type") == "dynamic"
    periods = list(_spans(manifest, _live_edge(manifest, served_at) if live else None))
    groups = {period: _adaptation_sets(period, max_height) for period, _ in periods}
    limits = _limits([best(group, max_height) for each in groups.values() for group in each])
    applied = [limits, DEFAULT_LIMITS] if len(periods) == 1 else []  # wabac.js leaves several periods as they are
    room = MAX_SEGMENTS
    for period, span in periods:
        if period.get("{http://www.w3.org/1999/xlink}href"):
            found.fell_short("one of its periods is kept in another file")
        for rendition in _choose(groups[period], applied, max_height):
            levels = [manifest, period, rendition.source.getparent(), rendition.source]
            place = _place(url, levels)
            for reference in islice(segment_urls(levels, place.base, span, found), room):
                found.resource(reference, place, media=True)
                room -= 1
    if not room:
        found.fell_short(f"it has more than the {MAX_SEGMENTS:,} segments that are read")
    references = found.references()
    references.live = live
    references.metadata = limits._asdict()
    return references


def _adaptation_sets(period: Element, max_height: int) -> list[list[Rendition]]:
    """Those that a player may choose. A video is left out only for another of the same role that is not too large."""
    videos: dict[str, list[list[Rendition]]] = {}
    tracks = []
    for group in children(period, "AdaptationSet"):
        renditions = [_rendition(group, element) for element in children(group, "Representation")]
        properties = children(group, "EssentialProperty")
        if not renditions or any("trickmode" in element.get("schemeIdUri", "") for element in properties):
            continue
        kind = group.get("contentType") or group.get("mimeType") or renditions[0].source.get("mimeType", "")
        if kind.startswith("video") or (not kind and renditions[0].height):
            role = next((element.get("value") for element in children(group, "Role")), "main")
            videos.setdefault(role, []).append(renditions)
        else:
            tracks.append(renditions)
    chosen = []
    for groups in videos.values():
        height = max(max_height, best([each for group in groups for each in group], max_height).height)
        chosen += [group for group in groups if any(each.height <= height for each in group)]
    return chosen + tracks


def _limits(wanted: list[Rendition]) -> ReplayLimits:
    """The bandwidth is kept low, as wabac.js takes a picture that is too large if its bandwidth fits."""
    pixels = [_stated_pixels(each) for each in wanted]
    bandwidths = [each.bandwidth for each in wanted if not _stated_pixels(each)]
    return ReplayLimits(max([1, *pixels]), max([1, *bandwidths]))


def _choose(groups: list[list[Rendition]], limits: list[ReplayLimits], max_height: int) -> Iterator[Rendition]:
    """Of each adaptation set the best, and what replay leaves of it under each of the limits, which may be all."""
    for group in groups:
        picks = [_replayed(group, each) for each in limits]
        left = list(filter(None, picks)) if picks and all(picks) else group
        yield from dict.fromkeys([best(group, max_height), *(each for each in left if each.fits(max_height))])


def _replayed(group: list[Rendition], limits: ReplayLimits) -> Rendition | None:
    """As wabac.js chooses: by size where that is stated and fits, and otherwise by bandwidth."""
    chosen, pixels, bandwidth = None, 0, 0
    for rendition in group:
        if 0 < (stated := _stated_pixels(rendition)) <= limits.adaptive_max_resolution:
            is_better = stated > pixels
        else:
            is_better = bandwidth < rendition.bandwidth <= limits.adaptive_max_bandwidth
        if is_better:
            chosen, pixels, bandwidth = rendition, stated, rendition.bandwidth
    return chosen


def _stated_pixels(rendition: Rendition) -> int:
    """Replay does not see a size that is stated for the whole adaptation set."""
    return whole_number(rendition.source.get("width")) * whole_number(rendition.source.get("height"))


def _rendition(group: Element, element: Element) -> Rendition:
    is_image = "image" in (element.get("mimeType") or group.get("mimeType") or "")  # thumbnails: sheets, not pictures
    width, height = (0 if is_image else whole_number(element.get(key) or group.get(key)) for key in ("width", "height"))
    codecs = element.get("codecs") or group.get("codecs", "")
    return Rendition(width, height, whole_number(element.get("bandwidth")), codecs, element)


def _place(url: str, levels: list[Element]) -> Place:
    for level in levels:
        if (base := level.find("{*}BaseURL")) is not None:  # any further ones are mirrors
            url = Place(url).resolve(base.text or "") or url
    return Place(url)


def _spans(manifest: Element, edge: Fraction | None) -> Iterator[tuple[Element, Span]]:
    periods = children(manifest, "Period")
    total = _seconds(manifest.get("mediaPresentationDuration"))
    window = min(_seconds(manifest.get("timeShiftBufferDepth")) or LIVE_WINDOW_SECONDS, LIVE_WINDOW_SECONDS)
    start = Fraction(0)
    for period, following in zip(periods, [*periods[1:], None], strict=False):
        start = _seconds(period.get("start")) or start
        end = total if following is None else _seconds(following.get("start"))
        length = _seconds(period.get("duration")) or (None if end is None else end - start)
        if edge is None:
            yield period, Span(length)
        elif length is None or start + length > edge - window or following is None:
            yield period, Span(length, edge - start, Fraction(window))
        start += length or 0


def _seconds(duration: str | None) -> Fraction | None:
    if not duration or not (parts := _DURATION.fullmatch(duration.strip())):
        return None
    return sum((Fraction(part or 0) * unit for part, unit in zip(parts.groups(), _UNITS, strict=True)), Fraction(0))


def _live_edge(manifest: Element, served_at: str) -> Fraction:
    """Seconds since the stream began."""
    try:
        now = parsedate_to_datetime(served_at)
    except (ValueError, OverflowError):
        now = datetime.now(UTC)
    try:
        began = datetime.fromisoformat(manifest.get("availabilityStartTime", ""))
    except ValueError:
        return Fraction(0)
    now, began = (moment if moment.tzinfo else moment.replace(tzinfo=UTC) for moment in (now, began))
    return Fraction((now - began).total_seconds())
