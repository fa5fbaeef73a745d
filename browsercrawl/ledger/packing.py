"""How a page's text is stored: a JSON list of its forms, under Brotli. Migrations use this too, so it must not change.

The forms say much the same, and Brotli's window is wide enough to store what they share only once.
"""

import hashlib
import json
import sqlite3
from typing import NamedTuple

import brotlicffi

_QUALITY = 5  # of 11; the higher ones are many times slower


class Text(NamedTuple):
    """All but `all_text` is None unless the page was processed."""

    all_text: str
    language: str | None = None
    text: str | None = None
    markdown: str | None = None
    metadata: str | None = None  # JSON
    fields: str | None = None  # JSON
    comments: str | None = None


def packed(*forms: str | None) -> bytes:
    return bytes(brotlicffi.compress(_encoded(forms), quality=_QUALITY, lgwin=24))


def unpacked(stored: bytes) -> Text:
    return Text(*json.loads(brotlicffi.decompress(stored)))


def digest_of(*forms: str | None) -> bytes:
    return hashlib.sha256(_encoded(forms)).digest()[:16]


def add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("packed_text", -1, packed, deterministic=True)
    connection.create_function("digest_of_text", -1, digest_of, deterministic=True)
    connection.create_function("all_text_in", 1, lambda stored: unpacked(stored).all_text, deterministic=True)


def _encoded(forms: tuple[str | None, ...]) -> bytes:
    return json.dumps(forms, ensure_ascii=False).encode(errors="replace")
