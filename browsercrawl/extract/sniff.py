"""Quick questions about a response. They run on the event loop, so nothing here builds a tree."""

import re
from enum import Enum, auto

from ..model.filetypes import HTML_TYPES, PLAYLIST_TYPES, names_file
from ..model.http import Body, Response, header
from ..model.urls import extension_of, path_of
from .decoding import decoded
from .html.pagefind import ENTRY_FILE
from .limits import MAX_HTML_SIZE, MAX_SNIFF_SIZE, MAX_TAGS


class Format(Enum):
    HTML = auto()
    CSS = auto()
    SVG = auto()
    WEB_MANIFEST = auto()
    STREAM = auto()  # HLS, DASH or a plain M3U list
    VIMEO_PLAYLIST = auto()
    IIIF = auto()
    TILED_IMAGE = auto()  # Deep Zoom or Zoomify
    DEEP_ZOOM_JSON = auto()
    SEARCH_SCRIPT = auto()  # one that knows of Pagefind
    PAGEFIND_ENTRY = auto()
    PAGEFIND_META = auto()
    STYLED_XML = auto()  # XSLT too
    XML = auto()
    FEED = auto()
    JSON_FEED = auto()
    PDF = auto()
    OFFICE = auto()


_ONLY_LINKS = (Format.XML, Format.FEED, Format.JSON_FEED, Format.PDF, Format.OFFICE)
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
    "m3u": Format.STREAM,
    "m3u8": Format.STREAM,
    "mpd": Format.STREAM,
    "pdf": Format.PDF,
    "pf_meta": Format.PAGEFIND_META,
}
_OFFICE_TYPE = re.compile(r"officedocument|opendocument|msword|ms-word|ms-excel|ms-powerpoint|/rtf")
_OFFICE_EXTENSION = re.compile(r"(?:doc|dot|xls|xlt|ppt|pps|pot)[xm]?|od[tspg]|rtf")
_PLAIN_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream")
_MANIFEST_NAME = re.compile(r"manifest[^/]*$|/(?:site|app|pwa|webapp)\.json$", re.IGNORECASE)
_START_SIZE = 100_000
# What tells the formats of JSON and XML apart, which are served under any name. The first that fits holds.
_JSON_MARKS = {
    Format.IIIF: re.compile(rb"iiif(?:\.io\\?/api\\?/(?:image|presentation)|\\?/image-api)"),
    Format.DEEP_ZOOM_JSON: re.compile(rb"microsoft\.com\\?/deepzoom"),
    Format.JSON_FEED: re.compile(rb"jsonfeed\.org\\?/version"),
    Format.VIMEO_PLAYLIST: re.compile(rb'\A(?=.*?"clip_id"\s*:)(?=.*?"base_url"\s*:)', re.S),
    Format.WEB_MANIFEST: re.compile(rb'"(?:icons|screenshots)"\s*:\s*\[\s*\{'),
}
_ROOT = rb"\A(?:[^<]|<\?.*?\?>|<!--.*?-->|<![A-Z][^<>]*+>?)*+<(?:[\w.-]+:)?"
_XML_MARKS = {
    Format.TILED_IMAGE: re.compile(_ROOT + rb"(?:IMAGE_PROPERTIES|Image\s[^>]*TileSize)", re.S),
    Format.STREAM: re.compile(_ROOT + rb"MPD\s", re.S),
    Format.FEED: re.compile(_ROOT + rb"(?:rss[\s>]|feed[\s>]|RDF\s[^>]*purl\.org/rss)", re.S),
    Format.STYLED_XML: re.compile(rb"<\?xml-stylesheet|w3\.org/1999/XSL/Transform"),
    Format.XML: re.compile(rb"<\?xml"),
}
# Tiles, by which a viewer shows that it has been told of an image in the page's own script.
_ZOOMIFY_TILE = re.compile(r"(.*/)TileGroup\d+/\d+-\d+-\d+\.\w+")
_DEEP_ZOOM_TILE = re.compile(r"(.*)_files/\d\d?/\d+_\d+\.\w+")
_IIIF_TILE = re.compile(r"(.*/)(\d{1,9}),(\d{1,9}),([1-9]\d{0,8}),\4/(\d{1,9}),(?:\5)?/0/(?:default|native)\.\w+")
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
    """False if the markup holds nothing that could run or load another document, or more tags than are read."""
    data, problem = decoded(response, body, MAX_SNIFF_SIZE)
    if problem:
        return decoded(response, body, MAX_HTML_SIZE).data.count(b"<") <= MAX_TAGS
    if b"\0" in data or b"\x1b" in data:  # in UTF-16 and ISO-2022, tags are not plain bytes
        return True
    data = data.lower()
    return bool(_ACTIVE_TAG.search(data) or b"javascript:" in data or _HANDLER.search(data))


def refers_to_others(url: str, response: Response) -> bool:
    """Whether, by its head alone, an embed may name further resources."""
    if declared := _declared_format(url, response):
        return declared not in _ONLY_LINKS
    return response.media_type.endswith(("json", "xml", "xsl")) or extension_of(url) in ("json", "xml", "dzi")


def names_resources(url: str, response: Response, body: Body) -> bool:
    """Whether an embed is worth reading. Its links would not be followed."""
    return format_of(url, response, body) not in (None, *_ONLY_LINKS)


def format_of(url: str, response: Response, body: Body) -> Format | None:
    """By media type, else by name, since servers often mislabel these, else by content. An error page is none."""
    if not 200 <= response.status < 300:
        return None
    if declared := _declared_format(url, response):
        return declared
    media_type, extension = response.media_type, extension_of(url)
    if media_type.endswith("script") or extension in ("js", "mjs"):
        if b"pagefind" in decoded(response, body, MAX_SNIFF_SIZE).data:
            return Format.SEARCH_SCRIPT
    elif by_content := _format_by_content(response, body):
        return by_content
    elif (extension == "json" or media_type.endswith("json")) and _MANIFEST_NAME.search(path_of(url)):
        return Format.WEB_MANIFEST
    return None


def manifest_of_tile(url: str) -> str | None:
    """Where the description of a zoomable image usually is. A viewer that is set up by script never asks for it."""
    address, mark, query = url.partition("?")
    if tile := _ZOOMIFY_TILE.fullmatch(address):
        return f"{tile[1]}ImageProperties.xml"
    if tile := _DEEP_ZOOM_TILE.fullmatch(address):
        return f"{tile[1]}.dzi{mark}{query}"
    if tile := _IIIF_TILE.fullmatch(address):
        x, y, side, size = map(int, tile.groups()[1:])
        is_halved = size and side % size == 0 and (side // size).bit_count() == 1
        if x % side == y % side == 0 and is_halved:  # and so no mere crop
            return f"{tile[1]}info.json"
    return None


def _declared_format(url: str, response: Response) -> Format | None:
    media_type, extension = response.media_type, extension_of(url)
    if known := _BY_TYPE.get(media_type) or _BY_EXTENSION.get(extension):
        return known
    if media_type in HTML_TYPES:
        # A page sent in place of a missing image would name that image's neighbours, and so on without end.
        return None if names_file(url) or extension in ("js", "json", "dzi", "woff", "woff2", "ttf") else Format.HTML
    if path_of(url).endswith(f"/{ENTRY_FILE}"):
        return Format.PAGEFIND_ENTRY
    return Format.OFFICE if _OFFICE_TYPE.search(media_type) or _OFFICE_EXTENSION.fullmatch(extension) else None


def _format_by_content(response: Response, body: Body) -> Format | None:
    media_type = response.media_type
    is_xml = media_type.endswith(("xml", "xsl"))
    if not (is_xml or media_type.endswith("json") or media_type in _PLAIN_TYPES):
        return None
    start = decoded(response, body, _START_SIZE).data
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        start = start.decode("utf-16", "replace").encode()
    start = start.lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith(b"#EXTM3U"):
        return Format.STREAM
    if start.startswith(b"{"):
        return next((format for format, mark in _JSON_MARKS.items() if mark.search(start)), None)
    if start.startswith(b"<"):
        plain = Format.XML if is_xml else None
        return next((format for format, mark in _XML_MARKS.items() if mark.search(start)), plain)
    return None
