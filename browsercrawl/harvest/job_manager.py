"""One snapshot's jobs, in the hands of the single process that may change them."""

import asyncio
import logging
import secrets
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from ..crawl.store.collection import lock_of, writing
from ..ledger import takedowns
from ..ledger.database import LEDGER_NAME, changing, open_ledger
from ..ledger.registry import history, jobs, profiles
from ..ledger.registry.history import DomainEntry
from ..ledger.registry.jobs import JobRow
from ..ledger.registry.snapshots import Snapshot
from ..model.errors import CannotContinue, UsageError
from ..scope.limits import Limits
from ..tasks import in_own_thread
from .job import Job
from .lineage import ancestor_of, inherit
from .locating import TAKEDOWNS_FOLDER
from .process import wait_until_free
from .registry import Registry, job_path
from .settings import Settings, combine

if TYPE_CHECKING:
    from .store import Shipment, Shipper

log = logging.getLogger(__name__)
OWN_STORE = ".store"  # within the snapshot's folder, when no other is named


@contextmanager
def holding(registry: Registry, snapshot: Snapshot) -> Iterator[None]:
    folder = registry.folder / snapshot.name
    folder.mkdir(exist_ok=True)
    lock = lock_of(folder)
    try:
        lock.acquire()
    except Timeout:
        raise CannotContinue(f"{snapshot.name} is running. Wait for it, or stop it first with Ctrl-C.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def needing_cluster_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"A cluster needs {error.name}. Install the extra, in a checkout with: uv pip install -e '.[cluster]'"
        ) from None


class JobManager:
    """The registry is used only on the event loop; slow work on files goes to threads."""

    def __init__(self, registry: Registry, snapshot: Snapshot) -> None:
        self._registry = registry
        self._database = registry.database
        self.snapshot = snapshot
        self.settings = cache(self._settings)
        self._inheriting = asyncio.Lock()
        self._transfers = asyncio.Semaphore(8)

    def unfinished(self) -> list[JobRow]:
        return [row for row in jobs.every(self._database, self.snapshot.id) if not row.done]

    def job(self, row: JobRow, witnesses: tuple[str, ...] = ()) -> Job:
        snapshot = self.snapshot
        limits = Limits(objects=snapshot.max_objects, bytes=snapshot.max_bytes)
        members = tuple(jobs.members(self._database, snapshot.id, row.number))
        settings = self.settings(row.profile_id)
        return Job(snapshot.name, row.number, limits, members, settings, witnesses, self._takedowns())

    def _takedowns(self) -> tuple[takedowns.Order, ...]:
        folder = self._registry.folder / TAKEDOWNS_FOLDER
        if not (folder / LEDGER_NAME).exists():
            return ()
        with closing(open_ledger(folder)) as ledger:
            return tuple(takedowns.orders(ledger))

    def folder(self, number: int) -> Path:
        return self._registry.folder / job_path(self.snapshot.name, number)

    async def prepare(self, job: Job) -> None:
        """Have the job's latest state in its folder."""
        await self._bring_home(job.number)
        if (self.folder(job.number) / LEDGER_NAME).exists():
            return
        if found := ancestor_of(self._registry, self.snapshot, job.number):
            root, (ancestor, done) = self._registry.folder, found
            async with self._inheriting:
                await in_own_thread(
                    partial(inherit, root, job, ancestor, ancestor_done=done, carry_on=self.snapshot.carry_on)
                )

    async def ship(self, job: Job, checkpoint_seconds: float) -> "Shipment":
        """Have the job's latest state in the store."""
        if not (token := await self._token(job.number)):
            await self.prepare(job)
            await self._seal(job.number)
            token = secrets.token_hex(8)
            async with self._transfers:
                await in_own_thread(self._shipper(job.number, token).dispatch)
            jobs.set_shipment(self._database, self.snapshot.id, job.number, token)
        return self._shipment(job.number, token, checkpoint_seconds)

    async def collect(self, job: Job) -> None:
        """For a job that is not running: fetch it, seal its files, and enter its history as its ledger has it."""
        folder = self.folder(job.number)
        await self._bring_home(job.number)
        await self._seal(job.number)
        entries, ended = await in_own_thread(lambda: (job.history(folder), job.has_ended(folder)))
        with changing(self._database):
            history.record(self._database, self.snapshot.id, job.number, entries)
            if ended:
                jobs.set_done(self._database, self.snapshot.id, job.number)

    async def collect_all(self) -> None:
        for row in self.unfinished():
            if row.shipment or self.folder(row.number).exists():
                await self.collect(self.job(row))

    def note_progress(self, reports: dict[int, list[DomainEntry]]) -> None:
        with changing(self._database):
            for number, entries in reports.items():
                if not jobs.get(self._database, self.snapshot.id, number).done:
                    history.record(self._database, self.snapshot.id, number, entries)

    def remove_own_store(self) -> None:
        shutil.rmtree(self._registry.folder / self.snapshot.name / OWN_STORE, ignore_errors=True)

    async def _token(self, number: int) -> str | None:
        """That of the job's shipment, if the store has one."""
        token = jobs.get(self._database, self.snapshot.id, number).shipment
        if token and not await in_own_thread(self._shipper(number, token).is_dispatched):
            log.warning("The store has lost job %d, which goes back to what the registry has of it.", number)
            jobs.set_shipment(self._database, self.snapshot.id, number, None)
            return None
        return token

    async def _bring_home(self, number: int) -> None:
        if token := await self._token(number):
            shipper = self._shipper(number, token)
            async with self._transfers:
                await in_own_thread(shipper.fetch)
            jobs.set_shipment(self._database, self.snapshot.id, number, None)
            await in_own_thread(shipper.clear)

    async def _seal(self, number: int) -> None:
        """Taking hold of a collection seals what was left open, and checks the digests of files that were copied."""
        folder = self.folder(number)

        def take_hold() -> None:
            with writing(folder):
                pass

        await wait_until_free(folder)
        if (folder / LEDGER_NAME).exists():
            await in_own_thread(take_hold)

    def _settings(self, profile_id: int | None) -> Settings:
        of_snapshot, of_domain = (
            profiles.get(self._database, each) if each else None for each in (self.snapshot.profile_id, profile_id)
        )
        return combine(of_snapshot, of_domain)

    def _shipment(self, number: int, token: str, checkpoint_seconds: float = 0) -> "Shipment":
        with needing_cluster_extra():
            from .store import Shipment

        store = self.snapshot.store or str(self._registry.folder / self.snapshot.name / OWN_STORE)
        return Shipment(store, job_path(self.snapshot.name, number), token, checkpoint_seconds)

    def _shipper(self, number: int, token: str) -> "Shipper":
        shipment = self._shipment(number, token)
        from .store import Shipper

        return Shipper(shipment, self._registry.folder)
