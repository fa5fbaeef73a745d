"""Removing URLs from every file of a collection.

The order is committed first, which hides the URLs at once, and stays pending until all else is done. Every later
step looks only at the present state and is safe to repeat, so an erasure that was killed finishes when run again:

1. Revisits of other URLs get their own copy of a body that is about to go.
2. Files are written anew without the records, each as a draft that the ledger commits before it takes the file's name.
3. The ledger, its free space and the log forget the content.
"""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..archive.rewriting import Edits, Moves, copy_records
from ..archive.sealing import sync_file, sync_folder
from ..crawl.store.collection import LOG_NAME, remove_partials, writing
from ..crawl.store.indexes import remove_index, rewrite_index
from ..crawl.store.keeping_files import finish_decisions
from ..crawl.store.warc_files import digest_of, draft_of, recover, require_room
from ..ledger import erasure, exports, search_index, takedowns, warcs
from ..ledger.database import Ledger, open_ledger
from ..ledger.erasure import Covered, NewLocation
from ..ledger.exports import Export
from ..ledger.queries.hidden import Hidden
from ..ledger.takedowns import Action, Order, Target
from ..ledger.warcs import Warc
from ..report.redaction import Redaction
from .targets import collections_at, snapshots_at_rest, with_other_spellings

log = logging.getLogger(__name__)
OnFile = Callable[[Path], None]  # told of each file before it is written anew


@dataclass
class Plan:
    goes: list[Covered] = field(default_factory=list)
    stays: list[str] = field(default_factory=list)  # related URLs, which the person may want to name too
    exports: list[Export] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)  # imported files with stretches that cannot be searched


def plan_erasure(folder: Path, targets: Sequence[Target]) -> Plan:
    plan, targets = Plan(), with_other_spellings(folder, targets)
    for collection in collections_at(folder):
        with closing(open_ledger(collection)) as ledger:
            hidden = Hidden(ledger, [span for target in targets for span in target.ranges()])
            goes = list(erasure.covered(hidden))
            plan.goes += goes
            plan.stays += erasure.left_behind(hidden) if goes else ()
            plan.exports += exports.every(ledger)
            plan.damaged += (collection / warc.path for warc in _own_files(ledger) if warc.unreadable)
    plan.stays, plan.exports = list(dict.fromkeys(plan.stays)), list({each[:2]: each for each in plan.exports}.values())
    return plan


def erase(folder: Path, targets: Sequence[Target], reason: str, on_file: OnFile = lambda path: None) -> None:
    """Also finishes any earlier erasure that was interrupted."""
    targets = with_other_spellings(folder, targets)
    with snapshots_at_rest(folder):
        collections = collections_at(folder)
        for collection in collections:
            with writing(collection, recovering=False) as ledger, ledger.atomic():
                takedowns.add(ledger, (Order(target, Action.ERASED, reason) for target in targets))
                takedowns.set_erasing(ledger, True)
        # Each step goes through all of a registry's jobs, since a body may lie in one and its revisit in another.
        for step in _copy_bodies, _drop_records, _forget:
            for collection in collections:
                with _held(collection) as ledger:
                    step(collection, ledger, on_file)


def erase_again(collection: Path, ledger: Ledger) -> None:
    """Apply the orders on record to files that have come since. The caller holds the collection."""
    for step in _copy_bodies, _drop_records, _forget:
        step(collection, ledger, lambda path: None)


@contextmanager
def _held(collection: Path) -> Iterator[Ledger]:
    with writing(collection, recovering=False) as ledger:
        _follow_earlier_stages(collection, ledger)
        finish_decisions(collection, ledger)
        recover(collection, ledger)
        yield ledger


def _follow_earlier_stages(collection: Path, ledger: Ledger) -> None:
    for warc in warcs.every(ledger):
        if not warc.inherited:
            continue
        path = (collection / warc.path).resolve()
        with closing(open_ledger(path.parent.parent)) as owner:
            present = next((each for each in warcs.every(owner) if each.path == f"archive/{path.name}"), None)
            if present and present.sha256 and present.sha256 != warc.sha256:
                with ledger.atomic():
                    erasure.follow(ledger, warc.id, owner, present.id)
                    warcs.set_length(ledger, warc.id, present.length)
                    warcs.set_sealed(ledger, warc.id, present.sha256, present.modified_ns or 0)


def _erased(ledger: Ledger) -> Hidden:
    return Hidden(ledger, takedowns.ranges(ledger, Action.ERASED))


def _own_files(ledger: Ledger) -> list[Warc]:
    return [warc for warc in warcs.every(ledger) if not warc.inherited]


def _copy_bodies(collection: Path, ledger: Ledger, on_file: OnFile) -> None:
    redaction = Redaction(collection, _erased(ledger))
    for warc in _own_files(ledger):
        if bodies := redaction.bodies_for(warc):
            _replace(collection, ledger, warc, Edits(bodies=bodies), on_file)
            redaction = Redaction(collection, _erased(ledger))


def _drop_records(collection: Path, ledger: Ledger, on_file: OnFile) -> None:
    redaction = Redaction(collection, _erased(ledger))
    for warc in _own_files(ledger):
        if edits := redaction.edits(warc, spares_damage=True):
            _replace(collection, ledger, warc, edits, on_file)


def _replace(collection: Path, ledger: Ledger, warc: Warc, edits: Edits, on_file: OnFile) -> None:
    path = collection / warc.path
    on_file(path)
    require_room(collection, warc.length)
    draft = draft_of(path)
    try:
        with draft.open("wb") as file:
            moves = copy_records(path, warc.length, file, edits, may_be_damaged=warc.imported)
            file.flush()
            sync_file(file.fileno())
        sync_folder(draft.parent)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    digest, written = digest_of(draft), draft.stat()
    remove_index(path)
    with ledger.atomic():
        erasure.move_captures(ledger, warc.id, lambda offset, line: _new_location(moves, path.name, offset, line))
        warcs.set_length(ledger, warc.id, written.st_size)
        warcs.set_sealed(ledger, warc.id, digest, written.st_mtime_ns)
    draft.replace(path)
    sync_folder(path.parent)
    rewrite_index(collection, ledger, warcs.get(ledger, warc.id))
    log.info("Erasing rewrote %s. Its SHA-256 was %s, and is %s", warc.path, warc.sha256, digest)


def _new_location(moves: Moves, filename: str, offset: int, line: str) -> NewLocation | None:
    if not (location := moves.location_of(offset)):
        return None
    return NewLocation(*location, (line and moves.line(line, filename)) or "", offset in moves.made_whole)


def _forget(collection: Path, ledger: Ledger, _: OnFile) -> None:
    hidden = _erased(ledger)
    with ledger.atomic():
        erasure.forget_content(hidden)
    search_index.catch_up(ledger, lambda done, total: None)
    # These indexes say where a withheld original lies in another file, and it may have moved.
    borrowers = {orphan.warc_id for orphan in Hidden(ledger, takedowns.ranges(ledger)).orphans()}
    for warc in _own_files(ledger):
        if warc.id in borrowers:
            rewrite_index(collection, ledger, warc)
    erasure.overwrite_free_space(ledger)
    remove_partials(collection)
    _clean_log(collection / LOG_NAME, Redaction(collection, hidden))
    with ledger.atomic():
        takedowns.set_erasing(ledger, False)


def _clean_log(path: Path, redaction: Redaction) -> None:
    """A line about a page may quote it."""
    draft = draft_of(path)
    with path.open("rb") as lines, draft.open("wb") as file:
        for line in lines:
            urls = re.findall(r"https?://\S+", line.decode(errors="replace"))
            if not any(redaction.drops_uri(url) or redaction.drops_uri(url.rstrip(":,.)")) for url in urls):
                file.write(line)
        file.flush()
        sync_file(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)
