"""Which origins have stopped giving good answers, and since when."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache, TTLCache

from ...model.reasons import Code
from ...model.urls import origin_of
from ...network.client import Client
from ...network.failures import Cause
from ...network.guard import Reach
from ..protocol import Miss

log = logging.getLogger(__name__)
MANY_FAILURES = 8  # in a row; then, after each of these spans of seconds:
NO_RETRIES_AFTER = 30
GIVEN_UP_AFTER = 3600
GIVEN_UP_AFTER_AT_THE_END = 60
_NO_CONNECTION = (Cause.DNS, Cause.REFUSED, Cause.UNREACHABLE)
_MAYBE_NO_CONNECTION = (Cause.TIMEOUT, Cause.RESET, Cause.PROXY)


@dataclass(slots=True)
class _Streak:
    since: float
    failures: int = 0


class HostHealth:
    def __init__(self, client: Client, is_archived: Callable[[str], bool]) -> None:
        self._is_archived = is_archived
        self._client = client
        self._now = asyncio.get_running_loop().time
        self._heard: LRUCache[str, bool] = LRUCache(10_000)
        self._streaks: LRUCache[str, _Streak] = LRUCache(10_000)
        self._gone_since: LRUCache[str, float] = LRUCache(10_000)
        self._given_up: TTLCache[str, Miss] = TTLCache(10_000, 60)  # links that are found later get a try

    def answered(self, url: str) -> None:
        origin = origin_of(url)
        self._heard[origin] = True
        for memory in self._streaks, self._gone_since, self._given_up:
            memory.pop(origin, None)

    def failed(self, url: str, miss: Miss, *, at_the_end: bool) -> None:
        origin = origin_of(url)
        self._streaks.setdefault(origin, _Streak(self._now())).failures += 1
        if self._has_failed_for(origin, GIVEN_UP_AFTER_AT_THE_END if at_the_end else GIVEN_UP_AFTER):
            self.give_up(url, miss)

    def give_up(self, url: str, miss: Miss) -> None:
        if (origin := origin_of(url)) not in self._given_up:
            log.info("Giving up %s for now: %s", origin, miss.reason)
            self._given_up[origin] = Miss.failed(Code.SERVER_GIVEN_UP, miss.reason, passing=True)

    def start_afresh(self) -> None:
        """For the last round of tries, or after an outage. An origin that is still gone is not waited for twice."""
        self._streaks.clear()
        self._given_up.clear()

    def refusal(self, url: str) -> Miss | None:
        return self._given_up.get(origin_of(url)) if self._given_up else None

    def keeps_failing(self, url: str) -> bool:
        return self._has_failed_for(origin_of(url), NO_RETRIES_AFTER)

    def was_heard(self, url: str) -> bool:
        """In this run, or before an interruption."""
        return origin_of(url) in self._heard or self._is_archived(f"{origin_of(url)}/robots.txt")

    async def gone_for(self, url: str, reach: Reach, miss: Miss, noticed: float) -> float | None:
        """For how many seconds the origin has taken no connection at all, or None if it takes them."""
        if miss.network not in _NO_CONNECTION and (
            miss.network not in _MAYBE_NO_CONNECTION or await self._client.knock(url, reach)
        ):
            return None
        origin = origin_of(url)
        if origin not in self._gone_since and self.was_heard(url):
            log.warning("%s has stopped answering. Waiting for it.", origin)
        return self._now() - self._gone_since.setdefault(origin, noticed)

    def _has_failed_for(self, origin: str, seconds: float) -> bool:
        streak = self._streaks.get(origin)
        return streak is not None and streak.failures >= MANY_FAILURES and self._now() - streak.since > seconds
