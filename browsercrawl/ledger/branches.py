"""A crawl's URLs as a tree. A branch's path ends in a slash or a question mark, and it holds all that starts so."""

from typing import NamedTuple

from .database import Ledger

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
    sql = f"""select outcome, why, count(*), sum(bytes) from (
                  select outcome, bytes,
                         coalesce(sentence(reason, detail), iif(status >= 400, 'HTTP ' || status, rule)) as why
                  from urls cross join judgements indexed by judgements_by_url on url_id = id
                  where url = :url and crawl_id = :crawl and role != 'guide' and {_of(seed)}
                  group by role, method, body_digest, outcome, coalesce(capture_id, why)
              ) group by outcome, why"""
    return [Share(*row) for row in ledger.execute(sql, {"url": url, "crawl": crawl_id, "seed": seed})]


def below(ledger: Ledger, crawl_id: int, seed: str | None, path: str) -> list[Share]:
    """What a branch holds, the URL that is its own path aside. The empty path holds everything."""
    sql = f"""select outcome, coalesce(sentence(reason, rule), rule), sum(urls), sum(bytes) from folder_tallies
              where crawl_id = :crawl and folder >= :path and folder < :end and urls != 0 and {_of(seed)}
              group by outcome, reason, rule having sum(urls) > 0"""
    parameters = {"path": path, "end": path + BEYOND, "crawl": crawl_id, "seed": seed}
    return [Share(*row) for row in ledger.execute(sql, parameters)]


def _of(seed: str | None) -> str:
    return f"+seed_id in ({_SEED_IDS})" if seed else "true"
