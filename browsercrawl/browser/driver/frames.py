"""The line to a tab's frames. Every call has a deadline.

It speaks the DevTools protocol through Playwright, whose own `evaluate` relies on built-ins that pages replace.
"""

import asyncio
import contextlib
import json
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from playwright.async_api import CDPSession, Page
from playwright.async_api import Error as PlaywrightError

from ..page_scripts import command, frame_script
from .targets import GONE, Target
from .targets import Message as Message


class TabLost(Exception):
    """The tab, or all of Chromium, crashed or stopped answering."""


class ScriptLoop(Exception):
    """The page's scripts do not give way."""


# Playwright reports a dead driver with a bare Exception, so nothing narrower covers a call into it.
BROWSER_FAULTS = (Exception,)


async def attempt(call: Awaitable[object], seconds: float) -> bool:
    """Whether a call whose failure changes nothing came back in time."""
    try:
        await asyncio.wait_for(call, seconds)
    except TimeoutError:
        return False
    except BROWSER_FAULTS:
        pass
    return True


@dataclass(eq=False)
class Frame:
    """One document in one frame."""

    target: Target
    context: int
    url: str
    is_top: bool
    stirred: bool = True  # something happened since its last report
    gone: bool = False
    calls: set[asyncio.Task[Message]] = field(default_factory=set)


class Frames:
    def __init__(self, page: Page, session: CDPSession) -> None:
        self.page = page
        self.top: Frame | None = None
        self.parsed = asyncio.Event()
        self.patience = 15.0  # for one call
        self.on_message: Callable[[Frame, Message], None] = lambda frame, message: None
        self._target = Target.of_page(session, self._note)
        self._frames: dict[tuple[Target, int], Frame] = {}
        self._lost: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    @classmethod
    async def attach(cls, page: Page) -> Self:
        session = await page.context.new_cdp_session(page)
        self = cls(page, session)
        page.on("crash", lambda _: self._lose("the tab crashed"))
        page.on("close", lambda _: self._lose("the browser closed"))
        page.on("popup", self._close_popup)
        await asyncio.gather(self._target.prepare(), page.add_init_script(frame_script()))
        return self

    def __iter__(self) -> Iterator[Frame]:
        return iter(list(self._frames.values()))

    @property
    def is_lost(self) -> bool:
        return self._lost.done()

    async def send(
        self, method: str, parameters: Message | None = None, *, patience: float | None = None, to: Target | None = None
    ) -> Message:
        """Raises PlaywrightError if the browser refuses the call."""
        call = asyncio.ensure_future((to or self._target).send(method, parameters))
        call.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody may be left to look
        try:
            await asyncio.wait((call, self._lost), timeout=patience or self.patience, return_when="FIRST_COMPLETED")
            if self.is_lost:
                raise TabLost(self._lost.result())
            if not call.done():
                raise ScriptLoop
            error = call.exception()
            if error and (not isinstance(error, PlaywrightError) or "has been closed" in str(error)):
                self._lose("the browser closed")
                raise TabLost(self._lost.result())
            return call.result()
        finally:
            call.cancel()

    async def evaluate(self, frame: Frame, expression: str, *, patience: float | None = None) -> Message | None:
        """The protocol's answer, or None if the document went away."""
        if frame.gone:
            return None
        parameters = {"expression": expression, "contextId": frame.context, "awaitPromise": True, "silent": True}
        call = asyncio.ensure_future(self.send("Runtime.evaluate", parameters, patience=patience, to=frame.target))
        frame.calls.add(call)
        try:
            return await call
        except PlaywrightError:
            self._forget(frame.target, frame.context)
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if not frame.gone or (task and task.cancelling()):
                raise
        finally:
            frame.calls.discard(call)
        return None

    async def ask(self, frame: Frame, name: str, **options: Any) -> Any:
        """Run one of the commands in `scripts/commands.js`. None if the frame is gone or broke our script."""
        answer = await self.evaluate(frame, command(name, options))
        if answer is None:
            return None
        if problem := answer.get("exceptionDetails"):
            self.on_message(frame, {"kind": "broken", "problem": describe_exception(problem)})
            return None
        return json.loads(answer["result"].get("value", "null"))

    async def resources(self) -> list[Message]:
        """The scripts, styles, images and fonts that the frames have asked for, without those that failed."""
        trees = []
        for target in self._target:
            with contextlib.suppress(PlaywrightError):
                trees.append((await self.send("Page.getResourceTree", to=target))["frameTree"])
        for tree in trees:
            trees += tree.get("childFrames", ())
        resources = (resource for tree in trees for resource in tree["resources"])
        return [resource for resource in resources if not (resource.get("failed") or resource.get("canceled"))]

    async def interrupt(self) -> None:
        """Stop the script that is running."""
        for target in self._target:
            with contextlib.suppress(PlaywrightError, ScriptLoop):
                await self.send("Runtime.terminateExecution", patience=1, to=target)

    async def halt_scripts(self) -> None:
        """Stop the running script, and keep the page from starting another. Our commands still run."""
        halting = asyncio.ensure_future(self._disable_scripts())
        try:
            while not halting.done():
                await self.interrupt()
                await asyncio.wait([halting], timeout=0.2)
            halting.result()
        finally:
            halting.cancel()

    async def _disable_scripts(self) -> None:
        for target in self._target:
            with contextlib.suppress(PlaywrightError):
                await self.send("Emulation.setScriptExecutionDisabled", {"value": True}, to=target)

    async def next_top(self, previous: Frame | None) -> Frame:
        """The top document after a navigation, preferably once it is parsed."""
        for _ in range(int(self.patience)):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self.parsed.wait()
            self.parsed.clear()
            if self.is_lost:
                raise TabLost(self._lost.result())
            if self.top and self.top is not previous and self.top.url != "about:blank":
                return self.top
        raise TabLost("the tab did not show the page")

    def _note(self, target: Target, event: str, parameters: Message) -> None:
        if event == "Runtime.bindingCalled":
            self._receive(target, parameters["executionContextId"], json.loads(parameters["payload"]))
        elif event == "Runtime.executionContextDestroyed":
            self._forget(target, parameters["executionContextId"])
        elif event == GONE:
            self._forget(target, *(frame.context for frame in self if frame.target is target))

    def _receive(self, target: Target, context: int, message: Message) -> None:
        if message["kind"] == "hello":
            self._forget(target, context)
            self._frames[target, context] = Frame(target, context, message["url"], message["isTop"])
            if message["isTop"]:
                self.top = self._frames[target, context]
        if not (frame := self._frames.get((target, context))):
            return
        if message["kind"] == "stirred":
            frame.stirred = True
        elif message["kind"] == "parsed":
            self.parsed.set()
        else:
            self.on_message(frame, message)

    def _forget(self, target: Target, *contexts: int) -> None:
        for context in contexts:
            if frame := self._frames.pop((target, context), None):
                frame.gone = True
                for call in frame.calls:  # a promise in a removed frame never settles
                    call.cancel()

    def _lose(self, reason: str) -> None:
        if not self.is_lost:
            self._lost.set_result(reason)

    async def _close_popup(self, popup: Page) -> None:
        await attempt(popup.close(), 5)


def describe_exception(details: Message) -> str:
    thrown = details.get("exception", {})
    return str(thrown.get("description") or thrown.get("value") or details["text"]).partition("\n")[0][:200]
