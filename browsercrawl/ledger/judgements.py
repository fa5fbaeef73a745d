"""What each seed made of each request."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from enum import IntEnum, StrEnum
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from ..model.judgement import Kind, Outcome
from ..model.reasons import Code, Reason
from .database import Ledger

SPARE_TURN = 1  # of an embed that no visitor's browser is known to load; the others have 0
RULE = "coalesce(sentence(reason, detail), rule)"  # as SQL: what decided a judgement, in words


class Role(StrEnum):
    LINK = "link"
    EMBED = "embed"
    GUIDE = "guide"

    @classmethod
    def of(cls, kind: str) -> "Role":
        if kind in (Kind.EMBED, Kind.MEDIA):
            return cls.EMBED
        return cls.GUIDE if kind in (Kind.ROBOTS, Kind.SITEMAP) else cls.LINK


class Retry(IntEnum):
    NONE = 0
    DUE = 1
    SPENT = 2


class Lane(StrEnum):
    """A host has a queue for each, so that none holds up another."""

    EMBED = "embed"
    MEDIA = "media"
    FILE = "file"
    PAGE = "page"

    @classmethod
    def of(cls, kind: str) -> "Lane":
        return cls(kind) if kind in (Kind.EMBED, Kind.MEDIA, Kind.FILE) else cls.PAGE


class QueueId(NamedTuple):
    host_id: int
    lane: Lane


class Key(NamedTuple):
    seed_id: int
    url_id: int
    role: str
    method: str = "GET"
    body_digest: str = ""


@dataclass(slots=True)
class Judgement:
    """A row of the table, whose columns the schema explains, with its URL."""

    url: str
    seed_id: int
    url_id: int
    role: str
    crawl_id: int
    host_id: int
    kind: str
    verdict: str
    rule: str
    level: str
    outcome: str
    depth: int
    parent_id: int | None
    via: str
    hops: int = 0
    turn: int = 0
    suspect: bool = False
    looped: bool = False
    retry: int = Retry.NONE
    redo: bool = False
    counted: bool = False
    method: str = "GET"
    body_digest: str = ""
    referer_id: int | None = None
    headers: str | None = None
    novel: bool = False
    embeds: int = 0
    reason: str | None = None
    detail: str | None = None
    own: bool = False
    capture_id: int | None = None
    status: int | None = None
    bytes: int = 0
    new: bool = False
    family_id: int | None = None

    @property
    def key(self) -> Key:
        return Key(self.seed_id, self.url_id, self.role, self.method, self.body_digest)

    @property
    def queue(self) -> QueueId:
        return QueueId(self.host_id, Lane.of(self.kind))

    @property
    def is_spare(self) -> bool:
        return self.role == Role.EMBED and self.turn >= SPARE_TURN

    @property
    def why(self) -> Reason | None:
        return Reason(Code(self.reason), self.detail or "") if self.reason else None


def because(reason: Reason | None, *, own: bool = False) -> dict[str, Any]:
    """The columns that hold a reason. `own` makes it a gap in the seed's own content."""
    return {"reason": reason and reason.code, "detail": reason and reason.detail, "own": own}


_ROWS_AT_ONCE = 1000
_COLUMNS = [field.name for field in fields(Judgement)][1:]
_values = attrgetter(*_COLUMNS)
_SELECTED = f"url, {', '.join(f'judgements.{column}' for column in _COLUMNS)}"
_WITH_URL = "cross join urls on urls.id = url_id"
_IS_KEY = "seed_id = ? and url_id = ? and role = ? and method = ? and body_digest = ?"


def select(ledger: Ledger, condition: str, parameters: tuple[Any, ...], source: str = "judgements") -> list[Judgement]:
    """For the other modules of this package."""
    sql = f"select {_SELECTED} from {source} {_WITH_URL} where {condition}"
    return [Judgement(*row) for row in ledger.execute(sql, parameters)]


def get(ledger: Ledger, key: Key) -> Judgement | None:
    return next(iter(select(ledger, _IS_KEY, key)), None)


def link(ledger: Ledger, seed_id: int, url_id: int | None) -> Judgement | None:
    return get(ledger, Key(seed_id, url_id, Role.LINK)) if url_id else None


def among(ledger: Ledger, seed_id: int, role: Role, url_ids: Iterable[int]) -> dict[int, Judgement]:
    source = "json_each(?) cross join judgements on url_id = value"
    condition = "seed_id = ? and role = ? and method = 'GET' and body_digest = ''"
    rows = select(ledger, condition, (json.dumps(list(url_ids)), seed_id, role), source)
    return {row.url_id: row for row in rows}


def add(ledger: Ledger, rows: Iterable[Judgement]) -> None:
    sql = f"insert into judgements ({', '.join(_COLUMNS)}) values ({', '.join('?' * len(_COLUMNS))})"
    ledger.conn.executemany(sql, map(_values, rows))


def change(ledger: Ledger, row: Judgement, **values: object) -> None:
    """Set columns both in the ledger and on `row`."""
    for column, value in values.items():
        setattr(row, column, value)
    update(ledger, row.key, **values)


def requeue(ledger: Ledger, row: Judgement, **values: object) -> None:
    change(ledger, row, outcome=Outcome.QUEUED, **because(None), **values)


def update(ledger: Ledger, key: Key, **values: object) -> None:
    assignments = ", ".join(f"{column} = ?" for column in values)
    ledger.execute(f"update judgements set {assignments} where {_IS_KEY}", (*values.values(), *key))


def remove(ledger: Ledger, row: Judgement) -> None:
    ledger.execute(f"delete from judgements where {_IS_KEY}", row.key)


def has_used(ledger: Ledger, seed_id: int, capture_id: int, url: str) -> bool:
    """Whether the seed has already been charged for this capture, or a later one, of the URL."""
    sql = """select 1 from urls cross join judgements on url_id = urls.id
             where url = ? and seed_id = ? and capture_id >= ?"""
    return ledger.execute(sql, (url, seed_id, capture_id)).fetchone() is not None


def last_hop(ledger: Ledger, seed_id: int) -> Judgement | None:
    """Where the seed's own redirects have led so far."""
    condition = "seed_id = ? and depth = 0 and role = 'link' order by hops desc limit 1"
    return next(iter(select(ledger, condition, (seed_id,), "judgements indexed by seed_chains")), None)


def url_of(ledger: Ledger, url_id: int) -> str:
    return str(ledger.execute("select url from urls where id = ?", (url_id,)).fetchone()[0])


def is_known(ledger: Ledger, seed_id: int, url: str) -> bool:
    """Whether the seed has met a link to it."""
    sql = "select 1 from urls cross join judgements on url_id = id where url = ? and seed_id = ? and role = 'link'"
    return ledger.execute(sql, (url, seed_id)).fetchone() is not None


def count_sitemaps(ledger: Ledger, seed_id: int) -> int:
    sql = "select coalesce(sum(urls), 0) from tallies where seed_id = ? and kind = 'sitemap'"
    return int(ledger.execute(sql, (seed_id,)).fetchone()[0])


def forget_unfetched(ledger: Ledger, seed_id: int) -> None:
    """Drop the seed's links that are queued, refused or due another try, so that they can be judged anew."""
    ledger.execute(
        """delete from judgements where seed_id = ? and role = 'link' and capture_id is null
           and (outcome != 'failed' or retry = 1)""",
        (seed_id,),
    )


def wanted_on(ledger: Ledger, seed_id: int, site: str) -> Iterator[Judgement]:
    """The seed's links in scope on one site, those that were fetched first. Each may be changed as it comes."""
    origins = [f"{scheme}://{www}{site}" for scheme in ("http", "https") for www in ("", "www.")]
    sql = """select url_id from json_each(?) cross join urls on url >= value || '/' and url < value || '0'
             cross join judgements on url_id = urls.id
             where seed_id = ? and role = 'link' and verdict in ('followed', 'leaf')
             order by capture_id is null, turn"""
    url_ids = (url_id for (url_id,) in ledger.execute(sql, (json.dumps(origins), seed_id)).fetchall())
    while batch := list(islice(url_ids, _ROWS_AT_ONCE)):
        rows = among(ledger, seed_id, Role.LINK, batch)
        yield from (rows[url_id] for url_id in batch)


def blocked_embeds(ledger: Ledger, seed_id: int) -> list[Judgement]:
    """Those that a rule of the profile blocked."""
    condition = "seed_id = ? and role = 'embed' and outcome = 'blocked' and level != 'built-in' and method = 'GET'"
    return select(ledger, condition, (seed_id,))


def passed_over_sitemaps(ledger: Ledger, seed_id: int) -> list[Judgement]:
    """Those whose turn came while `sitemaps` was off."""
    return select(ledger, "seed_id = ? and role = 'guide' and outcome = 'out-of-scope'", (seed_id,))


def fetched(ledger: Ledger, seed_id: int) -> list[Key]:
    """The seed's rows that may have links, nearest to the seed first."""
    sql = """select seed_id, url_id, role from judgements
             where seed_id = ? and role != 'embed' and capture_id is not null order by depth, hops, turn"""
    return [Key(*row) for row in ledger.execute(sql, (seed_id,))]
