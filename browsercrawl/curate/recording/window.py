"""The visible Chromium in which a person browses. All that it asks for goes to the recording proxy."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol, cast

from playwright.async_api import BrowserContext, Page, Route
from playwright.async_api import Error as PlaywrightError

from ...browser.driver.choice import ChromiumChoice
from ...browser.driver.chromium import SHELLS, crawling_switches
from ...browser.driver.launch import Launch
from ...browser.settings import BrowserSettings
from ...model.errors import CannotContinue
from ...model.page import Cookie, RenderedDom
from ...profile.auth import Credentials

_NOT_FOR_A_PERSON = ("--block-new-web-contents", "--disable-smooth-scrolling", "--js-flags")
SCREENSHOT_SECONDS = 5


class Observer(Protocol):
    def note_request(self, url: str, tab_url: str | None) -> None:
        """Just before it reaches the proxy. With no `tab_url`, it loads a tab's own page."""

    def note_password(self, field: str, value: str) -> None: ...

    async def note_shown(self, dom: RenderedDom, screenshot: bytes | None) -> None: ...


def choose_chromium(settings: BrowserSettings) -> ChromiumChoice:
    """A profile's headless shell is passed over, since it has no window."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise CannotContinue(
            "Recording needs a screen, and this session has none. Connect with `ssh -X` or a remote desktop, "
            "or copy the profile and the collection to a desktop and record there."
        )
    is_shell = settings.executable and Path(settings.executable).name in SHELLS
    return ChromiumChoice(None if is_shell else settings.executable, sandbox=settings.sandbox, windowed=True)


class Window:
    def __init__(self, launch: Launch, settings: BrowserSettings) -> None:
        self._launch = launch
        self._settings = settings
        self.user_agent = f"{settings.user_agent or launch.user_agent} {settings.agent_suffix}"

    async def browse(self, url: str, proxy_url: str, login: Credentials, observer: Observer) -> None:
        """Returns when the person has closed the last tab."""
        closed = asyncio.Event()
        context = await self._launch.connection.new_context(
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            no_viewport=True,
            locale=self._settings.locale,
            user_agent=self.user_agent,
            service_workers="block",  # one would answer from its cache, where the archive cannot see it
            storage_state=cast(Any, {"cookies": _as_saved(login.cookies), "origins": login.origins}),
        )

        def watch(page: Page) -> None:
            page.on("close", lambda _: None if context.pages else closed.set())
            page.on("dialog", lambda _: None)  # with a listener, Playwright leaves it to the person

        context.on("page", watch)
        context.on("close", lambda _: closed.set())
        await _observe(context, observer)
        with suppress(PlaywrightError):  # the window shows what went wrong
            await (await context.new_page()).goto(url, wait_until="commit", timeout=0)
        await closed.wait()


@asynccontextmanager
async def open_window(
    chromium: ChromiumChoice, settings: BrowserSettings, dead_end: str, spki: str
) -> AsyncIterator[Window]:
    """What Chromium asks for on its own account goes to `dead_end`."""
    switches = [each for each in crawling_switches(spki, isolates=True) if not each.startswith(_NOT_FOR_A_PERSON)]
    launch = await Launch.start(chromium, switches, dead_end, windowed=True)
    try:
        yield Window(launch, settings)
    finally:
        await launch.end()


async def _observe(context: BrowserContext, observer: Observer) -> None:
    """Routing holds each request until the observer has heard of it, and of any password that was typed before."""

    async def pass_on(route: Route) -> None:
        request = route.request
        try:
            is_own_page = request.is_navigation_request() and not request.frame.parent_frame
            observer.note_request(request.url, None if is_own_page else request.frame.page.url)
        except PlaywrightError:  # a new tab's first request has no frame yet
            observer.note_request(request.url, None if request.is_navigation_request() else "")
        with suppress(PlaywrightError):
            await route.continue_()

    async def receive(source: dict[str, Any], message: Any) -> None:
        page: Page = source["page"]
        match message:
            case {"field": str(field), "password": str(value)} if value:
                observer.note_password(field, value)
            case {"base": str(base), "html": str(html), "isSettled": is_settled} if source["frame"] is page.main_frame:
                dom, screenshot = RenderedDom(page.url, base, html, is_main=True), None
                with suppress(PlaywrightError):
                    if is_settled:
                        screenshot = await page.screenshot(type="jpeg", quality=80, timeout=SCREENSHOT_SECONDS * 1000)
                await observer.note_shown(dom, screenshot if page.url == dom.url else None)

    await context.expose_binding("__browsercrawlReport", receive)
    await context.add_init_script(files(__package__).joinpath("watcher.js").read_text(encoding="utf-8"))
    await context.route("**/*", pass_on)


def _as_saved(cookies: Sequence[Cookie]) -> list[dict[str, object]]:
    return [
        {"name": each.name, "value": each.value, "domain": each.domain, "path": each.path, "expires": each.expires}
        | {"secure": each.secure, "httpOnly": each.http_only, "sameSite": each.same_site or "Lax"}
        | ({"partitionKey": each.partition} if each.partition else {})
        for each in cookies
    ]
