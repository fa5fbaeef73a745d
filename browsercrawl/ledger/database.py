"""Opening a ledger and bringing it up to date."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from sqlite_utils import Database
from sqlite_utils.migrations import Migrations

from ..model.errors import CannotContinue, UsageError
from .selection import readable

Ledger = Database
LEDGER_NAME = "ledger.sqlite"


def open_ledger(collection: Path, *, create: bool = False) -> Ledger:
    """A connection for one thread at a time. Writes belong in `with ledger.atomic()`."""
    path = collection / LEDGER_NAME
    if not create and not path.is_file():
        raise UsageError(f"{collection} is not a collection: it has no {LEDGER_NAME}. Give a crawl's output folder.")
    return open_database(path, Path(__file__).parent / "migrations")


def open_database(path: Path, scripts: Path) -> Database:
    """Open or create a database, and apply the numbered SQL files in `scripts` that it has not had."""
    migrations = Migrations(path.stem)
    names = set()
    for script in sorted(scripts.glob("*.sql")):
        migrations(name=script.stem)(partial(_run_script, script))  # type: ignore[type-var]
        names.add(script.stem)
    try:
        database = Database(sqlite3.connect(path, timeout=30, check_same_thread=False), execute_plugins=False)
        if any(applied.name not in names for applied in migrations.applied(database)):
            raise CannotContinue(f"{path} was written by a newer browsercrawl. Upgrade to open it.")
        if migrations.pending(database):
            database.enable_wal()
            migrations.apply(database)
    except sqlite3.DatabaseError as error:
        raise CannotContinue(f"Cannot open {path}: {error}.") from error
    # A commit must outlive a power cut, because WARC files are sealed on the strength of it.
    database.execute("pragma synchronous = full")
    # Room for the upper levels of a large ledger's indexes, and fewer checkpoints that rewrite the same pages.
    database.execute("pragma cache_size = -32000")
    database.execute("pragma wal_autocheckpoint = 4000")
    database.conn.create_function("readable", 1, readable, deterministic=True)
    return database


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
    database.executescript(script.read_text(encoding="utf-8"))
