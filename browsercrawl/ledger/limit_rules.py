"""The limits that crawls have run under, by the words that their refusals carry."""

from collections.abc import Iterable

from .database import Ledger


def note(ledger: Ledger, limits: Iterable[tuple[str, str, float]]) -> None:
    """Each is a rule, its name and its amount."""
    ledger.conn.executemany("insert or replace into limit_rules values (?, ?, ?)", limits)


def known(ledger: Ledger) -> dict[str, tuple[str, float]]:
    return {rule: (name, amount) for rule, name, amount in ledger.execute("select * from limit_rules")}
