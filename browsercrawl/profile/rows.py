"""Reads lists of URLs or domains: one a line, or a table as a spreadsheet saves it."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..model.about import ELEMENTS
from ..model.errors import UsageError
from .addresses import looks_like_address
from .problems import closest
from .textfiles import read_lines

MAX_LINE_LENGTH = 100_000
_LINES_THAT_SET_LAYOUT = 100
_DELIMITERS = "\t;,|"
_SPACE_AFTER_QUOTE = re.compile(r'" +(?=[\t;,|]|$)')
_HINT_OF_ADDRESS = re.compile(r"//|\bwww[.,]|\w\.[^\W\d]{2}|\d\.\d{1,3}\.\d{1,3}\.\d|localhost")
_COMMENT = re.compile(r"\s*#(?![\t;,|])")  # a spreadsheet's column of row numbers is often headed "#"
_PADDING = " \t\r\n\u00a0\u200b\ufeff"

Columns = Mapping[str, Collection[str]]
OnPassedOver = Callable[[int, str, str], None]  # gets a line's number, its text, and "title" or "comment"


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by column; the first column is always there, though perhaps empty
    stray: tuple[str, ...] = ()  # filled cells that no heading names


class _Layout(NamedTuple):
    delimiter: str | None  # None for one value a line
    positions: dict[str, int]
    header: list[str]  # empty if there is none
    first_line: int


def read_rows(path: Path, columns: Columns, on_passed_over: OnPassedOver = lambda *_: None) -> Iterator[Row]:
    """Streams the rows of a list. Raises UsageError if the file cannot be read as one.

    `columns` maps each wanted column to the headings that may name it, in lower case and without spaces. The first
    holds the addresses: without a header it is found by its content. Other columns, blank rows, comments (#) and
    titles are passed over. `on_passed_over` hears of titles, since one might be a mistyped address, and of comments
    that might be rows.
    """
    lines = (_SPACE_AFTER_QUOTE.sub('"', line) if '"' in line else line for line in read_lines(path, MAX_LINE_LENGTH))
    first_lines = list(islice(lines, _LINES_THAT_SET_LAYOUT))
    sample = ["\n" if _COMMENT.match(line) else line for line in first_lines]
    layout = _with_header(sample, columns, path) or _without_header(sample, next(iter(columns)), path)
    for number, line in enumerate(sample[: layout.first_line - 1 - bool(layout.header)], 1):
        if (title := line.strip(_PADDING + _DELIMITERS)) and not title.startswith("sep="):
            on_passed_over(number, title, "title")
    body = chain(first_lines[layout.first_line - 1 :], lines)
    yield from _table_rows(body, layout, path, on_passed_over) if layout.delimiter else _list_rows(body, layout)


def _split(line: str, delimiter: str) -> list[str]:
    return [cell.strip(_PADDING) for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _heading(cell: str) -> str:
    return re.sub(r"\(.*?\)|[\W_]", "", cell[:100].lower())


def _with_header(sample: list[str], columns: Columns, path: Path) -> _Layout | None:
    """The header is the last line before the data that names the first column."""
    key, found = next(iter(columns)), None
    dublin_core = {f"dc{element}" for element in ELEMENTS}  # `dc.title` looks like a host name
    for number, line in enumerate(sample, 1):
        splits = {delimiter: _split(line, delimiter) for delimiter in _DELIMITERS}
        telling = (cell for cells in splits.values() for cell in cells[: None if found else 1])
        if any(looks_like_address(cell) and _heading(cell) not in dublin_core for cell in telling):
            break
        for delimiter, cells in sorted(splits.items(), key=lambda split: len(split[1])):
            if any(_heading(cell) in columns[key] for cell in cells):
                found = number, delimiter, cells
    if not found:
        return None
    number, delimiter, cells = found
    return _Layout(
        delimiter if len(cells) > 1 else None, _positions(cells, columns, f"{path}:{number}"), cells, number + 1
    )


def _positions(header: list[str], columns: Columns, where: str) -> dict[str, int]:
    headings = [_heading(cell) for cell in header]
    positions = {}
    for column, names in columns.items():
        if name := next((name for name in names if name in headings), None):
            if headings.count(name) > 1:
                raise UsageError(f"{where}: two columns are headed `{name}`. Keep one.")
            positions[column] = headings.index(name)
        elif column in ELEMENTS and column != "type":
            continue  # a column such as `data` is no misspelling of `date`
        elif likely := closest(column, (each for each in headings if len(each) <= len(column) + 1), 0.75):
            raise UsageError(f"{where}: unknown column `{likely}`. Did you mean `{column}`?")
    return positions


def _without_header(sample: list[str], key: str, path: Path) -> _Layout:
    # Only leading lines with nothing like an address in them are titles. Any other is a row, to be judged as one.
    titles = next((index for index, line in enumerate(sample) if _HINT_OF_ADDRESS.search(line)), 0)
    body = [line for line in sample[titles:] if line.strip(_PADDING + _DELIMITERS)]
    is_sheet = path.suffix.lower() in (".csv", ".tsv")
    for delimiter in _DELIMITERS:
        rows = [_split(line.rstrip(), delimiter) for line in body]
        split = [(line, cells) for line, cells in zip(body, rows, strict=True) if len(cells) > 1]
        # A URL may hold commas and semicolons, so in a text file they separate only what is no URL when left whole.
        if split and (
            (is_sheet and (delimiter in "\t," or len(split) == len(body)))
            or all(not looks_like_address(line) for line, _ in split)
        ):
            scores = [sum(looks_like_address(cells[i]) for cells in rows if i < len(cells)) for i in range(20)]
            if max(scores):
                return _Layout(delimiter, {key: scores.index(max(scores))}, [], titles + 1)
    return _Layout(None, {key: 0}, [], titles + 1)


def _list_rows(lines: Iterable[str], layout: _Layout) -> Iterator[Row]:
    key = next(iter(layout.positions))
    for number, line in enumerate(lines, layout.first_line):
        text = line.strip(_PADDING).rstrip(_PADDING + ",;")
        if "#" in text:
            text = "" if _COMMENT.match(line) else re.split(r"\s#", text)[0].rstrip()
        if text.startswith('"') and text.endswith('"'):
            text = text[1:-1].replace('""', '"').strip(_PADDING)
        if text and [text] != layout.header:
            yield Row(number, {key: text})


def _table_rows(lines: Iterable[str], layout: _Layout, path: Path, on_passed_over: OnPassedOver) -> Iterator[Row]:
    delimiter, address_column = layout.delimiter or ",", next(iter(layout.positions.values()))
    number = layout.first_line  # where the row that is being read starts

    def uncommented() -> Iterator[str]:
        """Comments become blank lines, which keeps the numbering. A quoted cell's further lines are no comments."""
        for current, line in enumerate(lines, layout.first_line):
            is_comment = current == number and _COMMENT.match(line)
            if is_comment and address_column and any(map(looks_like_address, _split(line, delimiter)[1:])):
                on_passed_over(number, line.strip(_PADDING), "comment")  # it may be a row with a title like #MeToo
            yield "\n" if is_comment else line

    reader = csv.reader(uncommented(), delimiter=delimiter, skipinitialspace=True, strict=True)
    positions = layout.positions.items()
    named = set(layout.positions.values())
    if layout.header:  # unheaded columns on the left hold row numbers
        named = set(range(max(index for index, heading in enumerate(layout.header) if heading) + 1))
    width = max(named) + 1
    try:
        for raw in reader:
            cells = [cell.strip(_PADDING) for cell in raw]
            if any(cells) and cells != layout.header:
                cells += [""] * (width - len(cells))
                stray = (
                    [cell for i, cell in enumerate(cells) if cell and i not in named] if len(cells) > len(named) else ()
                )
                yield Row(number, {column: cells[index] for column, index in positions}, tuple(stray))
            number = layout.first_line + reader.line_num
    except csv.Error:
        raise UsageError(f'{path}:{number}: a quote (") in this row is not closed where its cell ends.') from None
