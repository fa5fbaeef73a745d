"""The scheduler with a real ledger and a scripted worker, on a clock that jumps over every wait."""

import asyncio
from collections import Counter
from contextlib import closing
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from browsercrawl.crawl.frontier.admission import CrawlAdmission
from browsercrawl.crawl.frontier.dispatcher import Dispatcher
from browsercrawl.crawl.frontier.hosts import LANE_WIDTHS
from browsercrawl.crawl.frontier.scheduler import Scheduler
from browsercrawl.crawl.frontier.seeds import SeedStates
from browsercrawl.crawl.frontier.state import build_state
from browsercrawl.crawl.links.enrolment import enrol
from browsercrawl.crawl.protocol import Captured, EmbedsFound, Failed, Miss, Reuse
from browsercrawl.ledger import crawls
from browsercrawl.ledger.cookie_file import CookieFile
from browsercrawl.ledger.database import open_ledger
from browsercrawl.ledger.judgements import Lane
from browsercrawl.model.http import Request
from browsercrawl.model.judgement import Kind, Link, Resource
from browsercrawl.model.urls import host_of
from browsercrawl.network.failures import Cause, FetchFailure
from browsercrawl.profile.load import parse_profile
from browsercrawl.scope.robots import ALLOW_ALL
from browsercrawl.tasks import alongside, task_group
from tests.loops import in_thread

HOME, DELAY = "http://a.test/", 0.5
PROFILE = f"""
seeds: [{HOME}]
scope: {{hosts: [a.test, b.test], sitemaps: false, traps: false}}
politeness: {{delay: {DELAY}, pages_per_host: 2}}
"""


class JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__()
        self._now, select = 0.0, self._selector.select

        def jump(timeout):
            self._now += timeout or 1e-6
            return select(0)

        self._selector.select = jump

    def time(self):
        return self._now


class InlineWriter:
    """Commits at once, since a thread would not keep up with the clock."""

    def __init__(self, ledger):
        self._ledger = ledger

    def post(self, work, then=None, *, archives=None):
        with self._ledger.atomic():
            result = work(self._ledger)
        if then:
            then(result)
        return result

    async def do(self, work, *, archives=None):
        await asyncio.sleep(0)
        return self.post(work)

    async def flush(self):
        await asyncio.sleep(0)


class ScriptedSite:
    """Stands in for the worker and the client. `script` gives each URL its seconds and how often it fails first."""

    tabs = 4

    def __init__(self, script):
        self.script = {HOME: (0, 0)} | script
        self.tries, self.open, self.most_open = Counter(), Counter(), Counter()
        self.starts, self.ends = [], {}

    async def resolve(self, host):
        return ["192.0.2.1"]

    async def visit(self, lease):
        now, (seconds, failures) = asyncio.get_running_loop().time, self.script[lease.url]
        queue = host_of(lease.url), Lane.of(lease.kind)
        self.starts.append((*queue, now()))
        self.tries[lease.url] += 1
        self.open[queue] += 1
        self.most_open |= self.open
        await asyncio.sleep(seconds)
        self.open[queue] -= 1
        self.ends[lease.url] = now()
        links = []
        if lease.url == HOME:
            embeds = [url for url in self.script if url.endswith((".png", ".mp4"))]
            links = [Link(url) for url in self.script if url not in embeds]
            await self.admission.report(lease.id, EmbedsFound(tuple(map(Resource, embeds))))
        if self.tries[lease.url] <= failures:
            await self.admission.report(lease.id, Failed(Miss.of_status(500)))
        elif lease.kind == Kind.PAGE and (miss := await self.admission.count_page(lease.id)):
            await self.admission.report(lease.id, Failed(miss))
        else:
            await self.admission.report(lease.id, Captured(lease.kind, links=tuple(links)))


class VanishingSite(ScriptedSite):
    """Its home page asks for two objects, and then nothing takes a connection."""

    async def knock(self, url, reach):
        return False

    async def visit(self, lease):
        if lease.url == HOME:
            for url in HOME, f"{HOME}script.js":
                await self.admission.claim(lease.id, Request("GET", url), Kind.EMBED, Reuse.NONE)
            await super().visit(lease)
            return
        self.tries[lease.url] += 1
        assert self.tries[lease.url] < 50
        await asyncio.sleep(0.1)
        await self.admission.report(lease.id, Failed(Miss.of_failure(FetchFailure(Cause.REFUSED, "refused"))))


def crawl(folder, script, limits="", site_type=ScriptedSite):
    """Returns the site, and each URL's outcome."""
    site, profile = site_type(script), parse_profile(PROFILE + limits, folder / "profile.yml")

    async def allow_all(*_):
        return ALLOW_ALL

    async def schedule(ledger):
        with ledger.atomic():
            started = crawls.start(ledger, "scripted", test=False)
            seeds = SeedStates(
                profile, enrol(ledger, started, profile, lift_limits=False), ledger, CookieFile(folder), None
            )
        async with task_group() as tasks:
            state = build_state(profile, folder, started, ledger, InlineWriter(ledger), seeds, site, tasks, site.tabs)
            site.admission = CrawlAdmission(state, tasks)
            dispatcher = Dispatcher(state, site.admission, None, [site])
            async with alongside(state.robots.serve(allow_all)):
                await Scheduler(state, site.admission, dispatcher, site, tasks).run()

    def work():
        with closing(open_ledger(folder, create=True)) as ledger, asyncio.Runner(loop_factory=JumpingLoop) as runner:
            ledger.execute("pragma synchronous = off")
            runner.run(schedule(ledger))
            return dict(ledger.execute("select url, outcome from judgements join urls on id = url_id"))

    return site, in_thread(work)


def test_downloads_that_take_an_hour_hold_up_no_page(tmp_path):
    slow = {f"{HOME}{n}.{extension}": (3600, 0) for n in range(6) for extension in ("zip", "mp4", "png")}
    pages = {f"{HOME}page{n}": (0.1, 0) for n in range(20)}
    site, outcomes = crawl(tmp_path, slow | pages)
    assert set(outcomes.values()) == {"captured"}
    assert max(site.ends[url] for url in pages) < 20


def test_pages_and_files_take_turns_at_a_hosts_delay(tmp_path):
    site, _ = crawl(tmp_path, {f"{HOME}{n}{extension}": (0, 0) for n in range(5) for extension in ("", ".zip")})
    assert all(first != second for (_, first, _), (_, second, _) in pairwise(site.starts[1:]))


def test_pages_wait_while_their_embeds_lag(tmp_path):
    pictures = {f"http://b.test/{n}.png": (0.5, 0) for n in range(60)}
    site, _ = crawl(tmp_path, pictures | {f"{HOME}next": (0, 0)})
    assert sum(site.ends[url] > site.ends[f"{HOME}next"] for url in pictures) <= 6


def test_an_outage_after_a_limit_does_not_keep_an_embed_going_round(tmp_path):
    _, outcomes = crawl(tmp_path, {f"{HOME}1.png": (0, 0)}, "limits: {objects: 1}", VanishingSite)
    assert outcomes == {HOME: "captured", f"{HOME}1.png": "failed"}


URLS = st.builds(
    "http://{}.test/{}{}".format,
    st.sampled_from("ab"),
    st.integers(0, 9),
    st.sampled_from(["", "", ".zip", ".png", ".mp4"]),
)
SCRIPTS = st.dictionaries(
    URLS, st.tuples(st.sampled_from([0, 0.2, 3]), st.sampled_from([0, 0, 0, 1, 3, 9])), max_size=25
)


@settings(max_examples=25)
@given(SCRIPTS, st.sampled_from([3, 100]))
def test_any_site_is_worked_off_within_its_limits_and_politely(tmp_path_factory, script, most_pages):
    site, outcomes = crawl(tmp_path_factory.mktemp("scripted"), script, f"limits: {{pages: {most_pages}}}")
    assert outcomes.keys() == site.script.keys()
    pages = {url for url in outcomes if not url.endswith((".zip", ".png", ".mp4"))}
    for url, (_, failures) in script.items():
        assert site.tries[url] <= (2 if url.endswith((".png", ".mp4")) else 4)
        if outcomes[url] == "over-limit":
            assert url in pages and most_pages == 3
        else:
            assert outcomes[url] == ("captured" if site.tries[url] > failures else "failed")
            assert failures > 1 or outcomes[url] == "captured"
    assert sum(outcomes[url] == "captured" for url in pages) <= most_pages
    assert all(most <= 2 * LANE_WIDTHS[lane] for (_, lane), most in site.most_open.items())
    for name in "a.test", "b.test":
        paced = [at for host, lane, at in site.starts if host == name and lane in (Lane.PAGE, Lane.FILE)]
        assert all(later - earlier >= DELAY - 1e-6 for earlier, later in pairwise(paced))
