"""A crawl's URLs as a tree. A branch's path ends in / or ?, or within a query in = or &.

It holds all that starts so.
"""

from typing import NamedTuple

from ..database import Ledger
from ..selection import HELD

BEYOND = "\x7f"  # sorts after every character of a normalised URL
_SEED_IDS = "select id from seeds where crawl_id = :crawl and url = :seed"


class Share(NamedTuple):
    outcome: str
    rule: str
    urls: int
    bytes: int


def first_url(ledger: Ledger, crawl_id: int, seed: str | None, after: str, under: str) -> str | None:
    whose = f"seed_id in ({_SEED_IDS})" if seed else "crawl_id = :crawl"
    sql = f"""select url from urls cross join judgements on url_id = id
              where url > :after and url < :end and role != 'guide' and {whose} order by url limit 1"""
    row = ledger.execute(sql, {"after": after, "end": under + BEYOND, "crawl": crawl_id, "seed": seed}).fetchone()
    return str(row[0]) if row else None


def at(ledger: Ledger, crawl_id: int, seed: str | None, url: str) -> list[Share]:
    return _counted(ledger, crawl_id, seed, url, url)


def _counted(ledger: Ledger, crawl_id: int, seed: str | None, first: str, last: str) -> list[Share]:
    sql = f"""select outcome, why, count(*), sum(bytes) from (
                  select outcome, bytes,
                         coalesce(sentence(reason, detail), iif(status >= 400, 'HTTP ' || status, rule)) as why
                  from urls cross join judgements indexed by judgements_by_url on url_id = id
                  where url between :first and :last and crawl_id = :crawl and role != 'guide' and {_of(seed)}
                  group by url_id, method, body_digest, outcome,
                           iif(outcome in {HELD}, capture_id, role || coalesce(capture_id, why))
              ) group by outcome, why"""
    return [Share(*row) for row in ledger.execute(sql, {"first": first, "last": last, "crawl": crawl_id, "seed": seed})]


def below(ledger: Ledger, crawl_id: int, seed: str | None, path: str) -> list[Share]:
    """What a branch holds, the URL that is its own path aside. The empty path holds everything.

    A share is negative where it takes off what another counts twice.
    """
    if path.partition("?")[2]:  # the tallies stop at the question mark
        return _counted(ledger, crawl_id, seed, path + " ", path + BEYOND)
    sql = f"""select outcome, coalesce(sentence(reason, rule), rule), sum(urls), sum(bytes) from folder_tallies
              where crawl_id = :crawl and folder >= :path and folder < :end and (urls, bytes) != (0, 0) and {_of(seed)}
              group by outcome, reason, rule having sum(urls) != 0 or sum(bytes) != 0"""
    parameters = {"path": path, "end": path + BEYOND, "crawl": crawl_id, "seed": seed}
    return [Share(*row) for row in ledger.execute(sql, parameters)]


def _of(seed: str | None) -> str:
    return f"+seed_id in ({_SEED_IDS})" if seed else "true"
