"""Keeping each WARC file's index in step with the ledger. An index never names a record that is not there."""

import logging
import re
import time
from pathlib import Path

from ...archive.index import relocated, write_index
from ...archive.sealing import open_name
from ...ledger import indexes, warcs
from ...ledger.database import Ledger
from ...ledger.warcs import Warc

log = logging.getLogger(__name__)
SHORTEST_PAUSE = 2.0
PAUSE_PER_SECOND_SPENT = 50  # sorting a growing index again and again may take a fiftieth of the time
_ENDING = re.compile(r"\.w?arc(?:\.gz)?$")


def index_of(warc: Path) -> Path:
    return warc.parent.parent / "indexes" / f"{_ENDING.sub('', warc.name)}.cdxj"


def remove_index(warc: Path) -> None:
    index_of(warc).unlink(missing_ok=True)
    index_of(warc).with_suffix(".draft").unlink(missing_ok=True)


def rewrite_index(collection: Path, ledger: Ledger, warc: Warc) -> None:
    write_index(index_of(collection / warc.path), indexes.lines_of(ledger, warc.id))


def refresh_indexes(collection: Path, ledger: Ledger) -> None:
    """Write again the indexes of sealed files that are missing, or name a capture that a later one has outdone."""
    due, made = indexes.omissions_due(ledger), indexes.omissions_made(ledger)
    for warc in warcs.every(ledger):
        path = collection / warc.path
        if not warc.sha256 or warc.inherited or not path.exists():
            continue
        if missing := not index_of(path).exists():
            log.warning("The index of %s was missing, and is written anew", warc.path)
        if missing or due.get(warc.id, 0) != made.get(warc.id, 0):
            rewrite_index(collection, ledger, warc)
            indexes.note_omissions(ledger, warc.id, due.get(warc.id, 0))


class LiveIndex:
    """Lets replay tools read what is committed of the file that is being written."""

    def __init__(self, collection: Path, ledger: Ledger) -> None:
        self._collection = collection
        self._ledger = ledger
        self._published = 0, 0  # a file and its length
        self._due = time.monotonic() + SHORTEST_PAUSE

    def publish(self, warc_id: int) -> None:
        """Call this often, outside a transaction. It acts when it is time."""
        if (started := time.monotonic()) < self._due:
            return
        warc = warcs.get(self._ledger, warc_id)
        if warc.length and self._published != (warc.id, warc.length):
            path = self._collection / warc.path
            name = open_name(path).name
            write_index(
                index_of(path), (relocated(line, filename=name) for line in indexes.lines_of(self._ledger, warc.id))
            )
            self._published = warc.id, warc.length
        self._due = started + max(SHORTEST_PAUSE, PAUSE_PER_SECOND_SPENT * (time.monotonic() - started))
