"""A cheap first guess at which URLs are a video platform's. yt-dlp has the last word."""

import re

from ..model.urls import host_and_parents, host_of

_PLATFORMS = frozenset(
    {"youtube.com", "youtube-nocookie.com", "youtu.be", "vimeo.com", "dailymotion.com", "dai.ly", "twitch.tv"}
    | {"soundcloud.com", "mixcloud.com", "bandcamp.com", "tiktok.com", "streamable.com", "rumble.com", "bilibili.com"}
    | {"brightcove.net", "wistia.com", "wistia.net", "kaltura.com", "jwplayer.com", "jwplatform.com", "vidyard.com"}
    | {"loom.com", "panopto.com", "panopto.eu", "odysee.com", "rutube.ru", "nicovideo.jp", "cloudflarestream.com"}
)
_PLAYER = re.compile(r"(?<![a-z])(?:embed|player|videos?|watch|reels?)(?![a-z])", re.IGNORECASE)


def players_among(page: str, page_plays: bool, frames: list[str]) -> list[str]:
    """`page_plays` says that the page's own markup announces audio or video."""
    own = [page] if page_plays or _on_platform(page) else []
    return list(dict.fromkeys(own + [url for url in frames if _on_platform(url) or _PLAYER.search(url)]))


def _on_platform(url: str) -> bool:
    return not _PLATFORMS.isdisjoint(host_and_parents(host_of(url)))
