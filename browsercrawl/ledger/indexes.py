"""What belongs in an index: every capture, except a poor one that a good one can stand in for."""

import json
from collections.abc import Iterator, Sequence

from .database import Ledger

# Spelled as in the index `poor_captures`, so that SQLite uses it.
_POOR = "(status >= 500 or status in (408, 429) or truncated is not null)"
_KEPT = "(select id from crawls where not test)"
_SERVED_TOGETHER = f"good.crawl_id = captures.crawl_id or good.crawl_id in {_KEPT} and captures.crawl_id in {_KEPT}"
_LISTED = "(select value from json_each(:crawls))"


def _outdone(peers: str) -> str:
    """An index line starts with its key, which tells apart the POSTs to one URL."""
    return f"""({_POOR} and exists (
        select 1 from captures as good
        where good.url_id = captures.url_id and ({peers}) and good.truncated is null
            and good.status < 500 and good.status not in (206, 408, 429)
            and (good.status = 200 or captures.status >= 400)
            and instr(good.index_line, substr(captures.index_line, 1, instr(captures.index_line, ' '))) = 1))"""


def lines_of(ledger: Ledger, warc_id: int) -> Iterator[str]:
    sql = f"select index_line from captures where warc_id = ? and not {_outdone(_SERVED_TOGETHER)}"
    return (line for (line,) in ledger.execute(sql, (warc_id,)))


def lines_of_crawls(ledger: Ledger, crawl_ids: Sequence[int]) -> Iterator[str]:
    """For these crawls to be replayed apart from all others."""
    sql = (
        f"select index_line from captures where crawl_id in {_LISTED} and not {_outdone(f'good.crawl_id in {_LISTED}')}"
    )
    return (line for (line,) in ledger.execute(sql, {"crawls": json.dumps(crawl_ids)}))


def omissions_due(ledger: Ledger) -> dict[int, int]:
    """By WARC file, how many captures its index should leave out."""
    sql = (
        f"select warc_id, count(*) from captures indexed by poor_captures where {_outdone(_SERVED_TOGETHER)} group by 1"
    )
    return dict(ledger.execute(sql).fetchall())


def omissions_made(ledger: Ledger) -> dict[int, int]:
    return dict(ledger.execute("select warc_id, captures from index_omissions").fetchall())


def note_omissions(ledger: Ledger, warc_id: int, count: int) -> None:
    ledger.execute("insert or replace into index_omissions values (?, ?)", (warc_id, count))
