"""Whatever stops a crawl, the same command finishes it."""

import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from fixtures.content import page
from tests.crawling import COMMAND, Crawler, add_site
from tests.endurance.kills import survives_kills
from tests.waiting import alive, wait_for


def test_kills_at_random_moments_lose_nothing(server, tmp_path):
    assert survives_kills(server, tmp_path, kills=6) == 6


@pytest.mark.parametrize("stop_with", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_seals_the_archive_and_leaves_no_process(crawler, server, stop_with):
    server.latency = 0.05
    pages, pictures = add_site(server, 12, script=True)
    crawler.write_profile()
    children, earlier = [], set(psutil.Process().children(recursive=True))  # such as other tests' browser

    def halfway():
        children[:] = set(psutil.Process().children(recursive=True)) - earlier
        return len(server.log) > 12

    assert crawler.interrupt(halfway, stop_with) == 130
    wait_for(lambda: not alive(children))
    crawler.assert_ledger_matches_archive()

    moved = crawler.collection.with_name("moved")
    shutil.copytree(crawler.collection, moved, copy_function=shutil.copy)
    crawler.collection = moved
    crawler.run()
    assert crawler.archived() == {*pages, *pictures}
    assert crawler.query("select id, state from crawls") == [(1, "finished")]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_frozen_worker_process_is_replaced_and_leaves_nothing(server, tmp_path, fault):
    # Not too short, or on a busy machine a worker that is still starting would be taken for frozen.
    watchful = "from browsercrawl.crawl.worker import processes; processes.FROZEN_AFTER = 25"
    crawler = Crawler.patched(server, tmp_path, watchful)
    server.latency = 0.05
    pages, pictures = add_site(server, 12)
    crawler.write_profile(browser={"processes": 2}, limits={"pages": 12})
    process = crawler.start()
    wait_for(lambda: server.hits(pages[1]))
    family = psutil.Process(process.pid).children(recursive=True)
    for worker in psutil.Process(process.pid).children():
        worker.send_signal(fault)
    process.communicate(timeout=200)
    assert (process.returncode, crawler.archived()) == (0, {*pages, *pictures})
    assert crawler.seed_outcomes() == {pages[0]: "complete"}
    wait_for(lambda: not alive(family))


def test_a_collection_has_one_writer_and_fresh_abandons(crawler, server):
    server.add("/", page("Never arrives"), delay=600)
    crawler.write_profile()
    refusals = []

    def second_run():
        if server.hits("/"):
            refusals.append(crawler.command("run", crawler.profile, code=1).stderr)
        return refusals

    crawler.interrupt(second_run)
    assert "in use" in refusals[0]
    server.add("/", page("Here"))
    assert "--fresh" in crawler.run(flags=["--test"], code=2).stderr
    crawler.run(flags=["--fresh"])
    assert crawler.query("select state from crawls") == [("abandoned",), ("finished",)]


def test_a_missing_or_altered_file_is_named_and_nothing_is_written(crawler, server):
    add_site(server, 2)
    crawler.run()
    (warc,) = crawler.collection.rglob("*.warc.gz")
    warc.write_bytes(warc.read_bytes()[:-1] + b"!")
    assert f"{warc.name} was altered" in crawler.run(code=1).stderr
    warc.unlink()
    assert f"{warc.name} is missing" in crawler.run(code=1).stderr
    assert crawler.query("select count(*) from crawls") == [(1,)]


def test_a_full_disk_stops_cleanly_and_resumes(crawler, server, tmp_path):
    isolated = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs a mount namespace for its small disk")
    pages, pictures = add_site(server, 14, picture_side=1100)
    crawler.write_profile(browser={"sandbox": False})
    (tmp_path / "disk").mkdir()
    script = """mount -t tmpfs -o size=14m tmpfs disk && "$@" --output disk/c
        code=$?; cp -r disk/c collection; exit $code"""
    argv = [*isolated, "sh", "-c", script, "sh", *COMMAND, "run", crawler.profile]
    full = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    assert (full.returncode, "the disk is full" in full.stderr, "Traceback" in full.stderr) == (1, True, False), (
        full.stderr
    )

    crawler.run()
    assert crawler.archived() == {*pages, *pictures}
    crawler.assert_ledger_matches_archive()


def test_the_crawl_waits_while_the_network_is_down(crawler, server):
    server.latency = 0.05
    sites = [add_site(server, 8, host=f"{name}.site.test") for name in "abc"]
    crawler.write_profile(*(pages[0] for pages, _ in sites), politeness={"delay": 0.2})
    process = crawler.start()
    wait_for(lambda: len(server.log) >= 24)
    server.stop()
    assert any("Waiting for the network" in line for line in process.stderr)
    time.sleep(7)  # longer than all of a URL's retries
    server.start()
    process.communicate(timeout=200)
    assert process.returncode == 0
    assert crawler.archived() == {url for pages, pictures in sites for url in pages + pictures}


def test_ctrl_c_stops_the_enrolment_of_a_long_seed_list(crawler, server, tmp_path):
    (tmp_path / "seeds.txt").write_text("\n".join(server.url(f"/{number}/") for number in range(100_000)))
    crawler.write_profile(seeds_file="seeds.txt")
    log = crawler.collection / "crawl.log"
    assert crawler.interrupt(lambda: log.exists() and "Starting" in log.read_text(), signal.SIGINT) == 130
    assert crawler.query("select count(*) from seeds") == [(0,)]


def test_a_kill_repeats_only_the_pages_that_were_open(crawler, server):
    pages, _ = add_site(server, 150)
    crawler.write_profile()
    crawler.interrupt(lambda: server.hits(pages[80]))
    crawler.run()
    assert sum(len(server.hits(url)) for url in pages) - len(pages) <= 8  # four open, and four being committed
