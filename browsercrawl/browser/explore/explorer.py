"""Works through a page's controls, depth first, for as long as they bring something new."""

import logging
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl

from ...model.gestures import Result
from ...model.reasons import Code, Reason
from ...model.urls import normalize
from ...model.values import is_random
from ..driver.frames import Frame
from ..findings import Findings
from ..reports import Report
from ..settings import BrowserSettings, Screen
from .agenda import Agenda
from .controls import Control, Purpose
from .items import Item
from .log import GestureLog
from .memory import ControlMemory, PageYields
from .operator import Operator
from .steps import Step

log = logging.getLogger(__name__)

MOST_GESTURES = 2000
MOST_CONSENTS = 4
# Shares of the page's time.
WIDGETS_SLICE = 0.2
TIME_RESERVE = 0.2  # for the gesture under way, the router's links, and taking the markup
SAMPLED = Reason(Code.EXPLORING_BOUND, "a menu, form or tool kept bringing nothing, and the rest of it was sampled")
OUT_OF_TIME = Reason(Code.EXPLORING_BOUND, "controls were left when the page's time was nearly up")


@dataclass(frozen=True)
class Opening:
    """One loading of a page, and what it is for."""

    screen: Screen
    controls: frozenset[str] | None = None  # the keys of those to start from; with None, it is the page's content


@dataclass
class Expedition:
    """What the openings of one visit share."""

    settings: BrowserSettings
    memory: ControlMemory
    findings: Findings
    yields: PageYields
    log: GestureLog


class Explorer:
    """For one opening of a page. What is public here is what behaviours work with."""

    def __init__(self, top: Frame, operator: Operator, expedition: Expedition, opening: Opening) -> None:
        self.top = top
        self.operator = operator
        self.opening = opening
        self.settings = expedition.settings
        self.memory = expedition.memory
        self.findings = expedition.findings
        self.yields = expedition.yields
        self.log = expedition.log
        self.agenda = Agenda(self.settings.page_timeout * WIDGETS_SLICE, lambda each: self.yields.is_barren(each.look))
        self.met: list[Control] = []  # all that were thought worth trying
        self.fruitful: list[Step] = []
        self.last: Step | None = None  # the agenda's latest gesture, until a behaviour has dealt with it
        self.lost: set[str] = set()  # the page's own controls that have not had their turn
        self.routes: set[str] = set()  # that gestures have shown
        self.lightbox_openers: set[int] = set()  # elements
        self.reopening: Opening | None = None
        self._items_taken = 0
        self._surveyed: dict[Frame, Report | None] = {}  # each frame's report at its latest survey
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
        return 1 - self.operator.seconds / self.settings.page_timeout

    @property
    def is_out_of_time(self) -> bool:
        return self.share_of_time_left < TIME_RESERVE

    async def pass_consent(self) -> None:
        """Find the new controls, and get past any consent wall, after which the page is as a visitor reads it."""
        controls, wanted = await self._survey(), self.opening.controls
        if wanted is not None:
            controls = [c for c in controls if c.key in wanted or c.purpose is Purpose.CONSENT]
        self.lost.update(control.key for control in controls if control.is_worth_a_return)
        self.agenda.add(controls)
        for _ in range(MOST_CONSENTS):
            control = self.agenda.peek()
            if not control or control.purpose is not Purpose.CONSENT or self.is_interrupted:
                break
            await self.take_next()

    async def take_next(self) -> None:
        """Operate the agenda's next control, and plan what follows."""
        self.last = None
        self._items_taken += 1
        if self._items_taken > MOST_GESTURES:
            self._stop(Reason(Code.EXPLORING_BOUND, f"exploring stopped after {MOST_GESTURES} gestures"))
            return
        if self.is_out_of_time:
            self._stop(OUT_OF_TIME)
            return
        item = self.agenda.take()
        made = await self._sweep(item) or await self._operate(item)
        if not made:
            self.agenda.note_absence(item)
            return
        item, step = made[-1]
        step.revealed = await self._survey()
        if step.redrawn and self.opening.controls is not None:  # the rest of the page has had its turn
            step.revealed = [control for control in step.revealed if control.is_in_content]
        for _, each in made:
            self._note(each)
            if each.control.gesture == "choose":  # any of a menu's choices may have named one of the links
                self.yields.note(step.asked, *each.control.signatures)
        self._note_way(item, step)
        self.agenda.follow_up(item, step, len(made))
        if self.agenda.bound:
            self.findings.omit(Reason(Code.EXPLORING_BOUND, self.agenda.bound))
        self.last = step

    async def use(self, control: Control, **options: Any) -> Step | None:
        """Operate a control, with nothing planned for what it reveals. None if it is not there, or time is up."""
        if self.is_out_of_time:
            self.findings.omit(OUT_OF_TIME)
            return None
        if step := await self._use(control, **options):
            self._note(step)
        return step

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

    def origin_of(self, control: Control) -> Control:
        """The control that was there from the start and led to this one, which may be itself."""
        return (*self._ways.get(control.key, ()), control)[0]

    def note_set_aside(self) -> None:
        """Put on record what the agenda has passed over. Call when it has no more work."""
        if controls := self.agenda.widgets.set_aside():
            self.log.pass_over(controls)
            self.lost.difference_update(control.key for control in controls)
            if self.memory.is_first_with(SAMPLED, self.findings.url):
                self.findings.omit(SAMPLED, own=False)

    def _stop(self, reason: Reason) -> None:
        """The page is incomplete if controls of its own content are left, or a widget that has yielded."""
        left, widgets = self.agenda.pending(), self.agenda.widgets
        self.log.pass_over(left)
        self.findings.omit(reason, own=any(widgets.is_required(c) or widgets.of(c).finds for c in left))
        self.give_up()

    async def _use(self, control: Control, **options: Any) -> Step | None:
        # Once another control has led somewhere, this one may have to retrace its steps, as a menu opens again.
        options.setdefault("afresh", self._finds_at_last_use.get(control.key) != len(self.fruitful))
        return await self.operator.use(control, **options)

    async def _operate(self, item: Item) -> list[tuple[Item, Step]]:
        may_return = not item.repeats or item.fruitful > 0
        step = await self._use(item.control, mayReturn=may_return) or await self._retrace(item)
        return [(item, step)] if step else []

    async def _sweep(self, item: Item) -> list[tuple[Item, Step]]:
        """Hurry through controls of a kind that has been barren. Only the last may have brought something."""
        items = self.agenda.look_alikes(item)
        if len(items) < 2:
            return []
        steps, absent = await self.operator.sweep([each.control for each in items])
        self.agenda.drop([items[position] for position in (*steps, *absent)])
        return [(items[position], step) for position, step in steps.items()]

    async def _retrace(self, item: Item) -> Step | None:
        """Bring back and operate a control that went when coming back from another view reset the page."""
        control, way = item.control, self._ways.get(item.control.key)
        if not (way and control.key in self._stranded and control.is_worth_a_return):
            return None
        for earlier in way:
            if await self.use(earlier) and (step := await self._use(control, mayReturn=True)):
                return step
        if not item.repeats:
            self.findings.omit(Reason(Code.CONTROLS_VANISHED))
        return None

    def _note_way(self, item: Item, step: Step) -> None:
        way = self._ways.setdefault(item.control.key, ()) + (item.control,) * (item.repeats + 1)
        self._ways = {control.key: way for control in step.revealed if control.key not in self.lost} | self._ways
        if step.redrawn:
            self._stranded.update(control.key for control in self.agenda.pending())

    def _note(self, step: Step) -> None:
        control, brought = step.control, _yield_of(step)
        self.log.note(step, is_known=self.yields.are_known(brought))
        self.lost.discard(control.key)
        self._stranded.discard(control.key)
        if step.opened_lightbox:
            self.lightbox_openers.add(control.element)
        if step.changes.found:
            self.fruitful.append(step)
        self._finds_at_last_use[control.key] = len(self.fruitful)
        self.yields.note(brought, *control.signatures, *self.origin_of(control).signatures, control.look)
        route = step.route and normalize(step.route)
        if route and route != self.findings.url and control.frame.is_top:
            self.routes.add(route)
            self.memory.note_shown(route)
        log.debug("%s %r (%s) found %d", control.kind, control.label, control.purpose.name, len(step.changes.found))

    async def _survey(self) -> list[Control]:
        """The controls that are new since the last survey and worth trying, best first."""
        wanted = []
        for frame in filter(self._may_have_changed, self.operator.frames_with("controls")):
            self._surveyed[frame] = self.operator.report(frame)
            for fields in await self.operator.ask(frame, "survey", unexplored=self.settings.unexplored_selector) or ():
                control = self._recognised(Control(frame, comes_late=self.findings.has_explored, **fields))
                self.findings.may_have_own_controls |= control.is_in_content
                # A hidden one is reported again if it comes to be shown.
                is_put_away = not control.visible and (control.in_editor or control.is_in_closed_banner)
                if control.purpose is Purpose.DESTRUCTIVE:
                    self.log.pass_over([control], Result.LEFT_ALONE)
                elif not is_put_away and self.yields.is_worth_trying(*control.signatures):
                    wanted.append(control)
                else:
                    self.log.pass_over([control])
        self.met += wanted
        return sorted(wanted, key=lambda control: control.rank)

    def _may_have_changed(self, frame: Frame) -> bool:
        """Since its latest survey. A frame does not notice when the page around it brings it into view."""
        report = self.operator.report(frame)
        return frame.stirred or report is not self._surveyed.get(frame) or not (report and report["has_size"])

    def _recognised(self, control: Control) -> Control:
        """A list shows its form again under every filter and sort order."""
        if not control.form_fields:
            return control
        address, _, query = self.findings.url.partition("?")
        sighting = "control", address, control.shape, control.label
        if not query:
            self.memory.note_done(*sighting)
        return replace(control, is_on_plain_page=True) if query and self.memory.is_done(*sighting) else control


def _yield_of(step: Step) -> set[str]:
    """Replay needs an answer under each URL, however often it is the same, unless chance made that URL new."""
    by_chance = {name for name in step.asked - step.changes.found if _has_random_part(name)}
    return (step.asked - by_chance) | set(step.text)


def _has_random_part(name: str) -> bool:
    return any(is_random(value) for _, value in parse_qsl(name.partition(" ")[0].partition("?")[2]))
