"""What a seed's pages have shown, and what each of them added."""

import json
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..scope.blocks import Block
from ..scope.novelty import Novelty
from .database import Ledger

_AMONG = "seed_id = ? and hash in (select value from json_each(?))"


class Appraised(NamedTuple):
    url_id: int
    novelty: Novelty
    size: int
    view_of: int | None
    figures: int | None
    canonical: int | None
    second_look: bool = False


def first_shown(ledger: Ledger, seed_id: int, hashes: Iterable[int]) -> dict[int, int]:
    """The page that first showed each hash that is known."""
    return dict(ledger.execute(f"select hash, url_id from blocks where {_AMONG}", (seed_id, json.dumps(list(hashes)))))


def show(ledger: Ledger, seed_id: int, url_id: int, new: Iterable[int], contents: Collection[int]) -> None:
    """`contents` are the page's hashes that stand for a block's content, new or not."""
    sql = f"update blocks set sole = 0 where {_AMONG} and sole and url_id != ?"
    ledger.execute(sql, (seed_id, json.dumps(list(contents)), url_id))
    rows = [(seed_id, each, url_id, each in contents) for each in sorted(new)]
    ledger.conn.executemany("insert into blocks values (?, ?, ?, ?)", rows)


def has_sole_content(ledger: Ledger, seed_id: int, url_id: int) -> bool:
    """Reads all of the seed's blocks."""
    sql = "select 1 from blocks where seed_id = ? and url_id = ? and sole limit 1"
    return ledger.execute(sql, (seed_id, url_id)).fetchone() is not None


def appraisal(ledger: Ledger, seed_id: int, url_id: int | None) -> Appraised | None:
    sql = f"select {', '.join(Appraised._fields)} from appraisals where seed_id = ? and url_id = ?"
    row = ledger.execute(sql, (seed_id, url_id)).fetchone()
    return Appraised(row[0], Novelty(row[1]), *row[2:]) if row else None


def appraisal_at(ledger: Ledger, seed_id: int, url: str) -> Appraised | None:
    row = ledger.execute("select id from urls where url = ?", (url,)).fetchone()
    return appraisal(ledger, seed_id, row[0]) if row else None


def save(ledger: Ledger, seed_id: int, page: Appraised) -> None:
    ledger.execute("insert or replace into appraisals values (?, ?, ?, ?, ?, ?, ?, ?)", (seed_id, *page))


def clocks(ledger: Ledger, seed_id: int) -> set[int]:
    sql = "select skeleton from lone_figures indexed by clocks where seed_id = ? and is_clock"
    return {skeleton for (skeleton,) in ledger.execute(sql, (seed_id,))}


def count_lone_figure(ledger: Ledger, seed_id: int, block: Block, url_id: int) -> tuple[int, int]:
    """Returns how many pages had new figures in such a block, and the first of them."""
    sql = """insert into lone_figures values (?, ?, 1, ?, ?, 0) on conflict do update set pages = pages + 1
             returning pages, url_id"""
    ((pages, first),) = ledger.execute(sql, (seed_id, block.skeleton, url_id, block.text)).fetchall()
    return pages, first


def has_changed(ledger: Ledger, seed_id: int, url_id: int, block: Block) -> bool:
    """Whether this very page showed the block with other figures."""
    sql = "select 1 from lone_figures where seed_id = ? and skeleton = ? and url_id = ? and text != ?"
    return ledger.execute(sql, (seed_id, block.skeleton, url_id, block.text)).fetchone() is not None


def discount_figures(ledger: Ledger, seed_id: int, figures: int) -> None:
    """For the pages that were new only by blocks that have turned out to be clocks."""
    sql = "update appraisals set novelty = ?, figures = null where seed_id = ? and figures = ?"
    ledger.execute(sql, (Novelty.SLIGHT, seed_id, figures))


def add_clocks(ledger: Ledger, seed_id: int, url_id: int, skeletons: Iterable[int]) -> None:
    sql = "insert into lone_figures values (?, ?, 0, ?, 0, 1) on conflict do update set is_clock = 1"
    ledger.conn.executemany(sql, [(seed_id, skeleton, url_id) for skeleton in skeletons])
