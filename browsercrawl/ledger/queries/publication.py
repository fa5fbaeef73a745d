"""What readers of a published collection are offered."""

from collections.abc import Iterator
from typing import NamedTuple

from .. import imports
from .hidden import COVERED_URLS, Hidden


class Edition(NamedTuple):
    """A seed's own page, as one crawl captured it."""

    seed: str
    crawl_id: int
    url: str
    captured_at: str
    title: str
    picture_path: str | None
    picture_offset: int


def crawls_for_readers(hidden: Hidden) -> tuple[list[int], list[int]]:
    """The kept crawls that have something to show, the latest first, and apart from them those that were rejected."""
    sql = f"""select id, id in (select crawl_id from reviews where url_id = 0 and verdict = 'rejected')
              from crawls where not test and exists (
                  select 1 from captures where crawl_id = crawls.id and kind not in ('robots', 'sitemap')
                  and id not in {hidden.ids})
              order by started_at desc, id desc"""
    rows = hidden.ledger.execute(sql, hidden.parameters).fetchall()
    return [each for each, rejected in rows if not rejected], [each for each, rejected in rows if rejected]


def editions(hidden: Hidden, crawl_id: int) -> Iterator[Edition]:
    sql = f"""
        select seeds.url, seeds.crawl_id, urls.url, own.captured_at, coalesce(title, ''), path, picture.offset
        from seed_outcomes as seeds
        cross join judgements as page on (page.seed_id, page.url_id, role) = (seeds.seed_id, last_url_id, 'link')
        cross join captures as own on own.id = capture_id cross join urls on urls.id = page.url_id
        left join pages on (pages.seed_id, pages.url_id) = (page.seed_id, page.url_id)
        left join captures as picture on picture.id = screenshot_id left join warcs on warcs.id = picture.warc_id
        where seeds.crawl_id = :crawl and own.status between 200 and 399 and own.owner_id is null
              and page.url_id not in {COVERED_URLS} and own.url_id not in {COVERED_URLS}
        group by seeds.url"""
    return (Edition(*row) for row in hidden.ledger.execute(sql, hidden.parameters | {"crawl": crawl_id}))


def left_out(hidden: Hidden, crawl_id: int) -> list[object]:
    """All that decides what a crawl's package lacks. In an imported file, an order may cover more than captures."""
    sql = f"""select id from captures where crawl_id = :crawl and (id in {hidden.ids} or original_id in {hidden.ids})
              union all select -url_id from judgements where url_id in {COVERED_URLS} and crawl_id = :crawl
                                                             and capture_id is not null
              order by 1"""
    ids = [each for (each,) in hidden.ledger.execute(sql, hidden.parameters | {"crawl": crawl_id})]
    return [ids, sorted(hidden.ranges) if imports.is_import(hidden.ledger, crawl_id) else []]
