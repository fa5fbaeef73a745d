"""Tabs of a bare browser, each with the replay open at a port of its own. They can reach nothing else."""

import asyncio
import re
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame, Page
from playwright.async_api import Request as BrowserRequest

from ..browser.driver.choice import ChromiumChoice
from ..browser.driver.chromium import crawling_switches
from ..browser.driver.frames import attempt
from ..browser.driver.launch import CLOSE_TIMEOUT, Launch
from ..model.third_parties import third_party_of
from ..profile.profile import Profile
from ..replay.catalogue import Catalogue
from ..replay.loads import Loads
from ..replay.pywb import ADDRESS, Pywb, running_pywb
from ..replay.server import Answered, ReplayServer

BANNER_HEIGHT = 90  # pixels that pywb takes from the window
QUIET_SECONDS = 0.25  # without a request, after which a page is at rest
LONGEST_REST = 20  # seconds. A page that polls never comes to rest
MOST_OPENINGS = 200  # of one browser context, which never gives all its memory back
MOST_REQUESTS = 100_000  # that one page is held to account for
_READER = (files(__package__) / "reader.js").read_text("utf-8").rstrip().removesuffix(";")
_IN_REPLAY = re.compile(r"http://127\.0\.0\.1:\d+/\w+/\d*(?:[a-z]+_)?/?(?=https?:)")
_EMPTY_THE_FRAME = "new Promise((onload) => Object.assign(replay_iframe, {onload, src: 'about:blank'})).then(() => 0)"
# The service worker keeps its own settings in a database, and gives a page's the prefix wb-.
_CLEAR_STORAGE = """async () => {
  localStorage.clear();
  sessionStorage.clear();
  for (const { name } of await indexedDB.databases()) if (name.startsWith("wb-")) indexedDB.deleteDatabase(name);
  for (const name of await caches.keys()) await caches.delete(name);
}"""
_HAS_PAGE = "replay_iframe.contentWindow.location.href != 'about:blank' && replay_iframe.contentDocument.body"


class NotOpened(Exception):
    """The replay tool did not show the page. The message says why."""


def live_url(address: str) -> str:
    """Without the replay's prefix."""
    return _IN_REPLAY.sub("", address, count=1)


class ReplayTab:
    def __init__(self, page: Page, server: ReplayServer) -> None:
        self.answered: list[Answered] = []  # since the page was opened
        self.openings = 0
        self._page = page
        self._server = server
        self._open_requests: set[BrowserRequest] = set()
        self._last_request = time.monotonic()
        self._frame: Frame | None = None
        page.set_default_timeout(0)  # the caller bounds a page's time as a whole
        page.on("request", self._begin)
        page.on("requestfinished", self._end)
        page.on("requestfailed", self._end)
        server.on_answered = self._note

    @property
    def frame(self) -> Frame:
        """The replayed page."""
        assert self._frame
        return self._frame

    def frames(self, page_url: str | None = None) -> Iterator[Frame]:
        """The page and its frames. Given its URL, without those of advertisers and the like."""
        pending = [self.frame]
        while pending:
            frame = pending.pop()
            if (
                frame.url
                and not frame.is_detached()
                and not (page_url and third_party_of(live_url(frame.url), page_url))
            ):
                yield frame
                pending += frame.child_frames

    async def open(self, url: str, stamp: str, window: tuple[int, int], *, afresh: bool) -> None:
        """`afresh` clears cookies and storage. pywb's own frame is loaded once, and goes on as its timeline does."""
        page = self._page
        self.openings += 1
        if self._frame:
            await page.evaluate(_EMPTY_THE_FRAME)
        if self._frame and afresh:
            await page.evaluate(_CLEAR_STORAGE)
            await page.context.clear_cookies()
        await page.set_viewport_size({"width": window[0], "height": window[1] + BANNER_HEIGHT})
        self._server.loads, self.answered = Loads(), []
        self._open_requests.clear()
        if self._frame:
            await page.evaluate("([url, stamp]) => cframe.load_url(url, stamp)", [url, stamp])
        else:
            response = await page.goto(f"{self._server.url}{stamp}/{url}", wait_until="domcontentloaded")
            if not (element := await page.query_selector("#replay_iframe")):
                raise NotOpened(f"pywb answers with HTTP {response.status if response else 0}")
            self._frame = await element.content_frame()
        await page.wait_for_function(f"() => Boolean({_HAS_PAGE})", polling=50)
        await self.rest()

    async def rest(self, longest: float = LONGEST_REST, *, expecting: bool = True) -> None:
        """Wait until no request is open or has been made for a while, and the page's scripts have had their turn.

        Unless it is `expecting` a request, it waits only briefly for the first.
        """
        until = time.monotonic() + longest
        self._last_request = time.monotonic() - (0 if expecting else QUIET_SECONDS / 1.5)
        while time.monotonic() < until:
            await asyncio.sleep(0.05)
            if self.quiet_seconds >= QUIET_SECONDS:
                await self._page.evaluate("new Promise((resolve) => setTimeout(resolve))")
                if self.quiet_seconds >= QUIET_SECONDS:
                    return

    @property
    def quiet_seconds(self) -> float:
        self._open_requests = {each for each in self._open_requests if not each.frame.is_detached()}
        return 0 if self._open_requests else time.monotonic() - self._last_request

    async def ask(self, frame: Frame, command: str, argument: object = None) -> Any:
        """Run a command of `reader.js`. None if the frame went to another page meanwhile."""
        try:
            return await frame.evaluate(_READER, [command, argument])
        except PlaywrightError as error:
            if self._page.is_closed() or "crashed" in error.message:
                raise
            return None

    def _note(self, answered: Answered) -> None:
        if len(self.answered) < MOST_REQUESTS:
            self.answered.append(answered)

    def _begin(self, request: BrowserRequest) -> None:
        # A player keeps its request open for as long as it likes.
        if request.resource_type != "media" and not third_party_of(live_url(request.url)):
            self._open_requests.add(request)

    def _end(self, request: BrowserRequest) -> None:
        if request in self._open_requests:
            self._open_requests.remove(request)
            self._last_request = time.monotonic()


class ReplayTabs:
    """Use as an async context manager. pywb and Chromium are started when the first tab is wanted."""

    def __init__(self, folder: Path, catalogue: Catalogue, profile: Profile, size: int) -> None:
        self._folder = folder
        self._catalogue = catalogue
        self._settings = profile.browser
        self._room = asyncio.Semaphore(size)
        self._starting = asyncio.Lock()
        self._idle: list[tuple[ReplayTab, AsyncExitStack]] = []
        self._stack = AsyncExitStack()
        self._pywb: Pywb | None = None
        self._launch: Launch | None = None

    async def __aenter__(self) -> Self:
        dead_end = self._stack.enter_context(socket.socket())  # a port of ours that never listens
        dead_end.bind((ADDRESS, 0))
        self._dead_end = f"http://{ADDRESS}:{dead_end.getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        async with self._stack:
            if self._launch:
                await self._launch.end()
            await asyncio.gather(*(parts.aclose() for _, parts in self._idle))

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[ReplayTab]:
        """One that fails, or whose page overruns, is not used again."""
        async with self._room:
            tab, parts = self._idle.pop() if self._idle else await self._new_tab()
            async with parts:
                yield tab
                if tab.openings < MOST_OPENINGS:
                    self._idle.append((tab, parts.pop_all()))

    async def _new_tab(self) -> tuple[ReplayTab, AsyncExitStack]:
        pywb, launch = await self._running()
        async with AsyncExitStack() as parts:
            server = parts.enter_context(ReplayServer(self._catalogue))
            parts.enter_context(server.serving(pywb))
            context = await launch.connection.new_context(
                proxy={"server": self._dead_end, "bypass": f"<-loopback>,{urlsplit(server.url).netloc}"},
                locale=self._settings.locale,
                accept_downloads=False,
            )
            parts.push_async_callback(lambda: attempt(context.close(), CLOSE_TIMEOUT))
            return ReplayTab(await context.new_page(), server), parts.pop_all()

    async def _running(self) -> tuple[Pywb, Launch]:
        async with self._starting:
            if not self._pywb:
                self._pywb = await asyncio.to_thread(self._stack.enter_context, running_pywb(self._folder))
            if self._launch and not self._launch.connection.is_connected():
                with suppress(PlaywrightError):
                    await self._launch.end()
                self._launch = None
            if not self._launch:
                choice = ChromiumChoice(self._settings.executable, sandbox=self._settings.sandbox)
                switches = crawling_switches("", paints=False, isolates=False)
                self._launch = await Launch.start(choice, switches, self._dead_end)
            return self._pywb, self._launch
