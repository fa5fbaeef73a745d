"""What processing extracts from a linked document: PDF, Word, PowerPoint, Excel, OpenDocument or plain text."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from html import escape
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...model.filetypes import HTML_TYPES, names_document, names_file
from ...model.http import Body, Request, Response, header
from ...model.page import Content
from ...model.urls import extension_of, path_of
from ..decoding import decoded, html_text, too_large
from ..html.document import parse
from ..limits import MAX_DOCUMENT_SIZE, MAX_TAGS
from ..sniff import Format, format_of
from .visible import prepare, text_of

MAX_LENGTH = 5_000_000  # characters, with their markup; the ledger is no place for a data set

_TEXT_TYPES = ("text/plain", "text/csv", "text/tab-separated-values", "text/markdown")
_TEXT_EXTENSIONS = ("txt", "csv", "tsv", "md")
_UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "application/download", "application/force-download")
_NO_DOCUMENT = re.compile(r"^(image|audio|video|font)/|(script|json|css)$")
_HYPHENS = dict.fromkeys((0x02, 0xFFFE))  # what PDFium leaves where a word was split between lines


class FileStudy(NamedTuple):
    content: Content | None  # none if it is no document after all
    failure: str | None = None  # why some or all of its text is missing


class _Markup(NamedTuple):
    """A document as HTML, from which text and Markdown are made as for a page."""

    html: str
    title: str = ""
    metadata: dict[str, Any] | None = None


class _Unreadable(Exception):
    pass


def may_be_document(url: str, response: Response, body: Body) -> bool:
    """Quick enough for the event loop. Download scripts often give neither a type nor a name."""
    if response.media_type in _UNTYPED:
        return names_document(url) or not names_file(url)
    return _is_declared_document(url, response, body)


def is_for_reading(request: Request, response: Response, body: Body) -> bool:
    """Whether an embed is a document. Scripts fetch much plain text that only they read."""
    if response.media_type in HTML_TYPES or _NO_DOCUMENT.search(response.media_type):
        return False
    is_handed_over = header(response.headers, "content-disposition").lower().startswith("attachment")
    is_shown = header(request.headers, "sec-fetch-dest") in ("iframe", "frame", "embed", "object")
    if _is_text(request.url, response) and not (is_shown or is_handed_over):
        return extension_of(request.url) in ("txt", "csv", "tsv") or response.media_type == "text/csv"
    if is_handed_over:
        return may_be_document(request.url, response, body)
    return _is_declared_document(request.url, response, body)


def _is_declared_document(url: str, response: Response, body: Body) -> bool:
    if names_document(url) or _is_text(url, response):
        return True
    return format_of(url, response, body) in (Format.PDF, Format.OFFICE)


def study_file(url: str, response: Response, body: Body) -> FileStudy:
    if body.size > MAX_DOCUMENT_SIZE:
        return FileStudy(None, too_large(MAX_DOCUMENT_SIZE) if _is_declared_document(url, response, body) else None)
    data, problem = decoded(response, body, MAX_DOCUMENT_SIZE)
    try:
        if not (markup := _markup_of(url, response, data)):
            return FileStudy(None, problem)
    except _Unreadable as error:
        return FileStudy(None, problem or str(error))
    from .markdown import markdown_of

    if len(markup.html) > MAX_LENGTH:
        problem = f"it is longer than the {MAX_LENGTH:,} characters that are kept"
    document = parse(markup.html[:MAX_LENGTH], url)
    root = prepare(document.tree)
    assert root
    text, heading = text_of(root), root.css_first("h1")
    title = markup.title or (text_of(heading) if heading else unquote(path_of(url).rpartition("/")[2]))
    language = header(response.headers, "content-language").partition(",")[0].strip()
    markdown = markdown_of(root, url, text)
    content = Content(" ".join(title.split())[:1000], language, text, markdown, markup.metadata or {})
    return FileStudy(content, problem or document.problem)


def _is_text(url: str, response: Response) -> bool:
    if response.media_type in _TEXT_TYPES:
        return True
    return extension_of(url) in _TEXT_EXTENSIONS and response.media_type in (*_UNTYPED, "application/vnd.ms-excel")


def _markup_of(url: str, response: Response, data: bytes) -> _Markup | None:
    """By what the file is, whatever it is called."""
    import anydoc

    kind = anydoc.format_from_bytes(data)
    if kind is None and data.startswith((b"PK", b"\xd0\xcf")) and names_document(url):
        kind = anydoc.format_from_extension(extension_of(url))  # so that it says why the file cannot be read
    if kind == "pdf":
        return _pdf(data)
    if kind:
        try:
            document = anydoc.to_document(data, kind)
        except anydoc.ConvertError as error:
            raise _Unreadable(str(error)) from None
        blocks = [*document.blocks, *(block for note in document.notes for block in note.blocks)]
        return _Markup("".join(islice(_blocks(blocks), 2 * MAX_TAGS)))
    if _is_text(url, response) and "\0" not in (text := html_text(response, data[: 4 * MAX_LENGTH + 4])[1]):
        return _Markup(f"<pre>{escape(text, quote=False)}</pre>")
    return None


def _pdf(data: bytes) -> _Markup:
    """By PDFium: anydoc refuses a whole PDF for one page that it takes for a scan."""
    import pypdfium2

    markup = io.StringIO()
    try:
        with closing(pypdfium2.PdfDocument(data)) as pdf:
            for page in pdf:
                with closing(page):
                    text = page.get_textpage().get_text_range().translate(_HYPHENS)
                markup.write(f"<p>{'<br>'.join(map(escape, text.splitlines()))}</p>")
                if markup.tell() > MAX_LENGTH:
                    break
            about = pdf.get_metadata_dict()
    except pypdfium2.PdfiumError as error:
        raise _Unreadable(str(error)) from None
    metadata = {"description": about["Subject"].strip(), "author": about["Author"].strip()}
    return _Markup(markup.getvalue(), about["Title"].strip(), {key: value for key, value in metadata.items() if value})


def _blocks(blocks: list[Any]) -> Iterator[str]:
    for block in blocks:
        match block.kind:
            case "heading" | "paragraph":
                tag = f"h{block.level}" if block.kind == "heading" else "p"
                yield f"<{tag}>{_inlines(block.content)}</{tag}>"
            case "list":
                tag = "ul" if block.list.marker == "bullet" else "ol"
                yield f"<{tag} start={block.list.start}>"
                for item in block.list.items:
                    yield from _within("li", item.blocks)
                yield f"</{tag}>"
            case "table":
                yield from _table(block.table)
            case "block_quote":
                yield from _within("blockquote", block.blocks)
            case "code_block" | "math":
                yield f"<pre>{escape(block.text)}</pre>"


def _table(table: Any) -> Iterator[str]:
    yield "<table>"
    for row in table.grid:
        yield "<tr>"
        for slot in row:
            yield from _within("td", slot.cell.blocks if slot.cell else [])
    yield "</table>"


def _within(tag: str, blocks: list[Any]) -> Iterator[str]:
    """A lone paragraph needs no element of its own, which would break a table's row or a list apart."""
    yield f"<{tag}>"
    if len(blocks) == 1 and blocks[0].kind == "paragraph":
        yield _inlines(blocks[0].content)
    else:
        yield from _blocks(blocks)
    if tag == "blockquote":
        yield "</blockquote>"


def _inlines(inlines: list[Any]) -> str:
    return "".join(map(_inline, inlines))


def _inline(inline: Any) -> str:
    if inline.kind == "line_break":
        return "<br>"
    if inline.kind != "link":
        return escape(inline.text or "")
    label = _inlines(inline.content)
    return label if inline.target.kind == "anchor" else f'<a href="{escape(inline.target.value)}">{label}</a>'
