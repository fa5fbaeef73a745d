"""Carrying out one queued URL: lease it to a worker, then do what the retry decision says about its ending."""

import asyncio
import json
import logging
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from ...ledger import frontier, judgements, usage
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Lane, QueueId, Retry, Role, because
from ...ledger.usage import CRAWL
from ...model.judgement import Kind, Outcome, Verdict, Via
from ...model.reasons import Reason
from ...network.failures import Cause
from ...network.guard import Reach
from ...profile.auth import load_credentials
from ...scope.robots import Robots
from .. import retry
from ..protocol import Captured, Ending, Failed, Lease, LinksFound, Miss, Missed
from ..retry import Finish, History, QueueAsFile, Server, TryAgain, TryInstead, Wait
from ..store import outcomes
from ..store.outcomes import Conclusion, processing_breach
from ..traps.browser_use import Effort, effort_for
from ..worker.fetch import FetchContext, Fetcher
from ..worker.local import Worker
from .admission import CrawlAdmission
from .budget import nearest_deadline
from .hosts import Queue
from .robots import read_robots_at
from .seeds import SeedState
from .state import CrawlState
from .workload import Assignment

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self, state: CrawlState, admission: CrawlAdmission, context: FetchContext, workers: Sequence[Worker]
    ) -> None:
        self._state = state
        self._admission = admission
        self._context = context
        self._workers = workers
        self._loop = asyncio.get_running_loop()
        self._load: Counter[Worker] = Counter()
        self._restarted_seeds: set[int] = set()
        self._telling_reasons: dict[int, Reason] = {}  # by seed: why a form failed whose name does exist

    async def carry_out(self, queue: Queue, assignment: Assignment) -> None:
        """Returns when the worker has done, which may be well after the assignment's ending."""
        last_try = retry.is_last_try(self._history(queue, assignment), self._server(queue, assignment.row))
        worker = self._choose_worker(assignment.seed)
        weight = int(queue.id.lane == Lane.PAGE)
        self._load[worker] += weight
        try:
            async with self.in_time(assignment):
                await worker.visit(self._lease(assignment, last_try))
        except Missed as missed:
            assignment.end(Failed(missed.miss))
        finally:
            self._load[worker] -= weight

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

    async def conclude(self, queue: Queue, assignment: Assignment, ending: Ending) -> None:
        """The row stays in `queue.taken` until the ledger knows what became of it."""
        state, row, key = self._state, assignment.row, assignment.row.key
        if isinstance(ending, Failed) and ending.miss.passing and row.role == Role.LINK:
            why = because(ending.miss.reason)  # so that reports show the trouble while it is being waited out
            await state.writer.do(lambda ledger: judgements.update(ledger, key, **why))
        server = await self._examine(queue, assignment, ending)
        match retry.decide(ending, self._history(queue, assignment), server):
            case TryAgain(pause):
                await self._rest(queue, assignment, ending, pause)
                return
            case Wait(seconds):
                state.queues.pause(queue.host_name, seconds)
            case QueueAsFile():
                await state.writer.do(lambda ledger: judgements.update(ledger, key, kind=Kind.FILE))
                state.queues.offer([queue.id._replace(lane=Lane.FILE)])
            case TryInstead(url):
                if isinstance(ending, Failed) and ending.miss.network != Cause.DNS:
                    self._telling_reasons.setdefault(row.seed_id, ending.miss.reason)
                if url == assignment.seed.seed.url:
                    self._restarted_seeds.add(row.seed_id)
                scope = assignment.seed.scope
                state.queues.offer(await state.writer.do(lambda ledger: outcomes.try_instead(ledger, key, scope, url)))
                queue.failures.pop(key, None)
            case Finish(again_at_end, gives_up_server):
                assert isinstance(ending, Captured | Failed)
                if gives_up_server and isinstance(ending, Failed):
                    state.health.give_up(row.url, ending.miss)
                await self._finish(assignment, ending, again_at_end)
                queue.failures.pop(key, None)
        queue.taken.discard(key)
        state.queues.offer([queue.id])

    def answered(self, row: Judgement, seed: SeedState) -> None:
        self._state.health.answered(row.url)
        if row.role != Role.EMBED:  # a site and its own picture hosts tend to fail together
            self._state.connectivity.answered(row.url, seed.reach or Reach.PUBLIC)

    def start_afresh(self) -> None:
        """Forget which servers have failed."""
        self._state.robots.forget_failures()
        self._state.health.start_afresh()

    def check_processing_limit(self) -> None:
        state = self._state
        most = state.profile.process.max_pages
        if most is not None and usage.get(state.reader, state.crawl_id, CRAWL).processed >= most:
            self._admission.shut(state.budget.crawl, processing_breach(most))

    async def read_robots(self, seed: SeedState, asker: Judgement, url: str) -> Robots | Miss:
        """The scheduler's side reads robots.txt itself."""
        assignment = self._admission.assign(asker, seed)
        self._admission.open(assignment)
        try:
            credentials = load_credentials(seed.seed.auth) if seed.seed.auth else None
            return await read_robots_at(Fetcher(self._context, self._lease(assignment), seed.scope, credentials), url)
        finally:
            self._admission.close(assignment)

    async def _examine(self, queue: Queue, assignment: Assignment, ending: Ending) -> Server:
        """Count the ending for or against its server, and find out whose fault a failure was."""
        state, row, noticed = self._state, assignment.row, self._loop.time()
        reach = assignment.seed.reach or Reach.PUBLIC
        if not isinstance(ending, Failed):
            state.queues.host(queue.host_name).strikes = 0
            self.answered(row, assignment.seed)
            return Server()
        miss = ending.miss
        # Once a limit is met no outage is waited out. An embed is still served then, so unblamed it would go round.
        may_be_excused = row.role != Role.EMBED or not state.budget.crawl.closed
        if may_be_excused and await state.connectivity.explains(row.url, reach, miss.network):
            self.start_afresh()
            return Server(network_was_down=True)
        is_first_form = miss.network and self._other_form(assignment)
        if is_first_form or miss.outcome != Outcome.FAILED or not miss.passing or state.health.refusal(row.url):
            return self._server(queue, row)
        state.health.failed(row.url, miss, at_the_end=row.retry == Retry.SPENT)
        gone_for = await state.health.gone_for(row.url, reach, miss, noticed)
        if gone_for is None:
            return self._server(queue, row)
        queued = frontier.length(state.reader, row.crawl_id, row.host_id, retry.LONGEST_WAIT)
        return replace(
            self._server(queue, row), was_heard=state.health.was_heard(row.url), gone_for=gone_for, queued=queued
        )

    def _server(self, queue: Queue, row: Judgement) -> Server:
        health = self._state.health
        return Server(
            asked_to_wait=self._state.queues.host(queue.host_name).strikes > 0,
            keeps_failing=health.keeps_failing(row.url),
            given_up=health.refusal(row.url) is not None,
        )

    def _history(self, queue: Queue, assignment: Assignment) -> History:
        row, is_seed = assignment.row, assignment.row.via == Via.SEED
        return History(
            failures=queue.failures.get(row.key, 0),
            is_last_round=row.retry == Retry.SPENT or (is_seed and row.seed_id in self._restarted_seeds),
            is_embed=row.role == Role.EMBED,
            is_seed=is_seed,
            is_domain=assignment.seed.seed.whole_domain,
            other_form=self._other_form(assignment),
        )

    def _other_form(self, assignment: Assignment) -> str | None:
        """The next of the seed's forms to try. The last round goes through them all once more."""
        row, seed = assignment.row, assignment.seed
        forms = [seed.seed.url, *seed.seed.fallbacks]
        if row.via != Via.SEED or len(forms) == 1 or row.url not in forms or row.capture_id:
            return None
        if row.url != forms[-1]:
            return forms[forms.index(row.url) + 1]
        return forms[0] if row.retry == Retry.SPENT and seed.id not in self._restarted_seeds else None

    async def _rest(self, queue: Queue, assignment: Assignment, ending: Ending, pause: float) -> None:
        row = assignment.row
        if isinstance(ending, Captured):
            await self._admission.report(assignment.id, LinksFound(ending.links))
            await self._state.writer.flush()
        log.info("retrying %s: %s", row.url, _why(ending))
        queue.failures[row.key] = queue.failures.get(row.key, 0) + 1
        queue.resting += 1

        def wake() -> None:
            queue.resting -= 1
            queue.taken.discard(row.key)
            self._state.queues.offer([queue.id])

        self._loop.call_later(pause, wake)

    async def _finish(self, assignment: Assignment, ending: Captured | Failed, again_at_end: bool) -> None:
        state, row, seed = self._state, assignment.row, assignment.seed
        if isinstance(ending, Failed) and ending.miss.network == Cause.DNS and row.via == Via.SEED:
            ending = Failed(replace(ending.miss, reason=self._telling_reasons.get(row.seed_id, ending.miss.reason)))
        self._admission.save_clocks(assignment.meters)
        conclusion = Conclusion(
            key=row.key,
            seed_url=seed.seed.url,
            ending=ending,
            again_at_end=again_at_end,
            limited_by=assignment.limited_by,
            sitemaps=tuple(state.robots.sitemaps(seed, row.url)) if row.depth == 0 and row.role == Role.LINK else (),
            behind_gate=self._behind_gate(assignment, ending),
            most_processed=state.profile.process.max_pages,
        )
        own_records = (ending.screenshot, ending.still_copy) if isinstance(ending, Captured) else ()

        def enter(ledger: Ledger) -> set[QueueId]:
            # The scope is read and replaced in the writer's turn, since endings ahead of this one may change it too.
            queued, seed.scope = outcomes.conclude(ledger, state.recorder, conclusion, seed.scope)
            return queued

        queued = await state.writer.do(enter, archives=sum(len(each) for each in own_records if each) or None)
        state.queues.offer(queued)
        self.check_processing_limit()
        if isinstance(ending, Failed):
            log.info("%s %s: %s", ending.miss.outcome, row.url, ending.miss.reason)
        elif row.role != Role.EMBED:
            log.info("%s %s%s", ending.kind, row.url, f" (incomplete: {why})" if (why := _why(ending)) else "")

    def _choose_worker(self, seed: SeedState) -> Worker:
        home = self._workers[seed.id % len(self._workers)]
        if self._load[home] < home.tabs:
            return home
        return min(self._workers, key=lambda worker: self._load[worker] / worker.tabs)

    def _behind_gate(self, assignment: Assignment, ending: Ending) -> frozenset[int]:
        """The URLs that this ending may have opened the way to."""
        row = assignment.row
        if row.role != Role.LINK or not isinstance(ending, Captured):
            return frozenset()
        linked_from = self._parent_of(row) if row.via in (Via.LINK, Via.FORM) else ""
        return frozenset(assignment.seed.gates.review(row.url, row.url_id, linked_from, ending, assignment.new_cookies))

    def _parent_of(self, row: Judgement) -> str:
        return judgements.url_of(self._state.reader, row.parent_id) if row.parent_id else ""

    def _lease(self, assignment: Assignment, last_try: bool = True) -> Lease:
        row, seed = assignment.row, assignment.seed
        is_embed = row.role == Role.EMBED
        referer_id = row.referer_id or row.parent_id if is_embed or (row.depth and row.via != Via.SITEMAP) else None
        parent = self._parent_of(row)
        effort = effort_for(self._state.reader, row) if seed.scope.traps else Effort.WHOLE
        return Lease(
            id=assignment.id,
            url=row.url,
            kind=Kind(row.kind),
            depth=row.depth,
            is_spare=row.is_spare,
            is_redirected=row.via == Via.REDIRECT,
            is_leaf=row.verdict == Verdict.LEAF,
            seed_id=seed.id,
            seed=seed.seed,
            reach=seed.reach or Reach.PUBLIC,
            cookies=assignment.hand_out_cookies(parent),
            referer=judgements.url_of(self._state.reader, referer_id) if referer_id else None,
            page=parent if is_embed and parent else None,
            headers=tuple(map(tuple, json.loads(row.headers))) if row.headers else (),
            is_seed=row.depth == 0 and row.role == Role.LINK,
            nesting=row.hops if is_embed else 0,
            fresh=bool(row.looped) or (not is_embed and seed.gates.is_tried_again(row.url)),
            reopening=row.retry == Retry.SPENT,
            last_try=last_try,
            without_browser=effort is Effort.SOURCE,
            without_exploring=effort is not Effort.WHOLE,
        )


def _why(ending: Ending) -> Reason | None:
    if isinstance(ending, Captured):
        return next((omission.reason for omission in ending.omissions if omission.own), None)
    return ending.miss.reason if isinstance(ending, Failed) else None
