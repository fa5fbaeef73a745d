"""Snapshots: their definitions, states and totals."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from ..database import Ledger, now
from ..selection import PAGED, Row, Window


class Status(StrEnum):
    INACTIVE = "inactive"
    ACTIVE = "active"
    INTERRUPTED = "interrupted"  # never stored: it is an active snapshot that nothing is running
    FINISHED = "finished"
    ABORTED = "aborted"


@dataclass(frozen=True)
class Snapshot:
    id: int
    name: str
    state: str
    max_bytes: int | None
    max_objects: int | None
    profile_id: int | None
    comment: str
    based_on: str | None
    carry_on: bool
    include_unfinished: bool
    include_failed: bool
    cluster: str | None
    store: str | None
    created_at: str
    started_at: str | None
    ended_at: str | None


def get(registry: Ledger, name: str) -> Snapshot | None:
    row = next(registry.query("select * from snapshots where name = ?", (name,)), None)
    return Snapshot(**row) if row else None


def add(registry: Ledger, name: str) -> None:
    sql = """insert into snapshots (name, comment, carry_on, include_unfinished, include_failed, created_at)
             values (?, '', 0, 0, 0, ?)"""
    registry.execute(sql, (name, now()))


def change(registry: Ledger, snapshot_id: int, **values: object) -> None:
    if values:
        assignments = ", ".join(f"{column} = ?" for column in values)
        registry.execute(f"update snapshots set {assignments} where id = ?", (*values.values(), snapshot_id))


def listed(registry: Ledger, window: Window, name: str | None = None) -> Iterator[Row]:
    sums = ", ".join(
        f"coalesce(sum({each}), 0) as {each}" for each in ("domains", "ended", "pages", "objects", "bytes")
    )
    sql = f"""select name, state as status, max_bytes, max_objects, based_on, carry_on as "continue",
                     include_unfinished, include_failed, comment, cluster, store, created_at, started_at, ended_at,
                     (select path from profiles where id = snapshots.profile_id) as profile,
                     count(number) as jobs, coalesce(sum(done), 0) as jobs_done, {sums}
              from snapshots left join jobs on snapshot_id = id
              where :name is null or name = :name group by id order by id {PAGED}"""
    return registry.query(sql, {"name": name} | window.parameters())


def outcome_counts(registry: Ledger, snapshot_id: int) -> Mapping[str, int]:
    sql = "select outcome, count(*) from history where snapshot_id = ? group by outcome order by count(*) desc"
    return dict(registry.execute(sql, (snapshot_id,)).fetchall())
