"""The captured pages that a page links to."""

from .database import Ledger


def linked_from(ledger: Ledger, seed_id: int, url_id: int) -> dict[str, int]:
    """The ids of those that the same seed captured, by URL."""
    sql = """select distinct url, url_id from links cross join pages using (seed_id, url_id)
             cross join judgements using (seed_id, url_id) cross join urls on urls.id = url_id
             where seed_id = ? and page_id = ? and role = 'link' and kind = 'page' and url_id not in withheld_urls"""
    return dict(ledger.execute(sql, (seed_id, url_id)).fetchall())


def visible_text(ledger: Ledger, seed_id: int, url_id: int) -> str:
    sql = "select visible_text from pages cross join contents using (seed_id, url_id) where seed_id = ? and url_id = ?"
    return str(ledger.execute(sql, (seed_id, url_id)).fetchone()[0])
