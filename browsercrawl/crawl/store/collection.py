"""Taking hold of a collection in order to change it."""

import errno
import fcntl
import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...ledger.database import LEDGER_NAME, Ledger, is_disk_full, is_read_only, open_ledger
from ...model.errors import CannotContinue
from ...model.text import printable
from ...safety.tokens import masked
from .holder import noted
from .keeping_files import finish_decisions
from .warc_files import finish_replacements, recover

LOG_NAME = "crawl.log"
SPOOL_FOLDER = ".spool"
PARTIAL_FOLDER = ".partial"  # downloads that can go on by range
_LOCK_NAME = ".lock"
_FAILED_WRITES = (sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_FSYNC, sqlite3.SQLITE_IOERR_TRUNCATE)


@contextmanager
def writing(collection: Path, *, create: bool = False, recovering: bool = True) -> Iterator[Ledger]:
    """Lock the collection, recover it from any interruption, and log into it."""
    try:
        if not create:
            open_ledger(collection).close()
        _make_writable_folder(collection)
        with (
            lock_of(collection),
            noted(collection),
            closing(open_ledger(collection, create=True)) as ledger,
            _spool(collection),
            _log(collection),
        ):
            finish_replacements(collection, ledger)
            if recovering:
                finish_decisions(collection, ledger)
                recover(collection, ledger)
            yield ledger
    except Timeout:
        raise CannotContinue(f"{collection} is in use by another run. Wait for it, or stop it first.") from None
    except (OSError, sqlite3.OperationalError) as error:
        raise CannotContinue(f"{_describe(error, collection)}, and run the same command to go on.") from error


def _make_writable_folder(collection: Path) -> None:
    try:
        collection.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CannotContinue(f"Cannot write to {collection}: {error.strerror}. Choose another folder.") from error
    if not os.access(collection, os.W_OK) or is_read_only(collection / LEDGER_NAME):
        raise CannotContinue(f"Cannot write to {collection}: it is read-only. Work on a copy.")


def _describe(error: OSError | sqlite3.OperationalError, collection: Path) -> str:
    """Only an error that shows it came from a write is called one."""
    if isinstance(error, OSError):
        is_write = error.errno in (errno.EROFS, errno.EFBIG)
    else:
        is_write = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_READONLY or error.sqlite_errorcode in _FAILED_WRITES
    if is_disk_full(error, collection):
        return f"Cannot write to {collection}: the disk is full. Free some space"
    return f"{'Cannot write to' if is_write else 'Cannot go on with'} {collection}: {error}. Put that right"


def in_use(collection: Path) -> bool:
    try:
        with (collection / _LOCK_NAME).open("rb") as lock:  # for reading, which a read-only collection allows
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return False
    return False


def remove_partials(collection: Path) -> None:
    """For when the crawl that left them cannot go on. No other takes them up."""
    shutil.rmtree(collection / PARTIAL_FOLDER, ignore_errors=True)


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


@contextmanager
def masking_tokens() -> Iterator[None]:
    """Keep a signed-in seed's tokens out of the log, and out of the warnings on the terminal."""

    def mask(record: logging.LogRecord) -> bool:
        record.msg, record.args = masked(record.getMessage()), None
        return True

    with ExitStack() as stack:
        for handler in logging.getLogger("browsercrawl").handlers:
            handler.addFilter(mask)
            stack.callback(handler.removeFilter, mask)
        yield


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
