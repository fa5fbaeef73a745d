"""Formulas as text, once each. Pages hold one as MathML, as its TeX source, and as a drawing of it."""

from selectolax.lexbor import LexborNode

_SIGNS = {"mfrac": "/", "msup": "^", "msub": "_", "msubsup": "_^", "munder": "_", "munderover": "_^"}
_GAP = "\x05"  # stands for a space, which would be stripped with those of the markup


def write_formulas(body: LexborNode) -> None:
    """Keeps only the MathML, as a line such as x^2+(a+b)/2."""
    for formula in reversed(body.css("math")):
        for source in reversed(formula.css("annotation,annotation-xml")):
            source.decompose()
        for node in formula.css(",".join(_SIGNS)):
            _write_signs(node)
        for node in formula.css("msqrt,mroot,mfenced,mtable,mtr"):
            _write_brackets(node)
        space = " " if formula.attributes.get("display") == "block" else ""
        line = f"{space}{formula.text(strip=True).replace(_GAP, ' ')}{space}"
        wrapper = formula.parent
        is_alone = wrapper and wrapper.tag != "body" and len(_elements(wrapper)) == 1
        if is_alone and wrapper and not wrapper.text(deep=False).strip() and (drawings := _drawings_beside(wrapper)):
            for drawing in drawings:
                drawing.decompose()
            formula = wrapper  # it is hidden from all but screen readers
        formula.replace_with(line)


def _write_signs(node: LexborNode) -> None:
    parts = _elements(node)
    for sign, part in zip(_SIGNS[node.tag or ""], parts[1:], strict=False):
        part.insert_before(sign)
    for part in parts if node.tag == "mfrac" else parts[1:]:
        if len(part.css("mi,mn,mo")) > 1:
            part.insert_before("(")
            part.insert_after(")")


def _write_brackets(node: LexborNode) -> None:
    """Those that the browser draws, and what keeps the parts within them apart."""
    opening, between, closing = {
        "msqrt": ("√(", "", ")"),
        "mroot": ("(", ")^(1/", ")"),
        "mfenced": (node.attributes.get("open", "("), ",", node.attributes.get("close", ")")),
        "mtable": ("", f";{_GAP}", ""),
        "mtr": ("", _GAP, ""),
    }[node.tag or ""]
    for part in _elements(node)[1:]:
        part.insert_before(between)
    node.insert_before(opening or "")
    node.insert_after(closing or "")


def _drawings_beside(wrapper: LexborNode) -> list[LexborNode]:
    neighbours = _neighbour(wrapper, "prev"), _neighbour(wrapper, "next")
    return [
        node
        for node in neighbours
        if node and node.is_element_node and node.attributes.get("aria-hidden") == "true" and not node.css_first("math")
    ]


def _neighbour(node: LexborNode, side: str) -> LexborNode | None:
    neighbour: LexborNode | None = getattr(node, side)
    while neighbour and neighbour.is_text_node and not neighbour.text().strip():
        neighbour = getattr(neighbour, side)
    return neighbour


def _elements(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node]
