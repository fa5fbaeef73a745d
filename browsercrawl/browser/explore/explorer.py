"""Works through a page's controls, depth first, for as long as they bring something new."""

import logging
import time
from dataclasses import dataclass
from typing import Any

from ...model.reasons import Code, Reason
from ...model.urls import normalize
from ..driver.frames import Frame
from ..findings import Findings
from ..settings import BrowserSettings
from .agenda import Agenda, Turn
from .controls import Control, Purpose
from .memory import ControlMemory, PageYields
from .operator import Operator, Step

log = logging.getLogger(__name__)

MOST_GESTURES = 2000
MOST_CONSENTS = 4
FRUITLESS = Reason(Code.EXPLORING_BOUND, "controls that kept leading only to other controls were left")


@dataclass(frozen=True)
class Reopening:
    """A wish to have the page opened again, and to start only from these controls."""

    controls: set[str]
    pixel_ratio: int | None = None  # None leaves it as it is


class Explorer:
    """For one loading of a page. What is public here is what behaviours work with."""

    def __init__(
        self,
        top: Frame,
        operator: Operator,
        memory: ControlMemory,
        findings: Findings,
        settings: BrowserSettings,
        opened_for: Reopening | None = None,
    ) -> None:
        self.top = top
        self.operator = operator
        self.memory = memory
        self.findings = findings
        self.agenda = Agenda()
        self.yields = PageYields(memory)
        self.met: list[Control] = []  # all that were thought worth trying
        self.last: Step | None = None  # the agenda's latest gesture, until a behaviour has dealt with it
        self.lost: set[str] = set()  # the page's own controls that have not had their turn
        self.routes: set[str] = set()  # that gestures have shown
        self.lightbox_openers: set[int] = set()  # elements
        self.reopening: Reopening | None = None
        self._settings = settings
        self._opened_for = opened_for
        self._turns = 0
        self._finds = 0  # fruitful gestures
        self._finds_at_last_use: dict[str, int] = {}
        self._ways: dict[str, tuple[Control, ...]] = {}  # the gestures that led to each revealed control
        self._stranded: set[str] = set()  # had yet to get their turn when another view replaced the page's

    @property
    def has_work(self) -> bool:
        return self.agenda.peek() is not None

    @property
    def is_interrupted(self) -> bool:
        return self.operator.is_interrupted

    @property
    def share_of_time_left(self) -> float:
        return 1 - (time.monotonic() - self.findings.started) / self._settings.page_timeout

    async def pass_consent(self) -> None:
        """Find the new controls, and get past any consent wall, after which the page is as a visitor reads it."""
        controls = await self._survey()
        if self._opened_for:
            controls = [c for c in controls if c.key in self._opened_for.controls or c.purpose is Purpose.CONSENT]
        self.lost.update(control.key for control in controls if control.is_worth_a_return)
        self.agenda.add(controls)
        for _ in range(MOST_CONSENTS):
            control = self.agenda.peek()
            if not control or control.purpose is not Purpose.CONSENT or self.is_interrupted:
                break
            await self.take_turn()

    async def take_turn(self) -> None:
        """Operate the agenda's next control, and plan what follows."""
        self.last = None
        self._turns += 1
        if self._turns > MOST_GESTURES:
            self.findings.omit(Reason(Code.EXPLORING_BOUND, f"exploring stopped after {MOST_GESTURES} gestures"))
            self.give_up()
            return
        turn = self.agenda.take()
        may_return = not turn.repeats or turn.fruitful > 0
        if swept := await self._sweep(turn):
            turn = swept[-1]
            step = self._note(await self.operator.conclude(turn.control))
            for control in (each.control for each in swept):
                # Any of the choices may have named one of the links.
                self.yields.note(step.asked if control.gesture == "choose" else (), *control.signatures)
        elif used := await self.use(turn.control, mayReturn=may_return) or await self._retrace(turn):
            step = used
        else:
            self.agenda.note_absence(turn)
            return
        step.revealed = await self._survey()
        way = self._way_to(turn.control) + (turn.control,) * (turn.repeats + 1)
        self._ways = {control.key: way for control in step.revealed if control.key not in self.lost} | self._ways
        if step.redrawn:
            self._stranded.update(control.key for control in self.agenda.pending())
        self.agenda.follow_up(turn, step)
        if self.agenda.has_left_some:
            self.findings.omit(FRUITLESS, own=False)
        if self.agenda.bound:
            self.findings.omit(Reason(Code.EXPLORING_BOUND, self.agenda.bound))
        self.last = step

    async def use(self, control: Control, **options: Any) -> Step | None:
        """Operate a control, with nothing planned for what it reveals. None if it is not there."""
        # Once another control has led somewhere, this one may have to retrace its steps, as a menu opens again.
        options.setdefault("afresh", self._finds_at_last_use.get(control.key) != self._finds)
        step = await self.operator.use(control, **options)
        return step and self._note(step)

    async def look_again(self) -> None:
        """Put on the agenda what a behaviour's own gestures have revealed."""
        self.agenda.add(await self._survey())

    def claim(self, *controls: Control) -> None:
        """Take controls off the agenda for good, for a behaviour to deal with."""
        self.agenda.claim(*controls)
        self.lost.difference_update(control.key for control in controls)

    def give_up(self) -> None:
        self.claim(*self.agenda.pending())
        self.lost.clear()

    def _way_to(self, control: Control) -> tuple[Control, ...]:
        return self._ways.setdefault(control.key, ())

    async def _retrace(self, turn: Turn) -> Step | None:
        """Bring back and operate a control that went when coming back from another view reset the page."""
        control, way = turn.control, self._way_to(turn.control)
        if not (way and control.key in self._stranded and control.is_worth_a_return):
            return None
        for earlier in way:
            if await self.use(earlier) and (step := await self.use(control, mayReturn=True)):
                return step
        if not turn.repeats:
            self.findings.omit(Reason(Code.CONTROLS_VANISHED))
        return None

    def _note(self, step: Step) -> Step:
        control, found = step.control, step.changes.found
        self.lost.discard(control.key)
        self._stranded.discard(control.key)
        self.findings.asked_by_gestures |= step.asked
        if step.opened_lightbox:
            self.lightbox_openers.add(control.element)
        if found:
            self._finds += 1
            way = self._way_to(control)
            self.findings.fruitful_controls.add(way[0].key if way else control.key)
        self._finds_at_last_use[control.key] = self._finds
        if not (self._opened_for and self._opened_for.pixel_ratio):  # or a second use on one page would count as barren
            self.yields.note(step.asked, *control.signatures, control.kind)
        route = step.route and normalize(step.route)
        if route and route != self.findings.url and control.frame.is_top:
            self.routes.add(route)
            self.memory.note_shown(route)
        log.debug("%s on %r (%s) found %d", control.gesture, control.label, control.purpose.name, len(found))
        return step

    async def _sweep(self, turn: Turn) -> list[Turn]:
        """Hurry through controls of a kind that has been barren. Returns those that were operated."""
        turns = self.agenda.look_alikes(turn, is_known_barren=not self.yields.is_worth_trying(turn.control.kind))
        if len(turns) < 2:
            return []
        done, absent = await self.operator.sweep([each.control for each in turns])
        self.agenda.drop([turns[position] for position in (*done, *absent)])
        self.lost.difference_update(turns[position].control.key for position in done)
        return [turns[position] for position in done]

    async def _survey(self) -> list[Control]:
        """The controls that are new since the last survey, best first."""
        controls = []
        for frame in self.operator.frames_with("controls"):
            # What covers the page once exploring has begun is a lightbox or the like, and no consent wall.
            known = {"blocks_page": False} if self.findings.has_explored else {}
            found = await self.operator.ask(frame, "survey", unexplored=self._settings.unexplored_selector)
            controls += [Control(frame, **fields | known) for fields in found or ()]
        harmless = (control for control in controls if control.purpose is not Purpose.DESTRUCTIVE)
        wanted = [control for control in harmless if self.yields.is_worth_trying(*control.signatures)]
        self.met += wanted
        return sorted(wanted, key=lambda control: control.rank)
