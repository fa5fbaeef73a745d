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


def more_button(name, condition="true"):
    fetching = f"if ({condition}) fetch('/{name}.json').{SHOW}"
    return f'<main>{words(name + " intro", 200)}<button onclick="{fetching}">Load more</button></main>'


PAGES = {
    "sound": more_button("sound") + '<video src="/sound.mp4"></video><img src="/sound.png">',
    "swapped-answer": f"<script>fetch('/swapped.json').{SHOW}</script>{words('long', 600)}",
    "missing-chunk": '<script type="module" src="/app.js"></script>',
    "missing-picture": '<img src="/lost.png">',
    "missing-segment": '<video><source src="/stream/index.m3u8" type="application/x-mpegurl"></video>',
    "missing-rows": more_button("rows"),
    "dead-video": f"""<video id="film" src="/film.mp4"></video><script>
        if (!({LIVE})) film.src = URL.createObjectURL(new Blob(["no film"]))</script>""",
    "dead-script": f"<script>if ({LIVE}) document.write('{words('drawn')}')</script>",
    "dead-control": more_button("control", LIVE.replace('"', "'")),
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
    "stays-hidden": ("/stays-hidden", "stays hidden"),
    "no-pictures": ("/no-pictures", "0 of the 3 pictures"),
}


def add_site(server):
    server.add("/", page(anchors(*(f"/{name}" for name in PAGES))))
    for name, body in PAGES.items():
        server.add(f"/{name}", page(f"<h1>{name}</h1>{body}"))
    for name in "sound", "swapped", "rows", "control":
        server.add(f"/{name}.json", json.dumps(words(name, 8)))
    for name in "sound", "lost", "gallery1", "gallery2", "gallery3":
        server.add(f"/{name}.png", image(name))
    for path in "/sound.mp4", "/film.mp4":
        server.add(path, (MEDIA / "film.mp4").read_bytes())
    server.mount("/stream/", MEDIA / "stream")
    server.add("/app.js", "import('./chu' + 'nk.js')")
    server.add("/chunk.js", "document.title = 'whole'")


def plant(collection, url):
    """In the ledger, from which the indexes are written anew, so that the files are sound."""
    with closing(sqlite3.connect(collection / "ledger.sqlite")) as ledger, ledger:
        of_url = "url_id = (select id from urls where url = ?)"
        for path in "/chunk.js", "/lost.png", "/stream/2.ts", "/rows.json":
            for table in "judgements", "captures":
                ledger.execute(f"delete from {table} where {of_url}", (url(path),))
        own, other = (
            ledger.execute(f"select index_line from captures where {of_url}", (url(path),)).fetchone()[0]
            for path in ("/swapped.json", "/sound.json")
        )
        ledger.execute(
            f"update captures set index_line = ? where {of_url}",
            (relocated(own, **entry_of(other)), url("/swapped.json")),
        )


@pytest.fixture(scope="module")
def gaps(tmp_path_factory):
    with Server() as server:
        add_site(server)
        crawler = Crawler(server, tmp_path_factory.mktemp("faults"))
        crawler.run()
    plant(crawler.collection, server.url)
    done = crawler.command("verify", crawler.collection, "--format", "jsonl", "--gaps", code=3)
    rows = [row for row in map(json.loads, done.stdout.splitlines()) if row["result"] != "repaired"]
    assert {row["result"] for row in rows} == {"gap"}
    start = len(server.url()) - 1
    return [(row["page"][start + 1 :], row["url"][start:], row["detail"]) for row in rows]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_planted_fault_is_named(gaps, name):
    path, detail = EXPECTED[name]
    assert [row for row in gaps if row[:2] == (name, path) and detail in row[2]], gaps


def test_the_sound_pages_have_no_gap(gaps):
    assert {row[0] for row in gaps} <= EXPECTED.keys(), gaps
