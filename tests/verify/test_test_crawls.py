"""Keeping and discarding test crawls, also when that is cut short at any step."""

import itertools
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from browsercrawl.archive.index import entry_of
from browsercrawl.crawl.store.keeping import discard_crawl, keep_crawl
from browsercrawl.ledger import keeping
from browsercrawl.verify.verify import verify_files
from fixtures.server import Server
from tests import loops
from tests.crawling import Crawler, add_site, read_records


class Killed(BaseException):
    pass


def tables(collection):
    with closing(sqlite3.connect(collection / "ledger.sqlite")) as ledger:
        names = ledger.execute("select name from sqlite_master where type = 'table' and name != 'sqlite_sequence'")
        return {name: ledger.execute(f"select * from {name}").fetchall() for (name,) in names.fetchall()}


def files(collection):
    return {str(path.relative_to(collection)) for path in collection.glob("*/**/*")}


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """A crawl, and a test crawl of the site after it has grown."""
    with Server() as server:
        crawler = Crawler(server, tmp_path_factory.mktemp("trial"))
        add_site(server, 2)
        crawler.run()
        before = tables(crawler.collection), files(crawler.collection)
        add_site(server, 4)
        crawler.run(flags=["--test"])
    return crawler, before


def assert_indexes_name_what_is_there(collection):
    for index in collection.rglob("*.cdxj"):
        for line in index.read_text().splitlines():
            assert (index.parent.parent / "archive" / entry_of(line)["filename"]).is_file()


def cut_short(settle, source, folder, monkeypatch):
    """Copies of the collection, each left as by a kill before one more of the steps."""
    for fatal in itertools.count():
        collection, steps = shutil.copytree(source, folder / str(fatal)), itertools.count()

        def mortal(function, fatal=fatal, steps=steps):
            def step(*arguments, **named):
                if next(steps) >= fatal:
                    raise Killed
                return function(*arguments, **named)

            return step

        with monkeypatch.context() as patch, suppress(Killed):
            for owner, names in (Path, "rename replace rmdir unlink"), (os, "fsync"), (keeping, "adopt erase end"):
                for name in names.split():
                    patch.setattr(owner, name, mortal(getattr(owner, name)))
            settle(collection)
        if not (collection / "test-2").exists() and not tables(collection)["settlements"]:
            assert fatal > 5
            return
        assert_indexes_name_what_is_there(collection)
        yield collection


def test_keep_survives_a_kill_at_every_step(trial, tmp_path, monkeypatch):
    crawler, _ = trial
    records = len(crawler.records())
    for collection in cut_short(keep_crawl, crawler.collection, tmp_path, monkeypatch):
        assert keep_crawl(collection) == 2
        assert not (collection / "test-2").exists()
        assert len(read_records(collection / "archive")) == records
        assert loops.run(verify_files(collection)) == []
        assert not tables(collection)["settlements"]


def test_discard_leaves_no_trace_after_a_kill_at_every_step(trial, tmp_path, monkeypatch):
    crawler, before = trial
    for collection in cut_short(discard_crawl, crawler.collection, tmp_path, monkeypatch):
        assert discard_crawl(collection) == 2
        held = {name: rows for name, rows in tables(collection).items() if name != "warcs"}
        assert held == {name: rows for name, rows in before[0].items() if name != "warcs"}
        assert files(collection) == before[1]


def test_commands(trial, tmp_path):
    crawler, _ = trial
    kept, discarded = (shutil.copytree(crawler.collection, tmp_path / name) for name in ("kept", "discarded"))
    assert "not a test crawl" in crawler.command("discard", kept, "--crawl", 1, code=2).stderr
    assert "Kept crawl 2" in crawler.command("keep", kept).stderr
    assert "no test crawl" in crawler.command("discard", kept, code=2).stderr
    shutil.rmtree(discarded / "test-2")
    assert "Discarded crawl 2" in crawler.command("discard", discarded).stderr
    crawler.command("verify", discarded, "--files-only")


@pytest.mark.parametrize("earlier_can_go_on", [False, True])
def test_discard_removes_the_starts_of_downloads_that_no_crawl_can_use(trial, tmp_path, earlier_can_go_on):
    collection = shutil.copytree(trial[0].collection, tmp_path / "copy")
    (collection / ".partial").mkdir()
    (start := collection / ".partial" / "film.part").write_bytes(b"film")
    if earlier_can_go_on:
        with closing(sqlite3.connect(collection / "ledger.sqlite")) as ledger, ledger:
            ledger.execute("update crawls set state = 'limited' where id = 1")
    discard_crawl(collection)
    assert start.exists() == earlier_can_go_on
