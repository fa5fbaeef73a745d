"""What a file that is not a page refers to."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..model.http import Body, Response, header
from ..model.urls import extension_of
from .decoding import decoded, html_text
from .files.feeds import read_feed, read_json_feed
from .files.lenient_xml import BadXml, name_of, xml_root
from .files.office_links import read_office
from .files.xml_links import read_xml, style_sheets
from .found import Found, Place, References
from .html import pagefind
from .html.css import css_urls
from .html.document import parse, xml_as_html
from .html.markup import read_markup
from .images.iiif import read_iiif
from .images.pyramids import read_deep_zoom, read_deep_zoom_json, read_zoomify
from .limits import MAX_CSS_SIZE, MAX_DOCUMENT_SIZE, MAX_HTML_SIZE, MAX_MANIFEST_SIZE, MAX_RESOURCES, MAX_SET_SIZE
from .media import vimeo
from .media.m3u import read_m3u
from .sniff import Format, format_of
from .study import read_source

__all__ = ["References", "references_in"]

_ENTITY = re.compile(rb"<!ENTITY[^<>]*+>")  # XSLT often declares a few; their uses are then read as text
_SETS = (Format.IIIF, Format.TILED_IMAGE, Format.DEEP_ZOOM_JSON, Format.PAGEFIND_ENTRY, Format.PAGEFIND_META)
_STREAMS = (Format.STREAM, Format.VIMEO_PLAYLIST)
_SIZE_LIMITS = {Format.CSS: MAX_CSS_SIZE, Format.SVG: MAX_HTML_SIZE, Format.OFFICE: MAX_DOCUMENT_SIZE}


def references_in(url: str, response: Response, body: Body, max_height: int) -> References:
    """The resources and links of anything that has a `Format`. A frame's HTML gives only its resources."""
    format = format_of(url, response, body)
    found = Found(url, MAX_SET_SIZE if format in _SETS else MAX_RESOURCES)
    if format is Format.HTML:
        read_source(url, response, body, found)
        return References(found.references().resources, incomplete=found.incomplete)
    if format is Format.PDF:
        from .files.pdf import read_pdf

        read_pdf(url, response, body, found)
    elif format:
        data, problem = decoded(response, body, _SIZE_LIMITS.get(format, MAX_MANIFEST_SIZE))
        if format in _STREAMS:
            stream = References(incomplete=problem) if problem else _stream(format, url, response, data, max_height)
            return replace(stream, is_set=True)
        found.fell_short(problem)
        _read(format, url, response, data, found)
    return replace(found.references(), is_set=format in _SETS)


def _read(format: Format, url: str, response: Response, data: bytes, found: Found) -> None:
    place = Place(url)
    match format:
        case Format.CSS:
            _style_sheet(url, response, data, found)
        case Format.SVG:
            _, svg = html_text(response, data)
            found.resources(style_sheets(svg), place)
            if response.media_type != "text/html":
                read_markup(parse(xml_as_html(svg), url), place, found)
        case Format.FEED:
            found.resources(style_sheets(html_text(response, data)[1]), place)
            read_feed(url, data, header(response.headers, "content-type"), found)
        case Format.XML | Format.STYLED_XML | Format.TILED_IMAGE:
            found.resources(style_sheets(html_text(response, data)[1]), place)
            _xml(url, data, found)
        case Format.OFFICE:
            read_office(url, data, found)
        case Format.SEARCH_SCRIPT:
            found.resources(pagefind.entry_files_of_script(data.decode("latin-1"), url), place)
        case Format.PAGEFIND_META:
            pagefind.read_meta(url, data, found)
        case _:
            try:
                _JSON_READERS[format](url, json.loads(data), found)
            except (json.JSONDecodeError, UnicodeError, RecursionError):
                return  # a browser loads nothing from it either


def _stream(format: Format, url: str, response: Response, data: bytes, max_height: int) -> References:
    if format is Format.VIMEO_PLAYLIST:
        return vimeo.read_playlist(url, data, max_height)
    text = data.decode("utf-8-sig", "replace").lstrip()
    if text.startswith("#") and "#EXT-X-" in text:  # HLS requires such a tag in every playlist
        from .media.hls import read_hls

        return read_hls(url, text, max_height)
    if text.startswith("#") or (extension_of(url) == "m3u" and not text.startswith("<")):
        return read_m3u(url, text)
    from .media.dash import read_dash

    return read_dash(url, data, max_height, header(response.headers, "date"))


def _style_sheet(url: str, response: Response, data: bytes, found: Found) -> None:
    from tinycss2.bytes import decode_stylesheet_bytes
    from w3lib.encoding import http_content_type_encoding

    css, encoding = decode_stylesheet_bytes(data, http_content_type_encoding(header(response.headers, "content-type")))
    found.resources(css_urls(css), Place(url, encoding.codec_info.name))


def _xml(url: str, data: bytes, found: Found) -> None:
    try:
        root = xml_root(_ENTITY.sub(b"", data))
    except BadXml as problem:
        found.fell_short(str(problem))
        return
    if root is None:
        return
    if name_of(root) == "IMAGE_PROPERTIES":
        read_zoomify(url, root, found)
    elif name_of(root) == "Image" and root.get("TileSize"):
        read_deep_zoom(url, root, found)
    else:
        read_xml(root, Place(url), found)


def _web_manifest(url: str, manifest: object, found: Found) -> None:
    found.resources(_manifest_images(manifest), Place(url))


def _manifest_images(member: object) -> Iterator[str]:
    if isinstance(member, dict):
        for key in "icons", "screenshots", "shortcuts":
            for entry in member[key] if isinstance(member.get(key), list) else ():
                if isinstance(entry, dict) and isinstance(entry.get("src"), str):
                    yield entry["src"]
                yield from _manifest_images(entry)


_JSON_READERS: dict[Format, Callable[[str, object, Found], None]] = {
    Format.WEB_MANIFEST: _web_manifest,
    Format.IIIF: read_iiif,
    Format.DEEP_ZOOM_JSON: read_deep_zoom_json,
    Format.JSON_FEED: read_json_feed,
    Format.PAGEFIND_ENTRY: pagefind.read_entry,
}
