"""A crawl from start to end: choosing which, wiring its parts, and closing it."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, closing, contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path

from ..browser.driver.chromium import find_chromium
from ..ledger import crawls, seeds, urls, usage
from ..ledger.crawls import Crawl, State
from ..ledger.database import Abandoned, Ledger, abandoning, open_ledger
from ..ledger.judgements import Role
from ..ledger.usage import CRAWL, Usage
from ..model.errors import UsageError
from ..model.judgement import Outcome, SeedOutcome
from ..network.client import Client
from ..network.guard import Reach
from ..profile.auth import load_credentials
from ..profile.profile import Profile, Seed
from .frontier.admission import CrawlAdmission
from .frontier.dispatcher import Dispatcher
from .frontier.enrolment import enrol
from .frontier.hosts import HostQueues
from .frontier.peers import Peers
from .frontier.scheduler import Scheduler
from .frontier.seeds import SeedStates
from .store.collection import writing
from .store.recorder import Recorder
from .store.warc_files import WarcFiles
from .store.writer import Writer
from .worker.fetch import Line
from .worker.local import Worker, client_for, local_worker
from .worker.machine import tabs_by_worker
from .worker.processes import RemoteWorker

log = logging.getLogger(__name__)
STOP_SECONDS = 3  # for the ledger to catch up after an interruption
TICK_SECONDS = 0.5
TICKS_PER_SAMPLE = 10
_TROUBLED = (SeedOutcome.FAILED, SeedOutcome.ROBOTS, SeedOutcome.BLOCKED, SeedOutcome.REDIRECTED)


class Start(Enum):
    AUTO = auto()  # resume an interrupted crawl, else start a new one
    FRESH = auto()  # abandon an interrupted crawl
    CONTINUE = auto()  # carry on the last crawl, under the present limits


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
        return any(outcome in self.seed_outcomes for outcome in _TROUBLED)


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
    for auth in {seed.auth for seed in profile.seeds if seed.auth}:
        load_credentials(auth)
    with writing(collection, create=start != Start.CONTINUE) as ledger:
        with ledger.atomic(), _cancellable(ledger):
            crawl = _choose(ledger, profile.name, start, test)
            seeds_by_id = enrol(ledger, crawl, profile, lift_limits=start == Start.CONTINUE)
            if prepare:
                prepare(ledger, crawl)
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
    with closing(open_ledger(collection)) as reader:
        seed_states = SeedStates(profile, seeds_by_id, reader, reach)
        await _crawl(profile, collection, crawl, ledger, reader, seed_states, on_progress, peers)
    crawls.end(ledger, crawl.id, State.LIMITED if seeds.any_limited(ledger, crawl.id) else State.FINISHED)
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


def _choose(ledger: Ledger, name: str, start: Start, test: bool) -> Crawl:
    last = crawls.latest(ledger)
    if start == Start.CONTINUE:
        if not last or last.state == State.ABANDONED or (test and not last.test):
            raise UsageError(f"There is no {'test ' * test}crawl to continue. Run without --continue to start one.")
    elif not last or last.state != State.UNFINISHED or start == Start.FRESH:
        if last and last.state == State.UNFINISHED:
            crawls.end(ledger, last.id, State.ABANDONED)
        crawl = crawls.start(ledger, name, test=test)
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
    writer = Writer(collection, ledger, WarcFiles(collection, ledger, crawl))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(writer.close)
        recorder = Recorder(collection, crawl, writer, reader)
        admission = CrawlAdmission(profile, crawl.id, reader, writer, recorder)
        stack.callback(admission.stop_recording)
        client = await stack.enter_async_context(client_for(profile))
        workers = await _start_workers(stack, profile, collection, admission, client)
        line = Line(profile, collection, admission, client, workers[0].user_agent)
        queues = HostQueues(partial(urls.host_name, reader), profile.politeness.pages_per_address, peers)
        dispatcher = Dispatcher(line, admission, reader, writer, recorder, queues, workers)
        for url in peers.witnesses if peers else ():
            dispatcher.connectivity.answered(url, Reach.PUBLIC)
        tabs = sum(worker.tabs for worker in workers)
        scheduler = Scheduler(crawl.id, line, admission, reader, writer, queues, dispatcher, seed_states, tabs)

        async def work() -> None:
            await scheduler.run()
            await asyncio.gather(*admission.recordings)

        tasks = (
            asyncio.create_task(work()),
            asyncio.create_task(_keep_time(crawl.id, admission, reader, writer, on_progress)),
            *([asyncio.ensure_future(peers.companion(writer))] if peers and peers.companion else []),
        )
        patience: float | None = STOP_SECONDS
        try:
            done, _ = await asyncio.wait([*tasks, writer.ended], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
            patience = None
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await writer.close(patience)  # before the recordings and workers go, and their spooled bodies with them


async def _start_workers(
    stack: AsyncExitStack, profile: Profile, collection: Path, admission: CrawlAdmission, client: Client
) -> list[Worker]:
    shares = tabs_by_worker(profile)
    if len(shares) == 1:
        return [await stack.enter_async_context(local_worker(profile, collection, admission, client, shares[0]))]
    workers = [RemoteWorker(profile, collection, admission, tabs) for tabs in shares]

    async def stop() -> None:
        await asyncio.gather(*(worker.stop() for worker in workers))

    stack.push_async_callback(stop)
    await asyncio.gather(*(worker.start() for worker in workers))
    return [*workers]


async def _keep_time(
    crawl_id: int,
    admission: CrawlAdmission,
    reader: Ledger,
    writer: Writer,
    on_progress: Callable[[Progress], None] | None,
) -> None:
    loop, meter = asyncio.get_running_loop(), admission.budget.crawl

    def save(*, sample: bool) -> None:
        writer.post(partial(usage.add, crawl_id=crawl_id, keys=[CRAWL], used=Usage(seconds=meter.seconds(loop.time()))))
        if sample:
            writer.post(partial(crawls.sample_progress, crawl_id=crawl_id))

    meter.start_clock(loop.time())
    try:
        for tick in itertools.count():
            if tick % 2 == 0:
                save(sample=tick % TICKS_PER_SAMPLE == 0)
            if on_progress:
                used = usage.get(reader, crawl_id, CRAWL)
                pages = tuple(
                    dict.fromkeys(a.row.url for a in admission.assignments.values() if a.row.role == Role.LINK)
                )
                queued = crawls.total(reader, crawl_id, Outcome.QUEUED)
                on_progress(Progress(crawl_id, used.pages, queued, used.bytes, meter.seconds(loop.time()), pages))
            await asyncio.sleep(TICK_SECONDS)
    finally:
        save(sample=True)
