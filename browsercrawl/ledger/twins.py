"""URLs that differ only in a parameter, and what comparing their pages has shown about it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import NamedTuple

from ..model.judgement import Via
from ..scope.parameters import Evidence
from .database import Ledger
from .links import StoredLink
from .selection import ALL_ROWS, IS_HOST, Filter

_IS_SEED = "seeds.url = :seed"
_EVIDENCE = "same, rearranged, refigured, changed, copies, spread, last_key"


class Twin(NamedTuple):
    key: int
    name: str  # the parameter that the key leaves out of its URL, if any
    url_id: int
    digest: int


def under(ledger: Ledger, seed_id: int, keys: Iterable[int]) -> list[Twin]:
    sql = """select key, name, url_id, digest from twins
             where seed_id = ? and key in (select value from json_each(?)) order by name"""
    return [Twin(*row) for row in ledger.execute(sql, (seed_id, json.dumps(list(keys))))]


def add(ledger: Ledger, seed_id: int, twins: Iterable[Twin]) -> None:
    ledger.conn.executemany("insert or ignore into twins values (?, ?, ?, ?, ?)", [(seed_id, *each) for each in twins])


def evidence(ledger: Ledger, seed_id: int, site: str, name: str) -> Evidence:
    sql = f"select {_EVIDENCE} from parameters where seed_id = ? and site = ? and name = ?"
    return Evidence(*ledger.execute(sql, (seed_id, site, name)).fetchone() or ())


def all_evidence(ledger: Ledger, crawl_id: int, where: Filter) -> Iterator[tuple[str, str, Evidence]]:
    sql = f"""select site, name, {_EVIDENCE} from seeds cross join parameters on seed_id = seeds.id
              where crawl_id = :crawl and {where.conditions(seed=_IS_SEED)}"""
    for site, name, *counts in ledger.execute(sql, where.parameters(crawl_id, ALL_ROWS)):
        yield site, name, Evidence(*counts)


def links_with_parameters(ledger: Ledger, crawl_id: int, where: Filter) -> Iterator[tuple[str, str, str, int]]:
    """Each URL in scope once, with its kind, outcome and bytes. What any seed captured counts as captured."""
    sql = f"""select urls.url, kind, outcome, max(bytes) from seeds cross join judgements on seed_id = seeds.id
              cross join urls on urls.id = url_id
              where seeds.crawl_id = :crawl and role = 'link' and outcome != 'out-of-scope'
                    and (urls.url like '%?%' or urls.url like '%;%' or urls.url like '%(%')  -- quicker than one glob
                    and {where.conditions(seed=_IS_SEED, host=IS_HOST)} group by url_id"""
    return iter(ledger.execute(sql, where.parameters(crawl_id, ALL_ROWS)))


def save_evidence(ledger: Ledger, seed_id: int, site: str, name: str, counts: Evidence) -> None:
    sql = "insert or replace into parameters values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    ledger.execute(sql, (seed_id, site, name, *astuple(counts)))


def forget_figures(ledger: Ledger, seed_id: int) -> None:
    ledger.execute("update parameters set refigured = 0 where seed_id = ?", (seed_id,))


def first_with_key(ledger: Ledger, seed_id: int, key: int, url_id: int) -> StoredLink | None:
    """The URL that stands for all with this page key. If there is none, the given one does from now on."""
    sql = "select url, id, host_id from page_keys cross join urls on id = url_id where seed_id = ? and key = ?"
    if not (row := ledger.execute(sql, (seed_id, key)).fetchone()):
        ledger.execute("insert or replace into page_keys values (?, ?, ?)", (seed_id, key, url_id))
    return StoredLink(row[0], row[1], row[2], Via.LINK) if row else None


def wanted_links(ledger: Ledger, seed_id: int) -> list[int]:
    """In the order of their claim to stand for their page key."""
    sql = """select url_id from judgements where seed_id = ? and role = 'link' and verdict in ('followed', 'leaf')
             order by via != 'seed', via = 'redirect', capture_id is null, url_id"""
    return [url_id for (url_id,) in ledger.execute(sql, (seed_id,))]


def forget_page_keys(ledger: Ledger, seed_id: int) -> None:
    ledger.execute("delete from page_keys where seed_id = ?", (seed_id,))
