"""All that a seed's pages have shown, as hashes. It is working data, which goes when no crawl can need it."""

import json
from collections.abc import Iterable

from .database import Ledger


def first_shown(ledger: Ledger, seed_id: int, hashes: Iterable[int]) -> dict[int, int]:
    """The URL that first showed each hash that is known."""
    sql = "select hash, url_id from fingerprints where seed_id = ? and hash in (select value from json_each(?))"
    return dict(ledger.execute(sql, (seed_id, json.dumps(list(hashes)))))


def add(ledger: Ledger, seed_id: int, url_id: int, hashes: Iterable[int], *, lasting: bool = False) -> None:
    rows = [(seed_id, each, url_id, lasting) for each in sorted(hashes)]
    ledger.conn.executemany("insert or ignore into fingerprints values (?, ?, ?, ?)", rows)


def forget_pieces(ledger: Ledger, crawl_id: int) -> None:
    """For a crawl that has finished. If wider rules carry it on, it still knows a copy of any of its pages."""
    sql = "delete from fingerprints where not lasting and seed_id in (select id from seeds where crawl_id = ?)"
    ledger.execute(sql, (crawl_id,))


def forget_before(ledger: Ledger, crawl_id: int) -> None:
    """Only a collection's last crawl can be carried on."""
    sql = "delete from fingerprints where seed_id in (select id from seeds where crawl_id < ?)"
    ledger.execute(sql, (crawl_id,))
