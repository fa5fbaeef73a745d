"""One Chromium at a time, replaced when it dies, hangs or wears out."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any, Self, cast

from ..model.errors import CannotContinue
from .driver.choice import ChromiumChoice
from .driver.chromium import crawling_switches
from .driver.frames import BROWSER_FAULTS, Frames, attempt
from .driver.launch import CLOSE_TIMEOUT, Launch
from .page_scripts import UserScript
from .settings import BrowserSettings
from .tab import Tab
from .window import set_screen

__all__ = ["Browser", "BrowserSettings"]

log = logging.getLogger(__name__)

OPEN_TIMEOUT = 30
TABS_PER_LAUNCH = 500  # Chromium's main process never gives back all that a closed context took


class Browser:
    """Use as an async context manager. Chromium exits when its pipe closes, so it cannot outlive this process."""

    user_agent: str

    def __init__(self, settings: BrowserSettings, *, dead_end_proxy: str, spki: str) -> None:
        self._settings = settings
        self._dead_end_proxy = dead_end_proxy
        self._spki = spki
        self._choice = ChromiumChoice(settings.executable, sandbox=settings.sandbox)
        self.scripts = [UserScript.read(path) for path in settings.scripts]
        self._isolates_sites = False
        self._current: Launch | None = None
        self._launches: set[Launch] = set()
        self._launching = asyncio.Lock()

    async def __aenter__(self) -> Self:
        try:
            await self._running()
            if self.scripts:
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

    async def open_tab(self, proxy_url: str, *, origins: Sequence[dict[str, Any]] = (), signed_in: bool = False) -> Tab:
        """A tab with a context of its own. `origins` is local storage, in the form of Playwright's saved state."""
        for _ in range(3):
            launch = await self._running(isolating=signed_in)
            try:
                async with asyncio.timeout(OPEN_TIMEOUT):
                    return await self._open_in(launch, proxy_url, origins)
            except BROWSER_FAULTS as error:
                problem = str(error).partition("\n")[0] or "no answer"
                log.warning("Replacing Chromium, which could not open a tab: %s", problem)
                await self._discard(launch)
        raise CannotContinue(f"Chromium ({self._choice.executable}) starts, but cannot open a tab: {problem}")

    async def _open_in(self, launch: Launch, proxy_url: str, origins: Sequence[dict[str, Any]]) -> Tab:
        ticket = object()
        launch.opened += 1
        launch.tabs.add(ticket)
        width, height, pixel_ratio = self._settings.screen
        context = await launch.connection.new_context(
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            viewport={"width": width, "height": height},
            device_scale_factor=pixel_ratio,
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

        frames = await Frames.attach(await context.new_page())
        await set_screen(frames, self._settings.screen)
        return Tab(frames, self._settings, self.scripts, close, origins)

    async def _running(self, *, isolating: bool = False) -> Launch:
        """A process for each site costs time and memory, so that begins with the first tab that is signed in."""
        async with self._launching:
            old = self._current
            is_fit = self._isolates_sites or not isolating
            if old and is_fit and old.connection.is_connected() and old.opened < TABS_PER_LAUNCH:
                return old
            self._current = None
            self._isolates_sites |= isolating
            if old and not (old.tabs and old.connection.is_connected()):
                await self._discard(old)
            launch = self._current = await self._launch()
            self._launches.add(launch)
            return launch

    async def _launch(self) -> Launch:
        switches = crawling_switches(self._spki, isolates=self._isolates_sites)
        launch = await Launch.start(self._choice, switches, self._dead_end_proxy)
        self.user_agent = f"{self._settings.user_agent or launch.user_agent} {self._settings.agent_suffix}"
        return launch

    async def _discard(self, launch: Launch) -> None:
        if self._current is launch:
            self._current = None
        if launch in self._launches:
            await launch.end()
            self._launches.discard(launch)
