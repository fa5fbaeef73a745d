"""What belongs in an index: every capture, except a poor one that a good one can stand in for."""

import json
from collections.abc import Iterator, Sequence

from .database import Ledger

# Spelled as in the index `poor_captures`, so that SQLite uses it.
_POOR = "(status >= 400 and status not in (404, 410) or truncated is not null)"
_KEPT = "(select id from crawls where not test)"
_SERVED_TOGETHER = f"good.crawl_id = captures.crawl_id or good.crawl_id in {_KEPT} and captures.crawl_id in {_KEPT}"
_LISTED = "(select value from json_each(:crawls))"


def _outdone(peers: str) -> str:
    """A refusal, such as 403, is a part of the site's history unless the same crawl got the real thing.

    An index line starts with its key, which tells apart the POSTs to one URL.
    """
    return f"""({_POOR} and exists (
        select 1 from captures as good
        where good.url_id = captures.url_id and ({peers}) and good.truncated is null
            and (good.status < 400 or good.status in (404, 410)) and good.status != 206
            and (captures.status >= 500 or captures.status in (408, 429)
                 or good.status = 200 and (captures.status < 400 or good.crawl_id = captures.crawl_id))
            and instr(good.index_line, substr(captures.index_line, 1, instr(captures.index_line, ' '))) = 1))"""


def lines_of(ledger: Ledger, warc_id: int) -> Iterator[str]:
    sql = f"select index_line from captures where warc_id = ? and not {_outdone(_SERVED_TOGETHER)}"
    return (line for (line,) in ledger.execute(sql, (warc_id,)))


def lines_of_crawls(ledger: Ledger, crawl_ids: Sequence[int]) -> Iterator[tuple[str, str]]:
    """With their times, for these crawls to be replayed apart from all others.

    ReplayWeb.page holds one capture for a URL and a millisecond, so a revisit must not displace its own original.
    """
    sql = f"""select index_line, captured_at from captures
              where crawl_id in {_LISTED} and not {_outdone(f"good.crawl_id in {_LISTED}")} and not exists (
                  select 1 from captures as original
                  where original.id = captures.original_id and original.url_id = captures.url_id
                      and substr(original.captured_at, 1, 23) = substr(captures.captured_at, 1, 23))"""
    return iter(ledger.execute(sql, {"crawls": json.dumps(crawl_ids)}))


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
