"""What was read from each captured page."""

import hashlib
import json
from dataclasses import dataclass
from typing import NamedTuple

from ..model.page import Content
from . import search_index
from .database import Ledger

_RENDERED_IN_CRAWL = "seed_id in (select id from seeds where crawl_id = ?) and seconds is not null"


class Cost(NamedTuple):
    """Of a page's time in the browser."""

    seconds: float
    exploring_seconds: float
    gestures: int


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    visible_text: str
    rendered: bool
    content: Content | None
    unprocessed_by: str | None
    cost: Cost | None = None


def save(ledger: Ledger, seed_id: int, url_id: int, page: Page, screenshot_id: int | None) -> None:
    digest = hashlib.sha256(f"{page.title}\n{page.visible_text}".encode()).hexdigest()
    unprocessed_by = None if page.content else page.unprocessed_by or "not a 2xx page"
    cost = page.cost or (None, None, None)
    ledger.execute(
        "insert or replace into pages values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (seed_id, url_id, page.title, digest, page.rendered, unprocessed_by, screenshot_id, *cost),
    )
    extracted: tuple[str | None, ...] = (None,) * 6
    if content := page.content:
        extracted = (
            content.language,
            content.text,
            content.markdown,
            *map(json.dumps, (content.metadata, content.fields)),
            content.comments,
        )
    sql = "insert or replace into contents values (?, ?, ?, ?, ?, ?, ?, ?, ?)"
    ledger.execute(sql, (seed_id, url_id, page.visible_text, *extracted))
    sql = "select test from seeds cross join crawls on crawls.id = crawl_id where seeds.id = ?"
    if ledger.execute(sql, (seed_id,)).fetchone() == (0,):
        search_index.add(ledger, digest, page.title, content.text if content else None, page.visible_text)


def was_processed(ledger: Ledger, seed_id: int, url_id: int) -> bool:
    sql = "select 1 from pages where seed_id = ? and url_id = ? and unprocessed_by is null"
    return ledger.execute(sql, (seed_id, url_id)).fetchone() is not None


def total_cost(ledger: Ledger, crawl_id: int) -> tuple[int, Cost]:
    """With the number of pages that had a tab."""
    sums = "count(*), total(seconds), total(exploring_seconds), ifnull(sum(gestures), 0)"
    count, *cost = ledger.execute(f"select {sums} from pages where {_RENDERED_IN_CRAWL}", (crawl_id,)).fetchone()
    return count, Cost(*cost)


def slowest(ledger: Ledger, crawl_id: int, count: int) -> list[tuple[str, float]]:
    sql = f"""select (select url from urls where id = url_id), seconds from pages where {_RENDERED_IN_CRAWL}
              order by seconds desc limit ?"""
    return ledger.execute(sql, (crawl_id, count)).fetchall()
