"""What a takedown applies to: URLs as a person types them, and the collections behind a folder."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from ..archive.keys import url_key
from ..crawl.store.collection import lock_of
from ..harvest.locating import TAKEDOWNS_FOLDER, locate
from ..ledger import exports, takedowns
from ..ledger.database import LEDGER_NAME, is_read_only, open_ledger
from ..ledger.takedowns import Target
from ..model.errors import CannotContinue, UsageError
from ..model.text import printable
from ..model.urls import origin_of, typed_url, without_fragment


def targets_of(typed: Sequence[str], *, prefix: bool) -> list[Target]:
    targets = []
    for text in map(str.strip, typed):
        url = typed_url(text)
        if url.endswith("*"):
            raise UsageError(f"`{text}` ends with a star. For every URL that starts alike, drop it and add --prefix.")
        targets.append(Target(url, prefix))
    return list(dict.fromkeys(targets))


def with_other_spellings(folder: Path, targets: Sequence[Target]) -> list[Target]:
    """Replay answers `/Ann?b=2&a=1` with a capture of `/ann?a=1&b=2`, so an order for one takes in the other."""
    whole = [target for target in targets if not target.prefix and "#" not in target.url]
    keys, given = {url_key(target.url) for target in whole}, [span for each in targets for span in each.ranges()]
    sites = {span for target in whole for span in Target(f"{origin_of(target.url)}/", prefix=True).ranges()}
    found: set[str] = set()
    for collection in collections_at(folder):
        with closing(open_ledger(collection)) as ledger:
            found.update(without_fragment(url) for url in takedowns.captured_in(ledger, sites) if url_key(url) in keys)
    return [*targets, *(Target(url) for url in sorted(found) if not takedowns.covers(given, url))]


def reason_of(typed: str | None) -> str:
    if not (reason := printable(typed or "").strip()):
        raise UsageError("Say why, with --reason. It stays on record.")
    return reason


def collections_at(folder: Path) -> list[Path]:
    """A snapshot stands for every job of its registry, since later stages refer to the files of earlier ones."""
    if not (located := locate(folder)):
        open_ledger(folder).close()
        return [folder.resolve()]
    jobs = sorted(path.parent for path in located[0].glob(f"*/jobs/*/{LEDGER_NAME}"))
    return [_orders_of_registry(located[0]), *jobs]


def note_export(folder: Path, format: str, destination: Path | None) -> None:
    """So that a later takedown can name the copy. A folder that cannot be written can be exported all the same."""
    with suppress(OSError, sqlite3.OperationalError, CannotContinue):
        located = locate(folder)
        collection = _orders_of_registry(located[0]) if located else folder
        if not is_read_only(collection / LEDGER_NAME):
            with closing(open_ledger(collection)) as ledger, ledger.atomic():
                exports.add(ledger, format, destination)


def _orders_of_registry(registry: Path) -> Path:
    """A collection without captures, from which snapshots that are yet to run take the takedowns."""
    folder = registry / TAKEDOWNS_FOLDER
    folder.mkdir(exist_ok=True)
    open_ledger(folder, create=True).close()
    return folder


@contextmanager
def snapshots_at_rest(folder: Path) -> Iterator[None]:
    """Keep the snapshots of the folder's registry, if it has one, from running meanwhile."""
    located = locate(folder)
    with ExitStack() as stack:
        for jobs in located[0].glob("*/jobs") if located else ():
            try:
                stack.enter_context(lock_of(jobs.parent))
            except Timeout:
                raise CannotContinue(f"The snapshot {jobs.parent.name} is running. Wait for it, or stop it.") from None
        yield
