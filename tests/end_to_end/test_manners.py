"""What a site's owner sees of the crawler, and what stands in front of real sites."""

import asyncio
import json
import time

from aiohttp import web

from fixtures.content import anchors, image, page, words
from fixtures.misbehaviour import RawServer, head, in_turn, with_lines
from tests.crawling import SCRIPT

IDENTITY = ("user-agent", "accept-language", "sec-ch-ua", "sec-ch-ua-platform")


def test_one_identity_and_the_owner_s_header_for_the_owner_only(crawler, server, monkeypatch):
    monkeypatch.setenv("ARCHIVE_KEY", "made-up-key\n")
    elsewhere = [server.add(server.url("/a.js", host), "1") for host in ("cdn.site.test", "other.test")]
    scripts = "".join(f'<script src="{url}"></script>' for url in ("a.js", *elsewhere))
    own = [server.add(path, "1") for path in ("/a.js", "/worker.js")] + [server.url("/robots.txt")]
    own.append(server.add("/live", "no socket"))
    elsewhere.append(server.add(server.url("/live", "other.test"), "no socket"))
    scripts += "".join(f"<script>new WebSocket('ws{url[4:]}')</script>" for url in (own[-1], elsewhere[-1]))
    own.append(server.add("/", page(f"{scripts}<script>navigator.serviceWorker.register('worker.js')</script>")))
    seed = {"url": server.url(), "headers_env": {"X-Archive-Key": "ARCHIVE_KEY"}}
    crawler.run(seed, browser={"user_agent": "Library/2 Chrome/150.0", "locale": "da-DK"})

    seen = {
        url: {name.lower(): value for name, value in server.hits(url)[0].headers.items()} for url in own + elsewhere
    }
    for name in IDENTITY:
        assert len({headers[name] for headers in seen.values() if name in headers}) == 1, name
    assert seen[own[1]]["user-agent"].startswith("Library/2 Chrome/150.0 browsercrawl/")
    assert {url for url, headers in seen.items() if headers.get("x-archive-key") == "made-up-key"} == set(own)
    assert not any("made-up-key" in str(record.headers) for record in crawler.records())
    assert not any(b"made-up-key" in path.read_bytes() for path in crawler.collection.rglob("*") if path.is_file())

    monkeypatch.delenv("ARCHIVE_KEY")
    assert "X-Archive-Key is not set" in crawler.run(seed, code=2).stderr


def test_a_robots_txt_that_breaks_off_or_answers_429_is_no_permission(crawler):
    rules = b"User-agent: *\nDisallow: /closed\n"
    whole = head(len(rules), type="text/plain") + rules
    busy = b"HTTP/1.1 429 Too Many Requests\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    home = page(words(1) + anchors("/closed")).encode()
    site = {"/": head(len(home)) + home, "/closed": with_lines()}
    with (
        RawServer(site | {"/robots.txt": in_turn(whole[:-12], whole)}) as mended,
        RawServer(site | {"/robots.txt": whole[:-12]}) as broken,
        RawServer(site | {"/robots.txt": busy}) as limited,
    ):
        seeds = [raw.url(host=f"{number}.test") for number, raw in enumerate((mended, broken, limited))]
        crawler.run(*seeds, network={"resolve": mended.resolve | broken.resolve | limited.resolve}, code=3)
    assert crawler.seed_outcomes() == dict(zip(seeds, ("complete", "robots", "robots"), strict=True))
    assert not any(b"/closed" in request for request in mended.log)
    assert all(b"/robots.txt" in request for request in broken.log + limited.log)


def test_all_workers_together_keep_to_the_connections_and_to_a_rate_limit(crawler, server):
    at_once, most, refused, allowance, at = 0, 0, 0, 10.0, time.monotonic()

    async def counted(request):
        nonlocal at_once, most
        at_once += 1
        most = max(most, at_once)
        await asyncio.sleep(0.1)
        at_once -= 1
        return web.Response(body=image(request.path), content_type="image/png")

    async def limited(request):
        nonlocal refused, allowance, at
        allowance, at = min(10, allowance + 25 * (time.monotonic() - at)), time.monotonic()
        if allowance < 1:
            refused += 1
            return web.Response(status=429)
        allowance -= 1
        return web.Response(body=image(request.path), content_type="image/png")

    folders = [
        server.route(server.url("/", f"{each.__name__}.other.test"), each, below=True) for each in (counted, limited)
    ]
    seeds, pictures = [], []
    for host in "a", "b":
        own = [f"{folder}{host}{number}.png" for folder in folders for number in range(50)]
        markup = "".join(f'<img src="{url}">' for url in own)
        seeds.append(server.add(server.url("/", f"{host}.site.test"), page(markup + SCRIPT)))
        pictures += own
    crawler.run(*seeds, browser={"processes": 2}, politeness={"pages_per_host": 1})
    assert crawler.archived() >= set(pictures)
    assert most <= 6
    assert refused < 25


def test_crawl_delay_paces_exploring_and_does_not_use_up_the_page_s_time(crawler, server):
    server.add("/robots.txt", "User-agent: *\nCrawl-delay: 3")
    parts = [server.add(f"/part{number}.json", json.dumps(words(number))) for number in range(6)]
    load = "fetch('{}').then(answer => answer.json()).then(text => document.body.append(text))"
    server.add("/", page("".join(f'<button onclick="{load.format(url)}">{words(url, 2)}</button>' for url in parts)))
    crawler.run(browser={"page_timeout": 12}, scope={"sitemaps": False})
    assert crawler.archived() >= set(parts)
    assert crawler.seed_outcomes() == {server.url(): "complete"}
    times = sorted(hit.at for url in parts for hit in server.hits(url))
    assert times[-1] - times[0] > 13


def test_hsts_a_challenge_for_a_picture_and_planted_links(crawler, server):
    strict = server.add("/strict.js", "1", headers={"Strict-Transport-Security": "max-age=9999"})
    challenge = server.add(
        "/a.png", "<p>Wait", status=202, type="text/html", headers={"x-amzn-waf-action": "challenge"}
    )
    planted = [server.url(path, scheme="http") for path in ("/cdn-cgi/content?id=1", "/hidden")]
    bait = f'''<a href="{planted[0]}"></a><a href="{planted[1]}" rel="nofollow" style="display: none"> </a>'''
    seeds, rendered = [], []
    for host in "www.site.test", "preloaded.dev":  # Chromium's list holds the whole of .dev
        for path, onward in ("/", "/second"), ("/second", "/"):
            rendered.append(server.add(server.url(f"/{host}{path}.json", "other.test"), "{}"))
            script = f"<script src='{strict}'></script><script>fetch('{rendered[-1]}')</script>"
            link = anchors(server.url(onward, host, "http"))
            server.add(
                server.url(path, host, "http"), page(f'{words(path)}{link}<img src="{challenge}">{bait}{script}')
            )
        seeds.append(server.url("/", host, "http"))
    crawler.run(*seeds, browser={"tabs": 1})
    assert crawler.archived() >= set(rendered)
    assert (crawler.outcomes()[challenge], crawler.answers(challenge)) == ("failed", [])
    assert not any(map(server.hits, planted))
    assert (
        crawler.query("select rule from judgements where outcome = 'blocked'") == [("a link planted for crawlers",)] * 2
    )
