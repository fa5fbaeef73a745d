"""Recording in a real window, with real keys, on a screen of the test's own."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from aiohttp import web
from playwright.sync_api import expect

from fixtures.content import image, words
from fixtures.content import page as markup
from tests.crawling import COMMAND
from tests.curate.support import files_holding
from tests.replaying import fetched, pywb_on
from tests.waiting import wait_for
from tests.web.conftest import base_url, page, served  # noqa: F401

PASSWORD = "tr0ub4dor&3+horse"


@pytest.fixture
def screen(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("This needs Xvfb and xdotool.")
    options = "-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-ac"
    with subprocess.Popen(["Xvfb", *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as display:
        monkeypatch.setenv("DISPLAY", f":{display.stdout.readline().strip()}")
        yield
        display.terminate()


def form(name, action, field, method="get"):
    """Its field fills the window, so that a click anywhere reaches it. It tells the server when a person is in it."""
    style = "position: fixed; inset: 0; width: 100%; height: 100%; background: none"
    told = f"onfocus=\"/Headless/.test(navigator.userAgent) || fetch('/focused/{name}')\" style='{style}'"
    return f'<p>{words(name)}</p><form action="{action}" method="{method}"><input {field} {told}></form>'


def fill_in(server, name, text):
    def is_focused():
        subprocess.run(["xdotool", "mousemove", "400", "400", "click", "1", "sleep", "0.3"], check=True)
        return server.hits(f"/focused/{name}")

    wait_for(is_focused)
    subprocess.run(["xdotool", "type", f"{text}\n"], check=True)


def test_what_a_person_searches_for_replays_and_what_they_type_to_sign_in_is_not_kept(crawler, screen, tmp_path):
    server, collection = crawler.server, crawler.collection

    async def sign_in(request):
        return web.Response(status=303, headers={"Location": "/inside", "Set-Cookie": "sid=s3ss10nc00k1evalue"})

    home = server.add("/", markup(form("home", "/search", 'type="search" name="q"')))
    results = server.add(
        "/search?q=tides",
        markup(
            '<p>Spring tides at Eastmouth</p><img src="/tides.png"><img src="/ads/a.png">'
            + form("posted", "/find", 'name="q"', "post")
        ),
        headers={"Set-Cookie": "early=s3ss10nbefore"},
    )
    server.add("/tides.png", image("tides"))
    server.add(
        "/find", markup("<p>Found by post</p>" + form("sign-in", "/session", 'type="password" name="x7"', "post"))
    )
    server.route("/session", sign_in)
    server.add("/inside", markup('<p>insiderword</p><img src="/last.png">'))
    crawler.run(scope={"block": ["/ads/"]})
    assert [row["reason"] for row in crawler.rows("report", collection, "gaps")] == ["search-box"]
    server.log.clear()

    with subprocess.Popen([*COMMAND, "record", crawler.profile, home], stderr=subprocess.PIPE, text=True) as recording:
        try:
            fill_in(server, "home", "tides")
            fill_in(server, "posted", "neaps")
            fill_in(server, "sign-in", PASSWORD)
            wait_for(lambda: server.hits("/last.png"))
        finally:
            recording.send_signal(signal.SIGINT)
            said = recording.communicate(timeout=200)[1]
    assert (recording.returncode, "Traceback" in said, "Left out 1 request" in said) == (0, False, True), said

    assert b"tr0ub4dor" in server.hits("/session")[0].body and not server.hits("/ads/a.png")
    assert "s3ss10n" in server.hits("/inside")[0].headers["Cookie"]
    assert files_holding(collection, "tr0ub4dor", "s3ss10n") == []
    [row] = crawler.rows("report", collection, "urls", "--url", results)
    assert (row["outcome"], row["via"], row["parent"]) == ("captured", "hand", home)
    assert [hit["url"] for hit in crawler.rows("search", collection, "eastmouth")] == [results]
    assert [(row["url"], row["cause"]) for row in crawler.rows("report", collection, "writes")] == [
        (server.url("/find"), "person"),
        (server.url("/session"), "person"),
    ]
    assert "search-box" in [row["reason"] for row in crawler.rows("report", collection, "gaps")]
    with pywb_on(collection) as replay:
        assert b"Eastmouth" in fetched(f"{replay}2099id_/{results}")
        assert b"Found by post" in fetched(f"{replay}2099id_/{server.url('/find')}?__wb_method=POST&q=neaps")
    crawler.command("verify", collection)
    crawler.command("publish", collection, "--to", tmp_path / "site")
    assert files_holding(tmp_path / "site", "Eastmouth") and not files_holding(tmp_path / "site", "insiderword")


def test_a_gap_is_recorded_from_the_dashboard_with_the_saved_login(screen, served, server, page):  # noqa: F811
    home = server.add("/", markup('<a href="/posts/7/delete" data-method="delete">Delete</a><input type="search">'))
    (served.folder / "cookies.txt").write_text("www.site.test\tFALSE\t/\tTRUE\t0\tsid\ts3ss10nsav3dv4lue\n")
    profile = {"seeds": [{"url": home, "auth": {"cookies": "cookies.txt"}}], "network": {"resolve": server.resolve}}
    (served.folder / "town.yml").write_text(json.dumps(profile))
    served.command("run", "town.yml")
    server.log.clear()

    page.goto(f"{served.home('town')}gaps")
    page.locator("tr", has_text="/posts/7/delete").get_by_role("button", name="Record by hand").click()
    wait_for(lambda: server.hits(home))
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#status")).to_have_attribute("data-busy", "")
    page.goto(f"{served.home('town')}recording?url={home}")
    page.get_by_role("button", name="It is filled").click()
    expect(page.get_by_text("No gap is noted on this page.")).to_be_visible()
    assert not server.hits("/posts/7/delete")
    assert server.hits(home)[0].headers["Cookie"] == "sid=s3ss10nsav3dv4lue"
    assert files_holding(served.folder / "crawls", "s3ss10n") == []


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a screen.")
def test_without_a_screen_it_says_what_to_do(crawler, monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    crawler.write_profile()
    assert "ssh -X" in crawler.command("record", crawler.profile, code=1).stderr
    assert not crawler.collection.exists()
