"""The DevTools targets of a tab: its page, and each frame that site isolation has put in another process.

Playwright offers a session for such a frame only once it runs, when its first scripts are past. So the page's session
attaches to it as it starts, and carries its messages.
"""

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Self

from playwright.async_api import CDPSession
from playwright.async_api import Error as PlaywrightError

from ..page_scripts import BINDING

Message = dict[str, Any]
Listener = Callable[["Target", str, Message], None]

GONE = "Runtime.executionContextsCleared"  # also stands for a target's end
_EVENTS = (
    *("Runtime.bindingCalled", "Runtime.executionContextDestroyed", GONE),
    *("Target.attachedToTarget", "Target.detachedFromTarget", "Target.receivedMessageFromTarget"),
)
_FRAMES = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False, "filter": [{"type": "iframe"}]}


class Target:
    def __init__(self, send: Callable[[str, Message | None], Awaitable[Message]], listener: Listener) -> None:
        self.send = send
        self._listener = listener
        self._tunnels: dict[str, _Tunnel] = {}

    @classmethod
    def of_page(cls, session: CDPSession, listener: Listener) -> Self:
        self = cls(session.send, listener)
        for event in _EVENTS:
            session.on(event, lambda parameters, event=event: self.receive(event, parameters))
        return self

    def __iter__(self) -> Iterator["Target"]:
        """Itself and all below it."""
        yield self
        for tunnel in list(self._tunnels.values()):
            yield from tunnel.target

    async def prepare(self) -> None:
        await asyncio.gather(
            self.send("Runtime.enable", None),
            self.send("Runtime.addBinding", {"name": BINDING}),
            self.send("Target.setAutoAttach", _FRAMES),
        )

    def receive(self, event: str, parameters: Message) -> None:
        name = parameters.get("sessionId", "")
        if event == "Target.attachedToTarget":
            self._tunnels[name] = _Tunnel(self, name, self._listener)
        elif event == "Target.receivedMessageFromTarget" and name in self._tunnels:
            self._tunnels[name].receive(json.loads(parameters["message"]))
        elif event == "Target.detachedFromTarget" and name in self._tunnels:
            self._tunnels.pop(name).close()
        else:
            self._listener(self, event, parameters)

    def end(self) -> None:
        while self._tunnels:
            self._tunnels.popitem()[1].close()
        self._listener(self, GONE, {})


class _Tunnel:
    """A frame's session inside that of its parent."""

    def __init__(self, parent: Target, name: str, listener: Listener) -> None:
        self.target = Target(self._send, listener)
        self._parent = parent
        self._name = name
        self._numbers = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Message]] = {}
        self._is_open = True
        self._starting = asyncio.ensure_future(self._start())  # ends with the tunnel, or with the page's session

    def receive(self, message: Message) -> None:
        if message.get("method") == "Inspector.targetCrashed":
            self.close()
        elif "method" in message:
            self.target.receive(message["method"], message.get("params", {}))
        elif (answer := self._answers.get(message["id"])) and not answer.done():
            answer.set_result(message)

    def close(self) -> None:
        self._is_open = False
        for number in list(self._answers):
            self.receive({"id": number, "error": {"message": "the frame is gone"}})
        self.target.end()

    async def _start(self) -> None:
        await asyncio.gather(self.target.prepare(), return_exceptions=True)
        await asyncio.gather(self._send("Runtime.runIfWaitingForDebugger", None), return_exceptions=True)

    async def _send(self, method: str, parameters: Message | None) -> Message:
        if not self._is_open:
            raise PlaywrightError("the frame is gone")
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        text = json.dumps({"id": number, "method": method, "params": parameters or {}})
        try:
            await self._parent.send("Target.sendMessageToTarget", {"sessionId": self._name, "message": text})
            message = await answer
        finally:
            del self._answers[number]
        if "error" in message:
            raise PlaywrightError(message["error"]["message"])
        result: Message = message["result"]
        return result
