"""Failed seeds, wrong clocks, `check`'s due dates and alerts."""

import json
import shlex
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from browsercrawl.api import due_starts
from browsercrawl.crawl.store.collection import writing
from browsercrawl.report.schedule import cron_line
from fixtures.content import anchors, page
from tests.report.test_repeating import change_ledger


def move_crawls(desk, shift):
    change_ledger(desk, f"update crawls set started_at = strftime('%Y-%m-%dT%H:%M:%S+00:00', started_at, '{shift}')")


def run_due(desk):
    """The paths of the seeds that were crawled."""
    crawled = []
    for start in due_starts(desk.profile()):
        desk.crawl(start=start)
        crawled += desk.paths(desk.report("seeds"), "seed")
    return crawled


def hours_until_due(desk):
    dates = [datetime.fromisoformat(row["next_due"]) for row in desk.rows("check", desk.profile_path)]
    return [round((date - datetime.now(UTC)) / timedelta(hours=1)) for date in dates]


def test_a_failed_seed_is_due_after_an_hour_and_then_at_doubling_intervals(desk, server):
    desk.pages({"/well/": []})
    server.add("/ill/", "Closed", status=403)
    desk.write("every: monthly", ["/well/", f"{{url: '{server.url('/ill/')}', every: 3h}}"])
    assert "17 * * * *" in desk.command("check", desk.profile_path).stderr
    assert (run_due(desk), run_due(desk), hours_until_due(desk)) == (["/well/", "/ill/"], [], [720, 1])
    assert "17 * * * *" not in desk.command("check", desk.profile_path).stderr

    move_crawls(desk, "-61 minutes")
    assert [row["overdue"] for row in desk.rows("check", desk.profile_path)] == [False, True]
    assert "overdue since" in desk.command("check", desk.profile_path).stdout
    assert (run_due(desk), hours_until_due(desk)) == (["/ill/"], [719, 2])
    move_crawls(desk, "-121 minutes")
    assert (run_due(desk), hours_until_due(desk)) == (["/ill/"], [717, 3])  # never longer than its `every`

    desk.pages({"/ill/": []})
    desk.write("every: monthly", ["/well/", "/ill/"])
    move_crawls(desk, "-241 minutes")
    assert (run_due(desk), hours_until_due(desk)) == (["/ill/"], [713, 720])


def test_a_crawl_under_a_clock_that_was_ahead_does_not_count(desk):
    desk.pages({"/": []})
    desk.crawl("every: weekly")
    move_crawls(desk, "+1 year")
    assert (run_due(desk), run_due(desk), hours_until_due(desk)) == (["/"], [], [168])


def test_an_interrupted_test_crawl_is_left_alone_until_a_seed_is_due(desk):
    desk.pages({"/": []})
    desk.crawl("every: weekly")
    desk.crawl(test=True)
    change_ledger(desk, "update crawls set state = 'unfinished' where test")
    assert run_due(desk) == []
    assert [row["state"] for row in desk.report("crawls")] == ["finished", "interrupted"]

    move_crawls(desk, "-8 days")
    assert run_due(desk) == ["/"]
    assert [row["state"] for row in desk.report("crawls")] == ["finished", "abandoned", "finished"]
    assert "Kept crawl 2" in desk.command("keep", desk.collection).stderr


def test_the_cron_line_survives_cron_and_the_shell(tmp_path):
    folder = tmp_path / "100% it's $mine"
    folder.mkdir()
    (folder / "site.yml").write_text("seed: mistyped")
    command = cron_line(folder / "site.yml", folder / "out").removeprefix("17 * * * * ")
    assert "%" not in command.replace("\\%", "")
    command = command.replace("\\%", "%")
    assert str(folder / "out") in shlex.split(command)
    assert subprocess.run(command, shell=True, cwd="/").returncode == 2
    assert "Did you mean `seeds`?" in (folder / "site.log").read_text()


@pytest.fixture
def alerts(server, monkeypatch):
    """Gives the alerts that have arrived since it was last called."""
    hook = server.add(server.url("/hook", "127.0.0.1", "http"), "{}")
    monkeypatch.setenv("ALERTS", hook.replace("http:", "json:"))

    def arrived():
        sent = [json.loads(hit.body) for hit in server.hits(hook)]
        server.log.clear()
        return [f"{each['title']}\n{each['message']}" for each in sent]

    return arrived


def test_alerts_tell_of_failed_seeds_and_of_gaps_once(crawler, server, alerts):
    server.add("/", page(anchors("/loop")))
    for name in "/loop", "/other-loop":
        server.redirect(name, name)
    server.add("/closed/", "Closed", status=403)
    crawler.run(server.url("/"), server.url("/closed/"), notify_env="ALERTS", name="town", code=3)
    (alert,) = alerts()
    assert "town: crawl 1" in alert
    assert f"{server.url('/closed/')} was not captured (failed): HTTP 403" in alert
    assert f"1 new gap (redirect-loop), such as <{server.url('/loop')}>" in alert

    crawler.run(notify_env="ALERTS")
    assert alerts() == []
    server.add("/", page(anchors("/other-loop")))
    crawler.run(notify_env="ALERTS")
    (alert,) = alerts()
    assert "/other-loop" in alert


def test_alerts_tell_of_a_crawl_that_could_not_run(crawler, server, alerts, monkeypatch):
    crawler.run(notify_env="ALERTS", scope={"max_dept": 1}, flags=["--due"], code=2)
    (alert,) = alerts()
    assert ("the crawl failed" in alert, "Did you mean `max_depth`?" in alert) == (True, True)
    with writing(crawler.collection, create=True):
        assert "in use" in crawler.run(notify_env="ALERTS", flags=["--due"], code=1).stderr
    assert alerts() == []

    server.add(server.url("/hook", "127.0.0.1", "http"), status=500)
    assert "could not be delivered" in crawler.run(notify_env="ALERTS", every="often", code=2).stderr
    for value, said in ("", "is not set"), ("nonsense://secret@example.org", "must hold Apprise URLs"):
        monkeypatch.setenv("ALERTS", value)
        errors = crawler.run(notify_env="ALERTS", code=2).stderr
        assert (said in errors, "secret" in errors) == (True, False)
    assert not server.hits("/")
