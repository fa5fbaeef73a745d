"""Carrying out the decision on a test crawl. It is in the ledger first, and every step is safe to repeat."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from ...archive.sealing import open_name, sync_folder
from ...ledger import keeping, warcs
from ...ledger.database import Ledger
from ...ledger.warcs import Warc
from ...model.errors import CannotContinue
from .indexes import refresh_indexes, remove_index, rewrite_index
from .warc_files import folder_of_test


def finish_decisions(collection: Path, ledger: Ledger) -> None:
    for crawl_id, keep in keeping.pending(ledger).items():
        files = [warc for warc in warcs.every(ledger) if warc.crawl_id == crawl_id]
        (_adopt if keep else _discard)(collection, ledger, crawl_id, files)
        folder = collection / folder_of_test(crawl_id)
        for each in folder / "archive", folder / "indexes", folder:
            with suppress(OSError):  # whatever else lies there is not ours to remove
                each.rmdir()
        keeping.end(ledger, crawl_id)


def _adopt(collection: Path, ledger: Ledger, crawl_id: int, files: list[Warc]) -> None:
    moved = [warc._replace(path=f"archive/{PurePosixPath(warc.path).name}") for warc in files]
    (collection / "archive").mkdir(exist_ok=True)
    for before, after in zip(files, moved, strict=True):
        source, target = collection / before.path, collection / after.path
        if source != target and source.exists():
            if target.exists():
                raise CannotContinue(f"Both {source} and {target} exist. Move away the one that does not belong.")
            remove_index(source)
            source.rename(target)
    sync_folder(collection / "archive")
    with ledger.atomic():
        keeping.adopt(ledger, crawl_id, {warc.id: warc.path for warc in moved})
    for warc in moved:
        rewrite_index(collection, ledger, warc)
    refresh_indexes(collection, ledger)


def _discard(collection: Path, ledger: Ledger, crawl_id: int, files: list[Warc]) -> None:
    for warc in files:
        path = collection / warc.path
        remove_index(path)
        path.unlink(missing_ok=True)
        open_name(path).unlink(missing_ok=True)
    with ledger.atomic():
        keeping.erase(ledger, crawl_id)
