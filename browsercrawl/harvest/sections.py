"""Reading a snapshot's folder like a collection, in which each job stands for one crawl."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..ledger import warcs
from ..ledger.database import LEDGER_NAME, open_ledger
from ..ledger.registry import history, jobs
from ..ledger.registry.jobs import JobRow
from ..ledger.registry.snapshots import Snapshot, Status
from ..ledger.selection import ALL_ROWS
from ..model.errors import UsageError
from ..replay.catalogue import linked
from ..report.open_crawl import OpenCrawl, opening_crawl
from ..report.wording import counted
from .job import has_begun
from .locating import is_registry, locate
from .registry import Registry, job_name, job_path, opening_registry


@dataclass(frozen=True)
class SnapshotSection:
    """A snapshot's jobs, or one of them."""

    registry: Registry
    snapshot: Snapshot
    only: int | None = None

    @property
    def running(self) -> bool:
        return self.registry.status(self.snapshot) == Status.ACTIVE

    @property
    def jobs_in_store(self) -> int:
        every = jobs.every(self.registry.database, self.snapshot.id)
        return sum(bool(row.shipment) for row in every if self.only in (None, row.number))

    def begun(self) -> Iterator[tuple[JobRow, Path]]:
        """The jobs that have something to show, with their folders."""
        for row in jobs.every(self.registry.database, self.snapshot.id):
            folder = self.registry.folder / job_path(self.snapshot.name, row.number)
            if self.only in (None, row.number) and (
                row.done or has_begun(folder, job_name(self.snapshot.name, row.number))
            ):
                yield row, folder

    def numbered_crawls(self) -> Iterator[tuple[int, OpenCrawl]]:
        """One job is open at a time, so use each before asking for the next."""
        running = self.running
        for row, folder in self.begun():
            with opening_crawl(folder, running=running) as opened:
                yield row.number, opened

    def open_crawls(self) -> Iterator[OpenCrawl]:
        return (opened for _, opened in self.numbered_crawls())

    def job_with(self, domain: str) -> "SnapshotSection":
        for row in history.of_domain(self.registry.database, domain, ALL_ROWS):
            if row["snapshot"] == self.snapshot.name and self.only in (None, row["job"]):
                return SnapshotSection(self.registry, self.snapshot, row["job"])
        raise UsageError(f"{domain} is not among these domains. `snapshot history` lists those of the snapshot.")


@contextmanager
def section_at(folder: Path, job: int | None = None) -> Iterator[SnapshotSection]:
    """The snapshot or job in a folder for which `is_in_registry` holds."""
    located = locate(folder)
    assert located
    root, name, number = located
    if not name:
        raise UsageError(f"{folder} is a registry. Give one snapshot's folder, such as {folder / 'NAME'}.")
    if None not in (job, number) and job != number:
        raise UsageError(f"{folder} is job {number}. For another, give --crawl with the snapshot's folder.")
    with opening_registry(root) as registry:
        snapshot, only = registry.snapshot(name), number if job is None else job
        if snapshot.state == Status.INACTIVE:
            raise UsageError(f"{name} has not been activated, so it holds nothing yet.")
        every = jobs.every(registry.database, snapshot.id)
        if only is not None and not 1 <= only <= len(every):
            raise UsageError(f"There is no job {only}. {name} has {counted(len(every), 'job')}.")
        yield SnapshotSection(registry, snapshot, only)


@contextmanager
def gathered(folder: Path, job: int | None = None) -> Iterator[Path]:
    """A temporary folder that pywb can serve, with the sealed files of a registry, a snapshot or a job.

    Earlier stages' files are there too, as far as revisits need them.
    """
    if is_registry(folder) and job is None:
        collections = [ledger.parent for ledger in folder.resolve().glob(f"*/jobs/*/{LEDGER_NAME}")]
    else:
        with section_at(folder, job) as section:
            collections = [collection for _, collection in section.begun()]
    files: set[Path] = set()
    for collection in collections:
        with closing(open_ledger(collection)) as ledger:
            files.update((collection / warc.path).resolve() for warc in warcs.every(ledger) if warc.sha256)
    if not files:
        raise UsageError(f"{folder} holds no finished WARC file yet.")
    with linked(files) as served:
        yield served
