"""Deciding what starts next: the queue, filtered by limits, robots.txt and traps, at each host's pace."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from ...ledger import frontier, seeds
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Role
from ...ledger.usage import CRAWL
from ...model.judgement import Kind
from ...network.failures import FetchFailure
from ...scope.robots import Robots
from ..protocol import Missed, Result, Stage
from ..store.writer import Writer
from ..worker.fetch import Line, miss_of
from .admission import CrawlAdmission
from .assignment import Assignment, Listeners
from .budget import Breach
from .dispatcher import Dispatcher
from .hosts import Host, HostQueues
from .screening import Screen
from .seeds import SeedStates

SLOW_AFTER = 1.0  # seconds after which a fetch stops holding back others
REFUSALS_AT_ONCE = 200
MOST_SITEMAP_BACKLOG = 10_000  # entries; more than a seed can have sitemaps
MOST_RESTING = 16  # with this many of a host's URLs waiting for a retry, no others are tried


class Scheduler:
    def __init__(
        self,
        crawl_id: int,
        line: Line,
        admission: CrawlAdmission,
        reader: Ledger,
        writer: Writer,
        queues: HostQueues,
        dispatcher: Dispatcher,
        seed_states: SeedStates,
        tabs: int,
    ) -> None:
        self._crawl_id = crawl_id
        self._politeness = line.profile.politeness
        self._client = line.client
        self._admission = admission
        self._reader = reader
        self._writer = writer
        self._queues = queues
        self._dispatcher = dispatcher
        self._robots_cache = dispatcher.robots_cache
        self._screen = Screen(crawl_id, reader, writer, line.client, dispatcher.robots_cache, dispatcher.health)
        self._seeds = seed_states
        self._tabs = tabs
        self._loop = asyncio.get_running_loop()
        self._tasks = asyncio.TaskGroup()
        self._stages: Counter[Stage] = Counter()
        self._at_work: set[Assignment] = set()
        admission.listeners = Listeners(
            queues.unpark,
            self._enter,
            queues.slow_down,
            self._screen.embed_refusal,
            queues.asked_pause,
            self._screen.is_forbidden,
        )

    async def run(self) -> None:
        """Work until the queue is empty, then give what failed one more try."""
        self._dispatcher.check_processing_limit(self._crawl_id)
        try:
            async with self._tasks:
                while True:
                    self._queues.offer(frontier.hosts(self._reader, self._crawl_id))
                    await self._work_through()
                    if self._admission.budget.crawl.barrier(self._loop.time()):
                        break
                    if not await self._writer.do(lambda ledger: frontier.give_second_chances(ledger, self._crawl_id)):
                        break
                    self._dispatcher.start_afresh()
                    self._queues.forgive()
        except ExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            self._robots_cache.close()
            self._dispatcher.connectivity.close()

    async def _work_through(self) -> None:
        queues, meter = self._queues, self._admission.budget.crawl
        while queues:
            queues.changed.clear()
            if breach := meter.barrier(self._loop.time()):
                self._dispatcher.connectivity.stop_waiting()
                if not self._at_work:
                    await self._writer.do(self._sweep(breach, None, None))
                    return
            elif self._has_room() and (host := queues.next()):
                self._serve(host)
                await asyncio.sleep(0)
                continue
            alarm = self._loop.call_later(1, queues.changed.set)  # clocks run out without any event
            await queues.changed.wait()
            alarm.cancel()

    def _has_room(self) -> bool:
        """Pages are fetched just ahead of the tabs, so that few are open when a limit or an interruption comes."""
        return (
            not self._dispatcher.connectivity.down
            and self._stages[Stage.WAITING] < self._tabs
            and self._stages[Stage.FETCHING] < max(16, 2 * self._tabs)
            and len(self._at_work) < 128 + 16 * self._tabs
        )

    def _serve(self, host: Host) -> None:
        """Take one step for a host. Whatever it then waits for offers it again."""
        if host.busy or host.open >= self._politeness.pages_per_host or host.resting >= MOST_RESTING:
            return
        if not (rows := self._untaken(host, 1)):
            if not host.taken:
                self._queues.retire(host)
            return
        row, now, pace = rows[0], self._loop.time(), self._queues.pace(host.name)
        seed = self._seeds[row.seed_id]
        assignment = self._dispatcher.assign(row, seed)
        if host.addresses is not None:
            self._screen.fix_reach(seed, host.addresses)
        start = max(pace.paused_until, 0 if row.role == Role.EMBED else pace.next_start)
        if breach := next(filter(None, (meter.barrier(now) for meter in assignment.meters)), None):
            self._refuse_queue(host, row, breach)
        elif self._screen.refusal(row, seed):
            self._refuse_each(host)
        elif row.kind == Kind.SITEMAP and self._sitemap_must_wait(host, row):
            pass
        elif now < start:
            self._queues.offer_at(host, min(start, *(now + meter.time_left(now) for meter in assignment.meters)))
        elif self._queues.address_is_full(host):
            self._queues.park(host, host.address)
        elif self._has_room_for_page(host, assignment):
            if host.addresses is None or (
                self._screen.needs_robots(row, seed) and not self._robots_cache.known(seed, row.url)
            ):
                self._admission.close(assignment)
                self._begin(assignment)
                self._occupy_with(host, self._introduce(host, assignment))
            else:
                self._start(host, assignment)

    def _untaken(self, host: Host, count: int) -> list[Judgement]:
        rows = frontier.peek(self._reader, self._crawl_id, host.id, len(host.taken) + count)
        return [row for row in rows if row.key not in host.taken]

    def _has_room_for_page(self, host: Host, assignment: Assignment) -> bool:
        row = assignment.row
        if (
            row.kind not in (Kind.PAGE, Kind.REDIRECT)
            or row.counted
            or not (full := self._admission.hold_page(assignment))
        ):
            return True
        if full.unsettled_pages:
            self._queues.park(host)
        else:
            self._refuse_queue(host, row, full.breach("pages"), pages_only=True)
        return False

    def _sitemap_must_wait(self, host: Host, row: Judgement) -> bool:
        """A seed reads one at a time, and only as it needs more entries: else a short crawl would queue millions."""
        if any(
            (other.row.kind, other.row.seed_id, other.row.host_id) == (row.kind, row.seed_id, host.id)
            for other in self._at_work
        ):
            return True
        if seeds.last_sitemap_turn(self._reader, row.seed_id) - row.turn <= MOST_SITEMAP_BACKLOG:
            return False
        rows = [
            each
            for each in self._untaken(host, REFUSALS_AT_ONCE)
            if (each.kind, each.seed_id) == (row.kind, row.seed_id)
        ]
        self._occupy_with(host, self._writer.do(lambda ledger: frontier.postpone_sitemaps(ledger, row.seed_id, rows)))
        return True

    def _refuse_each(self, host: Host) -> None:
        """Refusals need no request, so they go in batches and ignore the host's pace."""
        refused = []
        for row in self._untaken(host, REFUSALS_AT_ONCE):
            seed = self._seeds[row.seed_id]
            if miss := self._screen.refusal(row, seed):
                host.taken.add(row.key)
                refused.append((self._dispatcher.assign(row, seed), Result(Kind(row.kind), miss)))
        for assignment, result in refused:
            if result.miss and result.miss.network:  # robots.txt was out of reach: the next try asks for it again
                self._robots_cache.forget(assignment.seed, assignment.row.url)

        async def conclude() -> None:
            await asyncio.gather(*(self._dispatcher.conclude(host, *each) for each in refused))

        self._occupy_with(host, conclude())

    def _refuse_queue(self, host: Host, row: Judgement, breach: Breach, *, pages_only: bool = False) -> None:
        host_id = None if breach.key == CRAWL else host.id
        seed_id = row.seed_id if breach.key[0] == "seed" else None
        self._occupy_with(host, self._writer.do(self._sweep(breach, seed_id, host_id, pages_only)))

    def _sweep(
        self, breach: Breach, seed_id: int | None, host_id: int | None, pages_only: bool = False
    ) -> Callable[[Ledger], None]:
        sparing = [assignment.row.key for assignment in self._at_work]
        return lambda ledger: frontier.refuse_over_limit(
            ledger,
            self._crawl_id,
            breach.outcome,
            breach.rule,
            seed_id=seed_id,
            host_id=host_id,
            pages_only=pages_only,
            sparing=sparing,
        )

    def _occupy_with(self, host: Host, work: Coroutine[Any, Any, None]) -> None:
        def done(_: object) -> None:
            host.busy = False
            self._queues.offer([host.id])

        host.busy = True
        self._tasks.create_task(work).add_done_callback(done)

    async def _introduce(self, host: Host, assignment: Assignment) -> None:
        """Resolve a host and read its robots.txt, before anything else is asked of it."""
        row, seed = assignment.row, assignment.seed
        try:
            async with self._dispatcher.in_time(assignment):
                if host.addresses is None:
                    host.addresses = await self._client.resolve(host.name)
                self._screen.fix_reach(seed, host.addresses)
                if self._screen.needs_robots(row, seed):
                    robots = await self._robots_cache.learn(seed, row.url, row)
                    if isinstance(robots, Robots):
                        self._dispatcher.answered(row.url, seed)
        except (FetchFailure, Missed) as failure:
            host.taken.add(row.key)
            miss = failure.miss if isinstance(failure, Missed) else miss_of(failure)
            await self._dispatcher.conclude(host, assignment, Result(Kind(row.kind), miss))
        finally:
            self._end(assignment)

    def _start(self, host: Host, assignment: Assignment) -> None:
        row, pace = assignment.row, self._queues.pace(host.name)
        delay = max(self._politeness.delay, self._robots_cache.crawl_delay(assignment.seed, row.url))

        def keep_distance() -> None:
            pace.next_start = self._loop.time() + delay

        if row.role != Role.EMBED:
            keep_distance()
        assignment.on_request = keep_distance
        assignment.vacate = self._queues.occupy(host)
        host.taken.add(row.key)
        self._admission.open(assignment)
        self._begin(assignment)
        self._tasks.create_task(self._see_through(host, assignment))
        self._queues.offer([host.id])

    async def _see_through(self, host: Host, assignment: Assignment) -> None:
        try:
            try:
                result = await self._dispatcher.carry_out(host, assignment)
            finally:
                self._admission.close(assignment)
                self._enter(assignment, Stage.CLOSING)
            await self._dispatcher.conclude(host, assignment, result)
        finally:
            self._end(assignment)

    def _begin(self, assignment: Assignment) -> None:
        def slow() -> None:
            if assignment.stage == Stage.FETCHING and assignment in self._at_work:
                self._enter(assignment, Stage.SLOW)

        self._at_work.add(assignment)
        self._stages[assignment.stage] += 1
        self._loop.call_later(SLOW_AFTER, slow)

    def _enter(self, assignment: Assignment, stage: Stage) -> None:
        self._stages[assignment.stage] -= 1
        self._stages[stage] += 1
        assignment.stage = stage
        if stage == Stage.CLOSING:
            assignment.vacate()
        elif stage == Stage.READING and assignment.may_be_overtaken:
            # Only once its markup is committed, or a kill would repeat more pages than were open.
            self._writer.post(lambda _: None, lambda _: assignment.vacate())
            self._writer.hurry()
        self._queues.changed.set()

    def _end(self, assignment: Assignment) -> None:
        self._at_work.remove(assignment)
        self._stages[assignment.stage] -= 1
        self._queues.changed.set()
