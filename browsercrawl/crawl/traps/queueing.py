"""A link's place in its host's queue: by how likely it is to be new, and fairly among the families."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...ledger import families, judgements
from ...ledger.database import Ledger
from ...ledger.families import Family, FamilyKind, Rank
from ...ledger.judgements import Judgement, Key, QueueId, Role
from ...model.judgement import Outcome, Via
from ...scope.parameters import states_expiry
from . import tallies
from .filing import Filer, Filing, among_copies, by_shape
from .originals import Neighbours
from .shapes import is_number

FIRST_ROUND = 50  # members of each family. Each later round takes as many as all before it
_ROUND_SPAN = 2**34  # within a rank, a turn holds its round above its place in the order of discovery


class Move(NamedTuple):
    rank: Rank
    filing: Filing | None = None  # if it changes its family


def enlist(ledger: Ledger, row: Judgement, filing: Filing) -> None:
    """Make a link a member of its family, which changes only `row`. Its `turn` gives its order of discovery."""
    key, rule = filing.pattern
    row.family_id, earlier = families.join(ledger, row.seed_id, key, filing.kind, rule, is_entry=row.via == Via.SITEMAP)
    row.suspect = filing.suspect
    rank = Rank.URGENT if states_expiry(row.url) else Rank.DOUBTFUL if filing.is_doubtful else Rank.USUAL
    row.turn = rank.given_to((earlier // FIRST_ROUND).bit_length() * _ROUND_SPAN + row.turn % _ROUND_SPAN)


def meet_again(ledger: Ledger, row: Judgement, filer: Filer, via: str) -> set[QueueId]:
    """A page with something new vouches for a link that only barren ones had. Returns the queues that have grown."""
    is_waiting = row.family_id and not row.capture_id and row.outcome in (Outcome.QUEUED, Outcome.TRAP)
    if not filer.is_fruitful or not (row.suspect or (is_waiting and Rank.of(row.turn) is Rank.DOUBTFUL)):
        return set()
    if (filing := filer.file(row.url, via)).suspect:
        return set()
    if not is_waiting:
        judgements.change(ledger, row, suspect=False)
        return set()
    family = families.get(ledger, row.family_id)
    if (
        not family
        or family.kind == FamilyKind.COPIES
        or (not row.suspect and (filing.is_doubtful or tallies.is_poor(family)))
    ):
        return set()
    if family.key == filing.pattern.text:
        row.suspect, row.turn = False, (Rank.DOUBTFUL if filing.is_doubtful else Rank.USUAL).given_to(row.turn)
    else:
        enlist(ledger, row, filing)
    judgements.requeue(ledger, row, **_columns_of(row))
    return {row.queue}


def move_for(ledger: Ledger, row: Judgement, *, sets_aside: bool) -> Move | None:
    """Asked when a link's turn has come, so that what a family yields never rewrites all of its queue."""
    rank = Rank.of(row.turn)
    if row.role != Role.LINK or rank is Rank.URGENT:
        return None
    if not (family := families.get(ledger, row.family_id)):  # an earlier release queued it
        is_filed = row.depth and not row.capture_id
        filing = by_shape(row.url, suspect=bool(row.suspect)) if is_filed else None
        return Move(min(rank, Rank.DOUBTFUL), filing) if filing or rank is Rank.HELD else None
    if row.counted or row.capture_id or row.retry:
        return Move(Rank.DOUBTFUL) if rank is Rank.HELD else None
    if rank >= Rank.SAMPLE:
        return None
    if filing := _filing_as_copy(ledger, row, family):
        return Move(Rank.DOUBTFUL, filing)
    if sets_aside and tallies.holds_back(family, row.url, suspect=bool(row.suspect)):
        return Move(Rank.HELD)
    return Move(Rank.DOUBTFUL) if rank is Rank.USUAL and tallies.is_poor(family) else None


def make(ledger: Ledger, moves: Mapping[Key, Move]) -> None:
    for key, move in moves.items():
        if row := judgements.get(ledger, key):
            if move.filing:
                enlist(ledger, row, move.filing)
            row.turn = move.rank.given_to(row.turn)
            judgements.update(ledger, key, **_columns_of(row))


def _columns_of(row: Judgement) -> dict[str, object]:
    return {"family_id": row.family_id, "suspect": row.suspect, "turn": row.turn}


def _filing_as_copy(ledger: Ledger, row: Judgement, family: Family) -> Filing | None:
    """If it differs from a held URL only in a way that has so far made copies."""
    if family.kind in (FamilyKind.COPIES, FamilyKind.FILTERS, FamilyKind.EXPORTS) or not re.search("[?;(%]", row.url):
        return None
    for difference in Neighbours(ledger, row).idle_differences():
        # The empty pages of a series are copies of each other too, and only following it shows what lies behind them.
        if not (row.suspect and difference and is_number(difference.value)):
            return among_copies(row.url, difference, suspect=bool(row.suspect))
    return None
