"""A ledger as a snapshot's job uses it: each seed's standing, checkpoints, and handing seeds on to a later stage."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from . import checks, search_index
from .database import Ledger, now

_OF_SEED = "meter = 'seed' and name = cast(seed_id as text)"
_COUNTED = "kind not in ('robots', 'sitemap', 'screenshot', 'still')"


class Standing(NamedTuple):
    seed_id: int
    url: str
    outcome: str
    detail: str | None
    limit_meter: str | None
    pages: int
    objects: int
    bytes: int


def standings(ledger: Ledger, crawl_id: int) -> Iterator[Standing]:
    """A seed that is due one more try is still unfinished."""
    sql = f"""
        select seed_id, url,
               iif(seed_id in (select seed_id from judgements indexed by second_chances
                               where crawl_id = ?1 and retry = 1), 'unfinished', outcome),
               coalesce(sentence(reason, detail), detail, (
                   select sentence(reason, detail) from omissions
                   where seed_id = this.seed_id and url_id = last_url_id and (own or reason = 'parked'))),
               limit_meter,
               coalesce(pages, 0), coalesce(objects, 0), coalesce(bytes, 0)
        from seed_outcomes as this left join usage on usage.crawl_id = ?1 and {_OF_SEED}
        where this.crawl_id = ?1 and active"""
    return (Standing(*row) for row in ledger.execute(sql, (crawl_id,)))


def span_of(ledger: Ledger, seed_id: int, since: str) -> tuple[str | None, str | None]:
    """When the first and the last of a seed's own captures were made."""
    sql = """select substr(min(captured_at), 1, 19) || '+00:00', substr(max(captured_at), 1, 19) || '+00:00'
             from judgements cross join captures on id = capture_id
             where seed_id = ? and role != 'embed' and captured_at >= ?"""
    first, last = ledger.execute(sql, (seed_id, since)).fetchone()
    return first, last


def answering(ledger: Ledger, crawl_id: int, most: int) -> list[str]:
    """URLs on which seeds landed, the latest first."""
    sql = """select urls.url from seed_outcomes as this
             cross join judgements on judgements.seed_id = this.seed_id and url_id = last_url_id and role = 'link'
             cross join urls on urls.id = url_id
             where this.crawl_id = ? and capture_id is not null order by capture_id desc limit ?"""
    return [url for (url,) in ledger.execute(sql, (crawl_id, most))]


def forget_unanswered(ledger: Ledger, crawl_id: int) -> None:
    """A domain that never answered has nothing to replay, so it is no gap. The history has its failure."""
    ledger.execute(
        """delete from findings where crawl_id = ?1 and source = 'crawl' and page_id is null and seed_id in (
               select this.seed_id from seed_outcomes as this
               cross join judgements on judgements.seed_id = this.seed_id and url_id = last_url_id and role = 'link'
               where this.crawl_id = ?1 and this.outcome = 'failed' and capture_id is null and via = 'seed')""",
        (crawl_id,),
    )


def copy(ledger: Ledger, target: Path) -> None:
    """One whole file, with all that is committed."""
    target.unlink(missing_ok=True)
    with closing(sqlite3.connect(target)) as duplicate:
        ledger.conn.backup(duplicate)


def hand_on(ledger: Ledger, seed_urls: Collection[str], way_back: str, *, carry_on_as: str | None) -> None:
    """Make a copy of an earlier stage's ledger the start of a later job, which has only these seeds.

    The WARC files stay where they are: `way_back` leads from the later job's folder to the earlier one's.
    With `carry_on_as` the last crawl is open again under that name, and a seed that failed in it starts anew.
    """
    with ledger.atomic():
        (last,) = ledger.execute("select max(id) from crawls").fetchone()
        ledger.execute(
            """delete from seeds where url not in (select value from json_each(?))
               or (? and id in (select seed_id from seed_outcomes where crawl_id = ? and outcome = 'failed'))""",
            (json.dumps(list(seed_urls)), bool(carry_on_as), last),
        )
        for (crawl_id,) in ledger.execute("select id from crawls").fetchall():
            checks.forget(ledger, crawl_id)
        _drop_what_no_seed_has(ledger)
        search_index.clear(ledger)
        ledger.execute("update warcs set path = ? || '/' || path where path not like '../%'", (way_back,))
        if carry_on_as:
            _count_again(ledger, last)
            search_index.add_later(ledger, last)
            # Limits that seem edited make the crawl queue again what the earlier ones refused.
            sql = """update crawls set name = ?, state = 'unfinished', limits = '', started_at = ?, ended_at = null
                     where id = ?"""
            ledger.execute(sql, (carry_on_as, now(), last))
        else:
            ledger.execute("update crawls set state = 'abandoned' where state = 'unfinished'")
    ledger.vacuum()


def _drop_what_no_seed_has(ledger: Ledger) -> None:
    by_seed = [table.name for table in ledger.tables if "seed_id" in table.columns_dict]
    for table in "judgements", *by_seed:  # first, because its triggers write to the others
        ledger.execute(f"delete from {table} where seed_id > 0 and seed_id not in (select id from seeds)")
    ledger.execute("delete from usage where meter = 'seed' and name not in (select cast(id as text) from seeds)")
    ledger.execute(
        """with used as (
               select id, original_id from captures
               where id in (select capture_id from judgements) or (url_id, crawl_id) in (
                   select url_id, crawl_id from judgements where capture_id is not null)
           )
           delete from captures where id not in (
               select id from used union select original_id from used where original_id is not null)"""
    )
    ledger.execute("delete from warcs where id not in (select warc_id from captures)")
    ledger.execute(
        """delete from urls where id not in (
               select url_id from judgements union select parent_id from judgements where parent_id is not null
               union select referer_id from judgements where referer_id is not null
               union select url_id from links union select page_id from links union select url_id from captures)"""
    )


def _count_again(ledger: Ledger, crawl_id: int) -> None:
    """The crawl's totals, less the seeds that have gone."""
    ledger.execute("delete from progress where crawl_id = ?", (crawl_id,))
    ledger.execute(
        f"""update usage set
               (objects, bytes) = (select count(*), total(bytes) from captures where crawl_id = ?1 and {_COUNTED}),
               pages = (select total(pages) from usage where crawl_id = ?1 and meter = 'seed'),
               processed = (select count(*) from pages cross join seeds on id = seed_id
                            where seeds.crawl_id = ?1 and unprocessed_by is null)
           where crawl_id = ?1 and meter = 'crawl'""",
        (crawl_id,),
    )
