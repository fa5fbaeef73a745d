"""What a page's source is built from: most of what its scripts can go by."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...model.fingerprint import hash_of
from ...model.values import shape_of, without_volatile

# They hold words for readers or addresses to fetch, which are compared as the page's content.
_CONTENT = {"href", "src", "srcset", "sizes", "width", "height", "alt", "title", "aria-label", "content", "datetime"}


def parts_of(tree: LexborHTMLParser) -> frozenset[int]:
    parts = {part for element in tree.css("*") for part in _parts(element)}
    parts.add(("links", str(len(tree.css("a")))))  # a script may fetch more for a list that is full
    return frozenset(hash_of(*part) for part in parts)


def _parts(element: LexborNode) -> Iterator[tuple[str, ...]]:
    tag, attributes = element.tag or "", element.attributes
    yield (tag,)
    if tag == "script" and attributes.get("type") != "application/ld+json":
        yield tag, without_volatile(attributes.get("src") or element.text())
    for name, value in attributes.items():
        if name in ("class", "id"):  # these often number the rows
            yield from ((tag, name, shape_of(each)) for each in (value or "").split())
        elif name in _CONTENT or name == "nonce":
            yield tag, name
        else:
            yield tag, name, value or ""
