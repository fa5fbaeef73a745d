"""Downloads hold up no page, and go on by range after any interruption."""

import asyncio
import json
import random
import signal

import pytest
from aiohttp import web

from fixtures.content import anchors, page, words
from fixtures.misbehaviour import Flood, RawServer, head, in_turn, stall
from tests.crawling import SCRIPT, Crawler

BODY = random.Random(1).randbytes(1_500_000)
HALF = len(BODY) // 2
VERSION = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}


def halting(content_type):
    """Sends half of the body, and no more."""

    async def answer(request):
        headers = {"Content-Type": content_type, "Content-Length": str(len(BODY)), "Accept-Ranges": "bytes"}
        response = web.StreamResponse(headers=headers | VERSION)
        await response.prepare(request)
        await response.write(BODY[:HALF])
        await asyncio.sleep(600)

    return answer


def saved_sizes(crawler):
    return [json.loads(note.read_bytes())["size"] for note in crawler.collection.glob(".partial/*.json")]


@pytest.mark.parametrize("stop_with", [signal.SIGKILL, signal.SIGINT])
def test_slow_downloads_hold_up_no_page_and_go_on_after_an_interruption(crawler, server, stop_with):
    types = {"/film.mp4": "video/mp4", "/data.zip": "application/zip", "/get?id=7": "application/zip"}
    film, data, changing = (server.route(path, halting(type)) for path, type in types.items())
    pages = [server.add(f"/p{n}", page(words(n) + anchors(f"/p{min(n + 1, 3)}"))) for n in range(4)]
    server.add("/", page(f'<video src="{film}"></video>{SCRIPT}{anchors(data, changing, pages[0])}'))
    crawler.write_profile(politeness={"pages_per_host": 1})

    def has_all_but_the_downloads():
        return saved_sizes(crawler) == [HALF] * 3 and crawler.outcomes().get(pages[-1]) == "captured"

    crawler.interrupt(has_all_but_the_downloads, stop_with)
    assert {note.stat().st_mode & 0o077 for note in crawler.collection.glob(".partial/*.json")} == {0}
    bodies = {film: BODY, data: BODY, changing: b"new" + BODY[3:]}  # the server ignores If-Range, too
    for url, type in zip(bodies, types.values(), strict=True):
        server.add(
            url,
            bodies[url],
            type=type,
            headers={"Last-Modified": "Tue, 02 Jan 2024 00:00:00 GMT"} if url == changing else VERSION,
        )
    server.log.clear()
    crawler.run()
    assert {url: [each.status for each in crawler.answers(url)] for url in bodies} == {url: [200] for url in bodies}
    assert {record.body for record in crawler.records() if len(record.body) > HALF} == {BODY, bodies[changing]}
    rest = f"bytes={HALF - 65_536}-"
    assert [[hit.headers.get("Range") for hit in server.hits(url)] for url in bodies] == [[rest], [rest], [rest, None]]
    assert not (crawler.collection / ".partial").exists()


def test_a_time_limit_keeps_a_pages_links_and_continue_finishes_its_video(crawler, server):
    film = server.route("/film.mp4", halting("video/mp4"))
    onward = server.add("/onward", page(words(1)))
    home = server.add("/", page(f'<video src="{film}"></video>{anchors(onward)}'))
    crawler.run(limits={"hosts": {"www.site.test": {"time": "8s"}}})
    assert [crawler.outcomes()[url] for url in (home, onward, film)] == ["captured", "captured", "over-limit"]
    assert [row["url"] for row in crawler.rows("report", crawler.collection, "urls", "--incomplete")] == [home]
    server.add(film, BODY, headers=VERSION)
    crawler.run(flags=["--continue"])
    assert ([record.body for record in crawler.answers(film)], len(server.hits(home))) == ([BODY], 1)
    assert "Range" in server.hits(film)[-1].headers
    assert crawler.seed_outcomes() == {home: "complete"}


def test_a_new_crawl_removes_the_starts_of_an_earlier_ones_downloads(crawler, server):
    (crawler.collection / ".partial").mkdir(parents=True)
    (crawler.collection / ".partial" / "old.part").write_bytes(BODY)
    home = server.add("/", page(anchors("/more")))
    crawler.run(limits={"pages": 1})
    assert crawler.seed_outcomes() == {home: "page-limit"}
    assert not list(crawler.collection.glob(".partial/*"))


def test_a_file_that_stalls_or_trickles_is_tried_again(server, tmp_path):
    hasty = "from browsercrawl.crawl.worker import download, local; download.STALL_SECONDS = local.SHORTEST_STALL = 2"
    crawler = Crawler.patched(server, tmp_path, hasty)
    whole, body = head(4, type="application/zip"), page(anchors("/silent.zip", "/slow.zip")).encode()
    chunked = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nPK\r\n"
    routes = {
        "/": head(len(body)) + body,
        "/silent.zip": in_turn(stall(chunked), whole + b"mute"),
        "/slow.zip": in_turn(Flood(10**6, piece=1, pause=0.1), whole + b"slow"),
    }
    with RawServer(routes) as raw:
        crawler.run(raw.url(), network={"resolve": raw.resolve}, browser={"page_timeout": "3s"})
    assert [[record.body for record in crawler.answers(raw.url(path))] for path in routes][1:] == [[b"mute"], [b"slow"]]
