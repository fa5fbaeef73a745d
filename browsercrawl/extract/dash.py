"""DASH manifests (ISO/IEC 23009-1): which representations to take, and when each period plays."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from fractions import Fraction
from itertools import islice

from .dash_segments import Span, segment_urls
from .found import Found, Place, References
from .lenient_xml import BadXml, Element, children, name_of, xml_root
from .limits import LIVE_WINDOW_SECONDS, MAX_SEGMENTS
from .renditions import Rendition, best, replay_metadata, whole_number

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
    chosen: list[Rendition] = []
    room = MAX_SEGMENTS
    for period, span in _spans(manifest, _live_edge(manifest, served_at) if live else None):
        if period.get("{http://www.w3.org/1999/xlink}href"):
            found.fell_short("one of its periods is kept in another file")
        for rendition in _choose(period, max_height):
            chosen.append(rendition)
            levels = [manifest, period, rendition.source.getparent(), rendition.source]
            place = _place(url, levels)
            for reference in islice(segment_urls(levels, place.base, span, found), room):
                found.resource(reference, place, media=True)
                room -= 1
    if not room:
        found.fell_short(f"it has more than the {MAX_SEGMENTS:,} segments that are read")
    references = found.references()
    references.live = live
    references.metadata = replay_metadata(chosen) if chosen else None
    return references


def _choose(period: Element, max_height: int) -> Iterator[Rendition]:
    """One video for each role, such as main and sign language, and the best of every other track."""
    videos: dict[str, list[Rendition]] = {}
    tracks = []
    for group in children(period, "AdaptationSet"):
        renditions = [_rendition(group, element) for element in children(group, "Representation")]
        properties = children(group, "EssentialProperty")
        if not renditions or any("trickmode" in element.get("schemeIdUri", "") for element in properties):
            continue
        kind = group.get("contentType") or group.get("mimeType") or renditions[0].source.get("mimeType", "")
        if kind.startswith("video") or (not kind and renditions[0].height):
            role = next((element.get("value") for element in children(group, "Role")), "main")
            videos.setdefault(role, []).extend(renditions)
        else:
            tracks.append(best(renditions, max_height))
    yield from (best(renditions, max_height) for renditions in videos.values())
    yield from tracks


def _rendition(group: Element, element: Element) -> Rendition:
    is_image = "image" in (element.get("mimeType") or group.get("mimeType") or "")  # thumbnails: sheets, not pictures
    width, height = (0 if is_image else whole_number(element.get(key) or group.get(key)) for key in ("width", "height"))
    return Rendition(width, height, whole_number(element.get("bandwidth")), element)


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
