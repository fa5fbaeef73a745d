"""Small questions that the dashboard asks."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ..crawls import Crawl
from ..database import LEDGER_NAME, Ledger, open_ledger, require_recent_sqlite, uri_of
from ..selection import PAGED, Filter, Row, Window, like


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
        has_imports = ledger.execute("select 1 from sqlite_master where name = 'imports'").fetchone()
        imports_last = "id in (select crawl_id from imports), " if has_imports else ""  # as in crawls.latest
        row = ledger.execute(f"select {columns} from crawls order by {imports_last}id desc limit 1").fetchone()
    return Crawl(*row) if row else None


def last_seed_urls(collection: Path) -> list[str]:
    with closing(open_ledger(collection)) as ledger:
        sql = """select url from seeds where crawl_id = (
                     select id from crawls order by id in (select crawl_id from imports), id desc limit 1)"""
        return [url for (url,) in ledger.execute(sql)]


def seed_urls(ledger: Ledger, crawl_id: int, most: int = -1) -> list[str]:
    sql = "select url from seeds where crawl_id = ? and active order by id limit ?"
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


def screenshot_location(ledger: Ledger, capture_id: int) -> tuple[str, int] | None:
    """A WARC file and an offset. None for any capture that came from a site."""
    sql = """select path, offset from captures join warcs on warcs.id = warc_id
             where captures.id = ? and kind = 'screenshot'"""
    place: tuple[str, int] | None = ledger.execute(sql, (capture_id,)).fetchone()
    return place


def verification(ledger: Ledger, crawl_id: int) -> Row | None:
    """It is outdated if the crawl has captured something since."""
    sql = """select started_at, ended_at, exists (
                 select 1 from warcs where crawl_id = verifications.crawl_id
                 and (select max(id) from captures where warc_id = warcs.id) > last_capture_id) as is_outdated
             from verifications where crawl_id = ?"""
    return next(ledger.query(sql, (crawl_id,)), None)


def limit_in_force(ledger: Ledger, crawl_id: int) -> str | None:
    """One of the limits that refused something."""
    sql = "select max(limit_rule) from seeds where crawl_id = ? and active"
    rule: str | None = ledger.execute(sql, (crawl_id,)).fetchone()[0]
    return rule
