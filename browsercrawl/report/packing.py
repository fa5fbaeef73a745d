"""Gathering the WARC files and index lines with which some crawls replay apart from their collection."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from tempfile import TemporaryFile
from typing import BinaryIO

from .. import __version__
from ..archive.audit import audit_record
from ..archive.index import entry_of, relocated
from ..archive.records import CHUNK
from ..archive.rewriting import Edits, Moves, RecordLocation, bytes_of, convert_record, copy_records
from ..archive.writer import warcinfo
from ..ledger import indexes, keeping, takedowns, warcs
from ..ledger.queries import archived
from ..ledger.queries.archived import Stored
from ..ledger.queries.hidden import Hidden
from ..ledger.warcs import Warc
from ..model.errors import CannotContinue
from .open_crawl import OpenCrawl
from .redaction import Redaction

AddFile = Callable[[str, Iterable[bytes], int], str]  # takes a name, the content and its size; gives its SHA-256
TimedLine = tuple[str, str]  # an index line, and its record's time


class Packer:
    def __init__(self, add_file: AddFile, *, arc_as_warc: bool = False) -> None:
        self._add_file = add_file
        self._arc_as_warc = arc_as_warc
        self.names: set[str] = set()  # several jobs of a snapshot may have inherited one file
        self._copies: dict[str, tuple[str, Moves]] = {}  # by a file's name: its changed copy's, and what moved

    def pack(self, opened: OpenCrawl, crawl_ids: Sequence[int], hidden: Hidden) -> Iterator[TimedLine]:
        """Adds the files as the lines are asked for."""
        _require_settled(opened, crawl_ids)
        redaction, every = Redaction(opened.collection, hidden), warcs.every(opened.ledger)
        for warc in every:
            if warc.crawl_id in crawl_ids and warc.length:
                self._add(opened, warc, redaction)
        for line, captured_at in indexes.lines_of_crawls(opened.ledger, crawl_ids):
            if line and (moved := self._moved(line)):
                yield moved, captured_at
        by_path = {warc.path: warc for warc in every}

        def borrowed(*, imported: bool) -> Iterator[Stored]:
            for record in archived.borrowed(opened.ledger, crawl_ids):
                warc = by_path[record.path]
                if warc.imported == imported and not redaction.drops_record(warc.id, record.offset):
                    yield record

        yield from self._add_own_originals(opened, partial(borrowed, imported=False))
        yield from self._add_imported_originals(opened, borrowed(imported=True))

    def _moved(self, line: str) -> str | None:
        if self._copies and (copy := self._copies.get(entry_of(line)["filename"])):
            return copy[1].line(line, copy[0])
        return line

    def _add(self, opened: OpenCrawl, warc: Warc, redaction: Redaction) -> None:
        path = opened.collection / warc.path
        if path.name in self.names:
            return
        self.names.add(path.name)
        converts = self._arc_as_warc and path.name.endswith((".arc", ".arc.gz"))
        if not (edits := redaction.edits(warc)) and not converts:
            if warc.sha256 not in (self._add_file(path.name, bytes_of(path, 0, warc.length), warc.length), None):
                raise CannotContinue(f"{path} was altered. Restore it from a copy; `verify` names the damage.")
            return
        name = f"{path.name}.warc.gz" if converts else path.name
        with TemporaryFile() as copy:
            moves = copy_records(
                path, warc.length, copy, edits or Edits(), may_be_damaged=warc.imported, arc_as_warc=converts
            )
            self._copies[path.name] = name, moves
            self._add_written(name, copy)

    def _add_written(self, name: str, file: BinaryIO) -> None:
        if size := file.tell():
            file.seek(0)
            self._add_file(name, iter(partial(file.read, CHUNK), b""), size)

    def _add_own_originals(self, opened: OpenCrawl, records: Callable[[], Iterator[Stored]]) -> Iterator[TimedLine]:
        """Copy what the revisits borrow from other crawls into one more WARC file."""
        if not (size := sum(record.length for record in records())):
            return
        name, info = _file_of_originals()

        def chunks() -> Iterator[bytes]:
            yield info
            for record in records():
                path = opened.collection / record.path
                if not audit_record(path, record.offset, lambda: None):
                    raise CannotContinue(f"{path} is damaged at offset {record.offset}. Restore it from a copy.")
                yield from bytes_of(path, record.offset, record.length)

        self._add_file(name, chunks(), len(info) + size)
        offset = len(info)
        for record in records():
            yield relocated(record.index_line, filename=name, offset=str(offset)), record.captured_at
            offset += record.length

    def _add_imported_originals(self, opened: OpenCrawl, records: Iterator[Stored]) -> Iterator[TimedLine]:
        """These may be uncompressed or ARC, so they are written anew."""
        name, info = _file_of_originals()
        with TemporaryFile() as file:
            file.write(info)
            for record in records:
                offset = file.tell()
                convert_record(RecordLocation(opened.collection / record.path, record.offset), file)
                location = {"filename": name, "offset": str(offset), "length": str(file.tell() - offset)}
                yield relocated(record.index_line, **location), record.captured_at
            if file.tell() > len(info):
                self._add_written(name, file)


def _file_of_originals() -> tuple[str, bytes]:
    """A name, and the record with which the file starts."""
    name = f"originals-{uuid.uuid4().hex[:8]}.warc.gz"
    about = "Earlier records to which the revisits of this package refer"
    return name, warcinfo(name, {"software": f"browsercrawl/{__version__}", "description": about})


def _require_settled(opened: OpenCrawl, crawl_ids: Sequence[int]) -> None:
    if takedowns.is_erasing(opened.ledger):
        raise CannotContinue("`erase` has not finished with this collection. Wait for it, or run it again.")
    for crawl_id, keep in keeping.pending(opened.ledger).items():
        if crawl_id in crawl_ids:
            command = "keep" if keep else "discard"
            raise CannotContinue(f"`{command}` has not finished with crawl {crawl_id}. Wait for it, or run it again.")
