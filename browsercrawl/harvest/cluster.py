"""Jobs as Ray tasks. Ray places them, and runs them again elsewhere when a node is lost."""

import asyncio
import logging
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from .. import __version__
from ..crawl.worker.machine import TABS_PER_CORE
from ..model.errors import CannotContinue, UsageError
from .coordinator import Coordinator
from .job import Job
from .process import Order, run_in_process
from .runners import TABS_PER_JOB
from .store import Shipment

log = logging.getLogger(__name__)
RETRIES = 10


class RayRunner:
    """Implements `Runner`."""

    def __init__(self, at_once: int | None) -> None:
        self._at_once = at_once
        # Beside the driver, whose loss ends the run anyway.
        beside = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        actor: Any = ray.remote(Coordinator)
        self._actor = actor.options(
            num_cpus=0, scheduling_strategy=beside, max_restarts=-1, max_task_retries=-1, max_concurrency=100_000
        ).remote()
        self.coordinator = cast(Coordinator, _FarCoordinator(self._actor))
        self._measure()
        if not self._has_cores:
            log.warning("The cluster has no CPU for jobs yet. They will start when a worker node joins.")

    def has_room(self, running: int) -> bool:
        """Some jobs wait in Ray's queue, which keeps the nodes busy and tells an autoscaler that there is work."""
        self._measure()
        return running < (self._at_once or 2 * self.slots + 1)

    async def run(self, job: Job, place: Path | Shipment) -> None:
        cores = self._cores if len(job.members) > 1 else 1
        task = _run_job.options(num_cpus=cores, name=job.name, max_retries=RETRIES, retry_exceptions=[CannotContinue])
        running = task.remote(__version__, Order(job, TABS_PER_CORE * cores, place), self._actor)
        try:
            await running
        except RayError as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            raise CannotContinue(str(cause)) from None

    def _measure(self) -> None:
        """Nodes come and go."""
        nodes = ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
        sizes = [size for node in nodes if node["Alive"] and (size := int(node["Resources"].get("CPU", 0)))]
        self._has_cores = bool(sizes)
        self._cores = min([math.ceil(TABS_PER_JOB / TABS_PER_CORE), *sizes])
        self.slots = self._at_once or max(1, sum(size // self._cores for size in sizes))


@contextmanager
def connected(address: str, at_once: int | None) -> Iterator[RayRunner]:
    """Leaving the block, or dying, makes Ray end the tasks."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local" or "://" in address or not address.strip():
        raise UsageError("Give --cluster the address that `ray start --head` printed, as HOST:PORT, or `auto`.")
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, RayError) as error:
        raise CannotContinue(
            f"Cannot join a Ray cluster at {address}: {str(error).strip().rstrip('.')}. "
            "Run this command on one of the cluster's nodes."
        ) from None
    try:
        yield RayRunner(at_once)
    except RayError as error:
        raise CannotContinue(f"The cluster at {address} failed: {error}") from None
    finally:
        ray.shutdown()


class _FarCoordinator:
    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return cast(Callable[..., Any], getattr(self._actor, method).remote)


def _supervise(version: str, order: Order, actor: Any) -> None:
    if version != __version__:
        raise UsageError(f"a node has browsercrawl {__version__}, and the driver {version}. Install the same on all")
    asyncio.run(run_in_process(order, cast(Coordinator, _FarCoordinator(actor))))


_run_job: Any = ray.remote(_supervise)
