"""What a tab and the proxy port behind it know of each other."""

import asyncio
import hashlib
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from .http import Request, Response, header
from .policy import Policy, Trigger
from .third_parties import third_party_of

MOST_STANDSTILL = 20  # times a visit's own limit, since a page may never stop asking


class PageClock:
    """A visit's seconds. It stands still while politeness holds up a request that the page is waiting for."""

    def __init__(self) -> None:
        self._held: set[Transfer] = set()
        self._read_at = time.monotonic()
        self._stood = 0.0
        self._most_stood = math.inf

    def __call__(self) -> float:
        now = time.monotonic()
        if any(transfer.stops_clock and not transfer.is_background for transfer in self._held):
            self._stood = min(self._most_stood, self._stood + now - self._read_at)
        self._read_at = now
        return now - self._stood

    @contextmanager
    def holding(self, transfer: "Transfer") -> Iterator[None]:
        self()
        self._held.add(transfer)
        try:
            yield
        finally:
            self()
            self._held.discard(transfer)

    @asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[None]:
        """Like `asyncio.timeout`, by this clock."""
        loop, end = asyncio.get_running_loop(), self() + seconds
        self._most_stood = MOST_STANDSTILL * seconds
        alarm: asyncio.TimerHandle

        def check() -> None:
            nonlocal alarm
            if (left := end - self()) > 0:
                alarm = loop.call_later(max(left, 0.05), check)
            else:
                deadline.reschedule(0)

        async with asyncio.timeout(None) as deadline:
            alarm = loop.call_later(seconds, check)
            try:
                yield
            finally:
                alarm.cancel()


@dataclass(eq=False, slots=True)
class Transfer:
    """A request of the tab that the proxy has not finished answering."""

    request: Request
    clock: PageClock
    started: float
    trigger: Trigger = Trigger.PAGE  # once the policy has admitted it
    rule: str = ""  # that admitted it
    response: Response | None = None  # once its head has arrived
    received: int = 0  # bytes of its body
    # Set by the tab's side, on evidence that its answers change nothing on the page. It then ends with the page,
    # and its failure is no gap. Any other transfer may finish at the proxy after the tab is released.
    is_background: bool = False
    stops_clock: bool = True  # not for a poll, a beacon or a player's request
    _wait: asyncio.Timeout | None = None
    _digest: "hashlib._Hash" = field(default_factory=hashlib.sha256)

    @property
    def digest(self) -> str:
        """Of the body so far."""
        return f"sha256:{self._digest.hexdigest()}"

    def receive(self, chunk: bytes) -> None:
        self.received += len(chunk)
        self._digest.update(chunk)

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
    """One visit's requests. The proxy's side reports them; the tab's side tells the policy what prompts them."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.clock = PageClock()
        self.open: set[Transfer] = set()
        self.begun: list[Transfer] = []  # since the waiter last cleared it, so that it misses no quick one
        self.transfers: list[Transfer] = []  # all so far
        self.requested: set[str] = set()  # every URL so far, refused ones too
        self.held_back = policy.held_back
        self.changed = asyncio.Event()  # set on each change; the waiter clears it
        self.admits: Callable[[str], bool] = lambda url: True  # whether the crawl would follow a link of this page
        self.returning = False  # the tab asks for its page again only to start afresh, so the same answer will do
        self.quiet_for: str | None = None  # the page, once it is being explored or opened again
        self._first_scripts: set[str] = set()  # asked for before that

    def is_hushed(self, request: Request) -> bool:
        """Whether to keep a request from a third party, which would count what the crawler does as a visitor's doing.

        The scripts that a visitor's page loads are let through, since the page's own may need them.
        """
        if not (self.quiet_for and third_party_of(request.url, self.quiet_for)):
            return False
        return request.url not in self._first_scripts

    def begin(self, request: Request) -> Transfer:
        transfer = Transfer(request, self.clock, self.clock())
        self.open.add(transfer)
        self.begun.append(transfer)
        self.transfers.append(transfer)
        self.requested.add(request.url)
        if not self.quiet_for and header(request.headers, "sec-fetch-dest") == "script":
            self._first_scripts.add(request.url)
        self.changed.set()
        return transfer

    def answer(self, transfer: Transfer, response: Response) -> None:
        transfer.response = response
        self.changed.set()

    def end(self, transfer: Transfer) -> None:
        self.open.discard(transfer)
        self.changed.set()
