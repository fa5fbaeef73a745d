"""A site that misbehaves costs its own pages, and each loss is on record."""

import asyncio
import gzip
import json

import pytest
from aiohttp import web

from fixtures.content import anchors, image, page
from tests.crawling import SCRIPT, Crawler


def failing_at_first(server, path, failures, **answer):
    async def handle(request):
        return web.Response(status=500) if len(server.hits(path)) <= failures else web.Response(**answer)

    return server.route(path, handle)


def test_passing_faults_are_retried_and_once_more_at_the_end(crawler, server):
    soon = failing_at_first(server, "/soon", 1, text=page("Soon"), content_type="text/html")
    late = failing_at_first(server, "/late", 3, text=page("Late"), content_type="text/html")
    never = failing_at_first(server, "/never", 99)
    script = failing_at_first(
        server, "/app.js", 3, text="new Image().src = '/made.png'", content_type="text/javascript"
    )
    made = server.add("/made.png", image(1))
    server.add("/", page(f'<script src="{script}"></script>{anchors(soon, late, never)}'))
    crawler.run()
    assert crawler.archived() >= {soon, late, script, made}
    assert (crawler.outcomes()[never], len(server.hits(never))) == ("failed", 4)


@pytest.mark.parametrize("assurance", [{"ETag": '"one"'}, {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}])
def test_a_broken_download_goes_on_by_range(crawler, server, assurance):
    content = image("film", 1500)

    async def flaky(request):
        start = request.http_range.start or 0
        headers = assurance | {"Content-Length": str(len(content) - start), "Content-Type": "application/zip"}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        response = web.StreamResponse(status=206 if start else 200, headers=headers)
        await response.prepare(request)
        await response.write(content[start : start + 900_000])
        await asyncio.sleep(0.2)
        request.transport.close()
        return response

    archive = server.route("/data.zip", flaky)
    crawler.run(archive)
    assert [(record.status, record.body == content) for record in crawler.answers(archive)] == [(200, True)]
    assert ["Range" in hit.headers for hit in server.hits(archive)] == [False, True, True]


def test_endless_embeds_are_cut_and_marked(crawler, server):
    def endless(media_type):
        async def handle(request):
            response = web.StreamResponse(headers={"Content-Type": media_type})
            await response.prepare(request)
            while True:
                await response.write(b"data: tick\n\n")
                await asyncio.sleep(0.1)

        return handle

    streams = server.route("/events", endless("text/event-stream")), server.route("/radio", endless("audio/mpeg"))
    server.add("/", page("<audio src=/radio></audio><script>new EventSource('/events')</script>"))
    crawler.run(browser={"page_timeout": "6s"})
    for url in streams:
        assert {record.warc_headers.get("WARC-Truncated") for record in crawler.answers(url)} == {"time"}


def test_a_bomb_is_archived_whole_and_kept_from_the_browser(crawler, server):
    bomb = gzip.compress(b" " * 70_000_000, 1)
    script = server.add("/bomb.js", bomb, headers={"Content-Encoding": "gzip"})
    server.add("/", page(f'<script src="{script}"></script>'))
    crawler.run()
    assert [record.body for record in crawler.answers(script)] == [bomb]
    assert crawler.query("select count(*) from page_gaps where reason = 'body-too-large'") == [(1,)]


def test_a_reader_that_dies_or_fails_loses_no_links(server, tmp_path):
    faults = """
from browsercrawl.extract import pool
sound, died = pool.Extractor.run, set()
async def run(self, function, url, *arguments, **options):
    if url.endswith("/dies") and not died:
        died.add(url)
        raise pool.ExtractionFailed("the process that read it died")
    if url.endswith("/fails") and arguments[-1]:
        raise RecursionError
    return await sound(self, function, url, *arguments, **options)
pool.Extractor.run = run"""
    crawler = Crawler.patched(server, tmp_path, faults)
    server.add("/", page(anchors(*(server.add(path, page(anchors(f"{path}/on"))) for path in ("/dies", "/fails")))))
    crawler.run()
    assert server.hits("/dies/on") and server.hits("/fails/on")
    assert crawler.query("select reason, detail from page_gaps") == [
        ("text-failed", "the reader failed with RecursionError")
    ]


def test_a_bot_challenge_is_a_failure_and_is_not_stored(crawler, server):
    server.add(
        "/", page("Checking your browser", "Just a moment..."), status=403, headers={"cf-mitigated": "challenge"}
    )
    crawler.run(code=3)
    assert not crawler.answers(server.url())
    assert "bot challenge" in crawler.rows("report", crawler.collection, "seeds")[0]["detail"]


def test_a_bad_certificate_is_captured_and_reported(crawler, server):
    home = server.add(server.url("/", "mismatch.test"), page("Hello"))
    crawler.run(home)
    assert home in crawler.archived()
    assert crawler.query("select count(*) from captures where certificate_error is null and method != ''") == [(0,)]


def test_a_large_body_gets_a_file_of_its_own(crawler, server):
    large = server.add("/disk.iso", bytes(70_000_000))
    server.add("/", page(anchors(large)))
    crawler.run()
    assert [len(record.body) for record in crawler.answers(large)] == [70_000_000]
    assert len(list(crawler.collection.rglob("*.warc.gz"))) == len(list(crawler.collection.rglob("*.cdxj"))) == 2
    crawler.assert_ledger_matches_archive()


def test_a_signed_in_crawl_keeps_its_secrets_and_reports_a_lost_login(crawler, server, tmp_path, monkeypatch):
    monkeypatch.setenv("SITE_PASSWORD", "open-sesame")
    cookie = {"name": "session", "value": "ticket-4711", "domain": "www.site.test", "path": "/"}
    (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))
    foreign = server.add(server.url("/logo.png", "cdn.other.test"), image(1))
    server.add("/login", page("<form><input type=password></form>"))
    expired = server.redirect("/expired", "/login")
    in_place = server.add("/in-place", page("<form><input type=password></form>"))
    choosing = server.add("/welcome", page("<form><input type=password><input type=password></form>"))
    body = page(f'<img src=/me.png><img src="{foreign}">{anchors(expired, in_place, choosing, "/logout")}{SCRIPT}')
    server.add("/", body, headers={"Set-Cookie": "renewed=ticket-4712"})
    crawler.run({"url": server.url(), "auth": {"state": "state.json"}})
    assert "ticket-4711" in server.hits("/me.png")[0].headers["Cookie"]
    assert [crawler.outcomes()[url] for url in (expired, in_place, choosing)] == ["failed", "failed", "captured"]
    assert not server.hits("/logout")

    crawler.run({"url": server.url(), "auth": {"user": "ada", "password_env": "SITE_PASSWORD"}})
    assert server.hits("/me.png")[-1].headers["Authorization"] == "Basic YWRhOm9wZW4tc2VzYW1l"
    assert not any("Authorization" in hit.headers for hit in server.hits(foreign))
    stored = repr(crawler.records()).encode() + b"".join(
        f.read_bytes() for f in crawler.collection.rglob("*") if f.is_file()
    )
    assert not [secret for secret in (b"ticket-471", b"open-sesame", b"YWRhOm9wZW4") if secret in stored]
