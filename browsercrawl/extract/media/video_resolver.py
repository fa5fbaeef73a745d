"""Finding the media behind a video platform's page or player, through yt-dlp."""

import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ...model.judgement import Resource
from ...model.reasons import Code
from ...model.urls import origin_of
from ..found import Found, Place
from ..limits import MAX_SEGMENTS
from . import youtube

MAX_VIDEOS = 10  # that one page holds itself; those of a channel or playlist have pages of their own
SOCKET_TIMEOUT_SECONDS = 20
# These take any URL, or only explain why a site is not supported.
_NOT_VIDEO_SITES = ("Generic", "Known", "CommonMistakes", "UnicodeBOM", "YoutubeTruncated")
# yt-dlp has no type of error for this. These are its words, and YouTube's, whom it asks in English.
_BOT_CHECK = re.compile(r"not a bot|captcha|rate-limited|TLS fingerprint|IP may be blocked|HTTP Error 429", re.I)
_ADVICE = re.compile(r"\s*(?:Use --cookies|It is recommended|Install a required|; please report this issue).*")
_DESCRIBING = ("id", "title", "description", "uploader", "upload_date", "duration", "license", "webpage_url")
_DESCRIBING_A_FILE = ("url", "manifest_url", "ext", "vcodec", "acodec", "width", "height", "language")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Video:
    """What one player holds, which may be several recordings."""

    resources: list[Resource] = field(default_factory=list)
    available_at: float = 0  # by the epoch. Until then, its files are refused
    description: bytes = b""  # as JSON
    incomplete: str | None = None


class VideoUnresolved(Exception):
    """A platform's extractor claimed the URL but found no media."""

    def __init__(self, code: Code, said: str) -> None:
        super().__init__(code, said)
        self.code = code
        self.said = said


def resolve_video(url: str, proxy_url: str, user_agent: str, max_height: int, page: str) -> Video:
    """The media of a player in `page`, with subtitles and thumbnail; nothing if no platform's extractor claims the URL.

    Blocks, and sends everything through `proxy_url`, whose certificate is not checked.
    """
    asked = youtube.as_yt_dlp_knows_it(url)
    if not (extractor := next((each for each in _extractors() if each.suitable(asked)), None)):
        return Video()
    from yt_dlp import YoutubeDL
    from yt_dlp.utils import smuggle_url

    # A video may be restricted to the sites that embed it. As in a browser, the platform learns only the origin.
    headers = {"User-Agent": user_agent}
    if page != url:
        headers["Referer"] = f"{origin_of(page)}/"
        if extractor.ie_key().startswith("Brightcove"):  # it makes an Origin header from this
            asked = smuggle_url(url, {"referrer": headers["Referer"]})
    try:
        with YoutubeDL(_options(proxy_url, headers, max_height)) as downloader:
            info = downloader.extract_info(asked, download=False) or {}
    except Exception as error:  # extractors break in every way when a platform changes
        raise _unresolved(error) from None
    video = media_in(info, url, is_embedded=page != url)
    return replace(video, incomplete=_lists_more(url)) if youtube.has_playlist(url) else video


def _options(proxy_url: str, headers: dict[str, str], max_height: int) -> dict[str, Any]:
    return {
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


def _unresolved(error: Exception) -> VideoUnresolved:
    """yt-dlp calls an error expected if the platform or the network is at fault, and not its own code."""
    said = str(error).removeprefix("ERROR: ").partition("\n")[0]
    if _BOT_CHECK.search(said):
        code = Code.VIDEO_BOT_CHECK
    else:
        code = Code.VIDEO_UNAVAILABLE if getattr(error.__context__, "expected", False) else Code.VIDEO_UNRESOLVED
    return VideoUnresolved(code, _ADVICE.sub("", said)[:300])


def media_in(info: dict[str, Any], url: str, *, is_embedded: bool) -> Video:
    """From yt-dlp's description of a video or a list. A list's own page links to the videos that it only names."""
    videos = [video for video in info.get("entries") or [info] if video]
    held = [video for video in videos if video.get("formats")]
    taken = held[:MAX_VIDEOS]
    is_short = len(videos if is_embedded and "entries" in info else held) > len(taken)
    return Video(
        resources=list(dict.fromkeys(resource for video in taken for resource in _resources(video, url))),
        available_at=max((each.get("available_at") or 0 for video in taken for each in _chosen(video)), default=0),
        description=json.dumps(list(map(_described, taken)), indent=1).encode(),
        incomplete=_lists_more(url) if is_short else None,
    )


def _lists_more(url: str) -> str:
    return f"the player at {url} lists more videos than were taken"


def _chosen(video: dict[str, Any]) -> list[dict[str, Any]]:
    return (video.get("requested_formats") or [video]) + _progressive(video["formats"])


def _described(video: dict[str, Any]) -> dict[str, object]:
    files = {each.get("url"): _stated(each, _DESCRIBING_A_FILE) for each in _chosen(video)}
    subtitles = {language: each.get("url") for language, each in (video.get("requested_subtitles") or {}).items()}
    return _stated(video, (*_DESCRIBING, "thumbnail")) | {"files": list(files.values()), "subtitles": subtitles}


def _stated(facts: dict[str, Any], names: tuple[str, ...]) -> dict[str, object]:
    return {name: facts[name] for name in names if facts.get(name) is not None}


def js_runtimes() -> dict[str, dict[str, str]]:
    """YouTube signs its URLs by script. yt-dlp runs that with the node that Playwright ships."""
    from playwright._impl._driver import compute_driver_executable

    return {"node": {"path": compute_driver_executable()[0]}}


def _resources(video: dict[str, Any], url: str) -> Iterator[Resource]:
    for format in _chosen(video):
        found = Found(url, MAX_SEGMENTS)
        found.resources(_media_urls(format), Place(url))
        if found.incomplete:
            raise VideoUnresolved(Code.PARTLY_READ, found.incomplete)
        headers = _own_headers(format) + _first_chunk(format)
        yield from (Resource(resource.url, True, url, headers) for resource in found.references().resources)
    found = Found(url)
    extras = [*(each.get("url") for each in (video.get("requested_subtitles") or {}).values()), video.get("thumbnail")]
    found.resources(filter(None, extras), Place(url))
    yield from (Resource(resource.url, True, url) for resource in found.references().resources)


def _own_headers(format: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """Those that an extractor set. The crawl keeps its one identity, and puts no credential in its queue."""
    from yt_dlp.utils.networking import std_headers

    return tuple(
        (name, str(value))
        for name, value in format.get("http_headers", {}).items()
        if value != std_headers.get(name) and name.lower() not in ("user-agent", "cookie", "authorization", "range")
    )


def _first_chunk(format: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """For a file that is to be asked for in ranges of one size."""
    size = format.get("downloader_options", {}).get("http_chunk_size")
    return (("Range", f"bytes=0-{size - 1}"),) if size and format.get("protocol") in ("http", "https") else ()


def _progressive(formats: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The best single file with picture and sound. It plays as it is, and replay makes some players ask for it."""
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

    return [extractor for extractor in gen_extractor_classes() if not extractor.ie_key().startswith(_NOT_VIDEO_SITES)]
