"""Vimeo's own kind of manifest, `playlist.json`, from which its player streams."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..found import Found, Place, References
from ..limits import MAX_SEGMENTS
from .renditions import whole_number

# A manifest or a file on one of Vimeo's servers. The part before a clip's id is a signature.
_MEDIA = re.compile(r"https?://[\w.-]+\.(?:vimeocdn\.com|akamaized\.net)/(?:.*?/([\da-f-]{36})/)?")


def is_player(url: str) -> bool:
    return url.startswith(("https://player.vimeo.com/video/", "http://player.vimeo.com/video/"))


def names_playlist(url: str) -> bool:
    return url.partition("?")[0].endswith(("/playlist.json", "/master.json"))


def playback_of(url: str) -> str | None:
    """For audio or video: what the segments of one clip have in common, or the URL of a whole file."""
    return media[1] or url if (media := _MEDIA.match(url)) else None


def read_playlist(url: str, data: bytes, max_height: int) -> References:
    """Replay tools do not cut this manifest down to one rendition, so all that fit are taken."""
    try:
        playlist = json.loads(data)
    except (ValueError, RecursionError):
        return References(incomplete="the Vimeo playlist is malformed")
    found = Found(url, MAX_SEGMENTS)
    videos = _objects(playlist.get("video"))
    smallest = min(map(_height, videos), default=0)
    fitting = [video for video in videos if _height(video) <= max(max_height, smallest)]
    base = _below(Place(url), playlist)
    for track in fitting + _objects(playlist.get("audio")):
        place = _below(base, track)
        for reference in _references(track):
            found.resource(reference, place, media=True)
    return found.references()


def cut_playlist(url: str, data: bytes, is_held: Callable[[str], bool]) -> bytes:
    """Without the renditions whose last segment is not held, on which a player would stall."""
    try:
        playlist = json.loads(data)
    except (ValueError, RecursionError):
        return data
    if not isinstance(playlist, dict) or "clip_id" not in playlist:
        return data
    base, videos = _below(Place(url), playlist), _objects(playlist.get("video"))
    held = []
    for video in videos:
        references = list(_references(video))
        if references and (last := _below(base, video).resolve(references[-1])) and is_held(last):
            held.append(video)
    return json.dumps(playlist | {"video": held}).encode() if 0 < len(held) < len(videos) else data


def _height(video: dict[str, Any]) -> int:
    """Whichever way up it is."""
    return min(whole_number(video.get("width")), whole_number(video.get("height")))


def _below(place: Place, part: dict[str, Any]) -> Place:
    base = part.get("base_url")
    return Place(place.resolve(base) or place.base) if isinstance(base, str) else place


def _references(track: dict[str, Any]) -> Iterator[str]:
    """`init_segment` is left out, since it holds the segment itself."""
    segments = (segment.get("url") for segment in _objects(track.get("segments")))
    named = track.get("init_segment_url"), track.get("index_segment"), *segments
    return (reference for reference in named if isinstance(reference, str))


def _objects(members: object) -> list[dict[str, Any]]:
    return [member for member in members if isinstance(member, dict)] if isinstance(members, list) else []
