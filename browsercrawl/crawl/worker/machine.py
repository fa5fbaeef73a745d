"""How much work this machine can take."""

import math
import os

import psutil

from ...profile.profile import Profile

TABS_PER_CORE = 2  # a tab waits for the network about half the time
BYTES_PER_TAB = 500_000_000
TABS_PER_PROCESS = 8  # about what one event loop keeps fed


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def affordable_tabs() -> int:
    return max(2, min(TABS_PER_CORE * cores(), psutil.virtual_memory().available // BYTES_PER_TAB))


def tabs_by_worker(profile: Profile) -> list[int]:
    """How many tabs each worker gets. By default there are no more than politeness would let the seeds use."""
    usable = max(4, profile.politeness.pages_per_host * len(profile.seeds))
    tabs = profile.browser.tabs or min(affordable_tabs(), usable)
    workers = min(tabs, profile.browser.processes or min(math.ceil(tabs / TABS_PER_PROCESS), max(1, cores() // 2)))
    return [tabs // workers + (number < tabs % workers) for number in range(workers)]
