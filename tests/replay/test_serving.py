"""The `replay` command, what pywb sees of a crawl that has not ended, and a WACZ down a pipe."""

import asyncio
import io
import subprocess
import time
import zipfile
from contextlib import closing
from http.client import HTTPConnection

import pytest
from aiohttp import web

from browsercrawl.model.errors import CannotContinue
from browsercrawl.replay import pywb
from browsercrawl.replay.catalogue import Catalogue
from browsercrawl.replay.server import ReplayServer, serving
from fixtures.content import image, page
from tests.crawling import COMMAND, add_site
from tests.replaying import fetched, pywb_on


def eventually(holds):
    deadline = time.monotonic() + 240
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return True


def test_a_running_and_a_killed_crawl_replay(crawler, server):
    pages, pictures = add_site(server, 2)
    server.add(pictures[0], image("front"))
    server.add(pages[1], page("slow"), delay=1000)
    crawler.write_profile()
    with pywb_on(crawler.collection) as prefix:

        def replays():
            return {fetched(f"{prefix}{way}/{pictures[0]}") for way in ("id_", "ir_")} == {image("front")}

        assert crawler.interrupt(lambda: eventually(replays)) == -9
        assert replays()
        piped = subprocess.run([*COMMAND, "export", crawler.collection, "--format", "wacz"], capture_output=True)
        with zipfile.ZipFile(io.BytesIO(piped.stdout)) as package:
            assert package.testzip() is None
            assert pictures[0].encode() in package.read("indexes/index.cdx")
        assert "interrupted" in crawler.command("patch", crawler.collection, code=2).stderr
        server.add(pages[1], page("quick"))
        crawler.run()
        assert replays()


def test_pywb_finds_an_index_that_comes_within_the_second_of_its_last_look(tmp_path):
    (indexes := tmp_path / "indexes").mkdir()
    line = 'test,site)/ 20200101000000 {"url": "http://site.test/", "filename": "a.warc.gz", "offset": "0"}\n'
    with pywb_on(tmp_path) as prefix:
        time.sleep(1 - time.time() % 1)
        (indexes / "a.draft").write_text(line)
        for _ in range(2):  # the first look changes the time at which the folder was read
            assert not fetched(f"{prefix}cdx?url=site.test/")
        (indexes / "a.draft").rename(indexes / "a.cdxj")
        assert b"20200101000000" in fetched(f"{prefix}cdx?url=site.test/")


def test_a_good_capture_is_preferred_until_the_command_is_killed(crawler, server):
    async def broken_off(request):
        response = web.StreamResponse(headers={"Content-Length": "5000", "Content-Type": "image/png"})
        await response.prepare(request)
        await response.write(b"start")
        await asyncio.sleep(0.05)
        request.transport.abort()
        return response

    server.add("/", page('<img src="/error.png"><img src="/cut.png">'))
    pictures = [server.add("/error.png", status=500), server.route("/cut.png", broken_off)]
    crawler.run()
    for url in pictures:
        server.add(url, image(url))
    crawler.run()
    command = [*COMMAND, "replay", crawler.collection]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            prefix, start = process.stdout.readline().strip(), process.stdout.readline().strip()
            assert prefix.startswith("http://127.0.0.1:")
            assert start.endswith(server.url())
            assert [fetched(f"{prefix}2000id_/{url}") for url in pictures] == [image(url) for url in pictures]
        finally:
            process.kill()
    eventually(lambda: fetched(prefix) is None)


def test_another_name_for_this_machine_is_refused(tmp_path):
    with ReplayServer(Catalogue(tmp_path), None) as server, server.serving():
        for host, status in ("rebound.test", 421), ("localhost:8080", 204):
            with closing(HTTPConnection(*server.server_address)) as connection:
                connection.request("GET", "/archive/ir_/urn:reader-acted", headers={"Host": host})
                assert connection.getresponse().status == status


def test_without_pywb(monkeypatch, tmp_path):
    monkeypatch.setattr(pywb.importlib.util, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CannotContinue, match=r"install .*\[replay\]"), serving(tmp_path):
        pass
