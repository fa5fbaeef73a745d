"""A site is crawled twice and shut down. Then pywb and ReplayWeb.page must show it, in a real browser."""

import json
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import brotlicffi as brotli
import pytest
from aiohttp import web
from playwright.sync_api import expect

from browsercrawl.archive import wacz
from browsercrawl.report.open_crawl import opening_crawl
from browsercrawl.report.package import export_wacz
from fixtures.content import anchors, image, page
from fixtures.server import Server
from tests.crawling import Crawler
from tests.replaying import confined_page, fetched, pywb_on, replaywebpage_on, tool

MEDIA = Path(__file__).parents[2] / "fixtures" / "media"
APP = """
const ask = (path, options) => fetch(path, options).then(response => response.text());
const post = (type, body) => ask("/api", {method: "POST", headers: {"Content-Type": type}, body});
(async () => {
  await ask("/news.json");
  news.textContent = JSON.parse(await ask("/news.json")).headline;
  answers.textContent = (await Promise.all([
    post("application/json", JSON.stringify({tide: "high", later: true, days: [1, 2]})),
    post("application/json", JSON.stringify({tide: "low", later: false, days: [1, 2]})),
    post("application/x-www-form-urlencoded", "tide=slack+water&port=C%C3%A1diz"),
  ])).join(" ");
})();
"""
# It plays only in replay, so that the archive holds no segment but those that the crawler chose.
PLAYER = """const player = new Hls({enableWorker: false, autoStartLoad: "wbinfo" in window});
player.loadSource("/all.m3u8"); player.attachMedia(stream)"""


async def answer_post(request):
    body = await request.text()
    return web.Response(text="flood" if "high" in body else "ebb" if "low" in body else "still")


def add_harbour(server):
    front = (
        '<h1 id="news"></h1><p id="answers"></p><img src="/a.png"><img src="/copy.png"><script src="/app.js"></script>'
    )
    server.add("/", page(front + anchors("/old", "/film", "/stream"), "Harbour"))
    server.add("/app.js", brotli.compress(APP.encode()), headers={"Content-Encoding": "br"})
    server.add("/news.json", json.dumps({"headline": "Tides ahead"}), headers={"Cache-Control": "no-store"})
    server.route("/api", answer_post)
    for path in "/a.png", "/copy.png":
        server.add(path, image("boat"))
    server.redirect("/old", "/new")
    server.add("/new", page('<h1 id="moved">Moved here</h1>'))
    server.mount("/media/", MEDIA)
    server.add("/media/film.mp4", (MEDIA / "film.mp4").read_bytes(), headers={"ETag": '"film"'})
    master = "#EXTM3U\n"
    for height in 360, 720, 1080:
        server.mount(f"/{height}/", MEDIA / "stream")
        master += (
            f"#EXT-X-STREAM-INF:BANDWIDTH={height}000,RESOLUTION={height * 16 // 9}x{height}\n{height}/index.m3u8\n"
        )
    server.add("/all.m3u8", master, type="application/vnd.apple.mpegurl")
    server.add("/film", page('<video id="film" muted src="/media/film.mp4"></video>'))
    server.add("/hls.js", tool("hls.js/dist/hls.light.min.js").read_bytes())
    scripts = f'<script src="/hls.js"></script><script>{PLAYER}</script>'
    server.add("/stream", page(f'<video id="stream" muted></video>{scripts}'))


@pytest.fixture(scope="module")
def harbour(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbour [1]")
    with Server() as server:
        add_harbour(server)
        crawler = Crawler(server, folder)
        crawler.run()
        crawler.run()
    crawler.command("export", crawler.collection, "--to", folder / "second.wacz")
    with pytest.MonkeyPatch.context() as patch, opening_crawl(crawler.collection) as opened:
        patch.setattr(wacz, "MOST_PLAIN_LINES", 5)
        patch.setattr(wacz, "LINES_PER_BLOCK", 5)
        with (folder / "all in blocks.wacz").open("wb") as file:
            export_wacz(opened, file, every_crawl=True)
    return SimpleNamespace(crawler=crawler, folder=folder, url=server.url)


@contextmanager
def in_pywb(browser, harbour, crawl):
    ((moment,),) = harbour.crawler.query("select max(captured_at) from captures where crawl_id = ?", crawl)
    stamp = "2000" if crawl == 1 else "".join(filter(str.isdigit, moment))[:14]
    with pywb_on(harbour.crawler.collection) as prefix, confined_page(browser, prefix) as tab:

        def show(path):
            tab.goto(f"{prefix}{stamp}/{harbour.url(path)}")
            return tab.frame_locator("#replay_iframe")

        yield show


@contextmanager
def in_replaywebpage(browser, harbour, name):
    with ExitStack() as stack:
        address = stack.enter_context(replaywebpage_on(harbour.folder / f"{name}.wacz"))
        tab = stack.enter_context(confined_page(browser, address("")))

        def show(path):
            tab.goto("about:blank")
            tab.goto(address(harbour.url(path)))
            return tab.frame_locator("wr-coll-replay iframe")

        yield show


@pytest.fixture(
    scope="module",
    params=[(in_pywb, 1), (in_pywb, 2), (in_replaywebpage, "second"), (in_replaywebpage, "all in blocks")],
    ids=lambda param: f"{param[0].__name__}-{param[1]}",
)
def show(request, browser, harbour):
    with request.param[0](browser, harbour, request.param[1]) as showing:
        yield showing


def test_script_rendered_page_with_three_posts(show):
    frame = show("/")
    expect(frame.locator("#news")).to_have_text("Tides ahead", timeout=30_000)
    expect(frame.locator("#answers")).to_have_text("flood ebb still", timeout=30_000)
    for picture in frame.locator("img").all():
        expect(picture).to_have_js_property("naturalWidth", 8, timeout=30_000)


def test_redirect(show):
    expect(show("/old").locator("#moved")).to_have_text("Moved here", timeout=30_000)


def test_film_can_be_sought(show):
    film = show("/film").locator("#film")
    expect(film).to_have_js_property("duration", 20, timeout=30_000)
    seek = "film => new Promise(done => { film.onseeked = () => done(film.currentTime); film.currentTime = 15 })"
    assert film.evaluate(seek) == 15


def test_stream_plays_to_its_end(show):
    stream = show("/stream").locator("#stream")
    expect(stream).to_have_js_property("readyState", 4, timeout=30_000)  # attaching a source aborts an earlier play()
    stream.evaluate("stream => { stream.playbackRate = 8; stream.play() }")
    expect(stream).to_have_js_property("ended", True, timeout=30_000)
    assert stream.evaluate("stream => stream.played.end(0) - stream.played.start(0)") == pytest.approx(4, abs=0.3)


def test_a_revisit_gets_its_own_body_when_a_page_has_changed_back(browser, crawler, server, tmp_path):
    for version in "first", "second", "first":
        server.add("/", page(f"<h1>{version}</h1>"))
        crawler.run()
    crawler.command("export", crawler.collection, "--all", "--to", tmp_path / "all.wacz")
    with in_replaywebpage(browser, SimpleNamespace(folder=tmp_path, url=server.url), "all") as show:
        expect(show("/").locator("h1")).to_have_text("first", timeout=10_000)


def test_second_crawl_is_made_of_revisits(harbour):
    sql = "select count(*), count(original_id) from captures where crawl_id = 2 and method = 'GET' and status = 200"
    ((answers, revisits),) = harbour.crawler.query(sql)
    assert answers == revisits > 10
    *_, film = harbour.crawler.answers(harbour.url("/media/film.mp4"))
    assert film.warc_headers["WARC-Profile"].endswith("/server-not-modified")


@pytest.mark.parametrize("name", ["second", "all in blocks"])
def test_wacz_validates(harbour, name):
    command = [tool("wacz/bin/wacz"), "validate", "--file", harbour.folder / f"{name}.wacz"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Validation succeeded" in done.stdout) == (0, True), done.stdout + done.stderr


def test_pywb_imports_the_wacz(harbour, tmp_path):
    for arguments in ["init", "copy"], ["add", "--unpack-wacz", "copy", harbour.folder / "second.wacz"]:
        subprocess.run([Path(sys.executable).with_name("wb-manager"), *arguments], cwd=tmp_path, check=True)
    with pywb_on(tmp_path / "collections" / "copy") as prefix:
        assert fetched(f"{prefix}id_/{harbour.url('/copy.png')}") == image("boat")


def test_page_list(harbour):
    with zipfile.ZipFile(harbour.folder / "second.wacz") as package:
        head, *pages = map(json.loads, package.read("pages/pages.jsonl").splitlines())
    assert head["format"] == "json-pages-1.0"
    assert {each["url"] for each in pages} == {harbour.url(path) for path in ("/", "/new", "/film", "/stream")}
    assert (pages[0]["title"], pages[0]["seed"], "Tides ahead" in pages[0]["text"]) == ("Harbour", True, True)


def test_verify_agrees(harbour):
    rows = harbour.crawler.rows("verify", harbour.crawler.collection, "--pages", "--render-all")
    assert [(row["gaps"], row["varies"], row["text_match"], row["rendered"]) for row in rows] == [(0, 0, 1, True)] * 4
