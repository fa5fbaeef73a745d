"""How many pages in a row each family of URLs has yielded with nothing new."""

from collections.abc import Sequence

from ..scope.traps import Family
from .database import Ledger


def count_barren(ledger: Ledger, seed_id: int, families: Sequence[Family]) -> None:
    ledger.conn.executemany(
        "insert into families values (?, ?, ?, 1) on conflict (seed_id, key) do update set barren = barren + 1",
        [(seed_id, family.key, family.block_regex) for family in families],
    )


def acquit(ledger: Ledger, seed_id: int, families: Sequence[Family]) -> None:
    sql = "delete from families where seed_id = ? and key = ?"
    ledger.conn.executemany(sql, [(seed_id, family.key) for family in families])


def barren(ledger: Ledger, seed_id: int, family: Family) -> int:
    row = ledger.execute("select barren from families where seed_id = ? and key = ?", (seed_id, family.key)).fetchone()
    return int(row[0]) if row else 0
