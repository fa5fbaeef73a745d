"""XML from sites: read leniently, and never with entities."""

import io
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree
from w3lib.encoding import html_to_unicode

Element = Any

_DECLARATION = re.compile(r"\A[\ufeff\s]*(?:<\?xml\s[^>]*>)?")
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)", re.S)


class BadXml(Exception):
    """The message is a clause for the report."""


def xml_events(data: bytes) -> Iterator[tuple[str, Element]]:
    """The "start" and "end" of each element."""
    data = _DECLARATION.sub("", html_to_unicode(None, data)[1]).encode()  # by byte order mark or declaration
    if b"<!ENTITY" in data:
        raise BadXml("it declares XML entities, which are refused")
    data = data[: data.rfind(b">") + 1]  # recovery would pass off half a URL as a whole one
    # Left alone, recovery would drop "&b" from "?a=1&b=2" without a word.
    data = _BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", data)
    events = etree.iterparse(
        io.BytesIO(data), ("start", "end"), recover=True, resolve_entities=False, no_network=True, remove_comments=True
    )
    try:
        yield from events
    except etree.XMLSyntaxError:
        raise BadXml("its XML is malformed") from None
    if any(error.type_name in ("ERR_RESOURCE_LIMIT", "ERR_TAG_NOT_FINISHED") for error in events.error_log):
        raise BadXml("its XML breaks off")


def xml_root(data: bytes) -> Element | None:
    root = None
    for _, element in xml_events(data):
        root = element  # the last to end
    return root


def name_of(element: Element) -> str:
    """Without namespace or prefix."""
    return element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""


def children(element: Element, name: str) -> list[Element]:
    return list(element.iterchildren(f"{{*}}{name}"))
