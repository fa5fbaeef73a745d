"""A collection with three seeds and two crawls that a limit ended. Tests that change it get a copy."""

import html
import json
import math
import re
import shutil
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from browsercrawl.profile.load import load_profile
from browsercrawl.web.workspace import Workspace
from fixtures import content
from fixtures.server import Server
from tests.web import council
from tests.web.steps import expect_state, follow, pages_shown, press, table


@pytest.fixture(scope="module")
def town(tmp_path_factory, serving):
    folder = tmp_path_factory.mktemp("town")
    with Server() as server, serving(folder) as served:

        def at(path, host="www.site.test"):
            return server.url(path, host, "http")

        def add(path, *links):
            markup = f'<p>{content.words(path)}</p><img src="{picture}">{content.anchors(*links)}'
            server.add(at(path), content.page(markup, f"About {path}"))

        def parks(state):
            lines = [*(content.words(number, 8) for number in range(20)), f"The pool is {html.escape(state)} today."]
            return content.page("".join(f"<p>{line}</p>" for line in lines) + f'<img src="{picture}">', "Parks")

        server.add(picture := at("/crest.png", "cdn.other.test"), content.image(1) + bytes(300_000))
        add("/", "/news/", "/tea,standard", "/minutes.csv", "/caf%C3%A9", "/large.zip")
        add("/news/", "/news/withdrawn")
        for path in "/tea,standard", "/caf%C3%A9", "/news/withdrawn":
            add(path)
        server.add(at("/parks/"), parks("open"))
        server.add(at("/minutes.csv"), content.words("minutes", 60_000)[:400_000])
        server.add(at("/large.zip"), bytes(2_000_000))
        text = council.profile(server, at("/"), "limits: {file_size: 1MB}\noutput: crawls/town\n")
        text = text.replace("seeds:\n", f"seeds:\n  - {at('/parks/')}\n  - {at('/news/')}\n")
        (folder / "town.yml").write_text(text)
        served.command("run", "town.yml")
        server.add(at("/news/withdrawn"), "Gone", status=410)
        server.add(at("/minutes.csv"), content.words("amended", 60_000)[:400_000])
        server.add(at("/parks/"), parks("closed <b>for now</b>"))
        served.command("run", "town.yml")
        yield SimpleNamespace(served=served, home=served.home("town"), at=at, text=text, server=server)


def test_an_earlier_crawl_is_not_continued_in_place_of_another(page, town):
    page.goto(town.home)
    expect(page.get_by_role("button", name="Continue")).to_be_visible()
    page.goto(f"{town.home}?crawl=1")
    expect(page.locator("#overview")).to_contain_text("cannot be continued")
    expect(page.get_by_role("button", name="Continue")).to_have_count(0)
    status, _, text = town.served.post(f"{town.home}start?number=1&continue=1")  # from a page left open
    assert (status, "no longer the latest" in text) == (409, True)


def test_what_seeds_share_is_counted_once(page, town):
    page.goto(town.home)
    expect(pages_shown(page)).to_have_text("6")
    page.goto(f"{town.home}hosts")
    largest, second = table(page)
    assert (largest["Host"], second["Host"], second["Bytes"][:3]) == ("www.site.test", "cdn.other.test", "300")
    page.goto(f"{town.home}tree")
    expect(page.locator(".node", has_text="cdn.other.test").locator(".weight")).to_have_text(second["Bytes"])


def test_the_overview_starts_with_the_gaps_and_their_fixes(page, town):
    (gap,) = json.loads(town.served.command("report", "crawls/town", "gaps", "--format", "json"))
    page.goto(town.home)
    first = page.locator("#overview > .card").first
    for column in "reason", "detail", "example":
        expect(first).to_contain_text(gap[column])
    expect(first).to_contain_text("Raise the limit, and press Continue")
    first.get_by_role("link", name="limit", exact=True).click()
    assert [row["URL"] for row in table(page)] == [town.at("/large.zip")]


def test_each_figure_leads_to_its_urls(page, town):
    for tab in "seeds", "hosts":
        page.goto(town.home + tab)
        assert [row["Over limit"] for row in table(page) if row["Over limit"] != "0"] == ["1"]
        page.locator("a[href*=over-limit]").click()
        assert [row["URL"] for row in table(page)] == [town.at("/large.zip")]
    page.goto(f"{town.home}types")
    follow(page, "image/png")
    follow(page, "Remove the filter Each once")
    assert sorted(row["Seed"] for row in table(page)) == [town.at(path) for path in ("/", "/news/", "/parks/")]


def test_a_filter_finds_what_was_pasted_and_its_page_opens(page, town):
    page.goto(f"{town.home}urls")
    for typed, path in ("Café", "/caf%C3%A9"), (town.at("/tea,standard#top").replace("p:", "ps:"), "/tea,standard"):
        page.get_by_label("URL contains").fill(typed)
        press(page, "Filter")
        follow(page, town.at(path))
        expect(page.locator(".facts")).to_contain_text("HTTP 200")
        page.go_back()


def test_changes_shows_files_too_and_a_gone_page_leads_to_its_last_capture(page, town):
    page.goto(f"{town.home}changes")
    changes = {row["URL"].split()[0].removeprefix(town.at("")): row["Change"].split()[0] for row in table(page)}
    assert changes == {"/news/withdrawn": "gone", "/minutes.csv": "changed", "/parks/": "changed"}
    follow(page, town.at("/news/withdrawn"))
    expect_state(page, "limited", "Crawl 1")
    expect(page.locator(".facts").first).to_contain_text("HTTP 200")


def test_what_changed_stands_beside_the_earlier_text_with_both_replays(page, town):
    page.goto(f"{town.home}changes")
    page.locator("tr", has_text="/parks/").get_by_role("link", name="What changed").click()
    expect(page.locator("del")).to_have_text(["open"])
    expect(page.locator("ins")).to_have_text(["closed <b>for now</b>"])
    replays = page.get_by_role("link", name="Replay").evaluate_all("all => all.map(a => a.search)")
    assert [re.search(r"crawl=(\d)", address)[1] for address in replays] == ["1", "2"]
    follow(page, "17 lines without a change")
    expect(page.locator("tbody tr")).to_have_count(22)

    asked = "report", "crawls/town", "diff", "--url", town.at("/parks/"), "--format", "json"
    assert [(row["change"], row["crawl"], row["text"]) for row in json.loads(town.served.command(*asked))] == [
        ("removed", 1, "The pool is open today."),
        ("added", 2, "The pool is closed <b>for now</b> today."),
    ]
    assert "nothing to compare it with" in town.served.ask(f"{town.home}diff?crawl=1&url={town.at('/parks/')}")[2]


def test_a_schedule_is_set_shown_and_noticed_to_run(page, town, serving, tmp_path):
    copy = shutil.copytree(town.served.folder, tmp_path / "copy")
    with serving(copy) as served:
        page.goto(home := served.home("town"))
        follow(page, "Schedule")
        for label, every in ("the collection", "weekly"), (town.at("/news/"), "daily"), (town.at("/parks/"), "never"):
            choice = page.get_by_label(f"How often {label} is crawled")
            choice.select_option(every)
            with page.expect_navigation():
                page.locator("form", has=choice).get_by_role("button").click()
        assert [(row["Seed"], row["Next due"] == "never") for row in table(page)] == [
            (town.at("/news/"), False),
            (town.at("/"), False),
            (town.at("/parks/"), True),
        ]
        cron_line = page.locator(".cron").inner_text()
        page.goto(home)
        expect(page.locator("#due")).to_contain_text("Nothing runs this collection's schedule yet")

        assert subprocess.run(cron_line.removeprefix("17 * * * *"), shell=True, cwd="/").returncode == 0
        expect(page.locator("#due")).to_have_text(re.compile(r"^\s*Next due: \d{4}-"))
        with closing(sqlite3.connect(copy / "crawls/town/ledger.sqlite")) as ledger, ledger:
            ledger.execute("update crawls set started_at = strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now', '-2 days')")
        expect(page.locator("#due")).to_contain_text("1 seed: overdue since")
        page.goto(served.url)
        expect(page.locator("tr", has_text="town.yml")).to_contain_text("overdue")

        served.post(f"{home}schedule", seed=town.at("/news/"), every="")
        assert served.post(f"{home}schedule", every="often")[0] == 400
        assert [seed.every for seed in load_profile(copy / "town.yml").seeds] == [math.inf, None, None]
        assert "# the front page" in (copy / "town.yml").read_text()


def test_search_marks_the_words_and_leads_to_the_crawl_that_holds_the_page(page, town):
    phrase = " ".join(content.words("/news/withdrawn").split()[2:8])
    page.goto(f"{town.home}search")
    page.get_by_role("searchbox").fill(f'"{phrase.upper()}"')
    press(page, "Search")
    hit = page.locator(".hits li", has_text="About /news/withdrawn")
    assert " ".join(hit.locator("mark").all_inner_texts()) == phrase
    expect(hit.get_by_role("link").first).to_have_attribute("href", re.compile(r"replay\?crawl=1&url=.*withdrawn$"))


def test_raising_a_limit_is_previewed(page, town):
    page.goto(f"{town.home}scope")
    page.get_by_label("Profile", exact=True).fill(town.text.replace("1MB", "5MB"))
    expect(page.locator(".effects")).to_contain_text(re.compile(r"gained\s+1 file.*5 MB in place of 1 MB", re.DOTALL))


def test_revert_asks_first(page, town):
    page.goto(f"{town.home}scope?kind=block.contains&value=/parks/")
    page.once("dialog", lambda dialog: dialog.dismiss())
    follow(page, "Revert")
    expect(page.get_by_label("Value")).to_have_value("/parks/")
    page.once("dialog", lambda dialog: dialog.accept())
    follow(page, "Revert")
    expect(page.get_by_label("Value")).to_have_value("")


def test_a_host_takes_several_collections_and_a_double_click_makes_one(page, town):
    served = town.served
    with ThreadPoolExecutor() as clicks:
        answers = list(clicks.map(lambda _: served.post(f"{served.url}create", url="site.test/a/"), range(2)))
    assert [(status, headers["Location"]) for status, headers, _ in answers] == [(303, answers[0][1]["Location"])] * 2
    page.goto(served.url)
    page.get_by_label("Address to start from").fill("site.test/b/")
    press(page, "Create profile")
    expect(page.locator(".facts")).to_contain_text(re.compile(r"site.test/b/.*crawls/site.test-2", re.DOTALL))
    assert len(list(served.folder.glob("site.test*.yml"))) == 2


def test_a_mistyped_copy_of_a_profile_is_listed_with_its_mistakes(page, town):
    (path := town.served.folder / "trial.yml").write_text(town.text.replace("seeds:", "seed:"))
    try:
        page.goto(town.served.home("trial"))
        expect(page.locator("#overview")).to_contain_text("Did you mean seeds?")
        expect(page.locator("#overview")).to_contain_text("also the output of town.yml")
    finally:
        path.unlink()


def test_a_copy_is_edited_and_crawled_apart_from_its_original(page, town, serving, tmp_path):
    copy = shutil.copytree(town.served.folder, tmp_path / "copy")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = f"--port={probe.getsockname()[1]}"
    with serving(copy, port) as served:
        page.goto(f"{served.home('town')}tree")
        page.get_by_role("link", name=f"Block {town.at('/news/')}", exact=True).click()
        editor = page.get_by_label("Profile", exact=True)
        editor.fill(town.text.replace("crawls/town", "crawls/second"))
        town.server.log.clear()
        press(page, "Start test crawl")
        press(page, "Save and start")
        expect_state(page, "limited", "Test crawl 1")
        assert (copy / "crawls/second/ledger.sqlite").exists()
        assert (bool(town.server.hits(town.at("/parks/"))), town.server.hits(town.at("/news/"))) == (True, [])
        assert (town.served.folder / "town.yml").read_text() == town.text
        follow(page, "Scope")
        editor.fill(typed := f"{editor.input_value()}# an hour's work\n")

    with serving(copy, "crawls/second", port) as served:
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
        expect(editor).to_have_value(typed)

        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(home := served.home("town"))
        with ThreadPoolExecutor() as clicks:
            answers = list(clicks.map(lambda _: served.post(f"{home}discard?number=1")[0], range(2)))
        assert [*answers, served.post(f"{home}discard?number=1")[0]] == [303] * 3
        expect(page.locator("#status")).to_contain_text("not crawled yet")
        expect(page.get_by_role("button", name="Start crawl")).to_be_visible()
    assert Workspace(copy / "crawls/second").scan()[0].profile == copy / "town.yml"
