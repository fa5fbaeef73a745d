"""A visit waits for what a page is going to load, and not for what never ends."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

import asyncio
import time

import pytest
from aiohttp import web

from browsercrawl.browser.explore.memory import ControlMemory
from browsercrawl.browser.settle.addresses import place_of
from tests.browser.stage import document, series

LATE = {
    "long timer": "setTimeout(() => pic('late'), 12000)",
    "timer given as text": "setTimeout(\"pic('late')\", 2000)",
    "countdown": "let n = 30; const t = setInterval(() => { if (!--n) clearInterval(t), pic('late') }, 100)",
    "sleeps": "(async () => { for (let n = 0; n < 5; n++) await new Promise(r => setTimeout(r, 900)); pic('late') })()",
    "watching the date": "const t0 = new Date; (function f() { new Date - t0 > 2500 ? pic('late') : setTimeout(f, 200) })()",
    "counting frames": "let n = 0; (function f() { ++n == 150 ? pic('late') : requestAnimationFrame(f) })()",
    "idle callback": "requestIdleCallback(deadline => deadline.timeRemaining() && pic('late'))",
    "css animation": "make('style', {textContent: '@keyframes a {to {opacity: 0}} p {animation: a 20s}'});"
    "make('p', {textContent: 'x', onanimationend: () => pic('late')})",
    "web animation": "make('p').animate({opacity: 0}, 20000).finished.then(() => pic('late'))",
    "timer in a worker": "new Worker(URL.createObjectURL(new Blob(['setTimeout(() => postMessage(1), 1000)'])))"
    ".onmessage = () => pic('late')",
    "database": "indexedDB.open('d').onsuccess = () => crypto.subtle.digest('SHA-1', new Uint8Array(9)).then(() => pic('late'))",
    "sliced rendering": "const c = new MessageChannel; let n = 0; c.port1.onmessage = () => {"
    "for (const t = performance.now(); performance.now() - t < 5;); ++n < 60 ? c.port2.postMessage(0) : pic('late') };"
    "c.port2.postMessage(0)",
    "chain of requests": "(async () => { for (let n = 0; n < 70; n++) await (await get('part' + n)).json(); pic('late') })()",
    "an address like a tracker's": "fetch('/track/7').then(() => pic('late'))",
    "part of a file": "fetch('/slow', {headers: {Range: 'bytes=0-1'}}).then(() => pic('late'))",
    "chain with pauses": "(async () => { for (let n = 0; n < 30; n++) await get('part' + n), await new Promise(r => setTimeout(r, 600)); pic('late') })()",
    "long count on a busy page": "make('p', {textContent: 'Kargatzen…'}); let n = 200; setInterval(() => --n || pic('late'), 100)",
    "very long timer on a busy page": "make('progress'); setTimeout(() => pic('late'), 40000)",
    "image outside the document": "Object.assign(new Image, {onload: () => pic('late'), src: 'early.png'})",
    "request with a time limit": "const c = new AbortController; setTimeout(() => c.abort(), 8000);"
    "fetch('/slow', {signal: c.signal}).then(() => pic('late'))",
    "old-style request": "const x = new XMLHttpRequest; x.open('GET', '/slow'); x.onload = () => pic('late'); x.send()",
}


@pytest.mark.parametrize("name", LATE)
def test_late_content_is_awaited(stage, name):
    stage.server.add("/slow", "{}", delay=0.5)
    stage.server.add("/track/7", "{}", delay=1.5)
    seen = stage.show(f"<script>{LATE[name]}</script>")
    assert "late.png" in seen.requested
    assert seen.visit.incomplete is None


def test_timers_keep_their_order_and_the_clock_agrees(stage):
    seen = stage.show("""<script>const t0 = Date.now(), order = [];
        for (const delay of [3000, 1000, 2000]) setTimeout(() => order.push(Date.now() - t0 >= delay - 2 && delay), delay);
        clearTimeout(setTimeout(() => order.push('cleared'), 1500));
        setTimeout(() => to(order.join('-')), 4000)</script>""")
    assert "1000-2000-3000.html" in seen.linked


def test_a_module_from_the_browser_s_cache_is_awaited(stage):
    stage.server.add(
        "/chunk.js", "get(document.title).then(() => pic('late'))", headers={"Cache-Control": "max-age=99"}
    )
    for title in "abc":
        seen = stage.show(f"<title>{title}</title><script>setTimeout(() => import('/chunk.js'), 900)</script>")
        assert not seen.lacks(f"{title}.json late.png")


def test_a_chain_of_large_modules_is_awaited(stage):
    ballast = "".join(f"export function f{number}(a) {{ return a + {number} }}" for number in range(20000))
    for number in range(4):
        onward = f"import('./{number + 1}.js')" if number < 3 else "pic('late')"
        stage.server.add(f"/chain/{number}.js", f"{ballast}; {onward}")
    assert "late.png" in stage.show("<script>import('/chain/0.js')</script>").requested


def test_a_self_turning_carousel_is_seen_out(stage):
    seen = stage.show("<img id=i><script>let n = 0; setInterval(() => i.src = `slide${n++ % 9}.png`, 5000)</script>")
    assert not seen.lacks(series("slide{}.png", 0, 8))


@pytest.mark.parametrize(
    "script",
    [
        "setInterval(() => fetch('now?t=' + Date.now()), 100)",
        "let n = 0; setInterval(() => fetch('next?seq=' + n++).catch(() => {}), 300)",
        "setInterval(() => one('img').src = 'cam.png?' + Math.random(), 50)",
        "(function f() { one('img').style.opacity = Math.random(); requestAnimationFrame(f) })()",
        "const c = new MessageChannel; (c.port1.onmessage = () => c.port2.postMessage(0))()",
    ],
)
def test_endless_activity_is_not_awaited(stage, script):
    seen = stage.show(f"<img><script>{script}; setTimeout(() => to('late'), 3000)</script>")
    assert (seen.lacks("late.html"), seen.visit.incomplete) == ([], None)


def test_a_poll_keeps_its_pace_until_the_server_is_ready(stage):
    async def status(request):
        return web.json_response(time.monotonic() - stage.server.hits("/status")[0].at > 2)

    stage.server.route("/status", status)
    seen = stage.show("""<p>Your report</p><script>(async () => { for (let tries = 0; tries < 8; tries++) {
        if (await (await fetch('/status')).json()) return to('report'); await new Promise(r => setTimeout(r, 1000)) } })()</script>""")
    assert (seen.lacks("report.html"), seen.visit.incomplete) == ([], None)


def test_a_counter_is_watched_on_the_first_page_only(stage):
    stage.server.route("/online", lambda _: asyncio.sleep(0, web.json_response(len(stage.server.log))), below=True)
    body = "<p>Online: <b></b><script>setInterval(async () => one('b').textContent = await (await fetch('/online?' + Date.now())).json(), 1000)</script>"
    memory, polls = ControlMemory(), []
    for path in "/first", "/second":
        assert stage.show(body, path=path, memory=memory).visit.incomplete is None
        polls.append(sum("/online" in hit.url for hit in stage.server.log))
    assert polls[1] < polls[0]


def test_a_script_that_is_known_to_stay_silent_is_dropped_and_the_page_loads(stage):
    tracker = stage.server.add(stage.server.url("/t.js", "www.other.test"), delay=3600)
    memory = ControlMemory()
    for page in "abc":
        memory.waiting.note_in_vain(("answer", place_of(tracker)), page)
    seen = stage.show(f"<script src={tracker}></script><script>onload = () => to('loaded')</script>", memory=memory)
    assert (seen.lacks("loaded.html"), seen.visit.incomplete) == ([], None)


def test_an_event_stream_is_heard_but_not_awaited(stage):
    async def events(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while True:
            await response.write(b"data: pushed\n\n")
            await asyncio.sleep(0.1)

    stage.server.route("/events", events)
    seen = stage.show("<script>new EventSource('/events').onmessage = event => to(event.data)</script>")
    assert (seen.lacks("pushed.html"), seen.visit.incomplete) == ([], None)


def test_frames_of_every_kind_are_settled_and_read(stage):
    foreign = stage.server.url("/frame", "www.other.test")
    stage.server.add(foreign, document("<script>onmessage = e => setTimeout(() => to(e.data), 3000)</script>"))
    stage.server.add("/own", document("<script>setTimeout(() => to('own'), 3000)</script>"))
    stage.server.add("/inert", "<a href=inert.html>x</a>")
    seen = stage.show(f"""<div style=height:5000px></div><iframe src=/inert sandbox></iframe>
        <iframe src="{foreign}" sandbox=allow-scripts onload="this.contentWindow.postMessage('foreign', '*')"></iframe>
        <iframe srcdoc="<a href=inline.html>x</a>"></iframe>
        <script>const early = make('iframe', {{src: '/own'}}); early.contentWindow.name;
        const paper = make('iframe').contentDocument; paper.write('<a href=written.html>x</a>'); paper.close()</script>""")
    assert not seen.lacks("foreign.html own.html inert.html inline.html written.html")
    assert [dom.is_main for dom in seen.visit.doms].count(True) == 1


def test_markup_that_came_and_went_and_script_made_styles_are_kept(stage):
    stage.server.add("/brief", document("<script>to('in-brief-frame')</script>"))
    seen = stage.show("""<div id=host></div><script>
        setTimeout(() => { const a = to('brief'); setTimeout(() => a.remove(), 100) }, 100);
        const frame = make('iframe', {src: '/brief', onload: () => frame.remove()});
        const root = host.attachShadow({mode: 'closed'}); root.innerHTML = '<p>In the shadow</p>'; to('shadowed', root);
        const sheet = new CSSStyleSheet; sheet.replaceSync('.a {background: url(adopted.png)}');
        make('style').sheet.insertRule('.b:hover {background: url(inserted.png)}')</script>""")
    assert not seen.lacks("brief.html in-brief-frame.html shadowed.html adopted.png inserted.png")
    assert "In the shadow" in seen.text


PAGE_WITH_WORK = """<div style=height:3000px></div><button id=b>+</button><script nonce=n>
const add = name => { const a = document.createElement('a'); a.href = name + '.html'; document.body.appendChild(a) };
setTimeout(() => add('timed'), 3000); b.addEventListener('click', () => add('clicked'));
addEventListener('scroll', () => scrollY > 2000 && add('scrolled'));"""


def test_a_strict_security_policy_is_no_obstacle(stage):
    policy = "default-src 'none'; script-src 'nonce-n'; style-src 'unsafe-inline'; require-trusted-types-for 'script'"
    seen = stage.show(f"{PAGE_WITH_WORK}</script>", headers={"Content-Security-Policy": policy})
    assert (seen.lacks("timed.html clicked.html scrolled.html"), seen.visit.incomplete) == ([], None)


def test_a_page_that_may_run_no_script_is_still_read(stage):
    seen = stage.show("<a href=plain.html>x</a>", headers={"Content-Security-Policy": "sandbox"})
    assert (seen.lacks("plain.html"), seen.visit.incomplete) == ([], None)


def test_broken_built_ins_are_no_obstacle(stage):
    seen = stage.show(
        f"""{PAGE_WITH_WORK}
        const broken = () => {{ throw 1 }};
        for (const name of ['map', 'filter', 'push', 'forEach', 'includes', 'slice', 'join', 'some']) Array.prototype[name] = broken;
        Array.prototype.toJSON = Object.prototype.toJSON = () => 'x'; Object.prototype.extra = 1;
        String.prototype.trim = String.prototype.replace = JSON.stringify = Array.from = Object.keys = broken;
        Document.prototype.querySelectorAll = Element.prototype.querySelectorAll = Element.prototype.getAttribute = broken;
        Element.prototype.getBoundingClientRect = EventTarget.prototype.dispatchEvent = Function.prototype.bind = broken;
        Promise.prototype.then = Map.prototype.get = Set.prototype.has = Math.max = Date.now = performance.now = broken;
        Array.prototype[Symbol.iterator] = Function.prototype.call = Function.prototype.apply = broken;
        window.Promise = window.Map = window.Set = window.URL = window.eval = window.JSON = window.MutationObserver = null;
        window.setTimeout = window.requestAnimationFrame = window.scrollTo = window.getComputedStyle = window.Node = null;
        window.Symbol = window.SVGElement = window.HTMLElement = null; var innerHeight, performance = null;
        </script><form><input name=parentNode><input name=getAttribute><input name=shadowRoot><input name=children></form>
        <img name=baseURI><img name=body><img name=documentElement>""".replace("document.body.appendChild", "b.after")
    )
    assert (seen.lacks("timed.html clicked.html scrolled.html"), seen.visit.incomplete) == ([], None)
