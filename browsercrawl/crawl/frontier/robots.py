"""robots.txt for each origin: fetched once, and again after a day."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager

from cachetools import LRUCache, TTLCache

from ...ledger.judgements import Judgement
from ...model.judgement import Outcome
from ...model.urls import host_of, normalize, origin_of
from ...network.guard import Reach
from ...scope.robots import Robots
from ..protocol import Miss
from ..worker.fetch import Fetcher
from ..worker.sitemaps import read_robots_at
from .seeds import SeedState

Lend = Callable[[SeedState, Judgement], AbstractContextManager[Fetcher]]
_Key = tuple[str, Reach | None, int | None]  # what one seed may not reach, or not sign in to, another may read


class RobotsCache:
    def __init__(self, lend_fetcher: Lend) -> None:
        self._lend_fetcher = lend_fetcher
        self._known: TTLCache[_Key, Robots | Miss] = TTLCache(10_000, 24 * 3600)
        self._last_read: LRUCache[_Key, Robots] = LRUCache(10_000)
        self._fetching: dict[_Key, asyncio.Task[Robots | Miss]] = {}

    def known(self, seed: SeedState, url: str) -> Robots | Miss | None:
        return self._known.get(_key(seed, url))

    def forget(self, seed: SeedState, url: str) -> None:
        self._known.pop(_key(seed, url), None)

    def forget_failures(self) -> None:
        for key in [key for key, answer in self._known.items() if isinstance(answer, Miss)]:
            self._known.pop(key, None)

    async def learn(self, seed: SeedState, url: str, asker: Judgement) -> Robots | Miss:
        key = _key(seed, url)
        if known := self._known.get(key):
            return known

        async def fetch() -> Robots | Miss:
            try:
                with self._lend_fetcher(seed, asker) as fetcher:
                    answer = await read_robots_at(fetcher, f"{key[0]}/robots.txt")
                if isinstance(answer, Robots):
                    self._last_read[key] = answer
                # RFC 9309 lets yesterday's copy stand in for one that cannot be had.
                answer = self._known[key] = self._last_read.get(key, answer)
                return answer
            finally:
                del self._fetching[key]

        if key not in self._fetching:
            self._fetching[key] = asyncio.create_task(fetch())
        return await asyncio.shield(self._fetching[key])

    def close(self) -> None:
        for task in self._fetching.values():
            task.cancel()

    def crawl_delay(self, seed: SeedState, url: str) -> float:
        robots = self.known(seed, url)
        return robots.crawl_delay if isinstance(robots, Robots) and not seed.scope.ignores_robots(host_of(url)) else 0

    def sitemaps(self, seed: SeedState, url: str) -> list[str]:
        """Those that robots.txt names, else the customary one."""
        robots = self.known(seed, url)
        named = [normalize(sitemap, url) for sitemap in robots.sitemaps] if isinstance(robots, Robots) else []
        guess = f"{origin_of(url)}/sitemap.xml"
        return list(filter(None, named)) or ([] if robots and refusal(seed, guess, robots) else [guess])


def _key(seed: SeedState, url: str) -> _Key:
    return origin_of(url), seed.reach, seed.owner_id


def refusal(seed: SeedState, url: str, robots: Robots | Miss) -> Miss | None:
    if seed.scope.ignores_robots(host_of(url)):
        return None
    if isinstance(robots, Miss):
        return robots
    return None if robots.allows(url) else Miss(Outcome.ROBOTS, f"{origin_of(url)}/robots.txt disallows it")
