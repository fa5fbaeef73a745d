"""One Chromium with a Playwright driver of its own, so that whichever of them hangs, both can be ended."""

import asyncio
import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import psutil
from playwright.async_api import Browser as Connection
from playwright.async_api import Playwright, async_playwright

from .choice import ChromiumChoice
from .confinement import confine
from .frames import BROWSER_FAULTS, attempt

LAUNCH_TIMEOUT = 60
CLOSE_TIMEOUT = 2


class Launch:
    connection: Connection
    user_agent: str  # Chromium's own

    def __init__(self, executable: Path, *, sandbox: bool) -> None:
        self.opened = 0
        self.tabs: set[object] = set()
        self._confinement = confine(executable)
        self._sandbox = sandbox and not self._confinement.runs_as_root
        self._driver: Playwright | None = None
        self._processes: list[psutil.Process] = []  # Chromium's main one, and those above it up to the driver

    @classmethod
    async def start(
        cls, choice: ChromiumChoice, switches: Sequence[str], proxy_url: str, *, windowed: bool = False
    ) -> Self:
        while True:
            self = cls(choice.executable, sandbox=choice.sandbox)
            try:
                async with asyncio.timeout(LAUNCH_TIMEOUT):
                    await self._start(switches, proxy_url, windowed)
            except BaseException as error:
                await self.end()
                if not isinstance(error, BROWSER_FAULTS):
                    raise
                choice.failed(str(error))
            else:
                choice.started()
                return self

    async def end(self) -> None:
        family = set(self._processes)
        for process in self._processes:
            with contextlib.suppress(psutil.Error):
                family.update(process.children(recursive=True))
        try:
            if self._processes:
                await attempt(self.connection.close(), CLOSE_TIMEOUT)
            if self._driver:
                await attempt(self._driver.stop(), CLOSE_TIMEOUT)
        finally:
            for process in family:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            self._confinement.remove()

    async def _start(self, switches: Sequence[str], proxy_url: str, windowed: bool) -> None:
        driver = self._driver = await async_playwright().start()
        self.connection = await driver.chromium.launch(
            executable_path=self._confinement.program,
            env=self._confinement.environment,
            args=switches,
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            chromium_sandbox=self._sandbox,
            headless=not windowed,
            handle_sigint=False,
        )
        session = await self.connection.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        main = psutil.Process(next(process["id"] for process in processes if process["type"] == "browser"))
        line = [main, *main.parents()]
        ids = [process.pid for process in line]
        self._processes = line[: ids.index(os.getpid())] if os.getpid() in ids else [main]
        self.user_agent = (await session.send("Browser.getVersion"))["userAgent"]
