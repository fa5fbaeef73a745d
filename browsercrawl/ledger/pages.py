"""What was read from each captured page."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..model.page import Content
from . import reply_forms, search_index, texts
from .database import Ledger
from .packing import Text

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
    embedded: bool = False  # a document that another page loaded


def save(ledger: Ledger, seed_id: int, url_id: int, page: Page, screenshot_id: int | None) -> None:
    """Stores its text, and indexes it unless the crawl is a test."""
    digest = hashlib.sha256(f"{page.title}\n{page.visible_text}".encode()).hexdigest()
    text = _text_of(page)
    form_of = None
    if page.content and (form := page.content.reply_form):
        form_of = reply_forms.subject_of(ledger, seed_id, url_id, page.title, page.visible_text, form)
    ledger.execute("delete from pages where seed_id = ? and url_id = ?", (seed_id, url_id))
    row = {
        "seed_id": seed_id,
        "url_id": url_id,
        "title": page.title,
        "text_digest": digest,
        "text_id": texts.store(ledger, digest, text),
        "rendered": page.rendered,
        "unprocessed_by": None if page.content else page.unprocessed_by or "not a 2xx page",
        "screenshot_id": screenshot_id,
        "embedded": page.embedded,
        "form_of": form_of,
        **(page.cost._asdict() if page.cost else {}),
    }
    ledger.execute(f"insert into pages ({', '.join(row)}) values ({', '.join('?' * len(row))})", [*row.values()])
    sql = "select test from seeds cross join crawls on crawls.id = crawl_id where seeds.id = ?"
    if ledger.execute(sql, (seed_id,)).fetchone() == (0,):
        search_index.add(ledger, digest, page.title, text)


def _text_of(page: Page) -> Text:
    if not (content := page.content):
        return Text(page.visible_text)
    metadata, fields = json.dumps(content.metadata), json.dumps(content.fields)
    return Text(page.visible_text, content.language, content.text, content.markdown, metadata, fields, content.comments)


def erase(ledger: Ledger, url_ids: Iterable[int]) -> None:
    """Removes their titles, texts and words from all crawls. The bytes stay in the file until it is vacuumed."""
    sql = "delete from pages where url_id in (select value from json_each(?))"
    if ledger.execute(sql, (json.dumps(list(url_ids)),)).rowcount:
        search_index.start_again(ledger)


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
