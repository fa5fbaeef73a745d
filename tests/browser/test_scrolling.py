"""Whatever a visitor could reach by scrolling is loaded."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

import pytest

from tests.browser.stage import Stage, document, series

ROWS = "for (let n = 1; n <= 12; n++) make('div', {id: 'r' + n, className: 'row', style: 'height: 50px; margin-bottom: 900px'});"
IN_VIEW = """const show = () => document.querySelectorAll('.row:empty').forEach(row => {
    const box = row.getBoundingClientRect(); if (box.bottom > 0 && box.top < innerHeight) pic(row.id, row) });"""
PICTURES = series("r{}.png", 1, 12)
FEED = """<div id=list></div><div id=end style=height:1px></div><div style=height:3000px></div><script>let n = 0, busy;
    const more = async () => { if (busy || n == 8) return; busy = true; await get('batch' + ++n);
    to('story' + n, list).style = 'display: block; height: 1500px'; busy = false };"""
CASES = {
    "debounced listener": (
        f"<script>{ROWS}{IN_VIEW} let t; onscroll = () => {{ clearTimeout(t); t = setTimeout(show, 700) }}; show()</script>",
        PICTURES,
    ),
    "throttled listener": (
        f"<script>{ROWS}{IN_VIEW} let last = 0; onscroll = () => {{ if (Date.now() - last > 250) last = Date.now(), show() }}; show()</script>",
        PICTURES,
    ),
    "polling loader": (f"<script>{ROWS}{IN_VIEW} setInterval(show, 250)</script>", PICTURES),
    "loader on every frame": (
        f"<script>{ROWS}{IN_VIEW} (function f() {{ show(); requestAnimationFrame(f) }})()</script>",
        PICTURES,
    ),
    "smooth scrolling": (
        f"<style>html {{scroll-behavior: smooth}}</style><script>{ROWS}{IN_VIEW} onscroll = show; show()</script>",
        PICTURES,
    ),
    "scroll end": (f"<script>{ROWS}{IN_VIEW} addEventListener('scrollend', show); show()</script>", PICTURES),
    "observer that waits for a pause": (
        f"""<script>{ROWS} const seen = new IntersectionObserver(entries => entries.forEach(({{target, isIntersecting}}) => {{
        clearTimeout(target.timer); if (isIntersecting) target.timer = setTimeout(() => pic(target.id, target), 1000) }}), {{threshold: 1}});
        document.querySelectorAll('.row').forEach(row => seen.observe(row))</script>""",
        PICTURES,
    ),
    "sentinel above a long footer": (
        f"{FEED} new IntersectionObserver(([entry]) => entry.isIntersecting && more()).observe(end)</script>",
        series("story{}.html", 1, 8),
    ),
    "listener near a long footer": (
        f"{FEED} onscroll = () => Math.abs(end.getBoundingClientRect().top - 360) < 400 && more(); more()</script>",
        series("story{}.html", 1, 8),
    ),
    "ticker that looks for a flag": (
        f"{FEED} let moved; onscroll = () => moved = true; more();"
        "setInterval(() => { if (moved && end.getBoundingClientRect().top < innerHeight) more(); moved = false }, 200)</script>",
        series("story{}.html", 1, 8),
    ),
    "feed with a delay": (
        """<div style=height:2000px></div><script>let n = 0, busy; onscroll = () => {
        if (busy || n == 40 || scrollY + innerHeight < document.documentElement.scrollHeight - 5) return; busy = true;
        setTimeout(() => { to('story' + ++n).style = 'display: block; height: 300px'; busy = false }, 2500) }</script>""",
        series("story{}.html", 1, 40),
    ),
    "sideways strip": (
        """<div id=strip style="display: flex; overflow-x: auto"></div><script>
        const seen = new IntersectionObserver(es => es.forEach(e => e.isIntersecting && pic(e.target.id, e.target)), {root: strip});
        for (let n = 1; n <= 12; n++) seen.observe(make('div', {id: 'r' + n, style: 'flex: 0 0 900px; height: 90px'}, strip))</script>""",
        PICTURES,
    ),
    "right-to-left pane": (
        """<div dir=rtl style=overflow:auto onscroll="this.scrollLeft < -3000 && get('far')"><div style="width: 6000px; height: 9px"></div></div>""",
        "far.json",
    ),
    "chat that loads upwards": (
        """<div id=chat style="height: 300px; overflow: auto"><div style=height:1000px></div></div><script>let n = 0, busy;
        chat.scrollTop = 1000; chat.onscroll = async () => { if (busy || n == 6 || chat.scrollTop > 10) return; busy = true;
        await get('older' + ++n); chat.prepend(make('div', {style: 'height: 800px'})); chat.scrollTop = 800; busy = false }</script>""",
        series("older{}.json", 1, 6),
    ),
    "rows recycled in a pane": (
        """<div id=pane style="height: 200px; overflow: auto"><div style=height:20000px></div></div><div id=rows></div><script>
        const links = [0, 1, 2, 3].map(() => to('row0', rows));
        pane.onscroll = () => requestAnimationFrame(() => links.forEach((a, k) => a.href = `row${(pane.scrollTop / 50 | 0) + k}.html`))</script>""",
        series("row{}.html", 4, 399),
    ),
    "body as the pane": (
        f"<style>html {{overflow: hidden; height: 100%}} body {{overflow: auto; height: 100%}}</style><script>{ROWS}{IN_VIEW}"
        "document.body.addEventListener('scroll', show); show()</script>",
        PICTURES,
    ),
    "scrolling back up": (
        "<div style=height:4000px></div><script>let y = 0; onscroll = () => { if (scrollY < y) get('up'); y = scrollY }</script>",
        "up.json",
    ),
    "film that is wound by scrolling": (
        "<div style=height:3000px></div><script>onscroll = () => new Image().src = `frame${Math.min(30, scrollY / 60 | 0)}.png`</script>",
        series("frame{}.png", 1, 30),
    ),
    "steps that count when they cross the middle of the window": (
        """<div style=height:800px></div><script>const seen = new IntersectionObserver(es => es.forEach(e => e.isIntersecting && get(e.target.id)), {rootMargin: '-49% 0px'});
        for (let n = 1; n <= 8; n++) seen.observe(make('div', {id: 'step' + n, style: 'height: 120px'}))</script><div style=height:800px></div>""",
        series("step{}.json", 1, 8),
    ),
    "skipped rendering": (
        """<div style=height:9000px></div><div id=far style=content-visibility:auto>x</div><script>
        far.addEventListener('contentvisibilityautostatechange', event => event.skipped || get('far'))</script>""",
        "far.json",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_scrolling_reaches(stage, name):
    body, needs = CASES[name]
    seen = stage.show(body)
    assert (seen.lacks(needs), seen.visit.incomplete) == ([], None)


@pytest.mark.parametrize(
    "name", ["debounced listener", "sentinel above a long footer", "observer that waits for a pause"]
)
def test_a_foreign_frame_out_of_sight_is_scrolled_too(stage, name):
    body, needs = CASES[name]
    frame = stage.server.add(stage.server.url("/frame", "www.other.test"), document(body))
    seen = stage.show(
        f'<div style=height:4000px></div><iframe src="{frame}" height=700></iframe><div style=height:4000px></div>'
    )
    assert not seen.lacks(needs)


def test_an_endless_feed_leaves_time_for_the_controls(server):
    with Stage(server, page_timeout=10) as stage:
        seen = stage.show("""<button onclick="to('clicked')">a</button><div style=height:2000px></div><script>let n = 0;
            onscroll = () => get('batch' + n).then(() => to('story' + n++).style = 'display: block; height: 900px')</script>""")
    assert (seen.lacks("story3.html clicked.html"), bool(seen.visit.incomplete)) == ([], True)


def test_growth_without_end_is_cut_short_and_said(stage):
    growing = (
        "<div style=height:2000px></div><script>onscroll = () => make('div', {style: 'height: 2000px', %s})</script>"
    )
    assert "keeps growing" in str(stage.show(growing % "textContent: 'More'").visit.incomplete)
    assert stage.show(growing % "").visit.incomplete is None
