"""Finding the media behind a video platform's page or player, through yt-dlp (the `video` extra)."""

import logging
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any

from ..model.judgement import Resource
from .found import Found, Place
from .limits import MAX_SEGMENTS

MAX_VIDEOS = 10  # that one page holds itself; those of a channel or playlist have pages of their own
SOCKET_TIMEOUT_SECONDS = 20
# These take any URL, or only explain why a site is not supported.
_NOT_PLATFORMS = ("Generic", "Known", "CommonMistakes", "UnicodeBOM", "YoutubeTruncated")

log = logging.getLogger(__name__)


class VideoUnresolved(Exception):
    """A platform's extractor claimed the URL but found no media. The message says why."""


def available() -> bool:
    return find_spec("yt_dlp") is not None


def resolve_video(url: str, proxy_url: str, user_agent: str, max_height: int) -> list[Resource]:
    """One rendition with its audio, subtitles and thumbnail; nothing if no platform's extractor claims the URL.

    Blocks, and sends everything through `proxy_url`, whose certificate is not checked.
    """
    if not any(extractor.suitable(url) for extractor in _extractors()):
        return []
    from yt_dlp import YoutubeDL

    options = {
        "proxy": proxy_url,
        "nocheckcertificate": True,
        "http_headers": {"User-Agent": user_agent},
        "socket_timeout": SOCKET_TIMEOUT_SECONDS,
        "allowed_extractors": ["default", "-generic"],
        "format": "bv*+ba/b",
        "format_sort": [f"height:{max_height}", "vcodec:h264", "acodec:aac"],  # what every browser replays
        "check_formats": False,
        "noplaylist": True,
        "extract_flat": "in_playlist",
        "playlistend": MAX_VIDEOS,
        "writesubtitles": True,  # some extractors list them only then; nothing is written
        "subtitleslangs": ["all", "-live_chat"],
        "subtitlesformat": "vtt/best",
        "simulate": True,
        "geo_bypass": False,
        "cachedir": False,
        "extractor_retries": 1,
        "logger": log,
        "quiet": True,
        "color": "never",
    }
    try:
        with YoutubeDL(options) as downloader:
            info = downloader.extract_info(url, download=False) or {}
    except Exception as error:  # extractors break in every way when a platform changes
        raise VideoUnresolved(str(error).removeprefix("ERROR: ").partition("\n")[0][:300]) from None
    found, place = Found(url, MAX_SEGMENTS), Place(url)
    for video in info.get("entries") or [info]:
        if video and video.get("formats"):
            for reference in _media_urls(video):
                found.resource(reference, place, media=True)
            for subtitle in (video.get("requested_subtitles") or {}).values():
                found.resource(subtitle.get("url"), place)
            found.resource(video.get("thumbnail"), place)
    if found.incomplete:
        raise VideoUnresolved(found.incomplete)
    return found.references().resources


def _media_urls(video: dict[str, Any]) -> Iterator[str | None]:
    for part in video.get("requested_formats") or [video]:
        yield part.get("manifest_url")
        if isinstance(fragments := part.get("fragments"), list):
            base = Place(part.get("fragment_base_url") or part["url"])
            yield from (fragment.get("url") or base.resolve(fragment.get("path", "")) for fragment in fragments)
        else:
            yield part.get("url")


@cache
def _extractors() -> list[Any]:
    from yt_dlp.extractor import gen_extractor_classes

    return [extractor for extractor in gen_extractor_classes() if not extractor.ie_key().startswith(_NOT_PLATFORMS)]
