"""Carrying out one queued URL: lease it to a worker, then commit, retry or wait, as its result demands."""

import asyncio
import itertools
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from functools import partial

from ...ledger import captures, frontier, judgements, usage
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Retry, Role
from ...ledger.usage import CRAWL
from ...model.judgement import Kind, Outcome, SeedOutcome, Via
from ...network.failures import Cause
from ...network.guard import Reach
from ...profile.auth import load_credentials
from ..protocol import Lease, Missed, Result
from ..store.outcomes import Completion, processing_limit
from ..store.recorder import Recorder
from ..store.writer import Writer
from ..worker.fetch import Fetcher, Line
from ..worker.local import Worker
from .admission import CrawlAdmission
from .assignment import Assignment
from .budget import Breach, nearest_deadline
from .connectivity import Connectivity
from .health import LONGEST_WAIT, HostHealth
from .hosts import Host, HostQueues
from .robots import RobotsCache
from .seeds import SeedState

log = logging.getLogger(__name__)
RETRY_PAUSES = (1, 4)
TRIES_WHEN_ASKED_TO_WAIT = 5


class Dispatcher:
    def __init__(
        self,
        line: Line,
        admission: CrawlAdmission,
        reader: Ledger,
        writer: Writer,
        recorder: Recorder,
        queues: HostQueues,
        workers: Sequence[Worker],
    ) -> None:
        self._line = line
        self._admission = admission
        self._reader = reader
        self._writer = writer
        self._recorder = recorder
        self._queues = queues
        self._workers = workers
        self._loop = asyncio.get_running_loop()
        self._ids = itertools.count(1)
        self._load: Counter[Worker] = Counter()
        self._restarted_seeds: set[int] = set()
        self._telling_causes: dict[int, str] = {}  # by seed: why a form failed whose name does exist
        self.connectivity = Connectivity(line.client)
        self.health = HostHealth(line.client, partial(captures.holds_url, reader, admission.crawl_id))
        self.robots_cache = RobotsCache(self._own_fetcher)

    def assign(self, row: Judgement, seed: SeedState) -> Assignment:
        return Assignment(
            next(self._ids), row, seed, self._admission.meters_for(seed, row.url), counted=bool(row.counted)
        )

    async def carry_out(self, host: Host, assignment: Assignment) -> Result:
        row, seed = assignment.row, assignment.seed
        tries = len(RETRY_PAUSES) + 1 if not self._queues.pace(host.name).strikes else TRIES_WHEN_ASKED_TO_WAIT
        spent = row.retry == Retry.SPENT or (row.via == Via.SEED and seed.id in self._restarted_seeds)
        assignment.last_try = spent or host.failures.get(row.key, 0) + 1 >= tries
        assignment.last_try |= not self.health.deserves_retries(row.url)
        worker = self._choose_worker(seed)
        self._load[worker] += 1
        try:
            async with self.in_time(assignment):
                result = await worker.visit(self._lease(assignment))
        except Missed as missed:
            return Result(Kind(row.kind), missed.miss)
        finally:
            self._load[worker] -= 1
        seed.jar.update(result.cookies)
        if not result.miss:
            self._queues.pace(host.name).strikes = 0
            self.answered(row.url, seed)
        return result

    @asynccontextmanager
    async def in_time(self, assignment: Assignment) -> AsyncIterator[None]:
        """Raises Missed when a time limit runs out."""
        meter = nearest_deadline(assignment.meters, now := self._loop.time())
        try:
            async with asyncio.timeout(None if meter.limits.time is None else meter.time_left(now)) as deadline:
                yield
        except TimeoutError:
            if not deadline.expired():
                raise
            raise Missed(self._admission.refuse(assignment, meter.out_of_time())) from None

    def answered(self, url: str, seed: SeedState) -> None:
        self.connectivity.answered(url, seed.reach or Reach.PUBLIC)
        self.health.answered(url)

    def start_afresh(self) -> None:
        """Forget which servers have failed."""
        self.robots_cache.forget_failures()
        self.health.start_afresh()

    async def conclude(self, host: Host, assignment: Assignment, result: Result) -> None:
        """The row stays in `host.taken` until the ledger knows what became of it."""
        row, miss, noticed = assignment.row, result.miss, self._loop.time()
        if miss and await self.connectivity.explains(row.url, assignment.seed.reach or Reach.PUBLIC, miss.network):
            self.start_afresh()
        elif miss and miss.network and (other := self._other_form(assignment)):
            if miss.network != Cause.DNS:
                self._telling_causes.setdefault(row.seed_id, miss.cause)
            await self._commit(assignment, result, lambda completion: completion.try_instead(other))
            host.failures.pop(row.key, None)
        elif miss and (pause := await self._wait_for_server(host, assignment, result, noticed)):
            self._queues.pause(host.name, pause)
        elif self._worth_retrying(host, assignment, result):
            if result.links:
                await self._commit(assignment, result, Completion.keep_links)
            self._rest(host, row, result)
            return
        else:
            if miss and miss.network == Cause.DNS and row.via == Via.SEED:
                result.miss = replace(miss, cause=self._telling_causes.get(row.seed_id, miss.cause))
            await self._finish(assignment, result)
            host.failures.pop(row.key, None)
        host.taken.discard(row.key)
        self._queues.offer([host.id])

    def check_processing_limit(self, crawl_id: int) -> None:
        most = self._line.profile.process.max_pages
        if most is not None and usage.get(self._reader, crawl_id, CRAWL).processed >= most:
            self._admission.shut(
                self._admission.budget.crawl, Breach(CRAWL, SeedOutcome.PAGE_LIMIT, processing_limit(most))
            )

    async def _wait_for_server(
        self, host: Host, assignment: Assignment, result: Result, noticed: float
    ) -> float | None:
        """Count a failure against its server. If that is gone and may come back, return how long to wait for it."""
        row, miss, health = assignment.row, result.miss, self.health
        if not miss or miss.outcome != Outcome.FAILED or health.refusal(row.url):
            return None
        if miss.passing or row.role == Role.EMBED:
            health.failed(row.url, miss, at_the_end=row.retry == Retry.SPENT)
        # One that has never answered gets a URL's usual tries first.
        if not health.was_heard(row.url) and (row.via == Via.SEED or self._worth_retrying(host, assignment, result)):
            return None
        if not await health.is_gone(row.url, assignment.seed.reach or Reach.PUBLIC, miss):
            return None
        queued = frontier.length(self._reader, row.crawl_id, host.id, LONGEST_WAIT)
        return health.pause_for(row.url, miss, noticed, queued)

    def _worth_retrying(self, host: Host, assignment: Assignment, result: Result) -> bool:
        row, miss = assignment.row, result.miss
        rested = host.failures.get(row.key, 0)
        if result.tab_failed:
            return rested < len(RETRY_PAUSES)
        if not miss or not miss.passing or miss.outcome != Outcome.FAILED or row.retry == Retry.SPENT:
            return False
        if self.health.refusal(row.url) or (miss.network == Cause.TIMEOUT and rested):  # each costs a long wait
            return False
        if miss.network and row.via == Via.SEED and assignment.seed.seed.whole_domain and rested:
            return False  # most such domains are dead, and all their forms are tried again at the end
        return not assignment.last_try and rested + 1 < (
            TRIES_WHEN_ASKED_TO_WAIT if miss.slow_down else len(RETRY_PAUSES) + 1
        )

    def _rest(self, host: Host, row: Judgement, result: Result) -> None:
        failures = host.failures[row.key] = host.failures.get(row.key, 0) + 1
        log.info("retrying %s: %s", row.url, result.miss.cause if result.miss else result.incomplete)
        host.resting += 1

        def wake() -> None:
            host.resting -= 1
            host.taken.discard(row.key)
            self._queues.offer([host.id])

        paced_already = not result.miss or result.miss.slow_down
        self._loop.call_later(0 if paced_already else RETRY_PAUSES[min(failures, len(RETRY_PAUSES)) - 1], wake)

    def _other_form(self, assignment: Assignment) -> str | None:
        """The next of the seed's forms to try. The last chance, at the end, goes through them all once more."""
        row, seed = assignment.row, assignment.seed
        forms = [seed.seed.url, *seed.seed.fallbacks]
        if row.via != Via.SEED or len(forms) == 1 or row.url not in forms or row.capture_id:
            return None
        if row.url != forms[-1]:
            return forms[forms.index(row.url) + 1]
        if row.retry == Retry.SPENT and seed.id not in self._restarted_seeds:
            self._restarted_seeds.add(seed.id)
            return forms[0]
        return None

    async def _finish(self, assignment: Assignment, result: Result) -> None:
        row = assignment.row
        sitemaps = self.robots_cache.sitemaps(assignment.seed, row.url) if row.depth == 0 else []
        self._admission.save_clocks(assignment.meters)
        most = self._line.profile.process.max_pages
        await self._commit(assignment, result, lambda completion: completion.finish(self._recorder, most, sitemaps))
        self.check_processing_limit(row.crawl_id)
        if result.miss:
            log.info("%s %s: %s", result.miss.outcome, row.url, result.miss.cause)
        else:
            log.info(
                "%s %s%s", result.kind, row.url, f" (incomplete: {result.incomplete})" if result.incomplete else ""
            )

    async def _commit(self, assignment: Assignment, result: Result, step: Callable[[Completion], set[int]]) -> None:
        archives = len(result.screenshot) if result.screenshot else None
        hosts = await self._writer.do(lambda ledger: step(Completion(ledger, assignment, result)), archives=archives)
        self._queues.offer(hosts)

    def _choose_worker(self, seed: SeedState) -> Worker:
        home = self._workers[seed.id % len(self._workers)]
        if self._load[home] < home.tabs:
            return home
        return min(self._workers, key=lambda worker: self._load[worker] / worker.tabs)

    def _lease(self, assignment: Assignment) -> Lease:
        row, seed = assignment.row, assignment.seed
        referred = row.role == Role.EMBED or (row.depth and row.via != Via.SITEMAP)
        return Lease(
            id=assignment.id,
            url=row.url,
            kind=Kind(row.kind),
            seed_id=seed.id,
            seed=seed.seed,
            reach=seed.reach or Reach.PUBLIC,
            cookies=seed.jar.cookies(),
            referer=judgements.url_of(self._reader, row.parent_id) if row.parent_id and referred else None,
            is_seed=row.depth == 0 and row.role == Role.LINK,
            fresh=bool(row.looped),
            last_try=assignment.last_try,
        )

    @contextmanager
    def _own_fetcher(self, seed: SeedState, asker: Judgement) -> Iterator[Fetcher]:
        """For robots.txt, which the scheduler's side reads itself."""
        assignment = self.assign(asker, seed)
        self._admission.open(assignment)
        try:
            credentials = load_credentials(seed.seed.auth) if seed.seed.auth else None
            yield Fetcher(self._line, self._lease(assignment), seed.scope, credentials)
        finally:
            self._admission.close(assignment)
