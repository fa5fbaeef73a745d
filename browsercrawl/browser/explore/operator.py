"""Makes one gesture, waits for what it sets off, and tells what came of it."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

from ...model.policy import Trigger
from ...model.traffic import Traffic
from ...model.urls import has_route, normalize, without_fragment
from ...model.values import without_volatile
from ..driver.cookies import cookies_of
from ..driver.frames import Frame, Frames
from ..findings import Findings
from ..reports import Flag, Held, Operated, Report, Review, Sweep
from ..settle.settler import GESTURE_HORIZON, Changes, Settler
from ..settle.transfers import Transfers
from .controls import Control, Purpose
from .finds import Finds
from .steps import Step
from .triggers import trigger_of


class Operator:
    def __init__(
        self, frames: Frames, traffic: Traffic, transfers: Transfers, settler: Settler, findings: Findings
    ) -> None:
        self._frames = frames
        self._traffic = traffic
        self._transfers = transfers
        self._settler = settler
        self._findings = findings
        self._policy = traffic.policy
        self._finds = Finds(findings.url, traffic, transfers, findings.first_transfer)
        self._began = 0.0  # the latest gesture, in the visit's seconds
        self._exits: set[str] = set()  # where the page has tried to go since the last look
        self._followed: str | None = None  # the destination of the link that is being followed
        self._wants_document = False
        self._is_in_lightbox = False  # one with a route of its own

    @property
    def requested(self) -> Set[str]:
        return self._traffic.requested

    @property
    def requested_by_opening(self) -> Set[str]:
        return {transfer.request.url for transfer in self._traffic.transfers[self._findings.first_transfer :]}

    @property
    def pictures(self) -> Set[str]:
        """The URLs of those that the visit has loaded."""
        return self._finds.pictures()

    @property
    def seconds(self) -> float:
        """Of the visit so far, without the time spent being polite."""
        return self._traffic.clock() - self._findings.started

    @property
    def is_interrupted(self) -> bool:
        return self._settler.is_interrupted()

    def would_follow(self, link: str) -> bool:
        """Whether the crawl would. No other link adds to the archive."""
        return (url := normalize(link)) is not None and self._traffic.admits(url)

    def frames_with(self, flag: Flag) -> list[Frame]:
        return self._settler.frames_with(flag)

    def report(self, frame: Frame) -> Report | None:
        """The frame's latest."""
        return self._settler.reports.get(frame)

    async def ask(self, frame: Frame, name: str, **options: Any) -> Any:
        """A command that only reads."""
        return await self._frames.ask(frame, name, **options)

    async def command(self, frame: Frame, name: str, **options: Any) -> set[str]:
        """A command that sets something off. Returns the URLs that it brought."""
        self._news()
        await self._settler.run(frame, name, **options)
        await self._settler.settle()
        return self._news().found

    async def scroll(self) -> set[str]:
        if not self.frames_with("scrollable"):
            return set()
        self._policy.expect(Trigger.SCROLLING)
        await self._settler.scroll()
        return self._news().found

    async def use(self, control: Control, **options: Any) -> Step | None:
        """None if the control is not there. `options` are those of the page script's `operate`."""
        await self._prepare(control)
        frame = control.frame
        by_hand = control.wants_trust and frame.is_top and control.visible and control.gesture == "click"
        options |= {"key": control.key, "evenHidden": not control.visible, "byHand": by_hand}
        options["leadsOn"] = control.leads_on
        before = self.report(frame)
        made: Operated | None = await self._settler.run(
            frame, "operate", watchesCanvas=control.purpose is Purpose.ONWARD, **options
        )
        if made is None:
            return None
        if by_hand:
            await self._click_by_hand(frame, made)
        step = await self._conclude(control)
        step.made, after = made, self.report(frame)
        if control.is_key and before and after and after["steerings"] != before["steerings"]:
            step.changes.moved &= step.changes.unseen or bool(step.changes.found or step.route)  # a player's own key
        return step

    async def sweep(self, controls: list[Control]) -> tuple[dict[int, Step], list[int]]:
        """Hurry through look-alikes until one leads somewhere. Returns steps, and the absent controls, by position."""
        await self._prepare(controls[0])
        keys, are_choices = [control.key for control in controls], controls[0].gesture == "choose"
        sweep: Sweep | None = await self._settler.run(controls[0].frame, "sweep", keys=keys, areChoices=are_choices)
        if not (sweep and sweep["done"]):
            return {}, sweep["absent"] if sweep else []
        *hurried, last = sweep["done"]
        step = await self._conclude(controls[last["position"]])
        steps = {e["position"]: Step(controls[e["position"]], Changes(moved=e["changed"]), made=e) for e in hurried}
        return steps | {last["position"]: replace(step, made=last)}, sweep["absent"]

    async def follow(self, link: Control) -> tuple[Step, bool | None]:
        """Click a link and come back. Also tells whether a router showed its page from data; None if none took it."""
        await self._prepare(link)
        self._followed, self._wants_document = link.destination, False
        home, step, is_routed = self._address_of(link.frame), Step(link, Changes()), None
        if await self._settler.run(link.frame, "follow", url=link.destination):
            await self._settler.settle()
            is_routed = self._address_of(link.frame) != home and not self._wants_document
            step.changes = self._news()
            await self.command(link.frame, "comeBack")
        self._followed = None
        step.seconds = self.seconds - self._began
        return step, is_routed

    async def close_lightbox(self, frame: Frame) -> None:
        await self.command(frame, "closeLightbox")
        report = self.report(frame)
        self._is_in_lightbox = report is not None and report["covered"]

    async def _click_by_hand(self, frame: Frame, made: Operated) -> None:
        press = {"x": made["centre"]["clientX"], "y": made["centre"]["clientY"], "button": "left", "clickCount": 1}
        for event in "mousePressed", "mouseReleased":
            await self._frames.send("Input.dispatchMouseEvent", {"type": event, **press})
        await self._settler.run(frame, "rest")

    def _address_of(self, frame: Frame) -> str:
        report = self.report(frame)
        return report["address"] if report else ""

    async def _conclude(self, control: Control) -> Step:
        """Wait for what `control` has just set off, and judge it."""
        await self._settler.settle()
        changes = self._news()
        step = Step(control, changes, set(changes.found))
        step.only_left = bool(changes.found) and changes.found <= self._exits and not changes.moved
        if report := self.report(control.frame):
            await self._note_whereabouts(step, report)
        if not step.strayed and (changes.found or changes.moved):
            await self._look_closer(step)
        step.answers, step.lines = self._finds.answers(), self._settler.lines
        if step.strayed:
            await self.command(control.frame, "comeBack")
        if _is_another_pages(step):
            step.changes, step.asked, step.lines = Changes(), set(), []
        step.seconds = self.seconds - self._began
        return step

    async def _note_whereabouts(self, step: Step, report: Report) -> None:
        """Whether the gesture has led to a slide, a lightbox, or another page's view."""
        control, address = step.control, report["address"]
        was_in_lightbox, self._is_in_lightbox = self._is_in_lightbox, report["covered"]
        step.opened_lightbox = self._is_in_lightbox and not was_in_lightbox
        is_closing = was_in_lightbox and without_fragment(address) == without_fragment(self._findings.url)
        is_elsewhere = report["strayed"] and not (self._is_in_lightbox or is_closing)
        step.strayed = is_elsewhere and not await self._leads_on(control)
        step.redrawn = step.strayed and report["target_is_gone"]
        is_link = control.destination and not self._is_in_lightbox
        step.route = address if has_route(address) and not (step.strayed or is_link) else None

    async def _leads_on(self, control: Control) -> bool:
        """Whether the view that it led to is a further page. A pager is still there, unlike a row's "Read more"."""
        if control.purpose is Purpose.ONWARD and not control.is_in_row:
            return bool(await self.ask(control.frame, "remains", key=control.key))
        return control.is_key

    async def _look_closer(self, step: Step) -> None:
        """Judge the answers, and scroll through what is new."""
        frame = step.control.frame
        report = self.report(frame)
        review: Review | None = await self._settler.run(frame, "review") if report and report["reviewable"] else None
        repeated = self._finds.repeated(review["gists"] if review else ())
        step.changes.found = {name for name in step.changes.found if name.partition(" ")[0] not in repeated}
        if review and review["shown"]:
            step.retraced = all(without_volatile(url) in repeated for url, _ in review["gists"])
            step.rearranged = review["rearranged"]
        if self.frames_with("held"):
            await self._settler.settle()
        found = set() if self._is_in_lightbox else await self.scroll()
        step.changes.found |= found
        step.asked |= found

    async def _prepare(self, control: Control) -> None:
        self._news()
        self._finds.begin()
        self._began = self.seconds
        purpose, findings = control.purpose, self._findings
        if purpose is Purpose.CONSENT and findings.has_explored:
            purpose = Purpose.UNKNOWN  # a dialog that a control opened may be asking to confirm anything
        if purpose is not Purpose.CONSENT:
            findings.has_explored, self._traffic.quiet_for = True, findings.url
            if findings.cookies_before_exploring is None:
                findings.cookies_before_exploring = await cookies_of(self._frames)
        findings.may_reload = purpose is Purpose.CONSENT
        findings.is_prompted = True
        if not self._settler.judge:
            self._settler.judge = self._judge
            self._settler.horizon = GESTURE_HORIZON
            for frame in self._frames:
                if frame is not control.frame:  # which is told with the gesture
                    await self._frames.ask(frame, "hold")
        self._settler.begin_gesture()
        self._policy.expect(trigger_of(control, purpose))
        self._transfers.progressed()

    def _judge(self, held: Held) -> bool:
        if held["url"] == self._followed and held["method"] == "GET":
            # The crawl fetches the page itself, and replay could not tell a second answer at its URL from it.
            self._wants_document = True
            return False
        allowed = self._policy.permit(dict(held))
        if allowed and held["method"] == "SEND":  # the proxy has no transfer for a socket's message
            self._settler.changes.found.add(f"{held['url']} {(held['body'] or '')[:20_000]}")
        return allowed

    def _news(self) -> Changes:
        """What has happened since the last call."""
        changes, self._settler.changes = self._settler.changes, Changes()
        self._exits = set(map(without_volatile, filter(self.would_follow, self._findings.take_new_links())))
        changes.found = self._finds.new_names(
            {*changes.found, *self._exits, *filter(self.would_follow, changes.linked)}
        )
        return changes


def _is_another_pages(step: Step) -> bool:
    """Whether all that a link brought belongs to its destination, which gets a visit of its own."""
    control, changes = step.control, step.changes
    if control.destination and control.gesture == "hover":
        return not (changes.worded or changes.removed)  # it only fetches its page ahead
    has_asked = control.purpose is Purpose.LINK and control.destination in step.asked
    is_routed = bool(control.destination) and (step.strayed or has_asked)
    is_plain_link = bool(control.destination) and step.asked <= {without_volatile(control.destination)}
    return is_routed or (is_plain_link and not (changes.removed or changes.advanced))
