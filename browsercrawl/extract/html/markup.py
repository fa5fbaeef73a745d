"""The links and resources in HTML and SVG markup, and in the headers that stand for markup."""

import re
from collections.abc import Mapping
from dataclasses import replace

from selectolax.lexbor import LexborNode

from ...model.filetypes import names_media
from ...model.http import Response
from ...model.judgement import Via
from ..found import Found, Place
from ..limits import MAX_INNER_DOCUMENTS
from .attributes import header_links, lazy_urls, parse_refresh, srcset_urls
from .css import css_urls
from .document import Document, parse
from .forms import read_forms
from .pagefind import entry_files_named

Attributes = Mapping[str, str | None]

_LOADED_RELATIONS = {"stylesheet", "manifest", "preload", "modulepreload", "prefetch", "image_src"}
_LINKED_RELATIONS = {"next", "prev", "previous", "first", "last", "canonical", "alternate"}
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/rdf+xml", "application/feed+json")
_LINKED_TYPES = ("", "text/html", "application/pdf", *_FEED_TYPES)
_META_IMAGE = re.compile(
    r"(?:og|twitter):image(?::url|:secure_url|:src)?|image|thumbnail(?:url)?|msapplication-(?:tileimage|\w+logo)"
)
_META_MEDIA = re.compile(r"og:(?:video|audio)(?::url|:secure_url)?|twitter:player(?::stream)?|(?:content|embed)url")
_SVG_LOADERS = {"image", "use", "feimage", "script", "font-face-uri", "pattern", "lineargradient", "radialgradient"}
_CSS_ATTRIBUTES = {"style", "fill", "stroke", "filter", "mask", "clip-path", "cursor"} | {
    f"marker-{end}" for end in ("start", "mid", "end")
}
_BACKGROUND_TAGS = {"body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "col", "colgroup", "marquee"}
_INERT_ATTRIBUTES = frozenset(
    {"class", "id", "name", "title", "alt", "type", "rel", "target", "role", "width", "height", "lang", "for", "value"}
    | {"content", "placeholder", "action", "formaction", "cite", "ping", "download", "accept", "sizes", "media", "d"}
    | {"points", "transform", "viewBox", "x", "y", "align", "valign", "integrity", "itemid", "itemtype", "about"}
    | {"resource", "srcdoc", "imagesrcset", "data", "usemap", "longdesc", "codebase"}
)
_BINDINGS = ("on", "aria-", "xmlns", ":", "@", "v-", "x-", "[", "(", "#", "*")  # values that are code or prose
_PAGE_ATTRIBUTES = ("data-href", "data-link")
_RAW_MARKUP = ("noscript", "noframes", "noembed")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_TEMPLATE_TYPES = re.compile(r"text/(?:html|.*template)", re.IGNORECASE)


def read_headers(response: Response, place: Place, found: Found) -> None:
    for name, value in response.headers:
        if name.lower() == "link":
            for attributes in header_links(value):
                _relation(attributes, place, found)
        elif name.lower() == "refresh":
            _refresh(value, place, found)


def read_markup(document: Document, place: Place, found: Found, depth: int = 0) -> None:
    found.fell_short(document.problem)
    if root := document.tree.root:
        place = replace(place, base=document.base)
        _Reader(place, found, depth).read(root)
        read_forms(root, place, found)


class _Reader:
    def __init__(self, place: Place, found: Found, depth: int) -> None:
        self.place, self.found, self.depth = place, found, depth

    def read(self, root: LexborNode) -> None:
        for node in root.traverse():
            if not node.is_element_node:
                continue
            tag = (node.tag or "").lower().rpartition(":")[2]
            attributes = node.attributes
            for name, value in attributes.items():
                if value and name not in _INERT_ATTRIBUTES:
                    self._attribute(node, tag, name, value)
            if reader := _ELEMENTS.get(tag):
                reader(self, node, attributes)

    def _attribute(self, node: LexborNode, tag: str, name: str, value: str) -> None:
        place, found = self.place, self.found
        if name == "href" or name.endswith(":href"):
            if tag in ("a", "area") and name in ("href", "xlink:href"):
                via = _unusual_via(node)
                found.link(value, replace(place, via=via) if via else place)
            elif tag in _SVG_LOADERS and name != ":href":
                found.resource(value, place)
        elif name == "src":
            self._source(node, tag, value)
        elif name in _CSS_ATTRIBUTES:
            self._css(value)
        elif name == "srcset" and tag in ("img", "source"):
            for url in srcset_urls(value):
                found.resource(url, place)
        elif (name == "poster" and tag == "video") or (name == "background" and tag in _BACKGROUND_TAGS):
            found.resource(value, place)
        elif ("." in value or "/" in value or "url(" in value) and not name.startswith(_BINDINGS):
            self._lazy(node, tag, name, value)

    def _source(self, node: LexborNode, tag: str, value: str) -> None:
        if tag in ("iframe", "frame", "embed"):
            self.found.frame(value, self.place)
        elif tag in ("video", "audio", "source", "bgsound"):
            self.found.resource(value, self.place, media=_plays(node, tag))
        elif tag in ("img", "image", "script", "track"):
            self.found.resource(value, self.place)
        elif tag == "input":
            if (node.attributes.get("type") or "").lower() == "image":
                self.found.resource(value, self.place)
        else:  # custom elements, such as AMP's
            self._lazy(node, tag, "src", value)

    def _lazy(self, node: LexborNode, tag: str, name: str, value: str) -> None:
        urls = list(lazy_urls(name, value))
        for url in urls:
            if tag == "iframe":
                self.found.frame(url, self.place)
            else:
                self.found.resource(url, self.place, media=name.endswith("src") and _plays(node, tag))
        if not urls and name in _PAGE_ATTRIBUTES and value.startswith(("/", "http://", "https://")):
            if tag == "link":
                _relation({**node.attributes, "href": value}, self.place, self.found)
            elif tag != "style":
                self.found.link(value, self.place)

    def _css(self, css: str) -> None:
        self.found.resources(css_urls(css), self.place)

    def _inner(self, html: str | None, *, follow_base: bool = False) -> None:
        if html and "<" in html and self._may_descend():
            document = parse(html, self.place.base, follow_base=follow_base)
            read_markup(document, self.place, self.found, self.depth + 1)

    def _may_descend(self) -> bool:
        if self.depth >= MAX_INNER_DOCUMENTS:
            self.found.fell_short(f"it nests documents more than {MAX_INNER_DOCUMENTS} deep")
        return self.depth < MAX_INNER_DOCUMENTS

    def style(self, node: LexborNode, _: Attributes) -> None:
        self._css(node.text())

    def link(self, _: LexborNode, attributes: Attributes) -> None:
        _relation(attributes, self.place, self.found)

    def meta(self, _: LexborNode, attributes: Attributes) -> None:
        content = (attributes.get("content") or "").strip()
        name = (attributes.get("property") or attributes.get("name") or attributes.get("itemprop") or "").lower()
        if (attributes.get("http-equiv") or "").lower() == "refresh":
            _refresh(content, self.place, self.found)
        elif _META_IMAGE.fullmatch(name) and ("/" in content or "." in content):
            self.found.resource(content, self.place)
        elif _META_MEDIA.fullmatch(name) and "/" in content and (url := self.found.resolve(content, self.place)):
            if names_media(url):
                self.found.resource(url, self.place)
            else:  # a player's page, which only a platform's extractor can use
                self.found.frames[url] = None

    def object(self, _: LexborNode, attributes: Attributes) -> None:
        self.found.frame(attributes.get("data"), self.place)

    def param(self, _: LexborNode, attributes: Attributes) -> None:
        if (attributes.get("name") or "").lower() in ("movie", "src", "url", "filename"):
            self.found.resource(attributes.get("value"), self.place)

    def iframe(self, _: LexborNode, attributes: Attributes) -> None:
        self._inner(attributes.get("srcdoc"), follow_base=True)

    def raw_markup(self, node: LexborNode, _: Attributes) -> None:
        self._inner(node.text())

    def script(self, node: LexborNode, attributes: Attributes) -> None:
        if _TEMPLATE_TYPES.match(attributes.get("type") or ""):
            self._inner(node.text())
        elif "json" not in (attributes.get("type") or ""):
            self.found.resources(entry_files_named(node.text()), self.place)

    def template(self, node: LexborNode, _: Attributes) -> None:
        for fragment in node.template_fragments()[:1]:
            try:
                self.read(fragment)
            except RecursionError:
                self.found.fell_short("its templates nest too deep to be read")


_ELEMENTS = {
    "style": _Reader.style,
    "link": _Reader.link,
    "meta": _Reader.meta,
    "object": _Reader.object,
    "param": _Reader.param,
    "iframe": _Reader.iframe,
    "script": _Reader.script,
    "template": _Reader.template,
} | dict.fromkeys(_RAW_MARKUP, _Reader.raw_markup)


def _unusual_via(anchor: LexborNode) -> Via | None:
    attributes = anchor.attributes
    if (attributes.get("data-method") or attributes.get("data-turbo-method") or "get").lower() != "get":
        return Via.ACTION
    return Via.PLANTED if _is_planted(anchor, attributes) else None


def _is_planted(anchor: LexborNode, attributes: Attributes) -> bool:
    """Each of these alone is common in real links: it has no content, is hidden, and asks not to be followed."""
    if "nofollow" not in (attributes.get("rel") or "").lower() or "download" in attributes:
        return False
    is_hidden = "hidden" in attributes or _HIDING_STYLE.search(attributes.get("style") or "")
    return bool(is_hidden) and not anchor.text(strip=True) and not any(child.is_element_node for child in anchor.iter())


def _plays(node: LexborNode, tag: str) -> bool:
    if tag == "source":
        return not node.parent or node.parent.tag != "picture"
    return tag in ("video", "audio", "bgsound")


def _relation(attributes: Attributes, place: Place, found: Found) -> None:
    relations = set((attributes.get("rel") or "").lower().split())
    href = attributes.get("href")
    if relations & _LOADED_RELATIONS or any(name.endswith(("icon", "precomposed", "-image")) for name in relations):
        found.resource(href, place, media=attributes.get("as") in ("video", "audio"))
        for url in srcset_urls(attributes.get("imagesrcset") or ""):
            found.resource(url, place)
    elif relations & _LINKED_RELATIONS and (attributes.get("type") or "").lower() in _LINKED_TYPES:
        found.link(href, place)


def _refresh(value: str, place: Place, found: Found) -> None:
    if (refresh := parse_refresh(value)) and refresh[1]:
        found.link(refresh[1], place)
