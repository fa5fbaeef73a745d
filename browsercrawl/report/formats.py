"""Rows as CSV, JSON and JSON Lines, written as they come."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

Rows = Iterable[Mapping[str, Any]]


def as_text(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(as_text, value))
    if isinstance(value, Mapping):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def write_csv(rows: Rows, columns: Sequence[str], sink: TextIO) -> None:
    writer = csv.writer(sink)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(row.get(column)) for column in columns] for row in rows)


def write_json(rows: Rows, sink: TextIO) -> None:
    sink.write("[")
    for number, row in enumerate(rows):
        sink.write(f"{',' if number else ''}\n  {json.dumps(row, ensure_ascii=False)}")
    sink.write("\n]\n")


def write_jsonl(rows: Rows, sink: TextIO) -> None:
    for row in rows:
        sink.write(json.dumps(row, ensure_ascii=False) + "\n")


def _inert(value: object) -> str:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    text = as_text(value)
    runs = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if runs and not isinstance(value, int | float) else text
