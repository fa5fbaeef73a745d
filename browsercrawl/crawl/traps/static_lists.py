"""Lists of held pages that need no browser, since one added nothing to others that are built just like them."""

from ...browser.sampling import FIRST_SPOT_CHECK, is_spot_check
from ...ledger import families, fingerprints
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement
from ...model.fingerprint import hash_of
from ..protocol import Captured
from .marks import Mark


def is_family_static(ledger: Ledger, row: Judgement) -> bool:
    """Whether a browser has been in vain for some of its pages, and has brought nothing for any."""
    return Mark.STATIC.is_on_family(ledger, row) and not any(
        mark.is_on_family(ledger, row) for mark in (Mark.DRAWN, Mark.INTERACTIVE)
    )


def learn(ledger: Ledger, row: Judgement, captured: Captured, *, is_barren: bool) -> None:
    if captured.skipped_browser or not (captured.hints and captured.hints.served and captured.hints.parts):
        return
    if captured.is_static and is_barren:
        fingerprints.add(ledger, row.seed_id, row.url_id, _parts_in_family(row, captured))
        Mark.STATIC.put_on_family(ledger, row)
    elif Mark.STATIC.is_on_family(ledger, row) and not captured.is_static and _has_static_parts(ledger, row, captured):
        Mark.DRAWN.put_on_family(ledger, row)  # so parts do not tell which of its pages need a browser


def can_stay_unrendered(ledger: Ledger, row: Judgement, captured: Captured) -> bool:
    """For a barren page that was fetched without a browser."""
    family = families.get(ledger, row.family_id)
    if not family or is_spot_check(family.pages, FIRST_SPOT_CHECK):
        return False
    return is_family_static(ledger, row) and _has_static_parts(ledger, row, captured)


def _parts_in_family(row: Judgement, captured: Captured) -> set[int]:
    return {hash_of("part", row.family_id, part) for part in (captured.hints.parts if captured.hints else ())}


def _has_static_parts(ledger: Ledger, row: Judgement, captured: Captured) -> bool:
    parts = _parts_in_family(row, captured)
    return 0 < len(parts) == len(fingerprints.first_shown(ledger, row.seed_id, parts))
