"""A real crawl goes where the rules say, and says why it went no further."""

import gzip

from aiohttp import web

from fixtures.content import anchors, page, words
from tests.crawling import SCRIPT, add_site


def requested(server):
    return {hit.url for hit in server.log}


def test_blocks_reach_links_embeds_and_redirect_hops(crawler, server):
    refused = [server.url(path, "ads.other.test") for path in ("/page", "/pixel.png", "/hop", "/hop.png")]
    server.redirect("/go", refused[2])
    server.redirect("/go.png", refused[3])
    server.add("/", page(f'<img src="{refused[1]}"><img src=/go.png>{anchors(refused[0], "/go")}{SCRIPT}'))
    crawler.run(scope={"block_hosts": ["other.test"]})
    assert not requested(server) & set(refused)
    assert [crawler.outcomes()[url] for url in refused] == ["blocked"] * 4


def test_depth_is_the_shortest_path_whichever_is_found_first(crawler, server):
    for path, onward in {"/": ["/a", "/late"], "/a": ["/b"], "/b": ["/c"], "/c": ["/d"], "/d": ["/e"]}.items():
        server.add(path, page(anchors(*onward)))
    server.add("/late", page(anchors("/c")), delay=2)
    crawler.run(scope={"max_depth": 3})
    assert [len(server.hits(path)) for path in ("/c", "/d", "/e")] == [1, 1, 0]


def test_robots_and_its_nested_sitemaps(crawler, server):
    listed = server.add("/orphan", page("Alone"))
    server.add("/robots.txt", f"User-agent: *\nDisallow: /private\nSitemap: {server.url('/index.xml')}")
    server.add("/index.xml", f"<sitemapindex><sitemap><loc>{server.url('/a.xml.gz')}</loc></sitemap></sitemapindex>")
    server.add("/a.xml.gz", gzip.compress(f"<urlset><url><loc>{listed}</loc></url></urlset>".encode()))
    server.add("/", page(f"<img src=/private.png>{anchors('/private')}"))
    crawler.run()
    assert (crawler.outcomes()[listed], crawler.outcomes()[server.url("/private")]) == ("captured", "robots")
    assert server.hits("/private.png") and not server.hits("/private")

    crawler.run(politeness={"robots_for_embeds": True})
    assert crawler.outcomes()[server.url("/private.png")] == "robots"


def test_sitemaps_are_read_only_as_their_entries_are_needed(crawler, server):
    def sitemap(number, size):
        return server.add(f"/map{number}.txt", "\n".join(server.url(f"/{number}-{entry}") for entry in range(size)))

    maps = [sitemap(0, 10_100), sitemap(1, 2), sitemap(2, 2)]
    server.add("/robots.txt", "".join(f"Sitemap: {url}\n" for url in maps))
    server.add("/", page("Home"))
    for entry in range(10):  # after entries that hold nothing, the other sitemaps would rightly come first
        server.add(f"/0-{entry}", page(words(entry)))
    crawler.run(limits={"objects": 6})
    assert [len(server.hits(url)) for url in maps] == [1, 0, 0]
    crawler.run(scope={"block": [{"contains": "/0-"}], "sitemaps": False}, flags=["--continue"])
    assert not server.hits(maps[2])
    crawler.run(scope={"block": [{"contains": "/0-"}]}, flags=["--continue"])
    assert server.hits("/2-1")


def test_a_sitemap_that_nests_without_end_is_refused(crawler, server):
    async def index(request):
        return web.Response(text=f"<sitemapindex><sitemap><loc>{request.url}x</loc></sitemap></sitemapindex>")

    server.route("/sitemap.xml", index, below=True)
    server.add("/", page("Home"))
    crawler.run()
    assert crawler.query("select reason from judgements where outcome = 'failed'") == [("sitemaps-too-deep",)]
    assert [row["reason"] for row in crawler.rows("report", crawler.collection, "gaps")] == ["sitemaps-too-deep"]


def test_each_seed_gets_its_outcome(crawler, server):
    away = server.add(server.url("/", "other.test"), page(anchors("/deeper")))
    inside = server.add(server.url("/new/", "dept.site.test"), page(anchors("/new/a", "/elsewhere")))
    server.add(server.url("/robots.txt", "closed.site.test"), status=500)
    seeds = {
        server.redirect("/away/", away): "redirected",
        server.redirect("/moved/", inside): "complete",
        server.url("/missing/"): "failed",
        server.url("/", "closed.site.test"): "robots",
        server.url("/banned/"): "blocked",
        server.redirect("/loop/", server.redirect("/loop/back", "/loop/")): "failed",
    }
    crawler.run(*seeds, scope={"block": [{"contains": "banned"}]}, code=3)
    assert crawler.seed_outcomes() == seeds
    assert f"{inside}a" in requested(server)
    assert not requested(server) & {f"{away}deeper", inside.replace("new/", "elsewhere")}


def test_a_seed_without_a_scheme_falls_back_to_http(crawler, server):
    home = server.add(server.url("/", scheme="http"), page("Plain"))
    crawler.run(home.removeprefix("http://"))
    assert crawler.archived() == {home}


def test_a_circle_of_redirects_that_sets_a_cookie_is_followed(crawler, server):
    async def home(request):
        if "seen" in request.cookies:
            return web.Response(text=page("Welcome"), content_type="text/html")
        return web.Response(status=302, headers={"Location": "/check"})

    server.route("/", home)
    server.add("/check", status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    crawler.run()
    assert crawler.archived() == {server.url()}


def test_an_edited_profile_judges_stored_links_again(crawler, server):
    server.add("/news/", page(anchors("/news/a", "/news/b", "/press/")))
    server.add("/press/", page(anchors("/press/deeper")))
    added = server.add("/added/", page("New seed"))
    crawler.run(server.url("/news/"), limits={"pages": 1})
    scope = {"expand": [{"contains": "/press/"}], "block": [{"contains": "/b"}]}
    crawler.run(server.url("/news/"), added, scope=scope, flags=["--continue"])
    paths = "/news/", "/news/a", "/news/b", "/press/deeper", "/added/"
    assert [len(server.hits(path)) for path in paths] == [1, 1, 0, 1, 1]


def test_an_edited_profile_reaches_half_done_pages_blocked_embeds_and_returning_seeds(crawler, server):
    pages, pictures = add_site(server, 4, picture_side=100)
    other, other_pictures = add_site(server, 3, host="b.site.test", picture_side=100)
    crawler.run(pages[0], other[0], limits={"bytes": "15kB"}, scope={"block": [{"contains": pictures[0]}]})
    asked = len(server.hits(pictures[1]))
    crawler.run(pages[0], scope={"block": [{"contains": "/p1"}, {"contains": "/1.png"}]}, flags=["--continue"])
    assert (crawler.outcomes()[pictures[0]], len(server.hits(pictures[1]))) == ("captured", asked)
    crawler.run(pages[0], other[0], flags=["--continue"])
    assert crawler.archived() >= {*other, *other_pictures}


def test_redirects_keep_routes_and_the_links_of_a_page_that_moves_on(crawler, server):
    server.redirect("/app", "/app/")
    server.add("/app/", page("<script>new Image().src = location.hash.slice(1) + '.png'</script>"))
    server.add("/old/", page(f'<meta http-equiv=refresh content="0;url=/new/">{anchors("/new/orphan")}'))
    server.add("/new/", page("Moved here"))
    nowhere = server.redirect("/nowhere/", "mailto:someone@site.test")
    crawler.run(server.url("/app#/inbox"), server.url("/old/"), nowhere, code=3)
    assert server.hits("/inbox.png") and server.hits("/new/orphan")
    assert crawler.seed_outcomes()[nowhere] == "failed"


def test_only_pages_that_will_be_processed_are_rendered(crawler, server):
    server.add("/", page(f"<img src=/home.png>{anchors('/item')}{SCRIPT}"))
    item = server.add("/item", page("<p id=p></p><script>p.textContent = 'Made by script'</script>"))
    crawler.run(browser={"render": "processed"}, process={"patterns": "/item"})
    assert [(row["url"], row["text"]) for row in crawler.rows("export", crawler.collection)] == [
        (item, "Made by script")
    ]
    assert not server.hits("/home.png")


def test_a_sitemap_or_a_feed_as_the_seed_leads_to_its_pages_anywhere_on_its_host(crawler, server):
    def site(host, path, content, type):
        pages = [server.add(server.url(each, host), page(words((host, each)))) for each in ("/news/a", "/b")]
        return server.add(server.url(f"/files/{path}", host), content(*pages), type=type), pages

    def index(*pages):
        urls = "".join(f"<url><loc>{url}</loc></url>" for url in pages)
        packed = server.add(server.url("/1.xml.gz", "a.site.test"), gzip.compress(f"<urlset>{urls}</urlset>".encode()))
        return f"<sitemapindex><sitemap><loc>{packed}</loc></sitemap></sitemapindex>"

    def feed(*pages):
        items = "".join(f"<item><link>{url}</link></item>" for url in pages)
        return f"<rss version='2.0'><channel>{items}</channel></rss>"

    lists = [
        site("a.site.test", "index.xml", index, "application/xml"),
        site("b.site.test", "feed", feed, "application/rss+xml"),
        site("c.site.test", "urls.txt", lambda *pages: "\n".join(pages), "text/plain"),
    ]
    notes, unlisted = site("d.site.test", "notes.txt", lambda *pages: "See\n" + "\n".join(pages), "text/plain")
    crawler.run(*(seed for seed, _ in lists), notes, scope={"max_depth": 1})
    assert {url for _, pages in lists for url in pages} <= crawler.archived()
    assert crawler.archived().isdisjoint(unlisted)
    assert crawler.rows("preview", crawler.profile, "--urls") == []


def test_a_section_of_the_menu_that_robots_closes_has_a_row_in_gaps(crawler, server):
    server.add("/robots.txt", "User-agent: *\nDisallow: /tickets\nDisallow: /tmp")
    for name in "", "a", "b", "c":
        server.add(
            f"/{name}", page(words(name) + anchors("/a", "/b", "/c", "/tickets", f"/tickets/{name}1", f"/tmp/{name}1"))
        )
    crawler.run()
    menu, *others = crawler.rows("report", crawler.collection, "gaps")
    assert (menu["reason"], menu["example"], menu["count"]) == ("robots", server.url("/tickets"), 5)
    assert "menu" in menu["detail"]
    assert "permission" in menu["fix"]
    assert sum(row["count"] for row in others) == 4
