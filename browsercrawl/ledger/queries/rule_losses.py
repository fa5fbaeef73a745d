"""The URLs that a crawl wanted, and that a new rule could cost it. Finding them reads few of the stored links."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..database import Ledger
from ..judgements import url_of

# What was set aside as a trap is worth nothing and leads nowhere, like a sitemap that the site does not have.
_WANTED = """outcome not in ('trap', 'blocked', 'out-of-scope', 'robots', 'refused') and kind != 'robots'
             and not (kind = 'sitemap' and outcome = 'captured' and status >= 400)"""
_COLUMNS = """url, (select url from seeds where id = seed_id), seed_id, url_id, role, kind, outcome, depth, suspect,
              (select novelty from appraisals where (seed_id, url_id) = (judgements.seed_id, judgements.url_id)),
              (select repeated from appraisals where (seed_id, url_id) = (judgements.seed_id, judgements.url_id))"""


class WantedUrl(NamedTuple):
    url: str
    seed: str
    seed_id: int
    url_id: int
    role: str
    kind: str
    outcome: str
    depth: int
    suspect: bool
    novelty: int | None
    repeated: bool | None  # it was the first of its family, and a later page showed all of it again


def containing(ledger: Ledger, crawl_id: int, text: str) -> Iterator[WantedUrl]:
    sql = f"""select {_COLUMNS} from urls cross join judgements indexed by judgements_by_url on url_id = urls.id
              where instr(url, ?) and crawl_id = ? and {_WANTED}"""
    return map(WantedUrl._make, ledger.execute(sql, (text, crawl_id)))


def with_descendants(ledger: Ledger, pages: Iterable[WantedUrl]) -> Iterator[WantedUrl]:
    """These pages and files, and all whose best path from the seed leads through one of them."""
    sql = f"""
        with recursive reached (by_seed, page) as (
            select json_extract(value, '$[0]'), json_extract(value, '$[1]') from json_each(?)
            union
            select seed_id, url_id from reached cross join links cross join judgements using (seed_id, url_id)
            where seed_id = by_seed and page_id = page and role = 'link' and parent_id = page and {_WANTED}
        )
        select {_COLUMNS} from reached cross join judgements cross join urls
        where (seed_id, url_id, role) = (by_seed, page, 'link') and urls.id = page"""
    return map(WantedUrl._make, ledger.execute(sql, (json.dumps([(page.seed_id, page.url_id) for page in pages]),)))


def set_aside(ledger: Ledger, crawl_id: int, seed: str, regex: str, most: int) -> list[str]:
    """An even sample of a trap's URLs, in the order of discovery."""
    sql = """select url_id from seeds cross join judgements indexed by trapped using (crawl_id)
             where crawl_id = ? and url = ? and seed_id = id and outcome = 'trap' and detail = ? order by url_id"""
    url_ids = [url_id for (url_id,) in ledger.execute(sql, (crawl_id, seed, regex))]
    return [url_of(ledger, url_id) for url_id in url_ids[:: len(url_ids) // most + 1]]
