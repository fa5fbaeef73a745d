"""Opening a ledger and bringing it up to date."""

import errno
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from filelock import FileLock
from sqlite_utils import Database
from sqlite_utils.migrations import Migrations

from ..model.errors import CannotContinue, UsageError
from ..model.reasons import Code, Reason
from . import packing
from .selection import has_parameter, readable

Ledger = Database
LEDGER_NAME = "ledger.sqlite"
OLDEST_SQLITE = (3, 35)
_SHARED_MEMORY_BYTES = 32_768  # the file that SQLite needs beside a database even to read it


def open_ledger(collection: Path, *, create: bool = False) -> Ledger:
    """A connection for one thread at a time. Writes belong in `with ledger.atomic()`."""
    path = collection / LEDGER_NAME
    if not create and not path.is_file():
        raise UsageError(f"{collection} is not a collection: it has no {LEDGER_NAME}. Give a crawl's output folder.")
    return open_database(path, Path(__file__).parent / "migrations")


def open_database(path: Path, scripts: Path) -> Database:
    """Open or create a database, and apply the numbered SQL files in `scripts` that it has not had.

    One that cannot be written is left as it is, and a private copy is brought up to date.
    """
    require_recent_sqlite()
    migrations = Migrations(path.stem)
    names = set()
    for script in sorted(scripts.glob("*.sql")):
        migrations(name=script.stem)(partial(_run_script, script))  # type: ignore[type-var]
        names.add(script.stem)
    try:
        database = _connect(uri_of(path))
        if any(applied.name not in names for applied in migrations.applied(database)):
            raise CannotContinue(f"{path} was written by a newer browsercrawl. Upgrade to open it.")
        if migrations.pending(database):
            if is_read_only(path):
                database = _temporary_copy(database)
                migrations.apply(database)
                database.execute("pragma query_only = true")
            else:
                with FileLock(path.with_name(f".{path.stem}-migration.lock")):  # a report may open it beside a run
                    database.enable_wal()
                    migrations.apply(database)
    except (sqlite3.DatabaseError, OSError) as error:
        raise CannotContinue(f"Cannot open {path}: {cause_of(error, path.parent)}.") from error
    # A commit must outlive a power cut, because WARC files are sealed on the strength of it.
    database.execute("pragma synchronous = full")
    database.execute("pragma fullfsync = true")  # on macOS a plain sync stops at the drive's cache
    # Room for the upper levels of a large ledger's indexes, and fewer checkpoints that rewrite the same pages.
    database.execute("pragma cache_size = -32000")
    database.execute("pragma wal_autocheckpoint = 4000")
    return database


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise CannotContinue(
            f"browsercrawl needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Install it into a Python that brings its own: after `pip install uv`, "
            "`uv venv --managed-python` makes such an environment. Conda's Python will do too."
        )


def cause_of(error: Exception, folder: Path) -> str:
    """SQLite has several errors for a full disk, most of which only say "disk I/O error"."""
    return "the disk is full. Free some space" if is_disk_full(error, folder) else str(error)


def is_disk_full(error: Exception, folder: Path) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code not in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        return code == sqlite3.SQLITE_FULL
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(os.urandom(_SHARED_MEMORY_BYTES))  # zeros would take no room where files are compressed
    except OSError as refusal:
        return is_disk_full(refusal, folder)
    return False


def is_read_only(path: Path) -> bool:
    """For a database's file. Its write-ahead log needs the folder too."""
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def uri_of(path: Path) -> str:
    """To read without a log, SQLite would have to create one, unless it is told that nothing changes."""
    uri = path.absolute().as_uri()
    if not is_read_only(path):
        return uri
    has_log = path.with_name(f"{path.name}-wal").exists()
    return f"{uri}?{'mode=ro' if has_log else 'immutable=1'}"


def _connect(uri: str) -> Database:
    connection = sqlite3.connect(uri, uri=True, timeout=30, check_same_thread=False)
    connection.create_function("sentence", 2, _sentence, deterministic=True)
    connection.create_function("has_parameter", 3, has_parameter, deterministic=True)
    connection.create_function("readable", 1, readable, deterministic=True)
    packing.add_functions(connection)
    return Database(connection, execute_plugins=False)


def _temporary_copy(database: Database) -> Database:
    copy = _connect("")  # SQLite keeps it on disk, and removes it on closing
    with closing(database):
        database.conn.backup(copy.conn)
    return copy


def _sentence(code: str | None, detail: str | None) -> str | None:
    return str(Reason(Code(code), detail or "")) if code else None


@contextmanager
def changing(database: Database) -> Iterator[None]:
    """A transaction that writes from its start, so that what it reads still holds when it commits."""
    database.execute("begin immediate")
    with database.conn:
        yield


class Abandoned(Exception):
    """A statement was broken off on request."""


@contextmanager
def abandoning(database: Database, *, when: Callable[[], int]) -> Iterator[None]:
    database.conn.set_progress_handler(when, 100_000)
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise Abandoned from None
        raise
    finally:
        database.conn.set_progress_handler(None, 0)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _run_script(script: Path, database: Database) -> None:
    """Within a transaction, `executescript` looks for a statement's end after each letter, which is slow."""
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            database.execute(statement)
            statement = ""
    database.execute(statement)
