"""Families of URLs: what their pages have held, and which of their members are held back."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from enum import IntEnum, StrEnum
from operator import attrgetter
from typing import NamedTuple

from ..model.judgement import Outcome
from ..model.reasons import Code
from .appraisals import Novelty
from .database import Ledger
from .judgements import Lane, QueueId

RANK_SPAN = 2**40  # a link's turn holds its rank above its place within that rank


class Rank(IntEnum):
    """A host's queue is worked through in this order."""

    URGENT = -1  # the link expires, or its page is opened a second time
    USUAL = 0
    DOUBTFUL = 1
    SAMPLE = 2
    HELD = 3  # it waits until its family has been sampled. The index `held_back` has this number too

    @classmethod
    def of(cls, turn: int) -> "Rank":
        return cls(turn // RANK_SPAN)

    def given_to(self, turn: int) -> int:
        return self * RANK_SPAN + turn % RANK_SPAN


class FamilyKind(StrEnum):
    SHAPE = "shape"  # URLs that differ in numbers, dates, ids, their last name and their parameters' values
    VARIANTS = "variants"  # a page's own URL, which has a query, with one more parameter
    FILTERS = "filters"  # what a list's form asks, and its filters and sort orders combined
    EXPORTS = "exports"  # lists in another format
    COPIES = "copies"  # held pages under another value of a parameter that has made no difference
    STRAYS = "strays"  # URLs of no common shape, which only pages with nothing new link to


@dataclass(slots=True)
class Family:
    id: int
    seed_id: int
    key: str
    kind: str
    rule: str  # a regex that finds its members
    links: int  # its members that pages have linked to,
    entries: int  # and those that sitemaps have listed
    pages: int  # members that were fetched
    finds: int  # those that held something new, or led to it. Not the first, whose template alone is new
    figures: int  # those of the finds that had only new figures
    copies: int  # among the barren pages
    alike: int  # likewise
    unwanted: int  # those that were `noindex`, or named another URL as canonical
    barren: int  # the pages since the last find
    patience: int  # how many barren pages it has earned beyond its trial
    sampled: int  # those of the barren pages that were chosen from all over it
    first_id: int | None  # a URL
    probe_id: int | None  # a URL that was made up to see whether the family has an end


class Member(NamedTuple):
    """A link that is held back or set aside."""

    url: str
    url_id: int
    via: str
    suspect: bool
    outcome: str
    parent_id: int | None
    parent_family_id: int | None


class Waiting(NamedTuple):
    """The members of a family that have one outcome."""

    family: Family
    new: int  # its fetched members that held something new, or led to it
    urls: int
    example: str
    detail: str  # of the example's reason


_COLUMNS = [field.name for field in fields(Family)]
_SELECTED = ", ".join(f"families.{column}" for column in _COLUMNS)
_TALLIES = _COLUMNS[_COLUMNS.index("pages") :]
_IS_HELD = f"turn >= {Rank.HELD * RANK_SPAN} and outcome in ('queued', 'trap')"
_MEMBERS = f"judgements indexed by held_back where family_id = ? and {_IS_HELD}"


def get(ledger: Ledger, family_id: int | None) -> Family | None:
    row = ledger.execute(f"select {_SELECTED} from families where id = ?", (family_id,)).fetchone()
    return Family(*row) if row else None


def with_key(ledger: Ledger, seed_id: int, key: str) -> Family | None:
    row = ledger.execute(f"select {_SELECTED} from families where seed_id = ? and key = ?", (seed_id, key)).fetchone()
    return Family(*row) if row else None


def join(ledger: Ledger, seed_id: int, key: str, kind: FamilyKind, rule: str, *, is_entry: bool) -> tuple[int, int]:
    """Count one more link, or a sitemap's entry. Returns the family's id, and how many such came before."""
    column = "entries" if is_entry else "links"
    sql = f"""insert into families (seed_id, key, kind, rule, {column}) values (?, ?, ?, ?, 1)
              on conflict do update set {column} = {column} + 1 returning id, {column} - 1"""
    ((family_id, earlier),) = ledger.execute(sql, (seed_id, key, kind, rule)).fetchall()
    return family_id, earlier


def save(ledger: Ledger, family: Family) -> None:
    assignments = ", ".join(f"{column} = ?" for column in _TALLIES)
    ledger.execute(f"update families set {assignments} where id = ?", (*attrgetter(*_TALLIES)(family), family.id))


def forget_members(ledger: Ledger, seed_id: int) -> None:
    """For links that are about to be judged again, and will then join again."""
    ledger.execute("update families set links = pages, entries = 0 where seed_id = ?", (seed_id,))


def awaiting_review(ledger: Ledger, crawl_id: int, queue: QueueId) -> list[Family]:
    """Those with a link that is held back in this queue, the oldest first."""
    sql = f"""select {_SELECTED} from families where id in (
                  select family_id from judgements indexed by frontier
                  where crawl_id = ? and outcome = 'queued' and host_id = ? and lane = ? and turn >= ?
              ) order by id"""
    return [Family(*row) for row in ledger.execute(sql, (crawl_id, *queue, Rank.HELD * RANK_SPAN))]


def held_back(ledger: Ledger, family: Family) -> list[Member]:
    """In the order in which they were found."""
    sql = f"""select url, url_id, via, suspect, outcome, parent_id,
                     (select family_id from judgements where (seed_id, url_id, role) = (?, held.parent_id, 'link'))
              from (select * from {_MEMBERS} order by turn) as held cross join urls on id = url_id"""
    return [Member(*row) for row in ledger.execute(sql, (family.seed_id, family.id))]


def bring_back(ledger: Ledger, family: Family, rank: Rank, only: Iterable[int] | None = None) -> set[QueueId]:
    """Queue what was held back or set aside, or `only` these URLs of it. Returns the queues that have grown."""
    sql = f"""update judgements indexed by held_back
              set outcome = 'queued', reason = null, detail = null, turn = ?2 + turn % {RANK_SPAN}
              where family_id = ?1 and {_IS_HELD} and (?3 is null or url_id in (select value from json_each(?3)))
              returning host_id, kind"""
    rows = ledger.execute(sql, (family.id, rank * RANK_SPAN, None if only is None else json.dumps(list(only))))
    return {QueueId(host_id, Lane.of(kind)) for host_id, kind in rows}


def set_aside(ledger: Ledger, family: Family, regex: str) -> None:
    sql = f"""update judgements indexed by held_back set outcome = ?, reason = ?, detail = ?
              where family_id = ? and {_IS_HELD} and (outcome = 'queued' or detail != ?3)"""
    ledger.execute(sql, (Outcome.TRAP, Code.TRAP, regex, family.id))


def is_set_aside(ledger: Ledger, family_id: int | None) -> bool:
    return ledger.execute(f"select 1 from {_MEMBERS} and outcome = 'trap'", (family_id,)).fetchone() is not None


def reopen_unsampled(ledger: Ledger, crawl_id: int) -> None:
    """Queue again what an earlier release set aside without a sample."""
    sql = """update judgements indexed by trapped set outcome = 'queued', reason = null, detail = null
             where crawl_id = ? and outcome = 'trap' and family_id is null
                   and seed_id in (select id from seeds where active)"""
    ledger.execute(sql, (crawl_id,))


def waiting(ledger: Ledger, crawl_id: int, seed: str | None, code: Code, most: int) -> Iterator[Waiting]:
    """The families with links that were not fetched for this reason, the largest first."""
    sql = f"""select {_SELECTED}, min(pages, finds + exists (
                         select 1 from appraisals where (seed_id, url_id) = (families.seed_id, first_id)
                                                        and novelty >= {Novelty.FIGURES} and not repeated)),
                     total, url, detail
              from (
                  select family_id, count(distinct url_id) as total, min(url_id) as url_id, detail
                  from judgements indexed by misses
                  where crawl_id = ?1 and reason = ?2 and family_id is not null and capture_id is null
                        and +seed_id in (select id from seeds where crawl_id = ?1 and url = coalesce(?3, url))
                  group by family_id order by total desc, family_id limit ?4
              ) cross join families on families.id = family_id cross join urls on urls.id = url_id"""
    for *family, new, total, url, detail in ledger.execute(sql, (crawl_id, code, seed, most)):
        yield Waiting(Family(*family), new, total, url, detail)
