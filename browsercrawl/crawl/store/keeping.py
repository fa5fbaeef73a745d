"""Keeping or discarding a test crawl."""

import logging
from pathlib import Path

from ...ledger import crawls, keeping
from ...ledger.cookie_file import remove_cookie_file
from ...ledger.crawls import State
from ...ledger.database import Ledger
from ...model.errors import UsageError
from .collection import remove_partials, writing
from .keeping_files import finish_decisions
from .warc_files import recover

log = logging.getLogger(__name__)


def keep_crawl(collection: Path, crawl: int | None = None) -> int:
    """Make a test crawl, by default the latest, a part of the collection. Returns its number."""
    return _decide(collection, crawl, keep=True)


def discard_crawl(collection: Path, crawl: int | None = None) -> int:
    """Remove a test crawl, by default the latest, even if its files are damaged. Returns its number."""
    return _decide(collection, crawl, keep=False)


def _decide(collection: Path, crawl: int | None, *, keep: bool) -> int:
    with writing(collection, recovering=False) as ledger:
        interrupted = keeping.pending(ledger)
        finish_decisions(collection, ledger)
        for number, kept in interrupted.items():
            if crawl in (None, number):  # the user means this one, and not the next test crawl in line
                if kept != keep:
                    raise UsageError(f"Crawl {number} was already being {'kept' if kept else 'discarded'}, and now is.")
                return number
        number = _chosen(ledger, crawl)
        if keep:
            recover(collection, ledger)
        if (last := crawls.latest(ledger)) and last.id == number and not keep:
            remove_cookie_file(collection)
        if not keep and not _another_can_go_on(ledger, number):
            remove_partials(collection)
        keeping.begin(ledger, number, keep=keep)
        finish_decisions(collection, ledger)
        log.info("%s test crawl %d", "Kept" if keep else "Discarded", number)
        return number


def _another_can_go_on(ledger: Ledger, discarded: int) -> bool:
    last = crawls.latest(ledger, besides=discarded)
    return last is not None and last.state in (State.UNFINISHED, State.LIMITED)


def _chosen(ledger: Ledger, crawl: int | None) -> int:
    if crawl is not None:
        if not crawls.chosen(ledger, crawl).test:
            raise UsageError(f"Crawl {crawl} is not a test crawl: it is a part of the collection already.")
        return crawl
    if not (tests := keeping.test_crawls(ledger)):
        raise UsageError("This collection holds no test crawl. `run --test` makes one.")
    return tests[-1]
