"""A page as the blocks that it shows: its title, its lines and table rows, and its files.

Each block is hashed four times, each time with more left out, so that a lookup tells how it differs from all before it.
"""

import hashlib
import re
from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote_plus

from .datewords import DATE_WORDS
from .parameters import UUID, is_id

MOST_BLOCKS = 5000  # the rest of a longer page is one block
MOST_CELLS = 5000  # of a page, that are hashed one by one
_NUMERIC_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d?/\d{4}|\d{4}-[01]\d"
_DATE = re.compile(rf"(?:{_NUMERIC_DATE})(?!\d)|\d+ ?[年月日년월일]")
_NUMBER = r"\d+(?:[.,:]\d+)*"
_ID = r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{8,}"
_WORD = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(rf"{UUID}|{_DATE.pattern}|{_ID}|{_NUMBER}|{_WORD.pattern}")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b")
_DIGIT = re.compile(r"\d")
_DATE_REACH = 3  # tokens, as in "6th of May" and "6 de mayo de 2024"
_COUNTING_RUN = 3


class Part(Enum):
    TITLE = auto()
    LINE = auto()
    ROW = auto()
    FILE = auto()


class Block(NamedTuple):
    part: Part
    size: int  # its letters and digits
    text: int
    unechoed: int  # without what repeats the page's own URL
    undated: int  # also without dates, runs such as 1 2 3, and a filter's count
    skeleton: int  # also without figures and ids
    wording: int  # without figures alone. A clock's line stays the same in this, whichever of its words a URL has
    is_verbatim: bool  # it has figures, and no part of it is an echo, a date or a count
    cells: tuple[int, ...] = ()  # of a row, each hashed with the first, so that it is known with columns hidden

    @property
    def hashes(self) -> tuple[int, ...]:
        return self.text, self.unechoed, self.undated, self.skeleton, *self.cells

    @property
    def has_figures(self) -> bool:
        return self.skeleton != self.undated


def hash_of(*parts: object) -> int:
    """A signed 64-bit number, as SQLite stores them."""
    text = " ".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


NOTHING = hash_of("")


def squeezed(text: str) -> str:
    return "".join(text.lower().split())


def blocks_of(url: str, title: str, text: str, files: Iterable[str] = (), filters: Collection[str] = ()) -> list[Block]:
    """`text` has a line for each block, and tabs between cells. `filters` are lines such as "Red (12)", squeezed."""
    lines = [line for line in text.lower().splitlines() if line]
    lines = [title.lower(), *lines[:MOST_BLOCKS], " ".join(lines[MOST_BLOCKS:])]
    cells = [[_tokens(cell) for cell in line.split("\t")] for line in lines]
    echoes, counting = _echoes(url), _counting([token for row in cells for cell in row for token in cell])
    blocks, place, cell_count, label = [], 0, 0, ""
    for number, (line, row) in enumerate(zip(lines, cells, strict=True)):
        tokens = [token for cell in row for token in cell]
        if not tokens:
            continue
        part = Part.ROW if len(row) > 1 else Part.LINE if number else Part.TITLE
        dates = [is_date for cell in row for is_date in _dates(cell)]
        is_filter = bool(filters) and squeezed(line) in filters
        undated = [
            token
            for index, (token, is_date) in enumerate(zip(tokens, dates, strict=True), place)
            if not (is_date or token in echoes or index in counting or (is_filter and not token.isalpha()))
        ]
        place += len(tokens)
        words = " ".join(dict.fromkeys(filter(str.isalpha, undated)))
        figures = " ".join(token for token in undated if not token.isalpha())
        # A figure on a line of its own is known by the words before it.
        label = words or label
        shape = words or (len(row) if part is Part.ROW else label)
        whole = " ".join(tokens)
        # A title is news even where a list has already shown it as a line.
        kind = "title:" if part is Part.TITLE else ""
        unechoed, plain = " ".join(token for token in tokens if token not in echoes), f"{words} {figures}".strip()
        hashes = {form: hash_of(kind + form) if form else NOTHING for form in (whole, unechoed, plain)}
        skeleton = hash_of(kind, shape, "#") if figures else hashes[plain]
        wording = hash_of(*filter(str.isalpha, tokens), "#") if figures and words else skeleton
        cell_count += len(row) - 1
        pairs = tuple(hash_of(*row[0], "|", *cell) for cell in row[1:]) if cell_count <= MOST_CELLS else ()
        is_verbatim = bool(figures) and len(undated) == len(tokens)
        blocks.append(
            Block(
                part, len(whole), hashes[whole], hashes[unechoed], hashes[plain], skeleton, wording, is_verbatim, pairs
            )
        )
    for address in list(dict.fromkeys(files))[:MOST_BLOCKS]:
        file = hash_of("file:", address)
        blocks.append(Block(Part.FILE, 0, file, file, file, file, file, False))
    return list(dict.fromkeys(blocks))


def _tokens(text: str) -> list[str]:
    if not _DIGIT.search(text):
        return _WORD.findall(text)
    tokens = []
    for token in _TOKEN.findall(_ORDINAL.sub("", text)):
        # What only looks like an id, such as `page1234`, is a word and a number.
        if token.isalpha() or token.isdigit() or not (token.isalnum() and token.isascii()) or is_id(token):
            tokens.append(token)
        else:
            tokens += re.findall(r"\d+|\D+", token)
    return tokens


def _echoes(url: str) -> set[str]:
    """The URL's words and numbers, with the numbers next to those: a page names the one before and after it."""
    address = unquote_plus(url[url.index("/", 8) :]).lower()
    numbers = {int(digits) for digits in re.findall(r"(?<![a-z\d])\d{1,18}(?![a-z\d])|(?<=[a-z])\d{1,6}\b", address)}
    neighbours = (str(number + step) for number in numbers for step in (-1, 0, 1))
    return {*_tokens(address), *re.findall(r"\d+", address), *neighbours}


def _dates(tokens: list[str]) -> list[bool]:
    marks = [token in DATE_WORDS or (token[0].isdigit() and bool(_DATE.fullmatch(token))) for token in tokens]
    if not any(marks):
        return marks
    return [
        marks[index] or (_fits_a_date(token) and any(marks[max(index - _DATE_REACH, 0) : index + _DATE_REACH + 1]))
        for index, token in enumerate(tokens)
    ]


def _fits_a_date(token: str) -> bool:
    """A day, a week or a year."""
    return token.isdecimal() and (len(token) == 4 or (len(token) <= 2 and int(token) <= 53))


def _counting(tokens: list[str]) -> set[int]:
    """The places of numbers that only count up, as a pager's and a month's grid do."""
    places: set[int] = set()
    run: list[int] = []
    last = 0
    for index, token in enumerate([*tokens, ""]):
        number = int(token) if token.isdecimal() and len(token) < 8 else None
        if run and not (number == last + 1 or (number == 1 and 28 <= last <= 31)):
            if len(run) >= _COUNTING_RUN:
                places.update(run)
            run = []
        if number is not None:
            run.append(index)
            last = number
    return places
