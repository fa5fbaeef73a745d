"""An archivist's round, in a real browser against real crawls."""

import asyncio
import re
import subprocess
import threading

from playwright.sync_api import expect

from fixtures import content
from tests.crawling import COMMAND, read_records
from tests.web import council
from tests.web.steps import expect_state, follow, pages_shown, press


def test_find_a_trap_block_it_and_crawl_again(page, served, server):
    profile = served.folder / "council.yml"
    profile.write_text(written := council.profile(server, council.install(server)))
    page.goto(served.url)
    follow(page, "council")
    press(page, "Start test crawl")
    expect_state(page, "finished", "Test crawl 1")
    before = int(pages_shown(page).inner_text())
    assert before > 30
    assert len(page.locator(".charts polyline").first.get_attribute("points").split()) > 2

    follow(page, "Preview a fix")
    press(page, "Start crawl")
    expect(page.get_by_role("dialog")).to_contain_text("not saved")
    press(page, "Cancel")
    page.once("dialog", lambda dialog: dialog.accept())

    follow(page, "Tree")
    expect(page.locator(".node.kept", has_text="council/")).to_be_visible()
    expect(page.locator(".node.skipped", has_text="search?")).to_contain_text("exclude_paths: /search*")
    trap = page.locator(".node.mixed", has=page.get_by_text("calendar?", exact=True))
    trap.get_by_role("link", name="Block trap").click()
    expect(page.locator("#preview .effects")).to_contain_text(re.compile(rf"lost\s+{before - 6 + 1} pages"))
    assert profile.read_text() == written
    press(page, "Save")
    expect(page.locator("#saved")).to_be_visible()
    added = [line for line in profile.read_text().splitlines(keepends=True) if line not in written]
    assert (len(added), profile.read_text().replace("".join(added), "")) == (2, written)

    follow(page, "Discard…")
    press(page, "Discard for good")
    expect(page.locator("#status")).to_contain_text("not crawled yet")
    assert not read_records(served.folder)

    server.log.clear()
    press(page, "Start test crawl")
    expect_state(page, "finished", "Test crawl 2")
    expect(pages_shown(page)).to_have_text("6")
    assert not server.hits(server.url("/calendar?day=1", scheme="http"))
    press(page, "Keep")
    expect_state(page, "finished", "Crawl 2")
    assert served.post(f"{page.url}keep?number=2")[0] == 303  # the second half of a double click
    page.reload()
    expect(page.locator("#ending")).to_be_empty()
    assert read_records(served.folder / "crawls/council/archive")


def test_stop_a_crawl_from_the_command_line_resume_it_and_continue_past_a_limit(page, served, server):
    profile = served.folder / "council.yml"
    text = council.profile(server, council.install(server), "limits: {pages: 4}  # for now\n")
    profile.write_text(text.replace("delay: 0", "delay: 50s"))
    crawl = subprocess.Popen([*COMMAND, "run", profile], cwd=served.folder, stderr=subprocess.DEVNULL)
    try:
        page.goto(served.url)
        follow(page, "council")
        expect_state(page, "running", "Crawl 1")
        press(page, "Stop")
        assert crawl.wait(60) == 130
    finally:
        crawl.kill()
    expect_state(page, "interrupted", "Crawl 1")

    profile.write_text("seeds: [https://www.site.test/]\nscope: {max_dept: 1}\n")
    press(page, "Resume")
    expect(page.locator("#ending")).to_contain_text("Did you mean max_depth?")
    profile.write_text(text)
    expect(page.locator("#ending")).to_be_empty()
    press(page, "Resume")
    expect_state(page, "limited", "Crawl 1")
    expect(pages_shown(page)).to_have_text("4")

    press(page, "Continue")
    expect(page.locator("#ending")).to_contain_text("captured nothing more, because limits.pages: 4 still holds")
    follow(page, "Edit the profile")
    page.get_by_label("Profile", exact=True).fill(text.replace("pages: 4}", "pages: 7}"))
    press(page, "Save")
    press(page, "Continue")
    expect(pages_shown(page)).to_have_text("7")
    expect_state(page, "limited", "Crawl 1")


def test_a_site_that_goes_down_and_a_seed_that_fails_show_at_once(page, served, server):
    up, refusing, asked = server.url("/up/", scheme="http"), server.url("/refusing/", scheme="http"), threading.Event()

    async def hang(_):
        asked.set()
        await asyncio.sleep(600)

    server.add(up, content.page(content.anchors("next")))
    server.route(f"{up}next", hang)
    server.add(refusing, "Not now", status=403)
    (served.folder / "site.yml").write_text(council.profile(server, f"{refusing}\n  - {up}"))
    page.goto(served.home("site"))
    press(page, "Start crawl")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("A seed was not captured.*HTTP 403"))
    assert asked.wait(60)
    server.stop()
    expect(page.locator("#status")).to_contain_text("1 URL to try again")
    expect(page.get_by_role("alert").last).to_contain_text(re.compile(f"will be tried again.*{up}next", re.DOTALL))

    server.add(f"{up}next", content.page("Back"))
    server.add(refusing, content.page(content.anchors("inner")))
    server.add(f"{refusing}inner", content.page("Inside"))
    server.start()
    expect_state(page, "finished", "Crawl 1")
    expect(page.locator("#status .badge.bad")).to_have_text("1 seed: failed")
    press(page, "Try again")
    expect(page.locator("#status .badge")).to_have_text(["finished", "2 seeds: complete"])
    assert server.hits(f"{refusing}inner")


def test_a_new_collection_and_a_crawl_that_is_stopped_where_it_was_started(page, served, server):
    seed = council.install(server, host="127.0.0.1")
    page.goto(served.url)
    page.get_by_label("Address to start from").fill(seed)
    page.keyboard.press("Enter")
    press(page, "Start crawl")
    expect_state(page, "running", "Crawl 1")
    press(page, "Stop")
    expect_state(page, "interrupted", "Crawl 1")
    expect(page.locator("#gaps")).to_contain_text("The crawl stopped before")
    assert seed in next(served.folder.glob("*.yml")).read_text()
