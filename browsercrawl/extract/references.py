"""What a file that is not a page refers to."""

import json
import re
from collections.abc import Iterator

from ..model.http import Body, Response, header
from .css import css_urls
from .decoding import decoded, html_text
from .document import parse, xml_as_html
from .found import Found, Place, References
from .limits import MAX_CSS_SIZE, MAX_HTML_SIZE, MAX_MANIFEST_SIZE
from .markup import read_markup
from .sniff import Format, format_of, is_web_manifest
from .study import read_source

__all__ = ["References", "references_in"]

_XML_STYLESHEET = re.compile(r"""<\?xml-stylesheet[^<>]{0,200}?href=["']([^"'<>]*)""")


def references_in(url: str, response: Response, body: Body, max_height: int) -> References:
    """The resources of CSS, a web manifest, SVG, a frame's HTML, HLS or DASH, and the links of SVG and PDF."""
    found = Found(url)
    match format_of(url, response):
        case Format.HTML:
            read_source(url, response, body, found)
            return References(found.references().resources, incomplete=found.incomplete)
        case Format.STREAM:
            return _stream(url, response, body, max_height)
        case Format.CSS:
            _style_sheet(url, response, body, found)
        case Format.SVG:
            _drawing(url, response, body, found)
        case Format.WEB_MANIFEST:
            _web_manifest(url, response, body, found)
        case Format.PDF:
            from .pdf import read_pdf  # slow to import, like the stream readers

            read_pdf(url, response, body, found)
        case None if is_web_manifest(response, body):
            _web_manifest(url, response, body, found)
    return found.references()


def _stream(url: str, response: Response, body: Body, max_height: int) -> References:
    data, problem = decoded(response, body, MAX_MANIFEST_SIZE)
    if problem:
        return References(incomplete=problem)
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"#"):
        from .hls import read_hls

        return read_hls(url, data.decode("utf-8-sig", "replace"), max_height)
    from .dash import read_dash

    return read_dash(url, data, max_height, header(response.headers, "date"))


def _style_sheet(url: str, response: Response, body: Body, found: Found) -> None:
    from tinycss2.bytes import decode_stylesheet_bytes
    from w3lib.encoding import http_content_type_encoding

    data, problem = decoded(response, body, MAX_CSS_SIZE)
    found.fell_short(problem)
    css, encoding = decode_stylesheet_bytes(data, http_content_type_encoding(header(response.headers, "content-type")))
    place = Place(url, encoding.codec_info.name)
    for reference in css_urls(css):
        found.resource(reference, place)


def _drawing(url: str, response: Response, body: Body, found: Found) -> None:
    data, problem = decoded(response, body, MAX_HTML_SIZE)
    found.fell_short(problem)
    _, svg = html_text(response, data)
    for reference in _XML_STYLESHEET.findall(svg):
        found.resource(reference.replace("&amp;", "&"), Place(url))
    if response.media_type != "text/html":
        read_markup(parse(xml_as_html(svg), url), Place(url), found)


def _web_manifest(url: str, response: Response, body: Body, found: Found) -> None:
    data, problem = decoded(response, body, MAX_MANIFEST_SIZE)
    found.fell_short(problem)
    try:
        for reference in _manifest_images(json.loads(data)):
            found.resource(reference, Place(url))
    except (ValueError, RecursionError):
        return  # a browser loads nothing from it either


def _manifest_images(member: object) -> Iterator[str]:
    if isinstance(member, dict):
        for key in "icons", "screenshots", "shortcuts":
            for entry in member[key] if isinstance(member.get(key), list) else ():
                if isinstance(entry, dict) and isinstance(entry.get("src"), str):
                    yield entry["src"]
                yield from _manifest_images(entry)
