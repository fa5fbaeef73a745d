"""What each page or file added to all that its seed had been shown."""

from dataclasses import astuple, dataclass, fields
from enum import IntEnum

from .database import Ledger
from .judgements import Judgement


class Novelty(IntEnum):
    """The values are stored."""

    COPY = 0  # of a page that the crawl holds
    LIST = 1  # known things, in another selection or order
    ALIKE = 2  # known words, with other dates, other embedded data, or what its URL says
    FIGURES = 3
    NEW = 4

    @property
    def is_barren(self) -> bool:
        return self < Novelty.FIGURES


@dataclass(slots=True)
class Appraisal:
    url_id: int
    novelty: Novelty
    size: int = 0  # in letters, of the text that it was the first to show
    view_of: int | None = None  # a URL that holds all of its content
    canonical: int | None = None  # a hash of the other URL that it names so
    second_look: bool = False  # it is queued again, to see what changes by itself
    whole_visit: bool = True  # false while it goes without a browser that it needs, or without exploring
    led: bool = False  # it was the way to something new
    repeated: bool = False  # it is the first of its family, and a later one showed all of it again

    @property
    def is_fruitful(self) -> bool:
        return self.led or not self.novelty.is_barren


_COLUMNS = [field.name for field in fields(Appraisal)]


def get(ledger: Ledger, seed_id: int, url_id: int | None) -> Appraisal | None:
    sql = f"select {', '.join(_COLUMNS)} from appraisals where seed_id = ? and url_id = ?"
    row = ledger.execute(sql, (seed_id, url_id)).fetchone()
    return Appraisal(row[0], Novelty(row[1]), *row[2:]) if row else None


def of_url(ledger: Ledger, seed_id: int, url: str) -> Appraisal | None:
    row = ledger.execute("select id from urls where url = ?", (url,)).fetchone()
    return get(ledger, seed_id, row[0]) if row else None


def save(ledger: Ledger, seed_id: int, page: Appraisal) -> None:
    sql = f"insert or replace into appraisals (seed_id, {', '.join(_COLUMNS)}) values (?{', ?' * len(_COLUMNS)})"
    ledger.execute(sql, (seed_id, *astuple(page)))


def count_listed(ledger: Ledger, seed_id: int, address: str, most: int) -> int:
    """How many pages with content are linked from an address under any query, and not from where it was found.

    That leaves out the site's menus, and counts the rows of a list.
    """
    sql = """
        with pages as (
            select url_id, parent_id, depth from urls cross join judgements on url_id = urls.id
            where url >= :address and url < :address || '@' and (url = :address or url >= :address || '?')
                  and seed_id = :seed and role = 'link' and capture_id is not null
        )
        select count(*) from (
            select distinct links.url_id from pages
            cross join links on links.seed_id = :seed and page_id = pages.url_id
            cross join appraisals on (appraisals.seed_id, appraisals.url_id) = (:seed, links.url_id)
            where novelty >= :content and links.url_id not in (select url_id from pages) and links.url_id not in (
                select url_id from links
                where seed_id = :seed and page_id = (select parent_id from pages order by depth, url_id limit 1))
            limit :most
        )"""
    values = {"address": address, "seed": seed_id, "content": Novelty.FIGURES, "most": most}
    return int(ledger.execute(sql, values).fetchone()[0])


def unrendered_in_family(ledger: Ledger, seed_id: int, family_id: int | None) -> list[int]:
    """The URL ids of the members that need a browser, and were judged by their source alone."""
    sql = """select url_id from judgements cross join appraisals using (seed_id, url_id)
             cross join pages using (seed_id, url_id)
             where seed_id = ? and family_id = ? and role = 'link' and not whole_visit and not rendered"""
    return [url_id for (url_id,) in ledger.execute(sql, (seed_id, family_id))]


def new_data_of(ledger: Ledger, page: Judgement) -> set[str]:
    """The digests of the data that a page's scripts have fetched since it was captured, and that the crawl lacked."""
    sql = """select later.digest from (select * from captures where id > ?3 order by id desc limit 2000) as later
             cross join judgements on (seed_id, judgements.url_id, role) = (?1, later.url_id, 'embed')
             where parent_id = ?2 and later.status = 200 and later.bytes > 0
                   and (media_type like '%json' or media_type like '%/xml' or media_type in ('text/html', 'text/csv'))
                   and not exists (select 1 from captures as earlier where earlier.id < later.id
                                   and (earlier.crawl_id, earlier.digest) = (later.crawl_id, later.digest))"""
    return {digest for (digest,) in ledger.execute(sql, (page.seed_id, page.url_id, page.capture_id))}


def has_new_body(ledger: Ledger, capture_id: int | None) -> bool:
    """Whether no earlier capture of the same crawl has it."""
    sql = """select 1 from captures as this cross join captures as earlier using (crawl_id, digest)
             where this.id = ? and earlier.url_id != this.url_id and earlier.id < this.id limit 1"""
    return ledger.execute(sql, (capture_id,)).fetchone() is None
