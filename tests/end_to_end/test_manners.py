"""What a site's owner sees of the crawler, and what stands in front of real sites."""

from fixtures.content import anchors, page, words
from fixtures.misbehaviour import RawServer, head, in_turn, with_lines

IDENTITY = ("user-agent", "accept-language", "sec-ch-ua", "sec-ch-ua-platform")


def test_one_identity_and_the_owner_s_header_for_the_owner_only(crawler, server, monkeypatch):
    monkeypatch.setenv("ARCHIVE_KEY", "made-up-key\n")
    elsewhere = [server.add(server.url("/a.js", host), "1") for host in ("cdn.site.test", "other.test")]
    scripts = "".join(f'<script src="{url}"></script>' for url in ("a.js", *elsewhere))
    own = [server.add(path, "1") for path in ("/a.js", "/worker.js")] + [server.url("/robots.txt")]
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
