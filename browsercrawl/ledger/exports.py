"""The copies that were made of a collection's content, which no takedown can reach."""

from pathlib import Path
from typing import NamedTuple

from .database import Ledger, now

SITE = "published site"


class Export(NamedTuple):
    format: str
    destination: str
    made_at: str


def add(ledger: Ledger, format: str, destination: Path | None) -> None:
    """None is standard output."""
    row = format, str(destination.resolve()) if destination else "", now()
    ledger.execute("insert or replace into exports values (?, ?, ?)", row)


def every(ledger: Ledger) -> list[Export]:
    return [Export(*row) for row in ledger.execute("select * from exports order by made_at")]
