"""A site whose addresses have several answers each is crawled twice. Each request in replay must get its own."""

import json
import zipfile
from types import SimpleNamespace

import pytest
from aiohttp import web
from playwright.sync_api import expect

from fixtures.content import anchors, image, page, words
from fixtures.server import Server
from tests.crawling import Crawler
from tests.replaying import confined_page, fetched, pywb_on, replaywebpage_on

TOKEN = "9f3kT2x8qLm47Zp0aW5vB1nC"
HELD, UNHELD = "7c9e6679-7425-40de-944b-e07fc1f90ae7", "16fd2706-8baf-433b-82eb-8c7fada847da"
FRONT = f"""<p id="out"></p><script>
const items = ["{HELD}", "{UNHELD}"];
const ask = (path, options) => fetch(path, options).then(answer => answer.ok ? answer.text() : answer.status);
const search = facet =>
  ask("/search?request=" + crypto.randomUUID(), {{method: "POST", body: JSON.stringify({{facet}})}});
const view = state => ask("/view?digest=" + crypto.randomUUID(), {{headers: {{"X-State": state}}}});
(async () => {{
  const answers = [await ask("/state.json"), await ask("/visit", {{headers: {{"HX-Request": "true"}}}})];
  for (const facet of ["arts", "nature"]) answers.push(await search(facet));
  for (const body of ["[1]", "[2]"]) answers.push(await ask("/rows", {{method: "POST", body}}));
  for (const path of ["/Red.txt", "/RED.txt", "/item?id=" + items[0], "/layout?width=" + innerWidth, "/closed"])
    answers.push(await ask(path));
  answers.push(await view("front"));
  out.textContent = answers.join(" ");
}})();
</script>"""
SIGNED_IN = f"""<main id="app">Please sign in</main><script>
const login = JSON.parse(localStorage.login ?? "null");
if (login) fetch("/rota", {{headers: {{Authorization: "Bearer " + login.token}}}}).then(answer => answer.text())
  .then(text => app.innerHTML = `<h1 onclick="alert(1)" title="${{login.token}}">${{text}}</h1>{words("rota")}`);
</script>"""


def add_museum(server, state):
    async def visit(request):
        text = "fragment" if "HX-Request" in request.headers else page("<h1>Whole page</h1>")
        return web.Response(text=text, content_type="text/html", headers={"Vary": "HX-Request"})

    async def search(request):
        return web.Response(text=(await request.json())["facet"])

    async def echo(request):
        return web.Response(text=await request.text())

    async def view(request):
        return web.Response(text=f"from {request.headers.get('X-State')}", headers={"Vary": "X-State"})

    async def rota(request):
        return web.Response(text="Rota") if TOKEN in request.headers.get("Authorization", "") else web.HTTPForbidden()

    gone = server.add("/Lead.png", "gone", status=404)
    server.add("/", page(f'{FRONT}<img src="/lead.png">{anchors("/visit", "/old")}'))
    server.add("/old", page(f'<img src="{gone}">'))
    server.add("/lead.png", image("lead"))
    server.add("/state.json", state)
    for path, text in ("/Red.txt", "pale"), ("/RED.txt", "deep"), (f"/item?id={HELD}", "vase"):
        server.add(path, text)
    server.add("/layout?width=1280", "wide")
    server.add("/closed", "closed", status=403)
    server.route("/visit", visit)
    server.route("/search", search, below=True)
    server.route("/view", view, below=True)
    server.route("/rows", echo)
    server.add(server.url("/", "app.other.test"), page(SIGNED_IN))
    server.route(server.url("/rota", "app.other.test"), rota)


@pytest.fixture(scope="module")
def museum(tmp_path_factory, browser_name):
    """With `browser_name`, pytest keeps the tests that need no browser with the rest, and crawls once."""
    folder = tmp_path_factory.mktemp("museum")
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(server.authority_file))
        crawler, app = Crawler(server, folder), server.url("/", "app.other.test")
        stored = [{"name": "login", "value": json.dumps({"token": TOKEN, "role": "editor"})}]
        (folder / "state.json").write_text(
            json.dumps({"cookies": [], "origins": [{"origin": app[:-1], "localStorage": stored}]})
        )
        add_museum(server, "first")
        crawler.run(server.url(), browser={"explore": False})
        add_museum(server, "second")
        crawler.run(server.url(), {"url": app, "auth": {"state": "state.json"}}, browser={"explore": False})
    crawler.command("export", crawler.collection, "--to", folder / "second.wacz")
    with pywb_on(crawler.collection) as prefix:
        yield SimpleNamespace(crawler=crawler, prefix=prefix, url=server.url, app=app, wacz=folder / "second.wacz")


@pytest.fixture(scope="module")
def tab(browser, museum):
    with confined_page(browser, museum.prefix) as opened:
        opened.set_viewport_size({"width": 1000, "height": 700})
        yield opened


def shown(tab, address):
    tab.goto(address)
    return tab.frame_locator("#replay_iframe")


@pytest.mark.parametrize("crawl", [1, 2])
def test_each_request_gets_the_answer_that_its_own_crawl_got(museum, tab, crawl):
    ((moment,),) = museum.crawler.query("select max(captured_at) from captures where crawl_id = ?", crawl)
    stamp = "2000" if crawl == 1 else "".join(filter(str.isdigit, moment))[:14]
    frame = shown(tab, f"{museum.prefix}{stamp}/{museum.url()}")
    answers = f"{['first', 'second'][crawl - 1]} fragment arts nature [1] [2] pale deep vase wide 403 from front"
    expect(frame.locator("#out")).to_have_text(answers, timeout=60_000)
    expect(frame.locator("img")).to_have_js_property("naturalWidth", 8)
    frame.locator("a").first.click()
    expect(frame.locator("h1")).to_have_text("Whole page", timeout=60_000)


def test_what_was_never_asked_gets_no_answer_but_its_own(museum, tab):
    frame = shown(tab, museum.prefix + museum.url())
    expect(frame.locator("#out")).to_contain_text("403", timeout=60_000)
    asking = f"""async () => [
        (await fetch("/search?request=" + crypto.randomUUID(), {{method: "POST", body: '{{"facet": "s"}}'}})).status,
        (await fetch("/item?id={UNHELD}")).status, await view("elsewhere")]"""
    assert frame.locator("body").evaluate(asking) == [404, 404, 404]


def test_other_tools_get_the_page_and_the_good_picture(museum):
    for stamp in "2000", "2999":
        assert b"Whole page" in fetched(f"{museum.prefix}{stamp}id_/{museum.url('/visit')}")
        assert fetched(f"{museum.prefix}{stamp}id_/{museum.url('/lead.png')}") == image("lead")
    with zipfile.ZipFile(museum.wacz) as package:
        entries = [
            json.loads(line.split(" ", 2)[2]) for line in package.read("indexes/index.cdx").decode().splitlines()
        ]
    assert {entry["status"] for entry in entries if entry["url"].lower().endswith("/lead.png")} == {"200"}
    ((whole,),) = museum.crawler.query(
        "select distinct digest from captures join urls on urls.id = url_id where url = ? and kind = 'page'",
        museum.url("/visit"),
    )
    own = (entry for entry in entries if not entry["filename"].startswith("originals-"))
    assert {entry["digest"] for entry in own if entry["url"] == museum.url("/visit")} == {whole}


def test_a_signed_in_page_replays_without_its_secret_and_links_to_its_still_copy(museum, tab):
    frame = shown(tab, museum.prefix + museum.app)
    expect(frame.locator("h1")).to_have_text("Rota", timeout=60_000)
    tab.get_by_role("link", name="Still copy").click()
    tab.wait_for_url(lambda address: "urn:dom:" in address)
    expect(frame.locator("h1")).to_have_text("Rota", timeout=60_000)

    records = museum.crawler.records()
    assert not [record.url for record in records if TOKEN in f"{record.warc_headers} {record.headers} {record.body}"]
    stills = {record.url: record.body for record in records if record.url.startswith("urn:dom:")}
    assert set(stills) == {f"urn:dom:{museum.url()}", f"urn:dom:{museum.app}"}
    assert not any(b"<script" in body or b"onclick" in body for body in stills.values())


def test_replaywebpage_shows_the_signed_in_page_and_its_still_copy(browser, museum):
    with replaywebpage_on(museum.wacz) as address, confined_page(browser, address("")) as tab:
        for url in museum.app, f"urn:dom:{museum.app}":
            tab.goto("about:blank")
            tab.goto(address(url))
            expect(tab.frame_locator("wr-coll-replay iframe").locator("h1")).to_have_text("Rota", timeout=60_000)


def test_verify_finds_nothing_amiss(museum):
    assert museum.crawler.rows("verify", museum.crawler.collection) == []
