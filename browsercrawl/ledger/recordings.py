"""Recordings by hand, and the gaps that a person has filled."""

from typing import Any

from ..model.judgement import Kind, Level, Outcome, Verdict, Via
from ..model.reasons import Code, Reason
from . import judgements, urls
from .database import Ledger, now
from .judgements import Judgement, Retry, Role, because

_BY_HAND: dict[str, Any] = {"via": Via.HAND, "rule": "recorded by hand", "level": Level.BUILT_IN, "retry": Retry.SPENT}
_OF_PAGE = """url_id = (select id from urls where url = :url)
              and seed_id in (select id from seeds where crawl_id = :crawl)"""


def begin(ledger: Ledger, seed_id: int, url: str) -> None:
    ledger.execute("insert into recordings values (null, ?, ?, ?)", (seed_id, url, now()))


def was_recorded(ledger: Ledger, crawl_id: int, url: str) -> bool:
    sql = "select 1 from recordings cross join seeds on seeds.id = seed_id where crawl_id = ? and recordings.url = ?"
    return ledger.execute(sql, (crawl_id, url)).fetchone() is not None


def row_for(ledger: Ledger, crawl_id: int, seed_id: int, url: str, parent: str | None) -> Judgement:
    """The row of a page that a person opens.

    A new one is never queued, nor due another try: the person may have followed a link that a crawler must not.
    """
    keys = urls.intern(ledger, [url, parent or url])
    if known := judgements.link(ledger, seed_id, keys[url].id):
        return known
    is_seed = ledger.execute("select url = ? from seeds where id = ?", (url, seed_id)).fetchone()[0]
    above = judgements.link(ledger, seed_id, keys[parent].id) if parent and not is_seed else None
    row = Judgement(
        url=url,
        seed_id=seed_id,
        url_id=keys[url].id,
        role=Role.LINK,
        crawl_id=crawl_id,
        host_id=keys[url].host_id,
        kind=Kind.PAGE,
        verdict=Verdict.FOLLOWED if is_seed else Verdict.LEAF,
        outcome=Outcome.FAILED,
        depth=0 if is_seed else above.depth + 1 if above else 1,
        parent_id=above.url_id if above else None,
        **_BY_HAND,
        **because(Reason(Code.NO_ANSWER)),
    )
    judgements.add(ledger, [row])
    return row


def note_captured(ledger: Ledger, row: Judgement, **values: object) -> None:
    """Its links are not stored, so it leads the crawl nowhere."""
    verdict = Verdict.FOLLOWED if row.verdict == Verdict.FOLLOWED else Verdict.LEAF
    judgements.update(ledger, row.key, verdict=verdict, **_BY_HAND, **values)


def forget_unanswered(ledger: Ledger, row: Judgement) -> None:
    """A mistyped address is no gap, and the person has seen that it failed. A row that the crawl made stays."""
    if (present := judgements.get(ledger, row.key)) and present.via == Via.HAND and not present.capture_id:
        judgements.remove(ledger, present)


def page_with(ledger: Ledger, crawl_id: int, url: str) -> str | None:
    """Where to open the window for a URL: at the page that names it, unless the crawl itself asked for it as a link.

    A link that was held back may be a command, which merely opening it would carry out.
    """
    sql = f"""select role = 'link' and (outcome in ('captured', 'truncated', 'failed') or depth = 0) as was_asked,
                     (select url from urls where id = parent_id)
              from judgements indexed by judgements_by_url where {_OF_PAGE} order by was_asked desc limit 1"""
    was_asked, parent = ledger.execute(sql, {"crawl": crawl_id, "url": url}).fetchone() or (False, None)
    return url if was_asked else parent


def gaps_on(ledger: Ledger, crawl_id: int, url: str) -> list[Reason]:
    """What the crawl saw on a page, and left."""
    sql = f"select reason, detail from omissions where {_OF_PAGE} group by reason"
    return [Reason(Code(code), detail) for code, detail in ledger.execute(sql, {"crawl": crawl_id, "url": url})]


def close_gap(ledger: Ledger, crawl_id: int, url: str, code: str) -> None:
    """On a person's word. The row moves to `closed_gaps`, so that the claim stays on record."""
    values = {"crawl": crawl_id, "url": url, "code": code, "now": now()}
    chosen = f"omissions where {_OF_PAGE} and reason = :code"
    ledger.execute(f"insert or replace into closed_gaps select seed_id, url_id, reason, :now from {chosen}", values)
    ledger.execute(f"delete from {chosen}", values)
