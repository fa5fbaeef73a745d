"""Stand-ins for YouTube and Vimeo are crawled with the real yt-dlp, and then played in both replay tools."""

import json
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from fixtures.content import anchors, page, words
from fixtures.server import Server
from fixtures.video_platforms import vimeo
from fixtures.video_platforms.tunnel import tunnel_to
from fixtures.video_platforms.youtube import FILES, LARGEST_RANGE, Upload, YouTube
from tests.crawling import Crawler
from tests.replaying import confined_page, fetched, pywb_on, replaywebpage_on

UPLOADS = {
    "long-film-1": Upload(padding=LARGEST_RANGE, advertisement=3),
    "in-a-list-2": Upload(),
    "refused-003": Upload(refuses=(137,)),
    "bot-check-4": Upload(error="Sign in to confirm you\u2019re not a bot"),
    "private-005": Upload(error="Private video"),
    "not-shown-6": Upload(),
}
EMBED = "https://www.youtube.com/embed/"
PLAYERS = {
    "youtube": f"{EMBED}long-film-1?rel=0",
    "list": "https://www.youtube-nocookie.com/embed/in-a-list-2?list=PL0123456789abcdef",
    "vimeo": f"{vimeo.PLAYER}?dnt=1",
    "refused": f"{EMBED}refused-003",
    "bot": f"{EMBED}bot-check-4",
    "private": f"{EMBED}private-005",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    with Server() as server, tunnel_to(server) as proxy:
        youtube = YouTube(server, UPLOADS)
        vimeo.Vimeo(server)
        frames = {name: f'<iframe width="640" height="360" src="{url}"></iframe>' for name, url in PLAYERS.items()}
        frames["unseen"] = f'<noscript><iframe src="{EMBED}not-shown-6"></iframe></noscript>'
        for name, frame in frames.items():
            server.add(f"/{name}", page(f"<p>{words(name)}</p>{frame}"))
        server.add("/", page(anchors(*frames)))
        crawler = Crawler(server, folder)
        crawler.run(network={"proxy": proxy})
    crawler.command("export", crawler.collection, "--to", folder / "videos.wacz")
    records = [record for record in crawler.records() if record.type != "request"]
    return SimpleNamespace(crawler=crawler, server=server, youtube=youtube, records=records, folder=folder)


@pytest.fixture(scope="module", params=["pywb", "replaywebpage"])
def show(request, browser, site):
    with ExitStack() as stack:
        if request.param == "pywb":
            prefix = stack.enter_context(pywb_on(site.crawler.collection))
            address, frame = (lambda url: prefix + url), "#replay_iframe"
        else:
            address = stack.enter_context(replaywebpage_on(site.folder / "videos.wacz"))
            frame = "wr-coll-replay iframe"
        tab = stack.enter_context(confined_page(browser, address("")))

        def show_player(name):
            tab.goto("about:blank")
            tab.goto(address(site.server.url(f"/{name}")))
            return tab.frame_locator(frame).frame_locator("iframe")

        yield show_player


@pytest.mark.parametrize("name", ["youtube", "list", "vimeo"])
def test_an_embed_plays_to_its_end(show, name):
    player = show(name)
    video = player.locator("video")
    video.evaluate(
        "video => new Promise(done => document.readyState == 'complete' ? done() : addEventListener('load', done))",
        timeout=60_000,
    )
    video.evaluate("video => { video.defaultPlaybackRate = video.playbackRate = 16 }")
    player.get_by_label("Play").click()
    expect(video).to_have_js_property("ended", True, timeout=60_000)
    assert video.evaluate("video => video.played.end(0) - video.played.start(0)") == pytest.approx(20, abs=0.3)


def test_each_page_says_what_it_lacks(site):
    sql = "select url, reason, detail from page_gaps join urls on urls.id = page_id"
    gaps = {(urlsplit(url).path, reason): detail for url, reason, detail in site.crawler.query(sql)}
    assert set(gaps) == {
        ("/list", "partly-read"),
        ("/refused", "media-refused"),
        ("/bot", "video-bot-check"),
        ("/private", "video-unavailable"),
        ("/unseen", "player-not-started"),
    }
    assert gaps["/bot", "video-bot-check"].endswith("not a bot.")
    assert list(site.crawler.seed_outcomes().values()) == ["gaps"]


def test_long_files_are_awaited_and_stored_whole(site):
    stored = set()
    for record in site.records:
        query = parse_qs(urlsplit(record.url).query)
        if record.url.startswith(FILES) and (playback := site.youtube.playbacks[query["id"][0]]).video == "long-film-1":
            itag = int(query["itag"][0])
            assert (record.status, record.is_cut) == (200, False)
            assert record.type == "revisit" or record.body == UPLOADS["long-film-1"].file(itag)
            stored.add((playback.client == "WEB_EMBEDDED_PLAYER", itag))
    assert stored == {(True, 18), (False, 18), (False, 137), (False, 140)}


def test_only_the_players_own_answers_are_archived(site):
    assert any(b"TVHTML5" in hit.body for hit in site.server.log)
    posts = [record for record in site.crawler.records() if record.type == "request" and "/youtubei/" in record.url]
    assert {json.loads(post.body)["context"]["client"]["clientName"] for post in posts} == {"WEB_EMBEDDED_PLAYER"}
    assert [record.url for record in site.records if record.url.startswith(vimeo.PLAYER)] == [PLAYERS["vimeo"]]


def test_a_description_tells_which_files_are_a_videos(site):
    (record,) = (record for record in site.records if record.url == f"urn:video:{PLAYERS['youtube']}")
    (video,) = json.loads(record.body)
    assert (video["title"], [file.get("height") for file in video["files"]]) == ("Film long-film-1", [1080, None, 360])
    assert {file["url"] for file in video["files"]} | {video["thumbnail"]} <= {each.url for each in site.records}


def test_vimeos_renditions_are_stored_up_to_the_height_limit(site):
    names = [urlsplit(url).path.rpartition("/")[2] for url in {record.url for record in site.records}]
    assert [names.count(f"{height}.mp4") for height in vimeo.HEIGHTS] == [20, 20, 0]
    assert sum(name.endswith(".m4s") for name in names) == 20


def test_replay_offers_vimeos_player_only_the_stored_renditions(site):
    (url,) = {record.url for record in site.records if "/playlist.json" in record.url}
    with pywb_on(site.crawler.collection) as prefix:
        playlist = json.loads(fetched(f"{prefix}ir_/{url}"))
    assert [video["height"] for video in playlist["video"]] == [360, 720]
