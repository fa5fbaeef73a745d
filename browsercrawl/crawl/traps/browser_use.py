"""Which doubtful pages can be told from their source alone, and so need no browser unless they hold something new."""

from ...ledger import appraisals, families, fingerprints, judgements
from ...ledger.appraisals import Novelty
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Role
from ...model.fingerprint import hash_of
from ...model.judgement import Kind, Via
from ...model.urls import origin_of, path_of
from ..protocol import Captured
from .comparing import Comparison
from .shapes import shape_of
from .tallies import TRIAL


def learn(ledger: Ledger, row: Judgement, captured: Captured, comparison: Comparison, *, brought_data: bool) -> None:
    """Note that a page of the family has had a browser if it needed one, and whether that showed more."""
    if captured.skipped_browser or not captured.traits:
        return
    marks = [_tried_mark(row.family_id), _tried_mark(_address(row.url))]
    if brought_data or ((served := captured.traits.served) and comparison.was_drawn_by_script(served)):
        marks += [_drawn_mark(row.family_id), _drawn_mark(_address(row.url))]
    fingerprints.add(ledger, row.seed_id, row.url_id, marks, lasting=True)


def goes_without_browser(ledger: Ledger, row: Judgement) -> bool:
    if row.role != Role.LINK or row.kind != Kind.PAGE or not (family := families.get(ledger, row.family_id)):
        return False
    if row.counted:
        page = appraisals.get(ledger, row.seed_id, row.url_id)
        return bool(page and page.second_look and not page.rendered)
    is_doubtful = row.suspect or shape_of(row.url).parameters or row.via == Via.PROBE
    if not is_doubtful or (family.finds and family.barren < TRIAL):
        return False
    drawn = [_drawn_mark(row.family_id), _drawn_mark(address := _address(row.url))]
    parent = judgements.url_of(ledger, row.parent_id) if row.parent_id else row.url
    if path_of(parent) != "/" and address.startswith(_address(parent)):  # as a calendar's first page is to its months
        drawn.append(_drawn_mark(_address(parent)))
    known = fingerprints.first_shown(ledger, row.seed_id, [_tried_mark(row.family_id), _tried_mark(address), *drawn])
    return bool(known) and known.keys().isdisjoint(drawn)


def needs_it_after_all(ledger: Ledger, row: Judgement, novelty: Novelty, comparison: Comparison) -> bool:
    """For a page that went without. If its server made nothing of its query, a script may: one of the family tells."""
    if not novelty.is_barren or comparison.has_new_scripts:
        return True
    mark = hash_of("to be tried with a browser", row.family_id)
    if novelty is Novelty.LIST or fingerprints.first_shown(ledger, row.seed_id, [mark, _tried_mark(row.family_id)]):
        return False
    fingerprints.add(ledger, row.seed_id, row.url_id, [mark])
    return True


def _address(url: str) -> str:
    return origin_of(url) + path_of(url)


def _tried_mark(family_or_address: int | str | None) -> int:
    return hash_of("tried with a browser", family_or_address)


def _drawn_mark(family_or_address: int | str | None) -> int:
    return hash_of("drawn by script", family_or_address)
