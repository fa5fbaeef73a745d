"""A page's visible text.

Marks are put around blocks once, so that the text of any element can then be had from the parser in one call.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .formulas import write_formulas

_LINE, _PARAGRAPH, _CELL, _VERBATIM = "\x01", "\x02", "\x03", "\x04"
_MARKED = {
    _PARAGRAPH: "p,h1,h2,h3,h4,h5,h6,blockquote,table,figure,hr",
    _LINE: "div,li,ul,ol,dl,dt,dd,tr,br,section,article,main,nav,aside,header,footer,address,form,fieldset,legend,"
    "details,summary,figcaption,caption,center,option",
    _VERBATIM: "pre:not(pre pre)",
    " ": "button,label,select,textarea",
}
_UNSEEN = (
    "script,style,noscript,template,title,iframe,noframes,noembed,datalist,video,audio,canvas,svg desc,svg metadata,"
    "dialog:not([open]),[hidden]:not([hidden=until-found],[role=tabpanel]),"
    "[style*='display:none' i],[style*='display: none' i],"
    "[style*='visibility:hidden' i],[style*='visibility: hidden' i]"
)
_BOXES = ":is(span,a,time,small,cite,data,text):not(pre *,code *,math *)"  # which style sheets often make blocks of
PLAYER = "data-browsercrawl-player"
_BREAK = re.compile(f"[{_LINE}{_PARAGRAPH}][{_LINE}{_PARAGRAPH}{_CELL} ]*")
_ANY_MARK = re.compile(f"[{_LINE}{_PARAGRAPH}{_CELL}{_VERBATIM}]+")


def prepare(tree: LexborHTMLParser) -> LexborNode | None:
    """Change the tree into what a visitor sees, ready for `text_of`, and give its body."""
    if not (body := tree.body):
        return None
    _link_players(body)
    write_formulas(body)
    for node in reversed(body.css(_UNSEEN)):
        if node.tag != "body" and not _is_held_back(node):
            node.decompose()
    _part_neighbours(body)
    for mark, selector in _MARKED.items():
        for node in body.css(selector):
            node.insert_before(mark)
            node.insert_after(mark)
    for node in body.css("td,th"):
        node.insert_after(_CELL)
    return body


def _link_players(body: LexborNode) -> None:
    """Leave a link without words where each player stood, as a picture stands in a text."""
    for player in body.css("video,audio,iframe[allowfullscreen],iframe[allow*=fullscreen]"):
        sources = (node.attributes.get("src") or "" for node in (player, *player.css("source")))
        link = body.parser.create_node("a")
        link.attrs[PLAYER] = "Audio" if player.tag == "audio" else "Video"
        link.attrs["href"] = next((source for source in sources if source and not source.startswith("blob:")), "")
        player.insert_before(link)


def _part_neighbours(body: LexborNode) -> None:
    """Put a space between elements that only a style sheet sets apart, unless they seem to share a word."""
    for node in body.css(_BOXES):
        for neighbour, is_before in (node.prev, True), (node.next, False):
            if neighbour is None or neighbour.tag in ("sub", "sup", "-comment"):
                continue
            left, right = (neighbour, node) if is_before else (node, neighbour)
            last, first = left.text()[-1:], right.text()[:1]
            if last.strip() and first.isalnum() and _are_two_words(left, last, right, first):
                right.insert_before(" ")


def _are_two_words(left: LexborNode, last: str, right: LexborNode, first: str) -> bool:
    if first.isupper() and (last.islower() or last.isdigit() or last in ",:;)!?"):
        return True
    if left.is_element_node and last.islower() and first.isdigit():
        return True
    if not (left.is_element_node and right.is_element_node and last.isalnum()):
        return False
    has_case = first.isupper() or first.islower()
    return left.tag == right.tag == "a" or (last.isdigit() and has_case)


def text_of(node: LexborNode) -> str:
    parts = node.text().split(_VERBATIM)
    parts[0::2] = map(_flowed, parts[0::2])
    parts[1::2] = (without_marks(part.replace(_LINE * 2, "\n")).strip("\n").rstrip() for part in parts[1::2])
    return "\n\n".join(filter(None, parts))


def without_marks(text: str) -> str:
    return text.replace(_LINE, "").replace(_PARAGRAPH, "").replace(_CELL, "").replace(_VERBATIM, "")


def length_of(node: LexborNode) -> int:
    return sum(map(len, lines_of(node)))


def _flowed(text: str) -> str:
    text = _BREAK.sub(lambda run: "\n\n" if _PARAGRAPH in run[0] else "\n", " ".join(text.split()))
    text = text.replace(f" {_CELL}", _CELL).replace(f"{_CELL} ", _CELL).replace(f"{_CELL}\n", "\n")
    return text.replace(_CELL, "\t").replace(" \n", "\n").strip()


def _is_held_back(node: LexborNode) -> bool:
    """A wrapper of the page's own content, hidden only until a script has run."""
    return (
        node.tag in ("div", "main")
        and bool(node.parent and node.parent.tag == "body")
        and node.css_first("main,h1") is not None
    )


def open_shadow_roots(tree: LexborHTMLParser) -> None:
    """Put each declarative shadow root's content in its host, and the host's children in their slots."""
    while templates := tree.css("template[shadowrootmode]"):
        for template in templates:
            if not (fragments := template.template_fragments()):  # inside <svg> it is no template
                del template.attrs["shadowrootmode"]
                continue
            host, content = template.parent, fragments[0]
            slots = {slot.attributes.get("name") or "": slot for slot in reversed(content.css("slot"))}
            filled = set()
            for child in list(host.iter(include_text=True)) if host else ():
                name = (child.is_element_node and child.attributes.get("slot")) or ""
                if child.mem_id != template.mem_id and name in slots and not child.is_empty_text_node:
                    slots[name].insert_before(child, move=True)
                    filled.add(name)
            for name in filled:
                slots[name].decompose()
            for child in list(content.iter(include_text=True)):
                template.insert_before(child, move=True)
            template.decompose()


def lines_of(*nodes: LexborNode) -> list[str]:
    """Without white space, for comparing."""
    return _ANY_MARK.split("".join("".join(node.text() for node in nodes).split()))
