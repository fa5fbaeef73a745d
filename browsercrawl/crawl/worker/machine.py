"""How much work this machine can take."""

import math
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from ...profile.profile import Profile

MEMBERSHIPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
TABS_PER_CORE = 2  # a tab waits for the network about half the time
BYTES_PER_TAB = 500_000_000
TABS_PER_PROCESS = 8  # about what one event loop keeps fed


def cores() -> int:
    """A container sees all of its host's cores, whatever share of them its control group allows."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [numbers[0] / numbers[1] for numbers in _group_values("cpu.max")]
    periods = _group_values("cpu.cfs_period_us")
    quotas += [quota[0] / periods[0][0] for quota in _group_values("cpu.cfs_quota_us") if periods]
    return min([visible, *map(math.ceil, quotas)])


def available_memory() -> int:
    limits = [numbers[0] for name in ("memory.max", "memory.limit_in_bytes") for numbers in _group_values(name)]
    return min([psutil.virtual_memory().available, *limits])


def affordable_tabs() -> int:
    return max(1, min(TABS_PER_CORE * cores(), available_memory() // BYTES_PER_TAB))


def _group_values(name: str) -> list[list[int]]:
    """A limit's numbers in each control group that has it set, from this process's own up to the root."""
    found = []
    for line in MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else ():
        _, controllers, path = line.split(":", 2)  # version 2 names no controller
        group = PurePosixPath(path.lstrip("/"))
        for folder in group, *group.parents:
            with suppress(OSError, ValueError):  # "max" is no limit, and neither is -1
                numbers = [int(word) for word in (GROUPS / controllers / folder / name).read_text().split()]
                if numbers and numbers[0] > 0:
                    found.append(numbers)
    return found


def tabs_by_worker(profile: Profile) -> list[int]:
    """How many tabs each worker gets. By default there are no more than politeness would let the seeds use."""
    usable = max(4, profile.politeness.pages_per_host * len(profile.seeds))
    tabs = profile.browser.tabs or min(affordable_tabs(), usable)
    workers = min(tabs, profile.browser.processes or min(math.ceil(tabs / TABS_PER_PROCESS), max(1, cores() // 2)))
    return [tabs // workers + (number < tabs % workers) for number in range(workers)]
