"""What the crawler has to know of YouTube's player, so that it plays in replay."""

import re
from urllib.parse import parse_qs, urlsplit

from ...model.filetypes import HTML_TYPES
from ...model.http import Response

CHUNK_SIZE = 10 << 20  # as yt-dlp asks for it. YouTube throttles a request for more

_SITE = r"https?://(?:[\w-]+\.)?youtube(?:-nocookie)?\.com/"
_EMBED = re.compile(_SITE + r"embed/([\w-]{11})(?=$|[/?#&])")
_FILE = re.compile(r"https?://[\w.-]+\.googlevideo\.com/videoplayback\?")


def replay_options(url: str, response: Response) -> dict[str, int] | None:
    """For WARC-JSON-Metadata. ReplayWeb.page then turns MediaSource off, as `youtube.js` did in the crawl."""
    return {"disableMSE": 1} if response.media_type in HTML_TYPES and re.match(_SITE, url) else None


def is_embed(url: str) -> bool:
    return bool(_EMBED.match(url))


def has_playlist(url: str) -> bool:
    return is_embed(url) and "list" in _query(url)


def as_yt_dlp_knows_it(url: str) -> str:
    """Of an embed with a playlist, yt-dlp would take only the list's names, and at youtube-nocookie.com nothing."""
    if not (embed := _EMBED.match(url)):
        return url
    if embed[1] == "videoseries":
        return url.replace("youtube-nocookie.com", "youtube.com", 1)
    return embed[0] if has_playlist(url) else url


def is_file(url: str) -> bool:
    """Whether it is a video's picture or sound, and not a piece of that."""
    return bool(_FILE.match(url)) and _query(url).keys().isdisjoint(("range", "sq"))


def playback_of(url: str) -> str | None:
    """What the files have in common that one player was given for one video."""
    return _query(url).get("id", [url])[0] if is_file(url) else None


def _query(url: str) -> dict[str, list[str]]:
    return parse_qs(urlsplit(url).query)
