"""Where jobs run: what the driver asks of such a place, and the processes of this machine as one."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import psutil

from ..crawl.machine import BYTES_PER_TAB, affordable_tabs
from .coordinator import Coordinator
from .job import Job
from .process import Order, ProcessLost, run_in_process

if TYPE_CHECKING:
    from .store import Shipment

TABS_PER_JOB = 4
MOST_JOBS_PER_SLOT = 4
TRIES = 3


class Runner(Protocol):
    coordinator: Coordinator
    slots: int  # how many busy jobs it can run at once

    def has_room(self, demands: Collection[int]) -> bool:
        """Whether another job may start beside these, each given as the number of tabs that it could use."""

    async def run(self, job: Job, place: "Path | Shipment") -> None: ...


class LocalRunner:
    def __init__(self, at_once: int | None, tabs: int | None) -> None:
        self._at_once = at_once
        self._tabs = tabs or min(TABS_PER_JOB, affordable_tabs())
        self.coordinator = Coordinator()
        self.slots = at_once or max(1, affordable_tabs() // self._tabs)

    def has_room(self, demands: Collection[int]) -> bool:
        """A job that is down to its last slow domain leaves most of its slot to the next."""
        if self._at_once or not demands:
            return len(demands) < self.slots
        return (
            sum(min(demand, self._tabs) for demand in demands) < self.slots * self._tabs
            and len(demands) < MOST_JOBS_PER_SLOT * self.slots
            and psutil.virtual_memory().available > self._tabs * BYTES_PER_TAB
        )

    async def run(self, job: Job, place: "Path | Shipment") -> None:
        order = Order(job, self._tabs, place)
        for _ in range(TRIES - 1):
            with suppress(ProcessLost):
                return await run_in_process(order, self.coordinator)
        return await run_in_process(order, self.coordinator)
