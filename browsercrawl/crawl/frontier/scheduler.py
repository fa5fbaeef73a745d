"""Deciding what starts next: the queues, filtered by limits, robots.txt and traps, at each host's pace."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from ...ledger import fingerprints, frontier, seeds
from ...ledger.database import Ledger
from ...ledger.families import Rank
from ...ledger.judgements import Judgement, Lane, Role
from ...ledger.usage import CRAWL, Breach
from ...model.judgement import Kind
from ...network.client import Client
from ...network.failures import FetchFailure
from ...scope.robots import Robots
from ...tasks import task_group
from ..protocol import Failed, Miss, Missed, Stage
from ..traps import queueing, sampling
from .admission import CrawlAdmission
from .dispatcher import Dispatcher
from .hosts import Queue
from .state import CrawlState
from .workload import Assignment

REFUSALS_AT_ONCE = 200
MOVED_AT_ONCE = 50
REVIEW_PAUSE = 0.2  # seconds between looks at whether the pages are done, for files that wait on them
MOST_SITEMAP_BACKLOG = 10_000  # entries; more than a seed can have sitemaps
MOST_RESTING = 16  # with this many of a queue's URLs waiting for a retry, no others are tried


class Scheduler:
    def __init__(
        self,
        state: CrawlState,
        admission: CrawlAdmission,
        dispatcher: Dispatcher,
        client: Client,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._state = state
        self._queues = state.queues
        self._workload = state.workload
        self._screen = state.screen
        self._admission = admission
        self._dispatcher = dispatcher
        self._client = client
        self._tasks = tasks
        self._loop = asyncio.get_running_loop()

    async def run(self) -> None:
        await self._work_to_the_end()
        await self._state.writer.do(self._drop_working_data)

    def _drop_working_data(self, ledger: Ledger) -> None:
        if not seeds.any_limited(ledger, self._state.crawl_id):
            fingerprints.forget_pieces(ledger, self._state.crawl_id)

    async def _work_to_the_end(self) -> None:
        """Work until the queues are empty, then give what failed one more try."""
        state = self._state
        self._dispatcher.check_processing_limit()
        while True:
            self._queues.offer(frontier.queues(state.reader, state.crawl_id))
            await self._work_through()
            await self._admission.all_recorded()
            if state.budget.crawl.time_left(self._loop.time()) <= 0:
                await state.writer.do(self._sweep(state.budget.crawl.out_of_time(), None, None))
                return
            if frontier.queues(state.reader, state.crawl_id):
                continue  # found by a request that outlasted its page
            if state.budget.crawl.closed:
                return
            if not await state.writer.do(lambda ledger: frontier.give_second_chances(ledger, state.crawl_id)):
                return
            self._dispatcher.start_afresh()
            self._queues.forgive()

    async def _work_through(self) -> None:
        queues, meter, connectivity = self._queues, self._state.budget.crawl, self._state.connectivity
        while queues or self._workload.assignments:
            queues.changed.clear()
            if meter.barrier(now := self._loop.time()):
                connectivity.stop_waiting()
            if meter.time_left(now) <= 0:
                if not self._workload.assignments:
                    return
            elif not connectivity.down and (queue := queues.next(self._workload.lanes_with_room())):
                self._serve(queue)
                await asyncio.sleep(0)
                continue
            alarm = self._loop.call_later(1, queues.changed.set)  # clocks run out without any event
            await queues.changed.wait()
            alarm.cancel()

    def _serve(self, queue: Queue) -> None:
        """Take one step for a queue. Whatever it then waits for offers it again."""
        queues, lane = self._queues, queue.id.lane
        if queue.busy or queues.open_in(queue.id) >= queues.width(lane) or queue.resting >= MOST_RESTING:
            return
        if not (rows := self._untaken(queue, 1)):
            if not queue.taken:
                queues.retire(queue)
            return
        row, host = rows[0], queues.host(queue.host_name)
        assignment = self._admission.assign(row, self._state.seeds[row.seed_id])
        if host.addresses is not None:
            self._screen.fix_reach(assignment.seed, host.addresses)
        if not self._settle_without_request(queue, assignment) and not self._must_wait(queue, assignment):
            self._begin(queue, assignment)

    def _settle_without_request(self, queue: Queue, assignment: Assignment) -> bool:
        """Refuse, move back or review the queue's first row and its like. False if it is to be fetched."""
        row, now = assignment.row, self._loop.time()
        barriers = (meter.barrier(now, for_embed=row.role == Role.EMBED) for meter in assignment.meters)
        if breach := next(filter(None, barriers), None):
            self._refuse_queue(queue, row, breach)
        elif self._screen.refusal(row, assignment.seed):
            self._refuse_each(queue)
        elif self._move_for(row):
            self._move_each(queue)
        elif Rank.of(row.turn) is Rank.HELD:
            self._review(queue)
        else:
            return False
        return True

    def _must_wait(self, queue: Queue, assignment: Assignment) -> bool:
        """If not, a page has room under its limits from now on."""
        queues, row, now = self._queues, assignment.row, self._loop.time()
        if row.kind == Kind.SITEMAP and self._sitemap_must_wait(queue, row):
            return True
        if now < (start := queues.host(queue.host_name).start_for(queue.id.lane)):
            queues.offer_at(queue, min(start, *(now + meter.time_left(now) for meter in assignment.meters)))
            return True
        if queue.id.lane == Lane.PAGE and self._workload.embeds_lag(assignment.seed.id):
            queues.park(queue)
            return True
        return queues.park_if_address_is_full(queue) or not self._has_room_for_page(queue, assignment)

    def _begin(self, queue: Queue, assignment: Assignment) -> None:
        row, seed = assignment.row, assignment.seed
        lacks_robots = self._screen.needs_robots(row, seed) and not self._state.robots.known(seed, row.url)
        self._workload.begin(assignment)
        if self._queues.host(queue.host_name).addresses is None or lacks_robots:
            self._admission.close(assignment)
            self._occupy_with(queue, self._introduce(queue, assignment))
        else:
            self._start(queue, assignment)

    def _untaken(self, queue: Queue, count: int) -> list[Judgement]:
        return frontier.peek(self._state.reader, self._state.crawl_id, queue.id, count, passing_over=queue.taken)

    def _has_room_for_page(self, queue: Queue, assignment: Assignment) -> bool:
        row = assignment.row
        if row.kind not in (Kind.PAGE, Kind.REDIRECT) or row.counted:
            return True
        if not (full := self._admission.hold_page(assignment)):
            return True
        if full.undecided_pages:
            self._queues.park(queue)
        else:
            self._refuse_queue(queue, row, full.breach("pages"))
        return False

    def _sitemap_must_wait(self, queue: Queue, row: Judgement) -> bool:
        """A seed reads one at a time, and only as it needs more entries: else a short crawl would queue millions."""
        if any((key.seed_id, key.role) == (row.seed_id, Role.GUIDE) for key in queue.taken):
            return True
        if (last_turn := frontier.turn_of_entry(self._state.reader, row, MOST_SITEMAP_BACKLOG)) is None:
            return False
        waiting = self._untaken(queue, REFUSALS_AT_ONCE)
        keys = [each.key for each in waiting if (each.kind, each.seed_id) == (row.kind, row.seed_id)]
        self._occupy_with(queue, self._state.writer.do(lambda ledger: frontier.postpone(ledger, keys, last_turn)))
        return True

    def _move_for(self, row: Judgement) -> queueing.Move | None:
        return queueing.move_for(self._state.reader, row, sets_aside=self._state.seeds[row.seed_id].scope.traps)

    def _move_each(self, queue: Queue) -> None:
        rows = self._untaken(queue, MOVED_AT_ONCE)
        moves = {row.key: move for row in rows if (move := self._move_for(row))}
        self._occupy_with(queue, self._state.writer.do(lambda ledger: queueing.make(ledger, moves)))

    def _review(self, queue: Queue) -> None:
        """Only links that are held back are left. What is still open may bring them back, so that is waited for."""
        state, pages = self._state, queue.id._replace(lane=Lane.PAGE)
        if queue.taken:
            return
        if queue.id != pages and frontier.peek(state.reader, state.crawl_id, pages, 1):
            self._queues.offer_at(queue, self._loop.time() + REVIEW_PAUSE)
            return

        async def review() -> None:
            self._queues.offer(await state.writer.do(lambda ledger: sampling.review(ledger, state.crawl_id, queue.id)))

        self._occupy_with(queue, review())

    def _refuse_each(self, queue: Queue) -> None:
        """Refusals need no request, so they go in batches and ignore the host's pace."""
        refused: list[tuple[Assignment, Miss]] = []
        for row in self._untaken(queue, REFUSALS_AT_ONCE):
            seed = self._state.seeds[row.seed_id]
            if miss := self._screen.refusal(row, seed):
                queue.taken.add(row.key)
                refused.append((self._admission.assign(row, seed), miss))
        for assignment, miss in refused:
            if miss.network:  # robots.txt was out of reach: the next try asks for it again
                self._state.robots.forget(assignment.seed, assignment.row.url)

        async def conclude() -> None:
            async with task_group() as tasks:
                for assignment, miss in refused:
                    tasks.create_task(self._dispatcher.conclude(queue, assignment, Failed(miss)))

        self._occupy_with(queue, conclude())

    def _refuse_queue(self, queue: Queue, row: Judgement, breach: Breach) -> None:
        host_id = None if breach.key == CRAWL else row.host_id
        seed_id = row.seed_id if breach.key[0] == "seed" else None
        self._occupy_with(queue, self._state.writer.do(self._sweep(breach, seed_id, host_id)))

    def _sweep(self, breach: Breach, seed_id: int | None, host_id: int | None) -> Callable[[Ledger], None]:
        crawl_id, at_work = self._state.crawl_id, self._workload.assignments.values()
        sparing = [assignment.row.key for assignment in at_work if assignment.stage != Stage.ENDED]
        return lambda ledger: frontier.refuse_over_limit(
            ledger, crawl_id, breach, seed_id=seed_id, host_id=host_id, sparing=sparing
        )

    def _occupy_with(self, queue: Queue, work: Coroutine[Any, Any, None]) -> None:
        def done(_: object) -> None:
            queue.busy = False
            self._queues.offer([queue.id])

        queue.busy = True
        self._tasks.create_task(work).add_done_callback(done)

    async def _introduce(self, queue: Queue, assignment: Assignment) -> None:
        """Resolve a host and read its robots.txt, before anything else is asked of it."""
        row, seed, host = assignment.row, assignment.seed, self._queues.host(queue.host_name)
        try:
            async with self._dispatcher.in_time(assignment):
                if host.addresses is None:
                    host.addresses = await self._client.resolve(queue.host_name)
                self._screen.fix_reach(seed, host.addresses)
                if self._screen.needs_robots(row, seed):
                    robots = await self._state.robots.learn(seed, row.url, row)
                    if isinstance(robots, Robots):
                        self._dispatcher.answered(row, seed)
        except (FetchFailure, Missed) as failure:
            queue.taken.add(row.key)
            miss = failure.miss if isinstance(failure, Missed) else Miss.of_failure(failure)
            await self._dispatcher.conclude(queue, assignment, Failed(miss))
        finally:
            self._workload.end(assignment)

    def _start(self, queue: Queue, assignment: Assignment) -> None:
        row = assignment.row
        if row.role != Role.EMBED:
            crawl_delay = self._state.robots.crawl_delay(assignment.seed, row.url)
            assignment.delay = max(self._state.profile.politeness.delay, crawl_delay)
            self._queues.keep_distance(queue.host_name, queue.id.lane, assignment.delay)
        assignment.slot = self._queues.occupy(queue)
        queue.taken.add(row.key)
        self._admission.open(assignment)
        self._tasks.create_task(self._see_through(queue, assignment))
        self._queues.offer([queue.id])

    async def _see_through(self, queue: Queue, assignment: Assignment) -> None:
        try:
            async with task_group() as tasks:
                tasks.create_task(self._dispatcher.carry_out(queue, assignment))
                ending = await assignment.ending
                self._admission.release_page(assignment)
                # A page keeps its slot until it is committed, or a kill would repeat more pages than were open.
                if queue.id.lane != Lane.PAGE:
                    self._workload.vacate(assignment)
                self._workload.enter(assignment, Stage.ENDED)
                await self._dispatcher.conclude(queue, assignment, ending)
                self._workload.vacate(assignment)
        finally:
            self._admission.close(assignment)
            self._workload.end(assignment)
