"""What exploring spends no time on, in a real browser, and that it still reaches what lies beside it."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

from browsercrawl.browser.explore.memory import ControlMemory
from browsercrawl.model.gestures import Result
from tests.browser.stage import document

MADE = (Result.FRUITFUL, Result.CHANGED, Result.IDLE)


def gestures(seen, kind):
    return sum(each.count for each in seen.visit.gestures if kind in each.kind and each.result in MADE)


def test_a_consent_manager_s_settings_are_only_sampled_once_consent_is_given(stage):
    seen = stage.show("""<main><button onclick=pic('own')>Map</button></main>
        <div id=banner class=cookie-banner style=position:fixed>We use cookies
            <button onclick="banner.hidden = true">Accept</button></div>
        <footer><button class=cookie-settings onclick="for (let n = 0; n < 100; n++) make('button', {
            className: 'cookie-vendor', textContent: 'Vendor ' + 'x'.repeat(n), onclick() { this.title = 'open' }
        })">Cookie settings</button></footer>""")
    assert (seen.lacks("own.png"), seen.visit.incomplete) == ([], None)
    assert 0 < gestures(seen, "cookie-vendor") < 40


def test_an_editor_is_left_alone_while_it_is_hidden_and_sampled_when_it_shows(stage):
    def editor(attributes):
        return f"""<form {attributes}><textarea name=reply></textarea></form><script>for (const c of 'abcdefghijklmnopqrstuvwxyz')
            make('button', {{type: 'button', className: 'tool-' + c, textContent: c, onclick() {{}}}}, one('form'))</script>"""

    assert gestures(stage.show(editor("hidden")), "tool-") == 0
    assert 0 < gestures(stage.show(editor("")), "tool-") < 16


def test_tooltips_are_passed_over_on_later_pages_but_a_hover_card_is_not(stage):
    memory = ControlMemory()
    for n in range(5):
        seen = stage.show(
            f"""<main><b class=tip title=Tip onmouseover="this.lang = 'en'">?</b>
            <i class=card onmouseover="get('card{n // 4}')">Ann</i></main>""",
            path=f"/hovers/{n}",
            memory=memory,
        )
        assert (seen.lacks(f"card{n // 4}.json"), gestures(seen, "b.tip")) == ([], n < 3)


def test_the_page_s_keys_are_shared_although_each_body_has_a_class_of_its_own(stage):
    memory = ControlMemory()
    pages = [
        stage.show(
            f"<script>document.body.className = 'page-{name}'; onkeydown = () => {{}}</script>",
            path=f"/keys/{name}",
            memory=memory,
        )
        for name in "abcd"
    ]
    assert [gestures(seen, "body") for seen in pages] == [3, 3, 3, 0]


def test_a_link_to_a_part_of_the_page_is_no_find(stage):
    seen = stage.show("""<button onclick="history.pushState(0, '', '#part')">Part</button>
        <button onclick="to('other')">Other</button>""")
    assert [each.locator.label for each in seen.visit.gestures if each.finds] == ["Other"]


def test_a_link_out_of_scope_is_no_find_but_what_it_loads_in_place_is_fetched(stage):
    body = """<aside><a href=/bio.html onclick="get('bio'); return false">Ann</a></aside>
        <main><button onclick="to('far')">Links</button></main>"""
    seen = stage.show(body, admits=lambda url: False)
    assert (seen.lacks("bio.json"), [each.locator.label for each in seen.visit.gestures if each.finds]) == ([], ["Ann"])


def test_answers_that_an_earlier_page_brought_do_not_hide_new_ones(stage):
    memory = ControlMemory()
    for path, numbers in ("/terms/a", range(12)), ("/terms/b", [*range(12), 20, 21, 22]):
        terms = "".join(f"<button onclick=get('t{n}')>Term</button>" for n in numbers)
        seen = stage.show(f"<main></main><aside>{terms}</aside>", path=path, memory=memory)
    assert seen.lacks("t20.json t21.json t22.json") == []
    assert sum(bool(each.finds) for each in seen.visit.gestures) == 3


def test_a_tracker_s_post_to_the_site_itself_is_held_back_and_put_on_record_once(stage):
    script = stage.server.url("/analytics.js", "www.google-analytics.com")
    stage.server.add(script, "document.body.addEventListener('click', () => post('/collect', 'click'))")
    seen = stage.show(f"<script src={script}></script><b onclick=get('a')>a</b><i onclick=get('b')>b</i>")
    assert (seen.lacks("a.json b.json collect"), len(stage.traffic.held_back)) == (["collect"], 1)


def test_a_tracker_hears_of_no_gesture_while_the_page_s_own_listeners_and_timers_behind_its_wrappers_work(stage):
    script = stage.server.add(
        stage.server.url("/analytics.js", "www.google-analytics.com"),
        """document.addEventListener('click', () => document.body.append('Heard'));
        const [listen, later] = [document.addEventListener, setTimeout];
        document.addEventListener = (type, handler) => listen.call(document, type, (event) => handler(event));
        window.setTimeout = (callback, delay) => later(() => callback(), delay);""",
    )
    seen = stage.show(f"""<script src={script}></script><button>a</button>
        <script>document.addEventListener('click', () => setTimeout(() => get('late'), 3000))</script>""")
    assert (seen.lacks("late.json"), "Heard" in seen.text) == ([], False)


def test_a_box_that_only_holds_an_advertisement_is_not_clicked(stage):
    advertisement = "<a href=https://ad.doubleclick.net/click>Cheap ferries</a>"
    seen = stage.show(f"""<p onclick=get('counted')>{advertisement}</p>
        <div onclick=get('story')>The harbour's history {advertisement}</div>""")
    assert seen.lacks("counted.json story.json") == ["counted.json"]


def test_a_banner_that_has_had_its_answer_gets_no_other(stage):
    seen = stage.show("""<div id=banner style="position: fixed">We use cookies
        <button onclick="banner.hidden = true; get('all')">Accept</button>
        <button onclick=get('preferences')>Preferences</button></div><b hidden onclick=get('phone')>Menu</b>""")
    assert seen.lacks("all.json preferences.json phone.json") == ["preferences.json"]


def test_a_toggle_is_left_alone_once_it_is_back_where_it_began(stage):
    seen = stage.show("<b onclick=\"one('p').classList.toggle('wide')\">Layout</b><p class=text>Words</p>")
    assert seen.visit.gesture_count == 2


def test_an_animated_toggle_is_judged_by_where_it_comes_to_rest(stage):
    seen = stage.show("""<b id=toggle>Reply</b><p id=panel style="height: 9px">Words</p><script>
        let isOpen = false;
        toggle.onclick = () => { isOpen = !isOpen; slide(5) };
        function slide(left) {
            panel.style.height = `${left ? 9 + Math.random() : isOpen ? 90 : 9}px`;
            if (left) setTimeout(slide, 13, left - 1) }</script>""")
    assert seen.visit.gesture_count <= 3


def test_what_only_resembles_an_advertisement_a_banner_or_a_tracker_is_operated(stage):
    tag = "document.addEventListener('click', (event) => event.target.matches('.offer') && get('offer'))"
    manager = stage.server.url("/gtm.js", "www.google-analytics.com")
    stage.server.add(manager, f"make('script', {{text: {tag!r}}})")
    seen = stage.show(f"""<div style="position: fixed">We use cookies<ul hidden><li onclick=get('year')>1998</ul></div>
        <p onclick=get('enlarged') style="margin-top: 99px"><a href=https://www.addtoany.com/share>Share</a></p>
        <button class=offer>Offer</button><script src={manager}></script>""")
    assert seen.lacks("year.json enlarged.json offer.json") == []


def test_slides_that_only_lose_their_hidden_attribute_are_walked_to_the_end(stage):
    seen = stage.show("""<p>One<p hidden>Two<p hidden>Three<p hidden>Four</p><button id=next>Next</button><script>
        let slide = one('p');
        next.onclick = () => {
            if (slide.nextElementSibling == next) return get('end');
            slide.hidden = true; slide = slide.nextElementSibling; slide.hidden = false }</script>""")
    assert seen.lacks("end.json") == []


def test_a_frame_is_looked_at_again_when_a_tab_brings_it_into_view(stage):
    more = "<button>More</button><script>document.addEventListener('click', () => get('rows'))</script>"
    frame = stage.server.add("/table/", document(more), type="text/html")
    seen = stage.show(f"<b onclick=\"one('p').hidden = false\">Table</b><p hidden><iframe src={frame}></iframe>")
    assert seen.lacks("rows.json") == []


def test_a_list_s_form_is_passed_over_on_its_results_unless_it_brings_each_something_of_its_own(stage):
    memory = ControlMemory()
    body = """<form><select name=f onchange="get('filter' + value)"><option>1<option>2</select></form>
        <form><input type=hidden name=h><button type=button onclick="get('chart' + location.search.slice(1))">Chart</button></form>"""
    stage.show(body, path="/list", memory=memory)
    visits = [stage.show(body, path=f"/list?sort={n}", memory=memory) for n in range(5)]
    assert [seen.lacks(f"filter2.json chartsort={n}.json") for n, seen in enumerate(visits)] == [
        *[[]] * 3,
        *[["filter2.json"]] * 2,
    ]
    assert stage.show(body, path="/other?sort=1", memory=memory).lacks("filter2.json") == []


def test_a_form_to_fill_in_is_passed_over_on_its_results_although_it_was_fruitful_on_several_lists(stage):
    memory = ControlMemory()
    body = """<form><input name=from><select name=f onchange="get(location.pathname.slice(-1) + value)">
        <option>1<option>2</select></form>"""
    for name in "ab":
        stage.show(body, path=f"/lists/{name}", memory=memory)
    visits = [stage.show(body, path=f"/lists/a?month={n}", memory=memory) for n in range(5)]
    assert [gestures(seen, "select") > 0 for seen in visits] == [True, True, True, False, False]
