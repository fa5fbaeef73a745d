"""Markdown from the element that holds a page's content."""

import html_to_markdown
from selectolax.lexbor import LexborNode

from .limits import MAX_URL_CHARACTERS
from .text import without_marks


def markdown_of(root: LexborNode, base: str) -> str | None:
    """None if the markup defeats the converter. Changes the tree."""
    if len(base) * len(root.css("[href],[src]")) > MAX_URL_CHARACTERS:
        return None
    for link in root.css("a[href*=':']"):
        scheme, _, _ = (link.attributes["href"] or "").strip().lower().partition(":")
        if scheme not in ("http", "https", "mailto", "tel", "ftp") and not set(scheme) & set("/?#"):
            del link.attrs["href"]  # a Markdown viewer must not be handed a script
    options = html_to_markdown.ConversionOptions(
        base_url=base,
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
        return (html_to_markdown.convert(without_marks(root.inner_html or ""), options).content or "").strip()
    except (html_to_markdown.ConversionError, RuntimeError):
        return None
