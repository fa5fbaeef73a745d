"""Telling a page's own content from what its site puts around it."""

import re

from selectolax.lexbor import LexborNode

from .text import length_of

MIN_PROSE = 200  # characters outside links; with fewer, nothing stands out unless the markup says so
MAX_WRAPPERS = 8

_DECLARED = ("main,[role=main]", "article,[role=article]", "[itemprop=articleBody]")
_CUSTOMARY = "#content,#main,#main-content,#maincontent,.main-content,.entry-content,.post-content,.article-body"
_FURNITURE = (
    "nav,aside:not(article aside,section aside),dialog,select,[role=navigation],[role=banner],[role=contentinfo],"
    "[role=complementary],[role=search],[role=dialog],[role=alertdialog],[role=menu],[role=menubar],a.headerlink"
)
_PAGE_ENDS = "header:not(article *,main *,section *),footer:not(article *,blockquote *,figure *)"
_FURNITURE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|top|sub|left|right|global)[-_]?)?"
    r"(?:nav(?:bar|igation)?|menu|sidebar|footer|masthead|breadcrumbs?|pagination|pager|share|sharing|social|related"
    r"|cookies?|consent|newsletter|advert(?:isement)?|ads?|promo|comments|skip|tagline)"
    r"(?:[-_]?(?:bar|box|area|links?|list|menu|wrap(?:per)?|container|banner|notice|buttons|posts|articles))?(?:\s|$)",
    re.IGNORECASE,
)


def main_content(body: LexborNode) -> LexborNode:
    """The main content with the furniture removed from the tree, or else the untouched body."""
    prose = _prose_in(body)
    root = body
    for selector in _DECLARED:
        root = _dominant(root, selector, 0.1 if selector.startswith("main") else 0.5) or root
    if root is body:
        root = _dominant(body, _CUSTOMARY, 0.5) or body
    if root is not body:
        prose = _prose_in(root)
    furniture = _furniture_in(root, prose)
    if root is body:
        if prose - sum(map(_prose_in, _outermost(furniture))) < MIN_PROSE:
            return body
        furniture += _link_lists_at_ends(body)
    for node in _outermost(furniture):
        node.decompose()
    return root


def _prose_in(node: LexborNode) -> int:
    return max(0, length_of(node) - sum(len(link.text(strip=True)) for link in node.css("a[href]")))


def _dominant(root: LexborNode, selector: str, share: float) -> LexborNode | None:
    """The one match that holds `share` of the prose, and far more than the others: a list of articles has none."""
    matches = _outermost([node for node in root.css(selector) if node.mem_id != root.mem_id])
    if not matches:
        return None
    sizes = [_prose_in(node) for node in matches]
    best = max(sizes)
    if not best or best < 0.8 * sum(sizes) or best < share * _prose_in(root):
        return None
    match = matches[sizes.index(best)]
    loses_heading = share >= 0.5 and root.tag != "body" and root.css_first("h1") and not match.css_first("h1")
    return None if loses_heading else match


def _furniture_in(root: LexborNode, prose: int) -> list[LexborNode]:
    suspects = root.css(_FURNITURE) + root.css(_PAGE_ENDS)
    for node in root.css("div[class],div[id],ul[class],ul[id],section[class],td[class],table[class]"):
        attributes = node.attributes
        if _FURNITURE_NAME.search(f"{attributes.get('class')} {attributes.get('id')}"):
            suspects.append(node)
    # Names mislead: whatever holds the heading or most of the prose is content, though furniture may lie inside it.
    suspects = [node for node in suspects if node.mem_id != root.mem_id]
    for _ in range(MAX_WRAPPERS):
        wrappers = set()
        furniture = _outermost(suspects)
        for node in furniture:
            if _holds_heading(node) or _prose_in(node) > prose / 2:
                wrappers.add(node.mem_id)
        if not wrappers:
            return furniture
        suspects = [node for node in suspects if node.mem_id not in wrappers]
    return []


def _holds_heading(node: LexborNode) -> bool:
    return bool(node.css_first("h1")) and not node.css_first("nav,h1 a,a h1")


def _link_lists_at_ends(body: LexborNode) -> list[LexborNode]:
    """Menus without a name: blocks of links before the first or after the last block of prose."""
    root = body
    for _ in range(MAX_WRAPPERS):
        blocks = [node for node in root.iter() if node.is_element_node]
        if len(blocks) != 1:
            break
        root = blocks[0]
    menus = []
    for side in blocks, blocks[::-1]:
        for node in side:
            length, links = length_of(node), len(node.css("a[href]"))
            if 3 <= links <= 50 and _prose_in(node) < length / 4 and not _holds_heading(node):
                menus.append(node)
            elif length and not node.css_matches(f"{_FURNITURE},header,footer"):
                break
    return menus


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    by_id = {node.mem_id: node for node in nodes}
    inside: dict[int, bool] = dict.fromkeys(by_id, True)

    def is_inside(node: LexborNode) -> bool:
        trail, parent = [], node.parent
        while parent and parent.mem_id not in inside:
            trail.append(parent.mem_id)
            parent = parent.parent
        verdict = bool(parent and inside[parent.mem_id])
        inside.update(dict.fromkeys(trail, verdict))
        return verdict

    return [node for node in by_id.values() if not is_inside(node)]
