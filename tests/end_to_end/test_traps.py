"""Traps of several shapes cost about 50 pages each, and real sites that look like them lose nothing."""

import hashlib
import itertools
import random
import re
from collections import Counter
from datetime import date, timedelta
from urllib.parse import urlencode

from aiohttp import web

from fixtures.content import anchors, page, words

NAMES = [words(number, 3).replace(" ", "") for number in range(60)]
PLAIN = {"browser": {"render": "processed"}, "process": {"patterns": "/nothing"}}


def serve(server, site):
    """A host whose every URL, but for the crawler's guesses, is a page."""

    async def answer(request):
        if request.path in ("/robots.txt", "/sitemap.xml", "/favicon.ico"):
            return web.Response(status=404)
        return web.Response(text=page(site(request)), content_type="text/html")

    return server.route(server.url("/", f"{site.__name__}.site.test"), answer, below=True)


def fetched(server, root):
    """Pages, relative to the root."""
    rests = (hit.url.removeprefix(root) for hit in server.log if hit.url.startswith(root))
    return [rest for rest in rests if "." not in rest.partition("?")[0]]


def token(key):
    return hashlib.md5(str(key).encode()).hexdigest()


def test_each_kind_of_trap_is_set_aside(crawler, server):
    numbers = itertools.count(1000)

    def nest(request):
        return "<img src=logo.png>Our products" + anchors(*(f"{name}/" for name in NAMES[:8]))

    def sessions(request):
        session = token(next(numbers))
        return f"<p>{words(request.path)}<p>{session}" + anchors(*(f"/{name}?id={session}" for name in NAMES[:10]))

    def paths(request):
        return "Welcome" + anchors(*(f"/(S({token(next(numbers))}))/{name}" for name in NAMES[:8]))

    def calendar(request):
        _, view, day = request.path.split("/")[1:] if request.path != "/" else ("", "month", "2024-05-01")
        days = [date.fromisoformat(day) + timedelta(step) for step in (-1, 1)]
        views = [f"/events/{other}/{day}" for other in ("month", "week", "day", "list", "map")]
        return f"No events in this {view}: {day}" + anchors(*views, *(f"/events/{view}/{each}" for each in days))

    def counter(request):
        week = int(request.query.get("week", 0))
        return f"<h1>Week {week}</h1><p>Visitor {next(numbers)}</p>" + anchors(f"/diary?week={week + 1}")

    def shapeless(request):
        return "Nothing here" + anchors(*("/" + words((request.path, n), 4).replace(" ", "-") for n in range(3)))

    roots = [serve(server, site) for site in (nest, sessions, paths, calendar, counter, shapeless)]
    # With one page open at a host, the order of a crawl does not depend on the machine.
    crawler.run(*roots, limits={"per_seed": {"pages": 150}}, politeness={"pages_per_host": 1}, **PLAIN)
    costs = [len(fetched(server, root)) for root in roots]
    costs[1] -= 11  # its real pages
    assert max(costs) <= 52, costs
    assert {url.partition("?")[0] for url in fetched(server, roots[1])} == {"", *NAMES[:10]}
    assert [count for count in Counter(fetched(server, roots[4])).values() if count > 1] == [2]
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

    def turnout(request):
        station = int(request.query.get("station", 0))
        return f"<p>Votes: {random.Random(station).randrange(999)}</p>" + anchors(f"?station={min(station + 1, 60)}")

    def register(request):
        """Its filters show the rows of the list's first fifty pages before those are reached."""
        start, numbers = int(request.query.get("start", 0)), range(120)
        shown = (
            numbers[start : start + 2] if "half" not in request.query else numbers[int(request.query["half"]) : 102 : 2]
        )
        onward = anchors("?half=0", "?half=1", f"?start={min(start + 2, 118)}")
        return "".join(f"<p>{words(number, 4)}</p>" for number in shown) + onward

    roots = [serve(server, site) for site in (archive, book, turnout, register)]
    crawler.run(*roots, **PLAIN)
    assert sum(url.endswith("story") for url in fetched(server, roots[0])) == 72
    assert [len(set(fetched(server, root))) for root in roots[1:]] == [61, 61, 62]


def test_a_catalogue_keeps_its_rows_and_single_filters_but_not_their_combinations(crawler, server):
    choices = {"sort": ["name", "size"], "port": NAMES[:5], "desk": NAMES[5:8], "page": ["1", "2", "3", "4"]}
    ships = [
        {"name": name, "size": str(100 + n * 37 % 61), "port": NAMES[n % 5], "desk": NAMES[5 + n % 3]}
        for n, name in enumerate(NAMES)
    ]

    def catalogue(request):
        query = dict(request.query)
        if request.path != "/":
            return words(request.path)
        found = [ship for ship in ships if all(ship.get(name, value) == value for name, value in query.items())]
        found.sort(key=lambda ship: ship.get(query.get("sort"), ""))
        shown = found[int(query.get("page", 0)) * 12 :][:12]
        rows = "".join(f"<tr><td><a href=/{s['name']}>{s['name']}</a><td>{s['size']}<td>{s['port']}" for s in shown)
        onward = (f"/?{urlencode(query | {name: value})}" for name, values in choices.items() for value in values)
        return f"<h1>{len(found)} ships</h1><table>{rows}</table>" + anchors(*onward)

    root = serve(server, catalogue)
    crawler.run(root, politeness={"pages_per_host": 1}, **PLAIN)
    order = fetched(server, root)
    singles = {f"?{name}={value}" for name, values in choices.items() for value in values}
    assert set(order[:75]) == {"", *NAMES, *singles}
    assert len(order) <= 75 + 55
    groups = crawler.rows("report", crawler.collection, "tree", "--url", f"{root}?")
    assert [row["path"] for row in groups if not row["level"]] == [f"{root}?{name}=" for name in sorted(choices)]
    assert sum(row["captured"] for row in groups if not row["level"]) == sum("?" in url for url in order)


def test_views_come_last_are_learnt_and_stay_out_of_the_export(crawler, server):
    def blog(request):
        if request.path == "/":
            share = '<a rel=nofollow href="/share">Share</a>'
            return share + anchors(
                f"/{NAMES[0]}?from=home", *(f"/{name}" for name in NAMES[:45]), "/signed?Expires=1900000000"
            )
        reply = f"<p>Reply to {words(request.query['reply'], 2)}" if "reply" in request.query else ""
        head = f'<link rel=canonical href="{request.path}">'
        onward = anchors(f"?reply={token(request.path)[:4]}") if request.path[1:] in NAMES else ""
        return f"{head}<p>{words(request.path)}{reply}<p>{onward}"

    root = serve(server, blog)
    said = crawler.run(root, politeness={"pages_per_host": 1}).stderr
    order = fetched(server, root)
    assert order[1].startswith("signed")
    assert order[3:48] == NAMES[:45]
    assert sum("reply" in url for url in order) == 30
    exported = {row["url"].removeprefix(root) for row in crawler.rows("export", crawler.collection)}
    assert exported - {order[1], "signed"} == {"", "share", *NAMES[:45]}
    assert len(exported & {order[1], "signed"}) == 1
    rows = {row["parameter"]: row for row in crawler.rows("report", crawler.collection, "parameters")}
    assert [rows["reply"][name] for name in ("effect", "pages", "skipped")] == ["view", 30, 15]
    assert rows["reply"]["bytes"] > 30 * 300
    assert re.search(r"- contains: reply=\n", said), said
