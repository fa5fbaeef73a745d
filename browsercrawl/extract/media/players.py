"""A cheap first guess at which URLs are a video platform's. yt-dlp has the last word."""

import re

from ...model.filetypes import names_file
from ...model.urls import host_and_parents, host_of

_VIDEO_SITES = frozenset(
    {"youtube.com", "youtube-nocookie.com", "youtu.be", "vimeo.com", "dailymotion.com", "dai.ly", "twitch.tv"}
    | {"soundcloud.com", "mixcloud.com", "bandcamp.com", "tiktok.com", "streamable.com", "rumble.com", "bilibili.com"}
    | {"brightcove.net", "wistia.com", "wistia.net", "kaltura.com", "jwplayer.com", "jwplatform.com", "vidyard.com"}
    | {"loom.com", "panopto.com", "panopto.eu", "odysee.com", "rutube.ru", "nicovideo.jp", "cloudflarestream.com"}
)
_PLAYER = re.compile(r"(?<![a-z])(?:embed|player|videos?|watch|reels?)(?![a-z])", re.IGNORECASE)
_MAP = re.compile(r"maps?\b|/calendar/|/forms/")  # these are called embeds too


def players_among(page: str, page_plays: bool, frames: list[str]) -> list[str]:
    """`page_plays` says that the page has a script-fed player, or announces one."""
    players = [page] if _on_video_site(page) or (page_plays and _PLAYER.search(page)) else []
    for url in frames:
        if _on_video_site(url) or (host_of(url) != host_of(page) and _PLAYER.search(url) and not _MAP.search(url)):
            players.append(url)
    return [url for url in dict.fromkeys(players) if not names_file(url)]


def _on_video_site(url: str) -> bool:
    return not _VIDEO_SITES.isdisjoint(host_and_parents(host_of(url)))
