"""Opens the text files that users supply."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import webencodings

from ..model.errors import UsageError

UNREADABLE = "\ufffd"  # stands for bytes that are not UTF-8, which matter only in a value that is used
NOT_UTF8 = "holds a character that is not UTF-8. Save the file as UTF-8 (in a spreadsheet, as CSV UTF-8)"


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """UTF-8, or UTF-16 where a byte order mark says so, with any line ends."""
    try:
        with path.open("rb") as file:
            start, encoding = webencodings.decode(file.peek(512)[:512], "utf-8")
            if "\x00" in start or start.startswith("{\\rtf"):
                raise UsageError(f"{path} is not plain text. Save it as UTF-8 text (a spreadsheet as CSV UTF-8).")
            codec = "utf-8-sig" if encoding.name == "utf-8" else "utf-16"
            yield io.TextIOWrapper(file, codec, errors="replace")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, limit: int) -> str:
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise UsageError(f"{path} is larger than the limit of {limit // 1_000_000} MB.")
    return text
