"""Tabs of a bare browser, each with the replay open at a port of its own. They can reach nothing else."""

import asyncio
import re
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.resources import files
from typing import Any, Self
from urllib.parse import urljoin, urlsplit

from playwright.async_api import CDPSession, Frame, Page
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Request as BrowserRequest

from ..browser.driver.choice import ChromiumChoice
from ..browser.driver.chromium import crawling_switches
from ..browser.driver.frames import attempt
from ..browser.driver.launch import CLOSE_TIMEOUT, Launch
from ..browser.settings import Screen
from ..browser.window import set_screen
from ..model.third_parties import third_party_of
from ..profile.profile import Profile
from ..replay.catalogue import Catalogue
from ..replay.pywb import ADDRESS, COLLECTION, PAGE_SCRIPTS, Pywb
from ..replay.server import Answered
from .serving import FRAME_PATH, WatchedReplay

QUIET_SECONDS = 0.25  # without a request, after which a page is at rest
LONGEST_REST = 20  # seconds. A page that polls never comes to rest
MOST_OPENINGS = 200  # of one browser context, which never gives all its memory back
_READER = (files(__package__) / "reader.js").read_text("utf-8").rstrip().removesuffix(";")
_IN_REPLAY = re.compile(r"http://127\.0\.0\.1:\d+/\w+/\d*(?:[a-z]+_)?/?(?=https?:)")


def live_url(address: str) -> str:
    """Without the replay's prefix."""
    return _IN_REPLAY.sub("", address, count=1)


class ReplayTab:
    def __init__(self, page: Page, session: CDPSession, server: WatchedReplay) -> None:
        self.openings = 0
        self._page = page
        self._session = session
        self._window: tuple[int, int] | None = None
        self._server = server
        self._open_requests: set[BrowserRequest] = set()
        self._last_request = time.monotonic()
        self._frame: Frame | None = None
        page.set_default_timeout(0)  # the caller bounds a page's time as a whole
        page.on("request", self._begin)
        page.on("requestfinished", self._end)
        page.on("requestfailed", self._end)

    @property
    def answered(self) -> list[Answered]:
        """Since the page was opened."""
        return self._server.answered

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
        """`afresh` clears cookies and storage."""
        page = self._page
        self.openings += 1
        if self._frame:
            await page.evaluate("afresh => empty(afresh)", afresh)
        else:
            await page.goto(urljoin(self._server.url, FRAME_PATH))
            (self._frame,) = page.main_frame.child_frames
        if afresh:
            await page.context.clear_cookies()
        if window != self._window:
            self._window = window
            await set_screen(self._session, Screen(*window, pixel_ratio=1))  # pywb tells the page that it is 2
        self._server.start_afresh(stamp)
        self._open_requests.clear()
        wanted = {"url": url, "stamp": stamp, "collection": COLLECTION, "scripts": PAGE_SCRIPTS}
        await page.evaluate("wanted => show(wanted)", wanted)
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

    def _begin(self, request: BrowserRequest) -> None:
        self._server.note_if_kept(live_url(request.url), live_url(request.frame.url))
        # A player keeps its request open for as long as it likes.
        if request.resource_type != "media" and not third_party_of(live_url(request.url)):
            self._open_requests.add(request)

    def _end(self, request: BrowserRequest) -> None:
        if request in self._open_requests:
            self._open_requests.remove(request)
            self._last_request = time.monotonic()


class ReplayTabs:
    """Use as an async context manager. Chromium is started when the first tab is wanted."""

    def __init__(self, catalogue: Catalogue, profile: Profile, size: int) -> None:
        self._catalogue = catalogue
        self._settings = profile.browser
        self._room = asyncio.Semaphore(size)
        self._starting = asyncio.Lock()
        self._idle: list[tuple[ReplayTab, AsyncExitStack]] = []
        self._stack = AsyncExitStack()
        self._pywb = self._stack.enter_context(Pywb(catalogue))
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
        launch = await self._running()
        async with AsyncExitStack() as parts:
            server = parts.enter_context(WatchedReplay(self._catalogue, self._pywb))
            parts.enter_context(server.serving())
            context = await launch.connection.new_context(
                proxy={"server": self._dead_end, "bypass": f"<-loopback>,{urlsplit(server.url).netloc}"},
                locale=self._settings.locale,
                accept_downloads=False,
            )
            parts.push_async_callback(lambda: attempt(context.close(), CLOSE_TIMEOUT))
            page = await context.new_page()
            return ReplayTab(page, await context.new_cdp_session(page), server), parts.pop_all()

    async def _running(self) -> Launch:
        async with self._starting:
            if self._launch and not self._launch.connection.is_connected():
                with suppress(PlaywrightError):
                    await self._launch.end()
                self._launch = None
            if not self._launch:
                choice = ChromiumChoice(self._settings.executable, sandbox=self._settings.sandbox)
                switches = crawling_switches("", isolates=False)
                self._launch = await Launch.start(choice, switches, self._dead_end)
            return self._launch
