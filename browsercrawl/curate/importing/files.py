"""Importing files as one crawl. Each is committed whole, so an import that is interrupted goes on when run again."""

import gzip
import hashlib
import logging
import shutil
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...archive.records import CHUNK
from ...archive.sealing import sync_file, sync_folder
from ...archive.walking import Damage, OneStream, walk
from ...crawl.store.collection import SPOOL_FOLDER, writing
from ...crawl.store.indexes import refresh_indexes, rewrite_index
from ...crawl.store.warc_files import digest_of, require_room
from ...harvest.locating import is_in_registry
from ...ledger import captures, imports, takedowns, urls, warcs
from ...ledger.captures import Capture
from ...ledger.database import Ledger
from ...ledger.takedowns import Action
from ...model.errors import UsageError
from ...model.filetypes import HTML_TYPES, is_media_type, names_asset, names_file
from ...model.http import Request, header
from ...model.judgement import Kind
from ...model.urls import path_of
from ..erasing import erase_again
from .answers import Answer, answers_in
from .crawl import enter_crawl, read_pages
from .sources import Source, files_among, packages_in, pages_listed_in, sources_in

log = logging.getLogger(__name__)
MOST_DAMAGE_NAMED = 5  # in one file


@dataclass
class Imported:
    crawl: int | None = None  # None if there was nothing new
    files: int = 0
    answers: int = 0
    known: list[str] = field(default_factory=list)  # files that add nothing
    warnings: list[str] = field(default_factory=list)


async def import_files(
    collection: Path,
    paths: Sequence[Path],
    seeds: Sequence[str] = (),
    on_progress: Callable[[str], None] = lambda _: None,
) -> Imported:
    if is_in_registry(collection):
        raise UsageError(f"{collection} belongs to a snapshot. Import into a collection of its own.")
    files = files_among(paths)
    with writing(collection, create=True) as ledger:
        importer = _Importer(collection, ledger, on_progress)
        for path in files:
            importer.take(path)
        done = importer.done
        if done.crawl is None:
            return done
        for warc_id in imports.resolve_revisits(ledger):
            rewrite_index(collection, ledger, warcs.get(ledger, warc_id))
        with ledger.atomic():
            found = enter_crawl(ledger, done.crawl, seeds)
        done.warnings += (f"The files do not hold {url}, so it is no seed." for url in seeds if url not in found)
        if waiting := imports.count_waiting(ledger, done.crawl):
            done.warnings.append(
                f"The originals of {waiting:,} revisits are missing. They replay once the earlier files are imported."
            )
        await read_pages(collection, ledger, done.crawl, on_progress)
        if takedowns.ranges(ledger, Action.ERASED):
            erase_again(collection, ledger)
        refresh_indexes(collection, ledger)
        with ledger.atomic():
            imports.finish(ledger, done.crawl)
    return done


class _Importer:
    def __init__(self, collection: Path, ledger: Ledger, on_progress: Callable[[str], None]) -> None:
        self._collection = collection
        self._ledger = ledger
        self._on_progress = on_progress
        self.done = Imported(imports.unfinished(ledger))

    def take(self, path: Path, *, is_inner: bool = False) -> None:
        with sources_in(path) as sources:
            for source in sources:
                self._take_source(source)
            for inner in () if is_inner else packages_in(path, self._collection / SPOOL_FOLDER):
                self.take(inner, is_inner=True)
            if self.done.crawl is not None:
                with self._ledger.atomic():
                    for page in pages_listed_in(path):
                        imports.list_page(self._ledger, self.done.crawl, *page)

    def _take_source(self, source: Source) -> None:
        self._on_progress(f"Copying {source.name}")
        require_room(self._collection, source.size)
        copy = self._collection / SPOOL_FOLDER / "import"
        source_digest = _copy(source, copy)
        if imports.holds_file(self._ledger, source_digest):
            self.done.known.append(source.name)
            return
        ending, digest = source.ending, source_digest
        if _is_one_stream(copy):
            self._warn(f"{source.name} was compressed as a whole, which replay cannot read. It is kept uncompressed.")
            copy = _decompressed(copy)
            ending, digest = ending.removesuffix(".gz"), digest_of(copy)
        self._enter_file(source, copy, f"archive/{source.stem}-{source_digest[:8]}{ending}", digest, source_digest)

    def _enter_file(self, source: Source, copy: Path, relative_path: str, digest: str, source_digest: str) -> None:
        """The file has its name before the commit. If that never comes, the next try puts it there again."""
        ledger, path = self._ledger, self._collection / relative_path
        with ledger.atomic():
            crawl_id = self.done.crawl or imports.start(ledger, self._collection.resolve().name)
            warc_id = warcs.add(ledger, crawl_id, relative_path)
            new, known, unreadable = self._enter_answers(source, copy, crawl_id, warc_id, path.name)
            if known and not new:
                imports.take_back(ledger, warc_id)
                self.done.known.append(source.name)
                return
            path.parent.mkdir(exist_ok=True)
            copy.replace(path)
            sync_folder(path.parent)
            warcs.set_length(ledger, warc_id, path.stat().st_size)
            warcs.set_sealed(ledger, warc_id, digest, path.stat().st_mtime_ns)
            warcs.set_source(ledger, warc_id, source.name, source_digest, unreadable)
        rewrite_index(self._collection, ledger, warcs.get(ledger, warc_id))
        log.info("Imported %s as %s", source.name, relative_path)
        self.done.crawl, self.done.files, self.done.answers = crawl_id, self.done.files + 1, self.done.answers + new

    def _enter_answers(
        self, source: Source, copy: Path, crawl_id: int, warc_id: int, name: str
    ) -> tuple[int, int, int]:
        """Returns how many were new, how many the collection had from another file, and the damaged bytes."""
        new = known = damaged = unreadable = 0
        for answer in answers_in(copy):
            if isinstance(answer, Damage):
                unreadable += answer.end - answer.offset
                if (damaged := damaged + 1) <= MOST_DAMAGE_NAMED:
                    self._warn(_describe(source, answer))
            elif _enter_answer(self._ledger, answer, crawl_id, warc_id, name):
                new += 1
                self._on_progress(f"Reading {source.name}: {new:,} records")
            else:
                known += 1
        if damaged > MOST_DAMAGE_NAMED:
            self._warn(f"{source.name} is damaged in {damaged:,} places in all.")
        return new, known, unreadable

    def _warn(self, message: str) -> None:
        log.info("%s", message)
        self.done.warnings.append(message)


def _describe(source: Source, damage: Damage) -> str:
    lost = f", starting with {damage.uri}" if damage.uri else ""
    return f"{source.name}: bytes {damage.offset:,} to {damage.end:,} are damaged and cannot be replayed{lost}"


def _copy(source: Source, target: Path) -> str:
    digest = hashlib.sha256()
    with source.open() as original, target.open("wb") as file:
        while chunk := original.read(CHUNK):
            digest.update(chunk)
            file.write(chunk)
        file.flush()
        sync_file(file.fileno())
    return digest.hexdigest()


def _is_one_stream(path: Path) -> bool:
    try:
        next(walk(path, lambda record: None), None)
    except OneStream:
        return True
    return False


def _decompressed(path: Path) -> Path:
    plain = path.with_suffix(".plain")
    with gzip.open(path) as packed, plain.open("wb") as file:
        with suppress(EOFError, zlib.error, gzip.BadGzipFile):  # the record that is cut is then reported
            shutil.copyfileobj(packed, file, 1 << 12)
        file.flush()
        sync_file(file.fileno())
    path.unlink()
    return plain


def _enter_answer(ledger: Ledger, answer: Answer, crawl_id: int, warc_id: int, filename: str) -> bool:
    """False if the collection has this record."""
    url_id, date = urls.intern(ledger, [answer.url])[answer.url].id, answer.date.isoformat()
    if imports.holds_record(ledger, url_id, answer.record_id, date):
        return False
    request, response, line = answer.request or Request("GET", answer.url), answer.response, answer.index_line(filename)
    capture = Capture(
        crawl_id=crawl_id,
        url_id=url_id,
        method=request.method,
        kind=_kind_of(answer),
        status=response.status if response else 0,
        media_type=response.media_type[:100] if response else "",
        bytes=answer.size,
        digest=answer.digest,
        captured_at=date,
        record_id=answer.record_id,
        warc_id=warc_id,
        offset=answer.offset,
        length=answer.length,
        index_line="" if answer.refers_to else line,
        truncated=answer.truncated,
        body_digest=request.key.body_digest,
    )
    record = imports.Record(
        answer.stated_digest, bool(header(request.headers, "referer")), answer.refers_to, answer.refers_to and line
    )
    imports.add_record(ledger, captures.add(ledger, capture), record, is_referable=answer.is_referable)
    return True


def _kind_of(answer: Answer) -> Kind:
    """A browser says what it wants an answer for. For other crawlers, the answer's type has to tell."""
    request, response = answer.request or Request("GET", answer.url), answer.response
    media_type = response.media_type if response else ""
    if path_of(answer.url) == "/robots.txt":
        return Kind.ROBOTS
    if is_media_type(media_type):
        return Kind.MEDIA
    if request.method != "GET" or header(request.headers, "sec-fetch-dest") not in ("", "document"):
        return Kind.EMBED
    if response and 300 <= response.status < 400 and header(response.headers, "location"):
        return Kind.EMBED if names_asset(answer.url) else Kind.REDIRECT
    if media_type in HTML_TYPES:
        return Kind.PAGE
    is_part_of_page = media_type.startswith(("image/", "font/")) or media_type.endswith(("css", "script", "json"))
    return Kind.EMBED if is_part_of_page or (names_asset(answer.url) and not names_file(answer.url)) else Kind.FILE
