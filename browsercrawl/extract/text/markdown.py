"""Markdown from the element that holds a page's content."""

import re
from html import escape

import html_to_markdown
from selectolax.lexbor import LexborNode

from ..limits import MAX_URL_CHARACTERS
from .visible import PLAYER, without_marks

MAX_DEPTH = 200  # the converter's memory grows with the cube of nested quotations

# Code, in which a backslash is content; or an escape that is needless within a word; or any other escape.
_ESCAPE = re.compile(r"(`++).*?(?:(?<!`)\1(?!`)|\Z)|\\(?<=[^\W_]\\)([-_.+=](?=[^\W_]))|\\.", re.DOTALL)


def markdown_of(root: LexborNode, base: str, text: str) -> str:
    """Changes the tree. Where the markup defeats the converter, the element's `text` stands in, unformatted."""
    for link in root.css(f"a[{PLAYER}]:not([href=''])"):
        link.insert_child(link.attributes[PLAYER] or "")
    for drawing in reversed(root.css("svg")):
        drawing.replace_with(drawing.text())
    for link in root.css("a[href*=':']"):
        scheme, colon, _ = (link.attributes.get("href") or "").strip().lower().partition(":")
        if colon and scheme not in ("http", "https", "mailto", "tel", "ftp") and not set(scheme) & set("/?#"):
            del link.attrs["href"]  # a Markdown viewer must not be handed a script
    markdown = None
    if len(base) * len(root.css("[href],[src]")) <= MAX_URL_CHARACTERS:
        markdown = _converted(without_marks(root.inner_html or ""), base)
    if markdown is None:
        markdown = _converted("".join(f"<p>{escape(line)}</p>" for line in text.splitlines()), base) or ""
    return _ESCAPE.sub(lambda match: match[2] or match[0], markdown).strip()


def _converted(html: str, base: str) -> str | None:
    options = html_to_markdown.ConversionOptions(
        base_url=base,
        max_depth=MAX_DEPTH,
        extract_metadata=False,
        preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
        hidden_content="reachable",
        inline_data_media="alt_text_only",
        compact_tables=True,
        expand_abbreviations=False,
        include_blockquote_citations=False,
        # Text that looks like markup has to stay text.
        escape_misc=True,
        escape_asterisks=True,
        escape_underscores=True,
    )
    try:
        result = html_to_markdown.convert(html, options)
    except (html_to_markdown.ConversionError, RuntimeError):
        return None
    return None if any("depth" in str(warning.kind).lower() for warning in result.warnings) else result.content or ""
