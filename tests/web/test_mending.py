"""Getting on after something went wrong: every button leads somewhere, and says what came of it."""

import asyncio
import re
import sqlite3
import threading
from contextlib import closing

from aiohttp import web
from playwright.sync_api import expect

from fixtures import content
from tests.web import council
from tests.web.steps import expect_state, follow, pages_shown, press, table


class Outage:
    """Pages that answer 500, then hang, and at last work."""

    def __init__(self, server, urls):
        self.phase, self.is_awaited = "failing", threading.Event()
        for url in urls:
            server.route(url, self._answer)

    async def _answer(self, request):
        if self.phase == "hanging":
            self.is_awaited.set()
            await asyncio.sleep(600)
        if self.phase == "failing":
            return web.Response(status=500, text="Out of order")
        return web.Response(text=content.page(content.words(request.path)), content_type="text/html")


def test_retrying_stopping_and_resuming_an_earlier_crawl(page, served, server):
    seed, *broken = (server.url(f"/{name}", scheme="http") for name in ("", "a", "b", "c"))
    server.add(seed, content.page(content.anchors(*broken)))
    server.add(f"{seed}favicon.ico", content.image(1), type="image/png")
    outage = Outage(server, broken)
    (profile := served.folder / "site.yml").write_text(text := council.profile(server, seed))
    served.command("run", "site.yml")
    profile.write_text(text.replace("scope:\n", "scope:\n  max_depth: 0\n"))
    served.command("run", "site.yml")
    profile.write_text(text)
    home = served.home("site")

    page.goto(f"{home}?crawl=1")
    expect(page.locator(".reasons li", has_text="HTTP 500")).to_contain_text(re.compile(r"3\s*error page"))
    expect(page.locator("#gaps")).not_to_contain_text("browsercrawl patch")
    outage.phase = "hanging"
    press(page, "Retry")
    assert outage.is_awaited.wait(60)
    expect_state(page, "patching", "Crawl 1")
    page.goto(home)
    expect_state(page, "finished", "Crawl 2")
    follow(page, "Crawl 1 is at work")
    press(page, "Stop")
    expect_state(page, "interrupted", "Crawl 1")
    resume = page.locator("form", has_text="Resume the patch").get_attribute("action")
    left_open = page.context.new_page()
    left_open.route("**/live.js", lambda route: route.abort())  # as in a background tab, it does not renew itself
    left_open.goto(page.url)

    outage.phase = "working"
    press(page, "Resume the patch")
    expect(page.locator("#status .badge")).to_have_text(["finished", "1 seed: complete"])
    expect(page.locator("#gaps")).to_contain_text("None is known")
    expect(page.locator("#gaps")).not_to_contain_text("has not been checked in replay")
    page.goto(f"{home}types?crawl=1")
    assert {row["Type"]: row["Documents"] for row in table(page)} == {"text/html": "4", "image/png": "1"}

    press(left_open, "Resume the patch")
    expect(left_open.locator("main")).to_contain_text("nothing to resume")
    status, _, said = served.post(served.origin + resume.replace("number=1", "number=2"))
    assert (status, "nothing to resume" in said) == (409, True)
    page.goto(f"{home}crawls")
    assert [row["State"] for row in table(page)] == ["finished", "finished"]

    # As when a terminal resumes the crawl, which does not verify it again.
    with closing(sqlite3.connect(served.folder / "crawls/site/ledger.sqlite")) as ledger, ledger:
        ledger.execute("update verifications set last_capture_id = 1")
        ledger.execute("insert into findings values (1, 1, 1, 'crawl', 'gap', 'GET', ?, 'HTTP 500', 0)", broken[:1])
    page.goto(f"{home}?crawl=1")
    expect(page.locator("#gaps")).not_to_contain_text("Verification found")
    expect(page.locator("#gaps")).to_contain_text("has not been checked in replay")
    follow(page, "Verification")
    expect(page.get_by_role("heading", level=2)).to_contain_text("Out of date")


def test_from_a_mistyped_seed_to_a_wider_scope(page, served, server):
    def at(path):
        return server.url(path, scheme="http")

    server.add(at("/news/"), content.page(content.anchors("/press/")))
    server.add(at("/press/"), content.page(content.anchors("/press/one")))
    server.add(at("/press/one"), content.page("One"))
    server.add(at("/sitemap.xml"), status=500)
    (profile := served.folder / "site.yml").write_text(text := council.profile(server, at("/nwes/")))
    page.goto(served.home("site"))
    press(page, "Start crawl")
    press(page, "Try again")
    expect(page.locator("#ending")).to_contain_text("Tried again, but crawl 1 still has 1 failed seed")

    profile.write_text(text.replace("nwes", "news"))
    press(page, "Try again")
    expect(page.locator("#status .badge")).to_have_text(["finished", "1 seed: complete"])
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("button", name="Continue")).to_have_count(0)

    server.add(at("/sitemap.xml"), "<urlset/>")
    page.locator("tr", has_text="sitemap.xml").get_by_role("button", name="Retry").click()
    expect(page.locator("main")).not_to_contain_text("sitemaps that could not be read")
    expect_state(page, "finished", "Crawl 1")

    follow(page, "Scope")
    follow(page, "Tree")
    follow(page, f"Include {at('/press/')}")
    press(page, "Save")
    press(page, "Continue")
    expect_state(page, "finished", "Crawl 1")
    assert server.hits(at("/press/one"))
    expect(page.get_by_role("button", name="Continue")).to_have_count(0)
    expect(pages_shown(page)).not_to_have_text("1")


def test_a_patch_that_gets_all_that_a_limit_refused_ends_the_limit(page, served, server):
    seed = server.url("/", scheme="http")
    server.add(seed, content.page('<img src="/a.png">'))
    server.add(f"{seed}a.png", status=500)
    text = council.profile(server, seed, "limits: {objects: 2}").replace("scope:\n", "scope:\n  sitemaps: false\n")
    (profile := served.folder / "site.yml").write_text(text)
    served.command("run", "site.yml")
    page.goto(served.home("site"))
    expect_state(page, "limited", "Crawl 1")
    server.add(f"{seed}a.png", content.image(1))
    profile.write_text(text.replace("objects: 2", "objects: 20"))
    served.command("patch", "crawls/site", f"{seed}a.png", f"{seed}favicon.ico")
    expect(page.locator("#status .badge")).to_have_text(["finished", "1 seed: complete"])


def test_mistakes_are_shown_where_they_can_be_mended(page, served):
    page.goto(served.url)
    field = page.get_by_label("Address to start from")
    field.fill("ftp://site.test/")
    press(page, "Create profile")
    expect(page.get_by_role("alert")).to_contain_text("Cannot start from that")
    expect(field).to_have_value("ftp://site.test/")
    field.fill("site.test")
    press(page, "Create profile")

    follow(page, "Scope")
    comments = "# It's a comment\n" * 14
    for quote in "'\"":
        typed = f"seeds: site.test\nscope:\n  block:\n    - {quote}/a{quote}\n    - {quote}/b\n{comments}"
        page.get_by_label("Profile", exact=True).fill(f"{typed}name: {quote}x{quote}\n")
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("Line 5: not valid YAML: a quote is opened")
