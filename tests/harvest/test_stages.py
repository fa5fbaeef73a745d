"""Whole snapshots, through the commands."""

import asyncio
import json
import signal
import zipfile
from collections import Counter

import psutil
import pytest
from aiohttp import web

from browsercrawl.harvest.coordinator import Coordinator
from browsercrawl.harvest.job import Job
from browsercrawl.harvest.process import Order, ProcessLost, run_in_process
from browsercrawl.harvest.sections import gathered
from browsercrawl.harvest.settings import Settings
from browsercrawl.ledger.registry.jobs import Member
from browsercrawl.profile.load import load_settings
from browsercrawl.scope.limits import UNLIMITED
from fixtures.content import anchors, page, words
from tests import loops
from tests.crawling import read_records
from tests.harvest.support import add_domain, assert_revisits_resolve, column, whole_urls
from tests.waiting import hold_until, wait_for

SIDE = 100  # pictures of 10 kB


def archive_files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.suffix in (".gz", ".cdxj", ".sqlite")}


def test_each_domain_ends_for_its_own_reason(harvester):
    server = harvester.server
    small = add_domain(server, "small.test", 2, script=True) + add_domain(server, "blog.small.test", 1)
    server.add("https://small.test/p1", page('<img src="/1.png">' + anchors("https://blog.small.test/")))
    only_www = add_domain(server, "www.bare.test", 1)
    for name in "large.test", "capped.test", "ruled.test", "mirror.test":
        add_domain(server, name, 8, side=SIDE)
    server.resolve |= dict.fromkeys(["parked.test", "moved.test"], "127.0.0.1") | {"private.test": "10.9.9.9"}
    server.add("https://parked.test/", '<html data-adblockkey="x"><script>fetch("/ad" + "s")</script>')
    server.redirect("https://moved.test/", "https://mirror.test/p1")
    names = "small", "bare", "large", "capped", "ruled", "mirror", "parked", "moved", "dead", "private"
    harvester("domains", "add", *(f"{name}.test" for name in names))
    harvester("domains", "set", "capped.test", "--max-objects", "4")
    harvester("domains", "set", "mirror.test", "--alias-of", "large.test")
    (own := harvester.folder / "own.yml").write_text("scope: {exclude_paths: [/p1]}\nlimits: {pages: 3}")
    harvester("domains", "set", "ruled.test", "--profile", own)
    own.unlink()

    history = harvester.harvest("one", "--max-bytes", "45kB")

    assert column(history, "outcome", "stopped_by") == {
        "small.test": ["complete", None],
        "bare.test": ["complete", None],
        "parked.test": ["complete", None],
        "moved.test": ["redirected", None],
        "dead.test": ["failed", None],
        "private.test": ["failed", None],
        "large.test": ["byte-limit", "snapshot"],
        "capped.test": ["object-limit", "domain"],
        "ruled.test": ["page-limit", "profile"],
    }
    assert 30_000 < history["large.test"]["bytes"] <= 45_000
    assert "allow_private" in history["private.test"]["detail"]
    assert "parked" in history["parked.test"]["detail"]
    assert all(row["started_at"] <= row["ended_at"] for row in history.values())
    assert not any(map(server.hits, ["https://parked.test/ads", "https://ruled.test/p1", "https://mirror.test/"]))
    folder = harvester.registry / "one"
    assert whole_urls(read_records(folder)) >= {*small, *only_www}
    for refused in ["edit", "one", "--comment", "x"], ["activate", "one"], ["create", "one"], ["resume", "one"]:
        harvester("snapshot", *refused, code=2)
    (summary,) = harvester.rows("report", folder)
    assert (summary["seeds"], summary["pages"]) == (9, sum(column(history, "pages").values()))
    assert harvester.rows("verify", folder, "--gaps") == []


def test_later_stages_lean_on_the_earlier_and_leave_them_as_they_were(harvester):
    server, registry = harvester.server, harvester.registry
    urls = {name: add_domain(server, name, 8, side=SIDE, script=name == "a.test") for name in ("a.test", "b.test")}
    add_domain(server, "small.test", 1)
    harvester("domains", "add", *urls, "small.test")
    first = harvester.harvest("one", "--max-bytes", "35kB")
    before, got = archive_files(registry / "one"), whole_urls(read_records(registry / "one"))
    (own := harvester.folder / "own.yml").write_text("browser: {locale: da-DK}")
    harvester("domains", "set", "b.test", "--profile", own)  # so that one earlier job leads to two

    server.log.clear()
    second = harvester.harvest("two", "--max-bytes", "55kB", "--based-on", "one")
    assert column(second, "outcome") == dict.fromkeys(urls, "byte-limit")
    assert server.hits("https://a.test/")
    assert not any("small.test" in hit.url for hit in server.log)
    again = [record for record in read_records(registry / "two") if record.url in got and record.status]
    assert {record.type for record in again} == {"revisit"}

    server.log.clear()
    third = harvester.harvest("three", "--based-on", "two", "--continue")
    assert column(third, "outcome", "pages") == {name: ["complete", 8] for name in urls}
    assert not server.hits("https://a.test/") + server.hits("https://a.test/0.png")
    assert (harvester.history("one"), harvester.history("two")) == (first, second)
    records = read_records(registry)
    assert whole_urls(records) >= {*urls["a.test"], *urls["b.test"]}
    assert_revisits_resolve(records)

    folder = registry / "three"
    assert len(harvester.rows("verify", folder, "--pages")) == 16
    assert archive_files(registry / "one") == before
    exported = harvester.rows("export", folder)
    assert Counter(row["seed"] for row in exported) == {f"https://{n}/": 8 for n in urls}
    assert {row["type"]: row["documents"] for row in harvester.rows("report", folder, "types")}["image/png"] == 16
    assert [row["path"] for row in harvester.rows("report", folder, "tree", "--levels", 1)] == [
        u[0] for u in urls.values()
    ]
    found = harvester.rows("search", folder, "test")  # in every title
    assert sorted(row["url"] for row in found) == sorted(row["url"] for row in exported)
    assert harvester.rows("search", folder, "test", "--offset", 7, "--limit", 3) == found[7:10]
    assert {row["crawl"] for row in harvester.rows("search", folder, "b.test")} == {2}
    window = "--seed", "www.b.test", "--kind", "page", "--offset", 6
    assert [row["seed"] for row in harvester.rows("report", folder, "urls", *window)] == ["https://b.test/"] * 2
    assert [row["seed"] for row in harvester.rows("report", folder, "seeds", "--crawl", 2)] == ["https://b.test/"]

    harvester("export", folder, "--to", harvester.folder / "three.wacz")
    with zipfile.ZipFile(harvester.folder / "three.wacz") as package:
        package.extractall(unpacked := harvester.folder / "unpacked")
    with gathered(folder) as served:
        for place, index in (unpacked, "index.cdx"), (served, "all.cdxj"):
            assert_revisits_resolve(read_records(place))
            lines = [json.loads(line.split(" ", 2)[2]) for line in (place / "indexes" / index).read_text().splitlines()]
            assert all((place / "archive" / line["filename"]).exists() for line in lines)
            assert {line["url"] for line in lines if line["mime"] != "warc/revisit"} >= {
                *urls["a.test"],
                *urls["b.test"],
            }


def test_jobs_that_run_at_once_share_the_limit_at_an_address(harvester):
    server, now, seen = harvester.server, set(), []

    async def slow(request):
        now.add(request.url)
        seen.append(len(now))
        await hold_until(lambda: max(seen) >= 2, 30)
        await asyncio.sleep(0.1)
        now.discard(request.url)
        return web.Response(
            text=page(words(request.url) + anchors(*(f"/p{n}" for n in range(7)))), content_type="text/html"
        )

    names = [f"d{number}.test" for number in range(6)]
    for name in names:
        server.resolve[name] = "127.0.0.1"
        server.route(f"https://{name}/", slow)
        server.route(f"https://{name}/p", slow, below=True)
    harvester("domains", "add", *names)
    activation = "--jobs", 3, "--domains-per-job", 2
    history = harvester.harvest("one", activation=activation, politeness={"pages_per_address": 2})
    assert column(history, "pages") == dict.fromkeys(names, 8)
    assert max(seen) == 2


def test_an_interrupted_snapshot_resumes_or_hands_on(harvester):
    server, registry = harvester.server, harvester.registry
    urls = {f"d{n}.test": add_domain(server, f"d{n}.test", 10) for n in range(3)}
    held = {"https://d0.test/p2", "https://d0.test/p8", "https://d1.test/p3"}  # where the snapshot is disturbed

    async def answer_once_released(request):
        await hold_until(lambda: str(request.url) not in held)
        picture = f'<img src="/{request.path.removeprefix("/p")}.png">'
        return web.Response(text=page(f"<p>{words(request.url)}</p>{picture}"), content_type="text/html")

    for url in held:
        server.route(url, answer_once_released)
    harvester("domains", "add", *urls)
    harvester("snapshot", "create", "one", "--profile", harvester.profile(politeness={"pages_per_host": 1}))

    def reached(url):
        wait_for(lambda: server.hits(url))

    driver = harvester.start("snapshot", "activate", "one", "--jobs", 1, "--domains-per-job", 1)
    reached("https://d0.test/p2")
    psutil.Process(driver.pid).children()[0].kill()  # a job's process is replaced
    held.remove("https://d0.test/p2")
    assert harvester.status("one") == "active"
    assert "is running" in harvester("snapshot", "resume", "one", code=1).stderr
    reached("https://d0.test/p8")
    assert harvester.stop(driver) == -signal.SIGKILL
    held.remove("https://d0.test/p8")
    assert harvester.status("one") == "interrupted"

    driver = harvester.start("snapshot", "resume", "one", "--jobs", 1)
    reached("https://d1.test/p3")
    assert harvester.stop(driver, signal.SIGINT) == 130
    held.clear()
    harvester("snapshot", "abort", "one")
    first = harvester.history("one")
    assert list(column(first, "outcome").values()) == ["complete", "aborted", "aborted"]
    assert (first["d0.test"]["pages"], first["d1.test"]["pages"] >= 3, first["d2.test"]["pages"]) == (10, True, 0)

    assert harvester.harvest("none", "--based-on", "one") == {}
    second = harvester.harvest("two", "--based-on", "one", "--include-unfinished", "--continue")
    assert column(second, "outcome", "pages") == {"d1.test": ["complete", 10], "d2.test": ["complete", 10]}
    assert len(server.hits("https://d1.test/")) == 1
    assert not list(registry.rglob("*.open"))
    assert whole_urls(read_records(registry)) >= {url for each in urls.values() for url in each}


def test_an_outage_fails_no_domain_and_a_failed_one_can_be_taken_again(harvester):
    server, names = harvester.server, [f"d{n}.test" for n in range(4)]
    for name in names[:3]:
        add_domain(server, name, 1)
    harvester("domains", "add", *names)
    harvester("snapshot", "create", "one", "--profile", harvester.profile())
    driver = harvester.start("snapshot", "activate", "one", "--jobs", 1, "--domains-per-job", 2)
    log = harvester.registry / "one/jobs/00002/crawl.log"
    wait_for(log.parent.exists)
    server.stop()
    wait_for(lambda: log.exists() and "Waiting for the network" in log.read_text())
    server.start()
    assert driver.wait(100) == 0
    assert list(column(harvester.history("one"), "outcome").values()) == ["complete"] * 3 + ["failed"]

    add_domain(server, "d3.test", 2)
    second = harvester.harvest("two", "--based-on", "one", "--include-failed", "--continue")
    assert column(second, "outcome", "pages") == {"d3.test": ["complete", 2]}


def test_the_gaps_of_all_jobs_have_a_row_for_each_reason(harvester):
    for name in "a.test", "b.test":
        add_domain(harvester.server, name, 3)
    harvester("domains", "add", "a.test", "b.test", "dead.test")
    harvester.harvest("one", activation=["--domains-per-job", 1], limits={"pages": 1})
    gaps = harvester.rows("report", harvester.registry / "one", "gaps")
    assert (gaps[0]["reason"], gaps[0]["count"], gaps[0]["own_content"]) == ("limit", 4, True)
    assert len({row["reason"] for row in gaps}) == len(gaps)


def test_a_job_stops_and_says_so_when_its_coordinator_fails(harvester):
    class Broken(Coordinator):
        async def enter(self, *_):
            raise OSError("out of order")

    add_domain(harvester.server, "a.test", 1)
    settings = Settings(load_settings(harvester.profile()), None, ())
    job = Job("one", 1, UNLIMITED, (Member("a.test", None, None),), settings)
    with pytest.raises(ProcessLost, match="coordinator failed: out of order"):
        loops.run(run_in_process(Order(job, 1, harvester.registry), Broken()))
    assert not harvester.server.hits("https://a.test/")
