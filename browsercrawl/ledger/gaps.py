"""What the archive lacks: requests that were missed, what pages left out, and the embeds that they still need."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..model.reasons import Omission
from .database import Ledger
from .judgements import Key
from .selection import ALL_ROWS, EVERYTHING, Filter

MOST_CLOSED_LINKS = 1000  # the nearest to their seeds, which are checked for being in a menu
PAGES_FOR_A_MENU = 50
# For a judgement. An error page is archived like any other, and is a gap only in place of a seed, or
# where access was denied: the page may be private, or the crawler may have been shut out.
ERROR_PAGE_REASON = """case when role = 'link' and outcome = 'captured' and status >= 400 then
                       case when depth = 0 then 'seed-error' when status in (401, 403) then 'denied' end end"""


class Tally(NamedTuple):
    """All that is missing for one reason."""

    reason: str
    urls: int
    own: bool  # some of it is in a seed's own content
    example: str
    detail: str  # of the example


def add_omissions(ledger: Ledger, seed_id: int, url_id: int, omissions: Iterable[Omission]) -> None:
    rows = [(seed_id, url_id, reason.code, own, reason.detail) for reason, own in omissions]
    ledger.conn.executemany("insert or ignore into omissions values (?, ?, ?, ?, ?)", rows)


def add_needs(ledger: Ledger, page_id: int, needs: Iterable[tuple[Key, bool]], *, shape_page: bool = False) -> None:
    """Each comes with whether it is the site's own."""
    sql = """insert into needs values (?, ?, ?, ?, ?, ?, ?) on conflict do update
             set own = own or excluded.own, shapes_page = shapes_page or excluded.shapes_page"""
    rows = [(key.seed_id, page_id, key.url_id, key.method, key.body_digest, own, shape_page) for key, own in needs]
    ledger.conn.executemany(sql, rows)


def forget_omissions(ledger: Ledger, seed_id: int, url_id: int) -> None:
    ledger.execute("delete from omissions where seed_id = ? and url_id = ?", (seed_id, url_id))


def forget(ledger: Ledger, seed_id: int, url_id: int) -> None:
    """For a page that is being opened again."""
    forget_omissions(ledger, seed_id, url_id)
    ledger.execute("delete from needs where seed_id = ? and page_id = ?", (seed_id, url_id))


def by_reason(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING) -> Iterator[Tally]:
    """The seeds' own content first, then the most frequent. What a rule left out is no gap."""
    chosen = f"(select id from seeds where crawl_id = :crawl and active and {where.conditions(seed='url = :seed')})"
    sql = f"""
        with missing as (
            select reason, seed_id, url_id, method || body_digest as request, role, method, body_digest,
                   own or reason = 'limit' or role = 'embed' and reason not in ('endless', 'endless-again') and exists (
                       select 1 from needs where own and (seed_id, url_id, method, body_digest)
                           = (judgements.seed_id, judgements.url_id, judgements.method, judgements.body_digest)
                   ) as own
            from judgements indexed by misses
            where crawl_id = :crawl and reason is not null
                  and reason not in ('rule', 'robots', 'withdrawn', 'third-party')
                  and outcome not in ('captured', 'queued') and +seed_id in {chosen}
                  and (role != 'guide' or kind = 'sitemap' and outcome = 'failed')
            union all
            select reason, seed_id, url_id, 'GET', null, null, null, own from omissions where seed_id in {chosen}
            union all
            select 'embed-missing', needs.seed_id, page_id, 'GET', null, null, null, true
            from needs cross join judgements using (seed_id, url_id, method, body_digest)
            where needs.seed_id in {chosen} and needs.own and role = 'embed' and outcome = 'captured'
            union all
            select {ERROR_PAGE_REASON} as code, seed_id, url_id, 'GET', role, method, body_digest, depth = 0
            from judgements indexed by error_statuses
            where crawl_id = :crawl and status >= 400 and code is not null and +seed_id in {chosen}
        ), counted as (
            select *, count(distinct url_id || request) as total, max(own) as is_own from missing group by reason
        )
        select reason, total, is_own, url, coalesce(
                   (select iif(outcome = 'captured', cast(status as text), detail) from judgements
                    where (seed_id, url_id, role, method, body_digest)
                       = (counted.seed_id, counted.url_id, counted.role, counted.method, counted.body_digest)),
                   (select detail from page_gaps
                    where (seed_id, page_id, reason) = (counted.seed_id, counted.url_id, counted.reason)),
                   (select detail from omissions
                    where (seed_id, url_id, reason) = (counted.seed_id, counted.url_id, counted.reason)), '')
        from counted cross join urls on id = url_id order by is_own desc, total desc, reason"""
    for reason, urls, own, example, detail in ledger.execute(sql, where.parameters(crawl_id, ALL_ROWS)):
        yield Tally(reason, urls, bool(own), example, detail)


def closed_sections(ledger: Ledger, crawl_id: int, seed: str | None) -> list[Tally]:
    """What robots.txt closes although the site's menu leads there, which most of a seed's first pages then do.

    Each is counted with the closed URLs below it.
    """
    sql = """
        select url, detail, (
            select count(*) from urls as below cross join judgements on url_id = below.id
            where below.url >= urls.url and below.url < urls.url || '~' and seed_id = closed.seed_id
                  and (below.url = urls.url or substr(below.url, length(rtrim(urls.url, '/')) + 1, 1) in ('/', '?'))
                  and role = 'link' and reason = 'robots')
        from (
            select seed_id, url_id, detail from judgements indexed by misses
            where crawl_id = :crawl and reason = 'robots' and role = 'link' and verdict = 'followed'
                  and depth between 1 and 3
                  and +seed_id in (select id from seeds where crawl_id = :crawl and url = coalesce(:seed, url))
            order by depth, url_id limit :candidates
        ) as closed cross join urls on id = url_id
        where not instr(url, '?') and (
            select count(*) >= 3 and 2 * total(exists (
                select 1 from links where (seed_id, page_id, url_id) = (closed.seed_id, first.url_id, closed.url_id)
            )) >= count(*)
            from (select url_id from pages where seed_id = closed.seed_id order by url_id limit :pages) as first)
        group by url order by 3 desc, url"""
    values = {"crawl": crawl_id, "seed": seed, "candidates": MOST_CLOSED_LINKS, "pages": PAGES_FOR_A_MENU}
    return [Tally("robots", urls, False, url, detail) for url, detail, urls in ledger.execute(sql, values)]


def awaiting_retry(ledger: Ledger, crawl_id: int) -> list[Tally]:
    """Pages and files that are still queued after a try that failed, the most frequent reason first."""
    sql = """select reason, total, true, url, detail from (
                 select reason, count(distinct url_id) as total, min(url_id) as url_id, detail
                 from judgements indexed by misses
                 where crawl_id = ? and reason is not null and outcome = 'queued' and role = 'link' group by reason
             ) cross join urls on id = url_id order by total desc, reason"""
    return [Tally(*row) for row in ledger.execute(sql, (crawl_id,))]


def why_incomplete(row: str) -> str:
    """As SQL, for the judgement that a query calls `row`: the reason in words, or null if it is whole."""
    return f"""(select sentence(gap.reason, gap.detail) from page_gaps as gap
                where gap.seed_id = {row}.seed_id and gap.page_id = {row}.url_id and {row}.role != 'embed')"""


def count_incomplete(ledger: Ledger, crawl_id: int) -> int:
    sql = "select count(distinct page_id) from page_gaps where seed_id in (select id from seeds where crawl_id = ?)"
    return int(ledger.execute(sql, (crawl_id,)).fetchone()[0])
