"""Keeping text from sites harmless where people read it."""

import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """`text` on one line, without the characters that command a terminal or reverse its writing direction."""
    return _CONTROLS.sub(" ", text)


def harmless(text: str) -> str:
    """Like `printable`, but with its lines and tabs."""
    return _CONTROLS.sub(lambda found: found[0] if found[0] in "\t\r\n" else " ", text)


def as_regex(text: str) -> str:
    """A regex that finds just this text, for people to read and paste. A hyphen needs no escape."""
    return re.escape(text).replace(r"\-", "-")
