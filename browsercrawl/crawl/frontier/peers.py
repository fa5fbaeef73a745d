"""What a crawl needs when it is one of several that run side by side, as the jobs of a snapshot do."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any

from ..store.writer import Writer

UNUSED_SECONDS = 0.2  # a slot that no page has taken by then goes back

Leave = Callable[[], None]


@dataclass(frozen=True)
class Peers:
    enter: Callable[[str], Awaitable[Leave]]  # waits until all the crawls together have room at an IP address
    witnesses: Sequence[str] = ()  # public URLs that answered lately, to tell dead sites from a dead network
    companion: Callable[[Writer], Coroutine[Any, Any, None]] | None = (
        None  # runs for as long as the crawl, unless it fails
    )


class SharedSlots:
    """Asks for one slot at an address at a time, so that the scheduler itself never has to wait."""

    def __init__(self, peers: Peers, tasks: asyncio.TaskGroup) -> None:
        self._enter = peers.enter
        self._tasks = tasks
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._spare: dict[str, tuple[Leave, asyncio.TimerHandle]] = {}

    def has(self, address: str, on_free: Callable[[], None]) -> bool:
        """Whether a slot is in hand. If not, `on_free` will say when one is."""
        if address not in self._spare and address not in self._asking:
            self._asking[address] = self._tasks.create_task(self._ask(address, on_free))
        return address in self._spare

    def take(self, address: str) -> Leave:
        leave, expiry = self._spare.pop(address)
        expiry.cancel()
        return leave

    def stop_asking(self) -> None:
        for task in self._asking.values():
            task.cancel()

    async def _ask(self, address: str, on_free: Callable[[], None]) -> None:
        leave = await self._enter(address)
        expiry = asyncio.get_running_loop().call_later(UNUSED_SECONDS, lambda: self.take(address)())
        self._spare[address] = leave, expiry
        del self._asking[address]
        on_free()
