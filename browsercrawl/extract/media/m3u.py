"""Plain M3U playlists, such as an album's. They begin as HLS playlists do, but list whole recordings."""

from ...model.filetypes import names_media
from ...model.urls import extension_of
from ..found import Found, Place, References


def read_m3u(url: str, text: str) -> References:
    """An entry that names no file is only a link, since a list of stations may have thousands that never end."""
    found, place = Found(url), Place(url)
    for line in map(str.strip, text.splitlines()):
        if not line or line.startswith("#") or not (entry := found.resolve(line, place)):
            continue
        if names_media(entry) and extension_of(entry) not in ("m3u8", "mpd"):
            found.resource(entry, place)
        else:
            found.link(entry, place)
    return found.references()
