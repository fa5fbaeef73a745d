"""Crawling into a collection again: what is due, what is downloaded, and what has changed."""

import sqlite3
from contextlib import closing

import pytest
from aiohttp import web

from browsercrawl.api import Start, UsageError, due_starts
from browsercrawl.profile.load import parse_settings
from fixtures.content import anchors, page
from fixtures.documents import docx, odt, pdf
from tests.crawling import read_records

LARGE = 1_100_000
LONG_AGO = "Wed, 01 Jan 2020 00:00:00 GMT"


def change_ledger(desk, sql):
    with closing(sqlite3.connect(desk.collection / "ledger.sqlite")) as ledger, ledger:
        ledger.execute(sql)


def conditions(server, path):
    return [[value for name, value in hit.headers.items() if name.startswith("If-")] for hit in server.hits(path)]


def test_only_the_seeds_that_are_due_are_crawled(desk, server, crawler):
    every = {"/daily/": ", every: daily", "/weekly/": "", "/once/": ", every: never", "/new/": ""}
    desk.pages({path: [] for path in every})
    seeds = [f"{{url: '{server.url(path)}'{own}}}" for path, own in every.items()]

    def run_due():
        crawled = []
        for start in due_starts(desk.profile()):
            desk.crawl(start=start)
            crawled.append(sorted(desk.paths(desk.report("seeds"), "seed")))
        return crawled

    def pass_days(days):
        change_ledger(
            desk, f"update crawls set started_at = strftime('%Y-%m-%dT%H:%M:%S+00:00', started_at, '-{days} days')"
        )

    desk.write("every: 7d", seeds[:3])
    assert run_due() == [["/daily/", "/once/", "/weekly/"]]
    assert run_due() == []
    crawler.command("run", desk.profile_path, "--due", code=0)
    pass_days(2)
    desk.crawl(test=True)  # which is not kept
    assert run_due() == [["/daily/"]]
    change_ledger(desk, "update crawls set state = 'unfinished' where id = 3")
    pass_days(6)
    desk.write("every: 7d", seeds)
    assert run_due() == [["/daily/", "/new/"], ["/daily/", "/weekly/"]]
    desk.crawl(start=Start.CONTINUE)
    assert [len(server.hits(path)) for path in every] == [4, 3, 2, 1]


def test_a_snapshot_has_no_frequency(tmp_path):
    with pytest.raises(UsageError, match="a snapshot runs once"):
        parse_settings("every: 7d", tmp_path / "settings.yml")


def test_large_files_are_downloaded_only_if_they_have_changed(desk, server):
    async def restored(request):
        tag = f'"{len(server.hits("/restored.zip")) == 1}"'
        status = 304 if "If-None-Match" in request.headers else 200
        return web.Response(status=status, body=None if status == 304 else tag.encode() * LARGE, headers={"ETag": tag})

    minutes = odt(f'<p><a x:href="/linked">Dredging</a></p><!--{" " * LARGE}-->')
    server.add("/minutes.odt", minutes, headers={"ETag": 'W/"1"', "Set-Cookie": "a=b"})
    server.add("/dated.zip", b"d" * LARGE, headers={"Last-Modified": LONG_AGO})
    server.add("/hasty.zip", b"h" * LARGE, headers={"Last-Modified": LONG_AGO, "Date": LONG_AGO})
    server.add("/small.zip", b"s", headers={"ETag": '"1"'})
    server.route("/restored.zip", restored)
    names = "/minutes.odt", "/dated.zip", "/hasty.zip", "/small.zip", "/edited.zip", "/restored.zip"
    server.add("/", page(anchors(*names) + " " * LARGE), headers={"ETag": '"1"'})
    desk.pages({"/linked": []})
    for version in "1", "2", "2":
        server.add("/edited.zip", version.encode() * LARGE, headers={"ETag": f'"{version}"'})
        desk.crawl("")

    assert conditions(server, "/minutes.odt") == [[], ['W/"1"'], ['W/"1"']]
    assert conditions(server, "/dated.zip") == [[], [LONG_AGO], [LONG_AGO]]
    assert conditions(server, "/edited.zip") == [[], ['"1"'], ['"2"']]
    assert conditions(server, "/restored.zip") == [[], ['"True"'], [], ['"False"']]
    assert [conditions(server, path) for path in ("/", "/hasty.zip", "/small.zip")] == [[[], [], []]] * 3
    records = [record for record in read_records(desk.collection) if record.url == server.url("/minutes.odt")]
    first, _, revisit, _, note, *_ = records
    assert (revisit.type, revisit.status, revisit.warc_headers["WARC-Profile"][-19:]) == (
        "revisit",
        200,
        "server-not-modified",
    )
    assert revisit.warc_headers["WARC-Refers-To"] == first.warc_headers["WARC-Record-ID"]
    assert revisit.headers == [pair for pair in first.headers if pair[0] != "Set-Cookie"]
    assert note.body.startswith(b'status: 304\r\nheader: ETag: W/"1"\r\n')

    assert len(server.hits("/linked")) == 3
    assert "Dredging" in [row["text"] for row in desk.rows("export", desk.collection)]
    assert 2 * LARGE < desk.report()[0]["bytes"] < 2.1 * LARGE
    assert desk.rows("verify", desk.collection, "--files-only") == []
    server.log.clear()
    desk.crawl(test=True)
    assert conditions(server, "/minutes.odt") == [[]]


def test_documents_are_exported_searched_and_compared(desk, server):
    server.add("/", page(anchors("/a.pdf", "/b.docx", "/broken.pdf", "/private/c.txt")))
    server.add("/a.pdf", pdf("The dredging was approved", "Minutes"))
    server.add("/broken.pdf", pdf("")[:60])
    server.add("/private/c.txt", "dredging")
    for words in "Low water", "High water":
        server.add("/b.docx", docx(words))
        desk.crawl("process: {patterns: '!private'}")
    rows = desk.rows("export", desk.collection)
    assert desk.paths(rows) == ["/", "/a.pdf", "/b.docx"]
    assert (rows[1]["title"], rows[1]["type"], rows[2]["text"]) == ("Minutes", "application/pdf", "High water")
    assert desk.paths(desk.rows("export", desk.collection, "--changed")) == ["/b.docx"]
    assert desk.paths(desk.rows("search", desk.collection, "dredging")) == ["/a.pdf"]
    assert "text-failed" in [row["reason"] for row in desk.report("gaps")]
    assert desk.paths(desk.rows("verify", desk.collection, "--pages"), "page") == ["/"]
    explained = [desk.rows("explain", desk.profile_path, server.url(path))[0] for path in ("/a.pdf", "/d.zip")]
    assert [row["processed"] for row in explained] == ["yes", "no"]
