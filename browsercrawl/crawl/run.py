"""A crawl from start to end: choosing which, wiring its parts, and closing it."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path

from ..browser.driver.chromium import find_chromium
from ..ledger import crawls, descriptions, imports, limit_rules, seeds, usage
from ..ledger.cookie_file import CookieFile, remove_cookie_file
from ..ledger.crawls import Crawl, State
from ..ledger.database import Abandoned, Ledger, abandoning, open_ledger
from ..ledger.judgements import Role
from ..ledger.usage import CRAWL, Usage
from ..model.errors import UsageError
from ..model.judgement import TROUBLED, Outcome
from ..network.client import Client
from ..network.guard import Reach
from ..profile.auth import load_owner_headers
from ..profile.limit_rules import stated_limits
from ..profile.logins import check_logins
from ..profile.profile import Profile, Seed
from ..tasks import alongside, task_group
from .frontier.admission import CrawlAdmission
from .frontier.dispatcher import Dispatcher
from .frontier.peers import Peers, SharedSlots
from .frontier.scheduler import Scheduler
from .frontier.seeds import SeedStates
from .frontier.state import CrawlState, build_state
from .links.enrolment import enrol
from .protocol import Stage
from .store.collection import masking_tokens, remove_partials, writing
from .store.warc_files import WarcFiles
from .store.writer import Writer
from .worker.fetch import FetchContext
from .worker.local import Worker, client_for, local_worker, needs_spare_tabs
from .worker.machine import tabs_by_worker
from .worker.processes import RemoteWorker

log = logging.getLogger(__name__)
STOP_SECONDS = 3  # for the ledger to catch up after an interruption
TICK_SECONDS = 0.5
TICKS_PER_SAMPLE = 10


class Start(Enum):
    AUTO = auto()  # resume an interrupted crawl, else start a new one
    FRESH = auto()  # abandon an interrupted crawl
    CONTINUE = auto()  # carry on the last crawl, under the present limits
    DUE = auto()  # as AUTO, but a new crawl has only the seeds that are due, and a test crawl gives way to it


@dataclass(frozen=True)
class Progress:
    crawl: int
    pages: int
    queued: int
    bytes: int
    seconds: float  # of running, over all resumes
    open: tuple[str, ...]


@dataclass(frozen=True)
class Finished:
    collection: Path
    crawl: int
    seed_outcomes: Mapping[str, int]  # how many seeds had each

    @property
    def troubled(self) -> bool:
        """Whether some seed was not captured as the profile asked."""
        return any(outcome in self.seed_outcomes for outcome in TROUBLED)


async def run_crawl(
    profile: Profile,
    *,
    output: Path | None = None,
    start: Start = Start.AUTO,
    test: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    reach: Reach | None = None,
    prepare: Callable[[Ledger, Crawl], None] | None = None,
    peers: Peers | None = None,
) -> Finished:
    """Crawl a profile into `output`, or the profile's own folder. Cancel it to interrupt; call it again to resume.

    `reach` fixes what kind of address all seeds count as. `prepare` may add to the queue, in the transaction
    that takes up the crawl.
    """
    collection = (output or profile.output).resolve()
    find_chromium(profile.browser.executable)
    check_logins(profile)
    load_owner_headers({header for seed in profile.seeds for header in seed.headers_env})
    with writing(collection, create=start != Start.CONTINUE) as ledger:
        last = crawls.latest(ledger)
        if not _awaits_resuming(last, start):
            remove_cookie_file(collection)
        with ledger.atomic(), _cancellable(ledger):
            crawl = _choose(ledger, last, profile.name, start, test)
            descriptions.save(ledger, profile)
            seeds_by_id = enrol(ledger, crawl, profile, lift_limits=start == Start.CONTINUE)
            if prepare:
                prepare(ledger, crawl)
        is_new = not last or last.id != crawl.id
        if is_new and not crawl.test:  # once a test crawl is discarded, the one before it can go on
            remove_partials(collection)
        await work_off(profile, collection, crawl, ledger, seeds_by_id, on_progress, reach, peers)
        return Finished(collection, crawl.id, seeds.outcome_counts(ledger, crawl.id))


async def work_off(
    profile: Profile,
    collection: Path,
    crawl: Crawl,
    ledger: Ledger,
    seeds_by_id: Mapping[int, Seed],
    on_progress: Callable[[Progress], None] | None,
    reach: Reach | None,
    peers: Peers | None = None,
) -> None:
    """Fetch what is queued, and end the crawl. The caller holds the collection."""
    with ledger.atomic():
        limit_rules.note(ledger, stated_limits(profile))
    is_signed_in = any(seed.auth for seed in seeds_by_id.values())
    with (
        closing(open_ledger(collection)) as reader,
        closing(CookieFile(collection)) as cookie_file,
        masking_tokens() if is_signed_in else nullcontext(),
    ):
        seed_states = SeedStates(profile, seeds_by_id, reader, cookie_file, reach)
        await _crawl(profile, collection, crawl, ledger, reader, seed_states, on_progress, peers)
    remove_cookie_file(collection)
    is_limited = seeds.any_limited(ledger, crawl.id)
    if not is_limited:
        remove_partials(collection)
    crawls.end(ledger, crawl.id, State.LIMITED if is_limited else State.FINISHED)
    log.info("Crawl %d ended", crawl.id)


@contextmanager
def _cancellable(ledger: Ledger) -> Iterator[None]:
    """Enrolling a million seeds takes a while and never awaits, yet Ctrl-C must still stop it."""
    task = asyncio.current_task()
    assert task
    try:
        with abandoning(ledger, when=task.cancelling):
            yield
    except Abandoned:
        raise asyncio.CancelledError from None


def _awaits_resuming(last: Crawl | None, start: Start) -> bool:
    """Whether the last crawl was interrupted, and is not to be abandoned."""
    if not last or last.state != State.UNFINISHED:
        return False
    return start != Start.FRESH and not (start == Start.DUE and last.test)


def _choose(ledger: Ledger, last: Crawl | None, name: str, start: Start, test: bool) -> Crawl:
    if start == Start.CONTINUE:
        if not last or last.state == State.ABANDONED or (test and not last.test) or imports.is_import(ledger, last.id):
            raise UsageError(f"There is no {'test ' * test}crawl to continue. Run without --continue to start one.")
    elif not last or not _awaits_resuming(last, start):
        if last and last.state == State.UNFINISHED:
            crawls.end(ledger, last.id, State.ABANDONED)
        crawl = crawls.start(ledger, name, test=test, due_only=start == Start.DUE)
        log.info("Starting crawl %d", crawl.id)
        return crawl
    elif last.test != test:
        raise UsageError(
            f"Crawl {last.id}, {'a' if last.test else 'not a'} test crawl, was interrupted. "
            f"Run {'with' if last.test else 'without'} --test to resume it, or add --fresh to abandon it."
        )
    log.warning("Resuming crawl %d", last.id)
    return last


async def _crawl(
    profile: Profile,
    collection: Path,
    crawl: Crawl,
    ledger: Ledger,
    reader: Ledger,
    seed_states: SeedStates,
    on_progress: Callable[[Progress], None] | None,
    peers: Peers | None,
) -> None:
    """Until this returns, `ledger` belongs to the writer's thread."""
    async with AsyncExitStack() as stack:
        recordings = await stack.enter_async_context(task_group())
        writer = Writer(collection, ledger, WarcFiles(collection, ledger, crawl))
        stack.push_async_callback(writer.close)
        client = await stack.enter_async_context(client_for(profile))
        background = await stack.enter_async_context(task_group())
        shares = tabs_by_worker(profile)
        shared_slots = SharedSlots(peers, background) if peers else None
        state = build_state(
            profile, collection, crawl, reader, writer, seed_states, client, background, sum(shares), shared_slots
        )
        stack.callback(state.connectivity.close)
        if peers and shared_slots:
            stack.callback(shared_slots.stop_asking)
            for url in peers.witnesses:
                state.connectivity.answered(url, Reach.PUBLIC)
        admission = CrawlAdmission(state, recordings)
        workers = await _start_workers(stack, profile, collection, admission, client, shares)
        context = FetchContext(profile, collection, admission, client, workers[0].user_agent)
        dispatcher = Dispatcher(state, admission, context, workers)
        services = [writer.watch(), state.robots.serve(dispatcher.read_robots), _keep_time(state, on_progress)]
        if peers and peers.companion:
            services.append(peers.companion(writer))
        patience: float | None = STOP_SECONDS
        try:
            async with alongside(*services), task_group() as leases:
                await Scheduler(state, admission, dispatcher, client, leases).run()
            patience = None
        finally:
            await writer.close(patience)  # before the recordings and workers go, and their spooled bodies with them


async def _start_workers(
    stack: AsyncExitStack,
    profile: Profile,
    collection: Path,
    admission: CrawlAdmission,
    client: Client,
    shares: list[int],
) -> list[Worker]:
    """`shares` are the tabs of each."""
    if len(shares) == 1:
        local = local_worker(profile, collection, admission, client, shares[0], needs_spare_tabs(profile))
        return [await stack.enter_async_context(local)]
    channels = await stack.enter_async_context(task_group())
    workers = [RemoteWorker(profile, collection, admission, tabs, channels) for tabs in shares]

    async def stop() -> None:
        await asyncio.gather(*(worker.stop() for worker in workers))

    stack.push_async_callback(stop)
    async with task_group() as starts:
        for worker in workers:
            starts.create_task(worker.start())
    return [*workers]


async def _keep_time(state: CrawlState, on_progress: Callable[[Progress], None] | None) -> None:
    loop, meter, crawl_id = asyncio.get_running_loop(), state.budget.crawl, state.crawl_id

    def save(*, sample: bool) -> None:
        clock = Usage(seconds=meter.seconds(loop.time()))
        state.writer.post(partial(usage.add, crawl_id=crawl_id, keys=[CRAWL], used=clock))
        if sample:
            state.writer.post(partial(crawls.sample_progress, crawl_id=crawl_id))

    meter.start_clock(loop.time())
    try:
        for tick in itertools.count():
            if tick % 2 == 0:
                save(sample=tick % TICKS_PER_SAMPLE == 0)
            if on_progress:
                used = usage.get(state.reader, crawl_id, CRAWL)
                at_work = (each for each in state.workload.assignments.values() if each.stage != Stage.ENDED)
                opened = tuple(dict.fromkeys(each.row.url for each in at_work if each.row.role == Role.LINK))
                queued = crawls.total(state.reader, crawl_id, Outcome.QUEUED)
                on_progress(Progress(crawl_id, used.pages, queued, used.bytes, meter.seconds(loop.time()), opened))
            await asyncio.sleep(TICK_SECONDS)
    finally:
        save(sample=True)
