"""The one thread that writes: it runs jobs in order, syncs the archive, and only then commits the ledger."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ...ledger.database import Abandoned, Ledger, abandoning, changing
from .warc_files import WarcFiles, require_room

T = TypeVar("T")
GATHER_SECONDS = 0.5  # how long jobs that nobody waits for may collect, to share one commit
MOST_WAITING_BYTES = 16_000_000


@dataclass(frozen=True, slots=True)
class _Job:
    work: Callable[[Ledger], Any]
    then: Callable[[Any], object] | None
    archives: int | None  # bytes that it appends to the current WARC file


class Writer:
    def __init__(self, collection: Path, ledger: Ledger, warc_files: WarcFiles) -> None:
        self._collection = collection
        self._ledger = ledger
        self.warc_files = warc_files
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[None] = self._loop.create_future()  # with the error, if writing failed
        self._wake = threading.Condition()
        self._jobs: list[_Job] = []
        self._pauses: list[Callable[[], None]] = []
        self._waiting_bytes = 0
        self._hurried = self._closing = False
        self._deadline = math.inf
        threading.Thread(target=self._run, name="writer", daemon=True).start()

    @property
    def behind(self) -> bool:
        return self._waiting_bytes > MOST_WAITING_BYTES

    def post(
        self, work: Callable[[Ledger], T], then: Callable[[T], object] | None = None, *, archives: int | None = None
    ) -> None:
        """Have `work` done soon. `then` gets its result, on the event loop, once it is committed."""
        with self._wake:
            self._jobs.append(_Job(work, then, archives))
            self._waiting_bytes += archives or 0

    def hurry(self) -> None:
        with self._wake:
            self._hurried = True
            self._wake.notify()

    async def do(self, work: Callable[[Ledger], T], *, archives: int | None = None) -> T:
        """Return once `work`, and so all that was posted before it, is committed."""
        done: asyncio.Future[T] = self._loop.create_future()
        self.post(work, lambda result: None if done.done() else done.set_result(result), archives=archives)
        self.hurry()
        return await done

    async def at_rest(self, work: Callable[[Ledger], object]) -> None:
        """Have `work` done outside any transaction, with the current file sealed."""
        done = asyncio.Event()

        def pause() -> None:
            self.warc_files.close()
            work(self._ledger)
            self._loop.call_soon_threadsafe(done.set)

        with self._wake:
            self._pauses.append(pause)
        await done.wait()

    async def watch(self) -> None:
        """Raises what made writing fail, for those who wait on a commit would never learn of it."""
        await asyncio.shield(self._ended)

    async def flush(self) -> None:
        await self.do(lambda ledger: None)

    async def close(self, patience: float | None = None) -> None:
        """Commit what is left and seal the current file. Work that outlasts `patience` is undone, as by a kill."""
        if patience is not None:
            self._deadline = time.monotonic() + patience
        self._closing = True
        self.hurry()
        await asyncio.shield(self._ended)

    def _run(self) -> None:
        try:
            try:
                while self._write_batch():
                    pass
            except Abandoned:
                pass
            finally:
                self.warc_files.close()
        except BaseException as error:
            self._loop.call_soon_threadsafe(self._ended.set_exception, error)
        else:
            self._loop.call_soon_threadsafe(self._ended.set_result, None)

    def _write_batch(self) -> bool:
        with self._wake:
            self._wake.wait_for(lambda: self._hurried, GATHER_SECONDS)
            jobs, size, closing = self._jobs, self._waiting_bytes, self._closing
            self._jobs, self._waiting_bytes, self._hurried = [], 0, False
            pauses, self._pauses = self._pauses, []
        if jobs:
            require_room(self._collection, size)
            if archives := any(job.archives is not None for job in jobs):
                self.warc_files.prepare()
            with changing(self._ledger), abandoning(self._ledger, when=lambda: time.monotonic() > self._deadline):
                results = [job.work(self._ledger) for job in jobs]
                if archives:
                    self.warc_files.sync()
            for job, result in zip(jobs, results, strict=True):
                if job.then:
                    self._loop.call_soon_threadsafe(job.then, result)
        for pause in pauses:
            pause()
        if not closing:
            self.warc_files.publish()
        return not closing
