"""A recording from start to end: choosing its crawl and seed, wiring its parts, and fetching what its pages name."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from ...browser.driver.choice import ChromiumChoice
from ...crawl.frontier.seeds import SeedStates
from ...crawl.frontier.state import build_state
from ...crawl.run import work_off
from ...crawl.store.collection import masking_tokens, writing
from ...crawl.store.warc_files import WarcFiles
from ...crawl.store.writer import Writer
from ...crawl.worker.fetch import FetchContext
from ...crawl.worker.local import browser_settings, client_for
from ...crawl.worker.reading import ForgivingExtractor
from ...crawl.worker.subresources import Reading
from ...ledger import crawls, descriptions, imports, recordings, seeds, usage
from ...ledger.cookie_file import CookieFile, remove_cookie_file
from ...ledger.crawls import Crawl, State
from ...ledger.database import Ledger, open_ledger
from ...ledger.usage import CRAWL
from ...model.errors import UsageError
from ...model.judgement import Outcome, Verdict
from ...model.urls import domain_of, host_of
from ...network.proxy import Proxy
from ...profile.auth import Credentials, load_credentials, load_owner_headers
from ...profile.profile import Profile, Seed
from ...report.wording import counted
from ...tasks import alongside, task_group
from ...verify.subject import subject_of
from .page import Equipment
from .passwords import RedactingAdmission
from .session import Session
from .window import choose_chromium, open_window

log = logging.getLogger(__name__)
SEED_TYPE = "by-hand"  # of a seed that was recorded and not crawled


@dataclass(frozen=True)
class Recorded:
    crawl: int
    pages: int  # that the crawl did not have
    objects: int
    not_archived: int  # requests that carried a typed password


@dataclass(frozen=True)
class _Recording:
    collection: Path
    ledger: Ledger
    profile: Profile
    crawl: Crawl
    seeds: dict[int, Seed]  # all of the crawl's that the profile has
    seed_id: int
    url: str


async def record(
    profile: Profile, url: str | None, *, output: Path | None = None, new: bool = False, tell: Callable[[str], None]
) -> Recorded:
    """Ends when the person closes the window. Cancelling it once does the same."""
    collection = (output or profile.output).resolve()
    chromium = choose_chromium(browser_settings(profile))
    seed = _seed_for(profile, url)
    login = load_credentials(seed.auth) if seed.auth else None
    load_owner_headers(set(seed.headers_env))
    with writing(collection, create=True) as ledger, masking_tokens():
        with ledger.atomic():
            recording = _begin(collection, ledger, profile, seed, url or seed.url, new)
        crawl, before = recording.crawl, usage.get(ledger, recording.crawl.id, CRAWL)
        log.info("Recording by hand into crawl %d, from %s", crawl.id, recording.url)
        try:
            not_archived = await _browse(recording, chromium, login, tell)
            if queued := crawls.total(ledger, crawl.id, Outcome.QUEUED):
                tell(f"Fetching {counted(queued, 'more file')} that these pages can load.")
                await work_off(profile, collection, crawl, ledger, recording.seeds, None, None)
        finally:
            remove_cookie_file(collection)
        after = usage.get(ledger, crawl.id, CRAWL)
        return Recorded(crawl.id, after.pages - before.pages, after.objects - before.objects, not_archived)


def _seed_for(profile: Profile, url: str | None) -> Seed:
    """The one that would follow a link to the URL, or else one on its domain."""
    if url is None:
        return profile.seeds[0]
    near = [seed for seed in profile.seeds if domain_of(host_of(seed.url)) == domain_of(host_of(url))]

    def merit(seed: Seed) -> tuple[bool, bool, bool]:
        follows = profile.scope_for(seed).judge_link(url, depth=1).verdict == Verdict.FOLLOWED
        return seed.url == url, follows, host_of(seed.url) == host_of(url)

    return max(near, key=merit, default=profile.seeds[0])


def _begin(collection: Path, ledger: Ledger, profile: Profile, seed: Seed, url: str, new: bool) -> _Recording:
    crawl = crawls.latest(ledger)
    if crawl and crawl.state == State.UNFINISHED:
        raise UsageError(f"Crawl {crawl.id} was interrupted. Finish it with `browsercrawl run` before you record.")
    if new or not crawl or crawl.state == State.ABANDONED or imports.is_import(ledger, crawl.id):
        crawl = crawls.start(ledger, profile.name, test=False)
        crawls.take_up(ledger, crawl.id, str(profile.path.resolve()) if profile.path else None, "")
        crawls.end(ledger, crawl.id, State.FINISHED)  # so that `run` starts a crawl of its own
    descriptions.save(ledger, profile)
    if known := seeds.enrolled(ledger, crawl.id).get((seed.url, 0)):
        seed_id = known.id
    else:
        seed_id = seeds.add(ledger, crawl.id, seed.url, 0, SEED_TYPE, json.dumps(seed.tags), "")
    recordings.begin(ledger, seed_id, url)
    by_id = subject_of(collection, ledger, crawl, profile).seeds | {seed_id: seed}
    return _Recording(collection, ledger, profile, crawl, by_id, seed_id, url)


async def _browse(
    recording: _Recording, chromium: ChromiumChoice, login: Credentials | None, tell: Callable[[str], None]
) -> int:
    """Returns how many requests were not archived. Until then, the ledger belongs to the writer's thread."""
    collection, profile, crawl = recording.collection, recording.profile, recording.crawl
    async with AsyncExitStack() as stack:
        reader = stack.enter_context(closing(open_ledger(collection)))
        states = SeedStates(
            profile, recording.seeds, reader, stack.enter_context(closing(CookieFile(collection))), None
        )
        tasks = await stack.enter_async_context(task_group())
        writer = Writer(collection, recording.ledger, WarcFiles(collection, recording.ledger, crawl, by_hand=True))
        stack.push_async_callback(writer.close)
        await stack.enter_async_context(alongside(writer.watch()))
        client = await stack.enter_async_context(client_for(profile))
        state = build_state(profile, collection, crawl, reader, writer, states, client, tasks, 1)
        stack.callback(state.connectivity.close)
        seed, admission = states[recording.seed_id], RedactingAdmission(state, tasks)
        state.screen.fix_reach(seed, await client.resolve(host_of(seed.seed.url)))
        reading = Reading(await stack.enter_async_context(ForgivingExtractor()))
        proxy = await stack.enter_async_context(Proxy())
        dead_end = await proxy.listen(None)
        async with task_group() as requests:
            async with open_window(chromium, browser_settings(profile), dead_end.url, proxy.spki) as window:
                context = FetchContext(profile, collection, admission, client, window.user_agent)
                session = Session(Equipment(state, admission, context, reading, seed, login, requests))
                port = await proxy.listen(session)
                tell("Recording. What you do happens on the real site. Close the window, or press Ctrl-C, to finish.")
                await _until_done(window.browse(recording.url, port.url, login or Credentials(), session))
            port.close()
            await session.close()
        await admission.all_recorded()
        session.release()
        recording.seeds[seed.id] = seed.seed  # it may have signed in meanwhile
        return session.not_archived


async def _until_done(browsing: Awaitable[None]) -> None:
    """Ctrl-C is one way to say that the recording is over."""
    try:
        await browsing
    except asyncio.CancelledError:
        task = asyncio.current_task()
        assert task
        task.uncancel()
