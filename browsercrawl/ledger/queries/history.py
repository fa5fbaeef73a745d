"""What different crawls saw of the same URL."""

from collections.abc import Iterator
from typing import NamedTuple

from ...model.judgement import Kind
from ..database import Ledger
from ..gaps import why_incomplete
from ..selection import ALL_ROWS, HELD, IS_HOST, Filter, like


class Encounter(NamedTuple):
    crawl_id: int
    seed_id: int
    role: str
    kind: str
    verdict: str
    outcome: str
    status: int | None
    incomplete: str | None
    parent_id: int | None
    digest: str | None  # of a page's title and text, or of a file's body
    title: str | None


class SeedResult(NamedTuple):
    id: int
    outcome: str
    rules: str


def _alive(row: str) -> str:
    return (
        f"{row}.role = 'link' and {row}.kind = :kind and {row}.status between 200 and 299 and {row}.outcome in {HELD}"
    )


def _digest(row: str) -> str:
    return f"""iif({row}.kind = 'page',
                   (select text_digest from pages where seed_id = {row}.seed_id and url_id = {row}.url_id),
                   (select digest from captures where id = {row}.capture_id))"""


def kept_before(ledger: Ledger, crawl_id: int) -> list[int]:
    """By date, since an imported crawl may be older than its number says."""
    sql = """select id from crawls where (started_at, id) < (select started_at, id from crawls where id = ?)
             and not test order by started_at, id"""
    return [number for (number,) in ledger.execute(sql, (crawl_id,))]


def unlike_before(ledger: Ledger, crawl_id: int, previous: int, where: Filter) -> Iterator[tuple[int, str, str]]:
    """The id, URL and seed of what a crawl captured and the previous one did not capture alike."""
    unmatched = f"""not exists (
        select 1 from judgements as other indexed by judgements_by_url
        where other.url_id = this.url_id and other.crawl_id = {previous:d} and {_alive("other")}
              and {_digest("other")} = {_digest("this")})"""
    return _alive_in(ledger, crawl_id, previous, where, unmatched)


def not_seen_since(ledger: Ledger, crawl_id: int, later: list[int], where: Filter) -> Iterator[tuple[int, str, str]]:
    """The id, URL and seed of what a crawl captured and none of the later ones did."""
    unmatched = f"""not exists (
        select 1 from judgements as other indexed by judgements_by_url
        where other.url_id = this.url_id and other.crawl_id in ({", ".join(map(str, later))}) and {_alive("other")})"""
    # No link led to what a person opened by hand, so later crawls were not expected to meet it.
    return _alive_in(ledger, crawl_id, later[-1], where, f"this.via != 'hand' and {unmatched}")


def sightings(ledger: Ledger, crawl_id: int, url_id: int) -> list[Encounter]:
    sql = f"""select crawl_id, seed_id, role, kind, verdict, outcome, status, {why_incomplete("this")}, parent_id,
                     {_digest("this")},
                     (select title from pages where seed_id = this.seed_id and url_id = this.url_id)
              from judgements as this indexed by judgements_by_url
              where url_id = ? and crawl_id = ? and role != 'embed'"""
    return [Encounter(*row) for row in ledger.execute(sql, (url_id, crawl_id))]


def standing(ledger: Ledger, seed_id: int, crawl_id: int) -> SeedResult | None:
    """How a seed fared in the given crawl, which need not be its own. None if it was not crawled there."""
    sql = """select other.id, outcome, other.rules from seeds as this
             cross join seeds as other on other.crawl_id = ? and other.url = this.url and other.twin = this.twin
             cross join seed_outcomes on seed_id = other.id
             where this.id = ? and other.type not in ('imported', 'by-hand')"""
    row = ledger.execute(sql, (crawl_id, seed_id)).fetchone()
    return SeedResult(*row) if row else None


def _alive_in(
    ledger: Ledger, crawl_id: int, other_id: int, where: Filter, condition: str
) -> Iterator[tuple[int, str, str]]:
    """`condition` must be false for a page that the same seed processed in both crawls with the same text."""
    source, unsettled = "judgements as this on this.seed_id = seeds.id", "true"
    if where.kind == Kind.PAGE:  # most pages are such, and one look-up rules them out
        source = """pages on pages.seed_id = seeds.id
                    cross join judgements as this on this.seed_id = pages.seed_id and this.url_id = pages.url_id"""
        unsettled = """not exists (
            select 1 from pages as alike where alike.seed_id = twin.id and alike.url_id = pages.url_id
            and alike.text_digest = pages.text_digest
            and coalesce(alike.unprocessed_by, pages.unprocessed_by) is null)"""
    url = "(select url from urls where id = this.url_id)"
    asked = where.conditions(seed="seeds.url = :seed", host=IS_HOST, text=like(url, "text"))
    sql = f"""select this.url_id, {url}, seeds.url from seeds
              left join seeds as twin on twin.crawl_id = {other_id:d} and twin.url = seeds.url
                                         and twin.twin = seeds.twin
              cross join {source}
              where seeds.crawl_id = :crawl and {unsettled} and {_alive("this")} and {asked} and {condition}
                    and this.url_id not in withheld_urls"""
    yield from ledger.execute(sql, where.parameters(crawl_id, ALL_ROWS))
