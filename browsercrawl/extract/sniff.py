"""Quick questions about a response. They run on the event loop, so nothing here builds a tree."""

import re
from enum import Enum, auto

from ..model.filetypes import HTML_TYPES, PLAYLIST_TYPES, names_file
from ..model.http import Body, Response, header
from ..model.urls import extension_of, path_of
from .challenges import challenge_in
from .decoding import decoded
from .limits import MAX_SNIFF_SIZE

__all__ = ["Format", "challenge_in", "format_of", "is_html", "is_web_manifest", "needs_browser", "refers_to_others"]


class Format(Enum):
    HTML = auto()
    CSS = auto()
    SVG = auto()
    WEB_MANIFEST = auto()
    STREAM = auto()  # HLS or DASH
    PDF = auto()


_BY_TYPE = {
    "text/css": Format.CSS,
    "image/svg+xml": Format.SVG,
    "application/manifest+json": Format.WEB_MANIFEST,
    "application/pdf": Format.PDF,
    "application/x-pdf": Format.PDF,
    "video/vnd.mpeg.dash.mpd": Format.STREAM,
} | dict.fromkeys(PLAYLIST_TYPES, Format.STREAM)
_BY_EXTENSION = {
    "css": Format.CSS,
    "svg": Format.SVG,
    "webmanifest": Format.WEB_MANIFEST,
    "m3u8": Format.STREAM,
    "mpd": Format.STREAM,
    "pdf": Format.PDF,
}
_MANIFEST_NAME = re.compile(r"manifest[^/]*$|/(?:site|app|pwa|webapp)\.json$", re.IGNORECASE)
_MANIFEST_IMAGES = re.compile(rb'"(?:icons|screenshots)"\s*:\s*\[\s*\{')
_LARGEST_SNIFFED_MANIFEST = 100_000
_PLAIN_TYPES = ("", "text/plain", "application/octet-stream")
_UNKNOWN_TYPES = ("unknown/unknown", "application/unknown", "*/*")
# The tags by which the MIME Sniffing standard knows HTML.
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title"
    rb"|b|body|br|p)[\s>])",
    re.IGNORECASE,
)
_ACTIVE_TAG = re.compile(
    rb"<(?:[\w.-]{1,40}:)?(?:script(?!\s+type=[\"']?application/ld\+json[\"'\s>])|i?frame|fencedframe|object|embed|applet"
    rb"|\?xml-stylesheet|!entity)"
)
_HANDLER = re.compile(rb"on(?<=[\s\"'/]on)[a-z]{3,40}\s*=")


def is_html(response: Response, body: Body) -> bool:
    """Whether a browser would show the response as a page."""
    disposition = header(response.headers, "content-disposition").partition(";")[0].strip().lower()
    if disposition not in ("", "inline") and "=" not in disposition:
        return False
    media_type = response.media_type.rpartition(",")[2].strip()
    if "/" in media_type and media_type not in _UNKNOWN_TYPES:
        return media_type in HTML_TYPES
    return bool(_HTML_START.match(decoded(response, body, 1024).data))


def needs_browser(response: Response, body: Body) -> bool:
    """False only if the markup holds nothing that could run or load another document."""
    if body.size > MAX_SNIFF_SIZE:
        return True
    data, problem = decoded(response, body, MAX_SNIFF_SIZE)
    if problem or b"\0" in data or b"\x1b" in data:  # in UTF-16 and ISO-2022, tags are not plain bytes
        return True
    data = data.lower()
    return bool(_ACTIVE_TAG.search(data) or b"javascript:" in data or _HANDLER.search(data))


def refers_to_others(url: str, response: Response) -> bool:
    """Whether an embed can name further resources."""
    return format_of(url, response) not in (None, Format.PDF)


def is_web_manifest(response: Response, body: Body) -> bool:
    """By its content, since a manifest may be served as plain JSON or text under any name."""
    is_plain = response.media_type.endswith("json") or response.media_type in _PLAIN_TYPES
    if not is_plain or body.size > _LARGEST_SNIFFED_MANIFEST:
        return False
    data = decoded(response, body, _LARGEST_SNIFFED_MANIFEST).data
    return data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and bool(_MANIFEST_IMAGES.search(data))


def format_of(url: str, response: Response) -> Format | None:
    """By media type, else by name, since servers often mislabel these. An error page is none of them."""
    if not 200 <= response.status < 300:
        return None
    media_type, extension = response.media_type, extension_of(url)
    if known := _BY_TYPE.get(media_type) or _BY_EXTENSION.get(extension):
        return known
    if media_type in HTML_TYPES:
        # A page sent in place of a missing image would name that image's neighbours, and so on without end.
        return None if names_file(url) or extension in ("js", "woff", "woff2", "ttf") else Format.HTML
    if (extension == "json" or media_type.endswith("json")) and _MANIFEST_NAME.search(path_of(url)):
        return Format.WEB_MANIFEST
    return None
