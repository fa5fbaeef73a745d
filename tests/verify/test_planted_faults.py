"""Each page of a site has one fault, which lies in the archive or shows only in replay. `verify` must name each."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from browsercrawl.archive.index import entry_of, relocated
from fixtures.content import anchors, image, page, words
from fixtures.server import Server
from tests.crawling import Crawler

MEDIA = Path(__file__).parents[2] / "fixtures" / "media"
LIVE = '!("wbinfo" in window)'
SHOW = "then(answer => answer.text()).then(text => document.body.append(text))"
SHARED = '<script src="/shared.js"></script>'
# In replay it takes only its first link.
ROUTER = f"""<script>let steps = 0; addEventListener("click", async event => {{
    const {{href}} = event.target; if (!href) return;
    event.preventDefault(); history.pushState(null, "", href);
    if (steps++ && !({LIVE})) return;
    const view = new DOMParser().parseFromString(await (await fetch(href)).text(), "text/html");
    document.querySelector("main").replaceWith(view.querySelector("main"));
}})</script>"""


def more_button(name, condition="true", intro=200):
    fetching = f"if ({condition}) fetch('/{name}.json').{SHOW}"
    return f'<main>{words(name + " intro", intro)}<button onclick="{fetching}">Load more</button></main>'


def view(name, link):
    return f'<main>{words(name)}<a href="{link}">Read on</a></main>{ROUTER}'


PAGES = {
    "no-record-of-gestures": more_button("unrecorded", intro=5),
    "sound": more_button("sound") + '<video src="/sound.mp4"></video><img src="/sound.png">',
    "other-gestures": f"""<main>{words("gestures", 100)}<input id="date"><button id="row">Row</button>
        <div id="slides" style="height: 200px; overflow: hidden"></div></main><script>
        for (const [control, type] of [[date, "focus"], [row, "dblclick"], [slides, "touchend"]])
          control.addEventListener(type, () => fetch(`/${{type}}.json`).{SHOW}, {{once: true}});
        slides.addEventListener("touchstart", () => {{}})</script>""",
    "loads-another-page": f"""<main>{words("leaving", 100)}<button id="away">Versions</button></main><script>
        away.onclick = () => fetch("/away.json").{SHOW}.then(() => location.assign("/second-view"))</script>"""
    + more_button("afterwards"),
    "passed-over-menu": """<select onchange="fetch('/county-' + this.value + '.json')">
        <option>north<option>south</select>""",
    "swapped-answer": f"<script>fetch('/swapped.json').{SHOW}</script>{words('long', 600)}",
    "missing-chunk": '<script type="module" src="/app.js"></script>',
    "missing-picture": '<img src="/lost.png">',
    "missing-segment": '<video><source src="/stream/index.m3u8" type="application/x-mpegurl"></video>',
    "missing-rows": more_button("rows"),
    "dead-video": f"""<video id="film" src="/film.mp4"></video><script>
        if (!({LIVE})) film.src = URL.createObjectURL(new Blob(["no film"]))</script>""",
    "dead-script": f"<script>if ({LIVE}) document.write('{words('drawn')}')</script>",
    "dead-control": more_button("control", LIVE.replace('"', "'")),
    "dead-router": view("first", "/second-view"),
    "stays-hidden": f"{words('hidden')}<script>if (!({LIVE})) document.body.style.opacity = 0</script>",
    "no-pictures": f"""<script>document.write('{words("gallery")}');
        if ({LIVE}) for (const n of [1, 2, 3]) document.write(`<img src="/gallery` + n + `.png">`)</script>""",
}
EXPECTED = {
    "swapped-answer": ("/swapped.json", "replay gives it the answer"),
    "missing-chunk": ("/chunk.js", "never fetched"),
    "missing-picture": ("/lost.png", "never fetched"),
    "missing-segment": ("/stream/2.ts", "never fetched"),
    "missing-rows": ("/rows.json", "never fetched"),
    "dead-video": ("/dead-video", "does not play"),
    "dead-script": ("/dead-script", "of the words"),
    "dead-control": ("/dead-control", "click on “Load more” does not bring"),
    "dead-router": ("/dead-router", "/third-view does not bring"),
    "stays-hidden": ("/stays-hidden", "stays hidden"),
    "no-pictures": ("/no-pictures", "0 of the 3 pictures"),
}


def add_site(server):
    server.add("/", page(anchors(*(f"/{name}" for name in PAGES))))
    for name, body in PAGES.items():
        server.add(f"/{name}", page(f"<h1>{name}</h1>{SHARED}{body}"))
    server.add("/second-view", page(view("second", "/third-view")))
    server.add("/third-view", page(f"<main>{words('third')}</main>"))
    server.add("/shared.js", "void import('/shared' + '-chunk.js')")
    server.add("/shared-chunk.js", "document.title = 'shared'")
    for name in (
        "sound",
        "swapped",
        "rows",
        "control",
        "unrecorded",
        "focus",
        "dblclick",
        "touchend",
        "away",
        "afterwards",
    ):
        server.add(f"/{name}.json", json.dumps(words(name, 8)))
    for name in "sound", "lost", "gallery1", "gallery2", "gallery3":
        server.add(f"/{name}.png", image(name))
    for path in "/sound.mp4", "/film.mp4":
        server.add(path, (MEDIA / "film.mp4").read_bytes())
    server.mount("/stream/", MEDIA / "stream")
    for name in "north", "south":
        server.add(f"/county-{name}.json", json.dumps(name))
    server.add("/app.js", "import('./chu' + 'nk.js')")
    server.add("/chunk.js", "document.title = 'whole'")


def plant(collection, url):
    """In the ledger, from which the indexes are written anew, so that the files are sound."""
    with closing(sqlite3.connect(collection / "ledger.sqlite")) as ledger, ledger:
        of_url = "url_id = (select id from urls where url = ?)"
        for path in "/chunk.js", "/lost.png", "/stream/2.ts", "/rows.json":
            for table in "judgements", "captures":
                ledger.execute(f"delete from {table} where {of_url}", (url(path),))
        ledger.execute(f"delete from gestures where {of_url}", (url("/no-record-of-gestures"),))
        ledger.execute(
            f"update gestures set result = 'passed-over', value = null where action = 'choose' and {of_url}",
            (url("/passed-over-menu"),),
        )
        own, other = (
            ledger.execute(f"select index_line from captures where {of_url}", (url(path),)).fetchone()[0]
            for path in ("/swapped.json", "/sound.json")
        )
        ledger.execute(
            f"update captures set index_line = ? where {of_url}",
            (relocated(own, **entry_of(other)), url("/swapped.json")),
        )


@pytest.fixture(scope="module")
def crawler(tmp_path_factory):
    with Server() as server:
        add_site(server)
        crawler = Crawler(server, tmp_path_factory.mktemp("faults"))
        crawler.run()
    plant(crawler.collection, server.url)
    return crawler


@pytest.fixture(scope="module")
def gaps(crawler):
    done = crawler.command("verify", crawler.collection, "--format", "jsonl", "--gaps", code=3)
    rows = [row for row in map(json.loads, done.stdout.splitlines()) if row["result"] != "repaired"]
    assert {row["result"] for row in rows} == {"gap"}
    start = len(crawler.server.url()) - 1
    return [(row["page"][start + 1 :], row["url"][start:], row["detail"]) for row in rows]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_planted_fault_is_named(gaps, name):
    path, detail = EXPECTED[name]
    assert [row for row in gaps if row[:2] == (name, path) and detail in row[2]], gaps


def test_the_sound_pages_have_no_gap(gaps):
    assert {row[0] for row in gaps} <= EXPECTED.keys(), gaps


def test_gestures_other_than_a_mouses_single_click_are_repeated(crawler, gaps):
    sql = "select action from gestures join urls on urls.id = url_id where url = ? and result = 'fruitful'"
    assert sorted(crawler.query(sql, crawler.server.url("/other-gestures"))) == [("click",), ("hover",), ("swipe",)]
    assert [row for row in gaps if row[0] == "other-gestures"] == []


def test_a_tab_goes_on_after_controls_that_were_kept_from_leaving_the_page(crawler, gaps):
    """Blind tries hold back every navigation, and emptying the frame for the next page is one."""
    sql = "select text_match from page_checks join urls on urls.id = url_id where url like '%/no-record-of-gestures'"
    assert crawler.query(sql) == [(1.0,)]
    assert crawler.query("select 1 from findings where result = 'unchecked'") == []


def test_a_page_answers_for_the_files_that_the_browser_kept_from_an_earlier_one(crawler, gaps):
    sql = "select requests from page_checks join urls on urls.id = url_id where url in (?, ?)"
    assert crawler.query(sql, *map(crawler.server.url, ("/stays-hidden", "/dead-script"))) == [(3,), (3,)]
