"""One Chromium with a Playwright driver of its own, so that whichever of them hangs, both can be ended."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import psutil
from playwright.async_api import Browser as Connection
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Playwright, async_playwright

from .chromium import is_sandbox_failure
from .confinement import confine, is_root
from .frames import attempt

log = logging.getLogger(__name__)

LAUNCH_TIMEOUT = 60
CLOSE_TIMEOUT = 2


class Launch:
    connection: Connection
    user_agent: str  # Chromium's own

    def __init__(self, executable: Path, *, sandbox: bool) -> None:
        self.opened = 0
        self.tabs: set[object] = set()
        self._confinement = confine(executable)
        self.has_sandbox = sandbox and not self._confinement.runs_as_root
        self._driver: Playwright | None = None
        self._processes: list[psutil.Process] = []  # Chromium's main one, and those above it up to the driver

    @classmethod
    async def start(cls, executable: Path, switches: Sequence[str], proxy_url: str, *, sandbox: bool) -> Self:
        self = cls(executable, sandbox=sandbox)
        try:
            async with asyncio.timeout(LAUNCH_TIMEOUT):
                await self._start(switches, proxy_url)
        except BaseException:
            await self.end()
            raise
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

    async def _start(self, switches: Sequence[str], proxy_url: str) -> None:
        driver = self._driver = await async_playwright().start()
        try:
            self.connection = await self._connect(driver, switches, proxy_url)
        except PlaywrightError as error:
            if not (self.has_sandbox and is_root() and is_sandbox_failure(error.message)):
                raise
            log.warning("This system does not allow Chromium's sandbox. It runs without, as an unprivileged user.")
            self.has_sandbox = False
            self.connection = await self._connect(driver, switches, proxy_url)
        session = await self.connection.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        main = psutil.Process(next(process["id"] for process in processes if process["type"] == "browser"))
        line = [main, *main.parents()]
        ids = [process.pid for process in line]
        self._processes = line[: ids.index(os.getpid())] if os.getpid() in ids else [main]
        self.user_agent = (await session.send("Browser.getVersion"))["userAgent"]

    async def _connect(self, driver: Playwright, switches: Sequence[str], proxy_url: str) -> Connection:
        return await driver.chromium.launch(
            executable_path=self._confinement.program,
            env=self._confinement.environment,
            args=switches,
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            chromium_sandbox=self.has_sandbox,
            handle_sigint=False,
        )
