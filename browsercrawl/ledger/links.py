"""The links found on each page, kept so that they can be judged again without the site."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model.judgement import Link
from . import urls
from .database import Ledger


class StoredLink(NamedTuple):
    url: str
    url_id: int
    host_id: int
    via: str


def intern(ledger: Ledger, links: Sequence[Link]) -> list[StoredLink]:
    keys = urls.intern(ledger, (link.url for link in links))
    return [StoredLink(link.url, *keys[link.url], link.via) for link in dict.fromkeys(links)]


def add(ledger: Ledger, seed_id: int, page_id: int, links: Sequence[StoredLink]) -> None:
    rows = [(seed_id, page_id, link.url_id, link.via) for link in links]
    ledger.conn.executemany("insert or ignore into links values (?, ?, ?, ?)", rows)


def on_page(ledger: Ledger, seed_id: int, page_id: int) -> list[StoredLink]:
    sql = """select url, url_id, host_id, via from links cross join urls on urls.id = url_id
             where seed_id = ? and page_id = ?"""
    return [StoredLink(*row) for row in ledger.execute(sql, (seed_id, page_id))]
