"""How hard one host is pressed: so many connections, and a rate that is learnt from its refusals."""

import asyncio
import math
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from cachetools import LRUCache

from ..model.http import SLOW_DOWN_STATUSES

CONNECTIONS_A_PAGE = 6  # what a browser opens over HTTP/1.1
STUCK_AFTER = 5  # seconds in which all connections are taken and no answer comes
LOWEST_RATE = 0.1  # requests a second
HIGHEST_RATE = 200  # above it the host has recovered, and is no longer paced
REST_AFTER_CUT = 1  # second, in which the server's allowance refills
CUT = 0.7
CAREFUL_GROWTH = 1.01  # for each good answer, near the rate that was refused
BRISK_GROWTH = 1.1


class Pace:
    """A rate that falls at once and rises step by step, much as in TCP. Times are on any one clock."""

    def __init__(self) -> None:
        self.rate = math.inf
        self.next_start = -math.inf
        self._refused_rate = 0.0
        self._cut_at = -math.inf
        self._accepted: deque[float] = deque(maxlen=20)  # when the latest good requests started
        self._refused_paths: LRUCache[str, bool] = LRUCache(100)

    def start(self, now: float) -> None:
        self.next_start = now + 1 / self.rate

    def accept(self, path: str, started: float) -> None:
        self._accepted.append(started)
        self._refused_paths.pop(path, None)
        if started >= self._cut_at:
            self.rate *= CAREFUL_GROWTH if self.rate < 1.5 * self._refused_rate else BRISK_GROWTH
            if self.rate > HIGHEST_RATE:
                self.rate, self._refused_rate = math.inf, 0

    def refuse(self, path: str, started: float, now: float) -> None:
        """Some refusals say nothing of the rate: those sent before the last cut, of a broken path, or in an outage."""
        is_broken = path in self._refused_paths
        self._refused_paths[path] = True
        if started < self._cut_at or is_broken or not self._accepted or max(self._accepted) < self._cut_at:
            return
        borne = min(self.rate, len(self._accepted) / max(1, now - min(self._accepted)))
        if self.rate < math.inf:  # one refusal may be chance
            self._refused_rate = borne
        self.rate, self._cut_at = max(LOWEST_RATE, CUT * borne), now
        self.next_start = now + max(REST_AFTER_CUT, 1 / self.rate)


@dataclass(eq=False, slots=True)
class Permit:
    """One request's place, from before it is sent until its body ends."""

    origin: str
    path: str
    is_download: bool = False
    distance: float = 0  # seconds before the next permit that has one too
    started: float = 0
    granted: asyncio.Event = field(default_factory=asyncio.Event)


class Throttle:
    """Permits are granted in order. Downloads get half of the connections at most, so that they hold up no page."""

    def __init__(self, connections: int) -> None:
        self._connections = connections
        self._loop = asyncio.get_running_loop()
        self._pace = Pace()
        self._multiplexed: set[str] = set()  # origins where all requests share one connection
        self._waiting: dict[Permit, None] = {}
        self._connected: set[Permit] = set()
        self._spaced_until = -math.inf
        self._answered_at = -math.inf
        self._alarm: asyncio.TimerHandle | None = None

    def ask(self, permit: Permit) -> None:
        self._waiting[permit] = None
        self._grant()

    async def wait(self, permit: Permit, *, unless_stuck: bool = False) -> bool:
        """Whether the permit was granted."""
        while not permit.granted.is_set():
            if unless_stuck and self._is_stuck():
                return False
            with suppress(TimeoutError):
                async with asyncio.timeout(STUCK_AFTER / 4 if unless_stuck else None):
                    await permit.granted.wait()
        return True

    def end(self, permit: Permit) -> None:
        """Give up a permit, whether or not it was granted."""
        self._waiting.pop(permit, None)
        self._connected.discard(permit)
        self._grant()

    def note_answer(self, permit: Permit, status: int, *, multiplexed: bool) -> None:
        self._answered_at = self._loop.time()
        if status in SLOW_DOWN_STATUSES:
            self._pace.refuse(permit.path, permit.started, self._loop.time())
        else:
            self._pace.accept(permit.path, permit.started)
        if multiplexed:
            self._multiplexed.add(permit.origin)
            self._connected.discard(permit)
        else:
            self._multiplexed.discard(permit.origin)
        self._grant()

    def pause(self, seconds: float) -> None:
        self._pace.next_start = max(self._pace.next_start, self._loop.time() + seconds)

    def _grant(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        now, wake = self._loop.time(), math.inf
        for permit in list(self._waiting):
            if not self._has_room(permit):
                continue
            if now < (start := max(self._pace.next_start, self._spaced_until if permit.distance else now)):
                wake = min(wake, start)
                continue
            del self._waiting[permit]
            if permit.origin not in self._multiplexed:
                self._connected.add(permit)
            if permit.distance:
                self._spaced_until = now + permit.distance
            self._pace.start(now)
            permit.started = now
            permit.granted.set()
        if wake < math.inf:
            self._alarm = self._loop.call_at(wake, self._grant)

    def _is_stuck(self) -> bool:
        if len(self._connected) < self._connections:
            return False
        oldest = min(permit.started for permit in self._connected)
        return self._loop.time() - max(self._answered_at, oldest) > STUCK_AFTER

    def _has_room(self, permit: Permit) -> bool:
        if permit.origin in self._multiplexed:
            return True
        if len(self._connected) >= self._connections:
            return False
        return not permit.is_download or 2 * sum(other.is_download for other in self._connected) < self._connections
