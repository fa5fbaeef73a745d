"""The text of a rendered page is what a reader saw over the whole visit, once."""

import pytest

from fixtures.content import page, words
from fixtures.server import Server
from tests.browser.stage import Stage

POSTS = [f"Post {number} says {words(number, 6)}" for number in range(40)]
RECYCLING = """<h1>Thread</h1><div id=thread style="position: relative; height: 4800px"></div><script>
const posts = %r, pool = posts.slice(0, 9).map(() => make('div', {className: 'post'}, thread));
const fill = (row, n) => { row.style = `position: absolute; top: ${n * 120}px`;
    row.innerHTML = `<p>${posts[n]}</p><span>Reply to this post</span>` };
function draw() { const first = Math.min(31, Math.floor(scrollY / 120)); %s }
addEventListener('scroll', draw); draw()</script><p>The end"""


@pytest.fixture(scope="module")
def stage():
    with Server() as server, Stage(server) as running:
        yield running


@pytest.mark.parametrize(
    "draw",
    [
        "thread.innerHTML = ''; for (let n = 0; n < 9; n++) fill(make('div', {className: 'post'}, thread), first + n)",
        "const link = to('gone'); link.text = 'a'; link.remove(); pool.forEach((row, n) => fill(row, first + n))",
        "for (let n = first; n < first + 9; n++) fill(pool[n % 9], n)",
    ],
    ids=["drawn anew", "all refilled", "moved round"],
)
def test_a_recycling_list_has_each_row_once_and_in_order(stage, draw):
    lines = stage.show(RECYCLING % (POSTS, draw)).text.splitlines()
    assert [line for line in lines if line.startswith("Post")] == POSTS
    assert (lines[0], lines[-1]) == ("Thread", "The end")


def test_what_a_style_hides_is_left_out_and_a_folded_panel_is_not(stage):
    text = stage.show("""<style>.no { display: none } .ghost { visibility: hidden } .ghost b { visibility: visible }
        .aloud { position: absolute; width: 1px; height: 1px; overflow: hidden } .line { display: block }</style>
        <a class=aloud href=#a>no</a><p>One <span class=no>no</span><i class=ghost>no <b>two</b></i></p>
        <p hidden style="display: block">three</p><p><span class=line>four</span><span class=line>five</span></p>
        <details><summary>six</summary>seven <i class=no>no</i></details><div role=tabpanel class=no>eight</div>
        <p><span><span class=aloud><math><mi>x</mi></math></span><span aria-hidden=true>no</span></span></p>
        <x-card><b>ten</b></x-card><script>one('x-card').attachShadow({mode: 'closed'}).innerHTML = 'nine <slot>no'
        </script><div role=dialog>no</div><div style="position: fixed; bottom: 0">no <button>no</button></div>""").text
    assert text.split() == ["One", "two", "three", "four", "five", "six", "seven", "eight", "x", "nine", "ten"]


def test_panels_and_pages_of_rows_stay_while_notices_labels_and_menus_go(stage):
    text = stage.show("""<style>.shut { display: none }</style>
        <div id=notice>This site uses cookies. <button onclick="notice.className = 'shut'">Accept all</button></div>
        <nav><button aria-expanded=false onclick="menu.className = ''; pic('menu')">Menu</button>
        <div id=menu class=shut><a href=a.html>A link in the menu</a></div></nav>
        <main><p>It is <span id=time></span> o'clock</p><p id=story>The ferry left the north…</p>
        <button onclick="story.textContent = 'The ferry left the north steps.'; pic('more')">Read more</button>
        <div id=panel>The first of the panels</div>
        <button onclick="panel.textContent = 'Another and a last one'; pic('tab')">Details</button>
        <table><tbody id=rows></table><button id=next>Next</button></main><script>
        let shown = 0, ticks = 0; setInterval(() => time.textContent = ticks++, 1000);
        (next.onclick = () => { if (shown == 8) return; pic('rows' + shown);
            rows.innerHTML = [1, 2, 3].map(n => `<tr><td>Berth<td>${shown + n}`).join('');
            shown += 2 })()</script>""").text
    lines = text.splitlines()
    assert [line for line in lines if line.startswith("Berth")] == [f"Berth\t{number}" for number in range(1, 10)]
    assert {"The first of the panels", "Another and a last one", "The ferry left the north steps."} <= set(lines)
    assert [text.count(piece) for piece in ("o'clock", "ferry", "cookies", "in the menu")] == [1, 1, 0, 0]


def test_frames_are_read_where_they_stand(stage):
    server = stage.server
    server.add("/inner", page("three"))
    theirs = server.add(
        server.url("/jobs", "www.other.test"), page(f"two <iframe src={server.url('/inner')}></iframe>")
    )
    server.redirect("/moved", theirs)
    server.add("/unseen", page("no"))
    text = stage.show("""<p>One</p><iframe src=/unseen width=0 height=0></iframe><iframe src=/moved></iframe>
        <p>four</p><iframe srcdoc=five></iframe><iframe src=/unseen style="display: none"></iframe>""").text
    assert text.split() == ["One", "two", "three", "four", "five"]
    frameset = server.add("/frames", "<frameset cols=*,*><frame src=/inner><frame src=/unseen></frameset>")
    assert stage.visit(frameset).text.split() == ["three", "no"]


def test_the_page_behind_a_wall_is_read_and_a_page_that_a_control_turns_to_is_not(stage):
    text = stage.show("""<main id=view></main><div id=wall role=dialog>We use cookies.
        <button id=yes>Accept all</button></div><script>
        const turn = (path, html) => { history.replaceState(null, '', path); view.innerHTML = html };
        yes.onclick = () => { wall.remove(); turn('/home', '<p>The ferry runs hourly</p><button id=on>Fares</button>');
            on.onclick = () => { pic('fares'); turn('/fares', '<p>A return costs five crowns</p>') } }</script>""").text
    assert text == "The ferry runs hourly\n\nFares"
