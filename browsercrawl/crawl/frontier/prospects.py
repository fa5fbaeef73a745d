"""What a queued link is likely to hold: its place in the queue, and whether it is set aside as a trap."""

from functools import partial

from ...ledger import families, twins
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Lane, Role
from ...scope.blocks import hash_of
from ...scope.home import site_of
from ...scope.parameters import states_expiry, without_each
from ...scope.traps import Family, Rank, kinship_of

_RANK_SPAN = 2**40  # a row's turn holds its rank above its place in the order of discovery


def rank_of(turn: int) -> Rank:
    return Rank(turn // _RANK_SPAN)


def ranked(turn: int, rank: Rank) -> int:
    return rank * _RANK_SPAN + turn % _RANK_SPAN


def first_rank(url: str, *, doubtful: bool) -> Rank:
    return Rank.URGENT if states_expiry(url) else Rank.DOUBTFUL if doubtful else Rank.USUAL


def later_turn(ledger: Ledger, row: Judgement) -> int | None:
    """Asked when a link's turn has come, so that what a family yields never rewrites all of its queue."""
    if not _is_open_to_doubt(row) or rank_of(row.turn) in (Rank.URGENT, Rank.COMBINED):
        return None
    kinship = kinship_of(row.url)
    rank = kinship.rank(families.yields(ledger, row.seed_id, kinship.keys()), combined=is_combined(ledger, row))
    return ranked(row.turn, rank) if rank > rank_of(row.turn) else None


def trap_of(ledger: Ledger, row: Judgement) -> Family | None:
    if not _is_open_to_doubt(row):
        return None
    kinship = kinship_of(row.url)
    for parameter, key in without_each(row.url).items():
        if twins.evidence(ledger, row.seed_id, site_of(row.url), parameter.name).makes_copies(parameter) and any(
            twin.name in ("", parameter.name) for twin in twins.under(ledger, row.seed_id, [hash_of(key)])
        ):
            return kinship.parameter_family(parameter.name)
    combined = is_combined(ledger, row)
    if not (combined or row.suspect):
        return None
    yields = families.yields(ledger, row.seed_id, kinship.keys())
    return kinship.trap(yields, suspect=bool(row.suspect), combined=combined)


def is_combined(ledger: Ledger, row: Judgement) -> bool:
    return kinship_of(row.url).is_combined(partial(families.queries_at, ledger, row.seed_id))


def _is_open_to_doubt(row: Judgement) -> bool:
    """Not a seed, a file or a page that is opened again."""
    return row.role == Role.LINK and row.queue.lane == Lane.PAGE and row.depth > 0 and not row.counted
