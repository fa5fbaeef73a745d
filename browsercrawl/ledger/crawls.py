"""The crawls of a collection."""

from dataclasses import dataclass
from enum import StrEnum

from ..model.errors import UsageError
from .database import Ledger, now


class State(StrEnum):
    UNFINISHED = "unfinished"  # running, or interrupted
    FINISHED = "finished"
    LIMITED = "limited"  # finished, but a limit refused something
    ABANDONED = "abandoned"


@dataclass(frozen=True)
class Crawl:
    id: int
    name: str
    profile_path: str | None
    state: str
    test: bool
    limits: str
    started_at: str
    ended_at: str | None
    due_only: bool = False


def latest(ledger: Ledger, *, besides: int | None = None) -> Crawl | None:
    """An import counts only where there is nothing else, so that it never hides a crawl that could go on."""
    sql = "select * from crawls where id is not ? order by id in (select crawl_id from imports), id desc limit 1"
    row = next(ledger.query(sql, (besides,)), None)
    return Crawl(**row) if row else None


def at_work(ledger: Ledger) -> int | None:
    """The crawl that whoever holds the collection is taken to be fetching for. A patch may reopen an earlier one."""
    number: int | None = ledger.execute("select max(id) from crawls where state = 'unfinished'").fetchone()[0]
    return number


def chosen(ledger: Ledger, number: int | None) -> Crawl:
    """The crawl that `--crawl` names, or the latest."""
    crawls = {row["id"]: Crawl(**row) for row in ledger.query("select * from crawls order by id")}
    if not crawls:
        raise UsageError("This collection holds no crawl yet.")
    if number is not None and number not in crawls:
        raise UsageError(f"There is no crawl {number}. This collection has: {', '.join(map(str, crawls))}.")
    return crawls[number] if number is not None else latest(ledger) or crawls[max(crawls)]


def start(ledger: Ledger, name: str, *, test: bool, due_only: bool = False) -> Crawl:
    sql = "insert into crawls (name, test, started_at, due_only) values (?, ?, ?, ?)"
    cursor = ledger.execute(sql, (name, test, now(), due_only))
    return chosen(ledger, cursor.lastrowid)


def take_up(ledger: Ledger, crawl_id: int, profile_path: str | None, limits: str) -> None:
    ledger.execute(
        "update crawls set state = 'unfinished', ended_at = null, profile_path = ?, limits = ? where id = ?",
        (profile_path, limits, crawl_id),
    )


def end(ledger: Ledger, crawl_id: int, state: State) -> None:
    ledger.execute("update crawls set state = ?, ended_at = ? where id = ?", (state, now(), crawl_id))


def total(ledger: Ledger, crawl_id: int, outcome: str) -> int:
    sql = "select coalesce(sum(urls), 0) from totals where crawl_id = ? and outcome = ?"
    return int(ledger.execute(sql, (crawl_id, outcome)).fetchone()[0])


def sample_progress(ledger: Ledger, crawl_id: int) -> None:
    ledger.execute(
        """insert or ignore into progress select crawl_id, seconds, pages, bytes, ?
           from usage where crawl_id = ? and meter = 'crawl'""",
        (total(ledger, crawl_id, "queued"), crawl_id),
    )
