"""Parsing HTML at a bounded cost."""

import re
from collections import Counter
from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from ...model.urls import normalize
from ..decoding import too_large
from ..limits import MAX_HTML_SIZE, MAX_NESTING, MAX_TAGS

_CONTAINER = re.compile(
    r"<(/?)(div|span|section|article|aside|main|nav|header|footer|blockquote|center|figure|fieldset|details|address"
    r"|[uod]l|menu|table|template|object|marquee|label|pre|font|b|i|u|s|em|strong|small|big|su[bp]|tt|code|[a-z]++-[\w-]++)"
    r"(?=[\s>])",
    re.IGNORECASE,
)
_EMPTY_IN_XML = re.compile(r"<(script|style|title|textarea|iframe|noscript|template|a)(\s[^<>]*+(?<=/)|/)>")


@dataclass(frozen=True)
class Document:
    tree: LexborHTMLParser
    base: str
    problem: str | None  # the limit that it passed


def parse(html: str, url: str, *, follow_base: bool = True) -> Document:
    """As a browser with scripting would, so the content of <noscript> is left as text."""
    html, problem = _bounded(html)
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
    base = tree.css_first("base[href]:not(svg *,math *)") if follow_base else None
    return Document(tree, (base and normalize(base.attributes["href"] or "", url)) or url, problem)


def xml_as_html(xml: str) -> str:
    """XHTML or SVG, with the empty tags closed that would swallow the rest of an HTML document."""
    return _EMPTY_IN_XML.sub(lambda tag: f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", xml)


def _bounded(html: str) -> tuple[str, str | None]:
    problem = None
    if len(html) > MAX_HTML_SIZE:
        html, problem = html[:MAX_HTML_SIZE], too_large(MAX_HTML_SIZE)
    tags = html.count("<")
    if tags > MAX_TAGS:
        html = html[: -len(html.split("<", MAX_TAGS)[-1]) - 1]
        problem = f"it has more than the {MAX_TAGS:,} tags that are read"
    if tags > MAX_NESTING and _nests_too_deep(html):
        # An element that holds nothing keeps its attributes, so no URL is lost.
        html = _CONTAINER.sub(r"<\1wbr", html)
        problem = problem or f"its elements nest more than {MAX_NESTING:,} deep, so it was read without its structure"
    return html, problem


def _nests_too_deep(html: str) -> bool:
    still_open: Counter[str] = Counter()
    depth = 0
    for closing, name in _CONTAINER.findall(html):
        if not closing:
            still_open[name.lower()] += 1
            if (depth := depth + 1) > MAX_NESTING:
                return True
        elif still_open[name.lower()]:
            still_open[name.lower()] -= 1
            depth -= 1
    return False
