"""A host that pauses, restarts or dies holds up neither the others nor the end of the crawl."""

import asyncio
import signal
import socket

from aiohttp import web

from fixtures.content import anchors, image, page, words
from fixtures.misbehaviour import Flood, RawServer, head, in_turn, stall
from fixtures.server import Server
from tests.crawling import SCRIPT, Crawler, add_site
from tests.waiting import hold_until, wait_for

IMPATIENT = """
from browsercrawl.crawl import retry
retry.SHORTEST_WAIT = retry.LONGEST_WAIT = 6
retry.PAUSES, retry.QUICK_PAUSES = (0.1, 0.1), ()"""


def await_warning(process, host):
    assert any(host in line and "Waiting" in line for line in process.stderr)


def test_a_server_that_restarts_loses_nothing_and_a_dead_one_is_given_up(server, tmp_path):
    crawler = Crawler.patched(server, tmp_path, IMPATIENT)
    good, _ = add_site(server, 3)
    with Server() as restarting, Server() as dying:
        sites = [
            add_site(each, count, host=host)
            for each, count, host in ((restarting, 12, "a.test"), (dying, 300, "b.test"))
        ]
        resolve = server.resolve | restarting.resolve | dying.resolve
        seeds = [good[0], *(pages[0] for pages, _ in sites)]
        crawler.write_profile(*seeds, politeness={"delay": 0.3}, network={"resolve": resolve})
        process = crawler.start()
        wait_for(lambda: restarting.hits(sites[0][0][1]) and dying.hits(sites[1][0][1]))
        dying.stop()
        restarting.stop()
        await_warning(process, "a.test")
        restarting.start()
        process.communicate(timeout=200)
    assert process.returncode == 0
    assert crawler.archived() >= {*good, *sites[0][0], *sites[0][1]}
    assert {crawler.outcomes()[url] for url in sites[1][0][10:]} == {"failed"}
    assert crawler.query("select count(*) from judgements where reason = 'server-given-up'")[0][0] > 280


def test_a_resume_waits_for_a_server_that_is_down(server, tmp_path):
    crawler = Crawler.patched(server, tmp_path, IMPATIENT)
    server.latency = 0.1
    pages, pictures = add_site(server, 6)
    crawler.write_profile(politeness={"pages_per_host": 1})
    crawler.interrupt(lambda: server.hits(pages[1]), signal.SIGINT)
    server.stop()
    process = crawler.start()
    await_warning(process, "site.test")
    server.start()
    process.communicate(timeout=200)
    assert crawler.archived() == {*pages, *pictures}


def test_a_seeds_time_ends_every_kind_of_waiting(crawler, server):
    server.add(server.url("/robots.txt", "mute.site.test"), delay=600)
    busy = server.add(server.url("/", "busy.site.test"), status=429, headers={"Retry-After": "600"})
    seeds = server.url("/", "mute.site.test"), busy
    crawler.run(*seeds, limits={"per_seed": {"time": "2s"}})
    assert crawler.seed_outcomes() == dict.fromkeys(seeds, "time-limit")
    assert crawler.query("select seconds from usage where meter = 'crawl'")[0][0] < 30


def test_a_hosts_time_limit_and_its_pause_reach_embeds(crawler, server):
    async def busy(request):
        return (
            web.Response(status=429, headers={"Retry-After": "5"}) if len(server.hits("/busy")) == 1 else web.Response()
        )

    early, late = (server.add(server.url(f"/{n}.png", "cdn.other.test"), image(n)) for n in range(2))
    own = server.add("/own.png", image(2))

    async def after_the_limit(request):
        await hold_until(lambda: server.hits(early) and server.hits("/busy"))
        await asyncio.sleep(4.1)
        return web.Response(text=page(f'<img src="{own}"><img src="{late}">'), content_type="text/html")

    open_page = server.route("/open", after_the_limit)
    server.add("/", page(f'<img src="{early}">' + anchors(open_page, server.route("/busy", busy))))
    crawler.run(limits={"hosts": {"other.test": {"time": "4s"}}})
    assert [crawler.outcomes()[url] for url in (early, late, own)] == ["captured", "over-limit", "captured"]
    assert server.hits(own)[0].at - server.hits("/busy")[0].at >= 5


def test_an_endless_robots_txt_is_cut_and_obeyed(crawler):
    async def robots(reader, writer):
        writer.write(head(None, type="text/plain") + b"User-agent: *\nDisallow: /private\n")
        await Flood()(reader, writer)

    body = page(anchors("/private")).encode()
    with RawServer({"/robots.txt": robots, "/": head(len(body)) + body}) as raw:
        crawler.run(raw.url(), network={"resolve": raw.resolve})
    assert crawler.outcomes()[raw.url("/private")] == "robots"
    assert len(crawler.answers(raw.url("/robots.txt"))[0].body) < 1_100_000


def test_silence_ends_a_request_and_it_is_tried_again(server, tmp_path):
    crawler = Crawler.patched(server, tmp_path, "from browsercrawl.crawl.worker import local; local.SHORTEST_STALL = 1")
    body = page(anchors("/mute", "/halting")).encode()
    routes = {"/": head(len(body)) + body, "/mute": stall(), "/halting": in_turn(stall(head(9) + b"<p>"), head(0))}
    with RawServer(routes) as raw:
        crawler.run(raw.url(), network={"resolve": raw.resolve}, browser={"page_timeout": "1.5s"})
    assert [crawler.outcomes()[raw.url(path)] for path in ("/mute", "/halting")] == ["failed", "captured"]
    assert sum(b"/mute" in request for request in raw.log) == 3


def test_a_host_that_takes_no_connection_delays_only_the_first_page_that_embeds_from_it(server, tmp_path):
    hasty = "from browsercrawl.crawl.worker import local; from browsercrawl.network import client\n"
    crawler = Crawler.patched(server, tmp_path, f"{hasty}local.SHORTEST_STALL = client._KNOCK_SECONDS = 1")
    # With its backlog full, a socket leaves further connections unanswered.
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full, socket.create_connection(full.getsockname()):
        pixels = [f"http://127.0.0.1:{full.getsockname()[1]}/{n}.png" for n in range(30)]
        for n, pixel in enumerate(pixels):
            server.add(f"/{n or ''}", page(f'{words(n)}<img src="{pixel}">{anchors(str(min(n + 1, 29)))}'))
        crawler.run(browser={"page_timeout": "1.5s"})
    assert {crawler.outcomes()[pixel] for pixel in pixels} == {"failed"}
    assert server.hits("/29")[0].at - server.hits("/1")[0].at < 28  # a timeout each would take longer


def test_every_page_that_lacked_a_script_is_opened_again_once_it_has_come(crawler, server):
    async def script(request):
        if not server.hits("/last"):
            return web.Response(status=502)
        return web.Response(text="new Image().src = location.pathname + '.png'", content_type="text/javascript")

    server.route("/app.js", script)
    made = [server.add(f"/{name}.png", image(name)) for name in ("first", "second", "last")]
    for name, onward in ("first", "second"), ("second", "last"), ("last", "first"):
        server.add(f"/{name}", page(f"<script src=/app.js></script>{anchors(onward)}"))
    crawler.run(server.url("/first"), scope={"hosts": "www.site.test"})
    assert crawler.archived() >= set(made)


def test_a_live_stream_on_every_page_is_recorded_once(crawler, server):
    with RawServer({"/radio.mp3": Flood(piece=100, pause=0.05, type="audio/mpeg")}) as raw:
        radio = raw.url("/radio.mp3", "radio.other.test")
        for path, onward in ("/", "/a"), ("/a", "/b"), ("/b", "/"):
            body = f"<script>fetch('{radio}', {{mode: 'no-cors'}})</script>{anchors(onward)}{SCRIPT}"
            server.add(server.url(path, scheme="http"), page(body))
        network = {"resolve": server.resolve | raw.resolve}
        crawler.run(server.url(scheme="http"), browser={"page_timeout": "8s"}, network=network)
    assert (len(raw.log), crawler.outcomes()[radio]) == (1, "truncated")
