"""A pool of reused tabs, each with a proxy port of its own. A tab prefers to stay with its seed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from ...browser.browser import Browser
from ...browser.tab import Tab
from ...network.proxy import Handler, Port, Proxy

MOST_OVERTAKINGS = 20  # how often a page may be passed over for one whose seed the tab already has


@dataclass(eq=False)
class _Slot:
    seed_id: int | None = None
    tab: Tab | None = None
    port: Port | None = None


@dataclass(eq=False)
class _Waiter:
    seed_id: int
    slot: "asyncio.Future[_Slot]"
    overtaken: int = 0


class TabPool:
    def __init__(self, browser: Browser, proxy: Proxy, size: int, *, spare: int = 0) -> None:
        """`size` tabs work at once. `spare` more stay open, since a new context costs about as much as a page."""
        self._browser = browser
        self._proxy = proxy
        self._idle = [_Slot() for _ in range(size + spare)]  # the longest unused first
        self._spare = spare
        self._waiters: list[_Waiter] = []

    def has_script_for(self, url: str) -> bool:
        return any(script.applies_to(url) for script in self._browser.scripts)

    @asynccontextmanager
    async def tab(
        self,
        seed_id: int,
        origins: list[dict[str, Any]],
        handler: Handler,
        *,
        signed_in: bool = False,
    ) -> AsyncIterator[Tab]:
        slot = await self._acquire(seed_id)
        try:
            if slot.seed_id != seed_id or not (slot.tab and slot.port and slot.tab.usable):
                await self._clear(slot)
                slot.port = await self._proxy.listen(None)
                slot.tab = await self._browser.open_tab(slot.port.url, origins=origins, signed_in=signed_in)
                slot.seed_id = seed_id
            slot.port.handler = handler
            yield slot.tab
            slot.port.handler = None
            if not slot.tab.usable:  # at once, because a runaway page would go on burning a core
                await self._clear(slot)
        except BaseException:
            # The browser's cache may now hold what the archive never got.
            slot.seed_id = None
            if slot.port:
                slot.port.handler = None
            raise
        finally:
            self._release(slot)

    async def _clear(self, slot: _Slot) -> None:
        tab, port = slot.tab, slot.port
        slot.seed_id = slot.tab = slot.port = None
        if port:
            port.close()
        if tab:
            await tab.close()

    async def _acquire(self, seed_id: int) -> _Slot:
        if len(self._idle) > self._spare:
            return self._take(seed_id)
        waiter = _Waiter(seed_id, asyncio.get_running_loop().create_future())
        self._waiters.append(waiter)
        try:
            return await waiter.slot
        except asyncio.CancelledError:
            if not waiter.slot.cancelled():
                self._release(waiter.slot.result())
            raise

    def _take(self, seed_id: int) -> _Slot:
        slot = max(self._idle, key=lambda slot: (slot.seed_id == seed_id, slot.seed_id is None))
        self._idle.remove(slot)
        return slot

    def _release(self, slot: _Slot) -> None:
        self._idle.append(slot)
        self._waiters = [waiter for waiter in self._waiters if not waiter.slot.done()]
        if not self._waiters:
            return
        chosen = oldest = self._waiters[0]
        if oldest.overtaken < MOST_OVERTAKINGS:
            at_hand = {each.seed_id for each in self._idle}
            chosen = next((waiter for waiter in self._waiters if waiter.seed_id in at_hand), oldest)
            oldest.overtaken += 1
        chosen.slot.set_result(self._take(chosen.seed_id))
