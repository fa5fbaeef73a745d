"""One seed's stored links and judgements, read in bulk so that they can be judged again offline."""

from collections.abc import Iterator
from typing import NamedTuple

from ..database import Ledger


class Judged(NamedTuple):
    url_id: int
    role: str
    kind: str
    verdict: str
    outcome: str
    parent_id: int | None
    bytes: int


def urls_of(ledger: Ledger, seed_id: int) -> dict[int, str]:
    sql = "select id, url from judgements cross join urls on id = url_id where seed_id = ?"
    return dict(ledger.execute(sql, (seed_id,)))


def rule_of(ledger: Ledger, seed_id: int, row: Judged) -> tuple[str, str]:
    """The scope rule behind a verdict, and its level."""
    sql = "select rule, level from judgements where seed_id = ? and url_id = ? and role = ? and method = 'GET'"
    found: tuple[str, str] = ledger.conn.execute(sql, (seed_id, row.url_id, row.role)).fetchone()
    return found


def limit_of(ledger: Ledger, seed_id: int, row: Judged) -> str | None:
    """The limit that refused a URL. For a body that one cut, only the seed's latest limit is known."""
    sql = """select iif(reason = 'limit', detail, limit_rule) from judgements cross join seeds on id = seed_id
             where seed_id = ? and url_id = ? and role = ? and method = 'GET' and reason in ('limit', 'cut-at-limit')"""
    found = ledger.conn.execute(sql, (seed_id, row.url_id, row.role)).fetchone()
    return found[0] if found else None


def judged(ledger: Ledger, seed_id: int) -> Iterator[Judged]:
    sql = f"select {', '.join(Judged._fields)} from judgements where seed_id = ? and role != 'guide' and method = 'GET'"
    return map(Judged._make, ledger.execute(sql, (seed_id,)))


def start_of(ledger: Ledger, seed_id: int) -> int | None:
    """The form of the seed's URL that was asked for."""
    sql = """select url_id from judgements indexed by seed_chains
             where seed_id = ? and depth = 0 and role = 'link' order by via != 'seed', hops limit 1"""
    row = ledger.execute(sql, (seed_id,)).fetchone()
    return int(row[0]) if row else None


def sitemaps(ledger: Ledger, seed_id: int) -> list[tuple[int, int]]:
    """Each sitemap, with the page or index that led to it."""
    sql = """select url_id, parent_id from judgements where seed_id = ?1 and role = 'guide' and kind = 'sitemap'
             and exists (select 1 from tallies where seed_id = ?1 and kind = 'sitemap')"""
    return ledger.execute(sql, (seed_id,)).fetchall()


def pages_with_links(ledger: Ledger, seed_id: int) -> set[int]:
    return {page for (page,) in ledger.execute("select distinct page_id from links where seed_id = ?", (seed_id,))}


def links_on(ledger: Ledger, seed_id: int, page_id: int) -> list[tuple[int, str]]:
    sql = "select url_id, via from links where seed_id = ? and page_id = ?"
    return ledger.conn.execute(sql, (seed_id, page_id)).fetchall()


def known_size(ledger: Ledger, url_id: int) -> int | None:
    """The URL's size when any crawl last captured it."""
    sql = "select bytes from captures where url_id = ? and method = 'GET' order by crawl_id desc, id desc limit 1"
    row = ledger.conn.execute(sql, (url_id,)).fetchone()
    return int(row[0]) if row else None
