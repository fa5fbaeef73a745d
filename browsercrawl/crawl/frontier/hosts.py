"""Whose turn it is: hosts take turns, each at its own pace, so that a slow one holds up no other."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from cachetools import LRUCache

from ...ledger.judgements import Key
from .peers import Peers, Places

HOSTS_AT_ONCE = 32  # more join only while none of these is ready, which keeps tabs with their seeds
LONGEST_PAUSE = 3600
LONGEST_GUESSED_PAUSE = 30


@dataclass(slots=True)
class Pace:
    next_start: float = 0  # for a page or file
    paused_until: float = 0  # for anything
    asked_until: float = 0  # the part of that which the host itself named, and which open pages heed too
    strikes: int = 0  # requests to slow down since the last good answer


@dataclass(eq=False, slots=True)
class Host:
    id: int
    name: str
    addresses: list[str] | None = None  # until it is resolved
    open: int = 0
    begun: bool = False  # it has had a page open
    busy: bool = False  # something is being looked up or written for it
    taken: set[Key] = field(default_factory=set)  # queued in the ledger, but at work or resting before a retry
    resting: int = 0
    failures: dict[Key, int] = field(default_factory=dict)
    alarm: asyncio.TimerHandle | None = None

    @property
    def address(self) -> str | None:
        return self.addresses[0] if self.addresses else None


class HostQueues:
    """A host that `next` hands out comes round again only when it is offered."""

    def __init__(self, name_of: Callable[[int], str], per_address: int, peers: Peers | None = None) -> None:
        self._name_of = name_of
        self._per_address = per_address
        self._places = Places(peers, self.unpark) if peers else None
        self._loop = asyncio.get_running_loop()
        self.changed = asyncio.Event()
        self._active: dict[int, Host] = {}
        self._ready: OrderedDict[int, None] = OrderedDict()
        self._backlog: OrderedDict[int, None] = OrderedDict()
        self._paces: LRUCache[str, Pace] = LRUCache(50_000)
        self._open_at: Counter[str] = Counter()
        # By the address that is full; None waits for a page's room.
        self._parked: dict[str | None, OrderedDict[int, None]] = {}
        self._eased: set[str] = set()  # addresses that may have room again

    def __bool__(self) -> bool:
        return bool(self._active or self._backlog)

    def offer(self, host_ids: Iterable[int]) -> None:
        for host_id in host_ids:
            (self._ready if host_id in self._active else self._backlog)[host_id] = None
        self.changed.set()

    def next(self) -> Host | None:
        self._release_one_each()
        if self._backlog and (not self._ready or (len(self._active) < HOSTS_AT_ONCE)):
            host_id, _ = self._backlog.popitem(last=False)
            return self._active.setdefault(host_id, Host(host_id, self._name_of(host_id)))
        return self._active[self._ready.popitem(last=False)[0]] if self._ready else None

    def retire(self, host: Host) -> None:
        if host.alarm:
            host.alarm.cancel()
        del self._active[host.id]

    def offer_at(self, host: Host, when: float) -> None:
        if host.alarm:
            host.alarm.cancel()
        host.alarm = self._loop.call_at(when, self.offer, [host.id])

    def pace(self, name: str) -> Pace:
        return self._paces.setdefault(name, Pace())

    def slow_down(self, name: str, seconds: float | None) -> None:
        pace, now = self.pace(name), self._loop.time()
        pace.strikes += now >= pace.paused_until  # refusals of requests that were already under way count once
        pause = (
            min(LONGEST_GUESSED_PAUSE, 2 ** min(pace.strikes - 1, 10))
            if seconds is None
            else min(seconds, LONGEST_PAUSE)
        )
        self.pause(name, pause)
        if seconds is not None:
            pace.asked_until = max(pace.asked_until, now + pause)

    def pause(self, name: str, seconds: float) -> None:
        pace = self.pace(name)
        pace.paused_until = max(pace.paused_until, self._loop.time() + seconds)

    def asked_pause(self, name: str) -> float:
        """What is left of the host's Retry-After."""
        return max(0, self._paces[name].asked_until - self._loop.time()) if name in self._paces else 0

    def forgive(self) -> None:
        for pace in self._paces.values():
            pace.strikes = 0

    def address_is_full(self, host: Host) -> bool:
        return host.address is not None and self._is_full(host.address)

    def park(self, host: Host, address: str | None = None) -> None:
        parked = self._parked.setdefault(address, OrderedDict())
        parked[host.id] = None
        if address and host.begun:  # few at a time, which keeps tabs with their seeds
            parked.move_to_end(host.id, last=False)

    def unpark(self, address: str | None = None) -> None:
        if address:
            self._eased.add(address)
        self.offer(() if address else self._parked.pop(None, ()))

    def occupy(self, host: Host) -> Callable[[], None]:
        """Count a page as open. The function returned closes it, and may be called more than once."""
        address, is_open = host.address, True
        leave = self._places.take(address) if self._places and address else None
        host.open += 1
        host.begun = True
        if address:
            self._open_at[address] += 1

        def vacate() -> None:
            nonlocal is_open
            if is_open:
                is_open = False
                host.open -= 1
                if leave:
                    leave()
                self.offer([host.id])
                if address:
                    self._open_at[address] -= 1
                    if not self._open_at[address]:
                        del self._open_at[address]
                    self.unpark(address)

        return vacate

    def _is_full(self, address: str) -> bool:
        if self._open_at[address] >= self._per_address:
            return True
        return self._places is not None and not self._places.has(address)

    def _release_one_each(self) -> None:
        """Hundreds of hosts may wait at a shared server. Waking all for one place would cost more than a page."""
        for address in list(self._eased):
            if not (parked := self._parked.get(address)) or self._is_full(address):
                self._eased.remove(address)
                continue
            self.offer([parked.popitem(last=False)[0]])
            if not parked:
                del self._parked[address]
