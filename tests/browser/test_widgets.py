"""Widgets as real sites build them, where the order of gestures or an unusual event decides what is seen."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

import pytest

from browsercrawl.browser.explore.memory import ControlMemory
from tests.browser.stage import series

CASES = {
    "deck with columns, on the space bar and buttons": (
        """<p id=s></p><p><button id=r onclick=go(h+1,0)>next</button></p><script>let h = 0, v = 0;
        function go(a, b) { if (a < 4) h = a, v = b, s.className = `at${h}${v}`, location.hash = `/${h}/${v}`, get(`s${h}-${v}`) }
        onkeydown = ({key}) => key == ' ' && (v < 2 ? go(h, v + 1) : go(h + 1, 0))</script>""",
        series("s{0}-1.json s{0}-2.json", 0, 3),
    ),
    "deck with columns, on the arrows alone": (
        """<p id=s></p><script>let h = 0, v = 0; function go(a, b) { h = a, v = b, s.className = `at${h}${v}`, get(`s${h}-${v}`) }
        onkeydown = ({key}) => key == 'ArrowRight' && h < 3 ? go(h + 1, 0) : key == 'ArrowDown' && h % 2 && v < 2 && go(h, v + 1)</script>""",
        "s1-2.json s2-0.json s3-2.json",
    ),
    "long deck with one late picture": (
        """<div id=d></div><button id=b>⇨</button><script>for (let n = 0; n < 30; n++) make('p', {hidden: n > 0}, d); let n = 0;
        b.onclick = () => { if (n < 29) d.children[n].hidden = true, d.children[++n].hidden = false; if (n == 29) pic('late') }</script>""",
        "late.png",
    ),
    "hundreds of rows, the last of them lazy": (
        """<script>for (let n = 0; n < 250; n++) make('button', {textContent: 'Open', ariaExpanded: 'false',
        onclick() { this.ariaExpanded = 'true'; n % 120 == 119 && setTimeout(get, 300, 'row' + n) }}, make('p', {textContent: 'Question ' + n}))</script>""",
        "row119.json row239.json",
    ),
    "long select with one option that loads": (
        "<select id=s onchange=\"s.value == 70 && get('late')\"></select><script>for (let n = 0; n < 80; n++) make('option', {text: n}, s)</script>",
        "late.json",
    ),
    "select that shares a numbered pager": (
        """<select id=s onchange=go(1)><option>a<option>b</select><p><a id=row>row</a></p><div id=bar></div><script>const go = n => row.href = s.value + n + '.html';
        for (const n of [1, 2, 3]) make('button', {textContent: n, onclick: () => go(n)}, bar); go(1)</script>""",
        series("a{0}.html b{0}.html", 1, 3),
    ),
    "pager whose rows replace a placeholder": (
        """<div id=rows></div><p><button onclick=go(n+1)>Next</button><script>let n; function go(k) { if (k > 4) return; n = k; rows.innerHTML = '';
        for (const r of 'abc') make('b', {textContent: r + k, onclick() { get(r + k); this.remove() }}, make('p', {}, rows)) } go(1)</script>""",
        series("a{0}.json b{0}.json c{0}.json", 1, 4),
    ),
    "question that mentions deleting": (
        "<button aria-expanded=false onclick=get('answer')>How do I delete my account?</button>",
        "answer.json",
    ),
    "lightbox on the keyboard alone": (
        """<b id=t>a</b><script>addEventListener('keydown', () => 0); let n = 0, open; t.onclick = () => { if (open) return; open = make('div');
        document.addEventListener('keydown', e => e.key == 'ArrowRight' && n < 5 && pic('full' + ++n, open)) }</script>""",
        "full5.png",
    ),
    "tabs on hashchange without targets": (
        """<a href=#tab=one>a</a><a href=#tab=two>b</a><script>addEventListener('hashchange', () => get(location.hash.slice(5)))</script>""",
        "one.json two.json",
    ),
    "menu on focus": (
        "<button id=b>a</button><script>b.addEventListener('focus', () => to('focused'))</script>",
        "focused.html",
    ),
    "menu on mousemove": (
        "<div id=b>a</div><script>b.addEventListener('mousemove', () => to('moved'))</script>",
        "moved.html",
    ),
    "loader on the first sign of a visitor": (
        "<p>a</p><script>for (const type of ['mousemove', 'touchstart']) addEventListener(type, () => pic('woken'), {once: true})</script>",
        "woken.png",
    ),
    "slider of years": (
        "<input type=range min=2001 max=2006 value=2001 onchange=get('y'+this.value)>",
        series("y{}.json", 2002, 2006),
    ),
    "tabs whose ids change with each rendering": (
        """<script>for (const t of 'abab') make('button', {textContent: t, role: 'tab',
        onclick() { for (const b of document.querySelectorAll('button')) b.id = Math.random() }}); make('i', {textContent: 'c', onclick: () => get('after')})</script>""",
        "after.json",
    ),
    "load more whose pictures span a grid, as a map's do": (
        """<button id=b>+</button><script>let n = 0; b.onclick = () => { if (n < 70) for (const id of [++n, ++n]) for (const k of [1, 2]) pic(`item${id}-${k}`) }</script>""",
        "item70-2.png",
    ),
    "double click": ("<b ondblclick=get('twice')>a</b>", "twice.json"),
    "hidden radios behind labels": (
        "<div id=f><input type=radio name=r id=a hidden checked><label for=a>a</label><input type=radio name=r id=b hidden><label for=b>b</label></div><script>f.addEventListener('change', e => get(e.target.id))</script>",
        "b.json",
    ),
    "details with toggle": (
        "<details id=d><summary>a</summary><details id=e><summary>b</summary></details></details><script>e.ontoggle = () => get('inner')</script>",
        "inner.json",
    ),
    "popover": (
        "<button popovertarget=p>a</button><div id=p popover>x</div><script>p.addEventListener('beforetoggle', () => get('popped'))</script>",
        "popped.json",
    ),
    "load more as an input": (
        "<input type=submit value=Mehr id=b><script>let n = 0; b.onclick = () => n < 3 && get('p' + ++n)</script>",
        "p3.json",
    ),
    "handler on the inner part": (
        "<div id=w><button><span class=i>a</span></button></div><script>const k = 'i'; w.addEventListener('click', e => e.target.className == k && get('inner'))</script>",
        "inner.json",
    ),
    "custom select": (
        """<div id=c>pick</div><script>let list; c.onclick = () => { if (list) return list.remove(), list = null; list = make('ul');
        for (const v of 'abcde') make('li', {textContent: v, onclick() { get(v); list.remove(); list = null }}, list) }</script>""",
        "a.json c.json e.json",
    ),
    "modal cards with inner controls": (
        """<script>for (const v of 'abc') make('div', {textContent: 'card ' + v, onclick() { const d = make('dialog'); d.showModal(); make('h2', {textContent: v}, d);
        make('button', {textContent: '×', onclick: () => d.remove()}, d); make('button', {textContent: 'Specs', role: 'tab', onclick: () => get(v)}, d) }})</script>""",
        "a.json b.json c.json",
    ),
    "drill-down without history": (
        """<div id=v></div><script>function list() { v.innerHTML = ''; for (const k of 'abcd') make('p', {textContent: 'item ' + k, onclick() {
        get(k); v.innerHTML = '<h1>' + k + '</h1>'; make('button', {textContent: 'Itzuli', onclick: list}, v) }}, v) } list()</script>""",
        "a.json b.json c.json d.json",
    ),
    "wheel zoom on an element": (
        "<div id=c style=height:200px>x</div><div style=height:2000px></div><script>let z = 0; c.onwheel = e => e.deltaY < 0 && z < 3 && pic('z' + ++z)</script>",
        "z3.png",
    ),
    "svg regions by delegation": (
        "<svg id=s width=99 height=99><path id=a d='M0 0h40v40z'/><path id=b d='M50 0h40v40z'/></svg><script>s.addEventListener('click', e => get(e.target.id))</script>",
        "a.json b.json",
    ),
    "delegated plain divs": (
        "<div id=s><div data-k=a>a</div><div data-k=b>b</div></div><script>s.addEventListener('click', ({target: t}) => t.dataset.k && get(t.dataset.k))</script>",
        "a.json b.json",
    ),
    "jump menu with a go button": (
        "<select id=s><option value=a>a<option value=b>b<option value=c>c</select><button onclick=\"location = s.value + '.html'\">Joan</button>",
        "a.html b.html c.html",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_exploring_reaches(stage, name):
    body, needs = CASES[name]
    seen = stage.show(body)
    assert (seen.lacks(needs), seen.visit.incomplete) == ([], None)


BOUNDS = {
    "a map": """<div id=m tabindex=0>map</div><b class=zoom-in onclick="z < 3 && draw(++z)">a</b><script>let x = 0, z = 1;
        const draw = () => { for (const column of [x, x + 1]) for (const y of [1, 2]) pic(`tile${z}-${column}-${y}`, m) };
        m.onkeydown = () => draw(x += 2)</script>""",
    "still changed the page": """<button onclick="b.textContent++ || pic('first')">Next</button><p id=b>0</p>""",
    "vanished": """<div id=v></div><script>for (const k of 'abcdefghijkl')
        make('p', {textContent: k, onclick() { get(k); v.remove() }}, v)</script>""",
}


@pytest.mark.parametrize("reason", BOUNDS)
def test_stopping_while_more_may_be_left_marks_the_page(stage, reason):
    assert reason in str(stage.show(BOUNDS[reason]).visit.incomplete)


def test_a_carousel_that_goes_round_is_complete(stage):
    seen = stage.show("""<img id=i><button onclick="i.src = `s${++n % 5}.png`; i.style.top = n + 'px'">Next</button>
        <script>let n = 0</script>""")
    assert (seen.lacks(series("s{}.png", 0, 4)), seen.visit.incomplete) == ([], None)


def test_a_worker_is_no_longer_awaited_once_the_same_errand_has_come_to_nothing(stage):
    stage.server.add("/work.js", "onmessage = ({data}) => setTimeout(() => postMessage(data), 1000)")
    memory, answered = ControlMemory(), []
    for errand in ["idle"] * 5 + ["draw"]:
        body = f"""<script>const w = new Worker('/work.js'); w.postMessage('{errand}');
            w.onmessage = ({{data}}) => data == 'draw' ? to('drawn') : document.cookie = 'heard=' + Math.random()</script>"""
        seen = stage.show(body, memory=memory)
        answered.append(any(cookie.name == "heard" and cookie.expires != 0 for cookie in seen.visit.cookies))
    assert answered[:3] == [True] * 3
    assert not answered[4]
    assert not seen.lacks("drawn.html")


def test_a_frame_that_is_never_closed_is_read(stage):
    seen = stage.show("<script>make('iframe').contentDocument.write('<a href=written.html>x</a>')</script>")
    assert (seen.lacks("written.html"), seen.visit.incomplete) == ([], None)


def test_a_page_that_is_opened_again_has_one_content(stage):
    seen = stage.show(CASES["pager whose rows replace a placeholder"][0])
    assert [dom.is_main for dom in seen.visit.doms].count(True) == 1
