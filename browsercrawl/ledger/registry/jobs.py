"""Packing a snapshot's domains into jobs, and the state of each job."""

import json
import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from ..database import Ledger


class JobRow(NamedTuple):
    number: int
    profile_id: int | None
    parent: int | None
    done: bool
    shipment: str | None
    domains: int


class Member(NamedTuple):
    domain: str
    max_bytes: int | None
    max_objects: int | None


_SELECT = f"select {', '.join(JobRow._fields)} from jobs where snapshot_id = ?"


def plan(
    registry: Ledger, snapshot_id: int, base_id: int | None, outcomes: Collection[str], size_for: Callable[[int], int]
) -> int:
    """Fix the list of domains, and return its length. With a base, they are those that had one of `outcomes` there.

    A job's domains share a profile and a job of the base. `size_for` the number of domains is the most in one job.
    """
    chosen = "select name, max_bytes, max_objects, profile_id, null as parent from domains where alias_of is null"
    if base_id:
        chosen = """select name, domains.max_bytes, domains.max_objects, profile_id, job as parent
                    from history cross join domains on name = domain
                    where snapshot_id = :base and alias_of is null
                          and outcome in (select value from json_each(:outcomes))"""
    parameters = {"snapshot": snapshot_id, "base": base_id, "outcomes": json.dumps(list(outcomes))}
    sql = f"select profile_id, parent, count(*) from ({chosen}) group by 1, 2 order by 2, 1"
    groups = registry.execute(sql, parameters).fetchall()
    total = sum(count for *_, count in groups)
    size, first = size_for(total), 1
    registry.execute("create temp table packs (profile_id, parent, first, count, unique (profile_id, parent))")
    for profile_id, parent, domains in groups:
        count = math.ceil(domains / size)
        registry.execute("insert into packs values (?, ?, ?, ?)", (profile_id, parent, first, count))
        registry.conn.executemany(
            "insert into jobs (snapshot_id, number, profile_id, parent, domains) values (?, ?, ?, ?, ?)",
            ((snapshot_id, first + n, profile_id, parent, len(range(n, domains, count))) for n in range(count)),
        )
        first += count
    # Dealt out like cards, because neighbours in the alphabet often share a server.
    registry.execute(
        f"""insert into history (snapshot_id, domain, max_bytes, max_objects, job)
            select :snapshot, name, max_bytes, max_objects,
                   first + (row_number() over (partition by first order by name) - 1) % count
            from ({chosen}) as chosen
            cross join packs on packs.profile_id is chosen.profile_id and packs.parent is chosen.parent""",
        parameters,
    )
    registry.execute("drop table packs")
    return total


def every(registry: Ledger, snapshot_id: int) -> list[JobRow]:
    return [JobRow(*row) for row in registry.execute(f"{_SELECT} order by number", (snapshot_id,))]


def get(registry: Ledger, snapshot_id: int, number: int) -> JobRow:
    return JobRow(*registry.execute(f"{_SELECT} and number = ?", (snapshot_id, number)).fetchone())


def members(registry: Ledger, snapshot_id: int, number: int) -> list[Member]:
    sql = """select domain, max_bytes, max_objects from history indexed by history_by_job
             where snapshot_id = ? and job = ? order by domain"""
    return [Member(*row) for row in registry.execute(sql, (snapshot_id, number))]


def set_shipment(registry: Ledger, snapshot_id: int, number: int, shipment: str | None) -> None:
    sql = "update jobs set shipment = ? where snapshot_id = ? and number = ?"
    registry.execute(sql, (shipment, snapshot_id, number))


def set_done(registry: Ledger, snapshot_id: int, number: int) -> None:
    registry.execute("update jobs set done = 1 where snapshot_id = ? and number = ?", (snapshot_id, number))
