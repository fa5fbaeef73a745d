"""What release 0.2.0 stored, and the sites that it crawled.

`python -m tests.upgrade.stored_0_2_0 PATH/TO/0.2.0/bin/browsercrawl`, as root, writes the file again.
"""

import json
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from aiohttp import web

from fixtures.content import anchors, image, page, words
from fixtures.documents import pdf
from fixtures.server import Server
from tests.crawling import Crawler
from tests.harvest.support import private_network
from tests.upgrade import stored

STORED = Path(__file__).with_name("release-0.2.0.tar.xz")
PORT = 18413
SITE = f"http://www.site.test:{PORT}"
SEED = f"{SITE}/"
SETTINGS = {"politeness": {"pages_per_host": 1}, "process": {"patterns": ["!/imprint"], "fields": {"heading": "h1"}}}
SEARCHES = "harbour", '"north pier"', "zurich", "図書館", "dredging", "registered", "closed", "reopened"
SOCKET_PAGE = """<h1 id="tide"></h1><script>const socket = new WebSocket(`ws://${location.host}/socket`);
socket.onopen = () => socket.send("tide"); socket.onmessage = ({data}) => tide.textContent = data</script>"""
_WITHOUT_PATHS = {
    "ledger.sqlite": "update crawls set profile_path = null",
    "registry.sqlite": "update profiles set path = 'settings.yml'",
}


def unpack(folder):
    return stored.unpack(folder, STORED)


def answers_of(crawler):
    """What the commands say of the two finished crawls. The release's own answers are stored beside the collection."""
    return {
        "exports": [crawler.rows("export", crawler.collection, "--crawl", number) for number in (1, 2)],
        "changed": crawler.rows("export", crawler.collection, "--crawl", 2, "--changed"),
        "changes": crawler.rows("report", crawler.collection, "changes", "--crawl", 2),
        "searches": {query: crawler.rows("search", crawler.collection, query) for query in SEARCHES},
    }


def add_site(server, notice):
    async def converse(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for _ in socket:
            await socket.send_str("High water at noon")
        return socket

    async def members(request):
        if request.cookies.get("visit") != "first":
            return web.Response(status=403)
        return web.Response(text=page(words("members")), content_type="text/html")

    server.url(scheme="http")
    picture = server.add(f"{SITE}/picture.png", image(1, 30))
    server.route(f"{SITE}/socket", converse)
    server.route(f"{SITE}/members", members)
    server.add(f"{SITE}/minutes.pdf", pdf("The council approved the dredging"))
    menu = f"<nav>{anchors('/story', '/story?utm_source=feed', '/notice', '/live', '/imprint', '/minutes.pdf')}</nav>"
    front = page(f'{menu}<p>{words(0)}</p><img src="{picture}">{anchors("/slow")}', "Harbour")
    server.add(SEED, front, headers={"Set-Cookie": "visit=first; Path=/"})
    story = f"""<meta name="author" content="The harbour office">{menu}<article><h1>The north pier</h1>
        <p>A café in Zürich, and 市立図書館. {words(1, 80)}</p><p><em>{words(2, 80)}</em></p></article>
        <div id="comments"><div class="comment"><p>{words("comment")}</p></div></div>"""
    server.route(f"{SITE}/story", _answering(page(story, "The north pier")), below=True)
    server.add(f"{SITE}/notice", page(f"<h1>The slipway is {notice}</h1><p>{words(3)}</p>"))
    server.add(f"{SITE}/live", page(SOCKET_PAGE))
    server.add(f"{SITE}/imprint", page(f"<p>A registered charity. {words(4)}</p>"))
    server.add(f"{SITE}/slow", page(words("slow") + anchors("/members")))


def _answering(html):
    async def answer(request):
        return web.Response(text=html, content_type="text/html")

    return answer


def _store(command, folder):
    with Server(http_port=PORT) as server:
        crawler = Crawler(server, folder, [command])
        for notice in "closed", "reopened":
            add_site(server, notice)
            crawler.run(SEED, **SETTINGS)
        server.add(f"{SITE}/slow", delay=600)
        server.log.clear()
        crawler.interrupt(lambda: server.hits(f"{SITE}/slow"))
    (folder / "answers.json").write_text(json.dumps(answers_of(crawler)))
    stored.store_registry(command, folder)
    for path in [*folder.rglob("*.sqlite")]:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            if path.name in _WITHOUT_PATHS:
                database.execute(_WITHOUT_PATHS[path.name])
            database.execute("vacuum")
            database.execute("pragma wal_checkpoint(truncate)")
    with tarfile.open(STORED, "w:xz") as archive:
        for name in "collection", "registry", "answers.json":
            archive.add(folder / name, name, filter=stored.without_traces)


if __name__ == "__main__":
    with private_network(), tempfile.TemporaryDirectory() as scratch:
        _store(sys.argv[1], Path(scratch))
