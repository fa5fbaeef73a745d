"""A tab is reused, and a runaway page or a dead browser costs one visit."""

# Sample pages are easier to read unbroken.

import base64
import os
import signal
import socket
import time
from dataclasses import replace

import psutil
import pytest

from browsercrawl.browser.explore.memory import ControlMemory
from browsercrawl.browser.page_scripts import UserScript
from browsercrawl.model.errors import UsageError
from browsercrawl.model.page import Cookie
from browsercrawl.model.urls import normalize, schemeful_site_of
from tests.browser.stage import Stage, document


def chromium_processes(before=()):
    return [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name() and p not in before]


@pytest.fixture(scope="module")
def impatient(stage):
    with Stage(stage.server, page_timeout=9) as running:
        yield running


@pytest.mark.parametrize(
    "script",
    [
        "for (;;);",
        "setInterval(() => { for (;;); }, 10)",
        "(function f() { Promise.resolve().then(f) })()",
        "make('button', {onclick() { for (;;); }})",
        "for (;;) try { alert(1) } catch {}",
        "let n = 0; setInterval(() => make('button', {textContent: 'a' + n, onclick: () => get('n' + n++)}), 5)",
    ],
)
def test_a_runaway_page_keeps_its_links_and_is_marked(impatient, script):
    seen = impatient.show(f"<script>to('before'); {script}</script>")
    assert not seen.lacks("before.html")
    assert (bool(seen.visit.incomplete), seen.visit.failure) == (True, None)
    assert not impatient.show("<script>to('after')</script>").lacks("after.html")


@pytest.mark.parametrize(
    "script",
    ["while (!confirm('Sure?'));", "setInterval(() => open('popup.html'), 20)", "onbeforeunload = () => 'Stay'"],
)
def test_dialogs_and_pop_ups_cost_nothing(stage, script):
    seen = stage.show(f"<script>to('before'); {script}</script>")
    assert (seen.lacks("before.html"), seen.visit.incomplete, stage.tab.usable) == ([], None, True)
    assert "popup.html" not in seen.requested


def test_a_page_reloads_itself_twice_at_most(stage):
    seen = stage.show("<script>to('before'); location.reload()</script>")
    assert (len(stage.server.hits("/case/")), seen.lacks("before.html")) == (3, [])


def test_a_page_that_leaves_at_once_redirects_and_one_that_leaves_late_links(stage):
    early = stage.show("<script>location.replace('moved.html'); to('still-read')</script>")
    assert (early.visit.redirect, early.lacks("still-read.html")) == (stage.server.url("/case/moved.html"), [])
    late = stage.show("<script>setTimeout(() => location = 'moved.html', 10000)</script>")
    assert (late.visit.redirect, late.lacks("moved.html")) == (None, [])
    assert "moved.html" not in early.requested | late.requested


def test_routes_of_one_document_each_load_afresh(stage):
    url = stage.server.add("/app", document("<script>to('at-' + location.hash.slice(2))</script>"))
    for route in "#/a", "#/b", "#/b", "", "":
        assert stage.visit(url + route).linked == {f"at-{route[2:]}.html"}


def test_the_last_page_falls_silent(stage):
    stage.show("<script>setInterval(() => get('chatter'), 10)</script>")
    time.sleep(0.5)  # for what was already on its way
    stage.server.log.clear()
    time.sleep(0.3)
    assert not stage.server.log


def test_cookies_go_both_ways_and_storage_comes_in(stage):
    jar = [Cookie("kept", "1", "www.site.test"), Cookie("dropped", "1", ".site.test"), Cookie("bad;", "\n", "")]
    origins = [{"origin": stage.server.url(""), "localStorage": [{"name": "token", "value": "stored"}]}]
    script = "document.cookie = 'made=2; path=/'; document.cookie = 'dropped=; domain=site.test; path=/; max-age=0'"
    seen = stage.show(f"<script>{script}; to(localStorage.token)</script>", cookies=jar, origins=origins)
    assert stage.server.hits("/case/")[0].headers["Cookie"] in ("kept=1; dropped=1", "dropped=1; kept=1")
    assert {(cookie.name, cookie.expires) for cookie in seen.visit.cookies} == {("made", -1), ("dropped", 0)}
    assert not seen.lacks("stored.html")
    assert stage.show("", cookies=[Cookie("kept", "3", "www.site.test")]).visit.cookies == []
    assert stage.server.hits("/case/")[0].headers["Cookie"] == "kept=3"


def test_each_page_finds_only_the_storage_that_was_saved(stage):
    script = """<script>const db = indexedDB.open('d'); db.onupgradeneeded = () => to('no-database');
        caches.has('c').then(has => has || caches.open('c').then(() => to('no-cache')));
        to(['keys', ...Object.keys(localStorage), ...Object.keys(sessionStorage), name].join('-'));
        localStorage.seen = sessionStorage.seen = name = 'x'; onpagehide = () => localStorage.left = 1;
        if (localStorage.token) to(localStorage.token), localStorage.token = 'renewed'</script>"""
    frame = stage.server.add(stage.server.url("/storing", "www.other.test"), document(script))
    origins = [{"origin": stage.server.url(""), "localStorage": [{"name": "token", "value": "saved"}]}]
    fresh = {"no-database.html", "no-cache.html"}
    assert stage.show(script, origins=origins).linked == fresh | {"keys-token-.html", "saved.html"}
    tab = stage.tab
    assert stage.show(script).linked == fresh | {"keys-token-.html", "renewed.html"}
    for _ in range(2):
        assert stage.show(f'<iframe src="{frame}"></iframe>').linked == fresh | {"keys-.html"}
    assert stage.tab is tab
    for _ in range(2):
        gone = stage.show(f'<iframe src="{frame}" onload=this.remove()></iframe>')
        assert "keys-.html" in gone.linked


def test_a_partitioned_cookie_keeps_its_partition_from_one_tab_to_the_next(stage):
    setting = {"Set-Cookie": "k=1; Path=/; SameSite=None; Secure; Partitioned"}
    widget = stage.server.add(stage.server.url("/widget.html", "www.other.test", "https"), "<p>Widget", headers=setting)
    body = f'<iframe src="{widget}"></iframe>'
    (cookie,) = stage.show(body).visit.cookies
    assert cookie.partition == schemeful_site_of(stage.server.url())
    for partition, sent in (cookie.partition, "k=2"), ("https://elsewhere.test", None):
        stage.show(body, cookies=[replace(cookie, value="2", partition=partition)])
        assert stage.server.hits(widget)[0].headers.get("Cookie") == sent


def test_a_service_worker_s_fetches_are_seen_and_it_never_answers_a_later_page(stage):
    worker = """oninstall = event => event.waitUntil(caches.open('c').then(cache => cache.add('offline.json')));
        onactivate = () => clients.claim(); onfetch = event => event.respondWith(new Response('cached'))"""
    stage.server.add("/sw.js", worker)
    memory, body = ControlMemory(), "<script>navigator.serviceWorker.register('/sw.js'); get('data')</script>"
    assert {"sw.js", "offline.json", "data.json"} <= stage.show(body, memory=memory).requested
    assert {"second", "data.json"} <= stage.show(body, path="/second", memory=memory).requested


def test_loopback_and_webrtc_do_not_go_around_the_proxy(stage):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(0.5)
        direct = stage.server.url("/direct.png", "127.0.0.1", "http")
        stun = f"stun:127.0.0.1:{listener.getsockname()[1]}"
        stage.server.add("/slow", delay=0.5)
        body = f"""<img src="{direct}"><script>const peer = new RTCPeerConnection({{iceServers: [{{urls: '{stun}'}}]}});
            peer.createDataChannel('d'); peer.setLocalDescription(); fetch('/slow')</script>"""
        stage.show(body, path=stage.server.url("/plain", scheme="http"))
        assert direct in stage.traffic.requested
        with pytest.raises(TimeoutError):
            listener.recv(99)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_browser_is_replaced_and_none_is_left(server, how):
    others = chromium_processes()
    with Stage(server, page_timeout=4) as stage:
        url = server.add("/", document("<script>fetch('/slow')</script>"))
        server.add("/slow", delay=30)
        visiting = stage.start(stage.visiting(url))
        while not server.hits("/slow"):
            time.sleep(0.01)
        victims = chromium_processes(others)
        for process in victims:
            os.kill(process.pid, how)
        assert visiting.result().failure
        assert not stage.show("<script>to('after')</script>").lacks("after.html")
        victims += chromium_processes(others)
    _, alive = psutil.wait_procs(victims, timeout=1)
    assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_user_scripts_screenshots_and_no_exploring(server, tmp_path):
    scripts = tmp_path / "mine.js", tmp_path / "faulty.js"
    scripts[0].write_text("\ufeffawait new Promise(r => setTimeout(r, 50)); get('mine').then(() => to('mine')) // end")
    scripts[1].write_text("missing()")
    with Stage(server, scripts=scripts, screenshots=True, explore=False, agent_suffix="browsercrawl/9") as stage:
        seen = stage.show("<button onclick=get('clicked')>a</button>")
    assert (seen.lacks("mine.html"), "clicked.json" in seen.requested) == ([], False)
    assert str(seen.visit.incomplete) == "faulty.js failed: ReferenceError: missing is not defined"
    assert seen.visit.screenshot.startswith(b"\xff\xd8")
    assert server.log[0].headers["User-Agent"].endswith(" browsercrawl/9")


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
def test_a_screenshot_shows_the_first_view_at_its_full_size(stage, page, direction):
    corner = "<div style='position:absolute; inset:700px 0 auto 1260px; height:20px; background:#00f'></div>"
    rest = f"<p style='height:4000px; width:3000px'><script>document.dir = '{direction}'; onscroll = Date</script>"
    picture = stage.show(corner + rest, screenshot=True)
    page.set_content(f"<img src='data:image/jpeg;base64,{base64.b64encode(picture.visit.screenshot).decode()}'>")
    size, (red, _, blue, _) = page.locator("img").evaluate("""image => {
        const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
        canvas.drawImage(image, 0, 0);
        return [[image.width, image.height], [...canvas.getImageData(1272, 712, 1, 1).data]];
    }""")
    assert (size, red < 50, blue > 200) == ([1280, 720], True, True)


@pytest.mark.parametrize(
    ("header", "paths"),
    [
        ("", "/a/1 /b?q=[ø] /c"),
        ("// @include /a/\r\n//@include  ?q=[ø]", "/a/1 /b?q=[ø]"),
        ("// @include https://*.test/*\n// @exclude /a/", "/b?q=[ø] /c"),
    ],
)
def test_a_user_script_can_be_limited_to_urls(tmp_path, header, paths):
    (tmp_path / "mine.js").write_bytes(f"\ufeff{header}\nrun()".encode())
    script, site = UserScript.read(tmp_path / "mine.js"), "https://www.site.test"
    assert [path for path in ("/a/1", "/b?q=[ø]", "/c") if script.applies_to(normalize(site + path))] == paths.split()


def test_a_user_script_that_does_not_parse_is_refused_at_the_start(server, tmp_path):
    script = tmp_path / "mine.js"
    script.write_text("let a;\nlet b = ;")
    with pytest.raises(UsageError, match=r"mine\.js, line 2: SyntaxError"), Stage(server, scripts=(script,)):
        pass
