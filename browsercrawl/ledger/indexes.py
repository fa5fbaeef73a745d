"""What belongs in an index. Replay tools take the capture nearest in time, so what would mislead them stays out."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from ..model.http import FRAGMENT_MARK
from .database import Ledger

_KEPT = "(select id from crawls where not test)"
_SERVED_TOGETHER = f"good.crawl_id = captures.crawl_id or good.crawl_id in {_KEPT} and captures.crawl_id in {_KEPT}"
_LISTED = "(select value from json_each(:crawls))"
# Spelled as in the index `poor_captures`, so that SQLite uses it.
_POOR = "(status >= 400 or truncated is not null)"
# What a script got from the address of one of the crawl's pages. It stays if another URL's revisit needs its body.
_FRAGMENT = """(captures.kind = 'embed' and captures.method = 'GET' and exists (
        select 1 from captures as page indexed by page_captures
        where page.kind = 'page' and page.url_id = captures.url_id and page.crawl_id = captures.crawl_id
            and page.status = 200 and page.digest != captures.digest)
    and not exists (
        select 1 from crawls cross join captures as revisit indexed by captures_by_digest
        where revisit.crawl_id = crawls.id and revisit.digest = captures.digest and revisit.original_id = captures.id
            and (revisit.url_id != captures.url_id or revisit.kind != 'embed')))"""


def key_of(table: str) -> str:
    """SQL for a capture's key with the space after it. Spelled as in the index `captures_by_key`."""
    return f"substr({table}.index_line, 1, instr({table}.index_line, ' '))"


def _outdone(peers: str) -> str:
    """A refusal or a 404 is a part of the site's history, unless the same crawl got the real thing."""
    good = f"""select 1 from captures as good indexed by captures_by_key
               where {key_of("good")} = {key_of("captures")} and good.truncated is null"""
    return f"""({_POOR} and case
        when captures.status >= 500 or captures.status in (408, 429) then exists (
            {good} and good.status <= 410 and (good.status < 400 or good.status in (404, 410)) and good.status != 206
            and ({peers}))
        when captures.status < 400 then exists ({good} and good.status = 200 and ({peers}))
        else exists ({good} and good.status = 200 and good.crawl_id = captures.crawl_id) end)"""


def lines_of(ledger: Ledger, warc_id: int) -> Iterator[str]:
    """A fragment's key is marked, so that only our own replay finds it."""
    sql = f"""select index_line, media_type, {_FRAGMENT},
                     (select index_line from captures as original
                      where id = captures.original_id and original.url_id in withheld_urls)
              from captures where warc_id = ? and index_line != '' and url_id not in withheld_urls
                  and not {_outdone(_SERVED_TOGETHER)}"""
    for line, media_type, is_fragment, withheld_original in ledger.execute(sql, (warc_id,)):
        key, time, entry = line.split(" ", 2)
        if withheld_original:
            entry = _with_location_of(withheld_original, entry, media_type)
        yield f"{key}{FRAGMENT_MARK * is_fragment} {time} {entry}"


def _with_location_of(original_line: str, entry: str, media_type: str) -> str:
    """A revisit whose original no index names says where that lies, in pywb's terms."""
    original = json.loads(original_line.split(" ", 2)[2])
    location = {f"orig.{name}": original[name] for name in ("filename", "offset", "length")}
    return json.dumps(json.loads(entry) | {"mime": media_type} | location)


def lines_of_crawls(ledger: Ledger, crawl_ids: Sequence[int]) -> Iterator[tuple[str, str]]:
    """With their times, for these crawls to be replayed apart from all others, and by other tools.

    ReplayWeb.page holds one capture for a URL and a millisecond, so a revisit must not displace its own original.
    """
    sql = f"""select index_line, captured_at from captures
              where crawl_id in {_LISTED} and not {_outdone(f"good.crawl_id in {_LISTED}")}
                  and url_id not in withheld_urls and not {_FRAGMENT} and not exists (
                  select 1 from captures as original
                  where original.id = captures.original_id and original.url_id = captures.url_id
                      and substr(original.captured_at, 1, 23) = substr(captures.captured_at, 1, 23))"""
    return iter(ledger.execute(sql, {"crawls": json.dumps(crawl_ids)}))


def omissions_due(ledger: Ledger) -> dict[int, int]:
    """By WARC file, how many captures its index should leave out or mark."""
    due: Counter[int] = Counter()
    for source in (
        f"captures indexed by poor_captures where {_outdone(_SERVED_TOGETHER)}",
        f"""(select distinct url_id, crawl_id from captures indexed by page_captures where kind = 'page')
            cross join captures indexed by captures_by_url using (url_id, crawl_id) where {_FRAGMENT}""",
        "captures indexed by captures_by_url where url_id in withheld_urls",
    ):
        due.update(dict(ledger.execute(f"select warc_id, count(*) from {source} group by 1").fetchall()))
    return due


def omissions_made(ledger: Ledger) -> dict[int, int]:
    return dict(ledger.execute("select warc_id, captures from index_omissions").fetchall())


def lack_lapsed(ledger: Ledger) -> bool:
    """Whether the indexes may still leave out what was withheld until a day that has come."""
    if not ledger.execute("select 1 from takedowns where until <= date('now') limit 1").fetchone():
        return False
    return +Counter(omissions_due(ledger)) != +Counter(omissions_made(ledger))


def note_omissions(ledger: Ledger, warc_id: int, count: int) -> None:
    ledger.execute("insert or replace into index_omissions values (?, ?)", (warc_id, count))
