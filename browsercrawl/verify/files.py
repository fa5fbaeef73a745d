"""Checking WARC files, their records, their revisits and their indexes against the ledger."""

import asyncio
import hashlib
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

from ..archive.audit import audit_record
from ..archive.index import sorted_lines
from ..archive.records import CHUNK
from ..archive.sealing import open_name
from ..crawl.store.collection import SPOOL_FOLDER
from ..crawl.store.indexes import index_of, rewrite_index
from ..ledger import indexes, warcs
from ..ledger.checks import Finding, Result
from ..ledger.database import LEDGER_NAME, Ledger, is_read_only, open_ledger
from ..ledger.queries import archived
from ..ledger.queries.archived import Stored
from ..ledger.warcs import Warc
from ..model.errors import CannotContinue


async def check_files(collection: Path, crawl_id: int | None, *, after: int = 0) -> list[Finding]:
    """One crawl's files past the id `after` and what they borrow, or all files. The caller holds the collection."""
    stop = threading.Event()

    def work() -> list[Finding]:
        with closing(open_ledger(collection)) as ledger:
            return list(_Audit(collection, ledger, stop).run(crawl_id, after))

    try:
        return await asyncio.to_thread(work)
    finally:
        stop.set()


class _Audit:
    def __init__(self, collection: Path, ledger: Ledger, stop: threading.Event) -> None:
        self._collection = collection
        self._ledger = ledger
        self._stop = stop
        self._is_read_only = is_read_only(collection / LEDGER_NAME)

    def run(self, crawl_id: int | None, after: int) -> Iterator[Finding]:
        for warc in warcs.every(self._ledger):
            if crawl_id in (None, warc.crawl_id) and warc.id > after and warc.length:
                yield from self._check_file(warc)
        if crawl_id is not None and not after:
            imported = {warc.path for warc in warcs.every(self._ledger) if warc.imported}
            for original in archived.borrowed(self._ledger, [crawl_id]):
                if original.path not in imported and (fault := self._fault_of(original)):
                    yield Finding(Result.DAMAGE, "", original.url, f"a revisit refers to it, but {fault}")

    def _check_file(self, warc: Warc) -> Iterator[Finding]:
        path = self._collection / warc.path
        if not path.exists() and not open_name(path).exists():
            yield Finding(Result.DAMAGE, "", warc.path, "the file is missing")
            return
        if warc.sha256 and path.exists():
            if (size := path.stat().st_size) != warc.length:
                yield Finding(Result.DAMAGE, "", warc.path, f"the file has {size} bytes instead of {warc.length}")
            elif self._digest(path) != warc.sha256:
                yield Finding(Result.DAMAGE, "", warc.path, "the file does not match its digest")
            if not warc.inherited and not self._index_is_right(warc):
                name = index_of(Path(warc.path)).as_posix()
                if self._is_read_only:
                    yield Finding(Result.DAMAGE, "", name, "the index is wrong; verifying a writable copy repairs it")
                else:
                    rewrite_index(self._collection, self._ledger, warc)
                    yield Finding(Result.REPAIRED, "", name, "the index was wrong, and has been written anew")
        for record in () if warc.imported else archived.in_file(self._ledger, warc.id):
            if fault := self._fault_of(record):
                yield Finding(Result.DAMAGE, "", record.url, fault)

    def _fault_of(self, record: Stored) -> str | None:
        self._go_on()
        place = f"its record at {record.offset} in {record.path}"
        try:
            found = audit_record(self._collection / record.path, record.offset, self._go_on)
        except CannotContinue:
            return f"{record.path} is missing"
        if not found:
            return f"{place} is damaged"
        if found.record_id != record.record_id or record.digest not in ("", found.payload_digest):
            return f"{place} is not the one that was written"
        if record.is_revisit and (found.refers_to, record.digest) != (
            record.original_record_id,
            record.original_digest,
        ):
            return f"{place} is a revisit without an original"
        return None

    def _index_is_right(self, warc: Warc) -> bool:
        path = index_of(self._collection / warc.path)
        if not path.is_file():
            return False
        scratch = Path(tempfile.gettempdir()) if self._is_read_only else self._collection / SPOOL_FOLDER
        expected = sorted_lines(indexes.lines_of(self._ledger, warc.id), scratch)
        with path.open("rb") as index:
            return all(line == due for line, due in zip_longest(index, expected))

    def _digest(self, path: Path) -> str:
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while chunk := file.read(CHUNK):
                self._go_on()
                digest.update(chunk)
        return digest.hexdigest()

    def _go_on(self) -> None:
        if self._stop.is_set():
            raise CancelledError
