"""Activating, resuming and aborting a snapshot."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..browser.driver.chromium import find_chromium
from ..ledger.database import changing, now
from ..ledger.registry import history, profiles, snapshots
from ..ledger.registry.snapshots import Snapshot, Status
from ..ledger.selection import Row
from ..model.errors import UsageError
from .definitions import plan_snapshot, require_inactive
from .driver import Driver
from .job_manager import JobManager, holding, needing_cluster_extra
from .registry import Registry
from .runners import LocalRunner, Runner
from .settings import has_changed

log = logging.getLogger(__name__)
CHECKPOINT_SECONDS = 300

OnProgress = Callable[[Row], None]  # gets the snapshot's row of `Registry.snapshots`


@dataclass(frozen=True)
class Placement:
    """Where and how the jobs run. None leaves the choice to the machine."""

    cluster: str | None = None
    store: str | None = None
    at_once: int | None = None
    checkpoint_seconds: float | None = None


def activate(
    registry: Registry, name: str, placement: Placement, *, size: int | None = None, on_progress: OnProgress
) -> None:
    """Run a snapshot, in jobs of at most `size` domains. KeyboardInterrupt leaves it ready to resume."""
    snapshot = registry.snapshot(name)
    require_inactive(registry, snapshot)
    store = _checked_store(placement)
    if snapshot.profile_id and has_changed(frozen := profiles.get(registry.database, snapshot.profile_id)):
        log.warning("%s has changed since it was given. %s runs with the copy made then.", frozen.path, name)
    if snapshot.based_on:
        _collect_base(registry, registry.snapshot(snapshot.based_on))
    with _runner(JobManager(registry, snapshot), placement) as runner, holding(registry, snapshot):
        plan_snapshot(registry, name, slots=runner.slots, size=size, cluster=placement.cluster, store=store)
        _drive(registry, name, runner, placement, on_progress)


def resume(
    registry: Registry, name: str, placement: Placement, *, local: bool = False, on_progress: OnProgress
) -> None:
    """Finish an interrupted snapshot: where it last ran, unless `placement` names a cluster or `local` is set."""
    if local and placement.cluster:
        raise UsageError("--local and --cluster contradict each other. Give one of them.")
    with _interrupted(registry, name, "resume") as manager:
        snapshot = manager.snapshot
        cluster = None if local else placement.cluster or snapshot.cluster
        placement = Placement(cluster, placement.store, placement.at_once, placement.checkpoint_seconds)
        store = _checked_store(placement) or snapshot.store
        if store != snapshot.store:
            asyncio.run(manager.collect_all())
        with _runner(manager, placement) as runner:
            snapshots.change(registry.database, snapshot.id, cluster=cluster, store=store)
            _drive(registry, name, runner, placement, on_progress)


def abort(registry: Registry, name: str) -> int:
    """Give up an interrupted snapshot, keeping what it captured. Returns how many domains had not ended."""
    with _interrupted(registry, name, "abort") as manager:
        asyncio.run(manager.collect_all())
        with changing(registry.database):
            aborted = history.abort_unfinished(registry.database, manager.snapshot.id)
            snapshots.change(registry.database, manager.snapshot.id, state=Status.ABORTED, ended_at=now())
        manager.remove_own_store()
    return aborted


@contextmanager
def _interrupted(registry: Registry, name: str, verb: str) -> Iterator[JobManager]:
    def checked() -> Snapshot:
        snapshot = registry.snapshot(name)
        if snapshot.state != Status.ACTIVE:
            hint = " Run it with `snapshot activate`." if snapshot.state == Status.INACTIVE else ""
            raise UsageError(f"{snapshot.name} is {snapshot.state}, so there is nothing to {verb}.{hint}")
        return snapshot

    with holding(registry, checked()):
        yield JobManager(registry, checked())


def _collect_base(registry: Registry, base: Snapshot) -> None:
    status = registry.status(base)
    if status in (Status.INACTIVE, Status.ACTIVE):
        raise UsageError(f"This snapshot is based on {base.name}, which is {status}. Let that one finish first.")
    if status == Status.INTERRUPTED:
        log.warning("%s was interrupted. Only the domains that ended there have an outcome to go by.", base.name)
        with holding(registry, base):
            asyncio.run(JobManager(registry, base).collect_all())


def _checked_store(placement: Placement) -> str | None:
    """The store's lasting name, once it has proved usable."""
    url = placement.store
    if not placement.cluster and (url or placement.checkpoint_seconds):
        raise UsageError("--store and --checkpoint-every need --cluster. Local jobs work in the registry itself.")
    if not url:
        return None
    if re.search(r"://[^/]*:[^/]*@", url):
        raise UsageError("The registry keeps no passwords. Give the store's credentials in the environment.")
    with needing_cluster_extra():
        from .store import Store

    url = url if "://" in url else str(Path(url).resolve())
    Store(url).probe()
    return url


@contextmanager
def _runner(manager: JobManager, placement: Placement) -> Iterator[Runner]:
    browser = manager.settings(None).profile.browser
    if not placement.cluster:
        find_chromium(browser.executable)
        yield LocalRunner(placement.at_once, browser.tabs)
        return
    with needing_cluster_extra():
        from .cluster import connected

    with connected(placement.cluster, placement.at_once) as runner:
        yield runner


def _drive(registry: Registry, name: str, runner: Runner, placement: Placement, on_progress: OnProgress) -> None:
    manager = JobManager(registry, registry.snapshot(name))
    interval = (placement.checkpoint_seconds or CHECKPOINT_SECONDS) if placement.cluster else None
    driver = Driver(manager, runner, registry.folder, interval)
    asyncio.run(driver.run(lambda: on_progress(next(registry.snapshots(name=name)))))
    snapshots.change(registry.database, manager.snapshot.id, state=Status.FINISHED, ended_at=now())
    manager.remove_own_store()
