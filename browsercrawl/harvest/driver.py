"""Handing a snapshot's jobs to a runner, until none is left."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from pathlib import Path

from ..model.errors import CannotContinue, UsageError
from ..tasks import task_group
from .job import Job, witnesses_in
from .job_manager import JobManager
from .runners import Runner

log = logging.getLogger(__name__)
TICK_SECONDS = 1
MOST_FAILURES_IN_A_ROW = 3  # one job that cannot run holds up no other, but a full disk would fail them all


class Driver:
    def __init__(self, manager: JobManager, runner: Runner, root: Path, checkpoint_seconds: float | None) -> None:
        """With `checkpoint_seconds` the jobs go through the store. Without, they work in the registry at `root`."""
        self._manager = manager
        self._runner = runner
        self._root = root
        self._checkpoint_seconds = checkpoint_seconds
        self._running: set[asyncio.Task[None]] = set()
        self._witnesses: dict[int | None, tuple[str, ...]] = {}  # by profile, since each may have its own network
        self._failures: list[str] = []
        self._failures_in_a_row = 0

    async def run(self, on_tick: Callable[[], None]) -> None:
        waiting = deque(self._manager.unfinished())
        async with task_group() as tasks:
            while (waiting or self._running) and self._failures_in_a_row < MOST_FAILURES_IN_A_ROW:
                while waiting and self._runner.has_room(len(self._running)):
                    row = waiting.popleft()
                    job = self._manager.job(row, self._witnesses.get(row.profile_id, ()))
                    self._running.add(tasks.create_task(self._attempt(job, row.profile_id)))
                _, self._running = await asyncio.wait(
                    self._running, timeout=TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                if reports := await self._runner.coordinator.take_reports():
                    self._manager.note_progress(reports)
                on_tick()
            for task in self._running:
                task.cancel()
        if self._failures:
            name = self._manager.snapshot.name
            raise CannotContinue("\n".join([*self._failures, f"Put that right, and run `snapshot resume {name}`."]))

    async def _attempt(self, job: Job, profile_id: int | None) -> None:
        try:
            await self._see_through(job, profile_id)
            self._failures_in_a_row = 0
        except (CannotContinue, UsageError, OSError, RuntimeError) as error:
            self._failures.append(f"Job {job.number} could not go on: {str(error).strip().rstrip('.')}.")
            self._failures_in_a_row += 1
            if len(self._running) > 1:
                log.warning("%s", self._failures[-1])

    async def _see_through(self, job: Job, profile_id: int | None) -> None:
        if self._checkpoint_seconds:
            await self._runner.run(job, await self._manager.ship(job, self._checkpoint_seconds))
        else:
            await self._manager.prepare(job)
            await self._runner.run(job, self._root)
        await self._manager.collect(job)
        if witnesses := witnesses_in(self._manager.folder(job.number)):
            self._witnesses[profile_id] = witnesses
