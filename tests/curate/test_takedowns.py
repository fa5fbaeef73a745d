"""Withholding and erasing, on a collection with two crawls, a test crawl and an import."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.ledger.takedowns import Target, covers
from browsercrawl.verify.files import check_files
from fixtures.content import anchors, image, page, words
from fixtures.server import Server
from tests.crawling import COMMAND, Crawler, read_records
from tests.curate.support import compressed, files_holding, head, packed_values, record, response, sha1
from tests.loops import run
from tests.replaying import fetched, pywb_on

KILLS = int(os.environ.get("ERASE_KILLS", "12"))  # `just erase-kills` makes more
SECRET = "quillwortzephyr"
TRACE = SECRET[3:]  # a full-text index stores a word without the start that it shares with the one before
PICTURE = image("portrait", 60)
DRAWN = f"""<main></main><button onclick="this.after('More about {SECRET}')">Show {SECRET}</button><script>
    fetch("/people/ann.json").then(r => r.json()).then(d => document.querySelector("main").append(d.text))</script>"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The private page's picture is met first, so that the public one with the same bytes is a revisit of it."""
    folder = tmp_path_factory.mktemp("takedowns")
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(server.authority_file))
        crawler = Crawler(server, folder)
        server.add("/", page(words("home") + anchors("/people/ann")))
        server.add("/people/ann", page(f'{DRAWN}<img src="/people/ann.png">{anchors("/harbour")}', SECRET))
        server.add("/people/ann.json", f'{{"text": "{SECRET} {words("ann", 200)}"}}')
        server.add("/harbour", page(f'{words("harbour")}<img src="/harbour.png">'))
        for path in "/people/ann.png", "/harbour.png":
            server.add(path, PICTURE)
        old, url = folder / "old.warc", server.url
        old.write_bytes(
            response(url("/people/old.png"), image("old"), "image/png", chunked=True)
            + record("metadata", url("/people/ann"), f"outlink: {SECRET}".encode())
            + record("revisit", url("/old.png"), head("image/png"), Payload_Digest=sha1(image("old")))
        )
        (texts := folder / "text.warc.gz").write_bytes(
            compressed(record("resource", f"urn:text:{url('/people/ann')}", SECRET.encode()), response(url("/x"), "x"))
        )
        crawler.command("import", crawler.collection, old, texts)
        crawler.run(browser={"screenshots": True})
        crawler.run(flags=["--test"])
        crawler.run()
        yield crawler


@pytest.fixture
def crawler(original, tmp_path):
    copy = Crawler(original.server, tmp_path)
    shutil.copytree(original.collection, copy.collection)
    return copy


def contents_of(collection):
    """The id and block of every record in the crawls' own files."""
    records = read_records_of_crawls(collection)
    return {each.warc_headers["WARC-Record-ID"]: (each.url, each.type, each.body) for each in records}


def read_records_of_crawls(collection):
    own = collection.with_name(f"{collection.name}-own")
    shutil.rmtree(own, ignore_errors=True)
    own.mkdir()
    for path in collection.rglob("profile-*.warc.gz"):
        (own / path.name).symlink_to(path)
    return read_records(own)


def assert_erased(collection, before, traces):
    assert files_holding(collection, *traces) == []
    assert not list(collection.rglob("*.draft"))
    expected = {
        id: (url, "response", PICTURE) if url.endswith("/harbour.png") and kind == "revisit" else (url, kind, body)
        for id, (url, kind, body) in before.items()
        if "/people/" not in url
    }
    assert contents_of(collection) == expected
    (collection / ".spool").mkdir()
    assert run(check_files(collection, None)) == []


def traces_in(collection):
    packed = [value for value, text in packed_values(collection / "ledger.sqlite") if SECRET.encode() in text]
    shots = [
        each.body
        for each in read_records_of_crawls(collection)
        if each.url.startswith("urn:view:") and "/people/" in each.url
    ]
    assert packed and shots
    return [TRACE, *(each[len(each) // 2 :][:64] for each in packed), *(each[-3000:] for each in shots)]


def test_erased_content_is_in_no_file_and_is_captured_no_more(crawler, tmp_path):
    collection, server = crawler.collection, crawler.server
    before, traces = contents_of(collection), traces_in(collection)
    assert "ledger.sqlite" in files_holding(collection, TRACE)
    crawler.command("export", collection, "--to", tmp_path / "earlier.wacz")
    order = "erase", collection, server.url("/people/"), "--prefix", "--reason", "A complaint"

    refused = crawler.command(*order, code=2).stderr
    assert f"{server.url('/people/ann')}  (" in refused and server.url("/harbour.png") in refused
    assert contents_of(collection) == before
    assert str(tmp_path / "earlier.wacz") in crawler.command(*order, "--yes").stderr

    assert_erased(collection, before, traces)
    [row] = crawler.rows("report", collection, "withheld")
    assert (row["url"], row["action"], row["reason"], row["captures"]) == (order[2], "erased", "A complaint", 0)
    assert [hit["url"] for hit in crawler.rows("search", collection, words("harbour", 5))] == [server.url("/harbour")]
    with pywb_on(collection) as replay:
        assert fetched(f"{replay}2099id_/{server.url('/harbour.png')}") == PICTURE
        assert fetched(f"{replay}2099id_/{server.url('/old.png')}") == image("old")

    asked = len(server.hits("/people/ann"))
    crawler.run()
    (again := tmp_path / "again.warc").write_bytes(
        response(server.url("/people/bob"), SECRET) + response(server.url("/y"), "y")
    )
    crawler.command("import", collection, again)
    assert len(server.hits("/people/ann")) == asked
    assert files_holding(collection, TRACE) == []
    assert crawler.rows("report", collection, "seeds")[0]["outcome"] == "complete"


def test_erasing_survives_kills(crawler, tmp_path):
    before, traces = contents_of(crawler.collection), traces_in(crawler.collection)
    killing = [
        sys.executable,
        "-m",
        "tests.curate.killing",
        crawler.collection,
        crawler.server.url("/people/"),
        str(KILLS),
    ]
    subprocess.run(killing, check=True, cwd=Path(__file__).parents[2])
    for number in range(KILLS):
        assert_erased(tmp_path / f"killed-{number}", before, traces)


def test_what_is_withheld_stays_in_the_archive_and_out_of_sight_until_it_is_lifted(crawler, tmp_path):
    collection, url = crawler.collection, crawler.server.url
    files = {path: path.read_bytes() for path in collection.glob("archive/*")}
    people = url("/people/").replace("https://www.", "http://")
    crawler.command("withhold", collection, people, "--prefix", "--reason", "Asked", "--until", "2999-01-01")

    assert {path: path.read_bytes() for path in collection.glob("archive/*")} == files
    assert crawler.rows("search", collection, SECRET) == []
    (shared := tmp_path / "shared").mkdir()
    for name, *options in ["pages.jsonl"], ["last.wacz"], ["all.wacz", "--all"]:
        crawler.command("export", collection, "--to", shared / name, *options)
    assert files_holding(shared, TRACE) == []
    with zipfile.ZipFile(shared / "last.wacz") as package:
        package.extractall(tmp_path / "last")
    shutil.copy(tmp_path / "last/indexes/index.cdx", tmp_path / "last/indexes/index.cdxj")
    assert b"/people/" not in (tmp_path / "last/indexes/index.cdx").read_bytes()
    assert any(PICTURE in gzip.decompress(path.read_bytes()) for path in (tmp_path / "last/archive").iterdir())
    with pywb_on(collection) as replay:
        assert fetched(f"{replay}2099id_/{url('/people/ann')}") is None
        assert fetched(f"{replay}2099id_/{url('/harbour.png')}") == PICTURE
        assert "No order withholds" in crawler.command("withhold", collection, people, "--lift", code=2).stderr
        crawler.command("withhold", collection, url("/people/"), "--prefix", "--lift")
        assert SECRET.encode() in fetched(f"{replay}2099id_/{url('/people/ann')}")
    assert len(crawler.rows("search", collection, SECRET)) == 1


def test_replay_does_not_offer_a_withheld_seed_to_start_from(crawler):
    def offered():
        with subprocess.Popen([*COMMAND, "replay", crawler.collection], stdout=subprocess.PIPE, text=True) as replay:
            replay.stdout.readline()  # the archive's own address, which is written together with the rest
            replay.send_signal(signal.SIGINT)
            return [line.partition("/https:")[2] for line in replay.stdout.read().split()]

    assert offered() == [crawler.server.url().removeprefix("https:")]
    crawler.command("withhold", crawler.collection, crawler.server.url(), "--reason", "Asked")
    assert offered() == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["https://example.org/a"], "Say why"),
        (["https://example.org/a/*", "--reason", "x"], "--prefix"),
        (["mailto://ann", "--reason", "x"], "not an http or https address"),
        (["ann@example.org", "--prefix", "--reason", "x"], "not an http or https address"),
        (["example.org/a", "--reason", "x", "--until", "1/2/2031"], "year-month-day"),
        (["example.org/a", "--reason", "x", "--until", "2001-01-01"], "not in the future"),
    ],
)
def test_a_mistyped_order_is_refused(original, words, message):
    assert message in original.command("withhold", original.collection, *words, code=2).stderr


@given(st.sampled_from(["http://", "https://", "http://www.", "https://www."]), st.text("ab/?#", max_size=3))
def test_an_order_covers_the_spellings_of_its_url_and_no_neighbour(start, more):
    url = f"{start}example.org/ann{more}"
    is_same_page = more.partition("#")[0] in ("", "/")
    assert covers(Target("https://example.org/ann").ranges(), url) == is_same_page
    assert covers(Target("https://example.org/ann/", prefix=True).ranges(), url) == (not more or more[0] == "/")
    assert not covers(Target("https://example.org/", prefix=True).ranges(), f"{start}example.org.uk/{more}")
