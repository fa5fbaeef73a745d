"""Descriptions, bags and the published site."""

import json
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import bagit
import pytest
from playwright.sync_api import expect

from browsercrawl.profile.load import load_profile
from fixtures.content import anchors, page, words
from fixtures.server import Server
from tests.crawling import Crawler
from tests.curate.support import files_holding
from tests.replaying import confined_page, tool

FILM = Path(__file__).parents[2] / "fixtures/media/film.mp4"
HOSTILE = '<img src=x onerror="document.title=1">Town</script> hall'
DRAWN = """<main></main><script>fetch("/story.json").then(r => r.json()).then(story => {
    document.querySelector("main").innerHTML =
        `<h1>${story.title}</h1><p>${story.text}</p><video src="/film.mp4" muted>`
})</script>"""
SLOW_INSTALL = "\naddEventListener('install', event => event.waitUntil(new Promise(done => setTimeout(done, 3000))));"


@pytest.fixture(scope="module")
def crawler(tmp_path_factory):
    """Its site is down by the time that a test runs."""
    folder = tmp_path_factory.mktemp("handing-on")
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(server.authority_file))
        patch.setenv("PASSWORD", "open sesame")
        crawler = Crawler(server, folder)
        home = server.add("/", page(words("home") + anchors("/story", "/complaint"), "Home"))
        server.add("/story", page(DRAWN, "A story"))
        server.add("/story.json", json.dumps({"title": "The lightship", "text": f"Café 東京タワー {words('story')}"}))
        server.add("/film.mp4", FILM.read_bytes())
        server.add("/complaint", page("<p>marmaladewhistle</p>"))
        members = server.add(server.url("/", "members.other.test"), page("<p>membersonlyword</p>"))
        seeds = [
            {"url": home, "about": {"title": HOSTILE, "subject": ["Ships", "Ports"]}},
            {"url": members, "auth": {"user": "ann", "password_env": "PASSWORD"}, "about": {"title": "Inner circle"}},
        ]
        about = {
            "title": "Harbour towns",
            "description": "Two lines\nof text",
            "rights": "In copyright",
            "format": "WARC",
        }
        crawler.run(*seeds, about=about, browser={"screenshots": True})
        server.add("/", page("<p>onlyinatestcrawl</p>"))
        crawler.run(home, flags=["--test"], about=about | {"title": "Changed in a test"})
        crawler.write_profile(*seeds, about=about)
        crawler.command("describe", crawler.profile)
    return crawler


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def plainly_served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_a_seed_list_describes_its_seeds(tmp_path):
    rows = "URL;Title;dc.subject;Type;Data\r\nexample.org/;Rådhus;Ships||Ports;One Page;7\r\nexample.net/;;;;\r\n"
    (tmp_path / "seeds.csv").write_text(rows, encoding="utf-8-sig")
    (tmp_path / "p.yml").write_text("seeds_file: seeds.csv\nabout: {date: 2024, creator: [Ann, Bo]}\n")
    profile = load_profile(tmp_path / "p.yml")
    assert dict(profile.about) == {"creator": ("Ann", "Bo"), "date": ("2024",)}
    assert [dict(seed.about) for seed in profile.seeds] == [{"title": ("Rådhus",), "subject": ("Ships", "Ports")}, {}]


def test_descriptions_reach_reports_warc_files_packages_and_a_valid_bag(crawler, tmp_path):
    first = "--crawl", "1"
    assert crawler.rows("report", crawler.collection, "seeds", *first)[0]["about"]["subject"] == ["Ships", "Ports"]
    assert all(b"rights: In copyright\r\n" in each.body for each in crawler.records() if each.type == "warcinfo")
    crawler.command("export", crawler.collection, *first, "--to", tmp_path / "a.wacz")
    package = json.loads(zipfile.ZipFile(tmp_path / "a.wacz").read("datapackage.json"))
    assert package["title"] == "Harbour towns"
    assert [seed["about"]["title"] for seed in package["seeds"]] == [["Inner circle"], [HOSTILE]]

    order = "export", crawler.collection, *first, "--format", "bagit", "--to", tmp_path / "bag"
    assert "private pages" in crawler.command(*order).stderr
    bag = bagit.Bag(str(tmp_path / "bag"))
    bag.validate()
    assert (bag.info["DC-Title"], bag.info["External-Description"]) == ("Harbour towns", "Two lines of text")
    held = {f"data/archive/{path.name}" for path in crawler.collection.glob("archive/*")}
    assert held | {"data/indexes/index.cdxj", "data/reports/crawl-1/review.csv"} <= set(bag.payload_entries())
    assert "exists already" in crawler.command(*order, code=2).stderr


def test_a_reader_finds_a_drawn_page_and_sees_its_video_until_it_is_withheld(crawler, tmp_path, browser):
    site = tmp_path / "www" / "archive"
    crawler.command("publish", crawler.collection, "--to", site, "--player", tool("replaywebpage"))
    assert files_holding(site, "membersonlyword", "members.other.test", "Inner circle", "onlyinatestcrawl") == []
    assert files_holding(site, "marmaladewhistle")
    with (site / "replay/sw.js").open("a") as service_worker:
        service_worker.write(SLOW_INSTALL)

    with plainly_served(site.parent) as root, confined_page(browser, root) as reader:
        reader.set_default_timeout(90_000)
        reader.goto(f"{root}archive/")
        expect(reader.get_by_role("heading", level=3)).to_have_text([HOSTILE])
        assert reader.locator(".picture img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 1280
        reader.get_by_role("searchbox").fill("LIGHTSHIP cafe 東京")
        reader.keyboard.press("Enter")
        expect(reader.locator("mark")).to_have_text(["lightship", "Café", "東", "京"], timeout=90_000)
        reader.get_by_role("link", name="A story").press("Enter")
        replayed = reader.frame_locator("iframe").frame_locator("iframe")
        expect(replayed.get_by_role("heading")).to_have_text("The lightship", timeout=90_000)
        played = (
            "video => { video.play(); return new Promise(done => video.ontimeupdate = () => done(video.videoWidth)) }"
        )
        assert replayed.locator("video").evaluate(played) > 0

    crawler.command("publish", crawler.collection, "--to", site, "--player", tool("replaywebpage"))
    times = {path: path.stat().st_mtime_ns for path in site.rglob("*.*") if path.name != ".browsercrawl-site"}
    crawler.command("publish", crawler.collection, "--to", site)
    assert {path: path.stat().st_mtime_ns for path in times} == times
    said = crawler.command("withhold", crawler.collection, crawler.server.url("/complaint"), "--reason", "Asked").stderr
    assert str(site) in said
    crawler.command("publish", crawler.collection, "--to", site)
    assert files_holding(site, "marmaladewhistle") == []
    assert "holds other files" in crawler.command("publish", crawler.collection, "--to", site.parent, code=2).stderr
