"""The requests other than GET and HEAD that a crawl sent or held back."""

from collections.abc import Iterator

from ..model.policy import Ruling
from .database import Ledger, now
from .selection import ALL_ROWS, EVERYTHING, PAGED, Filter, Row, Window, like

COLUMNS = ("method", "url", "page", "cause", "outcome", "rule", "sent_at", "seed")


def add(ledger: Ledger, seed_id: int, method: str, url: str, page: str, ruling: Ruling) -> None:
    outcome = "refused" if ruling.refusal else "sent"
    row = seed_id, method, url, page, ruling.cause, now(), outcome, ruling.rule
    ledger.execute("insert into writes values (null, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def listed(ledger: Ledger, crawl_id: int, where: Filter = EVERYTHING, window: Window = ALL_ROWS) -> Iterator[Row]:
    conditions = where.conditions(seed="seeds.url = :seed", page="page = :page", text=like("writes.url", "text"))
    sql = f"""select method, writes.url, page, cause, writes.outcome, rule,
                     iif(writes.outcome = 'sent', judged_at, null) as sent_at, seeds.url as seed
              from writes cross join seeds on seeds.id = seed_id
              where crawl_id = :crawl and {conditions} order by writes.id {PAGED}"""
    return ledger.query(sql, where.parameters(crawl_id, window))
