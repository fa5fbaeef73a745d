"""What a crawl, each seed and each host have used of their limits."""

from typing import NamedTuple

from ..model.judgement import SeedOutcome
from .database import Ledger


class Usage(NamedTuple):
    pages: int = 0
    objects: int = 0
    bytes: int = 0
    seconds: float = 0
    processed: int = 0
    closed_outcome: str | None = None
    closed_rule: str | None = None


MeterKey = tuple[str, str]  # the meter and the name
CRAWL: MeterKey = ("crawl", "")


class Breach(NamedTuple):
    """A limit that refused something."""

    key: MeterKey
    outcome: SeedOutcome
    rule: str
    stops_only_new_pages: bool = False


def get(ledger: Ledger, crawl_id: int, key: MeterKey) -> Usage:
    sql = f"select {', '.join(Usage._fields)} from usage where crawl_id = ? and meter = ? and name = ?"
    usage = Usage(*(ledger.execute(sql, (crawl_id, *key)).fetchone() or ()))
    if key[0] != "hosts":
        return usage
    # Summed on demand, because an edited profile may group the hosts differently.
    sql = """select total(pages), total(objects), total(bytes) from usage
             where crawl_id = ?1 and meter = 'host' and (name = ?2 or substr(name, -length(?2) - 1) = '.' || ?2)"""
    pages, objects, size = map(int, ledger.execute(sql, (crawl_id, key[1])).fetchone())
    return usage._replace(pages=pages, objects=objects, bytes=size)


def add(ledger: Ledger, crawl_id: int, keys: list[MeterKey], used: Usage) -> None:
    """Add the counts. Seconds are a clock's reading, which only moves on."""
    ledger.conn.executemany(
        """insert into usage (crawl_id, meter, name, pages, objects, bytes, seconds, processed)
           values (?, ?, ?, ?, ?, ?, ?, ?) on conflict (crawl_id, meter, name) do update set
           pages = pages + excluded.pages, objects = objects + excluded.objects, bytes = bytes + excluded.bytes,
           seconds = max(seconds, excluded.seconds), processed = processed + excluded.processed""",
        [(crawl_id, *key, *used[:5]) for key in keys],
    )


def close(ledger: Ledger, crawl_id: int, key: MeterKey, outcome: str, rule: str) -> None:
    add(ledger, crawl_id, [key], Usage())
    sql = "update usage set closed_outcome = ?, closed_rule = ? where crawl_id = ? and meter = ? and name = ?"
    ledger.execute(sql, (outcome, rule, crawl_id, *key))


def reopen(ledger: Ledger, crawl_id: int) -> None:
    sql = "update usage set closed_outcome = null, closed_rule = null where crawl_id = ? and closed_rule is not null"
    ledger.execute(sql, (crawl_id,))
