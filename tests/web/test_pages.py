"""Reading and editing one finished crawl, whose site is hostile."""

import csv
import html
import io
import re
import socket
from types import SimpleNamespace
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
from playwright.sync_api import expect

from browsercrawl.web.navigation import LABELS
from fixtures import content
from fixtures.server import Server
from tests.replaying import confined_page
from tests.web import council
from tests.web.steps import follow, table

TITLE = '</title"><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}'
ODD_PATH = "/news/'onmouseover='alert(3)&lt;b&gt;?q=`x`&amp;a=1"
APP = "<h1></h1><script>document.querySelector('h1').textContent = location.hash || 'Home'</script>"
APP += "<script>fetch('data', {method: 'POST', body: '{}'}); fetch('data', {method: 'DELETE'})</script>"
TABS = (*LABELS, "search?query=council")


@pytest.fixture(scope="module")
def site(tmp_path_factory, serving):
    folder = tmp_path_factory.mktemp("dashboard")
    with Server() as server, socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        lost = f"http://127.0.0.1:{never_listens.getsockname()[1]}/lost.png"
        seed = council.install(server)
        server.add(odd := urljoin(seed, ODD_PATH), content.page("<p>Odd</p>", f"{html.escape(TITLE)}\u202e"))
        links = content.anchors(html.escape(ODD_PATH), "/news/2024/story-0", "javascript:alert(4)", "/app/#/team")
        server.add(f"{seed}app/", content.page(APP))
        server.add(f"{seed}app/data", "{}", type="application/json")
        server.add(f"{seed}news/", content.page(f'{links}<img src="{lost}">'))
        more = "browser: {screenshots: true}\n"
        text = council.profile(server, seed, more).replace('"/search*"', '"/search*", "/calendar"')
        (folder / "council.yml").write_text(text)
        with serving(folder) as served:
            served.command("run", "council.yml")
            yield SimpleNamespace(served=served, home=served.home("council"), seed=seed, odd=odd, text=text)


@pytest.fixture
def profile(site):
    path = site.served.folder / "council.yml"
    yield path
    path.write_text(site.text)


def test_every_tab_is_two_clicks_away(page, site):
    page.goto(site.home)
    reached = []
    for group in page.locator(".groups a").all_inner_texts():
        follow(page, group)
        for tab in page.locator(".tabs a").all_inner_texts():
            page.locator(".tabs").get_by_role("link", name=tab, exact=True).click()
            expect(page.locator(":is(.groups, .tabs) [aria-current]")).to_have_text([group, tab])
            reached.append(tab)
    assert reached == list(LABELS.values())


def test_drill_down_from_seed_to_host_to_url_to_its_path(page, site):
    story = f"{site.seed}news/2024/story-0"
    page.goto(f"{site.home}seeds")
    for name in site.seed, "www.site.test", story:
        page.get_by_role("link", name=name, exact=True).click()
    expect(page.locator(".path a")).to_have_text([site.seed, f"{site.seed}news/", story])
    assert page.locator(".shot img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 100


def test_writes_and_what_was_held_back_are_shown(page, site):
    page.goto(f"{site.home}writes")
    assert {(row["Method"], row["Outcome"]) for row in table(page)} == {("POST", "sent"), ("DELETE", "refused")}
    assert all(row["URL"] == f"{site.seed}app/data" and row["Rule"] for row in table(page))
    page.goto(f"{site.home}hosts")
    page.locator("a[href*=refused]").click()
    follow(page, f"{site.seed}app/data")
    expect(page.locator(".facts", has_text="refused")).to_contain_text("DELETE")


def test_parameters_lead_to_their_urls(page, site):
    page.goto(f"{site.home}parameters")
    follow(page, "day")
    assert [row["URL"] for row in table(page)] == [f"{site.seed}calendar?day=1"]


def test_text_from_the_site_stays_text(page, site):
    page.on("dialog", lambda dialog: pytest.fail(dialog.message))
    for tab in "urls", "changes", "screenshots", "search?query=onerror", f"url?{urlencode({'url': site.odd})}":
        page.goto(site.home + tab)
        text = page.locator("main").inner_text()
        assert (TITLE in text, site.odd in text, "\u202e" in text) == (True, True, False), tab
        assert not page.locator("main script, img[src=x], [onmouseover], a[href^=javascript]").count()
    page.goto(f"{site.home}urls?{urlencode({'text': TITLE, 'rule': TITLE})}")
    expect(page.get_by_label("URL contains")).to_have_value(TITLE)
    expect(page.locator(".chips")).to_contain_text(TITLE)


def test_every_page_fits_a_narrow_window_and_loads_nothing_from_outside(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 340, "height": 700})
    for url in site.served.url, *(site.home + tab for tab in (*TABS, f"url?url={site.seed}")):
        assert page.goto(url).status == 200
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, url
    assert {urlsplit(url).hostname for url in asked} == {"127.0.0.1"}  # the dashboard, and the replay in its frame
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_the_tree_by_keyboard(page, site):
    page.goto(f"{site.home}tree")
    page.locator(".twig", has_text="council/").focus()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("minutes.csv")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(page.locator(":focus")).to_have_text("(its own page)")
    expect(page.locator(":focus")).to_have_attribute("href", re.compile("council%2F$"))
    page.keyboard.press("ArrowDown")
    expect(page.locator(":focus")).to_have_text("minutes.csv")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("minutes.csv")).to_have_count(0)


def test_a_seeds_rule_is_previewed_as_it_is_typed(page, site, profile):
    page.goto(f"{site.home}scope")
    expect(page.locator("#preview")).to_contain_text("Nothing is gained or lost")
    page.get_by_label("Only for the seed").fill(site.seed)
    page.locator("[name=kind]").select_option("block.regex")
    page.get_by_label("Value").press_sequentially("/council/(")
    expect(page.locator("#preview .notice.bad")).to_contain_text("regex")
    page.keyboard.press("Backspace")
    expect(page.locator("#preview .effects")).to_contain_text(re.compile(r"1 page, 1 file.*seed level", re.DOTALL))
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value")).to_have_value("")
    expect(page.get_by_label("Only for the seed")).to_have_value("")
    assert profile.read_text() == site.text
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#saved")).to_be_visible()
    own = f"  - url: {site.seed}   # the front page\n    scope:\n      block:\n        - regex: /council/\n"
    assert profile.read_text() == site.text.replace(f"  - {site.seed}   # the front page\n", own)


def test_saving_loses_neither_an_edit_made_elsewhere_nor_what_was_typed(page, site, profile):
    page.goto(f"{site.home}scope")
    editor = page.get_by_label("Profile", exact=True)
    editor.fill(wrong := f"{site.text}limit: 3\n")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean limits?")
    expect(editor).to_have_value(wrong)
    lines = wrong.count("\n")
    expect(page.get_by_role("alert")).to_contain_text(f"Line {lines}:")
    assert page.locator("#line-numbers").inner_text().split() == [str(number) for number in range(1, lines + 2)]

    editor.fill(mine := f"{site.text}# mine </textarea>\n")
    profile.write_text(theirs := f"{site.text}# theirs\n")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".conflict")).to_contain_text("-# theirs")
    expect(editor).to_have_value(mine)
    assert profile.read_text() == theirs
    page.get_by_role("button", name="Save over it").click()
    expect(page.locator("#saved")).to_be_visible()
    assert profile.read_text() == mine


def test_verification_finds_the_lost_picture(page, site):
    page.goto(f"{site.home}verification")
    page.get_by_role("button", name="Verify all pages").click()
    expect(page.get_by_role("button", name="Patch the gaps")).to_be_visible()
    expect(page.locator("tbody tr", has_text="lost.png")).to_contain_text("gap")
    page.goto(f"{site.home}verification?result=damage")
    expect(page.locator(".empty")).to_contain_text("No finding matches")
    page.goto(site.home)
    page.get_by_role("button", name="Retry").first.click()
    expect(page.locator("#status")).to_contain_text("patching")
    expect(page.locator("#status")).not_to_contain_text("patching")
    assert "Patching crawl 1" in (site.served.folder / "crawls/council/crawl.log").read_text()


def test_replay_opens_a_route_or_else_the_seed_at_another_origin(browser, site):
    for url, heading in (f"{site.seed}app/#/team", "#/team"), ("", "Welcome"):
        status, headers, _ = site.served.ask(f"{site.home}replay?{urlencode({'url': url})}")
        assert (status, headers["Location"].startswith(site.served.origin)) == (303, False)
        with confined_page(browser, headers["Location"]) as page:
            page.goto(headers["Location"])
            expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text(heading)


def test_a_report_as_csv(site):
    _, headers, text = site.served.ask(f"{site.home}urls?outcome=robots&format=csv")
    assert headers["Content-Disposition"].startswith("attachment")
    assert [row["url"] for row in csv.DictReader(io.StringIO(text.lstrip("\ufeff")))] == [f"{site.seed}staff/list"]


def test_only_screenshots_are_served_from_the_archive(site):
    served = [site.served.ask(f"{site.home}screenshots/{number}.jpg") for number in range(1, 30)]
    pictures = [headers["Content-Type"] for status, headers, _ in served if status != 404]
    assert pictures == ["image/jpeg"] * site.served.ask(f"{site.home}screenshots")[2].count('loading="lazy"')
    assert pictures


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("?crawl=9", 400, "no crawl 9"),
        ("urls?offset=-1", 400, "whole number"),
        (f"urls?offset={'9' * 30}", 400, "whole number"),
        ("urls?outcome=nice", 400, "Choose from"),
        ("hosts?seed=other.test", 400, "has no seed"),
        ("url?url=javascript:alert(1)", 400, "not an http"),
        ("url?url=https://other.test/", 404, "did not meet"),
        ("replay?url=https://other.test/", 404, "did not capture"),
        ("tree?under=%00%FF", 200, "no URL here"),
        ("nothing", 404, "Not Found"),
    ],
)
def test_bad_addresses_are_explained(site, address, status, words):
    answer = site.served.ask(site.home + address)
    assert (answer[0], words in answer[2]) == (status, True)


def test_the_token_is_needed_everywhere(site):
    served = site.served
    for address in "", "static/base.css", site.home.removeprefix(served.url):
        assert served.ask(served.url + address)[0] == 200
        for start in f"{served.origin}/", f"{served.url[:-2]}/", f"{served.url[:-1]}x/", f"{served.origin}/%C3%A9/":
            status, _, text = served.ask(start + address)
            assert (status, served.url.split("/")[3] in text) == (403, False)


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("other.test", 403), ("127.0.0.1.other.test:80", 403), ("localhost:1@other.test", 403)],
)
def test_the_host_is_checked(site, host, status):
    assert site.served.ask(site.home, Host=host)[0] == status


def test_a_change_needs_our_own_origin(site, profile):
    served = site.served
    version = re.search(r'name="version" value="(\w+)"', served.ask(f"{site.home}scope")[2])[1]
    form = urlencode({"profile": f"{site.text}# new\n", "version": version})
    for origin in {}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "https://other.test"}:
        assert served.ask(f"{site.home}scope", "POST", form, **origin)[0] == 403
    assert served.ask(f"{site.home}start")[0] == 405
    assert profile.read_text() == site.text
    assert served.ask(f"{site.home}scope", "POST", form, Origin=served.origin)[0] == 303
    assert profile.read_text().endswith("# new\n")


def test_answers_carry_a_strict_policy_and_no_cookie(site):
    headers = site.served.ask(site.home)[1]
    policy = headers["Content-Security-Policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy, "Set-Cookie" in headers) == (True, False, False)
    assert site.served.origin.startswith("http://127.0.0.1:")
