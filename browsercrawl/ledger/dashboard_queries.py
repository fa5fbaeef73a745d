"""Small questions that the dashboard asks."""

import sqlite3
from contextlib import closing
from pathlib import Path

from .crawls import Crawl
from .database import LEDGER_NAME, Ledger, open_ledger, require_recent_sqlite, uri_of
from .selection import PAGED, Filter, Row, Window, like


def last_crawl(collection: Path) -> Crawl | None:
    """Never migrates, so it cannot get in the way of a run that is just creating the ledger."""
    path = collection / LEDGER_NAME
    if not path.is_file():
        return None
    require_recent_sqlite()
    with closing(sqlite3.connect(uri_of(path), uri=True, timeout=30)) as ledger:
        if not ledger.execute("select 1 from sqlite_master where name = 'crawls'").fetchone():
            return None
        columns = "id, name, profile_path, state, test, limits, started_at, ended_at"
        row = ledger.execute(f"select {columns} from crawls order by id desc limit 1").fetchone()
    return Crawl(*row) if row else None


def last_seed_urls(collection: Path) -> list[str]:
    with closing(open_ledger(collection)) as ledger:
        sql = "select url from seeds where crawl_id = (select max(id) from crawls)"
        return [url for (url,) in ledger.execute(sql)]


def seed_urls(ledger: Ledger, crawl_id: int, most: int) -> list[str]:
    sql = "select url from seeds where crawl_id = ? order by id limit ?"
    return [url for (url,) in ledger.execute(sql, (crawl_id, most))]


def last_hops(ledger: Ledger, crawl_id: int, seed: str) -> list[str]:
    """Where the redirects of the seeds with this URL ended."""
    sql = """select distinct urls.url from seed_outcomes cross join urls on id = last_url_id
             where crawl_id = ? and seed_outcomes.url = ?"""
    return [url for (url,) in ledger.execute(sql, (crawl_id, seed))]


def screenshots(ledger: Ledger, crawl_id: int, where: Filter, window: Window) -> list[Row]:
    sql = f"""select url, title, screenshot_id from pages cross join urls on id = url_id
              where seed_id in (select id from seeds where crawl_id = :crawl and {where.conditions(seed="url = :seed")})
                    and screenshot_id is not null and {where.conditions(text=like("url", "text"))}
              order by seed_id, url_id {PAGED}"""
    return list(ledger.query(sql, where.parameters(crawl_id, window)))


def screenshot_place(ledger: Ledger, capture_id: int) -> tuple[str, int] | None:
    """A WARC file and an offset. None for any capture that came from a site."""
    sql = """select path, offset from captures join warcs on warcs.id = warc_id
             where captures.id = ? and kind = 'screenshot'"""
    place: tuple[str, int] | None = ledger.execute(sql, (capture_id,)).fetchone()
    return place


def verification(ledger: Ledger, crawl_id: int) -> Row | None:
    return next(ledger.query("select started_at, ended_at from verifications where crawl_id = ?", (crawl_id,)), None)
