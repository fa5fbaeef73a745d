"""Sitemaps: XML, indexes, plain text and feeds, each also as a gzip file."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...model.http import Body, Response
from ...model.urls import normalize
from ..decoding import decoded, html_text, unpacked
from ..limits import MAX_SITEMAP_SIZE, MAX_SITEMAP_URLS
from .lenient_xml import BadXml, name_of, xml_events

MAX_ELEMENTS = 3_000_000
_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "RDF")
_MARKUP = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*+<")
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_LISTED_URL = re.compile(r"(?:^|(?<=\r))[ \t]*+(https?://[^\r\n]+)", re.MULTILINE | re.IGNORECASE)


@dataclass
class Sitemap:
    urls: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    problem: str | None = None
    is_prose: bool = False  # a text that has other lines besides URLs


def read_sitemap(url: str, response: Response, body: Body) -> Sitemap:
    """A page that was sent in place of a missing sitemap gives an empty one, with no problem."""
    data, problem = decoded(response, body, MAX_SITEMAP_SIZE)
    if not problem and data.startswith(b"\x1f\x8b"):
        data, problem = unpacked(io.BytesIO(data), "gzip", MAX_SITEMAP_SIZE)
    if problem:
        return Sitemap(problem=problem)
    if _MARKUP.match(data):
        if _HTML.search(data, 0, 1024) and not re.search(rb"<(?:urlset|sitemapindex|rss|feed)\b", data[:1024]):
            return Sitemap()
        entries, is_prose = _xml_entries(data), False
    else:
        text = html_text(response, data)[1]
        entries = ((line[1], False) for line in _LISTED_URL.finditer(text))
        is_prose = bool(_LISTED_URL.sub("", text).strip())
    pages: dict[str, None] = {}
    sitemaps: dict[str, None] = {}
    try:
        for count, (reference, is_sitemap) in enumerate(entries):
            if count == MAX_SITEMAP_URLS:
                problem = f"it has more than the {MAX_SITEMAP_URLS:,} URLs that are read"
                break
            if target := normalize(reference.strip(), url):
                (sitemaps if is_sitemap else pages)[target] = None
    except BadXml as error:
        problem = str(error)
    return Sitemap(list(pages), list(sitemaps), problem, is_prose)


def _xml_entries(data: bytes) -> Iterator[tuple[str, bool]]:
    """Each URL, and whether it is a further sitemap's."""
    path: list[str] = []
    for count, (event, element) in enumerate(xml_events(data)):
        if event == "start":
            path.append(name_of(element))
            if path[0] not in _ROOTS:
                return
            if count > 2 * MAX_ELEMENTS:
                raise BadXml(f"it has more than the {MAX_ELEMENTS:,} elements that are read")
            continue
        name = path.pop()
        parent = path[-1] if path else ""
        reference = None
        if name == "loc" and parent in ("url", "sitemap"):
            reference = element.text
        elif name == "link" and parent in ("url", "item", "entry"):  # in <url>, a translation
            reference = element.get("href") or element.text if element.get("rel", "alternate") == "alternate" else None
        if reference and reference.strip():
            yield reference, parent == "sitemap"
        element.clear()
        while path and element.getprevious() is not None:
            del element.getparent()[0]
