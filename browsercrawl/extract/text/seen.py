"""What a reader saw: one document out of what the browser reported for each frame, without dialogs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from ...model.page import RenderedDom
from ...model.third_parties import third_party_of
from ...model.urls import normalize, without_fragment
from ..html.document import Document, parse
from .visible import length_of, prepare

FRAME = "data-browsercrawl-frame"  # scripts/text_view.js writes these two
_FIXED = "data-browsercrawl-fixed"
_PLACE = re.compile(r'<!doctype html><html data-place="([^"]*)">')
_DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]"
_LANDMARKS = "main,[role=main],article,h1,nav,[role=navigation]"
MIN_PASSAGE = 100  # characters; fewer are labels
_MOST_LINKS_IN_DIALOG = 10


class _Frame(NamedTuple):
    place: str  # in the tree of frames
    dom: RenderedDom


def seen_document(doms: Sequence[RenderedDom]) -> Document | None:
    """With each frame's content where the frame stands. None if the browser saw no text."""
    main = next((dom for dom in doms if dom.is_main and dom.seen), None)
    if not main:
        return None
    frames = [
        _Frame(place[1], dom)
        for dom in doms
        if (place := _PLACE.match(dom.seen)) and place[1] and not third_party_of(dom.url, main.url)
    ]
    document = _with_frames(main, frames)
    return document if document.tree.body and length_of(document.tree.body) else None


def _with_frames(dom: RenderedDom, frames: list[_Frame]) -> Document:
    """Takes the frames that it uses out of the list."""
    document = parse(dom.seen, dom.base, follow_base=False)
    for holder in document.tree.css(f"iframe[{FRAME}]") if frames else ():
        source = normalize(holder.attributes.get("src") or "about:blank", document.base)
        if not (frame := _frame_in(holder.attributes[FRAME] or "", source, frames)):
            continue
        frames.remove(frame)
        inner = _with_frames(frame.dom, frames)
        if (body := inner.tree.body) and _is_reading_matter(body, has_address=source is not None):
            _resolve_references(body, inner.base)
            wrapper = document.tree.create_node("div")
            wrapper.attrs[FRAME] = ""
            wrapper.inner_html = body.inner_html or ""
            holder.replace_with(wrapper)
    return document


def _frame_in(place: str, source: str | None, frames: list[_Frame]) -> _Frame | None:
    """A redirect changes a frame's URL, and the removal of another its place. The later DOM is the fuller."""

    def agreement(frame: _Frame) -> tuple[bool, bool]:
        is_source = source is not None and without_fragment(frame.dom.url) == without_fragment(source)
        return is_source, frame.place == place

    best = max(reversed(frames), key=agreement, default=None)
    return best if best and any(agreement(best)) else None


def _is_reading_matter(body: LexborNode, *, has_address: bool) -> bool:
    """Not a player, nor the links that a script writes into an empty frame, as advertisers do."""
    if body.css_first("video,audio"):
        return any(length_of(paragraph) >= MIN_PASSAGE for paragraph in body.css("p"))
    return length_of(body) > (0 if has_address else 2 * sum(map(length_of, body.css("a"))))


def _resolve_references(body: LexborNode, base: str) -> None:
    for name in "href", "src":
        for node in body.css(f"[{name}]"):
            if url := normalize(node.attributes.get(name) or "", base):
                node.attrs[name] = url


def readable_body(document: Document) -> LexborNode | None:
    """Prepared for `text_of`. A dialog stays only where the page has nothing else to say."""
    if not (body := prepare(document.tree)):
        return None
    for node in reversed(body.css(f"{_DIALOGS},[{_FIXED}]")):
        if node.tag != "body" and _is_dialog(node, beside=length_of(body) - length_of(node)):
            node.decompose()
    return body


def _is_dialog(node: LexborNode, *, beside: int) -> bool:
    """`beside` is the length of the page's other text. A whole application or a menu can be fixed in place too."""
    attributes = node.attributes
    if node.tag == "dialog" or "dialog" in (attributes.get("role") or "") or attributes.get("aria-modal") == "true":
        return beside > 0 and not node.css_first("main,[role=main]")
    if node.tag in ("main", "nav", "header") or node.css_first(_LANDMARKS):
        return False
    if attributes.get(_FIXED) == "large" and (beside < MIN_PASSAGE or len(node.css("a")) > _MOST_LINKS_IN_DIALOG):
        return False
    is_menu = 2 * sum(map(length_of, node.css("a"))) > length_of(node)
    return beside > 0 and not is_menu and node.css_first("button,input,a,[role=button]") is not None
