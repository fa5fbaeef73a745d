"""Opening one crawl of a collection for reading."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..ledger import crawls
from ..ledger.crawls import Crawl
from ..ledger.database import LEDGER_NAME, Ledger, cause_of, open_ledger
from ..model.errors import CannotContinue


@dataclass(frozen=True)
class OpenCrawl:
    collection: Path
    ledger: Ledger
    crawl: Crawl
    running: bool  # whether a run holds the collection


@contextmanager
def opening_crawl(collection: Path, crawl: int | None = None, *, running: bool = False) -> Iterator[OpenCrawl]:
    """The given or latest crawl as it stands at one instant, whatever a run writes meanwhile.

    Rows are read as they are asked for, so use them before leaving the block.
    """
    with closing(open_ledger(collection)) as ledger:
        try:
            ledger.begin()
            yield OpenCrawl(collection, ledger, crawls.chosen(ledger, crawl), running)
        except sqlite3.DatabaseError as error:
            raise CannotContinue(f"Cannot read {collection / LEDGER_NAME}: {cause_of(error, collection)}.") from error


def holds_crawl(collection: Path) -> bool:
    if not (collection / LEDGER_NAME).is_file():
        return False
    with closing(open_ledger(collection)) as ledger:
        return crawls.latest(ledger) is not None
