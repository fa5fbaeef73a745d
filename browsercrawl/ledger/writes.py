"""The requests other than GET and HEAD that a crawl sent."""

from collections.abc import Iterator

from .database import Ledger, now
from .selection import ALL_ROWS, EVERYTHING, PAGED, Filter, Row, Window, like

COLUMNS = ("method", "url", "page", "cause", "sent_at", "seed")


def add(ledger: Ledger, seed_id: int, method: str, url: str, page: str, cause: str) -> None:
    ledger.execute("insert into writes values (null, ?, ?, ?, ?, ?, ?)", (seed_id, method, url, page, cause, now()))


def listed(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    conditions = where.conditions(seed="seeds.url = :seed", page="page = :page", text=like("writes.url", "text"))
    sql = f"""select method, writes.url, page, cause, sent_at, seeds.url as seed
              from writes cross join seeds on seeds.id = seed_id
              where crawl_id = :crawl and {conditions} order by writes.id {PAGED}"""
    return ledger.query(sql, where.parameters(crawl_id, window))
