"""What the pages of each family of URLs have yielded."""

import json
from collections.abc import Iterable

from ..scope.traps import Yield
from .database import Ledger
from .judgements import Lane, QueueId

MOST_QUERIES = 60  # the simplest ones tell whether parameters are combined


def count(ledger: Ledger, seed_id: int, keys: Iterable[str], *, wanted: bool, barren: bool | None) -> None:
    """With `barren` None, the page neither lengthens nor ends a run of barren ones."""
    ledger.conn.executemany(
        """insert into families (seed_id, key, pages, wanted, barren) values (?1, ?2, 1, ?3, ?4 is 1)
           on conflict do update set pages = pages + 1, wanted = wanted + ?3,
                                     barren = case ?4 when 1 then barren + 1 when 0 then 0 else barren end""",
        [(seed_id, key, wanted, barren) for key in keys],
    )


def acquit(ledger: Ledger, seed_id: int, keys: Iterable[str]) -> None:
    """One of their barren pages has turned out to be worth having."""
    sql = "update families set barren = 0, wanted = min(wanted + 1, pages) where seed_id = ? and key = ?"
    ledger.conn.executemany(sql, [(seed_id, key) for key in keys])


def yields(ledger: Ledger, seed_id: int, keys: Iterable[str]) -> dict[str, Yield]:
    sql = """select key, pages, wanted, barren from families
             where seed_id = ? and key in (select value from json_each(?))"""
    return {key: Yield(*counts) for key, *counts in ledger.execute(sql, (seed_id, json.dumps(list(keys))))}


def queries_at(ledger: Ledger, seed_id: int, place: str) -> list[str]:
    """The sets of parameter names that pages at a place have had."""
    sql = """select substr(key, length(?2) + 2) from families
             where seed_id = ?1 and key > ?2 || '?' and key < ?2 || '@' order by length(key) limit ?3"""
    return [query for (query,) in ledger.execute(sql, (seed_id, place, MOST_QUERIES))]


def release(ledger: Ledger, crawl_id: int, seed_id: int, regexes: Iterable[str]) -> set[QueueId]:
    """Queue again what was set aside under these families, and return the queues that have grown."""
    sql = """update judgements indexed by trapped set outcome = 'queued', reason = null, detail = null
             where crawl_id = ? and seed_id = ? and outcome = 'trap' and detail in (select value from json_each(?))
             returning host_id, kind"""
    rows = ledger.execute(sql, (crawl_id, seed_id, json.dumps(list(regexes))))
    return {QueueId(host_id, Lane.of(kind)) for host_id, kind in rows}
