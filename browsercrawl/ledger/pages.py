"""What was read from each captured page."""

import hashlib
import json
from dataclasses import dataclass

from ..model.page import Content
from . import search_index
from .database import Ledger


@dataclass(frozen=True, slots=True)
class Page:
    title: str
    visible_text: str
    rendered: bool
    content: Content | None
    unprocessed_by: str | None


def save(ledger: Ledger, seed_id: int, url_id: int, page: Page, screenshot_id: int | None) -> None:
    digest = hashlib.sha256(f"{page.title}\n{page.visible_text}".encode()).hexdigest()
    unprocessed_by = None if page.content else page.unprocessed_by or "not a 2xx page"
    ledger.execute(
        "insert or replace into pages values (?, ?, ?, ?, ?, ?, ?)",
        (seed_id, url_id, page.title, digest, page.rendered, unprocessed_by, screenshot_id),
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
