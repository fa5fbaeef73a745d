"""The collection's WARC files: starting, sealing and recovering them, in step with the ledger."""

import errno
import hashlib
import logging
import re
import secrets
import shutil
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from ... import __version__
from ...archive.index import write_index
from ...archive.sealing import seal, sync_folder
from ...archive.writer import ROTATE_AT, WarcFile
from ...ledger import descriptions, indexes, warcs
from ...ledger.crawls import Crawl
from ...ledger.database import Ledger
from ...ledger.warcs import Warc
from ...model.errors import CannotContinue
from .indexes import LiveIndex, index_of, refresh_indexes, remove_index

log = logging.getLogger(__name__)
SPARE_BYTES = 4_000_000  # left free, so that the ledger can still commit and the files can be sealed


def folder_of(crawl: Crawl) -> PurePosixPath:
    """Where a crawl's `archive` and `indexes` lie within the collection. A test crawl's are held apart."""
    return folder_of_test(crawl.id) if crawl.test else PurePosixPath()


def folder_of_test(crawl_id: int) -> PurePosixPath:
    return PurePosixPath(f"test-{crawl_id}")


def require_room(collection: Path, size: int) -> None:
    if shutil.disk_usage(collection).free < size + SPARE_BYTES:
        raise OSError(errno.ENOSPC, "No space left on device")


class WarcFiles:
    """Belongs to the thread that writes the ledger."""

    def __init__(self, collection: Path, ledger: Ledger, crawl: Crawl, *, by_hand: bool = False) -> None:
        self._collection = collection
        self._ledger = ledger
        self._crawl = crawl
        self._info = _warcinfo_of(ledger, crawl) | ({"capture-method": "recorded by hand"} if by_hand else {})
        self._current: tuple[int, WarcFile] | None = None
        self._live_index = LiveIndex(collection, ledger)

    @property
    def current(self) -> tuple[int, WarcFile]:
        assert self._current, "prepare() comes first"
        return self._current

    def prepare(self) -> None:
        """Have a file with room in it. Call this outside a transaction."""
        if self._current and self._current[1].length >= ROTATE_AT:
            self.close()
        if not self._current:
            warc = self.register()
            self._current = warc.id, self.create(warc)

    def register(self) -> Warc:
        """The ledger learns of a file before it exists, so that recovery never has to guess whose it is."""
        stem = re.sub(r"[^A-Za-z0-9-]+", "-", self._crawl.name).strip("-")[:60] or "crawl"
        name = f"{stem}-{datetime.now(UTC):%Y%m%d%H%M%S}-{secrets.token_hex(4)}.warc.gz"
        path = str(folder_of(self._crawl) / "archive" / name)
        return warcs.get(self._ledger, warcs.add(self._ledger, self._crawl.id, path))

    def create(self, warc: Warc) -> WarcFile:
        """Safe in any thread."""
        path = self._collection / warc.path
        path.parent.mkdir(parents=True, exist_ok=True)
        return WarcFile(path, self._info)

    def sync(self) -> None:
        """Make what was appended durable. The last step before the transaction commits."""
        warc_id, file = self.current
        file.sync()
        warcs.set_length(self._ledger, warc_id, file.length)

    def publish(self) -> None:
        """Let replay catch up with what is committed. Call this outside a transaction."""
        if self._current:
            self._live_index.publish(self._current[0])

    def close(self) -> None:
        if self._current:
            (warc_id, file), self._current = self._current, None
            try:
                file.close()
            finally:
                finish(self._collection, self._ledger, warcs.get(self._ledger, warc_id))
                refresh_indexes(self._collection, self._ledger)


def _warcinfo_of(ledger: Ledger, crawl: Crawl) -> dict[str, str]:
    """WARC takes Dublin Core's names as they are, but has a `format` of its own."""
    about = descriptions.of_collection(ledger)
    described = {"dc-format" if name == "format" else name: descriptions.text_of(about, name) for name in about}
    return {"software": f"browsercrawl/{__version__}", "isPartOf": crawl.name, **described}


def draft_of(path: Path) -> Path:
    """Where an erasure writes a file anew."""
    return path.with_name(f"{path.name}.draft")


def finish_replacements(collection: Path, ledger: Ledger) -> None:
    """A draft takes its file's place if the ledger has its digest. Any other was never committed."""
    for warc in warcs.every(ledger):
        path = collection / warc.path
        if not warc.inherited and draft_of(path).exists():
            if digest_of(draft_of(path)) == warc.sha256:
                draft_of(path).replace(path)
            else:
                draft_of(path).unlink()
            sync_folder(path.parent)


def finish(collection: Path, ledger: Ledger, warc: Warc) -> None:
    """Seal a file at its committed length, or remove it if nothing was committed."""
    if warc.length:
        warcs.set_sealed(ledger, warc.id, *seal_and_index(collection, warc, indexes.lines_of(ledger, warc.id)))
    else:
        (collection / f"{warc.path}.open").unlink(missing_ok=True)
        warcs.remove(ledger, warc.id)


def seal_and_index(collection: Path, warc: Warc, index_lines: Iterable[str]) -> tuple[str, int]:
    """Returns the sealed file's digest and time. Safe in any thread, and safe to repeat."""
    path = collection / warc.path
    remove_index(path)  # it names the file as it is called while open
    seal(path, warc.length)
    write_index(index_of(path), index_lines)
    return digest_of(path), path.stat().st_mtime_ns


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def recover(collection: Path, ledger: Ledger) -> None:
    """Check the files against the ledger, then seal those that an interruption left open."""
    every = warcs.every(ledger)
    if damage := [f"  {warc.path} {fault}" for warc in every if (fault := _fault(collection, ledger, warc))]:
        raise CannotContinue(
            "\n".join([f"The archive in {collection} disagrees with its ledger:", *damage])
            + "\nNothing was changed. Restore the files, or crawl into another folder with --output."
        )
    for warc in every:
        if warc.sha256 is None:
            log.info("Recovering %s", warc.path)
            finish(collection, ledger, warc)
    refresh_indexes(collection, ledger)


def _fault(collection: Path, ledger: Ledger, warc: Warc) -> str | None:
    path, unsealed = collection / warc.path, collection / f"{warc.path}.open"
    if warc.sha256 is None and (unsealed.exists() or not warc.length):
        return "is shorter than what was committed" if warc.length and unsealed.stat().st_size < warc.length else None
    if not path.exists():
        return "is missing"
    stat = path.stat()
    if stat.st_size != warc.length:
        return f"has {stat.st_size} bytes instead of {warc.length}"
    # Reading terabytes at every start would be too slow, so only files that were touched or copied are read.
    if warc.sha256 and stat.st_mtime_ns != warc.modified_ns:
        if digest_of(path) != warc.sha256:
            return "was altered"
        warcs.set_sealed(ledger, warc.id, warc.sha256, stat.st_mtime_ns)
    return None
