"""Origins that have stopped giving good answers: waited for at first, and in the end given up."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from cachetools import LRUCache, TTLCache

from ...model.judgement import Outcome
from ...model.urls import origin_of
from ...network.client import Client
from ...network.failures import Cause
from ...network.guard import Reach
from ..protocol import Miss

log = logging.getLogger(__name__)
# An origin that takes no connection is waited for a second for each queued URL, within these bounds.
SHORTEST_WAIT, LONGEST_WAIT = 60, 1800
MANY_FAILURES = 8  # in a row; then, after each of these spans of seconds:
NO_RETRIES_AFTER = 30
GIVEN_UP_AFTER = 3600
GIVEN_UP_AFTER_AT_THE_END = 60
_NO_CONNECTION = (Cause.DNS, Cause.REFUSED, Cause.UNREACHABLE)
_MAYBE_NO_CONNECTION = (Cause.TIMEOUT, Cause.RESET, Cause.PROXY)


@dataclass(slots=True)
class _Failing:
    since: float
    failures: int = 0


class HostHealth:
    def __init__(self, client: Client, is_archived: Callable[[str], bool]) -> None:
        self._is_archived = is_archived
        self._client = client
        self._now = asyncio.get_running_loop().time
        self._heard: LRUCache[str, bool] = LRUCache(10_000)
        self._ailing: LRUCache[str, _Failing] = LRUCache(10_000)
        self._gone_since: LRUCache[str, float] = LRUCache(10_000)
        self._given_up: TTLCache[str, Miss] = TTLCache(10_000, 60)  # links that are found later get a try
        self._knocks: TTLCache[str, asyncio.Task[bool]] = TTLCache(1000, 1)

    def answered(self, url: str) -> None:
        origin = origin_of(url)
        self._heard[origin] = True
        for memory in self._ailing, self._gone_since, self._given_up:
            memory.pop(origin, None)

    def start_afresh(self) -> None:
        """For the last round of tries, or after an outage. An origin that is still gone is not waited for twice."""
        self._ailing.clear()
        self._given_up.clear()

    def refusal(self, url: str) -> Miss | None:
        return self._given_up.get(origin_of(url)) if self._given_up else None

    def deserves_retries(self, url: str) -> bool:
        """Without them, a run of broken URLs is soon past, and a broken server is spared."""
        return not self.refusal(url) and not self._has_failed_for(origin_of(url), NO_RETRIES_AFTER)

    def failed(self, url: str, miss: Miss, *, at_the_end: bool) -> None:
        origin = origin_of(url)
        self._ailing.setdefault(origin, _Failing(self._now())).failures += 1
        if self._has_failed_for(origin, GIVEN_UP_AFTER_AT_THE_END if at_the_end else GIVEN_UP_AFTER):
            self._give_up(origin, miss)

    def was_heard(self, url: str) -> bool:
        """In this run, or before an interruption."""
        return origin_of(url) in self._heard or self._is_archived(f"{origin_of(url)}/robots.txt")

    async def is_gone(self, url: str, reach: Reach, miss: Miss) -> bool:
        """Whether the origin takes no connection at all, so that the failure says nothing about the URL."""
        if miss.network not in _MAYBE_NO_CONNECTION:
            return miss.network in _NO_CONNECTION
        if not (knock := self._knocks.get(origin := origin_of(url))):
            knock = self._knocks[origin] = asyncio.create_task(self._client.knock(url, reach))
        return not await asyncio.shield(knock)

    def pause_for(self, url: str, miss: Miss, noticed: float, queued: int) -> float | None:
        """How long to wait before trying a gone origin again, or None now that it is given up."""
        origin = origin_of(url)
        if self.was_heard(url):
            is_news = origin not in self._gone_since
            waited = self._now() - self._gone_since.setdefault(origin, noticed)
            if waited < max(SHORTEST_WAIT, min(queued, LONGEST_WAIT)):
                if is_news:
                    log.warning("%s has stopped answering. Waiting for it.", origin)
                return min(1 + waited / 4, 30)
        self._give_up(origin, miss)
        return None

    def _has_failed_for(self, origin: str, seconds: float) -> bool:
        failing = self._ailing.get(origin)
        return failing is not None and failing.failures >= MANY_FAILURES and self._now() - failing.since > seconds

    def _give_up(self, origin: str, miss: Miss) -> None:
        if origin not in self._given_up:
            log.info("Giving up %s for now: %s", origin, miss.cause)
            self._given_up[origin] = Miss(Outcome.FAILED, f"its server was given up: {miss.cause}", passing=True)
