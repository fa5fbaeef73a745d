"""What release 0.2.0 wrote opens whole: two of its crawls finished, and the third was killed."""

import json

from playwright.sync_api import expect

from fixtures.server import Server
from tests.crawling import Crawler
from tests.harvest.conftest import harvester  # noqa: F401
from tests.harvest.support import column
from tests.replaying import confined_page, pywb_on
from tests.upgrade.stored import add_domains
from tests.upgrade.stored_0_2_0 import PORT, SEED, SETTINGS, SITE, add_site, answers_of, unpack


def as_far_as(released, present):
    """Today's answer without the columns that have been added since."""
    if isinstance(released, dict):
        return {key: as_far_as(value, present[key]) for key, value in released.items()}
    if isinstance(released, list):
        return [as_far_as(*pair) for pair in zip(released, present, strict=True)]
    return present


def test_it_gives_the_same_answers_and_its_interrupted_crawl_resumes_with_its_cookies(tmp_path):
    with Server(http_port=PORT) as server:
        add_site(server, "reopened")
        crawler = Crawler(server, unpack(tmp_path))
        released = json.loads((tmp_path / "answers.json").read_text())
        assert all(released["searches"].values()) and released["changes"]
        assert as_far_as(released, answers_of(crawler)) == released
        assert "Resuming crawl 3" in crawler.run(SEED, **SETTINGS).stderr
    assert {row["reason"] for row in crawler.rows("report", crawler.collection, "gaps")} <= {"socket"}
    assert crawler.outcomes()[f"{SITE}/members"] == "captured"
    assert (server.hits(SEED), server.hits(f"{SITE}/members")[0].headers["Cookie"]) == ([], "visit=first")
    assert crawler.rows("report", crawler.collection, "changes") == []
    crawler.assert_ledger_matches_archive()


def test_its_socket_records_replay(browser, tmp_path):
    with pywb_on(unpack(tmp_path) / "collection") as prefix, confined_page(browser, prefix) as tab:
        tab.goto(f"{prefix}{SITE}/live")
        expect(tab.frame_locator("#replay_iframe").locator("#tide")).to_have_text("High water at noon", timeout=90_000)


def test_its_snapshot_is_searched_and_continued(harvester):  # noqa: F811
    unpack(harvester.folder)
    add_domains(harvester.server)
    assert column(harvester.history("first"), "outcome") == {"small.test": "complete", "large.test": "object-limit"}
    hits = harvester.rows("search", harvester.registry / "first", '"small.test/p1"')
    assert [hit["url"] for hit in hits] == ["http://small.test/p1"]
    second = harvester.harvest("second", "--based-on", "first", "--continue", "--max-objects", -1)
    assert column(second, "outcome", "pages") == {"large.test": ["complete", 5]}
    assert not harvester.server.hits("http://large.test/")
