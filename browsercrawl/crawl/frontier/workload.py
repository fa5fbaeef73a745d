"""The leases that are at work: the stage of each, its slot, and whether there is room for more."""

import asyncio
import itertools
from collections import Counter
from dataclasses import dataclass, field

from ...ledger.judgements import Judgement, Lane, Role
from ...model.page import Cookie
from ..protocol import CookiesChanged, Ending, Stage
from ..session.cookies import news_among
from ..store.recorder import Requester
from .budget import Meter
from .hosts import HostQueues, Slot
from .seeds import SeedState

SLOW_AFTER = 1.0  # seconds after which a fetch stops holding back others
MOST_IN_A_LANE = 128  # over all hosts
_ids = itertools.count(1)


@dataclass(eq=False, slots=True)
class Assignment:
    """The scheduler's side of a lease. It belongs to the event loop, and never goes to the writer's thread."""

    row: Judgement
    seed: SeedState
    meters: list[Meter]  # the crawl's, the seed's and the host's
    id: int = field(default_factory=lambda: next(_ids))
    stage: Stage = Stage.FETCHING
    slot: Slot | None = None
    delay: float = 0  # between its request and the host's next page or file
    holds_page: bool = False  # room for a page is taken, in case it is one
    counted: bool = False
    limited_by: str | None = None  # a limit refused or cut something of it
    page: str = ""  # whose cookies it has
    first_cookies: tuple[Cookie, ...] = field(default=(), repr=False)
    new_cookies: list[Cookie] = field(default_factory=list, repr=False)
    tickets: set[int] = field(default_factory=set)
    ending: "asyncio.Future[Ending]" = field(default_factory=asyncio.Future)

    def hand_out_cookies(self, parent: str) -> tuple[Cookie, ...]:
        """`parent` is the URL that its own was found on, if any. An embed has the cookies of its page."""
        cookies = self.seed.cookies
        self.page = parent if parent and self.row.role == Role.EMBED else self.row.url
        if parent and self.page != parent:
            cookies.inherit(self.page, parent)
        self.first_cookies = cookies.for_page(self.page)
        return self.first_cookies

    def take_cookies(self, event: CookiesChanged) -> None:
        seed = self.seed
        self.new_cookies += news_among(event.cookies, self.first_cookies)
        if event.by_exploring:
            seed.gates.offer(self.page, seed.cookies.share_all_but_choices(self.page, event.cookies))
        else:
            seed.cookies.take(self.page, event.cookies, is_entrance=self.row.depth == 0 and self.row.role == Role.LINK)

    @property
    def requester(self) -> Requester:
        return Requester.of(self.row, self.seed.owner_id)

    def end(self, ending: Ending) -> None:
        """The first ending holds."""
        if not self.ending.done():
            self.ending.set_result(ending)


class Workload:
    def __init__(self, queues: HostQueues, tabs: int) -> None:
        self._queues = queues
        self._tabs = tabs
        self.assignments: dict[int, Assignment] = {}
        self._by_lane: Counter[Lane] = Counter()
        self._pages: Counter[Stage] = Counter()
        self._due_embeds: Counter[int] = Counter()  # by seed: those under way that are neither slow nor spare

    def lanes_with_room(self) -> list[Lane]:
        """Pages are fetched just ahead of the tabs, so that few are open when a limit or an interruption comes."""
        has_room_for_page = (
            self._pages[Stage.WAITING] < self._tabs
            and self._pages[Stage.FETCHING] < max(16, 2 * self._tabs)
            and self._by_lane[Lane.PAGE] < MOST_IN_A_LANE + 16 * self._tabs
        )
        others: list[Lane] = [lane for lane in Lane if lane != Lane.PAGE and self._by_lane[lane] < MOST_IN_A_LANE]
        return [*others, Lane.PAGE] if has_room_for_page else others

    def embeds_lag(self, seed_id: int) -> bool:
        """Pages must not run ahead, or a limit would be spent on pages that never get their pictures."""
        return self._due_embeds[seed_id] >= self._queues.width(Lane.EMBED)

    def begin(self, assignment: Assignment) -> None:
        def mark_slow() -> None:
            if assignment.stage == Stage.FETCHING and assignment.id in self.assignments:
                self.enter(assignment, Stage.SLOW)

        self.assignments[assignment.id] = assignment
        self._count(assignment, 1)
        asyncio.get_running_loop().call_later(SLOW_AFTER, mark_slow)

    def enter(self, assignment: Assignment, stage: Stage) -> None:
        self._count(assignment, -1)
        assignment.stage = stage
        self._count(assignment, 1)
        # A page that may be what shows up a trap keeps its slot until that is committed.
        if stage == Stage.READING and not assignment.row.suspect:
            self.vacate(assignment)

    def take_file_lane(self, assignment: Assignment) -> bool:
        """The lane may be overbooked a little, since a refusal costs the site a second request."""
        if (slot := assignment.slot) and slot.queue.lane == Lane.PAGE:
            if self._queues.open_in(slot.queue._replace(lane=Lane.FILE)) >= 2 * self._queues.width(Lane.FILE):
                return False
            assignment.slot = self._queues.move(slot, Lane.FILE)
        return True

    def vacate(self, assignment: Assignment) -> None:
        if slot := assignment.slot:
            assignment.slot = None
            self._queues.vacate(slot)

    def end(self, assignment: Assignment) -> None:
        self.vacate(assignment)
        del self.assignments[assignment.id]
        self._count(assignment, -1)

    def _count(self, assignment: Assignment, sign: int) -> None:
        row, lane = assignment.row, assignment.row.queue.lane
        self._by_lane[lane] += sign
        if lane == Lane.PAGE:
            self._pages[assignment.stage] += sign
        elif lane == Lane.EMBED and assignment.stage == Stage.FETCHING and not row.is_spare:
            self._due_embeds[row.seed_id] += sign
            if not self._due_embeds[row.seed_id]:
                del self._due_embeds[row.seed_id]
            self._queues.unpark()
        self._queues.changed.set()
