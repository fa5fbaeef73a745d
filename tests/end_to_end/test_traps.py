"""Traps and views are set aside after a sample, and finite sites that look like them lose nothing."""

import hashlib
import itertools
import json
import random
import re
from collections import Counter
from datetime import date, timedelta
from urllib.parse import urlencode

import pytest
from aiohttp import web

from fixtures.content import anchors, image, page, words
from tests.crawling import SCRIPT, Crawler

NAMES = [words(number, 3).replace(" ", "") for number in range(150)]
PLAIN = {"browser": {"render": "processed"}, "process": {"patterns": "/nothing"}}
ONE_BY_ONE = {"politeness": {"pages_per_host": 1}}  # so that the order of a crawl does not depend on the machine
LONG_LOOK = 30


@pytest.fixture
def hasty(server, tmp_path):
    """A crawler that follows an empty series for 30 pages."""
    return Crawler.patched(server, tmp_path, f"import browsercrawl.crawl.traps.tallies as t; t.LONG_LOOK = {LONG_LOOK}")


def serve(server, site):
    """A host of its own. `site` gives a page's body, a whole response, or None for 404."""

    async def answer(request):
        body = None if request.path in ("/robots.txt", "/sitemap.xml", "/favicon.ico") else site(request)
        if isinstance(body, str):
            return web.Response(text=page(body), content_type="text/html")
        return web.Response(status=404) if body is None else body

    return server.route(server.url("/", f"{site.__name__}.site.test"), answer, below=True)


def fetched(server, root):
    """Relative to the root, without the crawler's own guesses."""
    rests = (hit.url.removeprefix(root) for hit in server.log if hit.url.startswith(root))
    return [rest for rest in rests if rest not in ("robots.txt", "sitemap.xml", "favicon.ico", "logo.png")]


def token(key):
    return hashlib.md5(str(key).encode()).hexdigest()


def test_each_kind_of_trap_is_set_aside(hasty, server):
    numbers = itertools.count(1000)

    def nest(request):
        return "Our products" + anchors(*(f"{name}/" for name in NAMES[:8]))

    def sessions(request):
        session = token(next(numbers))
        return f"<p>{words(request.path)}" + anchors(*(f"/{name}?id={session}" for name in NAMES[:10]))

    def paths(request):
        return "Welcome" + anchors(*(f"/(S({token(next(numbers))}))/{name}" for name in NAMES[:8]))

    def calendar(request):
        _, view, day = request.path.split("/")[1:] if request.path != "/" else ("", "month", "2024-05-01")
        days = [date.fromisoformat(day) + timedelta(step) for step in (-1, 1)]
        views = [f"/events/{other}/{day}" for other in ("month", "week", "day")]
        return f"No events in this {view}: {day}" + anchors(*views, *(f"/events/{view}/{each}" for each in days))

    def counter(request):
        week = int(request.query.get("week", 0))
        return f"<h1>Week {week}</h1><p>Visitor {next(numbers)}</p>" + anchors(f"/diary?week={week + 1}")

    def offsets(request):
        """Its dates are not in its URLs, and it offers each week as a file."""
        week = int(request.query.get("w", 0))
        if request.path == "/week.ics":
            return web.Response(text=f"BEGIN:VCALENDAR\nX-MADE:{next(numbers)}", content_type="text/calendar")
        return f"Nothing on from {date(2024, 1, 1) + timedelta(weeks=week):%d %B %Y}" + anchors(
            f"/?w={week + 1}", f"/week.ics?w={week}"
        )

    def shapeless(request):
        return "Nothing here" + anchors(*("/" + words((request.path, n), 4).replace(" ", "-") for n in range(3)))

    def returning(request):
        return "Sign in" * (request.path == "/login") + anchors(f"/login?{urlencode({'next': request.path_qs})}")

    sites = nest, sessions, paths, calendar, counter, offsets, shapeless, returning
    roots = {site: serve(server, site) for site in sites}
    hasty.run(*roots.values(), limits={"per_seed": {"pages": 200}}, **ONE_BY_ONE, **PLAIN)
    costs = {site.__name__: len(fetched(server, root)) for site, root in roots.items()}
    assert max(costs.values()) < 3 * LONG_LOOK, costs
    assert set(hasty.seed_outcomes().values()) == {"complete"}
    assert {url.partition("?")[0] for url in fetched(server, roots[sessions])} == {"", *NAMES[:10]}
    assert [count for count in Counter(fetched(server, roots[counter])).values() if count > 1] == [2]
    traps = hasty.rows("report", hasty.collection, "traps")
    assert {row["seed"] for row in traps} == set(roots.values())
    assert all(re.search(row["block_regex"], row["example"]) for row in traps if "nest" not in row["seed"])
    assert not any(re.search(row["block_regex"], row["seed"]) for row in traps)


def test_finite_sites_are_whole_however_alike_their_pages(hasty, server):
    last = 3 * LONG_LOOK

    def onward(number, url):
        return anchors(url) * (number < last)

    def archive(request):
        match request.path.strip("/").split("/"):
            case [""]:
                return "Archive" + anchors(*(f"/{year}/" for year in range(2021, 2024)))
            case [year]:
                return year + anchors(*(f"{month}/" for month in range(1, 13)))
            case [_, month]:
                return month + anchors("15/")
            case [_, _, day]:
                return day + anchors("story")
        return words(request.path)

    def permits(request):
        if (number := int(request.path.removeprefix("/").removeprefix("permit/") or 0)) > last:
            return None
        issued = date(2024, 1, 1) - timedelta(3 * number)
        return f"<p>Permit {number}<p>Issued {issued:%d %B %Y}" + onward(number, f"/permit/{number + 1}")

    def politely(request):
        """It has no 404."""
        number = int(request.query.get("n", 0))
        return f"Entry {number}" + onward(number, f"?n={number + 1}") if number <= last else "No such entry"

    def script(request):
        """One script serves it all, so that its records look like filters of its front page."""
        if request.path == "/":
            return anchors("/index.php", "/index.php?view=deed&id=0")
        if (number := int(request.query.get("id", 0))) > last:
            return None
        return f"Deed {number}" + onward(number, f"?view=deed&id={number + 1}")

    def figures(request):
        if request.path == "/figures.csv":
            return web.Response(text=f"total\n{request.query['area']}", content_type="text/csv")
        options = "".join(f"<option>{name}" for name in NAMES[:last])
        return f"Figures<form action=/figures.csv><select name=area>{options}</select></form>"

    def gazette(request):
        number = int(request.query.get("n", 0))
        if request.path == "/scan.php":
            return web.Response(body=image(number), content_type="image/png")
        return "Gazette" + anchors(f"/scan.php?n={number}") + onward(number, f"/?n={number + 1}")

    def book(request):
        leaf = int(request.query.get("leaf", 0))
        return f"<img src=/scan-{leaf}.png>" + onward(leaf, f"?leaf={leaf + 1}")

    def turnout(request):
        station = int(request.query.get("station", 0))
        return f"<p>Votes: {random.Random(station).randrange(999)}</p>" + onward(station, f"?station={station + 1}")

    def charts(request):
        if "id" not in request.query:
            return "Charts" + anchors(*(f"/chart?id={name}" for name in NAMES[:last]))
        return f"<script type=application/json>{json.dumps(words(request.query['id']))}</script>"

    def welsh(request):
        """Only twelve old articles are translated."""
        if request.path == "/":
            return anchors(*(f"/news/{name}" for name in NAMES[:last]))
        is_translated = "lang" in request.query and request.path.removeprefix("/news/") in NAMES[60:72]
        return f"<p>{words((request.path, is_translated))}" + anchors("?lang=cy")

    def bins(request):
        """Its answers use only words that the form has shown."""
        if street := request.query.get("street"):
            return f"<p>{street}<p>{NAMES[100 + len(street) % 3]}"
        options = "".join(f"<option>{name}" for name in NAMES[:last])
        kinds = "".join(f"<p>{name}" for name in NAMES[100:103])
        return (
            f"{kinds}<form action=/day><input type=hidden name=v value=2><select name=street>{options}</select></form>"
        )

    def author(request):
        """The pages of its list are numbered within a long name."""
        number = int(re.sub(r"\D", "", request.path) or 0)
        return "Posts by Ann Lee" + onward(number, f"/by/ann-lee{number + 1}.html") if number <= last else None

    sites = archive, permits, politely, script, figures, gazette, book, turnout, charts, welsh, bins, author
    roots = {site: serve(server, site) for site in sites}
    hasty.run(*roots.values(), **PLAIN)

    def count(site, text):
        return len({url for url in fetched(server, roots[site]) if text in url})

    assert count(archive, "story") == 36
    assert [count(permits, "permit/"), count(politely, "n=")] == [last + 1, last + 1]  # each with one probe
    assert [count(gazette, "scan"), count(book, "leaf"), count(turnout, "station")] == [last + 1, last, last]
    assert [count(script, "deed"), count(figures, "area=")] == [last + 2, last]
    assert [count(charts, "id="), count(bins, "street=")] == [last, last]
    assert f"by/ann-lee{last}.html" in fetched(server, roots[author])
    assert {f"news/{name}?lang=cy" for name in NAMES[60:72]} <= set(fetched(server, roots[welsh]))
    assert {row["seed"] for row in hasty.rows("report", hasty.collection, "traps")} <= {roots[welsh]}
    assert set(hasty.seed_outcomes().values()) == {"complete"}
    exported = {
        url for (url,) in hasty.query("select url from appraisals join urls on id = url_id where view_of is null")
    }
    assert {f"{roots[permits]}permit/{number}" for number in range(1, last + 1)} <= exported


def test_an_endless_calendar_keeps_events_beyond_five_empty_years_and_costs_300_pages(crawler, server):
    def diary(request):
        if request.path.startswith("/event/"):
            return words(request.path)
        number = int(request.query.get("year", 2024)) * 12 + int(request.query.get("month", 1)) - 1
        months = (f"/?month={each % 12 + 1}&year={each // 12}" for each in (number - 1, number + 1))
        events = anchors(f"/event/{number}") if 2024 * 12 - number in (1, 63) else "No events"
        return f"<h1>{date(number // 12, number % 12 + 1, 1):%B %Y}</h1>{events}{anchors(*months)}"

    root = serve(server, diary)
    crawler.run(root, **PLAIN)
    order = fetched(server, root)
    assert len(order) - order.index(f"event/{2024 * 12 - 63}") <= 300
    (gap,) = crawler.rows("report", crawler.collection, "gaps")
    assert (gap["reason"], gap["new"], gap["own_content"]) == ("trap", 2, False)
    assert crawler.query("select count(*) from fingerprints where not lasting") == [(0,)]


def catalogue(request):
    choices = {"sort": ["name", "size"], "port": NAMES[:5], "desk": NAMES[5:8], "page": ["1", "2", "3", "4"]}
    ships = [
        {"name": name, "size": str(100 + n * 37 % 61), "port": NAMES[n % 5], "desk": NAMES[5 + n % 3]}
        for n, name in enumerate(NAMES[:60])
    ]
    query = dict(request.query)
    found = [ship for ship in ships if all(ship.get(name, value) == value for name, value in query.items())]
    found.sort(key=lambda ship: ship.get(query.get("sort"), ""))
    if request.path == "/ships.csv":
        return web.Response(text=f"{request.query_string}\n{found}", content_type="text/csv")
    if request.path != "/":
        return words(request.path)
    shown = found[int(query.get("page", 0)) * 12 :][:12]
    rows = "".join(f"<tr><td><a href=/{s['name']}>{s['name']}</a><td>{s['size']}<td>{s['port']}" for s in shown)
    onward = [f"/?{urlencode(query | {name: value})}" for name, values in choices.items() for value in values]
    columns = "".join(f"<option>{name}" for name in NAMES[60:])
    form = f"<form action=/><input type=hidden name=set value=1><select name=column>{columns}</select></form>"
    return f"<h1>{len(found)} ships</h1>{form}<table>{rows}</table>{anchors(*onward, f'/ships.csv?{urlencode(query)}')}"


def test_a_catalogue_keeps_its_rows_and_single_filters_but_not_their_combinations_forms_and_exports(crawler, server):
    root = serve(server, catalogue)
    crawler.run(root, **ONE_BY_ONE, **PLAIN)
    order = fetched(server, root)
    singles = {"?sort=name", "?sort=size", *(f"?port={name}" for name in NAMES[:5]), *(f"?page={n}" for n in "1234")}
    assert {"", *NAMES[:60], *singles} <= set(order)
    assert sum("column=" in url for url in order) <= 20
    assert sum("csv" in url for url in order) <= 30
    assert len(order) <= 3 * 60


def test_a_form_s_sample_does_not_grow_with_the_views_that_repeat_the_form(crawler, server):
    def register(request):
        order = request.query.get("sort", "")
        rows = "".join(f"<p>{name}" for name in random.Random(order).sample(NAMES[:9], 9))
        columns = "".join(f"<option>{name}" for name in NAMES[60:100])
        form = f"<form action=/><input type=hidden name=sort value='{order}'><select name=add>{columns}</select></form>"
        return rows + form + anchors(*(f"/?sort={name}" for name in NAMES[100:125])) * (not request.query)

    root = serve(server, register)
    crawler.run(root, **ONE_BY_ONE, **PLAIN)
    assert 10 <= sum("add=" in url for url in fetched(server, root)) <= 20  # of 1,040


def test_an_export_is_a_find_only_if_it_has_a_cell_that_earlier_exports_lacked(crawler, server):
    def hours(request):
        if request.path == "/":
            return anchors("/hours")
        desk = int(request.query.get("desk", 0))
        rows = [NAMES[desk]] if desk else NAMES[:9]
        if request.path == "/hours.csv":
            note = f",{words('note')}" * (desk == 5)
            return web.Response(text="\n".join(f"{name},{desk}{note}" for name in rows), content_type="text/csv")
        desks = anchors(*(f"/hours?desk={number}" for number in range(1, 9))) * (not desk)
        return "<p>".join(["Hours", *rows]) + anchors(f"/hours.csv?{request.query_string}".rstrip("?")) + desks

    root = serve(server, hours)
    crawler.run(root, **ONE_BY_ONE)
    assert crawler.query("select url from appraisals join urls on id = url_id where led") == [(f"{root}hours?desk=5",)]


def test_a_limit_is_shared_among_families_and_gaps_says_what_waits(crawler, server):
    def office(request):
        if request.path == "/":
            return anchors(*(f"/record/{n}" for n in range(400)), *(f"/news/{name}" for name in NAMES[:20]))
        if request.path.startswith("/news/"):
            return words(request.path) + anchors("/staff/", "?print=1")
        return words(request.path)

    root = serve(server, office)
    crawler.run(root, limits={"pages": 90}, **ONE_BY_ONE, **PLAIN)
    order = fetched(server, root)
    assert {"staff/", *(f"news/{name}" for name in NAMES[:20])} <= set(order)
    records, prints = crawler.rows("report", crawler.collection, "gaps")
    assert records["family"].endswith("/record/{n}")
    assert (records["count"] + records["fetched"], records["new"]) == (400, records["fetched"])
    assert "scope.block" not in records["fix"]
    assert (prints["reason"], prints["new"]) == ("limit", 0)
    assert f"{{regex: '{prints['block_regex']}'}}" in prints["fix"]
    assert re.search(prints["block_regex"], prints["example"])
    assert not re.search(prints["block_regex"], f"{root}news/a?blueprint=1")


def test_doubtful_pages_need_no_browser_unless_they_are_new_or_drawn_by_script(crawler, server):
    def sorts(request):
        order = request.query.get("sort")
        rows = random.Random(order).sample(NAMES[:9], 9)
        news = f"<p>{words(order)}" * (order == NAMES[4])
        return f"<p>{'<p>'.join(rows)}{news}{anchors(*(f'?sort={name}' for name in NAMES[:6]))}{SCRIPT}"

    def drawn(request):
        """Every month has the same source but for its links, and only the fifth has an event."""
        if request.path == "/events":
            return web.json_response([words("event")] * (request.query.get("m") == "5"))
        month = int(request.query.get("m", 0))
        draw = "fetch('/events' + location.search).then(r => r.json()).then(all => document.body.append(...all))"
        return f"<script>{draw}</script>" + anchors(f"?m={min(month + 1, 5)}")

    roots = serve(server, sorts), serve(server, drawn)
    crawler.run(*roots, **ONE_BY_ONE)
    rendered = {url for (url,) in crawler.query("select url from pages join urls on id = url_id where rendered")}
    assert f"{roots[0]}?sort={NAMES[4]}" in rendered
    assert rendered.isdisjoint(f"{roots[0]}?sort={name}" for name in NAMES[:4])
    assert max(Counter(fetched(server, roots[0])).values()) == 1
    assert (
        words("event")
        in {row["url"]: row for row in crawler.rows("export", crawler.collection)}[f"{roots[1]}?m=5"]["all_text"]
    )


def test_a_query_that_only_a_control_s_script_reads_is_explored(crawler, server):
    regions = NAMES[:5]

    def report(request):
        if request.path == "/figures":
            return web.json_response(words(f"figures {request.query_string}"))
        show = "fetch('/figures' + location.search).then(r => r.json()).then(text => document.body.append(text))"
        return f'<main><button onclick="{show}">Show</button>{anchors(*(f"?region={name}" for name in regions))}</main>'

    root = serve(server, report)
    crawler.run(root, **ONE_BY_ONE)
    assert {f"{root}figures?region={name}" for name in regions} <= crawler.archived()


def test_views_come_last_are_learnt_and_stay_out_of_the_export(crawler, server):
    def blog(request):
        if request.path == "/":
            share = '<a rel=nofollow href="/share">Share</a>'
            posts = (f"/{name}" for name in NAMES[:45])
            return share + anchors(
                f"/{NAMES[0]}?from=home", *posts, "/signed?Expires=1900000000", "/discount?autoreply=1"
            )
        reply = f"<p>Reply to {words(request.query['reply'], 2)}" if "reply" in request.query else ""
        head = f'<link rel=canonical href="{request.path}">' * (request.path[1:] in NAMES)
        return f"{head}<p>{words(request.path)}{reply}<p>" + anchors(f"?reply={token(request.path)[:4]}") * bool(head)

    root = serve(server, blog)
    said = crawler.run(root, **ONE_BY_ONE).stderr
    order = fetched(server, root)
    assert order[1].startswith("signed")
    assert order[3:48] == NAMES[:45]
    replies = sum("?reply" in url for url in order)
    assert replies <= 16
    exported = {row["url"].removeprefix(root) for row in crawler.rows("export", crawler.collection)}
    assert exported == {"", "share", order[1], "discount?autoreply=1", *NAMES[:45]}
    rows = {row["parameter"]: row for row in crawler.rows("report", crawler.collection, "parameters")}
    assert [rows["reply"][name] for name in ("pages", "skipped")] == [replies, 45 - replies]
    assert rows["from"]["effect"] != "content"
    assert "- regex: '[?&]reply='\n" in said or "ignore_parameters:\n    - reply\n" in said, said

    crawler.run(root, scope={"traps": False}, flags=["--continue"])
    assert len({url for url in fetched(server, root) if "?reply" in url}) == 45
