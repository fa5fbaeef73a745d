"""One Chromium at a time, replaced when it dies, hangs or wears out."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self, cast

import psutil
from playwright.async_api import Browser as Connection
from playwright.async_api import Playwright, async_playwright

from ...model.errors import CannotContinue
from ..page_scripts import UserScript
from ..settings import BrowserSettings
from .chromium import can_sandbox, crawling_switches, explain_launch_failure, find_chromium
from .frames import BROWSER_FAULTS, Frames, attempt
from .tab import Tab

__all__ = ["Browser", "BrowserSettings"]

log = logging.getLogger(__name__)

LAUNCH_TIMEOUT = 60
OPEN_TIMEOUT = 30
CLOSE_TIMEOUT = 2
TABS_PER_LAUNCH = 500  # Chromium's main process never gives back all that a closed context took


@dataclass(eq=False)
class _Launch:
    connection: Connection
    process: psutil.Process
    opened: int = 0
    tabs: set[object] = field(default_factory=set)

    async def end(self) -> None:
        family = [self.process]
        with contextlib.suppress(psutil.Error):
            family += self.process.children(recursive=True)
        try:
            await attempt(self.connection.close(), CLOSE_TIMEOUT)
        finally:
            for process in family:
                with contextlib.suppress(psutil.Error):
                    process.kill()


class Browser:
    """Use as an async context manager. Chromium exits when its pipe closes, so it cannot outlive this process."""

    user_agent: str

    def __init__(self, settings: BrowserSettings, *, dead_end_proxy: str, spki: str) -> None:
        self._settings = settings
        self._dead_end_proxy = dead_end_proxy
        self._spki = spki
        self._executable = find_chromium(settings.executable)
        self._scripts = [UserScript.read(path) for path in settings.scripts]
        self._driver: Playwright | None = None
        self._current: _Launch | None = None
        self._launches: set[_Launch] = set()
        self._launching = asyncio.Lock()

    async def __aenter__(self) -> Self:
        try:
            await self._running()
            if self._scripts:
                tab = await self.open_tab(self._dead_end_proxy)
                await tab.check_scripts()
                await tab.close()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(launch.end() for launch in self._launches))
        self._launches.clear()
        await self._stop_driver()

    async def open_tab(self, proxy_url: str, *, origins: Sequence[dict[str, Any]] = ()) -> Tab:
        """A tab with a context of its own. `origins` is local storage, in the form of Playwright's saved state."""
        for _ in range(3):
            launch = await self._running()
            try:
                async with asyncio.timeout(OPEN_TIMEOUT):
                    return await self._open_in(launch, proxy_url, origins)
            except BROWSER_FAULTS as error:
                problem = str(error).partition("\n")[0] or "no answer"
                log.warning("Replacing Chromium, which could not open a tab: %s", problem)
                await self._discard(launch)
        raise CannotContinue(f"Chromium ({self._executable}) starts, but cannot open a tab: {problem}")

    async def _open_in(self, launch: _Launch, proxy_url: str, origins: Sequence[dict[str, Any]]) -> Tab:
        ticket = object()
        launch.opened += 1
        launch.tabs.add(ticket)
        width, height = self._settings.viewport
        context = await launch.connection.new_context(
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            viewport={"width": width, "height": height},
            locale=self._settings.locale,
            user_agent=self.user_agent,
            accept_downloads=False,
            storage_state=cast(Any, {"cookies": [], "origins": list(origins)}) if origins else None,
        )

        async def close() -> None:
            closed = await attempt(context.close(), 3 * CLOSE_TIMEOUT)
            launch.tabs.discard(ticket)
            if not closed and launch is self._current:
                self._current = None  # hung: its other tabs find that out for themselves
            if launch is not self._current and not launch.tabs:
                await self._discard(launch)

        return Tab(await Frames.attach(await context.new_page()), self._settings, self._scripts, close)

    async def _running(self) -> _Launch:
        async with self._launching:
            old = self._current
            if old and old.connection.is_connected() and old.opened < TABS_PER_LAUNCH:
                return old
            if old and not (old.tabs and old.connection.is_connected()):
                await self._discard(old)
            try:
                self._current = await self._launch()
            except BROWSER_FAULTS:
                await self._stop_driver()  # it may be the driver that died
                try:
                    self._current = await self._launch()
                except BROWSER_FAULTS as error:
                    raise explain_launch_failure(self._executable, str(error)) from None
            self._launches.add(self._current)
            return self._current

    async def _launch(self) -> _Launch:
        async with asyncio.timeout(LAUNCH_TIMEOUT):
            self._driver = self._driver or await async_playwright().start()
            connection = await self._driver.chromium.launch(
                executable_path=self._executable,
                args=crawling_switches(self._spki, paints=self._settings.screenshots),
                proxy={"server": self._dead_end_proxy, "bypass": "<-loopback>"},
                chromium_sandbox=self._settings.sandbox and can_sandbox(),
                handle_sigint=False,
            )
            session = await connection.new_browser_cdp_session()
            version = await session.send("Browser.getVersion")
            processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        self.user_agent = f"{version['userAgent']} {self._settings.agent_suffix}"
        return _Launch(connection, psutil.Process(next(p["id"] for p in processes if p["type"] == "browser")))

    async def _discard(self, launch: _Launch) -> None:
        if self._current is launch:
            self._current = None
        if launch in self._launches:
            await launch.end()
            self._launches.discard(launch)

    async def _stop_driver(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            await attempt(driver.stop(), CLOSE_TIMEOUT)
