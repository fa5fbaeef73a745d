"""A rendered page as a document that stands by itself."""

from html import escape

from ..model.page import DomSnapshot
from .document import parse


def without_scripts(snapshot: DomSnapshot) -> bytes:
    """Its scripts would empty it again. The byte order mark overrules any charset that it declares."""
    tree = parse(snapshot.html, snapshot.base).tree
    tree.strip_tags(["script", "noscript", "base"])
    markup = tree.root.html if tree.root else ""
    return f'<!doctype html><base href="{escape(snapshot.base)}">{markup}'.encode("utf-8-sig", "replace")
