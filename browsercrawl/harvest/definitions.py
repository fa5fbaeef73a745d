"""Defining a snapshot, and fixing its list of domains."""

import math
from typing import TypedDict, Unpack

from ..ledger.database import changing, now
from ..ledger.registry import history, jobs, profiles, snapshots
from ..ledger.registry.profiles import Frozen
from ..ledger.registry.snapshots import Snapshot, Status
from ..model.errors import UsageError
from ..model.judgement import SeedOutcome
from .names import check_snapshot_name
from .registry import Registry

DOMAINS_PER_JOB = 250  # enough to pay for starting a browser, and to keep it busy at a polite pace
FEWEST_WORTH_A_JOB = 10
LIMITED = (SeedOutcome.PAGE_LIMIT, SeedOutcome.OBJECT_LIMIT, SeedOutcome.BYTE_LIMIT, SeedOutcome.TIME_LIMIT)


class Definition(TypedDict, total=False):
    """A key that is absent stays as it is, and None clears it."""

    max_bytes: int | None
    max_objects: int | None
    profile: Frozen | None
    comment: str
    based_on: str | None
    carry_on: bool
    include_unfinished: bool
    include_failed: bool


def create_snapshot(registry: Registry, name: str, **definition: Unpack[Definition]) -> None:
    check_snapshot_name(name)
    with changing(registry.database):
        if taken := snapshots.get(registry.database, name):
            raise UsageError(f"There is a snapshot {taken.name} already. Choose another name.")
        if (registry.folder / name).exists():
            raise UsageError(f"{registry.folder / name} exists already. Choose another name.")
        snapshots.add(registry.database, name)
        _define(registry, registry.snapshot(name), definition)


def edit_snapshot(registry: Registry, name: str, **changes: Unpack[Definition]) -> None:
    with changing(registry.database):
        snapshot = registry.snapshot(name)
        if snapshot.state != Status.INACTIVE:
            raise UsageError(f"{snapshot.name} has been activated, so it cannot be edited. Create another snapshot.")
        _define(registry, snapshot, changes)


def require_inactive(registry: Registry, snapshot: Snapshot) -> None:
    if snapshot.state != Status.INACTIVE:
        status = registry.status(snapshot)
        fix = "Finish it with `snapshot resume`" if status == Status.INTERRUPTED else "Create another"
        raise UsageError(f"{snapshot.name} is {status}, and a snapshot runs only once. {fix}.")


def plan_snapshot(
    registry: Registry, name: str, *, slots: int, size: int | None, cluster: str | None, store: str | None
) -> None:
    """Activate a snapshot: pack its domains into jobs of at most `size`, or else enough jobs for the `slots`."""

    def size_for(domains: int) -> int:
        return size or min(DOMAINS_PER_JOB, max(FEWEST_WORTH_A_JOB, math.ceil(domains / slots)))

    with changing(registry.database):
        snapshot = registry.snapshot(name)
        require_inactive(registry, snapshot)
        base_id = registry.snapshot(snapshot.based_on).id if snapshot.based_on else None
        outcomes: list[str] = [*LIMITED]
        outcomes += [history.ABORTED, SeedOutcome.UNFINISHED] if snapshot.include_unfinished else []
        outcomes += [SeedOutcome.FAILED] if snapshot.include_failed else []
        if not jobs.plan(registry.database, snapshot.id, base_id, outcomes, size_for) and not base_id:
            raise UsageError("The registry has no domain to harvest. Add some with `domains add` or `domains import`.")
        snapshots.change(
            registry.database, snapshot.id, state=Status.ACTIVE, started_at=now(), cluster=cluster, store=store
        )


def _define(registry: Registry, snapshot: Snapshot, changes: Definition) -> None:
    values = dict[str, object](changes)
    if "profile" in changes:
        del values["profile"]
        values["profile_id"] = changes["profile"] and profiles.keep(registry.database, changes["profile"])
    if (base := changes.get("based_on")) is not None:
        values["based_on"] = earlier = registry.snapshot(base).name
        while earlier:
            if earlier == snapshot.name:
                raise UsageError(f"{snapshot.name} cannot be based on itself, or on a stage that follows it.")
            earlier = registry.snapshot(earlier).based_on or ""
    elif "based_on" in changes:
        values = {"carry_on": False, "include_unfinished": False, "include_failed": False} | values
    snapshots.change(registry.database, snapshot.id, **values)
    result = registry.snapshot(snapshot.name)
    if not result.based_on and (result.carry_on or result.include_unfinished or result.include_failed):
        raise UsageError("--continue, --include-unfinished and --include-failed need --based-on.")
