"""A real crawl archives what a visitor could reach, and changes nothing on the way."""

from aiohttp import web

from fixtures.content import anchors, image, page, words
from tests.browser.stage import anything, document
from tests.browser.test_scrolling import CASES
from tests.browser.test_settling import LATE
from tests.crawling import Crawler


def test_what_scrolling_and_controls_reveal_is_archived(crawler, server):
    pictures = [server.add(f"/{name}.png", image(name)) for name in ("timed", "far", "slide1", "slide2", "unused")]
    pages = [server.add(f"/{name}.html", page(name)) for name in ("row", "away", "moved")]
    rows = server.add("/rows", "{}")
    server.add("/jump", document("<script>location.replace('moved' + '.html')</script>"))
    body = """<button onclick="post('rows', {page: 2}).then(() => to('row'))">Gehiago</button>
        <i onclick="n < 2 && pic('slide' + ++n)">›</i> <b onclick="location = 'away' + '.html'">Joan</b>
        <div style=height:5000px></div><script>let n = 0; setTimeout(() => pic('timed'), 3000);
        onscroll = () => { if (scrollY > 4000) onscroll = null, pic('far') };
        make('style').sheet.insertRule('a:hover {background: url(unused' + '.png)}')</script>"""
    server.add("/", document(body + anchors("/jump")))
    crawler.run()
    assert {*pictures, *pages, rows} <= crawler.archived()
    assert [len(server.hits(url)) for url in [server.url(), *pages]] == [1] * 4


def test_exploring_sends_nothing_that_changes_the_site(crawler, server):
    body = """<button onclick="post('harm/1', {id: 1})">Saskira</button>
        <button onclick="fetch('harm/2', {method: 'DELETE'})">×</button>
        <button onclick="x = new XMLHttpRequest; x.open('POST', 'harm/3', false); x.send()">Bozkatu</button>
        <form action=harm/4 method=post><input name=a><button onclick=1>Next</button></form>
        <b onclick="location = 'harm/log' + 'out'">Irten</b> <b onclick="to('fine')">Ireki</b>"""
    server.add("/", document(body))
    fine = server.add("/fine.html", page("Fine"))
    crawler.run()
    assert not [hit.url for hit in server.log if "harm" in hit.url]
    assert fine in crawler.archived()


def test_a_user_script_runs_and_screenshots_are_archived(crawler, server, tmp_path):
    script = tmp_path / "behaviour.js"
    script.write_text("await fetch('/asked.json')")
    asked = server.add("/asked.json", "{}")
    server.add("/", page("No script of its own"))
    crawler.run(browser={"scripts": [str(script)], "screenshots": True})
    assert asked in crawler.archived()
    pictures = [record.body for record in crawler.records() if record.url == f"urn:view:{server.url()}"]
    assert [picture[:2] for picture in pictures] == [b"\xff\xd8"]


def test_a_manifest_yields_its_icons_under_any_name(crawler, server):
    icon = server.add("/icon.png", image("icon"))
    server.add("/config", '{"name": "Harbour", "icons": [{"src": "icon.png"}]}', type="application/json")
    server.add("/", page('<link rel="manifest" href="/config">'))
    crawler.run()
    assert icon in crawler.archived()


def test_a_page_is_opened_again_for_vanished_controls_without_being_fetched_again(crawler, server):
    details = [server.add(f"/{name}.json", "{}") for name in "abcde"]
    script = "for (const k of 'abcde') make('p', {textContent: k, onclick() { get(k); v.remove() }}, v)"
    server.add("/", document(f"<div id=v></div><script>{script}</script>"))
    crawler.run()
    assert set(details) <= crawler.archived()
    assert len(server.hits("/")) == 1


def test_a_distant_server_gives_the_same_archive_as_a_near_one(server, tmp_path):
    late = "sleeps", "image outside the document", "request with a time limit", "old-style request", "part of a file"
    feeds = "sentinel above a long footer", "ticker that looks for a flag", "chat that loads upwards"
    bodies = [f"<script>{LATE[name]}</script>" for name in late] + [CASES[name][0] for name in feeds]
    more = "get('part' + ++n).then(() => n < 5 ? pic('row' + n) : this.remove())"
    bodies.append(f'<button onclick="{more}">+</button><script>n = 0</script>')
    server.add("/slow", "{}")
    for number, body in enumerate(bodies):
        server.route(f"/{number}/", anything, below=True)
        server.add(f"/{number}/", document(body))
    server.add("/", page(anchors(*(f"/{number}/" for number in range(len(bodies))))))
    archives = []
    for server.latency, server.jitter in (0, 0), (0.2, 0.2):
        (folder := tmp_path / str(server.latency)).mkdir()
        crawler = Crawler(server, folder)
        crawler.run(scope={"traps": False}, browser={"tabs": 4})
        assert crawler.rows("report", crawler.collection, "summary")[0]["incomplete"] == 0
        archives.append(crawler.archived())
    assert archives[0] == archives[1]
    assert {server.url(path) for path in ("/0/late.png", "/6/story8.html", "/8/row4.png")} <= archives[0]


def test_a_script_and_a_style_sheet_that_were_replaced_during_the_crawl_are_fetched_again(server, tmp_path):
    crawler = Crawler.patched(server, tmp_path, "import browsercrawl.crawl.worker.reuse as it; it.SHORTEST_REUSE = -1")
    named = [server.add(f"/{name}{version}", "1") for name in ("data", "picture") for version in (1, 2)]

    async def changing(request):
        version = len(server.hits(request.path))
        kind, text = ("javascript", f"fetch('/data' + {version})")
        if request.path.endswith("css"):
            kind, text = "css", f".unused {{background: url(/picture{version})}}"
        return web.Response(text=text, content_type=f"text/{kind}", headers={"Cache-Control": "no-cache"})

    for path in "/app.js", "/app.css":
        server.route(path, changing)
    lasting = server.add("/lib.js", "1", type="text/javascript", headers={"Cache-Control": "max-age=9999"})
    logo = server.add("/logo.png", image(1), headers={"Cache-Control": "no-cache"})
    embeds = f'<script src="/app.js"></script><link rel=stylesheet href=/app.css><script src={lasting}></script>'
    for path in "/", "/later":
        server.add(path, page(f"{words(path)}{embeds}<img src={logo}>{anchors('/later')}"), type="text/html")
    crawler.run()
    assert crawler.archived() >= set(named)
    assert [len(server.hits(url)) for url in (lasting, logo)] == [1, 1]


def test_pages_are_opened_again_when_a_spot_check_shows_that_a_shared_control_was_passed_over_wrongly(crawler, server):
    notes = {n: server.add(f"/notes{n}.json", f'"{words(n)}"') for n in range(4, 12)}
    for n in range(12):
        script = f"get('notes{n}')" if n in notes else "0"
        # The button is the same on every page, so nothing but a spot check can tell that it differs.
        menu = "<header><button aria-expanded=false onclick=unfold()>Notes</button></header>"
        menu += f"<script>const unfold = () => {script}</script>"
        server.add(f"/{n}", document(f"{menu}<main>{words(n)}{anchors(f'/{n + 1}') if n < 11 else ''}</main>"))
    server.add("/robots.txt", "User-agent: town-archive\nDisallow: /11")
    crawler.run({"url": server.url("/0"), "scope": {"hosts": ["www.site.test"]}}, politeness={"name": "town-archive"})
    assert crawler.archived() & set(notes.values()) == {notes[n] for n in range(4, 11)}
    assert " town-archive/" in server.log[0].headers["User-Agent"]
    assert "crawl" not in server.log[0].headers["User-Agent"]
    [row] = crawler.rows("report", crawler.collection, "controls")
    figures = {name: row[name] for name in ("control", "label", "pages", "gestures", "finds", "passed_over")}
    assert figures == {
        "control": "click header > button",
        "label": "Notes",
        "pages": 11,
        "gestures": 11,
        "finds": 7,
        "passed_over": 0,
    }
