"""Finding the media behind a video platform's page or player, through yt-dlp."""

import logging
from collections.abc import Iterator
from functools import cache
from typing import Any

from ..model.judgement import Resource
from ..model.urls import origin_of
from .found import Found, Place, References
from .limits import MAX_SEGMENTS

MAX_VIDEOS = 10  # that one page holds itself; those of a channel or playlist have pages of their own
SOCKET_TIMEOUT_SECONDS = 20
# These take any URL, or only explain why a site is not supported.
_NOT_PLATFORMS = ("Generic", "Known", "CommonMistakes", "UnicodeBOM", "YoutubeTruncated")

log = logging.getLogger(__name__)


class VideoUnresolved(Exception):
    """A platform's extractor claimed the URL but found no media. The message says why."""


def resolve_video(url: str, proxy_url: str, user_agent: str, max_height: int, page: str) -> References:
    """The media of a player in `page`, with subtitles and thumbnail; nothing if no platform's extractor claims the URL.

    Blocks, and sends everything through `proxy_url`, whose certificate is not checked.
    """
    if not (extractor := next((each for each in _extractors() if each.suitable(url)), None)):
        return References()
    from yt_dlp import YoutubeDL
    from yt_dlp.utils import smuggle_url

    # A video may be restricted to the sites that embed it. As in a browser, the platform learns only the origin.
    headers, asked = {"User-Agent": user_agent}, url
    if page != url:
        headers["Referer"] = f"{origin_of(page)}/"
        if extractor.ie_key().startswith("Brightcove"):  # it makes an Origin header from this
            asked = smuggle_url(url, {"referrer": headers["Referer"]})
    options = {
        "proxy": proxy_url,
        "nocheckcertificate": True,
        "http_headers": headers,
        "js_runtimes": js_runtimes(),
        "socket_timeout": SOCKET_TIMEOUT_SECONDS,
        "allowed_extractors": ["default", "-generic"],
        "format": "bv*+ba/b",
        "format_sort": [f"height:{max_height}", "vcodec:h264", "acodec:aac"],  # what every browser replays
        "check_formats": False,
        "noplaylist": True,
        "extract_flat": "in_playlist",
        "playlistend": MAX_VIDEOS + 1,  # to learn whether any are left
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
            info = downloader.extract_info(asked, download=False) or {}
    except Exception as error:  # extractors break in every way when a platform changes
        raise VideoUnresolved(str(error).removeprefix("ERROR: ").partition("\n")[0][:300]) from None
    return media_in(info, url, is_embedded=page != url)


def media_in(info: dict[str, Any], url: str, *, is_embedded: bool) -> References:
    """From yt-dlp's description of a video or a list. A list's own page links to the videos that it only names."""
    videos = [video for video in info.get("entries") or [info] if video]
    held = [video for video in videos if video.get("formats")]
    resources = [resource for video in held[:MAX_VIDEOS] for resource in _resources(video, url)]
    is_short = len(videos if is_embedded and "entries" in info else held) > len(held[:MAX_VIDEOS])
    problem = f"the player at {url} lists more videos than were taken" if is_short else None
    return References(resources=list(dict.fromkeys(resources)), incomplete=problem)


def js_runtimes() -> dict[str, dict[str, str]]:
    """YouTube signs its URLs by script. yt-dlp runs that with the node that Playwright ships."""
    from playwright._impl._driver import compute_driver_executable

    return {"node": {"path": compute_driver_executable()[0]}}


def _resources(video: dict[str, Any], url: str) -> Iterator[Resource]:
    for format in (video.get("requested_formats") or [video]) + _progressive(video["formats"]):
        found = Found(url, MAX_SEGMENTS)
        found.resources(_media_urls(format), Place(url))
        if found.incomplete:
            raise VideoUnresolved(found.incomplete)
        headers = _own_headers(format)
        yield from (Resource(resource.url, True, url, headers) for resource in found.references().resources)
    found = Found(url)
    extras = [*(each.get("url") for each in (video.get("requested_subtitles") or {}).values()), video.get("thumbnail")]
    found.resources(filter(None, extras), Place(url))
    yield from (resource._replace(referer=url) for resource in found.references().resources)


def _own_headers(format: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """Those that an extractor set. The crawl keeps its one identity, and puts no credential in its queue."""
    from yt_dlp.utils.networking import std_headers

    return tuple(
        (name, str(value))
        for name, value in format.get("http_headers", {}).items()
        if value != std_headers.get(name) and name.lower() not in ("user-agent", "cookie", "authorization", "range")
    )


def _progressive(formats: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The best single file with picture and sound. Replay tools make players ask for one in place of a stream."""
    whole = (each for each in formats if "none" not in (each.get("vcodec"), each.get("acodec")))
    files = [each for each in whole if each.get("protocol") in ("http", "https") and not each.get("has_drm")]
    return files[-1:]  # yt-dlp has sorted them, the worst first


def _media_urls(format: dict[str, Any]) -> Iterator[str]:
    yield format.get("manifest_url") or ""
    if isinstance(fragments := format.get("fragments"), list):
        base = Place(format.get("fragment_base_url") or format["url"])
        yield from (fragment.get("url") or base.resolve(fragment.get("path", "")) or "" for fragment in fragments)
    else:
        yield format.get("url") or ""


@cache
def _extractors() -> list[Any]:
    from yt_dlp.extractor import gen_extractor_classes

    return [extractor for extractor in gen_extractor_classes() if not extractor.ie_key().startswith(_NOT_PLATFORMS)]
