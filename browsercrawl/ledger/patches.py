"""What a patch works from, and the mark that it is under way."""

from collections.abc import Iterator
from typing import NamedTuple

from . import frontier
from .database import Ledger
from .judgements import Judgement, select


class Gap(NamedTuple):
    seed_id: int
    page_id: int | None
    method: str
    url: str
    by_script: bool
    asked_by_page: bool  # else it is known only as one of the crawl's failures


def gaps(ledger: Ledger, crawl_id: int) -> Iterator[Gap]:
    """Each request once, with the first page that lacks it."""
    sql = """select seed_id, min(page_id), method, url, by_script, source = 'page' from findings
             where crawl_id = ? and result = 'gap' group by seed_id, method, url, iif(by_script, page_id, 0)"""
    return (Gap(*row) for row in ledger.execute(sql, (crawl_id,)))


def rows_for(ledger: Ledger, crawl_id: int, url_id: int) -> list[Judgement]:
    return select(
        ledger,
        "url_id = ? and crawl_id = ? and method = 'GET'",
        (url_id, crawl_id),
        "judgements indexed by judgements_by_url",
    )


def is_under_way(ledger: Ledger, crawl_id: int) -> bool:
    return bool(ledger.execute("select 1 from patches where crawl_id = ?", (crawl_id,)).fetchall())


def begin(ledger: Ledger, crawl_id: int) -> None:
    ledger.execute("insert or ignore into patches values (?)", (crawl_id,))
    ledger.execute("update crawls set state = 'unfinished', ended_at = null where id = ?", (crawl_id,))


def leave_out(ledger: Ledger, seed_id: int) -> None:
    """Let nothing be fetched for a seed that the profile no longer has."""
    frontier.withdraw(ledger, seed_id)
    ledger.execute("update judgements set retry = 2 where seed_id = ? and retry = 1", (seed_id,))


def forget_spent_limits(ledger: Ledger, crawl_id: int) -> None:
    """A limit is a seed's outcome only while something that it refused is still missing."""
    ledger.execute(
        """update seeds set limit_outcome = null, limit_rule = null, limit_meter = null
           where crawl_id = ? and limit_outcome is not null and not exists (
               select 1 from judgements where seed_id = seeds.id and (redo or outcome = 'over-limit'))""",
        (crawl_id,),
    )
