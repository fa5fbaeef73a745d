"""Listings in the formats that every command offers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import chain, islice
from typing import Annotated, Any

import typer

from ..model.text import printable
from ..report.formats import as_text, write_csv, write_json, write_jsonl
from .console import data_output

ROWS_THAT_SET_WIDTHS = 1000
MOST_ROWS = 2**61  # an offset and a limit together must fit SQLite's integers


class ListingFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"


FormatOption = Annotated[ListingFormat, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]
LimitOption = Annotated[int | None, typer.Option("--limit", min=0, max=MOST_ROWS, metavar="N", help="At most N rows.")]
OffsetOption = Annotated[int, typer.Option("--offset", min=0, max=MOST_ROWS, metavar="N", help="Skip N rows.")]


def print_rows(rows: Iterable[Mapping[str, Any]], format: ListingFormat, columns: Sequence[str]) -> None:
    """Stream `columns` of each row to standard output."""
    chosen = ({column: row.get(column) for column in columns} for row in rows)
    match format:
        case ListingFormat.CSV:
            write_csv(chosen, columns, data_output())
        case ListingFormat.JSON:
            write_json(chosen, data_output())
        case ListingFormat.JSONL:
            write_jsonl(chosen, data_output())
        case ListingFormat.TABLE:
            _print_table(chosen, columns)


def with_units(rows: Iterable[Mapping[str, Any]], width: int = 8) -> Iterator[dict[str, Any]]:
    """For a table. Its sizes become text, which is aligned here."""
    from ..profile.quantities import format_size

    for row in rows:
        sizes = {key: size for key, size in row.items() if key.endswith("bytes") and size is not None}
        yield {**row, **{key: format_size(size).rjust(width) for key, size in sizes.items()}}


def _print_table(rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Cells are never cut or wrapped, so that a URL can be copied and a line can be searched."""
    rows = iter(rows)
    first = list(islice(rows, ROWS_THAT_SET_WIDTHS))
    widths = {c: max([len(c), *(min(len(as_text(row[c])), 80) for row in first)]) for c in columns}
    numeric = {c for c in columns if any(type(row[c]) in (int, float) for row in first)}

    def line(row: Mapping[str, Any]) -> str:
        cells = (format(printable(as_text(row[c])), f"{'>' if c in numeric else '<'}{widths[c]}") for c in columns)
        return "  ".join(cells).rstrip()

    typer.secho(line({column: column for column in columns}), bold=True)
    for row in chain(first, rows):
        print(line(row))
