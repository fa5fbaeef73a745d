"""Limits hold under any order of claims, heads, chunks, completions and failures."""

import asyncio
import shutil
from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browsercrawl.crawl.frontier.admission import CrawlAdmission
from browsercrawl.crawl.frontier.seeds import SeedStates
from browsercrawl.crawl.frontier.state import build_state
from browsercrawl.crawl.frontier.workload import Assignment
from browsercrawl.crawl.links.enrolment import enrol
from browsercrawl.crawl.protocol import Reuse, Ticket
from browsercrawl.crawl.store.warc_files import WarcFiles
from browsercrawl.crawl.store.writer import Writer
from browsercrawl.crawl.worker.spool import Spool
from browsercrawl.ledger import crawls, judgements
from browsercrawl.ledger.cookie_file import CookieFile
from browsercrawl.ledger.database import open_ledger
from browsercrawl.model.http import Exchange, Request, Response
from browsercrawl.model.judgement import Kind
from browsercrawl.profile.load import parse_profile
from tests.loops import run

PROFILE = """
seeds: [http://a.test/, http://b.test/]
limits: {bytes: 900, objects: 9, per_seed: {bytes: 600, objects: 6}, hosts: {cdn.test: {bytes: 400}}}
"""
FETCHES = st.tuples(
    st.integers(0, 1),
    st.sampled_from(["a.test", "x.cdn.test", "y.cdn.test"]),
    st.lists(st.integers(1, 150), max_size=3),
    st.booleans(),  # the size is declared
    st.booleans(),  # it fails before the end
    st.lists(st.integers(0, 4), min_size=5, max_size=5),  # turns of the loop to wait before each step
)


async def fetch(admission, folder, number, seed, host, chunks, declared, fails, waits):
    async def wait():
        for _ in range(waits.pop() if waits else 0):
            await asyncio.sleep(0)

    request, spool = Request("GET", f"http://{host}/{number}"), Spool(folder)
    await wait()
    if not isinstance(ticket := await admission.claim(seed, request, Kind.EMBED, Reuse.NONE), Ticket):
        return
    await wait()
    refused = await admission.admit(ticket.id, Kind.EMBED, sum(chunks) if declared else None, True)
    for size in [] if refused else chunks:
        await wait()
        spool.write(bytes(size if declared else (await admission.extend(ticket.id, size))[0]))
    if refused or fails:
        await admission.abandon(ticket.id)
    else:
        exchange = Exchange(request, Response(200, ()), spool.finish(), datetime.now(UTC))
        await admission.store(ticket.id, exchange, Kind.EMBED, None)


async def one_run(folder, fetches):
    """Returns what the crawl's meter believes is taken."""
    profile = parse_profile(PROFILE, folder / "profile.yml")
    with closing(open_ledger(folder, create=True)) as ledger, closing(open_ledger(folder)) as reader:
        with ledger.atomic():
            crawl = crawls.latest(ledger) or crawls.start(ledger, "limits", test=False)
            by_id = enrol(ledger, crawl, profile, lift_limits=False)
        writer = Writer(folder, ledger, WarcFiles(folder, ledger, crawl))
        states = SeedStates(profile, by_id, reader, CookieFile(folder), None)
        state = build_state(profile, folder, crawl, reader, writer, states, client=None, tasks=None, tabs=1)
        admission = CrawlAdmission(state, None)
        for number, seed_id in enumerate(by_id):
            admission.open(Assignment(judgements.last_hop(reader, seed_id), states[seed_id], [], id=number))
        await asyncio.gather(*(fetch(admission, folder, number, *each) for number, each in fetches))
        await writer.close()
        return state.budget.crawl.taken


@pytest.fixture(scope="module")
def empty_collection(tmp_path_factory):
    """Copying a ledger is far cheaper than migrating a new one for each example."""
    folder = tmp_path_factory.mktemp("empty")
    open_ledger(folder, create=True).close()
    return folder


@settings(max_examples=40)
@given(st.lists(FETCHES, min_size=6, max_size=24), st.integers(0, 24))
def test_no_order_of_events_or_resume_exceeds_a_limit(tmp_path_factory, empty_collection, fetches, resume_at):
    folder, numbered = tmp_path_factory.mktemp("limits"), list(enumerate(fetches))
    shutil.copytree(empty_collection, folder, dirs_exist_ok=True)
    run(one_run(folder, numbered[:resume_at]))
    taken = run(one_run(folder, numbered[resume_at:]))
    with closing(open_ledger(folder)) as ledger:
        rows = ledger.execute(
            "select seed_id, url, bytes from judgements join urls on id = url_id where role = 'embed'"
        )
        stored = rows.fetchall()
    assert (len(stored), sum(size for *_, size in stored)) == (taken["objects"], taken["bytes"])
    assert taken["objects"] <= 9 and taken["bytes"] <= 900
    assert sum(size for _, url, size in stored if "cdn.test" in url) <= 400
    for seed_id in 1, 2:
        own = [size for owner, _, size in stored if owner == seed_id]
        assert len(own) <= 6 and sum(own) <= 600
