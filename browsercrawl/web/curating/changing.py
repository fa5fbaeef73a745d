"""The two ways in which a page changes a collection."""

import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ...ledger.database import LEDGER_NAME, Ledger, is_read_only, open_ledger
from ...model.errors import CannotContinue
from ..actions import AWAITED_SECONDS
from ..dashboard import OpenCollection


def run(here: OpenCollection, doing: str, name: str, *arguments: str) -> None:
    """A command on the collection's folder. A short one has ended when the next page is shown."""
    folder = here.collection.folder
    if here.opened_if_any:
        here.opened.ledger.rollback()  # `erase` cannot empty the ledger's log while this request reads it
    command = here.ask.dashboard.commands.start(folder, doing, [name, str(folder), *arguments])
    with suppress(subprocess.TimeoutExpired):
        command.process.wait(AWAITED_SECONDS)


@contextmanager
def noting(here: OpenCollection) -> Iterator[Ledger]:
    """A transaction for what a person says about the collection, which need not wait for a crawl to end."""
    if is_read_only(here.collection.folder / LEDGER_NAME):
        raise CannotContinue(f"Cannot write to {here.collection.folder}: it is read-only.")
    with closing(open_ledger(here.collection.folder)) as ledger, ledger.atomic():
        yield ledger
