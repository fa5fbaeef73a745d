"""A page as it was rendered, as a document that needs no script."""

import re
from collections import Counter
from collections.abc import Sequence
from html import escape, unescape

from ...model.http import Body, Response
from ...model.page import RenderedDom
from ...model.words import tokens
from ..decoding import decoded, html_text
from ..limits import MAX_HTML_SIZE
from .document import parse

LEAST_DRAWN = 0.1  # of a page's words. A date or a counter that a script fills in stays below it
_NOT_TEXT = re.compile(r"<(script|style|noscript)\b.*?(?:</\1\s*>|\Z)|<[^<>]*>", re.IGNORECASE | re.DOTALL)
# The parser keeps a template's content out of reach, and shadow trees are written as templates.
_TEMPLATE, _RENAMED = re.compile(r"<(/?)template\b"), re.compile(r"<(/?)still-template\b")
_IGNORED_IN_URL = re.compile(r"[\x00-\x20]")
_LEFT_OUT = (
    "script, noscript, object, embed, base, meta[http-equiv], meta[charset], still-template:not([shadowrootmode])"
)


def still_copy(url: str, response: Response, body: Body, doms: Sequence[RenderedDom]) -> bytes | None:
    """None unless a script drew the page's text. The byte order mark says its charset."""
    if not (main := next((dom for dom in doms if dom.is_main), None)):
        return None
    rendered, served = _words(main.html), _words(html_text(response, decoded(response, body, MAX_HTML_SIZE).data)[1])
    if (rendered - served).total() <= LEAST_DRAWN * rendered.total():
        return None
    # Rules that a script added to a style sheet are not in the markup, but in DOMs of their own.
    parts = (each for each in doms if each.url == main.url and not each.html.startswith("<!doctype"))
    styles = (style.html or "" for part in parts for style in parse(part.html, url).tree.css("style"))
    markup = f'<!doctype html><base href="{escape(main.base)}">{_without_scripts(main)}{"".join(styles)}'
    return markup.encode("utf-8-sig", "replace")


def _words(html: str) -> Counter[str]:
    return Counter(tokens(unescape(_NOT_TEXT.sub(" ", html))).split())


def _without_scripts(dom: RenderedDom) -> str:
    tree = parse(_TEMPLATE.sub(r"<\1still-template", dom.html), dom.base).tree
    for element in reversed(tree.css(_LEFT_OUT)):
        element.decompose()
    for element in tree.css("*"):
        for name, value in element.attributes.items():
            is_script = _IGNORED_IN_URL.sub("", value or "").lower().startswith("javascript:")
            if is_script or name.startswith("on") or name == "srcdoc":
                del element.attrs[name]
        if element.tag == "iframe":  # it keeps its origin, without which no replay tool could fill it
            element.attrs["sandbox"] = "allow-same-origin"
    return _RENAMED.sub(r"<\1template", (tree.root and tree.root.html) or "")
