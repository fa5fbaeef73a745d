"""Reads the text files that users supply."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import webencodings

from ..model.errors import UsageError

UNREADABLE = "\ufffd"  # stands for bytes that are not UTF-8, which matter only in a value that is used
NOT_UTF8 = "holds a character that is not UTF-8. Save the file as UTF-8 (in a spreadsheet, as CSV UTF-8)"
_PIECE = 1 << 18


def read_text(path: Path, limit: int) -> str:
    text = ""
    for piece in _pieces(path):
        if len(text := text + piece) > limit:
            raise UsageError(f"{path} is larger than the limit of {limit // 1_000_000} MB.")
    return text


def read_lines(path: Path, longest: int) -> Iterator[str]:
    """Each with its end. Only a piece of the file is in memory at a time."""
    rest, count = "", 0
    for piece in _pieces(path):
        *lines, rest = (rest + piece).split("\n")
        for number, line in enumerate([*lines, rest], count + 1):
            if len(line) > longest:
                raise UsageError(f"{path}:{number}: this line is over {longest:,} characters. Put one entry a line.")
        count += len(lines)
        yield from (f"{line}\n" for line in lines)
    if rest:
        yield rest


def _pieces(path: Path) -> Iterator[str]:
    """UTF-8, or UTF-16 where a byte order mark says so, with any line ends."""
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        with path.open("rb") as file:
            pieces, _ = webencodings.iter_decode(iter(partial(file.read, _PIECE), b""), "utf-8")
            for number, piece in enumerate(pieces):
                if number == 0 and ("\x00" in piece[:512] or piece.startswith("{\\rtf")):
                    raise UsageError(f"{path} is not plain text. Save it as UTF-8 text (a spreadsheet as CSV UTF-8).")
                yield line_ends.decode(piece)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    yield line_ends.decode("", final=True)
