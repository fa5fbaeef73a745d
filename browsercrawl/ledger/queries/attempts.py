"""How each seed has fared in the kept crawls that ran to their end."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ..database import Ledger

# A crawl that seems to have started after `:moment` was made under a wrong clock. What was imported or
# recorded by hand was no attempt at the seed.
_COUNTED = """seeds.active and not test and state in ('finished', 'limited') and started_at <= :moment
              and crawls.id is not :besides and seeds.type not in ('imported', 'by-hand')"""
# A site that is down fails at its robots.txt first.
_FAILED = "outcome = 'failed' or outcome = 'robots' and reason is 'robots-unreadable'"


class Attempt(NamedTuple):
    seed: str
    crawl: int
    started_at: str
    outcome: str
    failures: int  # in a row, up to and including this one


def latest(ledger: Ledger, moment: str, *, besides: int | None = None) -> Iterator[Attempt]:
    """One for each seed URL, as things stood at `moment`."""
    values = {"moment": moment, "besides": besides}
    sql = f"""select url, crawl_id, started_at, outcome, {_FAILED} from (
                  select seeds.id as seed_id, max(started_at || printf(' %12d', seeds.id)), started_at
                  from seeds cross join crawls on crawls.id = crawl_id where {_COUNTED} group by url
              ) cross join seed_outcomes using (seed_id)"""
    for url, crawl, started_at, outcome, failed in ledger.execute(sql, values):
        yield Attempt(url, crawl, started_at, outcome, _failures(ledger, url, values) if failed else 0)


def _failures(ledger: Ledger, url: str, values: dict[str, str | int | None]) -> int:
    sql = f"""select max({_FAILED}) from crawls cross join seeds on seeds.crawl_id = crawls.id and seeds.url = :url
              cross join seed_outcomes on seed_id = seeds.id
              where {_COUNTED} group by crawls.id order by started_at desc, crawls.id desc"""
    return sum(1 for _ in takewhile(lambda row: row[0], ledger.execute(sql, values | {"url": url}).fetchall()))
