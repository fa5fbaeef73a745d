"""Traps of several shapes cost about 50 pages each, and real sites that look like them lose nothing."""

import hashlib
import itertools
from datetime import date, timedelta

from aiohttp import web

from fixtures.content import anchors, page, words


def serve(server, host, body_of):
    """A host whose every URL, but for the crawler's guesses, is a page."""

    async def answer(request):
        if request.path in ("/robots.txt", "/sitemap.xml", "/favicon.ico"):
            return web.Response(status=404)
        return web.Response(text=page(body_of(request)), content_type="text/html")

    return server.route(server.url("/", f"{host}.site.test"), answer, below=True)


def fetched(server, root):
    return [hit.url for hit in server.log if hit.url.startswith(root) and "." not in hit.url.removeprefix(root)]


def test_each_kind_of_trap_is_set_aside(crawler, server):
    numbers, names = itertools.count(), [words(number, 3).replace(" ", "") for number in range(15)]

    def nest(request):
        return "Our products" + anchors(*(f"{name}/" for name in names[:8]))

    def sessions(request):
        session = hashlib.md5(str(next(numbers)).encode()).hexdigest()
        return words(request.path) + anchors(*(f"/{name}?PHPSESSID={session}" for name in names))

    def calendar(request):
        _, view, day = request.path.split("/")[1:] if request.path != "/" else ("", "month", "2024-05-01")
        days = [date.fromisoformat(day) + timedelta(step) for step in (-1, 1)]
        views = [f"/events/{other}/{day}" for other in ("month", "week", "day", "list", "map")]
        return f"No events in this {view}: {day}" + anchors(*views, *(f"/events/{view}/{each}" for each in days))

    roots = [serve(server, site.__name__, site) for site in (nest, sessions, calendar)]
    crawler.run(*roots, limits={"per_seed": {"pages": 300}})
    assert max(costs := [len(fetched(server, root)) for root in roots]) <= 70, costs
    assert all(any(f"/{name}?" in url for url in fetched(server, roots[1])) for name in names)
    assert {row["seed"] for row in crawler.rows("report", crawler.collection, "traps")} == set(roots)


def test_real_sites_with_pages_that_say_little_survive(crawler, server):
    def archive(request):
        match request.path.strip("/").split("/"):
            case [""]:
                return "Archive" + anchors(*(f"/{year}/" for year in range(2018, 2024)))
            case [year]:
                return year + anchors(*(f"{month}/" for month in range(1, 13)))
            case [_, month]:
                return month + anchors("15/")
            case [_, _, day]:
                return day + anchors("story")
        return words(request.path)

    def book(request):
        leaf = int(request.query.get("leaf", 0))
        return f"<img src=/scan-{leaf}.png>" + anchors(f"?leaf={min(leaf + 1, 60)}")

    roots = [serve(server, site.__name__, site) for site in (archive, book)]
    crawler.run(*roots, browser={"render": "processed"}, process={"patterns": "/story"})
    assert sum(url.endswith("story") for url in fetched(server, roots[0])) == 72
    assert len(fetched(server, roots[1])) == 61
