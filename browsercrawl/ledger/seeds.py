"""A crawl's seeds, and what the crawl has learnt about each."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..scope.platforms import Sighting
from .database import Ledger
from .usage import Breach


class Enrolled(NamedTuple):
    id: int
    type: str
    tags: str
    rules: str
    active: bool


class Learnt(NamedTuple):
    landings: list[str]
    reach: str | None


def enrolled(ledger: Ledger, crawl_id: int) -> dict[tuple[str, int], Enrolled]:
    sql = "select url, twin, id, type, tags, rules, active from seeds where crawl_id = ?"
    return {(url, twin): Enrolled(*rest) for url, twin, *rest in ledger.execute(sql, (crawl_id,))}


def add(ledger: Ledger, crawl_id: int, url: str, twin: int, type: str, tags: str, rules: str) -> int:
    sql = "insert into seeds (crawl_id, url, twin, type, tags, rules) values (?, ?, ?, ?, ?, ?)"
    return ledger.execute(sql, (crawl_id, url, twin, type, tags, rules)).lastrowid or 0


def revise(ledger: Ledger, seed: Enrolled) -> None:
    ledger.execute("update seeds set type = ?, tags = ?, rules = ?, active = ? where id = ?", (*seed[1:], seed.id))


def learnt(ledger: Ledger, seed_id: int) -> Learnt:
    landings, reach = ledger.execute("select landings, reach from seeds where id = ?", (seed_id,)).fetchone()
    return Learnt(json.loads(landings), reach)


def set_landings(ledger: Ledger, seed_id: int, landings: Sequence[str]) -> None:
    ledger.execute("update seeds set landings = ? where id = ?", (json.dumps(landings), seed_id))


def sightings(ledger: Ledger, seed_id: int) -> list[Sighting]:
    sql = "select site, platform, rule, learnt, folder from sightings where seed_id = ?"
    return [Sighting(*row) for row in ledger.execute(sql, (seed_id,))]


def add_sightings(ledger: Ledger, seed_id: int, found: Iterable[Sighting]) -> None:
    rows = [(seed_id, *sighting) for sighting in found]
    ledger.conn.executemany("insert or ignore into sightings values (?, ?, ?, ?, ?, ?)", rows)


def set_reach(ledger: Ledger, seed_id: int, reach: str) -> None:
    ledger.execute("update seeds set reach = ? where id = ?", (reach, seed_id))


def reaches(ledger: Ledger, crawl_id: int) -> list[str]:
    sql = "select distinct reach from seeds where crawl_id = ? and reach is not null"
    return [reach for (reach,) in ledger.execute(sql, (crawl_id,))]


def take_turns(ledger: Ledger, seed_id: int, count: int, *, sitemap: bool) -> Iterator[int]:
    """The next `count` places in the queue for a seed's links, or for its sitemaps' entries."""
    column = "sitemap_turn" if sitemap else "link_turn"
    ledger.execute(f"update seeds set {column} = {column} + ? where id = ?", (count, seed_id))
    (last,) = ledger.execute(f"select {column} from seeds where id = ?", (seed_id,)).fetchone()
    return iter(range(last - count + 1, last + 1))


def note_limit(ledger: Ledger, seed_id: int, breach: Breach) -> None:
    sql = "update seeds set limit_outcome = ?, limit_rule = ?, limit_meter = ? where id = ?"
    ledger.execute(sql, (breach.outcome, breach.rule, breach.key[0], seed_id))


def any_signed_in(ledger: Ledger, crawl_id: int) -> bool:
    sql = """select 1 from seeds cross join judgements indexed by seed_chains on seed_id = seeds.id
             cross join captures on captures.id = capture_id
             where seeds.crawl_id = ? and depth = 0 and role = 'link' and owner_id is not null limit 1"""
    return ledger.execute(sql, (crawl_id,)).fetchone() is not None


def any_limited(ledger: Ledger, crawl_id: int) -> bool:
    sql = "select 1 from seeds where crawl_id = ? and active and limit_outcome is not null limit 1"
    return ledger.execute(sql, (crawl_id,)).fetchone() is not None


def outcome_counts(ledger: Ledger, crawl_id: int) -> dict[str, int]:
    sql = "select outcome, count(*) from seed_outcomes where crawl_id = ? and active group by outcome"
    return dict(ledger.execute(sql, (crawl_id,)).fetchall())
