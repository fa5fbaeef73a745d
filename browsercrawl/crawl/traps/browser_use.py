"""How much of a visit a page gets. A doubtful one has a whole visit only once it turns out to hold something new."""

from enum import Enum, auto

from ...ledger import appraisals, families, fingerprints, judgements
from ...ledger.appraisals import Novelty
from ...ledger.database import Ledger
from ...ledger.families import Family, FamilyKind
from ...ledger.judgements import Judgement, Role
from ...model.gestures import Result
from ...model.judgement import Kind, Via
from ...model.urls import origin_of, path_of
from ..protocol import Captured
from . import static_lists
from .comparing import Comparison
from .filing import has_plain_address
from .marks import Mark
from .shapes import shape_of
from .tallies import TRIAL, is_of_records


class Effort(Enum):
    SOURCE = auto()  # no browser
    LOADING = auto()  # no exploring
    WHOLE = auto()


def effort_for(ledger: Ledger, row: Judgement) -> Effort:
    if row.role != Role.LINK or row.kind != Kind.PAGE or not (family := families.get(ledger, row.family_id)):
        return Effort.WHOLE
    if row.counted:
        return _effort_again(ledger, row, family)
    if not _is_doubtful(row):
        return Effort.SOURCE if family.barren >= TRIAL and static_lists.is_family_static(ledger, row) else Effort.WHOLE
    if 2 * family.finds >= family.pages > 0 and family.barren < TRIAL:
        return Effort.WHOLE
    address = _address(row.url)
    kin = family.id, address
    rendered, drawn = {Mark.RENDERED.of(each) for each in kin}, {Mark.DRAWN.of(each) for each in kin}
    parent = judgements.url_of(ledger, row.parent_id) if row.parent_id else row.url
    if path_of(parent) != "/" and address.startswith(_address(parent)):  # as a calendar's first page is to its months
        drawn.add(Mark.DRAWN.of(_address(parent)))
    interactive = Mark.INTERACTIVE.of(family.id)
    known = fingerprints.first_shown(ledger, row.seed_id, [*rendered, *drawn, interactive])
    # Another order or selection of held rows has the controls that those rows had before.
    shows_held_rows = family.barren > 0 and not is_of_records(family) and Mark.DRAWN.of(family.id) not in known
    if interactive in known and not shows_held_rows:
        return Effort.WHOLE
    if rendered.isdisjoint(known):
        return Effort.LOADING if _is_variant(ledger, row) else Effort.WHOLE
    return Effort.SOURCE if drawn.isdisjoint(known) else Effort.LOADING


def _is_doubtful(row: Judgement) -> bool:
    return bool(row.suspect or shape_of(row.url).parameters or row.via == Via.PROBE)


def _is_variant(ledger: Ledger, row: Judgement) -> bool:
    shape = shape_of(row.url)
    return bool(shape.parameters) and has_plain_address(ledger, row.seed_id, shape)


def _effort_again(ledger: Ledger, row: Judgement, family: Family) -> Effort:
    page = appraisals.get(ledger, row.seed_id, row.url_id)
    if not page or page.whole_visit or page.is_fruitful or not _is_doubtful(row):
        return Effort.WHOLE
    # The server made nothing of a linked query. If the address has controls that fetch, their script may.
    rearranges = page.novelty is Novelty.LIST or family.barren > family.copies + family.alike
    is_for_script = not rearranges and family.kind == FamilyKind.SHAPE and not row.suspect
    has_controls = fingerprints.first_shown(ledger, row.seed_id, [Mark.INTERACTIVE.of(_address(row.url))])
    return Effort.WHOLE if is_for_script and has_controls else Effort.LOADING


def learn(ledger: Ledger, row: Judgement, captured: Captured, comparison: Comparison) -> bool:
    """Note what a browser added to the page. Returns whether its scripts fetched data that the crawl lacked."""
    if captured.skipped_browser or not captured.hints:
        return False
    served, kin = captured.hints.served, (row.family_id, _address(row.url))
    fetched = appraisals.new_data_of(ledger, row) if served else set()
    results = {gesture.result for gesture in captured.gestures}
    marks = [Mark.RENDERED.of(each) for each in kin]
    if any(gesture.finds for gesture in captured.gestures) and not row.suspect:
        marks += [Mark.INTERACTIVE.of(each) for each in kin]
    # Once gestures have changed the page, its markup no longer tells what loading alone drew.
    is_as_loaded = results.isdisjoint((Result.FRUITFUL, Result.CHANGED))
    if fetched - captured.explored_answers or (served and is_as_loaded and comparison.was_drawn_by_script(served)):
        marks += [Mark.DRAWN.of(each) for each in kin]
    fingerprints.add(ledger, row.seed_id, row.url_id, marks, lasting=True)
    return bool(fetched)


def needs_more(ledger: Ledger, row: Judgement, captured: Captured, novelty: Novelty, comparison: Comparison) -> bool:
    """For a page that had less than a whole visit."""
    if not novelty.is_barren:
        return True
    if not captured.skipped_browser:
        return False
    if comparison.has_new_scripts or (novelty is Novelty.ALIKE and comparison.has_new_data):
        return True
    if Mark.DRAWN.is_on_family(ledger, row):  # learnt while it was on its way
        return True
    if not _is_doubtful(row):
        return not static_lists.can_stay_unrendered(ledger, row, captured)
    # If the server made nothing of the query, a script may. One page of the family tells.
    marks = Mark.BEING_RENDERED.of(row.family_id), Mark.RENDERED.of(row.family_id)
    if novelty is Novelty.LIST or fingerprints.first_shown(ledger, row.seed_id, marks):
        return False
    fingerprints.add(ledger, row.seed_id, row.url_id, marks[:1])
    return True


def _address(url: str) -> str:
    return origin_of(url) + path_of(url)
