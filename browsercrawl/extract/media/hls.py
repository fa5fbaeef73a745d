"""HLS playlists (RFC 8216)."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import m3u8

from ..found import Found, Place, References
from ..limits import LIVE_WINDOW_SECONDS, MAX_MANIFEST_SIZE, MAX_SEGMENTS
from .renditions import DEFAULT_LIMITS, Rendition, ReplayLimits, best, whole_number

_DEFINITION = re.compile(r"^#EXT-X-DEFINE:(.*)", re.MULTILINE)
_VARIABLE = re.compile(r"\{\$([\w-]+)\}")
# Only these go to the parser, which would give up at a slip in any other tag.
_NEEDED = re.compile(
    r"^[ \t]*+((?:#EXT(?:INF|-X-(?:STREAM-INF|I-FRAME-STREAM-INF|MEDIA|KEY|SESSION-KEY|MAP|ENDLIST|PLAYLIST-TYPE))"
    r"(?![\w-])|[^#\s]).*)",
    re.MULTILINE,
)
_UNKNOWN_DURATION = 10


def read_hls(url: str, text: str, max_height: int) -> References:
    found = Found(url, MAX_SEGMENTS)
    lines = _NEEDED.findall(_with_variables(url, text.replace("\r", "\n"), found))
    if len(lines) > 3 * MAX_SEGMENTS:
        found.fell_short(f"it has more than the {MAX_SEGMENTS:,} segments that are read")
        lines = [*lines[: 2 * MAX_SEGMENTS], "#EXT-X-ENDLIST"]
    try:
        playlist = m3u8.parse("\n".join(lines))
    except (ValueError, LookupError, TypeError, ArithmeticError):
        return References(incomplete="the HLS playlist is malformed")
    if playlist["playlists"]:
        return _master(playlist, Place(url), found, max_height)
    return _media(playlist, Place(url), found)


def _master(playlist: dict[str, Any], place: Place, found: Found, max_height: int) -> References:
    variants = [_rendition(variant) for variant in playlist["playlists"]]
    # Replay can be steered only to the first variant of each size.
    firsts = {variant.pixels: variant for variant in reversed(variants)}
    steered = best(list(firsts.values()), max_height)
    unsteered = _replayed_by_default(variants)
    for chosen in best(variants, max_height), steered, *([unsteered] if unsteered.fits(max_height) else []):
        found.resource(chosen.source["uri"], place, media=True)
        for track in playlist["media"]:
            if track.get("group_id") == chosen.source["stream_info"].get(track.get("type", "").lower()):
                found.resource(track.get("uri"), place, media=True)
    for key in playlist["session_keys"]:
        _key(key, place, found)
    references = found.references()
    taken = {resource.url for resource in references.resources}
    offered = playlist["playlists"] + playlist["media"] + playlist["iframe_playlists"]
    urls = dict.fromkeys(place.resolve(entry["uri"]) for entry in offered if entry.get("uri"))
    references.passed_over = [url for url in urls if url and url not in taken]
    references.metadata = ReplayLimits(max(steered.pixels, 1), max(steered.bandwidth, 1))._asdict()
    return references


def _replayed_by_default(variants: list[Rendition]) -> Rendition:
    fitting = [variant for variant in variants if variant.pixels <= DEFAULT_LIMITS.adaptive_max_resolution]
    return max(fitting, key=lambda each: each.pixels) if fitting else min(variants, key=lambda each: each.pixels)


def _rendition(variant: dict[str, Any]) -> Rendition:
    info = variant["stream_info"]
    width, _, height = info.get("resolution", "").strip('"').lower().partition("x")
    bandwidth = whole_number(info.get("bandwidth"))
    return Rendition(whole_number(width), whole_number(height), bandwidth, info.get("codecs", ""), variant)


def _media(playlist: dict[str, Any], place: Place, found: Found) -> References:
    segments = [segment for segment in playlist["segments"] if segment.get("uri")]
    live = not playlist["is_endlist"] and playlist["playlist_type"] != "vod"
    if live:
        start, seconds = len(segments), 0.0
        while start and seconds < LIVE_WINDOW_SECONDS:
            start -= 1
            duration = segments[start].get("duration", 0)
            seconds += duration if duration > 0 else _UNKNOWN_DURATION
        segments = segments[start:]
    for segment in segments:
        _key(segment.get("key"), place, found)
        found.resource(segment.get("init_section", {}).get("uri"), place, media=True)
        found.resource(segment["uri"], place, media=True)
    if not live:  # a segment names only the last of several keys for it
        for key in playlist["keys"]:
            _key(key, place, found)
    references = found.references()
    references.live = live
    return references


def _key(key: dict[str, str] | None, place: Place, found: Found) -> None:
    if key and key.get("keyformat", "identity") == "identity":  # other formats name a licence server
        found.resource(key.get("uri"), place, media=True)


def _with_variables(url: str, text: str, found: Found) -> str:
    """Variables that a playlist imports from its master are looked for in its own query, where they usually are too."""
    if "{$" not in text:
        return text
    values = dict(parse_qsl(urlsplit(url).query))
    for definition in _DEFINITION.findall(text):
        attributes = dict(re.findall(r'([A-Z]{4,10})="([^"]*)"', definition))
        if "NAME" in attributes:
            values[attributes["NAME"]] = attributes.get("VALUE", "")
    names = _VARIABLE.findall(text)
    if sum(len(values.get(name, "")) for name in names) > MAX_MANIFEST_SIZE:
        found.fell_short("its variables expand past the size that is read")
        return ""
    if unknown := set(names) - set(values):
        found.fell_short(f"its variable {min(unknown)[:50]} is defined in another playlist")
    # "{{" makes a URL a placeholder, which is never fetched.
    return _VARIABLE.sub(lambda variable: values.get(variable[1], "{{"), text)
