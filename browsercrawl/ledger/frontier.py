"""The queue: the judgements that still wait for their turn."""

import json
from collections.abc import Iterable, Sequence

from .database import Ledger
from .judgements import Judgement, Key, change, select
from .seeds import take_turns

_QUEUE = "judgements indexed by frontier"
_QUEUED = "crawl_id = ? and outcome = 'queued'"
_ACTIVE = "exists (select 1 from seeds where seeds.id = seed_id and active)"
_WITHDRAWN = "the seed was removed from the profile"
# What a row that was fetched once, and queued to be redone, goes back to.
_AS_CAPTURED = """(select case when truncated is null then 'captured' else 'truncated' end
                   from captures
                   where captures.id = capture_id and captures.status < 500 and captures.status not in (408, 429))"""


def hosts(ledger: Ledger, crawl_id: int) -> list[int]:
    """The hosts that have something queued, found by hopping along the index instead of reading it all."""
    sql = f"""with recursive hop (id) as (
                  select 0 union all
                  select (select min(host_id) from {_QUEUE} where {_QUEUED} and host_id > hop.id)
                  from hop where id is not null
              ) select id from hop where id > 0"""
    return [host_id for (host_id,) in ledger.execute(sql, (crawl_id,))]


def peek(ledger: Ledger, crawl_id: int, host_id: int, count: int) -> list[Judgement]:
    condition = f"{_QUEUED} and judgements.host_id = ? order by turn limit ?"
    return select(ledger, condition, (crawl_id, host_id, count), _QUEUE)


def length(ledger: Ledger, crawl_id: int, host_id: int, most: int) -> int:
    sql = f"select count(*) from (select 1 from {_QUEUE} where {_QUEUED} and host_id = ? limit ?)"
    return int(ledger.execute(sql, (crawl_id, host_id, most)).fetchone()[0])


def postpone_sitemaps(ledger: Ledger, seed_id: int, rows: Sequence[Judgement]) -> None:
    """Put them behind the entries that are queued."""
    for row, turn in zip(rows, take_turns(ledger, seed_id, len(rows), sitemap=True), strict=True):
        change(ledger, row, turn=turn)


def refuse_over_limit(
    ledger: Ledger,
    crawl_id: int,
    seed_outcome: str,
    rule: str,
    *,
    seed_id: int | None,
    host_id: int | None,
    pages_only: bool,
    sparing: Iterable[Key],
) -> None:
    """Mark what is queued for a host, a seed on a host, or the whole crawl as refused by a limit."""
    condition = f"{_QUEUED} and seed_id || ' ' || url_id || ' ' || role not in (select value from json_each(?))"
    parameters: list[object] = [crawl_id, json.dumps([" ".join(map(str, key)) for key in sparing])]
    for column, value in ("seed_id", seed_id), ("host_id", host_id):
        if value is not None:
            condition += f" and {column} = ?"
            parameters.append(value)
    if pages_only:
        condition += " and kind in ('page', 'redirect', 'sitemap') and not counted"
    ledger.execute(
        f"""update seeds set limit_outcome = ?, limit_rule = ?
            where id in (select seed_id from {_QUEUE} where {condition})""",
        (seed_outcome, rule, *parameters),
    )
    ledger.execute(
        f"""update {_QUEUE} set outcome = coalesce({_AS_CAPTURED}, 'over-limit'), cause = ?, redo = 1,
            incomplete = case when counted then ? end where {condition}""",
        (rule, rule, *parameters),
    )


def lift_limits(ledger: Ledger, crawl_id: int) -> None:
    """Queue again what limits refused or left incomplete."""
    limited = "select id from seeds where crawl_id = ? and active and limit_outcome is not null"
    sql = f"update judgements set outcome = 'queued', cause = null, redo = 0 where seed_id in ({limited}) and redo"
    ledger.execute(sql, (crawl_id,))
    ledger.execute(f"update seeds set limit_outcome = null, limit_rule = null where id in ({limited})", (crawl_id,))


def withdraw(ledger: Ledger, seed_id: int) -> None:
    ledger.execute(
        f"""update judgements set outcome = coalesce({_AS_CAPTURED}, 'out-of-scope'), cause = ?,
            incomplete = case when counted then ? end where seed_id = ? and outcome = 'queued'""",
        (_WITHDRAWN, _WITHDRAWN, seed_id),
    )


def restore(ledger: Ledger, seed_id: int) -> None:
    """Undo `withdraw`."""
    sql = "update judgements set outcome = 'queued', cause = null where seed_id = ? and cause = ?"
    ledger.execute(sql, (seed_id, _WITHDRAWN))


def retire(ledger: Ledger, row: Judgement, rule: str) -> None:
    """See to it that a row that was fetched once, and is now blocked, is not fetched again."""
    its = "seed_id = :seed and url_id = :url and role = 'link'"
    values = {"seed": row.seed_id, "url": row.url_id, "rule": rule}
    ledger.execute(f"update judgements set redo = 0, retry = 2 where {its}", values)
    ledger.execute(
        f"""update judgements set outcome = coalesce({_AS_CAPTURED}, 'blocked'), cause = :rule,
            incomplete = case when counted then :rule end where {its} and outcome = 'queued'""",
        values,
    )


def note_shortfalls(ledger: Ledger, page: Judgement, url_ids: Iterable[int]) -> None:
    rows = [(page.seed_id, page.url_id, url_id) for url_id in url_ids]
    ledger.conn.executemany("insert or ignore into shortfalls values (?, ?, ?)", rows)


def give_second_chances(ledger: Ledger, crawl_id: int) -> int:
    """Queue what failed for a passing reason, and pages that lacked a script or data that has come since.

    Returns how many.
    """
    ledger.execute(
        """update judgements set retry = 1 where role = 'link' and retry = 0 and outcome = 'captured'
           and (seed_id, url_id) in (
               select seed_id, page_id from shortfalls
               cross join judgements as embed using (seed_id, url_id) cross join captures on id = embed.capture_id
               where embed.crawl_id = ? and embed.role = 'embed' and embed.outcome = 'captured' and embed.status = 200
                     and (media_type like '%script' or media_type like '%json' or media_type like '%html'
                          or media_type in ('text/plain', 'text/xml', 'application/xml', 'application/wasm'))
           )""",
        (crawl_id,),
    )
    sql = f"""update judgements indexed by second_chances set outcome = 'queued', retry = 2
              where crawl_id = ? and retry = 1 and {_ACTIVE}"""
    return ledger.execute(sql, (crawl_id,)).rowcount
