"""The archive holds what the server sent."""

import gzip

from aiohttp import web

from fixtures.content import anchors, image, page
from tests.crawling import SCRIPT, add_site


def test_bodies_redirects_and_posts_are_stored_as_they_travelled(crawler, server):
    async def echo(request):
        return web.Response(body=b"you said " + await request.read())

    packed = gzip.compress(b"for (const body of ['a', 'b']) fetch('/echo', {method: 'POST', body})")
    russian = "<title>Архив</title>".encode("koi8-r")
    script = server.add("/app.js", packed, headers={"Content-Encoding": "gzip"})
    old = server.add("/old%2fname?b=1&a=2", russian, type="text/html; charset=koi8-r")
    hops = server.redirect("/first", "/second", 301), server.redirect("/second", old, 307)
    server.route("/echo", echo)
    server.add("/", page(f'<script src="{script}"></script>{anchors(hops[0])}'))
    crawler.run()

    assert [record.body for record in crawler.answers(script)] == [packed]
    assert [record.body for record in crawler.answers(old)] == [russian]
    assert [crawler.answers(hop)[0].status for hop in hops] == [301, 307]
    assert {record.body for record in crawler.answers(server.url("/echo"))} == {b"you said a", b"you said b"}
    assert {record.url for record in crawler.records()} - {"", f"urn:view:{server.url()}"} == {
        hit.url for hit in server.log
    }
    assert crawler.answers(script)[0].warc_headers["WARC-IP-Address"] == "127.0.0.1"
    assert all(
        "Chrome/" in hit.headers["User-Agent"] and "browsercrawl/" in hit.headers["User-Agent"] for hit in server.log
    )
    crawler.assert_ledger_matches_archive()


def test_a_shared_script_is_fetched_once_for_all_tabs_and_seeds(crawler, server):
    script = server.add("/shared.js", "1", headers={"Cache-Control": "no-store"}, delay=0.3)
    seeds = [server.add(f"/{name}/", page(f'<script src="{script}"></script>')) for name in "abc"]
    crawler.run(*seeds)
    assert len(server.hits(script)) == 1
    charged = crawler.query("select objects from usage where meter = 'seed'")
    assert charged == [(3,)] * 3  # the page, the script and the site's icon


def test_a_ranged_file_is_fetched_once_and_stored_whole(crawler, server):
    content = image("large", 1500)
    data = server.add("/tiles.bin", content)
    proof = server.add(f"/saw-{content[2_000_000]}.png", image(1))
    server.add(
        "/",
        page("""<script>fetch('/tiles.bin', {headers: {Range: 'bytes=2000000-2000009'}})
        .then(answer => answer.bytes()).then(bytes => new Image().src = `/saw-${bytes[0]}.png`)</script>"""),
    )
    crawler.run()
    assert [(record.status, record.body == content) for record in crawler.answers(data)] == [(200, True)]
    assert len(server.hits(data)) == len(server.hits(proof)) == 1


def test_pages_with_and_without_a_browser_archive_the_same_urls(crawler, server):
    styles = "@import 'more.css'; p { background: url(p.png) } @font-face { font-family: f; src: url(f.woff2) }"
    markup = """<link rel=stylesheet href=main.css><link rel=icon href=icon.png><p style="background: url(inline.png)">
        <picture><source srcset="wide.png 2x" media="(min-width: 9000px)"><img src=plain.png></picture>
        <svg><image href=drawn.png /></svg><input type=image src=button.png><table background=table.png></table>"""
    for folder, script in ("static", ""), ("rendered", SCRIPT):
        server.add(f"/{folder}/", page(markup + script))
        server.add(f"/{folder}/main.css", styles)
        server.add(f"/{folder}/more.css", "body { background: url(body.png) }")
    server.add("/", page(anchors("/static/", "/rendered/")))  # a seed's own page gets a browser, for its screenshot
    crawler.run()

    def names(folder):
        return {record.url.partition(folder)[2] for record in crawler.records() if folder in record.url}

    assert sorted(crawler.query("select rendered from pages")) == [(0,), (1,), (1,)]
    assert names("/static/") == names("/rendered/") >= {"body.png", "wide.png", "f.woff2", "table.png"}


def test_a_second_crawl_stores_only_what_changed(crawler, server):
    pages, pictures = add_site(server, 4)
    crawler.run()
    server.add(pages[2], page("News"))
    crawler.run()
    assert [record.type for record in crawler.answers(pages[2])] == ["response", "response"]
    assert sorted(record.type for record in crawler.answers(pictures[1])) == ["response", "revisit"]


def test_several_worker_processes_archive_the_same_site(crawler, server):
    pages, pictures = add_site(server, 8, script=True, picture_side=1100)
    crawler.run(browser={"tabs": 2, "processes": 2}, limits={"bytes": "1GB"})
    assert crawler.archived() == {*pages, *pictures}
    assert all(len(server.hits(url)) == 1 for url in pages + pictures)


def test_cookies_follow_the_seed_from_scripts_to_files(crawler, server):
    report = server.add("/report.pdf", b"%PDF-1.4")
    inner = server.add("/inner", page(f"<img src=/inner.png>{SCRIPT}"))
    body = page(f"<script>document.cookie = 'script=1'</script>{anchors(report, inner)}")
    server.add("/", body, headers={"Set-Cookie": "server=1"})
    crawler.run()
    for url in report, inner, "/inner.png":
        assert sorted(server.hits(url)[0].headers["Cookie"].split("; ")) == ["script=1", "server=1"]


def test_a_page_whose_url_the_browser_spells_differently_is_rendered(crawler, server):
    odd = server.add("/a|b^c[d]?e=|", page("<script>new Image().src = '/' + 'made.png'</script>"))
    server.add(odd.replace("^", "%5E"), page("<script>new Image().src = '/' + 'made.png'</script>"))
    crawler.run(odd)
    assert len(server.hits("/made.png")) == sum("/a" in hit.url for hit in server.log) == 1
