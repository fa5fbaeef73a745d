"""A page's visible text.

Marks are put around blocks once, so that the text of any element can then be had from the parser in one call.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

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
_BREAK = re.compile(f"[{_LINE}{_PARAGRAPH}][{_LINE}{_PARAGRAPH}{_CELL} ]*")


def prepare(tree: LexborHTMLParser) -> LexborNode | None:
    """Change the tree into what a visitor sees, ready for `text_of`, and give its body."""
    if not (body := tree.body):
        return None
    for node in reversed(body.css(_UNSEEN)):
        if node.tag != "body" and not _is_held_back(node):
            node.decompose()
    for mark, selector in _MARKED.items():
        for node in body.css(selector):
            node.insert_before(mark)
            node.insert_after(mark)
    for node in body.css("td,th"):
        node.insert_after(_CELL)
    return body


def text_of(node: LexborNode) -> str:
    parts = node.text().split(_VERBATIM)
    parts[0::2] = map(_flowed, parts[0::2])
    parts[1::2] = (without_marks(part.replace(_LINE * 2, "\n")).strip("\n").rstrip() for part in parts[1::2])
    return "\n\n".join(filter(None, parts))


def without_marks(text: str) -> str:
    return text.replace(_LINE, "").replace(_PARAGRAPH, "").replace(_CELL, "").replace(_VERBATIM, "")


def length_of(node: LexborNode) -> int:
    """Roughly how much text the element holds."""
    return len(without_marks(node.text(strip=True)))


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
