"""Limits are ceilings, and politeness holds, with several pages open."""

import asyncio
import itertools

from aiohttp import web

from fixtures.content import anchors, image, page
from tests.crawling import add_site
from tests.waiting import hold_until


def counted(crawler):
    answers = (r for r in crawler.records() if r.type == "response")
    return [record for record in answers if not record.url.endswith(("robots.txt", "sitemap.xml"))]


def test_a_page_limit_is_exact_across_kills_and_continues(crawler, server):
    server.latency = 0.03
    pages, pictures = add_site(server, 20, script=True)
    crawler.write_profile(limits={"pages": 9})
    crawler.interrupt(lambda: len(server.log) > 10)
    crawler.run(limits={"pages": 9})
    assert (len(crawler.archived() & set(pages)), len(crawler.archived() & set(pictures))) == (9, 9)
    assert crawler.seed_outcomes() == {pages[0]: "page-limit"}

    crawler.run(flags=["--continue"])
    assert crawler.archived() == {*pages, *pictures}
    assert crawler.seed_outcomes() == {pages[0]: "complete"}


def test_a_limit_that_refused_nothing_is_not_the_outcome(crawler, server):
    pages, _ = add_site(server, 3)
    crawler.run(limits={"pages": 3})
    assert crawler.seed_outcomes() == {pages[0]: "complete"}


def test_a_seeds_bytes_stop_only_that_seed_and_its_pages_are_redone(crawler, server):
    small, small_pictures = add_site(server, 12, picture_side=100)
    large, large_pictures = add_site(server, 12, host="big.site.test", picture_side=100)
    crawler.run({"url": small[0], "limits": {"bytes": "45kB"}}, large[0])
    assert 30_000 < sum(len(r.body) for r in counted(crawler) if "www." in r.url) <= 45_000
    assert crawler.archived() >= {*large, *large_pictures}
    assert crawler.seed_outcomes() == {small[0]: "byte-limit", large[0]: "complete"}

    crawler.run(small[0], large[0], flags=["--continue"])
    assert crawler.archived() >= {*small, *small_pictures}
    assert crawler.query("select count(*) from page_gaps") == [(0,)]


def test_objects_and_hosts(crawler, server):
    pictures = [server.add(server.url(f"/{n}.png", "cdn.other.test"), image(n)) for n in range(9)]
    inner = server.add("/inner", page("Inner"))
    server.add("/", page("".join(f'<img src="{url}">' for url in pictures) + anchors(inner)))
    crawler.run(limits={"hosts": {"other.test": {"objects": 4}}})
    assert len(crawler.archived() & set(pictures)) == 4
    assert inner in crawler.archived()


def test_a_file_that_does_not_fit_is_skipped_and_one_of_unknown_size_is_cut(crawler, server):
    async def unknown(request):
        response = web.StreamResponse(headers={"Content-Type": "application/zip"})
        await response.prepare(request)
        for _ in range(50):
            await response.write(bytes(10_000))
        return response

    known, streamed = server.add("/known.zip", bytes(500_000)), server.route("/streamed.zip", unknown)
    after = server.add("/after", page("Still crawled"))
    server.add("/", page(anchors(known, streamed, after)))
    crawler.run(limits={"file_size": "100kB"})
    assert [crawler.outcomes()[url] for url in (known, streamed, after)] == ["over-limit", "truncated", "captured"]
    assert [(len(r.body), r.warc_headers["WARC-Truncated"]) for r in crawler.answers(streamed)] == [(100_000, "length")]


def test_time_ends_a_crawl_even_inside_a_page(crawler, server):
    server.add("/", page(anchors(server.add("/slow", page("Late"), delay=600))))
    crawler.run(limits={"time": "5s"})
    assert crawler.seed_outcomes() == {server.url(): "time-limit"}
    assert "queued" not in crawler.outcomes().values()


def test_the_processing_limit_is_exact(crawler, server):
    pages, _ = add_site(server, 20)
    crawler.run(process={"max_pages": 3})
    assert len(crawler.rows("export", crawler.collection)) == 3
    assert crawler.seed_outcomes() == {pages[0]: "page-limit"}


def test_crawl_delay_spaces_pages(crawler, server):
    pages, _ = add_site(server, 4)
    server.add("/robots.txt", "User-agent: browsercrawl\nCrawl-delay: 2")
    crawler.run()
    starts = sorted(server.hits(url)[0].at for url in pages)
    assert min(later - earlier for earlier, later in itertools.pairwise(starts)) > 1  # one may arrive late


def test_open_pages_are_capped_by_host_and_by_address(crawler, server):
    open_now, seen = [], []

    async def slow(request):
        open_now.append(request.host)
        seen.append((open_now.count(request.host), len(open_now)))
        await hold_until(lambda: any(in_all >= 3 for _, in_all in seen), 30)
        await asyncio.sleep(0.3)
        open_now.remove(request.host)
        return web.Response(text=page("Slow"), content_type="text/html")

    seeds = [server.route(server.url(f"/{n}/", f"{host}.site.test"), slow) for host in "abc" for n in range(4)]
    crawler.run(*seeds, politeness={"pages_per_host": 2, "pages_per_address": 3})
    assert len(seen) == 12
    assert max(on_host for on_host, _ in seen) <= 2
    assert max(in_all for _, in_all in seen) == 3


def test_a_host_that_asks_for_a_pause_gets_it(crawler, server):
    async def busy(request):
        if len(server.hits("/")) == 1:
            return web.Response(status=429, headers={"Retry-After": "2"})
        return web.Response(text=page("Ready"), content_type="text/html")

    server.route("/", busy)
    crawler.run()
    first, second = server.hits("/")
    assert second.at - first.at >= 2
    assert [record.status for record in crawler.answers(server.url())] == [200]
