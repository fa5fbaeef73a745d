"""The course of one visit: load, settle, scroll, run the user's scripts, explore, and take the markup."""

import asyncio
import contextlib
import time
from collections.abc import Sequence

from playwright.async_api import Error as PlaywrightError

from ..model.policy import Trigger
from ..model.reasons import Code, Reason
from ..model.third_parties import third_party_of
from ..model.traffic import Traffic
from ..model.urls import without_fragment
from ..tasks import alongside
from . import window
from .behaviours import all_behaviours, explore
from .driver.frames import Frame, Frames, ScriptLoop, TabLost, describe_exception
from .explore.explorer import Expedition, Explorer, Opening
from .explore.log import GestureLog
from .explore.memory import ControlMemory, PageYields
from .explore.operator import Operator
from .findings import Findings
from .page_scripts import UserScript
from .settings import BrowserSettings, Screen
from .settle.addresses import is_for_script
from .settle.settler import GESTURE_HORIZON, Settler
from .settle.transfers import Transfers
from .settle.web_workers import WebWorkers

MOST_RELOADS = 2
CHECKPOINT_EVERY = 5  # seconds
DATE_PICKER = Reason(Code.DATE_PICKER)


class PageRun:
    def __init__(
        self,
        frames: Frames,
        settings: BrowserSettings,
        scripts: Sequence[UserScript],
        traffic: Traffic,
        memory: ControlMemory,
        findings: Findings,
    ) -> None:
        self.heap = 0  # bytes that the page's scripts held at the end
        self._frames = frames
        self._settings = settings
        self._scripts = [script for script in scripts if script.applies_to(findings.url)]
        self._traffic = traffic
        self._memory = memory
        self._findings = findings
        self._transfers = Transfers(traffic, memory.waiting, findings.url, settings.page_timeout)
        self._top: Frame | None = None
        self._reloads = 0
        self._returns = 0
        self._screen = settings.screen
        self._opening = Opening(self._settings.screen)
        yields = PageYields(memory.controls, is_thorough=findings.is_thorough)
        self._expedition = Expedition(settings, memory, findings, yields, GestureLog())
        self._behaviours = all_behaviours()

    async def run(self, url: str, referer: str | None) -> None:
        self._findings.has_user_script = bool(self._scripts)
        try:
            async with alongside(self._keep_checkpoints(), self._transfers.follow()):
                while await self._load(url, referer) and await self._make_ready_for(await self._look_around()):
                    pass
                await self._set_screen(self._settings.screen)
        finally:
            self._findings.visit.gestures = self._expedition.log.close(self._expedition.yields.remember())
        self._findings.visit.is_static = self._is_static()

    async def _make_ready_for(self, reopening: Opening | None) -> bool:
        """Whether the page is to be loaded again, as it has asked or as a behaviour has."""
        if self._must_reload():
            self._reloads += 1
            await self.finish(is_content=False)
            return True
        if not reopening:
            return False
        await self.finish()
        self._opening, self._top = reopening, None
        self._returns += 1
        self._expedition.log.opening = self._returns
        self._traffic.quiet_for = self._findings.url
        await self._set_screen(reopening.screen)
        return True

    async def finish(self, *, is_content: bool = True) -> None:
        """Take every frame's markup, and silence it."""
        if self._top is None:
            return
        if self._top.gone and (stranger := self._frames.top):
            # Only a frame from another site can take the page away, where the proxy cannot tell.
            self._findings.add_link(stranger.url, stranger)
            self._findings.omit(Reason(Code.FRAME_NAVIGATED))
            await self._frames.ask(stranger, "finish")
            return
        if self._transfers.overdue:
            self._findings.omit(Reason(Code.STILL_WAITING, self._transfers.overdue))
        is_content = is_content and self._opening.controls is None
        for frame in self._frames:
            if taken := await self._frames.ask(frame, "finish"):
                self._findings.add_doms(taken["doms"], first_is_main=is_content and frame is self._top)
                self.heap = max(self.heap, taken["heap"])

    async def take_screenshot(self) -> None:
        if self._findings.wants_screenshot and self._top and not self._findings.visit.screenshot:
            await self._frames.ask(self._top, "toTop")
            with contextlib.suppress(PlaywrightError):
                self._findings.visit.screenshot = await window.take_screenshot(self._frames, self._screen)

    async def _load(self, url: str, referer: str | None) -> bool:
        frames, findings = self._frames, self._findings
        findings.is_prompted = bool(self._returns)
        findings.first_transfer = len(self._traffic.transfers)
        findings.may_reload, findings.wants_reload = not self._returns, False
        self._traffic.returning = bool(self._returns)
        self._traffic.policy.expect(Trigger.PAGE)
        if url != without_fragment(url):
            await frames.send("Page.navigate", {"url": "about:blank"})  # or only the fragment might change
        previous, self._top = frames.top, None
        frames.parsed.clear()
        destination = {"url": url, "referrer": referer} if referer else {"url": url}
        answer = await frames.send("Page.navigate", destination, patience=self._settings.page_timeout + 1)
        if answer.get("errorText") not in (None, "", "net::ERR_HTTP_RESPONSE_CODE_FAILURE"):
            findings.omit(Reason(Code.NOT_SHOWN, answer["errorText"]))
            return False
        top = await frames.next_top(previous)
        self._top = None if top.url.startswith("chrome-error:") else top  # Chromium's page for an empty error
        return self._top is not None

    async def _set_screen(self, screen: Screen) -> None:
        if screen != self._screen:
            self._screen = screen
            await window.set_screen(self._frames, screen)

    async def _look_around(self) -> Opening | None:
        assert self._top
        url = self._findings.url
        web_workers = WebWorkers(self._memory.waiting.errands, self._traffic)
        explores = self._findings.may_explore and self._settings.explores(url) and not self._memory.has_shown(url)
        self._findings.may_have_own_controls |= not explores
        settler = Settler(
            self._frames,
            self._traffic,
            self._transfers,
            web_workers,
            explore=explores,
            page_timeout=self._settings.page_timeout,
        )
        settler.is_interrupted = lambda: self._must_reload() or self._top is None or self._top.gone
        operator = Operator(self._frames, self._traffic, self._transfers, settler, self._findings)
        explorer = Explorer(self._top, operator, self._expedition, self._opening)
        try:
            try:
                await settler.settle()
            except ScriptLoop:
                self._findings.omit(Reason(Code.SCRIPT_LOOP))
                await self._frames.interrupt()
                await settler.settle()
            if settler.is_interrupted():
                return None
            web_workers.remember()
            self._findings.is_prompted, self._findings.may_reload = True, False
            if not self._returns:
                await self._run_scripts(settler)
            self._traffic.policy.expect(Trigger.SCROLLING)
            settler.horizon = GESTURE_HORIZON
            await explorer.pass_consent()
            if settler.frames_with("scrollable"):
                self._traffic.policy.expect(Trigger.SCROLLING)
                await settler.scroll()
                await explorer.pass_consent()
            if self._must_reload():
                return None
            await self.take_screenshot()
            await self._explore(explorer)
            if self._findings.has_date_picker and self._memory.is_first_with(DATE_PICKER, url):
                self._findings.omit(DATE_PICKER, own=False)
            return None if settler.is_interrupted() else explorer.reopening
        finally:
            self._findings.omit(settler.bound)

    async def _explore(self, explorer: Explorer) -> None:
        started = time.monotonic()
        try:
            if explorer.has_work:
                await self._frames.ask(explorer.top, "beginExploring")
            await explore(explorer, self._behaviours)
        finally:
            self._findings.visit.exploring_seconds += time.monotonic() - started

    async def _run_scripts(self, settler: Settler) -> None:
        for script in self._scripts:
            assert self._top
            self._traffic.policy.expect(Trigger.USER_SCRIPT)
            answer = await self._frames.evaluate(
                self._top, f"{script.function}()", patience=self._settings.page_timeout
            )
            if answer and (problem := answer.get("exceptionDetails")):
                self._findings.omit(
                    Reason(Code.USER_SCRIPT_FAILED, f"{script.name} failed: {describe_exception(problem)}")
                )
            await settler.run(self._top, "rest")
            await settler.settle()

    def _is_static(self) -> bool:
        findings, page = self._findings, without_fragment(self._findings.url)
        requests = (transfer.request for transfer in self._traffic.transfers)
        own = [each for each in requests if each.url != page and not third_party_of(each.url, page)]
        asks_as_others_do = self._memory.note_requests([each.url for each in own]) and not any(map(is_for_script, own))
        is_interactive = findings.may_have_own_controls or any(gesture.finds for gesture in findings.visit.gestures)
        is_whole = self._top is not None and not (findings.visit.incomplete or findings.visit.redirect)
        return is_whole and asks_as_others_do and not (self._returns or is_interactive)

    def _must_reload(self) -> bool:
        return self._findings.wants_reload and self._reloads < MOST_RELOADS

    async def _keep_checkpoints(self) -> None:
        """A crash takes the markup with it, so a long visit hands over its links as it goes."""
        with contextlib.suppress(TabLost, ScriptLoop):
            while True:
                await asyncio.sleep(CHECKPOINT_EVERY)
                if self._top:
                    self._findings.add_doms(await self._frames.ask(self._top, "soFar") or [])
