"""The queue: the judgements that still wait for their turn."""

import json
from collections.abc import Iterable, Sequence

from ..model.judgement import Outcome, SeedOutcome
from ..model.reasons import Code, Reason
from .database import Ledger
from .families import RANK_SPAN
from .judgements import Judgement, Key, Lane, QueueId, Retry, select, update
from .usage import Breach

_QUEUE = "judgements indexed by frontier"
_QUEUED = "crawl_id = ? and outcome = 'queued'"
_NOT_AMONG = "seed_id || ' ' || url_id || ' ' || role not in (select value from json_each(?))"
_ACTIVE = "exists (select 1 from seeds where seeds.id = seed_id and active)"
_REQUEUED = "outcome = 'queued', reason = null, detail = null, own = 0"
# What a row that was fetched once, and queued to be redone, goes back to.
_AS_CAPTURED = """(select case when truncated is null then 'captured' else 'truncated' end
                   from captures
                   where captures.id = capture_id and captures.status < 500 and captures.status not in (408, 429))"""


def queues(ledger: Ledger, crawl_id: int) -> list[QueueId]:
    """Those that hold something, found by hopping along the index instead of reading it all."""
    sql = f"""with recursive hop (id) as (
                  select 0 union all
                  select (select min(host_id) from {_QUEUE} where {_QUEUED} and host_id > hop.id)
                  from hop where id is not null
              ) select hop.id, value from hop cross join json_each(?)
              where exists (select 1 from {_QUEUE} where {_QUEUED} and host_id = hop.id and lane = value)"""
    found = ledger.execute(sql, (crawl_id, json.dumps(list(Lane)), crawl_id))
    return [QueueId(host_id, Lane(lane)) for host_id, lane in found]


def peek(
    ledger: Ledger, crawl_id: int, queue: QueueId, count: int, *, passing_over: Iterable[Key] = ()
) -> list[Judgement]:
    condition = f"{_QUEUED} and judgements.host_id = ? and lane = ? and {_NOT_AMONG} order by turn limit ?"
    return select(ledger, condition, (crawl_id, *queue, _listed(passing_over), count), _QUEUE)


def length(ledger: Ledger, crawl_id: int, host_id: int, most: int) -> int:
    sql = f"select count(*) from (select 1 from {_QUEUE} where {_QUEUED} and host_id = ? limit ?)"
    return int(ledger.execute(sql, (crawl_id, host_id, most)).fetchone()[0])


def turn_of_entry(ledger: Ledger, sitemap: Judgement, number: int) -> int | None:
    """The turn of the last of a seed's sitemap entries, if more than `number` promising ones wait behind it."""
    sql = f"""select count(*), max(turn) from {_QUEUE}
              where {_QUEUED} and host_id = ? and lane = 'page' and turn > ? and turn < ?
                    and seed_id = ? and via = 'sitemap' and role = 'link'"""
    found = ledger.execute(sql, (sitemap.crawl_id, sitemap.host_id, sitemap.turn, RANK_SPAN, sitemap.seed_id))
    count, last_turn = found.fetchone()
    return int(last_turn) if count > number else None


def postpone(ledger: Ledger, keys: Iterable[Key], turn: int) -> None:
    for key in keys:
        update(ledger, key, turn=turn)


def refuse_over_limit(
    ledger: Ledger,
    crawl_id: int,
    breach: Breach,
    *,
    seed_id: int | None,
    host_id: int | None,
    sparing: Iterable[Key],
) -> None:
    """Mark as refused by a limit what is queued for a host, a seed on a host, or the whole crawl.

    Only a time limit stops the embeds of pages that have started.
    """
    condition = f"{_QUEUED} and {_NOT_AMONG}"
    parameters: list[object] = [crawl_id, _listed(sparing)]
    for column, value in ("seed_id", seed_id), ("host_id", host_id):
        if value is not None:
            condition += f" and {column} = ?"
            parameters.append(value)
    if breach.stops_only_new_pages:
        condition += " and lane = 'page' and not counted"
    elif breach.outcome != SeedOutcome.TIME_LIMIT:
        condition += " and role != 'embed'"
    ledger.execute(
        f"""update seeds set limit_outcome = ?, limit_rule = ?, limit_meter = ?
            where id in (select seed_id from {_QUEUE} where {condition})""",
        (breach.outcome, breach.rule, breach.key[0], *parameters),
    )
    _dequeue(ledger, _QUEUE, condition, parameters, Outcome.OVER_LIMIT, Reason(Code.LIMIT, breach.rule))


def lift_limits(ledger: Ledger, crawl_id: int) -> None:
    """Queue again what limits refused or left incomplete."""
    limited = "select id from seeds where crawl_id = ? and active and limit_outcome is not null"
    ledger.execute(f"update judgements set {_REQUEUED}, redo = 0 where seed_id in ({limited}) and redo", (crawl_id,))
    sql = f"update seeds set limit_outcome = null, limit_rule = null, limit_meter = null where id in ({limited})"
    ledger.execute(sql, (crawl_id,))


def withdraw(ledger: Ledger, seed_id: int) -> None:
    condition = "seed_id = ? and outcome = 'queued'"
    _dequeue(ledger, "judgements", condition, [seed_id], Outcome.OUT_OF_SCOPE, Reason(Code.WITHDRAWN))


def restore(ledger: Ledger, seed_id: int) -> None:
    """Undo `withdraw`."""
    ledger.execute(f"update judgements set {_REQUEUED} where seed_id = ? and reason = ?", (seed_id, Code.WITHDRAWN))


def retire(ledger: Ledger, row: Judgement, rule: str) -> None:
    """See to it that a row that was fetched once, and is now blocked, is not fetched again."""
    update(ledger, row.key, redo=False, retry=Retry.SPENT)
    condition = "seed_id = ? and url_id = ? and role = 'link' and outcome = 'queued'"
    _dequeue(ledger, "judgements", condition, [row.seed_id, row.url_id], Outcome.BLOCKED, Reason(Code.RULE, rule))


def give_second_chances(ledger: Ledger, crawl_id: int) -> int:
    """Queue what is due one more try, and pages that lacked a script or data that has come since. Returns how many."""
    ledger.execute(
        """update judgements set retry = 1 where role = 'link' and retry = 0 and outcome = 'captured'
           and (seed_id, url_id) in (
               select seed_id, page_id from needs cross join judgements using (seed_id, url_id, method, body_digest)
               where crawl_id = ? and shapes_page and role = 'embed' and outcome = 'captured')""",
        (crawl_id,),
    )
    sql = f"""update judgements indexed by second_chances set outcome = 'queued', retry = 2
              where crawl_id = ? and retry = 1 and {_ACTIVE}"""
    return ledger.execute(sql, (crawl_id,)).rowcount


def _listed(keys: Iterable[Key]) -> str:
    """For `_NOT_AMONG`. Only a GET is ever queued."""
    return json.dumps([f"{key.seed_id} {key.url_id} {key.role}" for key in keys])


def _dequeue(
    ledger: Ledger, source: str, condition: str, parameters: Sequence[object], outcome: Outcome, reason: Reason
) -> None:
    """A page that was due to be opened again keeps its capture, and is incomplete."""
    why = reason.code, reason.detail
    ledger.execute(
        f"""insert or ignore into omissions
            select seed_id, url_id, ?, true, ? from {source} where {condition} and counted""",
        (*why, *parameters),
    )
    ledger.execute(
        f"""update {source} set outcome = coalesce({_AS_CAPTURED}, ?), reason = ?, detail = ?, own = 0, redo = redo or ?
            where {condition}""",
        (outcome, *why, reason.code == Code.LIMIT, *parameters),
    )
