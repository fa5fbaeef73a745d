"""A tab that is reused from page to page, and that no page can hold up for long."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from playwright.async_api import Error as PlaywrightError

from ..model.errors import UsageError
from ..model.page import Cookie
from ..model.reasons import Code, Reason
from ..model.traffic import Traffic
from .driver.cookies import TabCookies
from .driver.frames import Frames, ScriptLoop, TabLost, describe_exception
from .driver.storage import TabStorage
from .explore.memory import ControlMemory
from .findings import Findings, Visit
from .page_run import PageRun
from .page_scripts import UserScript
from .settings import BrowserSettings

__all__ = ["Tab", "Visit"]

MOST_VISITS = 250
LARGEST_HEAP = 200_000_000
LONGEST_CALL = 20  # seconds in which the page does not answer, before its script is stopped
RESCUE_TIME = 4  # seconds for taking the markup of a page that has overrun


class Tab:
    def __init__(
        self,
        frames: Frames,
        settings: BrowserSettings,
        scripts: Sequence[UserScript],
        close: Callable[[], Awaitable[None]],
        origins: Sequence[dict[str, Any]] = (),
    ) -> None:
        self._frames = frames
        self._settings = settings
        self._scripts = scripts
        self._close = close
        self._cookies = TabCookies(frames)
        self._storage = TabStorage(frames, origins)
        self._visits = 0
        self._is_sound = True
        frames.patience = max(2, min(LONGEST_CALL, settings.page_timeout / 3))

    @property
    def usable(self) -> bool:
        """False once crashed, hung, bloated, cancelled in a visit, or worn."""
        return self._is_sound and not self._frames.is_lost and self._visits < MOST_VISITS

    async def visit(
        self,
        url: str,
        traffic: Traffic,
        *,
        cookies: Sequence[Cookie],
        memory: ControlMemory,
        referer: str | None = None,
        thorough: bool = False,
        screenshot: bool = False,
        explore: bool = True,
    ) -> Visit:
        """Show `url` as a patient visitor would see it. The faults of the site and of Chromium are in the result.

        A `thorough` visit passes over no control for what the site's other pages showed.
        """
        findings = Findings(url, is_thorough=thorough, may_explore=explore)
        findings.wants_screenshot = screenshot or self._settings.screenshots
        page_run = PageRun(self._frames, self._settings, self._scripts, traffic, memory, findings)
        self._frames.on_message = findings.receive
        self._visits += 1
        self._is_sound = False
        try:
            try:
                async with traffic.clock.timeout(self._settings.page_timeout):
                    await self._cookies.adopt(cookies)
                    await page_run.run(url, referer)
            except TimeoutError:
                findings.omit(Reason(Code.PAGE_TIMEOUT, f"{self._settings.page_timeout:g}"))
                await self._rescue(page_run, findings)
            except ScriptLoop:
                findings.omit(Reason(Code.SCRIPT_LOOP))
                await self._rescue(page_run, findings)
            else:
                await self._conclude(page_run, findings)
        except TabLost as error:
            findings.visit.failure = str(error)
        except PlaywrightError as error:
            findings.visit.failure = f"the browser failed: {error.message.splitlines()[0]}"
        finally:
            self._frames.on_message = lambda frame, message: None
        findings.visit.seconds = time.monotonic() - findings.started
        return findings.visit

    async def check_scripts(self) -> None:
        """Raise UsageError if one of the user's scripts does not parse."""
        for script in self._scripts:
            answer = await self._frames.send("Runtime.evaluate", {"expression": script.function})
            if problem := answer.get("exceptionDetails"):
                line = problem["lineNumber"]  # counted from 0, and our wrapper takes a line
                raise UsageError(f"browser.scripts: {script.name}, line {line}: {describe_exception(problem)}")

    async def close(self) -> None:
        self._is_sound = False
        await self._close()

    async def _conclude(self, page_run: PageRun, findings: Findings) -> None:
        try:
            async with asyncio.timeout(self._frames.patience):
                await page_run.finish()
                await self._take_cookies(findings)
                is_fresh = await self._storage.clear(findings.storage_users)
        except (TimeoutError, ScriptLoop):
            findings.omit(Reason(Code.SCRIPT_LOOP))
            await self._rescue(page_run, findings)
        else:
            # A service worker would answer the next page from this one's cache.
            is_clean = is_fresh and not findings.has_service_worker and not findings.visit.incomplete
            self._is_sound = is_clean and page_run.heap < LARGEST_HEAP

    async def _take_cookies(self, findings: Findings) -> None:
        findings.visit.cookies = await self._cookies.changes(until=findings.cookies_before_exploring)
        if findings.cookies_before_exploring is not None:
            findings.visit.explored_cookies = await self._cookies.changes()

    async def _rescue(self, page_run: PageRun, findings: Findings) -> None:
        """Take what there is from a page that may be stuck in a script."""
        finishing = asyncio.ensure_future(page_run.finish())
        try:
            async with asyncio.timeout(RESCUE_TIME):
                if not (await asyncio.wait([finishing], timeout=1))[0]:
                    await self._frames.halt_scripts()
                await finishing
                await self._take_cookies(findings)
                await page_run.take_screenshot()
        except (TimeoutError, ScriptLoop):
            pass
        finally:
            finishing.cancel()
            with contextlib.suppress(asyncio.CancelledError, asyncio.InvalidStateError):
                finishing.exception()
        if not any(dom.is_main for dom in findings.visit.doms):
            findings.visit.failure = "the tab stopped answering"
