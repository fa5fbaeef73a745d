"""How many pages in a row each family of URLs has yielded with nothing new."""

import json
from collections.abc import Iterable

from .database import Ledger
from .judgements import Lane, QueueId


def count_barren(ledger: Ledger, seed_id: int, keys: Iterable[str]) -> None:
    ledger.conn.executemany(
        "insert into families values (?, ?, 1) on conflict (seed_id, key) do update set barren = barren + 1",
        [(seed_id, key) for key in keys],
    )


def acquit(ledger: Ledger, seed_id: int, keys: Iterable[str]) -> None:
    ledger.conn.executemany("delete from families where seed_id = ? and key = ?", [(seed_id, key) for key in keys])


def barren(ledger: Ledger, seed_id: int, key: str) -> int:
    row = ledger.execute("select barren from families where seed_id = ? and key = ?", (seed_id, key)).fetchone()
    return int(row[0]) if row else 0


def release(ledger: Ledger, crawl_id: int, seed_id: int, rules: Iterable[str]) -> set[QueueId]:
    """Queue again what was set aside under these rules, and return its queues."""
    sql = """update judgements indexed by trapped set outcome = 'queued', reason = null, detail = null
             where crawl_id = ? and seed_id = ? and outcome = 'trap' and detail in (select value from json_each(?))
             returning host_id, kind"""
    released = ledger.execute(sql, (crawl_id, seed_id, json.dumps(list(rules))))
    return {QueueId(host_id, Lane.of(kind)) for host_id, kind in released}
