"""Whose turn it is. Each host has a queue for each lane, and they take turns, so that a slow one holds up no other."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from cachetools import LRUCache

from ...ledger.judgements import Key, Lane, QueueId
from ...profile.profile import Politeness
from .peers import Leave, SharedSlots

QUEUES_AT_ONCE = 32  # more hosts' pages join only while none of these is ready, which keeps tabs with their seeds
LONGEST_PAUSE = 3600
LONGEST_GUESSED_PAUSE = 30
# How many of a host's URLs may be open in each lane, for each of `pages_per_host`.
LANE_WIDTHS = {Lane.PAGE: 1, Lane.FILE: 1, Lane.MEDIA: 2, Lane.EMBED: 3}
_Address = tuple[str, Lane]


@dataclass(slots=True)
class Host:
    addresses: list[str] | None = None  # until it is resolved
    next_start: float = 0  # for a page or file
    last_lane: Lane | None = None  # of those two
    paused_until: float = 0  # for anything
    asked_until: float = 0  # the part of that which the host itself named, and which open pages heed too
    strikes: int = 0  # requests to slow down since the last good answer

    def start_for(self, lane: Lane) -> float:
        if lane in (Lane.EMBED, Lane.MEDIA):
            return self.paused_until
        # Pages and files share the delay. When both wait, the lane that did not go last wakes first.
        return max(self.paused_until, self.next_start + (0.002 if lane == self.last_lane else 0))


@dataclass(eq=False, slots=True)
class Queue:
    """What memory holds of a queue that is at work. Its rows are in the ledger."""

    id: QueueId
    host_name: str
    begun: bool = False  # it has had a URL open
    busy: bool = False  # something is being looked up or written for it
    taken: set[Key] = field(default_factory=set)  # still queued in the ledger, but at work or resting before a retry
    resting: int = 0
    failures: dict[Key, int] = field(default_factory=dict)
    alarm: asyncio.TimerHandle | None = None


@dataclass(frozen=True, slots=True)
class Slot:
    """One open URL's share of a lane."""

    queue: QueueId
    address: _Address | None
    leave: Leave | None = None  # gives up the slot that it has among the crawl's peers

    @property
    def counted_under(self) -> list[QueueId | _Address]:
        return [self.queue, self.address] if self.address else [self.queue]


class HostQueues:
    """A queue that `next` hands out comes round again only when it is offered."""

    def __init__(
        self, name_of: Callable[[int], str], politeness: Politeness, shared_slots: SharedSlots | None = None
    ) -> None:
        self._name_of = name_of
        self._politeness = politeness
        self._shared_slots = shared_slots
        self._loop = asyncio.get_running_loop()
        self.changed = asyncio.Event()
        self._active: dict[QueueId, Queue] = {}
        self._ready: dict[Lane, OrderedDict[QueueId, None]] = {lane: OrderedDict() for lane in Lane}
        self._backlog: OrderedDict[QueueId, None] = OrderedDict()  # of pages
        self._hosts: LRUCache[str, Host] = LRUCache(50_000)
        self._open: Counter[QueueId | _Address] = Counter()
        # By the address that is full; None waits for a page's room, or for embeds to catch up.
        self._parked: dict[_Address | None, OrderedDict[QueueId, None]] = {}
        self._eased: set[_Address] = set()  # addresses that may have room again

    def __bool__(self) -> bool:
        return bool(self._active or self._backlog or any(self._ready.values()))

    def offer(self, queue_ids: Iterable[QueueId]) -> None:
        for queue_id in queue_ids:
            is_newcomer = queue_id.lane == Lane.PAGE and queue_id not in self._active
            (self._backlog if is_newcomer else self._ready[queue_id.lane])[queue_id] = None
        self.changed.set()

    def next(self, lanes: Collection[Lane]) -> Queue | None:
        """Embeds come first, so that pages that have started are soon whole."""
        for lane in lanes:
            self._release_one_each(lane)
            waiting = self._ready[lane]
            if lane == Lane.PAGE and self._backlog and (not waiting or len(self._active) < QUEUES_AT_ONCE):
                waiting = self._backlog
            if waiting:
                queue_id, _ = waiting.popitem(last=False)
                if queue_id not in self._active:
                    self._active[queue_id] = Queue(queue_id, self._name_of(queue_id.host_id))
                return self._active[queue_id]
        return None

    def retire(self, queue: Queue) -> None:
        if queue.alarm:
            queue.alarm.cancel()
        del self._active[queue.id]

    def offer_at(self, queue: Queue, when: float) -> None:
        if queue.alarm:
            queue.alarm.cancel()
        queue.alarm = self._loop.call_at(when, self.offer, [queue.id])

    def host(self, name: str) -> Host:
        return self._hosts.setdefault(name, Host())

    def keep_distance(self, name: str, lane: Lane, delay: float) -> None:
        host = self.host(name)
        host.next_start, host.last_lane = self._loop.time() + delay, lane if delay else None

    def slow_down(self, name: str, seconds: float | None) -> None:
        host, now = self.host(name), self._loop.time()
        host.strikes += now >= host.paused_until  # refusals of requests that were already under way count once
        if seconds is None:
            self.pause(name, min(LONGEST_GUESSED_PAUSE, 2 ** min(host.strikes - 1, 10)))
        else:
            self.pause(name, pause := min(seconds, LONGEST_PAUSE))
            host.asked_until = max(host.asked_until, now + pause)

    def pause(self, name: str, seconds: float) -> None:
        host = self.host(name)
        host.paused_until = max(host.paused_until, self._loop.time() + seconds)

    def asked_pause(self, name: str) -> float:
        """What is left of the host's Retry-After."""
        return max(0, self._hosts[name].asked_until - self._loop.time()) if name in self._hosts else 0

    def forgive(self) -> None:
        for host in self._hosts.values():
            host.strikes = 0

    def width(self, lane: Lane) -> int:
        return LANE_WIDTHS[lane] * self._politeness.pages_per_host

    def open_in(self, queue_id: QueueId) -> int:
        return self._open[queue_id]

    def park(self, queue: Queue) -> None:
        self._parked.setdefault(None, OrderedDict())[queue.id] = None

    def unpark(self) -> None:
        self.offer(self._parked.pop(None, ()))

    def park_if_address_is_full(self, queue: Queue) -> bool:
        if not (address := self._address_of(queue)) or not self._is_full(address):
            return False
        parked = self._parked.setdefault(address, OrderedDict())
        parked[queue.id] = None
        if queue.begun:  # few at a time, which keeps tabs with their seeds
            parked.move_to_end(queue.id, last=False)
        return True

    def ease(self, address: _Address) -> None:
        self._eased.add(address)
        self.changed.set()

    def occupy(self, queue: Queue) -> Slot:
        queue.begun, address = True, self._address_of(queue)
        is_shared = address and queue.id.lane == Lane.PAGE
        leave = self._shared_slots.take(address[0]) if self._shared_slots and address and is_shared else None
        return self._fill(Slot(queue.id, address, leave))

    def move(self, slot: Slot, lane: Lane) -> Slot:
        self.vacate(slot)
        return self._fill(Slot(slot.queue._replace(lane=lane), slot.address and (slot.address[0], lane)))

    def vacate(self, slot: Slot) -> None:
        for key in slot.counted_under:
            self._open[key] -= 1
            if not self._open[key]:
                del self._open[key]
        if slot.leave:
            slot.leave()
        if slot.address:
            self.ease(slot.address)
        self.offer([slot.queue])

    def _fill(self, slot: Slot) -> Slot:
        self._open.update(slot.counted_under)
        return slot

    def _address_of(self, queue: Queue) -> _Address | None:
        addresses = self.host(queue.host_name).addresses
        return (addresses[0], queue.id.lane) if addresses else None

    def _is_full(self, address: _Address) -> bool:
        ip, lane = address
        if self._open[address] >= LANE_WIDTHS[lane] * self._politeness.pages_per_address:
            return True
        return (
            lane == Lane.PAGE
            and self._shared_slots is not None
            and not self._shared_slots.has(ip, lambda: self.ease(address))
        )

    def _release_one_each(self, lane: Lane) -> None:
        """Hundreds of hosts may wait at a shared server. Waking all for one slot would cost more than a page."""
        for address in [address for address in self._eased if address[1] == lane]:
            if not (parked := self._parked.get(address)) or self._is_full(address):
                self._eased.remove(address)
                continue
            self.offer([parked.popitem(last=False)[0]])
            if not parked:
                del self._parked[address]
