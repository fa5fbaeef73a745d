"""Taking hold of a collection in order to change it."""

import errno
import logging
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...ledger.database import Ledger, open_ledger
from ...model.errors import CannotContinue
from ...model.text import printable
from .holder import noted
from .test_crawl_files import finish_decisions
from .warc_files import recover

LOG_NAME = "crawl.log"
SPOOL_FOLDER = ".spool"
_LOCK_NAME = ".lock"


@contextmanager
def writing(collection: Path, *, create: bool = False, recovering: bool = True) -> Iterator[Ledger]:
    """Lock the collection, recover it from any interruption, and log into it."""
    try:
        if create:
            collection.mkdir(parents=True, exist_ok=True)
        else:
            open_ledger(collection).close()
        with (
            lock_of(collection),
            noted(collection),
            closing(open_ledger(collection, create=True)) as ledger,
            _spool(collection),
            _log(collection),
        ):
            if recovering:
                finish_decisions(collection, ledger)
                recover(collection, ledger)
            yield ledger
    except Timeout:
        raise CannotContinue(f"{collection} is in use by another run. Wait for it, or stop it first.") from None
    except (OSError, sqlite3.OperationalError) as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in str(error)
        cause = "the disk is full. Free some space" if full else f"{error}. Put that right"
        raise CannotContinue(f"Cannot write to {collection}: {cause}, and run the same command to go on.") from error


def in_use(collection: Path) -> bool:
    if not (collection / _LOCK_NAME).exists():
        return False
    try:
        with FileLock(collection / _LOCK_NAME, timeout=0):
            return False
    except Timeout:
        return True


def lock_of(collection: Path) -> FileLock:
    """The system drops the lock when its holder dies. The short wait outlasts another process's `in_use`."""
    return FileLock(collection / _LOCK_NAME, timeout=0.5)


@contextmanager
def _spool(collection: Path) -> Iterator[None]:
    folder = collection / SPOOL_FOLDER
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class _LogFile(logging.FileHandler):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))

    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the archive, and not for every line."""


@contextmanager
def _log(collection: Path) -> Iterator[None]:
    logger, handler = logging.getLogger("browsercrawl"), _LogFile(collection / LOG_NAME, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        with suppress(OSError):
            handler.close()
