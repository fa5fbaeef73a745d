"""Telling a page's own content from what its site puts around it.

trafilatura says which lines are content. Its own output lacks many lists, tables and pieces of code, so the page's tree
is cut down instead: to those lines, and to what stands with them.
"""

import json
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from ..model.filetypes import FILE_EXTENSIONS
from .metadata import declares_article
from .text import length_of, lines_of, without_marks

MIN_PROSE = 200  # characters; with fewer, nothing stands out unless the markup says so
MAX_MARKUP = 2_000_000  # characters that trafilatura is given; a larger page is judged by its landmarks alone
MAX_DEPTH = 100
_STRAY_SHARE = 0.1  # of the chosen text, which may lie outside the element that holds the content
_MOSTLY = 0.7
_RUN = 12  # characters in a row by which a line is recognised in trafilatura's text

_FURNITURE = (
    "nav,dialog,select,[role=navigation],[role=banner],[role=contentinfo],[role=complementary],[role=search],"
    "[role=dialog],[role=alertdialog],[role=menu],[role=menubar]"
)
# What authors write is kept or dropped whole. What templates add comes in wrappers.
_WRITTEN = frozenset(
    {"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "table", "pre", "blockquote", "details"}
)
_STRUCTURES = "pre,code,table,blockquote,ol,dl"
_WRAPPERS = frozenset({"div", "section", "article", "aside", "header", "footer", "form", "center", "figure"})


class MainContent(NamedTuple):
    root: LexborNode
    comments: str
    is_article: bool


class _Excerpt:
    """A text that was taken from the page, and can say how much of any element it has."""

    def __init__(self, text: str) -> None:
        self._runs: set[str] = set()
        self._weights: dict[str, int] = {}
        self.add(text)

    def add(self, text: str) -> None:
        squeezed = unicodedata.normalize("NFC", "".join(text.split()))
        self._runs.update(squeezed[start : start + _RUN] for start in range(len(squeezed)))
        self._weights.clear()

    def of(self, node: LexborNode) -> int:
        """In characters. A line shorter than a run could stand anywhere, and counts for nothing."""
        return sum(map(self._weight, lines_of(node))) if self._runs else 0

    def _weight(self, line: str) -> int:
        if line not in self._weights:
            text = unicodedata.normalize("NFC", line)
            found = [text[start : start + _RUN] in self._runs for start in range(0, len(text) - _RUN + 1, _RUN)]
            self._weights[line] = len(line) if 2 * sum(found) > len(found) else 0
        return self._weights[line]


def main_content(body: LexborNode, title: str, metadata: Mapping[str, Any]) -> MainContent:
    """Cuts the tree down to the content. Where none stands out, the root is the untouched body."""
    text, comments = _ask_trafilatura(body, metadata)
    chosen = _Excerpt(text)
    landmark = max(filter(length_of, body.css("main,[role=main]")), key=length_of, default=None)
    is_article = declares_article(metadata)
    if chosen.of(body) < MIN_PROSE:
        root = landmark or body
    elif is_article:
        root = _holder(body, chosen)
        root = _with_its_sequels(_declared_body(root, chosen), chosen)
    elif landmark and length_of(landmark) > _STRAY_SHARE * chosen.of(body):
        root = landmark
    else:
        root = _with_its_heading(_holder(body, chosen), _headline(body, title))
    if root is landmark or chosen.of(root) >= MIN_PROSE:
        _remove_furniture(root, chosen)
    if chosen.of(root) >= MIN_PROSE:
        _prune(root, chosen, _Excerpt(comments), _strays_in_article if is_article else _strays_in_page)
    return MainContent(root, comments, is_article and chosen.of(root) >= MIN_PROSE)


def _ask_trafilatura(body: LexborNode, metadata: Mapping[str, Any]) -> tuple[str, str]:
    """The main text, and the readers' comments."""
    if length_of(body) < MIN_PROSE or len(html := without_marks(body.html or "")) > MAX_MARKUP:
        return "", ""
    from trafilatura import bare_extraction  # slow to import

    json_ld = json.dumps(metadata.get("json_ld", [])).replace("<", "\\u003c")  # by which it knows a forum
    head = f'<head><script type="application/ld+json">{json_ld}</script></head>'
    found: Any = bare_extraction(f"<html>{head}{html}</html>")
    return ("".join(found.body.itertext()), found.comments or "") if found else ("", "")


def _holder(node: LexborNode, chosen: _Excerpt) -> LexborNode:
    """The innermost element that holds nearly all the chosen text, and is more than one paragraph, list or table."""
    enough = (1 - _STRAY_SHARE) * chosen.of(node)
    holder = node
    for _ in range(MAX_DEPTH):
        inner = next((child for child in _children(node) if chosen.of(child) >= enough), None)
        if not inner or inner.tag in _WRITTEN - {"table"}:
            break
        node = inner
        if node.tag not in ("table", "tbody", "tr"):
            holder = node
    return holder


def _declared_body(root: LexborNode, chosen: _Excerpt) -> LexborNode:
    """Where trafilatura has taken the neighbours of an article too, the markup may tell which one is meant."""
    for selector in "article:has(h1)", "[itemprop~=articleBody]":
        declared = root.css(selector)
        if len(declared) == 1 and chosen.of(declared[0]) >= MIN_PROSE:
            root = _holder(declared[0], chosen)
    return root


def _with_its_sequels(root: LexborNode, chosen: _Excerpt) -> LexborNode:
    """A template may deal an article out among like containers, of which trafilatura takes the first."""
    article = next((node for node in ancestors(root) if node.tag == "article"), None)
    if not article or not root.attributes.get("class"):
        return root
    parts = [node for node in article.css(f"{root.tag}[class]:has(> p)") if _kind(node) == _kind(root)]
    if len(parts) < 2:
        return root
    chosen.add("".join(line for part in parts for paragraph in part.css("p") for line in lines_of(paragraph)))
    return _holder(article, chosen)


def _with_its_heading(root: LexborNode, heading: LexborNode | None) -> LexborNode:
    """What stands between a page's heading and its prose, such as a list of contents, belongs to it."""
    around = {node.mem_id for node in ancestors(heading)} if heading else {root.mem_id}
    return next(node for node in (root, *ancestors(root)) if node.mem_id in around)


def _headline(body: LexborNode, title: str) -> LexborNode | None:
    """The heading that makes up most of the title. One that is a link is the site's name, or a teaser."""
    title = "".join(title.split())
    for heading in body.css("h1,h2"):
        words = "".join(lines_of(heading))
        if 2 * len(words) > len(title) and words in title and not heading.css_first("a[href]:not([href^='#'])"):
            return heading
    return None


def _remove_furniture(root: LexborNode, chosen: _Excerpt) -> None:
    """Markup misleads: what holds most of the content stays, whatever it is called."""
    half = chosen.of(root) / 2
    for node in reversed(root.css(_FURNITURE)):
        if node.mem_id != root.mem_id and chosen.of(node) <= half:
            node.decompose()


class _Part(NamedTuple):
    """A child of an element that holds chosen text."""

    node: LexborNode
    length: int
    chosen: int


def _prune(
    root: LexborNode, chosen: _Excerpt, comments: _Excerpt, strays_in: Callable[[list[_Part]], Iterator[_Part]]
) -> None:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        parts = [_Part(child, length, chosen.of(child)) for child in _children(node) if (length := length_of(child))]
        if not any(part.chosen for part in parts):
            continue
        strays = {part.node.mem_id for part in strays_in(parts)}
        for part in parts:
            if part.node.mem_id in strays or (not part.chosen and 2 * comments.of(part.node) > part.length):
                part.node.decompose()
            elif part.chosen and depth < MAX_DEPTH and part.node.tag not in _WRITTEN:
                pending.append((part.node, depth + 1))


def _strays_in_article(parts: list[_Part]) -> Iterator[_Part]:
    """What the template put among the author's paragraphs, and the few lines that only lead to other pages."""
    parts = [part for part in parts if not _is_illustration(part)]
    for part in _unchosen_wrappers(parts):
        is_list = (
            part.node.css_first("ul") and not part.node.css_first("img,li div") and not _link_share(part)
        )  # no gallery
        if not is_list and not part.node.css_first(_STRUCTURES):
            yield part
    prose = sum(part.chosen for part in parts if part.node.tag == "p")
    plain = [part for part in parts if not part.node.css_first(f"{_STRUCTURES},ul")]
    insets = [part for part in plain if _is_wrapper(part.node) and not part.node.css_first("p,h2,h3")]
    pointers = [part for part in plain if _link_share(part) > _MOSTLY and not _is_in_sentence(part.node)]
    for minor in insets, pointers:
        if sum(part.length for part in minor) < prose / 2:
            yield from minor


def _strays_in_page(parts: list[_Part]) -> Iterator[_Part]:
    """Any other page may be a list or a catalogue, so it loses only what plainly surrounds it, and a reply box."""
    places = [place for place, part in enumerate(parts) if part.chosen]
    amid = {part.node.mem_id for part in parts[places[0] : places[-1]]}
    prose = sum(part.chosen for part in parts)
    for part in parts:
        if _is_skip_link(part.node) or (_is_reply_box(part) and part.length < prose / 2):
            yield part
    for part in _unchosen_wrappers(parts):
        node = part.node
        if node.mem_id in amid or node.css_first("h1"):
            continue
        is_outermost = node.parent is not None and node.parent.tag == "body"
        is_bare = not node.css_first(f"{_STRUCTURES},ul,h2,h3,p") and part.length < prose
        if is_bare or node.tag in ("aside", "footer") or (is_outermost and _link_share(part) > _STRAY_SHARE):
            yield part


def _unchosen_wrappers(parts: list[_Part]) -> Iterator[_Part]:
    """But not one with code, nor one of a series whose others were chosen, such as a section or a product."""
    series = {_kind(part.node) for part in parts if part.chosen} - {("div", None)}
    for part in parts:
        node = part.node
        if _is_wrapper(node) and not part.chosen and _kind(node) not in series and not node.css_first("pre"):
            yield part


def _is_wrapper(node: LexborNode) -> bool:
    return node.tag in _WRAPPERS or (node.tag not in _WRITTEN and node.css_first("div,p") is not None)


def _is_reply_box(part: _Part) -> bool:
    form = part.node.css_first("form:has(textarea)")
    return form is not None and length_of(form) > _MOSTLY * part.length


def _is_skip_link(node: LexborNode) -> bool:
    return node.tag == "a" and (node.attributes.get("href") or "").startswith("#") and not _is_in_sentence(node)


def _is_in_sentence(node: LexborNode) -> bool:
    return any(each and each.is_text_node and length_of(each) for each in (node.prev, node.next))


def _is_illustration(part: _Part) -> bool:
    figure = part.node.css_first("figure")
    return figure is not None and length_of(figure) == part.length and _link_share(part) < _MOSTLY


def _link_share(part: _Part) -> float:
    """How much of its text leads to other pages. A link to a file is content."""
    links = [link for link in part.node.css("a") if _is_other_page(link.attributes.get("href") or "")]
    return sum(map(length_of, links)) / part.length


def _is_other_page(reference: str) -> bool:
    if not reference or (reference.startswith("#") and reference != "#"):  # a bare # is a script's button
        return False
    return reference.partition("#")[0].partition("?")[0].rpartition(".")[2].lower() not in FILE_EXTENSIONS


def _kind(node: LexborNode) -> tuple[str | None, str | None]:
    return node.tag, node.attributes.get("class")


def _children(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node]


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    while node.tag != "body" and (parent := node.parent):
        yield (node := parent)
