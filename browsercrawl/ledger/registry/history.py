"""What became of each domain in each snapshot."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..database import Ledger
from ..selection import PAGED, Row, Window
from .domains import holds_text

ABORTED = "aborted"


class DomainEntry(NamedTuple):
    domain: str
    outcome: str = "unfinished"
    stopped_by: str | None = None
    detail: str | None = None
    pages: int = 0
    objects: int = 0
    bytes: int = 0
    started_at: str | None = None
    ended_at: str | None = None


_COLUMNS = ", ".join(f"history.{name}" for name in (*DomainEntry._fields, "job"))
_CHOSEN = f"snapshot_id = :snapshot and (:outcome is null or outcome = :outcome) and {holds_text('domain')}"


def record(registry: Ledger, snapshot_id: int, job: int, entries: Iterable[DomainEntry]) -> None:
    """Replaces what was known, and adds to nothing, so a job that is run or reported twice counts once."""
    assignments = ", ".join(f"{name} = ?" for name in DomainEntry._fields[1:])
    registry.conn.executemany(
        f"update history set {assignments} where snapshot_id = ? and domain = ?",
        ((*entry[1:], snapshot_id, entry.domain) for entry in entries),
    )
    registry.execute(
        """update jobs set (ended, pages, objects, bytes) = (
               select sum(outcome != 'unfinished'), sum(pages), sum(objects), sum(bytes)
               from history indexed by history_by_job where snapshot_id = :snapshot and job = :job
           ) where snapshot_id = :snapshot and number = :job""",
        {"snapshot": snapshot_id, "job": job},
    )


def abort_unfinished(registry: Ledger, snapshot_id: int) -> int:
    sql = "update history set outcome = ? where snapshot_id = ? and outcome = 'unfinished'"
    return registry.execute(sql, (ABORTED, snapshot_id)).rowcount


def of_snapshot(registry: Ledger, snapshot_id: int, outcome: str | None, text: str, window: Window) -> Iterator[Row]:
    parameters = {"snapshot": snapshot_id, "outcome": outcome, "text": text} | window.parameters()
    return registry.query(f"select {_COLUMNS} from history where {_CHOSEN} order by domain {PAGED}", parameters)


def count(registry: Ledger, snapshot_id: int, outcome: str | None, text: str) -> int:
    parameters = {"snapshot": snapshot_id, "outcome": outcome, "text": text}
    return int(registry.execute(f"select count(*) from history where {_CHOSEN}", parameters).fetchone()[0])


def of_domain(registry: Ledger, domain: str, window: Window) -> Iterator[Row]:
    sql = f"""select name as snapshot, {_COLUMNS} from snapshots
              cross join history on snapshot_id = id and domain = :domain order by snapshots.started_at, id {PAGED}"""
    return registry.query(sql, {"domain": domain} | window.parameters())
