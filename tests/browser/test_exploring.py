"""Controls are found by what they are, not by what they say, and worked through to the end."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

import hashlib

import pytest
from aiohttp import web

from browsercrawl.browser.explore.memory import ControlMemory, PageYields
from browsercrawl.browser.sampling import Sampler, Signature
from browsercrawl.model.gestures import Result
from browsercrawl.model.judgement import Via
from browsercrawl.model.reasons import Code
from tests.browser.stage import document, series

CASES = {
    "load more in an unknown language, rendered anew": (
        """<script>let n = 0; (function offer() { const b = make('span', {textContent: `Gehiago (${30 - n})`});
        b.addEventListener('click', async () => { b.remove(); await get('more' + ++n); to('item' + n); if (n < 30) offer() }) })()</script>""",
        series("item{}.html", 1, 30),
    ),
    "pager with a sliding window": (
        """<div id=rows></div><div id=p></div><script>async function go(n) { await get('p' + n); rows.innerHTML = p.innerHTML = ''; to('on' + n, rows);
        for (let k = Math.max(1, n - 2); k <= Math.min(14, n + 2); k++) make('button', {textContent: k, onclick: () => go(k)}, p) } go(1)</script>""",
        series("on{}.html", 1, 14),
    ),
    "pager whose rows open": (
        """<div id=rows></div><button onclick=go(n-1)><svg></svg></button><button onclick=go(n+1)><svg></svg></button><script>let n;
        function go(k) { if (k < 1 || k > 4) return; n = k; rows.innerHTML = '';
        for (const r of 'ab') make('button', {textContent: 'Xehetasunak', onclick: () => get(r + k)}, make('p', {textContent: r + k + ' row'}, rows)) } go(1)</script>""",
        series("a{0}.json b{0}.json", 1, 4),
    ),
    "delegation by selector, with no cursor or role": (
        """<p><span class=x data-n=1>a</span><span class=x data-n=2>b</span><script>
        document.addEventListener('click', event => { const x = event.target.closest('.x'); if (x) get('x' + x.dataset.n) })</script>""",
        "x1.json x2.json",
    ),
    "delegation that shows only in the cursor": (
        """<div style=cursor:pointer id=a><b>a</b></div><div style=cursor:pointer id=b>b</div><script>
        const act = element => element.id && get(element.id); addEventListener('click', event => act(event.target))</script>""",
        "a.json b.json",
    ),
    "list that listens for its items": (
        "<ul id=u><li>a<li>b</ul><script>u.onclick = ({target}) => get(target.textContent)</script>",
        "a.json b.json",
    ),
    "handlers kept as React keeps them": (
        """<div id=root><div id=a>a</div><div id=b>b</div></div><script>
        a.__reactProps$k = {onClick: () => get('clicked')}; b.__reactProps$k = {onMouseEnter: () => get('hovered')};
        root.addEventListener('click', e => e.target.__reactProps$k?.onClick?.());
        root.addEventListener('mouseover', e => e.target.__reactProps$k?.onMouseEnter?.())</script>""",
        "clicked.json hovered.json",
    ),
    "tabs that each hold more": (
        """<div id=bar></div><div id=panel></div><script>for (const t of 'abc') make('button', {textContent: t, role: 'tab', onclick() {
        panel.innerHTML = ''; let n = 0; make('button', {textContent: 'Mehr', onclick() { to(t + ++n, panel); if (n == 3) this.remove() }}, panel) }}, bar)</script>""",
        series("a{0}.html b{0}.html c{0}.html", 1, 3),
    ),
    "filters that share one pager": (
        """<div id=rows></div><p><button id=more onclick=add()>Gehiago</button><p><b onclick=pick('b')>b</b><b onclick=pick('c')>c</b>
        <script>let kind, n; const add = () => n < 3 && to(kind + ++n, rows), pick = k => { kind = k; n = 0; rows.innerHTML = ''; add() };
        pick('a')</script>""",
        series("a{0}.html b{0}.html c{0}.html", 1, 3),
    ),
    "tab with lazy content": (
        """<button role=tab onclick="panel.hidden = false">a</button><div id=panel hidden><div style=height:4000px></div><p id=far>x</div>
        <script>onscroll = () => far.offsetTop && far.getBoundingClientRect().top < innerHeight && get('far')</script>""",
        "far.json",
    ),
    "tree": (
        """<script>(function grow(name, parent) { if (name.length < 5) for (const c of 'ab') { const li = make('div', {}, parent);
        make('span', {textContent: '+', onclick: () => li.children[1] ? li.children[1].remove() : get(name + c).then(() => grow(name + c, make('div', {}, li)))}, li) }
        })('t', document.body)</script>""",
        "taaaa.json tabab.json tbbba.json tbbbb.json",
    ),
    "many accordion rows, few of them lazy": (
        """<script>for (let n = 0; n < 40; n++) make('button', {textContent: 'Open', ariaExpanded: 'false',
        onclick() { this.ariaExpanded = 'true'; n % 19 == 18 && get('row' + n) }}, make('p', {textContent: 'Question ' + n}))</script>""",
        "row18.json row37.json",
    ),
    "lightbox": (
        """<div id=thumbs></div><script>for (let n = 0; n < 6; n++) pic('thumb' + n, thumbs).onclick = () => {
        const box = make('div', {style: 'position: fixed; inset: 0'}); pic('full' + n, box); make('button', {textContent: '×', onclick: () => box.remove()}, box) }</script>""",
        series("full{}.png", 0, 5),
    ),
    "carousel that is locked while it slides": (
        """<div id=s style="transition: margin 600ms">x</div><i id=b>⇨</i><script>let n = 0, busy;
        b.onclick = () => { if (!busy && n < 7) busy = true, s.style.marginLeft = ++n + 'px' };
        s.ontransitionend = () => { busy = false; pic('slide' + n) }</script>""",
        series("slide{}.png", 1, 7),
    ),
    "deck on the keyboard, mostly text": (
        """<h1 id=h></h1><script>let n = 0; addEventListener('keydown', ({key}) => {
        if (key == 'ArrowRight' && n < 30) { h.textContent = 'Slide ' + ++n; if (n % 25 == 0) pic('late') } })</script>""",
        "late.png",
    ),
    "sections on the wheel": (
        "<script>let n = 0; addEventListener('wheel', event => event.deltaY > 0 && n < 5 && pic('section' + ++n))</script>",
        series("section{}.png", 1, 5),
    ),
    "nested hover menus with a delay": (
        """<nav><div id=m>a</div></nav><script>const menu = (element, depth) => element.addEventListener('mouseenter', () => setTimeout(() => {
        to('level' + depth, element); if (depth < 3) menu(make('div', {textContent: 'b' + depth}, element), depth + 1) }, 400), {once: true}); menu(m, 1)</script>""",
        series("level{}.html", 1, 3),
    ),
    "menu that only CSS shows": (
        "<style>li ul {display: none} li:hover ul {display: block}</style><ul><li>a<ul><li onclick=get('hidden')>b</ul></ul>",
        "hidden.json",
    ),
    "dependent selects": (
        """<select id=a><option>-<option>x<option>y</select><select id=b></select><script>
        a.onchange = () => b.innerHTML = `<option>-<option>${a.value}1<option>${a.value}2`; b.onchange = () => get(b.value)</script>""",
        "x1.json x2.json y1.json y2.json",
    ),
    "map with zoom and layers": (
        """<a href=# id=zin>+</a><a href=# id=zout>−</a><label><input type=checkbox onchange=get('layer')>Rivers</label><script>let z = 3;
        zin.onclick = () => z < 6 && pic('tile' + ++z); zout.onclick = () => z > 1 && pic('tile' + --z)</script>""",
        series("tile{}.png", 1, 6) + " layer.json",
    ),
    "router that replaces the view": (
        """<div id=view></div><script>function draw() { view.innerHTML = ''; if (location.pathname.endsWith('/'))
        for (const name of ['one', 'two', 'three']) make('div', {textContent: name, onclick() { history.pushState(0, '', name + '.html'); get(name); draw() }}, view) }
        onpopstate = draw; draw()</script>""",
        "one.html two.html three.html one.json two.json three.json",
    ),
    "ways of leaving": (
        """<b onclick="location.assign('a.html')">a</b><b onclick="window.open().location = 'b.html'">b</b>
        <b onclick="Object.assign(document.createElement('a'), {href: 'c.html', target: '_blank'}).click()">c</b>
        <b onclick="setTimeout(() => location.replace('d.html'), 500)">d</b><a href="javascript:void(location = 'e' + '.html')">e</a>
        <b onclick=history.back()>f</b><b onclick=location.reload()>g</b><b onclick="to('h')">h</b>""",
        "a.html b.html c.html d.html e.html h.html",
    ),
    "control in a closed shadow tree": (
        "<p id=h></p><script>make('button', {onclick: () => get('inside')}, h.attachShadow({mode: 'closed'}))</script>",
        "inside.json",
    ),
    "handler that wants a real mouse": (
        "<div style=height:2000px></div><button id=b>a</button><script>b.onclick = event => event.isTrusted && get('real')</script>",
        "real.json",
    ),
    "consent wall that locks scrolling": (
        """<body style=overflow:hidden><div id=wall style="position: fixed; inset: 0">Onartzen duzu?
        <button onclick=wall.remove()>Ezetz</button><button id=yes>Bai</button></div><script>yes.onclick = async () => {
        await post('consent', {all: true}); wall.remove(); to('behind') }</script>""".replace(
            "onclick=wall.remove()", "onclick=get('settings')"
        ),
        "behind.html",
    ),
    "consent that reloads the page": (
        """<script>if (document.cookie.includes('ok=1')) to('behind'); else make('button', {textContent: 'Akzeptieren',
        onclick() { document.cookie = 'ok=1'; location.reload() }}, make('div', {className: 'cookie-banner'}))</script>""",
        "behind.html",
    ),
    "player that loads on play": (
        "<video id=v controls></video><script>v.addEventListener('play', () => get('playlist'))</script>",
        "playlist.json",
    ),
    "book whose pages turn by scrolling a pane": (
        """<button id=b>›</button><div id=v style="width: 300px; overflow: hidden"><div style="width: 1200px; height: 50px"></div></div><script>let n = 1;
        b.onclick = () => v.scrollLeft < 900 ? v.scrollLeft += 300 : n < 4 && get('chapter' + ++n).then(() => v.scrollLeft = 0)</script>""",
        series("chapter{}.json", 2, 4),
    ),
    "book that is drawn on a canvas": (
        """<button id=b>›</button><canvas id=c></canvas><script>let n = 0;
        b.onclick = () => { if (n < 9) c.getContext('2d').fillRect(20 * ++n, 9, 9, 9); n % 4 || get('part' + n) }</script>""",
        "part4.json part8.json",
    ),
    "link that a library turns into a hidden form": (
        """<a href=?page=2 id=a>More</a><script>a.onclick = () => (make('form', {hidden: true}).requestSubmit(), false);
        addEventListener('submit', event => { event.preventDefault(); get('stream') })</script>""",
        "stream.json",
    ),
    "recording outside the document": ("<i onclick=\"new Audio('talk.mp3').play()\">▷</i>", "talk.mp3"),
    "load more that is a link, inside a page-wide form": (
        """<form><input name=q><a href=?page=2 id=a>Vis flere</a><button id=b>Lisää</button></form><script>
        a.addEventListener('click', event => { event.preventDefault(); to('by-link') });
        b.addEventListener('click', event => { event.preventDefault(); to('by-button') })</script>""",
        "by-link.html by-button.html",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_exploring_reaches(stage, name):
    body, needs = CASES[name]
    seen = stage.show(body)
    assert (seen.lacks(needs), seen.visit.incomplete, seen.visit.redirect) == ([], None, None)
    assert not [name for name in seen.requested if name.endswith(".html")]


ROWS_THAT_ROUTE = """<div id=view></div><script>
    const row = (name) => make('button', {textContent: 'LABEL', onclick() { history.pushState(0, '', name + '.html'); draw() }},
        make('p', {textContent: 'Row ' + name}, one('#rows')));
    const go = async (n) => { await fetch('/rows?' + n); window.at = n; for (const r of 'abc') row(r + n) };
    const swap = (n) => { one('#rows').innerHTML = ''; return go(n) };
    const button = (textContent, onclick) => make('button', {textContent, onclick}, one('#bar'));
    function draw() { view.innerHTML = ''; if (!location.pathname.endsWith('/')) return;
        view.innerHTML = '<div id=rows></div><p id=bar>'; go(1); PAGER }
    onpopstate = draw; draw()</script>"""


@pytest.mark.parametrize(
    "pager",
    [
        "button('Load more', function () { if (at == 4) this.remove(); go(at + 1) })",
        "button('Gehiago', function () { if (at == 4) this.remove(); go(at + 1) })",
        "button('Next', () => at < 5 && swap(at + 1))",
        "for (const n of [1, 2, 3, 4, 5]) button(n, () => swap(n))",
    ],
)
@pytest.mark.parametrize("label", ["Ikusi", "Read more"])
def test_every_row_is_opened_though_coming_back_resets_the_list(stage, pager, label):
    async def rows(request):
        return web.json_response([f"Row {letter}{request.query_string}" for letter in "abc"])

    stage.server.route("/rows", rows, below=True)
    seen = stage.show(ROWS_THAT_ROUTE.replace("PAGER", pager).replace("LABEL", label))
    assert (seen.lacks(series("a{0}.html b{0}.html c{0}.html", 1, 5)), seen.visit.incomplete) == ([], None)


def test_rows_that_cannot_be_brought_back_mark_the_page(stage):
    pager = "window.isSpent || button('Load more', function () { isSpent = true; this.remove(); go(2) })"
    seen = stage.show(ROWS_THAT_ROUTE.replace("PAGER", pager))
    assert (seen.lacks("a2.html b2.html"), seen.visit.incomplete.code) == (["b2.html"], Code.CONTROLS_VANISHED)


def test_a_panel_that_keeps_its_state_in_the_address_leaves_the_page_complete(stage):
    seen = stage.show("""<b id=opener>Show</b><div id=panel></div><script>one('#opener').onclick = function () { this.onclick = null;
        make('i', {textContent: 'Fold', onclick() { location.hash = '/folded'; panel.innerHTML = ''; one('p').append(this) }}, panel);
        make('u', {textContent: 'Sample', onclick() {}}, panel) }</script><p>""")
    assert ("#/folded" in str(seen.visit.links), seen.visit.incomplete) == (True, None)


def test_a_foreign_frame_is_explored_and_its_links_are_marked(stage):
    body = "<b onclick=\"location = 'away.html'\">a</b><b onclick=get('after')>b</b>"
    frame = stage.server.add(stage.server.url("/frame", "www.other.test"), document(body))
    seen = stage.show(f'<div style=height:3000px></div><iframe src="{frame}"></iframe>')
    assert not seen.lacks("away.html after.json")
    assert [link.via for link in seen.visit.links] == [Via.FOREIGN_FRAME]


def test_the_content_grows_with_more_rows_but_is_not_replaced_by_another_view(stage):
    article = "<main id=m><p>The article that this page is about, at some length.</main>"
    grown = stage.show(
        f"{article}<button onclick=\"make('p', {{textContent: 'A further row'}}, m); this.remove()\">More</button>"
    )
    replaced = stage.show(f"{article}<button onclick=\"m.textContent = 'Something else'\">Other</button>")
    contents = [next(s.html for s in seen.visit.doms if s.is_main) for seen in (grown, replaced)]
    assert "<p>A further row" in contents[0]
    assert "The article" in contents[1]


def test_a_table_whose_requests_carry_a_counter_is_paged_once_in_each_order(stage):
    async def rows(request):
        names = sorted((f"Vessel {chr(97 + n)}{n}" for n in range(24)), reverse=request.query["order"] == "down")
        start = 2 * int(request.query["page"])
        return web.json_response({"draw": int(request.query["draw"]), "rows": names[start - 2 : start]})

    stage.server.route("/rows", rows, below=True)
    seen = stage.show("""<b onclick="order = order == 'up' ? 'down' : 'up'; go(1)">Name</b><div id=list></div><div id=bar></div><script>
        let draw = 0, order = 'up'; async function go(n) { const {rows} = await (await fetch(`/rows?draw=${++draw}&page=${n}&order=${order}`)).json();
        list.innerHTML = rows.map(row => `<p>${row}`).join(''); bar.innerHTML = '';
        for (const k of new Set([1, n - 1, n, n + 1, 12])) if (k > 0 && k < 13) make('button', {textContent: k, onclick: () => go(k)}, bar) } go(1)</script>""")
    asked = [hit.url for hit in stage.server.log if "/rows" in hit.url]
    for order in "up", "down":
        pages = [int(url.partition("page=")[2].partition("&")[0]) for url in asked if f"order={order}" in url]
        assert set(pages) == set(range(1, 13))
    assert (len(asked) < 50, seen.visit.incomplete) == (True, None)


def test_the_record_of_a_gesture_tells_how_to_repeat_it_and_what_it_brought(stage):
    story = stage.server.add("/story?isbn=9780000000037", "A review that is longer than a label", type="text/plain")
    seen = stage.show(f"""<main id=book><button aria-expanded=false onclick="m.hidden = false">Menu</button><i onclick=0>Idle</i>
        <p id=m hidden></p><p id=out></p></main><script>make('button', {{textContent: 'Reviews', role: 'tab',
        onclick: async () => out.textContent = await (await fetch('{story}')).text()}}, m.attachShadow({{mode: 'open'}}))</script>""")
    menu, tab, idle, *_ = seen.visit.gestures
    assert (menu.result, menu.locator) == (Result.CHANGED, ("", ("#book > button:nth-of-type(1)",), "Menu"))
    assert (tab.result, tab.locator.path) == (Result.FRUITFUL, ("#m", ":host > button:nth-of-type(1)"))
    assert tab.text == "A review that is longer than a label"
    assert tab.answers == (("GET", story, 200, f"sha256:{hashlib.sha256(tab.text.encode()).hexdigest()}"),)
    assert (idle.kind, idle.result) == ("click main > i", Result.IDLE)


def test_a_page_s_scripts_act_as_they_do_without_the_crawler(stage):
    seen = stage.show("""<script>let inside; const then = Promise.prototype.then;
        Promise.prototype.then = function (done, failed) {
            return then.call(this, done && (value => { inside = true; try { return done(value) } finally { inside = false } }), failed) };
        get('data').then(() => inside && to('wrapped'));
        onerror = () => to('error'); setTimeout(() => { throw 1 }, 5000);
        onunhandledrejection = () => to('unhandled'); fetch('data:broken')</script>""")
    assert not seen.lacks("wrapped.html error.html unhandled.html")


def test_filters_are_tried_one_at_a_time(stage):
    seen = stage.show("""<div id=facets></div><script>const on = new Set(); (function draw() { facets.innerHTML = '';
        for (const name of ['red', 'green', 'blue']) make('input', {type: 'checkbox', checked: on.has(name), async onchange() {
            on.delete(name) || on.add(name); await get('only-' + [...on].join('+')); draw() }},
            make('label', {textContent: `${name} (${9 - on.size})`}, facets)) })()</script>""")
    assert not seen.lacks("only-red.json only-green.json only-blue.json")
    assert not [name for name in seen.requested if "+" in name]


def test_buttons_that_only_flip_between_two_looks_are_used_once(stage):
    seen = stage.show("""<script>for (let n = 0; n < 20; n++) make('span', {textContent: '>>>', title: 'Hide the output',
        onclick() { this.title = this.title[0] == 'H' ? 'Show the output' : 'Hide the output' }}, make('pre', {textContent: 'Sample ' + n}))</script>""")
    assert seen.visit.gesture_count == 20


def test_panels_that_only_open_other_panels_are_left_and_noted(stage):
    seen = stage.show("""<script>(function grow(name, parent) { for (const c of 'ab') { const panel = make('div', {}, parent);
        make('b', {textContent: name + c, ariaExpanded: 'false', onclick: () => grow(name + c, panel)}, panel) } })('', document.body);
        make('i', {textContent: 'last', onclick: () => get('last')})</script>""")
    assert (seen.lacks("last.json"), seen.visit.incomplete) == ([], None)
    assert "was sampled" in str(seen.visit.omissions[0].reason)
    assert seen.visit.gesture_count < 100


def test_a_site_s_menu_is_given_up_but_not_what_differs_by_page(stage):
    memory, menus = ControlMemory(), []
    for number in range(7):
        body = f"""<header><button onclick="get('/menu')">☰</button></header>
            <button onclick="get('comments{number}')">Iruzkinak</button>
            <button onclick="{number} == 6 && pic('second')">›</button>"""
        seen = stage.show(body, path=f"/story{number}", memory=memory)
        assert not seen.lacks(f"comments{number}.json")
        menus.append("menu.json" in seen.requested)
    assert menus == [True] * 2 + [False] * 5
    assert not seen.lacks("second.png")


def test_a_find_counts_for_every_name_of_the_control_that_led_to_it():
    memory, names = Sampler(), (Signature("with its surroundings", 3), Signature("by its label", 3))
    for number in range(10):
        page = PageYields(memory)
        assert page.is_worth_trying(*names)
        page.note([f"print{number}.pdf"], *names)
        page.remember()


def test_a_menu_that_jumps_is_hurried_through_and_kept_up_while_its_links_differ_by_page(stage):
    memory, options = ControlMemory(), series("<option>v{}", 1, 12)
    for number in range(5):
        menu = (
            f"""<header><select onchange="location = value + '-{number}.html'"><option>-{options}</select></header>"""
        )
        seen = stage.show(menu, path=f"/manual{number}", memory=memory)
        assert not seen.lacks(series(f"v{{}}-{number}.html", 1, 12))


def test_a_form_whose_controls_brought_nothing_is_not_tried_again_on_its_results(stage):
    memory, form = ControlMemory(), "<form><input name=from><button type=button onclick=void(1)>Aukerak</button></form>"
    paths = "/index", "/other", "/index?from=a"
    assert [stage.show(form, path=path, memory=memory).visit.gesture_count for path in paths] == [1, 1, 0]


def test_a_player_s_keys_are_not_repeated(stage):
    seen = stage.show("""<audio id=a></audio><p id=p></p><script>let n = 0;
        onkeydown = () => { a.volume *= 0.9; p.style.width = ++n + 'px' }</script>""")
    assert (seen.visit.gesture_count, seen.visit.omissions) == (3, [])


def test_a_toggle_around_a_bare_link_is_one_control(stage):
    seen = stage.show("""<span role=button aria-expanded=false><a>Details</a></span><script>
        one('span').onclick = ({target}) => target != one('span') && pic('shown');</script>""")
    assert (seen.lacks("shown.png"), seen.visit.gesture_count) == ([], 1)
