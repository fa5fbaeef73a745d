"""Works through a page's controls, depth first, for as long as they bring something new."""

import logging
from collections import defaultdict

from ...model.reasons import Code, Reason
from ...model.traffic import Traffic
from ..driver.frames import Frames, Message
from ..findings import Findings
from ..policy import Cause, RequestPolicy
from ..settle.addresses import steady
from ..settle.settler import GESTURE_HORIZON, Changes, Settler
from ..settle.transfers import Transfers
from .agenda import Agenda, Turn
from .controls import Control, Purpose
from .memory import BARREN_PAGES, ControlMemory, Signature

log = logging.getLogger(__name__)

MOST_GESTURES = 2000
MOST_CONSENTS = 4


class Explorer:
    def __init__(
        self,
        frames: Frames,
        traffic: Traffic,
        transfers: Transfers,
        settler: Settler,
        memory: ControlMemory,
        findings: Findings,
        only: set[str] | None = None,
    ) -> None:
        """`only` names the controls to start from, when the page was opened again for their sake."""
        self.lost: set[str] = set()  # the page's own controls that vanished before their turn
        self._only = only
        self._frames = frames
        self._traffic = traffic
        self._transfers = transfers
        self._settler = settler
        self._memory = memory
        self._findings = findings
        self._policy = RequestPolicy(findings.url, traffic)
        self._agenda = Agenda()
        self._gestures = 0
        self._finds = 0  # fruitful gestures
        self._finds_at_last_use: dict[str, int] = {}
        self._requested: set[str] = set()
        self._known: set[str] = set()
        self._worth: dict[Signature, bool] = {}
        self._yields: defaultdict[Signature, set[str]] = defaultdict(set)

    async def pass_consent(self) -> None:
        """Find the new controls, and get past any consent wall, after which the page is as a visitor reads it."""
        controls = await self._survey()
        if self._only is not None:
            controls = [c for c in controls if c.key in self._only or c.purpose is Purpose.CONSENT]
        self.lost.update(control.key for control in controls if control.is_worth_a_return)
        self._agenda.add(controls)
        for _ in range(MOST_CONSENTS):
            control = self._agenda.peek()
            if not control or control.purpose is not Purpose.CONSENT or self._settler.is_interrupted():
                break
            await self._take(self._agenda.take())

    @property
    def has_work(self) -> bool:
        return self._agenda.peek() is not None

    async def explore(self) -> None:
        while self.has_work and not self._settler.is_interrupted():
            if self._gestures >= MOST_GESTURES:
                self._findings.omit(Reason(Code.EXPLORING_BOUND, f"exploring stopped after {MOST_GESTURES} gestures"))
                return
            await self._take(self._agenda.take())
        if self._agenda.bound:
            self._findings.omit(Reason(Code.EXPLORING_BOUND, self._agenda.bound))

    async def admit_service_workers(self) -> None:
        """Let the page's service workers install, to capture what they fetch."""
        for frame in self._settler.frames_with("service_workers"):
            for url in self._settler.reports[frame]["service_workers"]:
                if self._is_worth_trying([signature := Signature(url, BARREN_PAGES)]):
                    self._findings.has_service_worker = True
                    self._news()
                    await self._settler.run(frame, "admitServiceWorker", url=url)
                    await self._settler.settle()
                    await self._settler.scroll()
                    self._yields[signature] |= self._news().found
        if self._findings.has_service_worker:
            self._agenda.add(await self._survey())
            await self.explore()

    def remember(self) -> None:
        for signature, found in self._yields.items():
            self._memory.record(signature, found)

    async def _take(self, turn: Turn) -> None:
        if swept := await self._sweep(turn):
            turn = swept
        elif not await self._operate(turn):
            self._agenda.note_absence(turn)
            return
        control = turn.control
        self.lost.discard(control.key)
        is_onward = control.purpose is Purpose.ONWARD or control.is_key
        strayed = self._settler.reports.get(control.frame, {}).get("strayed") and not is_onward
        changes = self._news()
        if strayed:
            await self._settler.run(control.frame, "comeBack")
            await self._settler.settle()
            self._news()
        elif changes.found or changes.moved:
            changes.found |= await self._scroll_through_news(control)
        if control.purpose is Purpose.LINK and (strayed or control.destination in changes.found):
            changes = Changes()  # a router's link: its page gets a visit of its own
        is_plain_link = (
            bool(control.destination) and changes.found <= {steady(control.destination)} and not changes.removed
        )
        if is_plain_link and not changes.advanced:
            changes = Changes()
        self._finds += bool(changes.found)
        self._finds_at_last_use[control.key] = self._finds
        log.debug("%s on %r (%s) found %d", control.gesture, control.label, control.purpose.name, len(changes.found))
        for signature in *control.signatures, control.kind:
            self._yields[signature] |= changes.found
        self._agenda.follow_up(turn, changes, await self._survey(), may_repeat=not strayed)

    async def _sweep(self, turn: Turn) -> Turn | None:
        """Hurry through controls of a kind that has been barren. Returns the last that was operated, if any was."""
        turns = self._agenda.look_alikes(turn, is_known_barren=not self._is_worth_trying([turn.control.kind]))
        if len(turns) < 2:
            return None
        await self._prepare(turn.control)
        outcome = await self._settler.run(turn.control.frame, "sweep", keys=[each.control.key for each in turns])
        if not outcome:
            return None
        self._agenda.drop([turns[position] for position in outcome["absent"]])
        if not outcome["done"]:
            return None
        self._gestures += 1
        swept = [turns[int(position)] for position in outcome["done"]]
        self._agenda.drop(swept)
        for each in swept:
            self.lost.discard(each.control.key)
            for signature in each.control.signatures:
                self._yields.setdefault(signature, set())
        await self._settler.settle()
        return swept[-1]

    async def _prepare(self, control: Control) -> None:
        self._news()
        await self._guard(control.purpose)
        self._transfers.progressed()

    async def _operate(self, turn: Turn) -> bool:
        control = turn.control
        await self._prepare(control)
        by_hand = control.wants_trust and control.frame.is_top and control.visible and control.gesture == "click"
        options = {"key": control.key, "evenHidden": not control.visible, "byHand": by_hand}
        options["mayReturn"] = not turn.repeats or turn.fruitful > 0
        # Once another control has led somewhere, this one may have to retrace its steps, as a menu opens again.
        options["afresh"] = self._finds_at_last_use.get(control.key) != self._finds
        centre = await self._settler.run(control.frame, "operate", **options)
        if centre is None:
            return False
        self._gestures += 1
        if by_hand:
            for event in "mousePressed", "mouseReleased":
                press = {
                    "type": event,
                    "x": centre["clientX"],
                    "y": centre["clientY"],
                    "button": "left",
                    "clickCount": 1,
                }
                await self._frames.send("Input.dispatchMouseEvent", press)
            await self._settler.run(control.frame, "rest")
        await self._settler.settle()
        return True

    async def _guard(self, purpose: Purpose) -> None:
        if purpose is Purpose.CONSENT and self._findings.has_explored:
            purpose = Purpose.UNKNOWN  # a dialog that a control opened may be asking to confirm anything
        self._findings.has_explored |= purpose is not Purpose.CONSENT
        self._findings.may_reload = purpose is Purpose.CONSENT
        self._findings.is_prompted = True
        if not self._settler.judge:
            for request in self._transfers.posts:
                self._policy.admit(request)
            self._settler.judge = self._judge
            self._settler.horizon = GESTURE_HORIZON
            for frame in self._frames:
                await self._frames.ask(frame, "hold")
        self._policy.expect(Cause.of(purpose))

    def _judge(self, held: Message) -> bool:
        allowed = self._policy.permit(held)
        if allowed and held["body"]:
            self._settler.changes.found.add(f"{held['url']} {held['body'][:20_000]}")
        return allowed

    async def _scroll_through_news(self, control: Control) -> set[str]:
        await self._settler.run(control.frame, "revisit")
        if self._settler.frames_with("verdicts"):
            await self._settler.settle()
        if not self._settler.frames_with("scrollable"):
            return set()
        self._policy.expect(Cause.SCROLLING)
        await self._settler.scroll()
        return self._news().found

    def _news(self) -> Changes:
        """What has happened since the last call."""
        changes, self._settler.changes = self._settler.changes, Changes()
        requested = self._traffic.requested - self._requested
        self._requested |= requested
        changes.found = {item for item in changes.found | requested if not self._transfers.is_noise(item.split(" ")[0])}
        changes.found |= self._findings.take_new_links()
        changes.found = {steady(item) for item in changes.found} - self._known
        self._known |= changes.found
        return changes

    async def _survey(self) -> list[Control]:
        """The controls that are new since the last survey, best first."""
        controls = []
        for frame in self._settler.frames_with("controls"):
            # What covers the page once exploring has begun is a lightbox or the like, and no consent wall.
            known = {"blocks_page": False} if self._findings.has_explored else {}
            controls += [Control(frame, **fields | known) for fields in await self._frames.ask(frame, "survey") or ()]
        wanted = [c for c in controls if c.purpose is not Purpose.DESTRUCTIVE and self._is_worth_trying(c.signatures)]
        return sorted(wanted, key=lambda control: control.rank)

    def _is_worth_trying(self, signatures: list[Signature]) -> bool:
        for signature in signatures:
            if signature not in self._worth:
                self._worth[signature] = self._memory.is_worth_trying(signature)
        return all(self._worth[signature] for signature in signatures)
