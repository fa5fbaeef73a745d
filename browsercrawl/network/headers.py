"""Request headers as Chromium would send them, for what is fetched without it."""

import re
from functools import lru_cache

from ..model.filetypes import AUDIO_VIDEO_EXTENSIONS
from ..model.http import Headers, header
from ..model.urls import extension_of, host_of, origin_of, schemeful_site_of, without_fragment

ACCEPT_ENCODING = "gzip, br"  # replay tools decode nothing else
# Without JPEG XL, which not every browser could replay.
_ACCEPT_DOCUMENT = (
    "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8,"
    "application/signed-exchange;v=b3;q=0.7"
)
_ACCEPT = {"image": "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8", "style": "text/css,*/*;q=0.1"}
_DESTINATIONS = {
    **dict.fromkeys(AUDIO_VIDEO_EXTENSIONS - {"m3u8", "mpd", "m4s"}, "video"),
    **dict.fromkeys(("aac", "flac", "m4a", "mp3", "oga", "ogg", "opus", "wav", "weba"), "audio"),
    **dict.fromkeys(("apng", "avif", "bmp", "gif", "ico", "jpeg", "jpg", "png", "svg", "webp"), "image"),
    **dict.fromkeys(("eot", "otf", "ttf", "woff", "woff2"), "font"),
    **{"css": "style", "js": "script", "mjs": "script", "vtt": "track", "webmanifest": "manifest"},
}
_MAX_REFERER = 4096
_SYSTEMS = {"Android": "Android", "Windows": "Windows", "Macintosh": "macOS"}
_LOOPBACK = re.compile(r"(.+\.)?localhost|127\.[\d.]+|::1")


def navigation_headers(url: str, user_agent: str, locale: str, referer: str | None) -> Headers:
    headers = [("Upgrade-Insecure-Requests", "1"), ("User-Agent", user_agent), ("Accept", _ACCEPT_DOCUMENT)]
    metadata = [("Sec-Fetch-Mode", "navigate"), ("Sec-Fetch-User", "?1"), ("Sec-Fetch-Dest", "document")]
    return _completed(headers, metadata, url, user_agent, locale, referer)


def embed_headers(url: str, user_agent: str, locale: str, referer: str | None) -> Headers:
    destination = _DESTINATIONS.get(extension_of(url), "empty")
    mode = "cors" if destination in ("empty", "font", "manifest") else "no-cors"
    headers = [("User-Agent", user_agent), ("Accept", _ACCEPT.get(destination, "*/*"))]
    metadata = [("Sec-Fetch-Mode", mode), ("Sec-Fetch-Dest", destination)]
    return _completed(headers, metadata, url, user_agent, locale, referer)


def with_identity(headers: Headers, user_agent: str, locale: str) -> Headers:
    """A tab's headers, with the user agent, client hints and language that every request of the crawl has.

    Chromium leaves ours out for a service worker's script. A language that the page's script chose stays.
    """
    hints = dict(_client_hints(user_agent))
    kept = []
    for name, value in headers:
        lowered = name.lower()
        if lowered == "user-agent":
            kept.append((name, user_agent))
        elif lowered == "accept-language" and value == locale:
            kept.append((name, _languages(locale)))
        elif lowered in hints:
            kept.append((name, hints[lowered]))
        elif not lowered.startswith("sec-ch-ua"):
            kept.append((name, value))
    if not header(headers, "accept-language"):
        kept.append(("Accept-Language", _languages(locale)))
    return tuple(kept)


def narrowed_encodings(offered: str) -> str:
    """An Accept-Encoding value without the codings that an archive could not replay."""
    parts = [part.strip() for part in offered.split(",")]
    kept = [part for part in parts if part.partition(";")[0] in ("gzip", "br", "identity") or part == "*;q=0"]
    return ", ".join(kept) or "identity"


def is_trustworthy(url: str) -> bool:
    """Whether browsers treat the URL as secure."""
    return url.startswith("https:") or bool(_LOOPBACK.fullmatch(host_of(url)))


def _completed(
    headers: list[tuple[str, str]],
    metadata: list[tuple[str, str]],
    url: str,
    user_agent: str,
    locale: str,
    referer: str | None,
) -> Headers:
    secure = is_trustworthy(url)
    if secure:
        headers = [*_client_hints(user_agent), *headers, ("Sec-Fetch-Site", _relation(url, referer)), *metadata]
    if referer and (secure or not referer.startswith("https:")):  # the policy strict-origin-when-cross-origin
        whole = origin_of(url) == origin_of(referer) and len(referer) <= _MAX_REFERER
        headers.append(("Referer", without_fragment(referer) if whole else f"{origin_of(referer)}/"))
    return (
        *headers,
        ("Accept-Encoding", ACCEPT_ENCODING if secure else "gzip"),
        ("Accept-Language", _languages(locale)),
    )


def _languages(locale: str) -> str:
    language = locale.partition("-")[0]
    return f"{locale},{language};q=0.9" if language != locale else locale


def _relation(url: str, referer: str | None) -> str:
    if not referer:
        return "none"
    if origin_of(url) == origin_of(referer):
        return "same-origin"
    return "same-site" if schemeful_site_of(url) == schemeful_site_of(referer) else "cross-site"


@lru_cache(maxsize=8)
def _client_hints(user_agent: str) -> Headers:
    if not (version := re.search(r"Chrome/(\d+)", user_agent)):
        return ()
    platform = next((name for word, name in _SYSTEMS.items() if word in user_agent), "Linux")
    headless = f', "HeadlessChrome";v="{version[1]}"' if "HeadlessChrome" in user_agent else ""
    return (
        ("sec-ch-ua", f'"Not A(Brand";v="99", "Chromium";v="{version[1]}"{headless}'),
        ("sec-ch-ua-mobile", "?1" if "Mobile" in user_agent else "?0"),
        ("sec-ch-ua-platform", f'"{platform}"'),
    )
