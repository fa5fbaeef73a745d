"""A registry's folder, and what it can tell without changing anything."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..crawl.store.collection import in_use
from ..ledger.database import Ledger
from ..ledger.registry import domains, history, snapshots
from ..ledger.registry.database import open_registry
from ..ledger.registry.snapshots import Snapshot, Status
from ..ledger.selection import ALL_ROWS, Row, Window
from ..model.errors import CannotContinue, UsageError
from ..model.judgement import SeedOutcome
from ..report.filters import one_of
from .names import domain_named, part_of_domain

OUTCOMES = (*SeedOutcome, history.ABORTED)


def job_path(snapshot: str, number: int) -> PurePosixPath:
    """Where a job's collection lies, within a registry or a store."""
    return PurePosixPath(snapshot, "jobs", f"{number:05d}")


def job_name(snapshot: str, number: int) -> str:
    """Of its crawl, and so of its WARC files."""
    return f"{snapshot}-{number:05d}"


@dataclass(frozen=True)
class Registry:
    """Rows are read as they are asked for, so use them while the registry is open."""

    folder: Path
    database: Ledger

    def snapshot(self, name: str) -> Snapshot:
        if found := snapshots.get(self.database, name):
            return found
        raise UsageError(f"There is no snapshot {name} in {self.folder}. `snapshot list` shows those that there are.")

    def status(self, snapshot: Snapshot) -> str:
        return self._status(snapshot.name, snapshot.state)

    def snapshots(self, window: Window = ALL_ROWS, *, name: str | None = None) -> Iterator[Row]:
        """Definitions, statuses and totals, the oldest first."""
        for row in snapshots.listed(self.database, window, name):
            flags = {flag: bool(row[flag]) for flag in ("continue", "include_unfinished", "include_failed")}
            status = self._status(row["name"], row["status"])
            yield row | flags | {"status": status, "folder": str(self.folder / row["name"])}

    def summary(self, name: str) -> Row:
        """A snapshot's row of `snapshots`, with how many domains had each outcome."""
        snapshot = self.snapshot(name)
        return next(self.snapshots(name=name)) | {"outcomes": snapshots.outcome_counts(self.database, snapshot.id)}

    def history(
        self, name: str, window: Window = ALL_ROWS, *, outcome: str | None = None, text: str = ""
    ) -> Iterator[Row]:
        """A row for each of a snapshot's domains that has this outcome and holds this text, by name."""
        number = self.snapshot(name).id
        return history.of_snapshot(self.database, number, _outcome(outcome), part_of_domain(text), window)

    def count_history(self, name: str, *, outcome: str | None = None, text: str = "") -> int:
        return history.count(self.database, self.snapshot(name).id, _outcome(outcome), part_of_domain(text))

    def domain_history(self, name: str, window: Window = ALL_ROWS) -> Iterator[Row]:
        """A row for each snapshot that took the domain, even if it has been removed since."""
        domain = domain_named(name)
        if not domains.get(self.database, domain) and not list(history.of_domain(self.database, domain, ALL_ROWS)):
            raise unknown_domain(domain)
        return history.of_domain(self.database, domain, window)

    def domains(self, window: Window = ALL_ROWS, *, text: str = "") -> Iterator[Row]:
        return domains.listed(self.database, part_of_domain(text), window)

    def _status(self, name: str, state: str) -> str:
        return Status.INTERRUPTED.value if state == Status.ACTIVE and not in_use(self.folder / name) else state


@contextmanager
def opening_registry(folder: Path, *, create: bool = False) -> Iterator[Registry]:
    with closing(open_registry(folder, create=create)) as database:
        try:
            yield Registry(folder.resolve(), database)
        except (sqlite3.OperationalError, sqlite3.DataError) as error:
            raise CannotContinue(f"Cannot use the registry in {folder}: {error}.") from error
        except UnicodeEncodeError:
            raise UsageError("An argument or a path is not valid UTF-8. Check the terminal's encoding.") from None


def unknown_domain(domain: str) -> UsageError:
    return UsageError(f"The registry has no domain {domain}. Add it with `domains add`.")


def _outcome(typed: str | None) -> str | None:
    return one_of(typed, OUTCOMES, "outcome") if typed else None
