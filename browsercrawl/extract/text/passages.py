"""A page as a sequence of passages: what stands between the starts and ends of its blocks, such as a paragraph."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from ...model.filetypes import FILE_EXTENSIONS
from .visible import PLAYER, length_of, lines_of, without_marks

MAX_DEPTH = 200  # a block that lies deeper is one passage
_BLOCKS = (
    "p,h1,h2,h3,h4,h5,h6,blockquote,table,tr,caption,figure,figcaption,div,li,ul,ol,dl,dt,dd,section,article,main,nav,"
    "aside,header,footer,address,form,fieldset,legend,details,summary,center,pre,select"
)
_WITHOUT_WORDS = f"img,hr,a[{PLAYER}]"


@dataclass(eq=False)
class Block:
    """An element that holds passages. The sums are of all that lie within it, in characters."""

    node: LexborNode
    parent: "Block | None"
    tag: str
    classes: str
    role: str
    is_link: bool  # it is one, or lies in one
    passages: int = 0
    length: int = 0
    linked: int = 0
    chosen: int = 0
    children: list["Block"] = field(default_factory=list)

    def upwards(self) -> Iterator["Block"]:
        """Itself, then those around it."""
        block: Block | None = self
        while block:
            yield block
            block = block.parent


@dataclass(eq=False)
class Passage:
    block: Block
    nodes: list[LexborNode]
    lines: list[str]  # without white space; none for a picture
    length: int
    linked: int  # how much of it leads to other pages
    on_buttons: int
    chosen: int = 0


def passages_in(body: LexborNode) -> list[Passage]:
    """In the order of the page, which must have been through `prepare`."""
    holders = {body.mem_id}
    for element in body.css(_BLOCKS):
        node: LexborNode | None = element
        while node and node.mem_id not in holders:
            holders.add(node.mem_id)
            node = node.parent
    passages: list[Passage] = []

    def read(node: LexborNode, parent: Block | None, depth: int) -> None:
        block = _block(node, parent)
        run: list[LexborNode] = []
        for child in node.iter(include_text=True):
            if child.mem_id in holders and node.tag != "pre" and depth < MAX_DEPTH:
                passages.extend(_passage(block, run))
                run = []
                read(child, block, depth + 1)
            elif child.is_element_node or (child.is_text_node and not _is_mark(child)):
                run.append(child)
        passages.extend(_passage(block, run))

    read(body, None, 0)
    for passage in passages:
        for block in passage.block.upwards():
            block.passages += bool(passage.length)
            block.length += passage.length
            block.linked += passage.linked
    return passages


def _block(node: LexborNode, parent: Block | None) -> Block:
    attributes = node.attributes
    is_link = bool(parent and parent.is_link) or (node.tag == "a" and _is_other_page(attributes.get("href") or ""))
    block = Block(node, parent, node.tag or "", attributes.get("class") or "", attributes.get("role") or "", is_link)
    if parent:
        parent.children.append(block)
    return block


def _is_mark(text: LexborNode) -> bool:
    return not without_marks(text.text())


def _passage(block: Block, nodes: list[LexborNode]) -> Iterator[Passage]:
    """None or one."""
    elements = [node for node in nodes if node.is_element_node]
    lines = [line for line in lines_of(*nodes) if line]
    length = sum(map(len, lines))
    if not length and not any(element.css_first(_WITHOUT_WORDS) for element in elements):
        return
    linked = on_buttons = 0
    for element in elements if length else ():
        for control in element.css("a[href],button,label"):
            if control.tag != "a":
                on_buttons += length_of(control)
            elif _is_other_page(control.attributes.get("href") or ""):
                linked += length_of(control)
    yield Passage(block, nodes, lines, length, length if block.is_link else linked, on_buttons)


def _is_other_page(reference: str) -> bool:
    """A link to a file is content. A bare # is a script's button."""
    if not reference or (reference.startswith("#") and reference != "#"):
        return False
    return reference.partition("#")[0].partition("?")[0].rpartition(".")[2].lower() not in FILE_EXTENSIONS


def cut_down_to(kept: list[Passage], passages: list[Passage]) -> LexborNode:
    """Removes the other passages from the tree. Gives the innermost element that shows the rest as they stood."""
    needed = {block for passage in kept for block in passage.block.upwards()}
    wanted = set(kept)
    for passage in passages:
        if passage.block in needed and passage not in wanted:
            for node in passage.nodes:
                node.decompose()
    for block in needed:
        for child in block.children:
            if child not in needed and child.tag not in ("td", "th"):  # an empty cell keeps the columns in place
                child.node.decompose()
            elif child not in needed:
                child.node.inner_html = ""

    *_, root = kept[0].block.upwards()
    with_passages = {passage.block for passage in kept}
    inner = root
    while inner not in with_passages and len(within := [each for each in inner.children if each in needed]) == 1:
        inner = within[0]
        if inner.tag in ("div", "section", "article", "main", "td", "form", "center"):
            root = inner
    return root.node
