import asyncio
import csv
import io
import json
import threading

import pytest
from aiohttp import web

from browsercrawl.ledger.selection import Filter, Window
from browsercrawl.model.errors import UsageError
from browsercrawl.report import tree
from browsercrawl.report.catalogue import REPORTS, count_urls
from browsercrawl.report.open_crawl import opening_crawl
from fixtures.content import image, page

LISTINGS = {name: report for name, report in REPORTS.items() if name != "diff"}  # which is of one page


@pytest.fixture
def crawled(desk, server):
    away = server.url("/", host="other.test")
    desk.pages({"/": ["/news/", "/find?q=a/b", "/find?q=c", "/no/x", "/secret", "/lost", "/100%25_a.pdf", away]})
    desk.pages({"/news/": ["/news/2020/a", "/news/b"], "/news/2020/a": ["/"], "/find?q=a/b": [], "/find?q=c": []})
    server.add("/news/b", page('<img src="/pictures/one.png">', title="=1+1\x1b[2J"))
    server.add("/pictures/one.png", image(1))
    server.add("/100%25_a.pdf", b"x" * 5000)
    server.add("/robots.txt", "User-agent: *\nDisallow: /secret", type="text/plain")
    desk.crawl("scope: {block: [{contains: /no/}]}")
    return desk


def test_the_reports_agree_with_the_site_and_with_each_other(crawled, server):
    urls = dict(zip(crawled.paths(rows := crawled.report("urls")), rows, strict=True))
    assert {path: row["outcome"] for path, row in urls.items() if row["outcome"] != "captured"} == {
        "/no/x": "blocked",
        "/secret": "robots",
        server.url("/", host="other.test"): "out-of-scope",
    }
    assert (urls["/no/x"]["rule"], urls["/no/x"]["level"]) == ("block: contains /no/", "collection")
    assert (urls["/news/b"]["parent"], urls["/news/b"]["depth"]) == (server.url("/news/"), 2)
    assert "/robots.txt" not in urls
    held = [row for row in rows if row["outcome"] == "captured"]
    expected = len(held), sum(row["bytes"] for row in held)
    for name in "seeds", "hosts", "types":
        listed = crawled.report(name)
        assert (sum(row["documents"] for row in listed), sum(row["bytes"] for row in listed)) == expected, name
    (summary,) = crawled.report("summary")
    assert (summary["objects"], summary["bytes"]) == expected
    assert (summary["pages"], summary["seed_outcomes"], summary["state"]) == (6, {"complete": 1}, "finished")
    assert [(row["host"], row["blocked"], row["robots"], row["out_of_scope"]) for row in crawled.report("hosts")] == [
        ("www.site.test", 1, 1, 0),
        ("other.test", 0, 0, 1),
    ]


def test_filters_and_paging(crawled, server):
    def found(*options, name="urls", column="url"):
        return sorted(crawled.paths(crawled.report(name, *options), column))

    assert found("--text", "NEWS/2") == ["/news/2020/a"]
    assert found("--text", "%") == found("--text", "_") == found("--kind", "file", "--status", 200) == ["/100%25_a.pdf"]
    assert found("--outcome", "Out of scope") == found("--host", "HTTPS://Other.test/x") != []
    assert found("--rule", "robots.txt") == ["/secret"]
    assert found("--kind", "robots") == ["/robots.txt"]
    assert found("--page", server.url("/news/"), name="links") == ["/news/2020/a", "/news/b"]
    assert found("--url", server.url("/lost"), name="links", column="page") == ["/"]
    assert found("--status", 404, name="links") == ["/lost"]
    assert found("--seed", server.url("").removeprefix("https://")) == found()
    with opening_crawl(crawled.collection) as opened:
        for report in LISTINGS.values():
            everything = list(report.rows(opened))
            pages = (report.rows(opened, window=Window(start, 3)) for start in range(0, len(everything) + 3, 3))
            assert [row for each in pages for row in each] == everything, report.name
        assert count_urls(opened, Filter(outcome="captured")) == len(found("--outcome", "captured"))
        assert count_urls(opened, Filter(text="news")) is None


def test_filters_take_urls_as_an_address_bar_shows_them(desk, server):
    odd = ["/caf%C3%A9%20menu", "/tea,standard", "/web/https://a.test/", "https://xn--bcher-kva.test/"]
    desk.pages({"/": odd})
    desk.crawl("scope: {max_depth: 0}")
    menu, tea, nested, books = odd
    other_scheme = server.url("/Café menu#top").replace("https:", "http:")
    for option, typed, found in [
        ("--text", "CAFÉ", menu),
        ("--text", "cafe\u0301 m", menu),
        ("--text", other_scheme, menu),
        ("--text", "Büch", books),
        ("--text", "http://bücher.test/#top", books),
        ("--url", other_scheme.replace("/C", "/c"), menu),
        ("--url", server.url(tea), tea),
        ("--url", server.url(nested), nested),
        ("--type", "Text/HTML", "/"),
    ]:
        assert [url for url in desk.paths(desk.report("urls", option, typed)) if url != "/favicon.ico"] == [found]
    for typed in "bücher", "http://bücher.test:80/a#top":
        assert [row["host"] for row in desk.report("hosts", "--text", typed)] == ["xn--bcher-kva.test"]


def test_every_report_comes_in_every_format_and_site_text_stays_text(crawled):
    for name, report in LISTINGS.items():
        outputs = {
            format: crawled.command("report", crawled.collection, name, "--format", format).stdout
            for format in ("table", "csv", "json")
        }
        assert json.loads(outputs["json"]) == crawled.report(name)
        header, *rows = csv.reader(io.StringIO(outputs["csv"]))
        assert (tuple(header), len(rows)) == (report.columns, len(crawled.report(name)))
        assert not any(cell.startswith("=") for row in rows for cell in row)
        assert outputs["table"] and "\x1b" not in outputs["table"]


def test_mistakes_name_their_fix(crawled):
    for arguments, message in [
        (["seed"], "Choose from: summary"),
        (["urls", "--outcome", "lost"], "captured, truncated"),
        (["types", "--host", "a.test"], "no filter by host"),
        (["urls", "--seed", "https://a.test/"], "has no seed"),
        (["urls", "--url", "ftp://a"], "not an http"),
        (["urls", "--text", "\udcff"], "not UTF-8"),
        (["urls", "--levels", 2], "Only the tree"),
        (["diff"], "Say which page"),
        (["diff", "--url", "https://a.test/"], "has no text for"),
        (["--crawl", 7], "no crawl 7"),
    ]:
        with pytest.raises(UsageError, match=message):
            crawled.report(*arguments)


def test_each_branch_of_the_tree_counts_the_urls_that_start_with_its_path(crawled, server):
    urls = crawled.report("urls")
    nodes = crawled.report("tree", "--levels", 9)
    for node in nodes:
        inside = [row for row in urls if row["url"].startswith(node["path"])]
        inside = inside if node["branch"] else [row for row in inside if row["url"] == node["path"]]
        assert node["captured"] + node["skipped"] == len(inside) > 0
        assert node["bytes"] == sum(row["bytes"] for row in inside)
    by_path = dict(zip(crawled.paths(nodes, "path"), nodes, strict=True))
    assert [by_path[path]["state"] for path in ("/", "/news/", "/no/")] == ["mixed", "kept", "skipped"]
    assert by_path["/no/"]["rule"] == "block: contains /no/"
    queries = crawled.paths(crawled.report("tree", "--url", server.url("/find?")), "path")
    assert queries == ["/find?q=", "/find?q=a/b", "/find?q=c"]
    with opening_crawl(crawled.collection) as opened:
        level = list(tree.children(opened, server.url("/")))
        for place, node in enumerate(level):
            assert list(tree.children(opened, server.url("/"), after=node.path)) == level[place + 1 :]


def test_a_page_that_a_limit_left_incomplete_is_visible(desk, server):
    pictures = [server.add(f"/{number}.png", image(number)) for number in range(4)]
    server.add("/", page("".join(f'<img src="{url}">' for url in pictures)))
    desk.crawl("limits: {objects: 3}")
    assert [(row["url"], row["incomplete"]) for row in desk.report("urls", "--incomplete")] == [
        (server.url("/"), "limits.objects: 3")
    ]
    assert "INCOMPLETE: limits.objects: 3" in desk.command("report", desk.collection, "urls").stdout
    assert [(row["seed"], row["outcome"]) for row in desk.report("seeds")] == [(server.url("/"), "object-limit")]


def test_reports_answer_while_a_crawl_runs(desk, server):
    asked, answered = threading.Event(), threading.Event()

    async def slow(request):
        asked.set()
        await asyncio.to_thread(answered.wait, 60)
        return web.Response(text=page("late"), content_type="text/html")

    desk.pages({"/": [server.route("/slow", slow)]})
    crawl = threading.Thread(target=desk.crawl, args=("",))
    crawl.start()
    try:
        assert asked.wait(60)
        assert [row["state"] for row in desk.report("crawls")] == ["running"]
        assert desk.paths(desk.report("urls", "--outcome", "queued")) == ["/slow"]
        assert desk.paths(desk.rows("export", desk.collection)) == ["/"]
    finally:
        answered.set()
        crawl.join()
    assert desk.report("summary")[0]["queued"] == 0


def test_a_seed_with_a_fragment_can_be_tried_again(crawler, server):
    seed = server.url("/map#layer=1")
    crawler.run(seed, code=3)
    server.add("/map", "Mended")
    crawler.command("patch", crawler.collection, "--seed", seed, seed)
    assert crawler.seed_outcomes() == {seed: "complete"}
