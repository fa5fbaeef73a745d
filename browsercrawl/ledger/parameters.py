"""What comparing pages whose URLs differ in one parameter has shown about it, and which URLs stand for others."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

from ..model.judgement import Via
from .database import Ledger
from .links import StoredLink
from .selection import ALL_ROWS, IS_HOST, Filter

_IS_SEED = "seeds.url = :seed"


@dataclass(slots=True)
class Comparisons:
    """How a site's pages compared with a held one whose URL differs in this parameter alone."""

    same: int = 0
    rearranged: int = 0  # nothing new to the site, but not the same page
    changed: int = 0

    @property
    def total(self) -> int:
        return self.same + self.rearranged + self.changed

    @property
    def effect(self) -> str:
        """One change among many is allowed for, because the first print version or reply form has words of its own."""
        if not self.total:
            return "unknown"
        if self.changed > (self.total >= 5):
            return "content"
        return "none" if self.same == self.total else "view"


def comparisons(ledger: Ledger, seed_id: int, site: str, name: str) -> Comparisons:
    sql = "select same, rearranged, changed from parameters where seed_id = ? and site = ? and name = ?"
    return Comparisons(*ledger.execute(sql, (seed_id, site, name)).fetchone() or ())


def save(ledger: Ledger, seed_id: int, site: str, name: str, counts: Comparisons) -> None:
    sql = "insert or replace into parameters values (?, ?, ?, ?, ?, ?)"
    ledger.execute(sql, (seed_id, site, name, *astuple(counts)))


def all_comparisons(ledger: Ledger, crawl_id: int, where: Filter) -> Iterator[tuple[str, str, Comparisons]]:
    sql = f"""select site, name, same, rearranged, changed from seeds cross join parameters on seed_id = seeds.id
              where crawl_id = :crawl and {where.conditions(seed=_IS_SEED)}"""
    for site, name, *counts in ledger.execute(sql, where.parameters(crawl_id, ALL_ROWS)):
        yield site, name, Comparisons(*counts)


def links_with_parameters(ledger: Ledger, crawl_id: int, where: Filter) -> Iterator[tuple[str, str, str, int]]:
    """Each URL in scope once, with its kind, outcome and bytes. What any seed captured counts as captured."""
    sql = f"""select urls.url, kind, outcome, max(bytes) from seeds cross join judgements on seed_id = seeds.id
              cross join urls on urls.id = url_id
              where seeds.crawl_id = :crawl and role = 'link' and outcome != 'out-of-scope'
                    and (urls.url like '%?%' or urls.url like '%;%' or urls.url like '%(%')  -- quicker than one glob
                    and {where.conditions(seed=_IS_SEED, host=IS_HOST)} group by url_id"""
    return iter(ledger.execute(sql, where.parameters(crawl_id, ALL_ROWS)))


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
