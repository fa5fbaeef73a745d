"""Reasons not to request a URL that scope has admitted: robots.txt, a server given up, the address guard."""

from collections.abc import Sequence
from functools import partial

from ...ledger import seeds
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Role
from ...model.judgement import Kind, Outcome, Via
from ...model.reasons import Code, Reason
from ...model.urls import host_of
from ...network.client import Client
from ...network.guard import Reach, reach_of
from ..protocol import Miss
from ..store.writer import Writer
from .health import HostHealth
from .robots import RobotsCache, refusal
from .seeds import SeedState
from .workload import Assignment


class Screen:
    def __init__(
        self,
        crawl_id: int,
        reader: Ledger,
        writer: Writer,
        client: Client,
        robots_cache: RobotsCache,
        health: HostHealth,
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._client = client
        self._robots_cache = robots_cache
        self._health = health
        self._reaches = {Reach(reach) for reach in seeds.reaches(reader, crawl_id)}

    def needs_robots(self, row: Judgement, seed: SeedState) -> bool:
        """A seed that ignores robots.txt still reads it once, for its sitemaps and for the record."""
        return row.role == Role.LINK and (row.depth == 0 or not seed.scope.ignores_robots(host_of(row.url)))

    def refusal(self, row: Judgement, seed: SeedState) -> Miss | None:
        """As far as can be told without a request."""
        if row.role == Role.GUIDE and not seed.scope.sitemaps:
            return Miss(Outcome.OUT_OF_SCOPE, Reason(Code.RULE, "sitemaps: false"))
        if row.role != Role.LINK:
            decision = seed.scope.judge_embed(row.url, media=row.kind == Kind.MEDIA)
            return Miss.blocked(decision) if decision else self._health.refusal(row.url)
        if row.via == Via.PROBE and not (ruling := seed.scope.judge_link(row.url, depth=row.depth)).admits:
            return Miss.blocked(ruling)
        robots = self._robots_cache.known(seed, row.url)
        return (refusal(seed, row.url, robots) if robots else None) or self._health.refusal(row.url)

    async def embed_refusal(self, assignment: Assignment, url: str) -> Miss | None:
        seed = assignment.seed
        return refusal(seed, url, await self._robots_cache.learn(seed, url, assignment.row))

    def fix_reach(self, seed: SeedState, addresses: Sequence[str]) -> None:
        if seed.reach is None:
            kinds = [reach_of(address) for address in addresses]
            reach = seed.reach = Reach.PUBLIC if Reach.PUBLIC in kinds or not kinds else kinds[0]
            self._reaches.add(reach)
            self._writer.post(partial(seeds.set_reach, seed_id=seed.id, reach=reach))

    async def is_forbidden(self, assignment: Assignment, url: str) -> bool:
        """What another seed fetched from a private address must not reach this one by way of the archive."""
        reach = assignment.seed.reach or Reach.PUBLIC
        return bool(self._reaches - {Reach.PUBLIC, reach}) and await self._client.forbids(url, reach)
