"""What went wrong in a crawl, or may have."""

from collections.abc import Iterator
from typing import NamedTuple

from ...model.judgement import SeedOutcome
from ..database import Ledger
from ..selection import ALL_ROWS, AS_COUNTED, EVERYTHING, HELD
from ..usage import Usage


class Trouble(NamedTuple):
    text: str
    urls: int
    example: str


def error_statuses(ledger: Ledger, crawl_id: int) -> list[Trouble]:
    """Whether the error page was archived or counts as a failure."""
    sql = f"""select 'HTTP ' || status, count(*) as urls, min(url_id) as url_id
              from judgements indexed by error_statuses
              where crawl_id = :crawl and status >= 400 and role != 'guide'
                    and {AS_COUNTED["named"]} and {AS_COUNTED["once"]} group by status"""
    return _causes(ledger, sql, crawl_id)


def failed_sitemaps(ledger: Ledger, crawl_id: int) -> int:
    """Of the seeds that the profile still has."""
    sql = """select count(distinct url_id) from judgements indexed by misses
             where crawl_id = ? and reason is not null and outcome = 'failed' and kind = 'sitemap'
                   and (select active from seeds where id = seed_id)"""
    return int(ledger.execute(sql, (crawl_id,)).fetchone()[0])


def bad_certificates(ledger: Ledger, crawl_id: int) -> list[Trouble]:
    """One for each host."""
    sql = """select certificate_error, count(*) as urls, min(url_id) as url_id
             from captures indexed by bad_certificates cross join urls on urls.id = url_id
             where crawl_id = :crawl and certificate_error is not null group by host_id"""
    return _causes(ledger, sql, crawl_id)


def unprocessed(ledger: Ledger, crawl_id: int) -> list[Trouble]:
    sql = """select unprocessed_by, count(*) as urls, min(url_id) as url_id from pages
             where seed_id in (select id from seeds where crawl_id = :crawl) and unprocessed_by is not null
             group by unprocessed_by"""
    return _causes(ledger, sql, crawl_id)


def seeds_with(ledger: Ledger, crawl_id: int, outcome: SeedOutcome, most: int) -> list[tuple[str, str | None]]:
    """Each seed's URL, and the detail of its outcome."""
    sql = """select url, coalesce(sentence(reason, detail), detail) from seed_outcomes
             where crawl_id = ? and active and outcome = ? order by seed_id limit ?"""
    return ledger.execute(sql, (crawl_id, outcome, most)).fetchall()


def lone_seeds(ledger: Ledger, crawl_id: int) -> Iterator[tuple[int, str]]:
    """Seeds that were meant to follow links and met some, but captured no page besides their own."""
    sql = f"""
        select id, seeds.url from seeds cross join seed_outcomes on seed_id = id
        where seeds.crawl_id = ? and type in ('standard', 'standard+') and outcome in ('complete', 'gaps')
        and (select total(urls) from tallies where seed_id = id and kind = 'page' and outcome in {HELD}) between 1 and
            (select count(*) from judgements indexed by seed_chains
             where seed_id = id and depth = 0 and role = 'link' and kind = 'page')
        and exists (select 1 from tallies where seed_id = id and outcome = 'out-of-scope' and urls > 0)"""
    yield from ledger.execute(sql, (crawl_id,))


def robots_refusals(ledger: Ledger, crawl_id: int) -> list[tuple[str, int, int]]:
    """Hosts that refused more pages and files than they gave: the name, how many they refused, and how many gave."""
    sql = f"""select (select name from hosts where id = host_id),
                     sum(iif(outcome = 'robots', urls, 0)) as refused, sum(iif(outcome = 'robots', 0, urls)) as held
              from seeds cross join tallies on seed_id = seeds.id
              where crawl_id = ? and kind in ('page', 'file') and (outcome = 'robots' or outcome in {HELD})
              group by host_id having refused > held order by refused desc"""
    return ledger.execute(sql, (crawl_id,)).fetchall()


def hungriest_host(ledger: Ledger, crawl_id: int, unit: str) -> tuple[str, int] | None:
    assert unit in Usage._fields
    sql = f"select name, {unit} from usage where crawl_id = ? and meter = 'host' order by {unit} desc limit 1"
    found: tuple[str, int] | None = ledger.execute(sql, (crawl_id,)).fetchone()
    return found


def refusal_to_process(ledger: Ledger, seed_id: int, url_id: int) -> tuple[bool, str | None]:
    """Whether the page was read, and the rule that kept it from being processed."""
    sql = "select unprocessed_by from pages where seed_id = ? and url_id = ?"
    row = ledger.execute(sql, (seed_id, url_id)).fetchone()
    return row is not None, row and row[0]


def _causes(ledger: Ledger, grouped: str, crawl_id: int) -> list[Trouble]:
    sql = f"select found.*, url from ({grouped}) as found cross join urls on id = url_id order by found.urls desc, url"
    parameters = EVERYTHING.parameters(crawl_id, ALL_ROWS)
    return [Trouble(text, urls, url) for text, urls, _, url in ledger.execute(sql, parameters)]
