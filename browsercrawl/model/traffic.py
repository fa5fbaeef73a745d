"""What a tab and the proxy port behind it know of each other."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from .http import Request, Response
from .reasons import Reason


@dataclass(eq=False, slots=True)
class Transfer:
    """A request of the tab that the proxy has not finished answering."""

    request: Request
    started: float = field(default_factory=time.monotonic)
    response: Response | None = None  # once its head has arrived
    # Set by the tab's side, on evidence that its answers change nothing on the page. It then ends with the page,
    # and its failure is no gap. Any other transfer may finish at the proxy after the tab is released.
    is_background: bool = False
    _wait: asyncio.Timeout | None = None

    @asynccontextmanager
    async def droppable(self) -> AsyncIterator[None]:
        """The proxy's side waits for the answer's head in this block, which `drop` ends early."""
        try:
            async with asyncio.timeout(None) as wait:
                self._wait = wait
                yield
        except TimeoutError:
            if not wait.expired():
                raise
        finally:
            self._wait = None

    def drop(self) -> None:
        """Fail the request in the browser, as its own time limit would. Until then the page cannot finish loading."""
        if self._wait:
            self._wait.reschedule(0)
            self._wait = None


class Traffic:
    """One visit's requests. The proxy's side reports them; the tab's side says which may be sent."""

    def __init__(self) -> None:
        self.open: set[Transfer] = set()
        self.begun: list[Transfer] = []  # since the waiter last cleared it, so that it misses no quick one
        self.requested: set[str] = set()  # every URL so far, refused ones too
        self.held_back: list[tuple[Request, Reason]] = []  # by the page script, so that they never reached the proxy
        self.changed = asyncio.Event()  # set on each change; the waiter clears it
        self.posts_allowed = True  # false while the explorer tries a control that might change the site
        self.returning = False  # the tab asks for its page again only to start afresh, so the same answer will do

    def begin(self, request: Request) -> Transfer:
        transfer = Transfer(request)
        self.open.add(transfer)
        self.begun.append(transfer)
        self.requested.add(request.url)
        self.changed.set()
        return transfer

    def answer(self, transfer: Transfer, response: Response) -> None:
        transfer.response = response
        self.changed.set()

    def end(self, transfer: Transfer) -> None:
        self.open.discard(transfer)
        self.changed.set()
