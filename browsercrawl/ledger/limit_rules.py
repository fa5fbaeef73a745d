"""The limits that crawls have run under, by the words that their refusals carry."""

from collections.abc import Iterable

from .database import Ledger


def note(ledger: Ledger, limits: Iterable[tuple[str, str, float]]) -> None:
    """Each is a rule, its name and its amount."""
    ledger.conn.executemany("insert or replace into limit_rules values (?, ?, ?)", limits)


def known(ledger: Ledger) -> dict[str, tuple[str, float]]:
    return {rule: (name, amount) for rule, name, amount in ledger.execute("select * from limit_rules")}


def release_seeds(ledger: Ledger, crawl_id: int) -> None:
    """A limit is no longer a seed's outcome once all that it refused has been fetched, as a patch may do."""
    refused = "reason in ('limit', 'cut-at-limit')"
    ledger.execute(
        f"""update seeds set limit_outcome = null, limit_rule = null, limit_meter = null
            where crawl_id = ? and limit_outcome is not null
                  and not exists (select 1 from judgements where seed_id = seeds.id and {refused})
                  and not exists (select 1 from omissions where seed_id = seeds.id and {refused})""",
        (crawl_id,),
    )
