"""Makes one gesture, waits for what it sets off, and tells what came of it."""

import re
from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any

from ...model.policy import Trigger
from ...model.traffic import Traffic
from ...model.urls import without_fragment
from ..driver.cookies import cookies_of
from ..driver.frames import Frame, Frames, Message
from ..findings import Findings
from ..settle.addresses import steady
from ..settle.settler import GESTURE_HORIZON, Changes, Settler
from ..settle.transfers import Transfers
from .controls import Control, Purpose
from .triggers import trigger_of


@dataclass
class Step:
    """What came of a gesture."""

    control: Control
    changes: Changes  # `found` leaves out requests whose answers the page has had before
    asked: set[str]  # all that is new by its URL, which is how replay looks it up
    strayed: bool = False  # it led to another page's view, and we came back
    redrawn: bool = False  # that view had replaced this one, which may now be as it began
    opened_lightbox: bool = False  # one with a route of its own
    only_left: bool = False  # it did nothing but try to go to another page
    revealed: list[Control] = field(default_factory=list)
    retraced: bool = False  # the page shows an answer that it has shown before
    rearranged: bool = False  # or a new one with only the same rows
    route: str | None = None  # the URL, such as `…#/3/1`, of a slide or lightbox that it showed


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
        self._requested: set[str] = set()
        self._known: set[str] = set()
        self._exits: set[str] = set()  # where the page has tried to go since the last look
        self._followed: str | None = None  # the destination of the link that is being followed
        self._wants_document = False
        self._is_in_lightbox = False  # one with a route of its own

    @property
    def requested(self) -> Set[str]:
        return self._traffic.requested

    @property
    def is_interrupted(self) -> bool:
        return self._settler.is_interrupted()

    def admits(self, url: str) -> bool:
        return self._traffic.admits(url)

    def frames_with(self, key: str) -> list[Frame]:
        """Those whose latest report, as `scripts/commands.js` makes it, has something under `key`."""
        return self._settler.frames_with(key)

    def report(self, frame: Frame) -> Message:
        return self._settler.reports.get(frame, {})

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
        by_hand = control.wants_trust and control.frame.is_top and control.visible and control.gesture == "click"
        options |= {"key": control.key, "evenHidden": not control.visible, "byHand": by_hand}
        steerings = self.report(control.frame).get("steerings")
        centre = await self._settler.run(control.frame, "operate", **options)
        if centre is None:
            return None
        if by_hand:
            press = {"x": centre["clientX"], "y": centre["clientY"], "button": "left", "clickCount": 1}
            for event in "mousePressed", "mouseReleased":
                await self._frames.send("Input.dispatchMouseEvent", {"type": event, **press})
            await self._settler.run(control.frame, "rest")
        self._findings.visit.gesture_count += 1
        step = await self.conclude(control)
        if control.is_key and self.report(control.frame).get("steerings") != steerings:
            step.changes.moved &= step.changes.unseen or bool(step.changes.found or step.route)  # a player's own key
        return step

    async def sweep(self, controls: list[Control]) -> tuple[list[int], list[int]]:
        """Hurry through look-alikes until one leads somewhere. Returns the positions of the used and the absent."""
        await self._prepare(controls[0])
        keys, are_choices = [control.key for control in controls], controls[0].gesture == "choose"
        outcome = await self._settler.run(controls[0].frame, "sweep", keys=keys, areChoices=are_choices)
        done, absent = (outcome["done"], outcome["absent"]) if outcome else ([], [])
        self._findings.visit.gesture_count += len(done)
        return done, absent

    async def conclude(self, control: Control) -> Step:
        """Wait for what `control` has just set off, and judge it."""
        await self._settler.settle()
        report, changes = self.report(control.frame), self._news()
        address = report.get("address", "")
        step = Step(control, changes, set(changes.found), route=address if re.search("#[/!]", address) else None)
        step.only_left = bool(changes.found) and changes.found <= self._exits and not changes.moved
        was_in_lightbox, self._is_in_lightbox = self._is_in_lightbox, bool(report.get("covered"))
        step.opened_lightbox = self._is_in_lightbox and not was_in_lightbox
        is_closing = was_in_lightbox and without_fragment(address) == without_fragment(self._findings.url)
        is_elsewhere = bool(report.get("strayed")) and not (self._is_in_lightbox or is_closing)
        step.strayed = is_elsewhere and not await self._leads_on(control)
        step.redrawn = step.strayed and bool(report.get("target_is_gone"))
        if step.strayed or (control.destination and not self._is_in_lightbox):
            step.route = None
        if step.strayed:
            await self.command(control.frame, "comeBack")
        elif changes.found or changes.moved:
            await self._look_closer(step)
        is_routed = control.purpose is Purpose.LINK and (step.strayed or control.destination in step.asked)
        is_plain_link = control.destination and step.asked <= {steady(control.destination)}
        if is_routed or (is_plain_link and not (changes.removed or changes.advanced)):
            step.changes, step.asked = Changes(), set()  # its page gets a visit of its own
        return step

    async def follow(self, link: Control) -> bool | None:
        """Click a link and come back. None if no script took it, else whether a router showed its page from data."""
        await self._prepare(link)
        self._followed, self._wants_document = link.destination, False
        self._findings.visit.gesture_count += 1
        home, is_routed = self.report(link.frame).get("address"), None
        if await self._settler.run(link.frame, "follow", url=link.destination):
            await self._settler.settle()
            is_routed = self.report(link.frame).get("address") != home and not self._wants_document
            await self.command(link.frame, "comeBack")
        self._followed = None
        return is_routed

    async def close_lightbox(self, frame: Frame) -> None:
        await self.command(frame, "closeLightbox")
        self._is_in_lightbox = bool(self.report(frame).get("covered"))

    async def _leads_on(self, control: Control) -> bool:
        """Whether the view that it led to is a further page. A pager is still there, unlike a row's "Read more"."""
        if control.purpose is Purpose.ONWARD and not control.is_in_row:
            return bool(await self.ask(control.frame, "remains", key=control.key))
        return control.is_key

    async def _look_closer(self, step: Step) -> None:
        """Judge the answers, and scroll through what is new."""
        frame = step.control.frame
        if self.report(frame).get("reviewable") and (answers := await self._settler.run(frame, "review")):
            stale = set(map(steady, answers["stale"]))
            step.changes.found = {item for item in step.changes.found if item.partition(" ")[0] not in stale}
            step.retraced, step.rearranged = answers["retraced"], answers["rearranged"]
        if self.frames_with("verdicts"):
            await self._settler.settle()
        found = set() if self._is_in_lightbox else await self.scroll()
        step.changes.found |= found
        step.asked |= found

    async def _prepare(self, control: Control) -> None:
        self._news()
        purpose, findings = control.purpose, self._findings
        if purpose is Purpose.CONSENT and findings.has_explored:
            purpose = Purpose.UNKNOWN  # a dialog that a control opened may be asking to confirm anything
        if purpose is not Purpose.CONSENT and findings.cookies_before_exploring is None:
            findings.cookies_before_exploring = await cookies_of(self._frames)
        findings.has_explored |= purpose is not Purpose.CONSENT
        findings.may_reload = purpose is Purpose.CONSENT
        findings.is_prompted = True
        if not self._settler.judge:
            self._settler.judge = self._judge
            self._settler.horizon = GESTURE_HORIZON
            for frame in self._frames:
                if frame is not control.frame:  # which is told with the gesture
                    await self._frames.ask(frame, "hold")
        self._policy.expect(trigger_of(purpose))
        self._transfers.progressed()

    def _judge(self, held: Message) -> bool:
        if held["url"] == self._followed and held["method"] == "GET":
            # The crawl fetches the page itself, and replay could not tell a second answer at its URL from it.
            self._wants_document = True
            return False
        allowed = self._policy.permit(held)
        if allowed and held["body"]:
            self._settler.changes.found.add(f"{steady(held['url'])} {held['body'][:20_000]}")
        return allowed

    def _news(self) -> Changes:
        """What has happened since the last call."""
        changes, self._settler.changes = self._settler.changes, Changes()
        requested = self._traffic.requested - self._requested
        self._requested |= requested
        changes.found = {item for item in changes.found | requested if not self._transfers.is_noise(item.split(" ")[0])}
        self._exits = set(map(steady, self._findings.take_new_links()))
        changes.found = ({steady(item) for item in changes.found} | self._exits) - self._known
        self._known |= changes.found
        return changes
