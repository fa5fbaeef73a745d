"""The captures that a copy of the archive must leave out, and those that lean on them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..database import Ledger
from ..selection import Row
from ..takedowns import Range

COVERED_URLS = """(select urls.id from json_each(:ranges)
                   cross join urls on urls.url between json_extract(value, '$[0]') and json_extract(value, '$[1]'))"""
# A screenshot has no owner, so it is known by the seeds that reached its page.
_SIGNED_IN = """
    select id from captures where :signed_in and (owner_id is not null or method = '' and exists (
        select 1 from judgements as page indexed by judgements_by_url
        cross join captures as document on document.id = page.capture_id
        where page.url_id = captures.url_id and page.crawl_id = captures.crawl_id and document.owner_id is not null))"""


class ShownPage(NamedTuple):
    url: str
    captured_at: str
    title: str
    text: str
    status: int
    is_seed: bool
    seed: str


class HiddenCapture(NamedTuple):
    id: int
    warc_id: int
    offset: int


class Orphan(NamedTuple):
    """A revisit that stays though its original goes."""

    warc_id: int
    offset: int
    original_path: str
    original_offset: int


@dataclass(frozen=True)
class Hidden:
    ledger: Ledger
    ranges: Sequence[Range]
    signed_in: bool = False  # also all that was captured signed in

    @property
    def parameters(self) -> Row:
        return {"ranges": json.dumps(self.ranges), "signed_in": self.signed_in}

    @property
    def ids(self) -> str:
        """As SQL."""
        covered = f"select id from captures where url_id in {COVERED_URLS}"
        return f"({covered} union {_SIGNED_IN})" if self.signed_in else f"({covered})"

    def captures(self) -> list[HiddenCapture]:
        sql = f"select id, warc_id, offset from captures where id in {self.ids} order by id"
        return [HiddenCapture(*row) for row in self.ledger.execute(sql, self.parameters)]

    def orphans(self) -> list[Orphan]:
        sql = f"""select own.warc_id, own.offset, path, original.offset from captures as own
                  cross join captures as original on original.id = own.original_id
                  cross join warcs on warcs.id = original.warc_id
                  where own.original_id in {self.ids} and own.id not in {self.ids}"""
        return [Orphan(*row) for row in self.ledger.execute(sql, self.parameters)]

    def sockets(self) -> list[tuple[int, int, str, str]]:
        """Every transcript of a WebSocket: its file, offset, socket and index line."""
        sql = """select warc_id, offset, url, index_line from captures cross join urls on urls.id = url_id
                 where method = 'WEBSOCKET' and index_line != ''"""
        return self.ledger.execute(sql).fetchall()

    def urls(self) -> dict[int, str]:
        return dict(self.ledger.execute(f"select id, url from urls where id in {COVERED_URLS}", self.parameters))

    def shown_pages(self, crawl_id: int) -> Iterator[ShownPage]:
        """Each page once, however many seeds reached it, and the seeds first."""
        sql = f"""
            select urls.url, captured_at, title, visible_text, status, depth = 0, seeds.url
            from (
                select seed_id, judgements.url_id, capture_id, min(depth) as depth
                from seeds cross join pages on pages.seed_id = seeds.id cross join judgements using (seed_id, url_id)
                cross join captures on captures.id = capture_id
                where seeds.crawl_id = :crawl and role = 'link' and outcome in ('captured', 'truncated')
                      and judgements.url_id not in {COVERED_URLS} and captures.url_id not in {COVERED_URLS}
                      and not (:signed_in and owner_id is not null)
                group by judgements.url_id order by depth, judgements.url_id limit -1
            ) as chosen
            cross join pages using (seed_id, url_id) cross join contents using (seed_id, url_id)
            cross join urls on urls.id = chosen.url_id cross join captures on captures.id = capture_id
            cross join seeds on seeds.id = chosen.seed_id"""
        return (ShownPage(*row) for row in self.ledger.execute(sql, self.parameters | {"crawl": crawl_id}))
