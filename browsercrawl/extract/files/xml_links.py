"""What an XML document of no particular kind refers to, and what its style sheets do."""

import html
import re
from collections.abc import Iterator

from ..found import Found, Place
from ..html.css import css_urls
from .lenient_xml import Element, name_of

_STYLE_SHEET = re.compile(r"""<\?xml-stylesheet[^<>]{0,200}?href\s*=\s*["']([^"'<>]*)""")
_WHOLE_URL = re.compile(r"\s*(https?://\S+)\s*")
_XSLT = "{http://www.w3.org/1999/XSL/Transform}"
_OTHER_DOCUMENT = re.compile(r"""\bdocument\(\s*["']([^"']+)["']\s*\)""")
_LOADERS = ("link", "include", "import", "image", "use")


def style_sheets(xml: str) -> Iterator[str]:
    return map(html.unescape, _STYLE_SHEET.findall(xml))


def read_xml(root: Element, place: Place, found: Found) -> None:
    """An `href` or a text that is a URL is a link. In XSLT that covers the markup which it would write."""
    is_xslt = str(root.tag).startswith(_XSLT)
    for element in root.iter("{*}*"):
        tag, text = name_of(element).lower(), element.text or ""
        for qualified, value in element.items():
            name = qualified.rpartition("}")[2]
            if is_xslt and name == "select":
                found.resources(_OTHER_DOCUMENT.findall(value), place)
            elif is_xslt and "{" in value:
                continue  # a template for a value
            elif name == "src" or (name == "href" and tag in _LOADERS and (is_xslt or _is_style_link(element))):
                found.resource(value, place)
            elif name == "href":
                found.link(value, place)
            elif name == "style":
                found.resources(css_urls(value), place)
        if tag == "style":
            found.resources(css_urls(text), place)
        elif not is_xslt and (url := _WHOLE_URL.fullmatch(text)):
            found.link(url[1], place)


def _is_style_link(element: Element) -> bool:
    return "stylesheet" in element.get("rel", "")
