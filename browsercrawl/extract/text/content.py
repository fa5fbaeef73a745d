"""What processing extracts from a page."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from ...model.http import Response
from ...model.page import Content, ReplyForm
from ..found import Place
from ..html.document import Document, parse
from .main_content import main_content
from .metadata import declares_article, fields_of, language_of, metadata_of, named_values
from .seen import readable_body
from .visible import PLAYER, prepare, text_of, without_marks

MAX_NOTICE_LENGTH = 500
MAX_PLAYER_DEPTH = 5  # from a video up to the element that holds its controls too
_NOSCRIPT = re.compile(r"<(/?)noscript", re.IGNORECASE)
_HEADINGS = ":is(h1,h2,h3,h4,h5,h6)"
_SLIDER = "[role=slider],input[type=range]"
_CAPTIONS = "figure:not(:has(pre,table,blockquote,ol,ul)),figure:has(img) figcaption"


class _Texts(NamedTuple):
    everything: str
    main: str
    markdown: str
    comments: str
    reply_form: ReplyForm | None = None


def page_content(
    document: Document, seen: Document, title: str, response: Response, fields: Mapping[str, str], charset: str
) -> tuple[str, Content]:
    """All visible text, and the content. The text is taken from `seen`, whose tree this changes."""
    tree, place = document.tree, Place(document.base, charset)
    named = named_values(tree)
    language, metadata = language_of(tree, named, response), metadata_of(tree, named, place)
    values = fields_of(tree, fields, place)
    texts = _texts(seen, title, metadata)
    content = Content(title, language, texts.main, texts.markdown, metadata, values, texts.comments, texts.reply_form)
    return texts.everything, content


def before_wiping(source: str, rendered: str, url: str, shown: str) -> Document | None:
    """The page as served, if a script put a short notice in place of its text, as a framework does when it fails.

    Where scripts drew nothing at all, that includes what the page offers to browsers without them.
    """
    if len(shown) > MAX_NOTICE_LENGTH:
        return None
    if not shown:
        source = _NOSCRIPT.sub(r"<\1div", source)
    served = _text_in(source, url)
    if len(served) <= 2 * MAX_NOTICE_LENGTH or _is_mostly_in(shown, served):
        return None
    is_only_hidden = bool(shown) and _is_mostly_in(served, _text_in(rendered, url))
    return None if is_only_hidden else parse(source, url)


def _text_in(html: str, url: str) -> str:
    body = prepare(parse(html, url).tree)
    return text_of(body) if body else ""


def _is_mostly_in(text: str, other: str) -> bool:
    """A short text is also looked for within the other's lines, which would be too slow for a long one."""
    lines = other if len(text) <= MAX_NOTICE_LENGTH else set(other.splitlines())
    return 2 * sum(len(line) for line in text.splitlines() if line in lines) > len(text)


def _texts(document: Document, title: str, metadata: Mapping[str, Any]) -> _Texts:
    from .markdown import markdown_of

    if not (body := readable_body(document)):
        return _Texts("", "", "", "")
    everything, form = text_of(body), _reply_form(body)
    _remove_heading_tools(body)
    _remove_player_controls(body)
    root, comments, is_prose = main_content(body, title, metadata)
    text = text_of(_without_trimmings(root, title, metadata) if is_prose else root)
    return _Texts(everything, text, markdown_of(root, document.base, text), comments, form)


def _without_trimmings(root: LexborNode, title: str, metadata: Mapping[str, Any]) -> LexborNode:
    """A copy without captions and an article's headline, which only the Markdown has."""
    prose = root.clone()
    for node in reversed(prose.css(f"h1,{_CAPTIONS}" if declares_article(metadata) else _CAPTIONS)):
        if node.mem_id != prose.mem_id and (node.tag != "h1" or text_of(node) in title):
            node.decompose()
    return prose


def _reply_form(body: LexborNode) -> ReplyForm | None:
    if not (form := body.css_first("form:has(textarea):not(:has(h1,main,article))")):
        return None
    return ReplyForm(text_of(form), tuple(map(text_of, body.css("h1,h2,h3,legend"))))


def _remove_heading_tools(body: LexborNode) -> None:
    """Such as [edit] in any language, and the sign that links to a heading itself."""
    for heading in body.css(_HEADINGS):
        for node in reversed(heading.css("span:has(a),small:has(a),a")):
            if _is_bracketed(label := text_of(node)):
                is_name = text_of(heading).startswith(label) if node.tag == "a" else label == text_of(heading)
                if not is_name:
                    node.decompose()
    for node in reversed(body.css(f"{_HEADINGS} + span:has(a)")):
        if _is_bracketed(text_of(node)):
            node.decompose()
    for link in reversed(body.css(f":is({_HEADINGS},dt,caption,figcaption) a[href*='#']:not(:has(img))")):
        if not any(map(str.isalnum, link.text())):
            link.decompose()


def _is_bracketed(label: str) -> bool:
    return label.startswith("[") and label.endswith("]")


def _remove_player_controls(body: LexborNode) -> None:
    """A scripted player surrounds its video with clocks and labels. Only the link to the video stays."""
    for link in body.css(f"a[{PLAYER}]") if body.css_first(_SLIDER) else ():
        if player := _player_around(link):
            player.replace_with(link.clone())


def _player_around(link: LexborNode) -> LexborNode | None:
    player = None
    for node in islice(_ancestors(link), MAX_PLAYER_DEPTH):
        if node.tag in ("body", "main", "article", "td", "li") or without_marks(node.text(deep=False)).strip():
            break
        if node.css_first(f"{_HEADINGS}:not([role=dialog] *),figcaption") or len(node.css(f"a[{PLAYER}]")) > 1:
            break
        if player is None:
            if node.css_first(_SLIDER) and not node.css_first("p:not([role=dialog] *)"):
                player = node
        elif text_of(node).replace(text_of(player), "").strip() in ("", player.attributes.get("aria-label")):
            player = node
        else:
            break
    return player


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while node.tag != "body" and (parent := node.parent):
        yield (node := parent)
