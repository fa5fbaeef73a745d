"""A reviewer's verdicts and notes, on pages and on whole crawls."""

from collections.abc import Iterator
from enum import StrEnum

from .database import Ledger, now
from .selection import Row

COLUMNS = ("verdict", "url", "note", "reviewed_at")
WHOLE_CRAWL = 0  # in place of a URL's id


class Verdict(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"


def save(ledger: Ledger, crawl_id: int, url_id: int, verdict: Verdict | None, note: str) -> None:
    if verdict or note:
        ledger.execute(
            "insert or replace into reviews values (?, ?, ?, ?, ?)", (crawl_id, url_id, verdict, note, now())
        )
    else:
        ledger.execute("delete from reviews where crawl_id = ? and url_id = ?", (crawl_id, url_id))


def get(ledger: Ledger, crawl_id: int, url_id: int) -> Row | None:
    return next(ledger.query("select * from reviews where crawl_id = ? and url_id = ?", (crawl_id, url_id)), None)


def verdicts(ledger: Ledger, crawl_id: int) -> dict[int, str]:
    """On pages, by their URL's id."""
    sql = "select url_id, verdict from reviews where crawl_id = ? and url_id and verdict is not null"
    return dict(ledger.execute(sql, (crawl_id,)))


def as_captured(ledger: Ledger, seed_id: int, url_id: int) -> Row:
    """A page's title, screenshot and the start of its text."""
    sql = """select title, screenshot_id, substr(visible_text, 1, 20000) as text
             from pages cross join contents using (seed_id, url_id) where seed_id = ? and url_id = ?"""
    return next(ledger.query(sql, (seed_id, url_id)), {"title": "", "screenshot_id": None, "text": ""})


def listed(ledger: Ledger, crawl_id: int) -> Iterator[Row]:
    """With the gaps that were closed by hand. The crawl's own row has no URL, and comes first."""
    sql = """select verdict, url, note, reviewed_at from (
                 select verdict, url_id, note, reviewed_at from reviews where crawl_id = :crawl
                 union all
                 select 'gap-closed', url_id, reason, closed_at from closed_gaps
                 where seed_id in (select id from seeds where crawl_id = :crawl)
             ) left join urls on urls.id = url_id order by url is not null, verdict is not 'rejected', url"""
    return ledger.query(sql, {"crawl": crawl_id})
