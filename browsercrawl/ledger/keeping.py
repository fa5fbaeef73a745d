"""Keeping and discarding test crawls."""

from . import search_index
from .database import Ledger


def test_crawls(ledger: Ledger) -> list[int]:
    return [crawl_id for (crawl_id,) in ledger.execute("select id from crawls where test order by id")]


def pending(ledger: Ledger) -> dict[int, bool]:
    """The crawls that are being kept or discarded, and whether each is to be kept."""
    return {crawl_id: bool(keep) for crawl_id, keep in ledger.execute("select crawl_id, keep from settlements")}


def begin(ledger: Ledger, crawl_id: int, *, keep: bool) -> None:
    ledger.execute("insert into settlements values (?, ?)", (crawl_id, keep))


def end(ledger: Ledger, crawl_id: int) -> None:
    ledger.execute("delete from settlements where crawl_id = ?", (crawl_id,))


def adopt(ledger: Ledger, crawl_id: int, paths: dict[int, str]) -> None:
    """`paths` are where its WARC files now lie."""
    for warc_id, path in paths.items():
        ledger.execute("update warcs set path = ? where id = ?", (path, warc_id))
    ledger.execute("update crawls set test = 0 where id = ?", (crawl_id,))
    search_index.add_later(ledger, crawl_id)


def erase(ledger: Ledger, crawl_id: int) -> None:
    for table in "judgements", *_tables_with(ledger, "seed_id"):  # first, because its triggers write to the others
        ledger.execute(f"delete from {table} where seed_id in (select id from seeds where crawl_id = ?)", (crawl_id,))
    ledger.execute(
        "delete from index_omissions where warc_id in (select id from warcs where crawl_id = ?)", (crawl_id,)
    )
    for table in _tables_with(ledger, "crawl_id") - {"settlements"}:
        ledger.execute(f"delete from {table} where crawl_id = ?", (crawl_id,))
    ledger.execute("delete from crawls where id = ?", (crawl_id,))
    ledger.execute(
        """delete from urls where not exists (select 1 from judgements where url_id = urls.id)
           and not exists (select 1 from captures where url_id = urls.id)
           and id not in (select url_id from links union select page_id from links
                          union select parent_id from judgements where parent_id is not null
                          union select referer_id from judgements where referer_id is not null)"""
    )
    ledger.execute("delete from hosts where id not in (select host_id from urls union select host_id from tallies)")


def _tables_with(ledger: Ledger, column: str) -> set[str]:
    return {table.name for table in ledger.tables if column in table.columns_dict}
