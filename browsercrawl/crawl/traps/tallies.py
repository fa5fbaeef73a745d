"""A family's record, and what it means for the members that still wait."""

from ...ledger import families
from ...ledger.appraisals import Novelty
from ...ledger.database import Ledger
from ...ledger.families import Family, FamilyKind, Rank
from ...ledger.judgements import Judgement, QueueId
from .shapes import shape_of

TRIAL = 2  # barren pages in a row that move a family to the end of the queue. Only a sample sets it aside
LONG_LOOK = 220  # barren pages of a series, which may run both ways: 110 pages, or nine years of months, in each


def count(ledger: Ledger, family: Family, row: Judgement, novelty: Novelty, *, is_unwanted: bool) -> set[QueueId]:
    """Enter one fetched member. Returns the queues that have grown."""
    family.pages += 1
    family.unwanted += is_unwanted
    family.first_id = family.first_id or row.url_id
    if novelty.is_barren:
        family.barren += 1
        family.copies += novelty is Novelty.COPY
        family.alike += novelty is Novelty.ALIKE
        family.sampled += Rank.of(row.turn) is Rank.SAMPLE
    elif family.pages > 1:
        family.figures += novelty is Novelty.FIGURES
        return count_find(ledger, family)
    families.save(ledger, family)
    return set()


def count_find(ledger: Ledger, family: Family) -> set[QueueId]:
    """It brings back all that was held or set aside, and earns the family a longer run than it had."""
    family.finds += 1
    # Filters have no end of small finds, such as a new number of rows, so doubling would never let them go.
    earned = family.barren if family.kind == FamilyKind.FILTERS else 2 * family.barren
    family.patience = max(family.patience + (family.patience < LONG_LOOK), earned)
    family.barren = family.copies = family.alike = family.sampled = 0
    families.save(ledger, family)
    return families.bring_back(ledger, family, Rank.DOUBTFUL)


def discount_figures(ledger: Ledger, family: Family) -> None:
    """For a family whose new figures have turned out to be a clock's."""
    family.finds -= family.figures
    family.barren += family.figures
    family.figures = 0
    families.save(ledger, family)


def is_poor(family: Family) -> bool:
    return family.barren >= TRIAL or (family.pages > TRIAL and 3 * family.unwanted > 2 * family.pages)


def is_of_records(family: Family) -> bool:
    """Whether most of its barren pages each say something else, if only a date. Lists and copies do not."""
    return 2 * family.alike > family.barren


def holds_back(family: Family, url: str, *, suspect: bool) -> bool:
    """Whether a member must wait for the family's sample.

    A link that a page with content vouches for is one of a finite number. It waits only if its family may be views.
    """
    if family.barren < TRIAL + family.patience:
        return False
    if suspect:
        return True
    if family.finds or not (shape_of(url).parameters or family.kind == FamilyKind.COPIES):
        return False
    return 2 * family.copies > family.barren or (family.kind != FamilyKind.SHAPE and not is_of_records(family))
