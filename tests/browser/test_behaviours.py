"""Maps, carousels, routers, search boxes and the like, each of which has a behaviour or a gesture of its own."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

import pytest
from aiohttp import web

from browsercrawl.browser.behaviours.tiles import tile_layers
from browsercrawl.browser.explore.memory import ControlMemory
from browsercrawl.model.gestures import Result
from browsercrawl.model.reasons import Code
from browsercrawl.profile.profile import ExploreExceptions
from browsercrawl.scope.rules import Condition
from tests.browser.stage import Stage, document, series

MAP = """<div id=m style="width: 400px; height: 300px; overflow: hidden"></div>
    <p><a href=# onclick=zoom(1)>+</a><a href=# onclick=zoom(-1)>−</a></p><p><input type=radio onchange="layer = 'b'; draw()"></p>
    <script>let z = 3, x = 5, y = 5, layer = 'a', from;
    function draw() { m.innerHTML = ''; for (const i of [0, 1]) for (const j of [0, 1]) pic(`${layer}${z}-${x + i}-${y + j}`, m) }
    function zoom(by) { if (z + by > 0 && z + by < 6) z += by, draw() }
    m.addEventListener('pointerdown', event => from = event); draw();
    addEventListener('pointerup', event => { if (!from) return; const by = axis => 2 * Math.sign(from[axis] - event[axis]);
        if (by('clientX') || by('clientY')) x += by('clientX'), y += by('clientY'), draw(); from = null })</script>"""
ROUTER = """<main id=m>The front page <a href=one>1</a> <a href=two>2</a> <a href=logout>Log out</a></main><script>const home = m.innerHTML;
    document.addEventListener('click', async event => { const link = event.composedPath().find(node => node.href); if (!link) return;
        event.preventDefault(); await get(link.href); history.pushState(0, '', link.href); m.innerHTML = ''; to('beyond', m) });
    onpopstate = () => m.innerHTML = home</script>"""


def omitted(seen):
    return {omission.reason.code: omission.own for omission in seen.visit.omissions}


def test_a_map_is_taken_at_every_level_and_around_its_first_view_for_each_layer(stage):
    seen = stage.show(MAP)
    around = " ".join(f"{layer}3-{x}-{y}.png" for layer in "ab" for x in (3, 5, 7) for y in (3, 5, 7))
    assert not seen.lacks(f"{series('a{0}-5-5.png b{0}-6-6.png', 1, 5)} {around}")
    assert omitted(seen) == {Code.MAP_GOES_FURTHER: True}
    assert seen.visit.gesture_count < 60


def test_a_map_is_gone_through_again_at_the_other_pixel_ratio_only_if_its_tiles_differ(stage):
    plain = MAP.replace("<input type=radio", "<i") + "<script>pic('icon' + devicePixelRatio)</script>"
    once, twice = stage.show(plain), stage.show(plain.replace("layer = 'a'", "layer = ' ab'[devicePixelRatio]"))
    assert not twice.lacks("a5-5-5.png b5-5-5.png b3-7-7.png")
    assert once.visit.gesture_count < 0.7 * twice.visit.gesture_count


def test_tiles_are_told_from_a_gallery():
    rows = [{f"https://{'abc'[x]}.maps.test/4/{x}/{y}@2x.png" for x in range(3)} for y in range(2)]
    photos = {f"https://www.site.test/2024/{n % 2}/photo-{n}-300x200.jpg" for n in range(20)}
    assert tile_layers(rows[1], rows[0] | rows[1])
    assert not tile_layers(photos, rows[0] | rows[1] | photos)


@pytest.mark.parametrize(
    ("down", "up", "place"), [("pointerdown", "pointerup", "e"), ("touchstart", "touchend", "e.changedTouches[0]")]
)
def test_a_carousel_without_buttons_is_swiped(stage, down, up, place):
    seen = stage.show(f"""<div id=c style="height: 200px; overflow: hidden"></div><script>let n = 0, x;
        c.addEventListener('{down}', e => x = {place}.clientX);
        c.addEventListener('{up}', e => x - {place}.clientX > 50 && n < 6 && pic('slide' + ++n, c))</script>""")
    assert (seen.lacks(series("slide{}.png", 1, 6)), omitted(seen)) == ([], {})


def test_a_router_s_links_are_followed_once_a_site_and_leave_the_page_as_it_was(stage):
    memory = ControlMemory()
    seen = stage.show(ROUTER, memory=memory)
    assert {name for name in seen.requested if name.endswith(".json")} == {"one.json", "two.json"}
    assert "beyond.html" not in seen.linked
    assert "The front page" in seen.text
    again = stage.show(ROUTER.replace("href=two", "href=three"), memory=memory)
    assert {name for name in again.requested if name.endswith(".json")} == {"three.json"}


def test_a_router_s_links_that_coming_back_takes_away_are_still_followed(stage):
    seen = stage.show("""<main id=m></main><script>const add = name => make('a', {href: name, textContent: name}, m).addEventListener('click', event => {
        event.preventDefault(); history.pushState(0, '', name); get(name); m.innerHTML = '' }); onpopstate = () => add('a');
        for (const name of 'abcdef') add(name)</script>""")
    assert not seen.lacks("a.json b.json c.json d.json e.json f.json")


def test_a_router_that_fetches_the_page_itself_leaves_that_to_the_crawl(stage):
    assert not {"one", "two"} & stage.show(ROUTER.replace("get(link.href)", "fetch(link.href)")).requested


def test_pictures_that_go_by_the_pixel_ratio_are_taken_at_both(stage):
    seen = stage.show("""<b onclick="pic('large' + devicePixelRatio)">a</b>
        <script>pic('at' + devicePixelRatio); if (devicePixelRatio > 1) pic('only-sharp')</script>""")
    assert not seen.lacks("at1.png at2.png only-sharp.png large1.png large2.png")


def test_a_ratio_that_is_read_only_for_statistics_costs_no_second_loading(stage):
    seen = stage.show("<img src=a.png><script>get(`count${devicePixelRatio}`)</script>")
    assert [name for name in seen.requested if "count" in name] == ["count2.json"]


def test_a_picture_that_goes_by_the_window_is_taken_at_other_widths_before_exploring(stage):
    seen = stage.show("""<img id=i style="width: 100%; height: 9px"><button onclick="this.after('Further words')">More</button>
        <script>i.src = `w${[480, 800, 1280, 1600, 2048].find(width => width >= i.clientWidth)}.png`</script>""")
    assert not seen.lacks("w480.png w800.png w1280.png w1600.png w2048.png")
    [content] = [dom.html for dom in seen.visit.doms if dom.is_main]
    assert "w1280.png" in content
    assert "</button>Further words" in content
    assert {gesture.opening for gesture in seen.visit.gestures} == {5}


def test_a_player_is_started_once_and_its_menus_are_left_alone(stage):
    menus = series("<button onclick=get('menu{0}')>{0}x</button>", 1, 9)
    seen = stage.show(f"""<div style="position: relative; width: 640px"><video width=640 height=360></video>
        <div style="position: absolute; bottom: 0">{menus}<button aria-label=Play onclick="get('start' + Math.random())"></button></div></div>
        <button onclick=get('transcript')>Transcript</button>""")
    assert sorted(name[:4] for name in seen.requested if ".json" in name) == ["star", "tran"]
    assert sum(gesture.count for gesture in seen.visit.gestures if gesture.result is Result.LEFT_ALONE) >= 9


def test_a_poster_that_is_a_link_is_played_through_a_listener_further_up(stage):
    seen = stage.show("""<a href=https://www.other.test/status><i class=PlayButton></i><img src=poster.png></a><script>
        const handle = event => { event.preventDefault(); get('player') }; addEventListener('click', event => handle(event))</script>""")
    assert not seen.lacks("player.json")


BARS = """<canvas id=c width=600 height=300></canvas><script>const pen = c.getContext('2d'), heights = [40, 280, 90, 15, 200, 120, 60, 250];
    heights.forEach((height, n) => pen.fillRect(20 + 70 * n, 300 - height, 40, height));
    c.onclick = ({offsetX: x, offsetY: y}) => { const n = (x - 20) / 70 | 0; (x - 20) % 70 < 40 && y > 300 - heights[n] && get('bar' + n) }</script>"""


def test_each_bar_of_a_chart_is_clicked(stage):
    seen = stage.show(BARS)
    assert (seen.lacks(series("bar{}.json", 0, 7)), omitted(seen)) == ([], {})


def test_a_canvas_that_answers_everywhere_marks_the_page(stage):
    seen = stage.show("<canvas width=600 height=300 onclick=get(`at${event.offsetX}-${event.offsetY}`)></canvas>")
    assert omitted(seen) == {Code.EXPLORING_BOUND: True}


CHOICES = """<p id=bar></p><p><select id=year onchange=show()></select></p><script>let topic = 'rain'; const show = () => get(topic + year.value);
    for (const name of ['rain', 'sun', 'wind']) make('button', {textContent: name, role: 'tab', onclick() { topic = name; RESET; show() }}, bar);
    for (let n = 2001; n <= LAST; n++) make('option', {text: n}, year); show()</script>"""


@pytest.mark.parametrize("reset", ["", "year.selectedIndex = 0"])
def test_every_combination_of_a_few_choices_is_walked(stage, reset):
    seen = stage.show(CHOICES.replace("LAST", "2004").replace("RESET", reset))
    assert (seen.lacks(series("rain{0}.json sun{0}.json wind{0}.json", 2001, 2004)), omitted(seen)) == ([], {})


def test_too_many_combinations_mark_the_page(stage):
    assert omitted(stage.show(CHOICES.replace("LAST", "2021").replace("RESET", ""))) == {Code.EXPLORING_BOUND: True}


def test_third_parties_load_but_are_neither_operated_nor_told_of_gestures(stage):
    server = stage.server
    tile = server.add(server.url("/recaptcha/anchor", "www.google.com"), document("<b onclick=get('tile')>a</b>"))
    widget = server.add(
        server.url("/widget.js", "translate.google.com"),
        "make('button', {textContent: 'Deutsch'}).addEventListener('click', () => get('/translated'))",
    )
    tracker = server.url("/collect", "www.google-analytics.com")
    seen = stage.show(f"""<iframe src={tile}></iframe><script src={widget}></script><script>fetch('{tracker}?view')</script>
        <b onclick="fetch('{tracker}?click'); get('own')">a</b>""")
    assert seen.requested == {"", "anchor", "widget.js", "collect?view", "own.json"}


def test_a_picture_that_another_page_has_enlarged_at_both_ratios_is_not_enlarged_twice(stage):
    memory, body = ControlMemory(), "<b onclick=\"pic('{}' + devicePixelRatio)\">a</b>"
    visits = [stage.show(body.format(name), memory=memory) for name in ("quay", "quay", "mill")]
    assert visits[1].visit.gesture_count < visits[0].visit.gesture_count
    assert (visits[0].lacks("quay1.png quay2.png"), visits[2].lacks("mill1.png mill2.png")) == ([], [])


def test_a_date_picker_is_left_and_noted_on_one_page(stage):
    days = "".join(f"<b style='float: left; width: 30px' onclick=get('day{n}')>{n}</b>" for n in range(1, 31))
    picker = f"<div style='width: 210px; display: flow-root'><button onclick=get('month')>›</button><div style='display: flow-root'>{days}</div></div>"
    memory = ControlMemory()
    first, second, again = (stage.show(picker, path=path, memory=memory) for path in ("/a", "/b", "/a"))
    assert [omitted(seen) for seen in (first, second, again)] == [
        {Code.DATE_PICKER: False},
        {},
        {Code.DATE_PICKER: False},
    ]
    assert [name for name in first.requested if name.endswith(".json")] == []


def test_a_pager_that_submits_the_whole_page_is_walked_and_other_postbacks_are_not_sent(stage):
    async def grid(request):
        shown = int((await request.post()).get("__EVENTARGUMENT", "1").removeprefix("Page$"))
        cells = (
            f"<td>{n}" if n == shown else f"""<td><a href="javascript:back('Page${n}')">{n}</a>""" for n in range(1, 5)
        )
        body = f"""<form id=f method=post><input type=hidden name=__EVENTARGUMENT><a href=row{shown}.html>Row</a>
            <a href="javascript:back('Approve')">Next</a><table><tr>{"".join(cells)}</table></form>
            <script>const form = f; function back(what) {{ form.__EVENTARGUMENT.value = what; form.submit() }}</script>"""
        return web.Response(text=document(body), content_type="text/html")

    stage.server.route("/grid", grid)
    seen = stage.visit(stage.server.url("/grid"))
    assert not seen.lacks(series("row{}.html", 1, 4))
    assert len(stage.server.hits("/grid")) <= 5


def test_recordings_that_never_enter_the_document_are_noted(stage):
    seen = stage.show("""<script>const player = document.createElement('audio'); player.preload = 'none';
        for (const name of 'ab') player.src = name + '.mp3';
        make('source', {src: 'c' + '.mp4'}, Object.assign(document.createElement('video'), {preload: 'none'}));
        new Audio('d' + '.mp3').preload = 'none'</script>""")
    assert {"a.mp3", "b.mp3", "c.mp4", "d.mp3"} <= seen.could_load


def test_a_slide_that_exploring_has_shown_is_not_explored_again(stage):
    deck = """<h1 id=h></h1><script>let n = +location.hash.slice(2); onkeydown = ({key}) => {
        if (key == 'ArrowRight' && n < 5) location.hash = '/' + ++n, h.textContent = 'abcdef'[n], get('slide' + n) }</script>"""
    memory, url = ControlMemory(), stage.server.add("/deck", document(deck))
    assert not stage.visit(url, memory=memory).lacks("slide5.json")
    assert all(memory.has_shown(f"{url}#/{n}") for n in range(1, 6))
    assert stage.visit(f"{url}#/2", memory=memory).visit.gesture_count == 0


def test_a_lightbox_s_routes_are_shown_by_exploring_but_an_application_s_are_left_to_the_crawl(stage):
    memory = ControlMemory()
    seen = stage.show(
        """<a href=big.png id=t>Thumbnail</a><main id=m><b onclick="location.hash = '/about'; m.hidden = true">About</b></main><script>let n = 1;
        t.onclick = () => { const box = make('div', {style: 'position: fixed; inset: 0'}); location.hash = '/photo/1';
            make('button', {textContent: 'Next', onclick() { if (n < 3) location.hash = '/photo/' + ++n, pic('full' + n, box) }}, box);
            make('button', {textContent: '×', onclick() { box.remove(); location.hash = '' }}, box); return false }</script>""",
        memory=memory,
    )
    shown = [memory.has_shown(stage.server.url(f"/case/#/{route}")) for route in ("photo/1", "photo/3", "about")]
    assert (seen.lacks("full3.png"), shown) == ([], [True, True, False])


def test_exploring_can_be_switched_off_by_url_and_by_selector(server):
    body = "<p class=chat><b onclick=get('chat')>a</b></p><i onclick=get('other')>b</i>"
    with Stage(server, explore=ExploreExceptions((Condition("contains", "/quiet"),), (".chat",))) as stage:
        assert {"chat.json", "other.json"} & stage.show(body).requested == {"other.json"}
        assert stage.show(body, path="/quiet").visit.gesture_count == 0
