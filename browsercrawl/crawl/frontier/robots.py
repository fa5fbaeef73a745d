"""robots.txt for each origin: fetched once, and again after a day."""

import asyncio
from collections.abc import Awaitable, Callable

from cachetools import LRUCache, TTLCache

from ...extract.decoding import decoded
from ...ledger.judgements import Judgement
from ...model.judgement import Kind, Outcome
from ...model.reasons import Code, Reason
from ...model.urls import host_of, normalize, origin_of
from ...network.guard import Reach
from ...scope.robots import ALLOW_ALL, MAX_SIZE, Robots
from ...tasks import task_group
from ..protocol import Miss, Missed, Reuse
from ..retry import QUICK_PAUSES
from ..worker.fetch import Fetcher
from ..worker.sitemaps import fetch_guide
from .seeds import SeedState

Read = Callable[[SeedState, Judgement, str], Awaitable[Robots | Miss]]
_Key = tuple[str, Reach | None, int | None]  # what one seed may not reach, or not sign in to, another may read


class RobotsCache:
    def __init__(self) -> None:
        self._known: TTLCache[_Key, Robots | Miss] = TTLCache(10_000, 24 * 3600)
        self._last_read: LRUCache[_Key, Robots] = LRUCache(10_000)
        self._awaited: dict[_Key, asyncio.Future[Robots | Miss]] = {}
        self._asked: asyncio.Queue[tuple[_Key, SeedState, Judgement]] = asyncio.Queue()

    async def serve(self, read: Read) -> None:
        """Fetch what `learn` asks for, for as long as the crawl runs. A fetch outlasts whoever asked first."""

        async def fetch(key: _Key, seed: SeedState, asker: Judgement) -> None:
            answer = await read(seed, asker, f"{key[0]}/robots.txt")
            if isinstance(answer, Robots):
                self._last_read[key] = answer
            # RFC 9309 lets yesterday's copy stand in for one that cannot be had.
            answer = self._known[key] = self._last_read.get(key, answer)
            self._awaited.pop(key).set_result(answer)

        async with task_group() as tasks:
            while True:
                tasks.create_task(fetch(*await self._asked.get()))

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
        if key not in self._awaited:
            self._awaited[key] = asyncio.Future()
            self._asked.put_nowait((key, seed, asker))
        return await asyncio.shield(self._awaited[key])

    def crawl_delay(self, seed: SeedState, url: str) -> float:
        robots = self.known(seed, url)
        return robots.crawl_delay if isinstance(robots, Robots) and not seed.scope.ignores_robots(host_of(url)) else 0

    def sitemaps(self, seed: SeedState, url: str) -> list[str]:
        """Those that robots.txt names, else the customary one."""
        robots = self.known(seed, url)
        named = [normalize(sitemap, url) for sitemap in robots.sitemaps] if isinstance(robots, Robots) else []
        guess = f"{origin_of(url)}/sitemap.xml"
        return list(filter(None, named)) or ([] if robots and refusal(seed, guess, robots) else [guess])


async def read_robots_at(fetcher: Fetcher, url: str) -> Robots | Miss:
    """By RFC 9309. A Miss refuses everything on the origin."""
    for pause in 0, *QUICK_PAUSES:
        await asyncio.sleep(pause)
        try:
            download, body = await fetch_guide(fetcher, url, Kind.ROBOTS, Reuse.NONE)
        except Missed as missed:
            return missed.miss if missed.miss.network else ALLOW_ALL
        status = download.response.status
        if status >= 500 or status == 429:  # the fetcher has tried again already
            return _unreadable(str(status))
        if not 200 <= status < 300:
            return ALLOW_ALL
        text, problem = decoded(download.response, body, 2 * MAX_SIZE)
        if len(text) >= MAX_SIZE or not (download.truncated or problem):
            return Robots.parse(text, fetcher.context.profile.politeness.name)
    return _unreadable(f"{status} and broke off")


def _unreadable(answer: str) -> Miss:
    return Miss(Outcome.ROBOTS, Reason(Code.ROBOTS_UNREADABLE, answer), passing=True)


def _key(seed: SeedState, url: str) -> _Key:
    return origin_of(url), seed.reach, seed.owner_id


def refusal(seed: SeedState, url: str, robots: Robots | Miss) -> Miss | None:
    if seed.scope.ignores_robots(host_of(url)):
        return None
    if isinstance(robots, Miss):
        return robots
    return None if robots.allows(url) else Miss(Outcome.ROBOTS, Reason(Code.ROBOTS, origin_of(url)))
