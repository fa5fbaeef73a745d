"""The hyperlinks in Office documents: Office Open XML, OpenDocument, the older binary formats, and RTF."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator

from ..decoding import too_large
from ..found import Found, Place
from ..limits import MAX_DOCUMENT_SIZE
from .lenient_xml import BadXml, name_of, xml_events

_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_PART = re.compile(r"\.rels$|^(?:word|xl/worksheets)/[^/]+\.xml$|^(?:content|styles)\.xml$")
_FIELD = re.compile(r'HYPERLINK\s*\(?\s*"([^"\0-\x1f]{1,8192})"')  # Word's field, or a spreadsheet's formula
_WIDE_URL = re.compile(rb"h\0t\0t\0p\0(?:s\0)?:\0/\0/\0(?:[!#-~]\0|[\x80-\xff]\0|[\0-\xff][\x01-\x07])+", re.S)
_LOCAL_PATH = re.compile(r"[a-zA-Z]:[/\\]|\\\\|#")


def read_office(url: str, data: bytes, found: Found) -> None:
    references = _in_package(data, found) if data.startswith(b"PK") else _in_binary(data)
    try:
        for reference in references:
            if reference and not _LOCAL_PATH.match(reference):
                found.link(reference, Place(url))
    except (zipfile.BadZipFile, zlib.error, BadXml, EOFError, RuntimeError, ValueError):
        found.fell_short("the document is damaged or locked, so not all its links were read")


def _in_package(data: bytes, found: Found) -> Iterator[str]:
    room = MAX_DOCUMENT_SIZE
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = [part for part in package.infolist() if _PART.search(part.filename)]
        for part in sorted(parts, key=lambda part: part.file_size):
            if (room := room - part.file_size) < 0:  # zipfile reads no more than the stated size
                found.fell_short(too_large(MAX_DOCUMENT_SIZE))
                return
            xml = package.read(part)
            if b"HYPERLINK" in xml or b"External" in xml or b"href" in xml:
                yield from _in_part(xml)


def _in_part(xml: bytes) -> Iterator[str]:
    field = ""  # Word may spread one over several runs
    for event, element in xml_events(xml):
        if event != "end":
            continue
        name = name_of(element)
        if name == "Relationship" and element.get("Type", "").endswith("/hyperlink"):
            yield element.get("Target", "")
        elif name == "a":  # OpenDocument counts the package as a folder
            yield element.get(_XLINK_HREF, "").removeprefix("../")
        elif name == "instrText":
            field += element.text or ""
        elif name == "fldChar":
            yield from _FIELD.findall(field)
            field = ""
        elif name in ("f", "fldSimple", "table-cell"):
            yield from _FIELD.findall(" ".join([element.text or "", *element.values()]))
        element.clear()


def _in_binary(data: bytes) -> Iterator[str]:
    """These hold a link as a field in their text, or as a string in UTF-16, so they need not be taken apart."""
    yield from _FIELD.findall(data.decode("latin-1"))
    for wide in _WIDE_URL.findall(data):
        yield wide.decode("utf-16-le")
