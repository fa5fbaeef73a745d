"""Where jobs run: what the driver asks of such a place, and the processes of this machine as one."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import psutil

from ..crawl.worker.machine import BYTES_PER_TAB, affordable_tabs, cores
from .coordinator import Coordinator
from .job import Job
from .process import Order, ProcessLost, run_in_process

if TYPE_CHECKING:
    from .store import Shipment

TABS_PER_JOB = 4
MOST_JOBS_PER_SLOT = 4
TRIES = 3
WATCH_SECONDS = 2
IDLE_BELOW = 0.5  # of the cores


class Runner(Protocol):
    coordinator: Coordinator
    slots: int  # how many busy jobs it can run at once

    def has_room(self, running: int) -> bool:
        """Whether another job may start beside so many."""

    async def run(self, job: Job, place: "Path | Shipment") -> None: ...


class LocalRunner:
    def __init__(self, at_once: int | None, tabs: int | None) -> None:
        self._at_once = at_once
        self._tabs = tabs or min(TABS_PER_JOB, affordable_tabs())
        self.coordinator = Coordinator()
        self.slots = at_once or max(1, affordable_tabs() // self._tabs)
        self._reading = time.monotonic(), _processor_seconds()

    def has_room(self, running: int) -> bool:
        """Jobs that only wait, for their last slow or dead domains, leave the cores to further ones."""
        if running < self.slots or self._at_once:
            return running < self.slots
        return (
            running < MOST_JOBS_PER_SLOT * self.slots
            and self._cores_are_idle()
            and psutil.virtual_memory().available > self._tabs * BYTES_PER_TAB
        )

    async def run(self, job: Job, place: "Path | Shipment") -> None:
        order = Order(job, self._tabs, place)
        for _ in range(TRIES - 1):
            with suppress(ProcessLost):
                return await run_in_process(order, self.coordinator)
        return await run_in_process(order, self.coordinator)

    def _cores_are_idle(self) -> bool:
        """True at most once for each reading, so that every new job shows in the next."""
        then, used = self._reading
        if (seconds := time.monotonic() - then) < WATCH_SECONDS:
            return False
        self._reading = time.monotonic(), _processor_seconds()
        return 0 <= self._reading[1] - used < IDLE_BELOW * cores() * seconds


def _processor_seconds() -> float:
    """Used by this process and its descendants. The machine's own figure misleads in a container."""
    total, own = 0.0, psutil.Process()
    for process in own, *own.children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
