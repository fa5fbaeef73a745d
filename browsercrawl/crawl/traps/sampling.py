"""Deciding about the families that are held back, once nothing else is left in their queue."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...ledger import appraisals, families, judgements, links
from ...ledger.database import Ledger
from ...ledger.families import Family, FamilyKind, Member, Rank
from ...ledger.judgements import QueueId
from ...model.judgement import Link, Outcome, Via
from ...model.urls import origin_of
from ...scope.parameters import Parameter
from .filing import rule_for_strays
from .shapes import far_beyond, goes_on, shape_of
from .tallies import LONG_LOOK, holds_back, is_of_records

SHORT_LOOK = 8  # barren pages of a series that hangs on a trap, as the days do on a calendar's months
ROWS_OF_A_LIST = 20  # held pages that an address must list, and not one more, to be known as a view of them
MOST_BRANCHES = 32  # a series has a few next pages. With more that its own pages link to, it multiplies
MOST_STRATA = 16
SINGLE_CHOICES = 40  # of a form with one field, which are all asked for


def review(ledger: Ledger, crawl_id: int, queue: QueueId) -> set[QueueId]:
    """Take each family one step on: to more of its pages, or to being set aside. Returns the queues that have grown."""
    grown: set[QueueId] = set()
    undecided: set[int | None] = set()
    following: set[int] = set()  # the seeds that are busy with a long series
    for family in families.awaiting_review(ledger, crawl_id, queue):
        members = families.held_back(ledger, family)
        case = _Review(ledger, family, members)
        # What hangs on a trap is judged after it. One series is followed at a time, since the next may hang on it.
        hangs_on_undecided = any(member.suspect and member.parent_family_id in undecided for member in members)
        if not hangs_on_undecided and not (family.seed_id in following and case.look == LONG_LOOK):
            if not (queues := case.next_step()):
                continue
            grown |= queues
            if case.look == LONG_LOOK:
                following.add(family.seed_id)
        undecided.add(family.id)
    return grown


def lists_held_pages(ledger: Ledger, seed_id: int, url: str) -> bool:
    """Whether the URL's address is a list of much that the crawl holds."""
    address = origin_of(url) + shape_of(url).path
    return appraisals.count_listed(ledger, seed_id, address, ROWS_OF_A_LIST) >= ROWS_OF_A_LIST


class _Review:
    def __init__(self, ledger: Ledger, family: Family, members: list[Member]) -> None:
        self._ledger = ledger
        self._family = family
        self._members = members
        self._waiting = [member for member in members if member.outcome == Outcome.QUEUED]

    def next_step(self) -> set[QueueId]:
        """Returns the queues that it has added to. If there are none, the family is set aside."""
        ledger, family = self._ledger, self._family
        if freed := [each for each in self._members if not holds_back(family, each.url, suspect=each.suspect)]:
            return families.bring_back(ledger, family, Rank.DOUBTFUL, (each.url_id for each in freed))
        if family.barren < (look := self.look):
            return self._go_on(look)
        if sample := self._sample():
            return families.bring_back(ledger, family, Rank.SAMPLE, (each.url_id for each in sample))
        if look and (queues := self._go_on_if_finite(hangs_on_trap=look == SHORT_LOOK)):
            return queues
        is_stray = family.kind == FamilyKind.STRAYS
        families.set_aside(
            ledger, family, rule_for_strays([each.url for each in self._members]) if is_stray else family.rule
        )
        return set()

    def _go_on(self, barren_pages: int) -> set[QueueId]:
        self._family.patience, self._family.sampled = barren_pages, 0
        families.save(self._ledger, self._family)
        return families.bring_back(self._ledger, self._family, Rank.DOUBTFUL)

    @cached_property
    def look(self) -> int:
        """How far to follow the family in order. A series shows its later pages only so, and no sample reaches them."""
        ledger, family = self._ledger, self._family
        if not (member := next((each for each in self._waiting if each.suspect and self._is_in_series(each)), None)):
            return 0
        shape = shape_of(member.url)
        if family.finds:
            return LONG_LOOK
        if shape.is_dated and lists_held_pages(ledger, family.seed_id, shape.url):
            return 0  # it arranges by date what other pages have led to
        sources = {each.parent_family_id for each in self._members} - {family.id, None}
        return SHORT_LOOK if any(families.is_set_aside(ledger, each) for each in sources) else LONG_LOOK

    def _is_in_series(self, member: Member) -> bool:
        family, shape = self._family, shape_of(member.url)
        if family.kind == FamilyKind.STRAYS:
            return True
        if family.kind in (FamilyKind.COPIES, FamilyKind.EXPORTS):
            return False
        parent = shape_of(judgements.url_of(self._ledger, member.parent_id) if member.parent_id else member.url)
        if not shape.is_numbered:
            return shape.is_next_to(parent)
        is_step = shape.is_step_from(parent)
        if family.kind == FamilyKind.SHAPE:  # a number that stays while the sort order changes counts nothing
            return is_step or shape.is_dated or shape.path != parent.path or not parent.parameters
        is_promising = is_of_records(family) or (family.kind == FamilyKind.VARIANTS and family.finds > 0)
        return is_step and is_promising and member.via != Via.FORM

    def _sample(self) -> list[Member]:
        """The members that are still to be looked at. A family that grows is looked at again, ever more rarely."""
        family = self._family
        offered = self._offered()
        candidates = [each for each in offered if each.outcome == Outcome.QUEUED]
        is_known_view = self._is_known_view((offered or self._members)[0])
        # A form that looks something up, such as a street's collection day, answers in known words alone.
        if candidates and not is_known_view and is_of_records(family) and candidates[0].via == Via.FORM:
            return candidates[: family.pages]
        size = len(self._members).bit_length()
        if is_known_view:
            size = math.ceil(size / 2)
        elif offered:
            has_one_field = all(each.via == Via.FORM and _count_values(each.url) == 1 for each in offered)
            size = max(size, math.ceil(1.5 * math.sqrt(len(offered))), SINGLE_CHOICES * has_one_field)
        if len(candidates) < size - family.sampled:
            candidates = self._waiting
        strata = _strata(candidates) if family.kind == FamilyKind.FILTERS else [candidates]
        if not family.sampled and not is_known_view:
            size = max(size, min(len(strata), MOST_STRATA))
        return _spread(strata, size - family.sampled)

    def _is_known_view(self, member: Member) -> bool:
        """Whether there is more against the family than its own barren pages, so that a smaller sample will do."""
        family = self._family
        if family.kind == FamilyKind.COPIES or family.finds:
            return False
        return family.kind == FamilyKind.EXPORTS or lists_held_pages(self._ledger, family.seed_id, member.url)

    def _offered(self) -> list[Member]:
        """What pages with content offer is finite, and likelier to matter than what barren pages make of it.

        Every view of a list repeats its form, so each of a form's choices counts once.
        """
        offered: list[Member] = []
        choices: set[tuple[str, Parameter]] = set()
        for member in self._members:
            if not member.suspect:
                offered.append(member)
            elif member.via == Via.FORM and member.parent_family_id != self._family.id:
                shape = shape_of(member.url)
                if own := {(shape.path, each) for each in shape.parameters} - choices:
                    choices |= own
                    offered.append(member)
        return offered

    def _go_on_if_finite(self, *, hangs_on_trap: bool) -> set[QueueId]:
        """Ask for one page far beyond the series. Unless that leads further still, the series has an end."""
        ledger, family = self._ledger, self._family
        last = next(each for each in reversed(self._waiting) if each.suspect and self._is_in_series(each))
        branches = sum(each.parent_family_id == family.id for each in self._members)
        if not branches and not hangs_on_trap:  # other pages hold its links, so it ends when they do
            return self._go_on(2 * family.barren)
        # What multiplies is taken for finite only if it has a single number, and the site knows which exist.
        needs_refusal = hangs_on_trap or branches > MOST_BRANCHES
        if family.kind == FamilyKind.STRAYS or (needs_refusal and not shape_of(last.url).has_one_number):
            return set()
        if not (probe := judgements.link(ledger, family.seed_id, family.probe_id)):
            return self._send_probe(last)
        if needs_refusal:
            has_end = probe.status in (404, 410)
        else:
            further = (link.url for link in links.on_page(ledger, family.seed_id, probe.url_id))
            has_end = probe.outcome == Outcome.CAPTURED and not any(goes_on(probe.url, url) for url in further)
        return self._go_on(2 * family.barren) if has_end else set()

    def _send_probe(self, last: Member) -> set[QueueId]:
        ledger, family = self._ledger, self._family
        row = judgements.link(ledger, family.seed_id, last.url_id)
        if not row or not row.parent_id or not (url := far_beyond(last.url, judgements.url_of(ledger, row.parent_id))):
            return set()
        (link,) = links.intern(ledger, [Link(url, Via.PROBE)])
        if not judgements.link(ledger, family.seed_id, link.url_id):
            links.add(ledger, family.seed_id, row.parent_id, [link])
            turn = Rank.SAMPLE.given_to(row.turn)
            judgements.add(ledger, [replace(row, url=url, url_id=link.url_id, via=Via.PROBE, turn=turn)])
        family.probe_id = link.url_id
        families.save(ledger, family)
        return {row.queue}


def _count_values(url: str) -> int:
    return sum(bool(each.value) for each in shape_of(url).parameters)


def _strata(members: Sequence[Member]) -> list[list[Member]]:
    """Grouped by the parameter that sets each apart from the others, such as the field of a form that it changes."""
    counts = Counter(parameter for member in members for parameter in shape_of(member.url).parameters)
    groups = defaultdict(list)
    for member in members:
        rarest = min(shape_of(member.url).parameters, key=counts.__getitem__, default=None)
        groups[rarest and rarest.name].append(member)
    return sorted(groups.values(), key=len, reverse=True)


def _spread(strata: Sequence[Sequence[Member]], size: int) -> list[Member]:
    """One from each stratum first, then more from the large ones, at even distances within each."""
    shares = [0] * len(strata)
    for _ in range(min(size, sum(map(len, strata)))):
        open_ones = (index for index, stratum in enumerate(strata) if shares[index] < len(stratum))
        shares[min(open_ones, key=lambda index: shares[index] / len(strata[index]))] += 1
    return [
        stratum[(2 * step + 1) * len(stratum) // (2 * share)]
        for stratum, share in zip(strata, shares, strict=True)
        for step in range(share)
    ]
