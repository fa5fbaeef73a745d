"""A collection that release 0.1.0 wrote opens whole: its first crawl finished, and its second was killed."""

import hashlib
import os
import subprocess

import pytest

from fixtures.content import words
from fixtures.server import Server
from tests.crawling import COMMAND, Crawler
from tests.upgrade.stored import PORT, SEEDS, SITE, add_site, unpack


def assert_first_crawl_is_whole(crawler):
    rows = crawler.rows("report", crawler.collection, "urls", "--crawl", 1, "--seed", SEEDS[0])
    found = {row["url"].removeprefix(SITE): (row["method"], row["outcome"], row["reason"]) for row in rows}
    assert found == {
        **dict.fromkeys(("/", "/news/", "/news/slow", "/news/last", "/picture.png"), ("GET", "captured", None)),
        "/favicon.ico": ("GET", "captured", None),
        "/api": ("POST", "captured", None),
        "/broken": ("GET", "failed", "http-error"),
        "/private": ("GET", "robots", "robots"),
    }
    assert {row["rule"] for row in rows if row["reason"]} == {"HTTP 500", f"{SITE}/robots.txt disallows it"}
    seeds = crawler.rows("report", crawler.collection, "seeds", "--crawl", 1)
    assert [(row["outcome"], row["pages"]) for row in seeds] == [("gaps", 4), ("complete", 3)]
    assert len({row["url"] for row in crawler.rows("export", crawler.collection, "--crawl", 1)}) == 4
    assert [row["url"] for row in crawler.rows("search", crawler.collection, words("last"))] == [f"{SITE}/news/last"]


def test_it_opens_and_its_interrupted_crawl_resumes(tmp_path):
    with Server(http_port=PORT) as server:
        add_site(server)
        server.add(f"{SITE}/broken", "Mended")
        crawler = Crawler(server, unpack(tmp_path))
        assert_first_crawl_is_whole(crawler)
        assert "Resuming crawl 2" in crawler.run(*SEEDS).stderr
    assert crawler.seed_outcomes() == dict.fromkeys(SEEDS, "complete")
    assert (server.hits(SEEDS[0]), crawler.outcomes()[f"{SITE}/news/slow"]) == ([], "captured")
    crawler.assert_ledger_matches_archive()


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_read_only_collection_can_be_read_and_checked(server, tmp_path, is_migrated):
    crawler = Crawler(server, unpack(tmp_path))
    if is_migrated:
        crawler.command("report", crawler.collection)
    subprocess.run(["chmod", "-R", "a-w", crawler.collection], check=True)
    # Root ignores permissions only through a capability.
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--"] if os.geteuid() == 0 else []
    crawler = Crawler(server, tmp_path, [*unprivileged, *COMMAND])

    def digests():
        return {
            path: hashlib.sha256(path.read_bytes()).digest()
            for path in crawler.collection.rglob("*.*")
            if path.is_file()
        }

    before = digests()
    assert_first_crawl_is_whole(crawler)
    assert "sound" in crawler.command("verify", crawler.collection, "--files-only").stderr
    crawler.command("export", crawler.collection, "--crawl", 1, "--format", "wacz", "--to", tmp_path / "first.wacz")
    assert "read-only" in crawler.run(*SEEDS, code=1).stderr
    assert digests() == before
    subprocess.run(["chmod", "-R", "u+w", crawler.collection], check=True)
