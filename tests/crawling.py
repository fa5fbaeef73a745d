"""Running the real command against the fixture server, and reading back what it left."""

import gzip
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from fastwarc.warc import ArchiveIterator as FastIterator
from warcio.archiveiterator import ArchiveIterator

from fixtures.content import anchors, image, page, words
from fixtures.server import Server

COMMAND = [sys.executable, "-m", "browsercrawl"]
SCRIPT = "<script>document.title += ''</script>"  # makes a page need the browser


@dataclass
class Record:
    type: str
    url: str
    warc_headers: dict
    status: int | None
    headers: list
    body: bytes

    @property
    def is_cut(self):
        """A revisit is marked as truncated too, since it leaves its payload out."""
        return self.type != "revisit" and "WARC-Truncated" in self.warc_headers


def read_records(folder):
    """All records of the sealed files, each file checked by two independent readers."""
    records = []
    for path in sorted(Path(folder).rglob("*.warc.gz")):
        with path.open("rb") as stream:
            independent = [record.verify_block_digest() for record in FastIterator(stream, parse_http=False)]
        start = len(records)
        with path.open("rb") as stream:
            for record in ArchiveIterator(stream, check_digests="raise"):
                head, http = dict(record.rec_headers.headers), record.http_headers
                status = int(http.get_statuscode()) if http and record.rec_type != "request" else None
                url, body = head.get("WARC-Target-URI", ""), record.raw_stream.read()
                records.append(Record(record.rec_type, url, head, status, http.headers if http else [], body))
        assert independent == [True] * (len(records) - start), path
    return records


class Crawler:
    """One profile and one collection. Crawls are unthrottled unless the profile says otherwise."""

    def __init__(self, server: Server, folder: Path, command=COMMAND):
        self._command = command
        self.server = server
        self.profile = folder / "profile.yml"
        self.collection = folder / "collection"

    @classmethod
    def patched(cls, server, folder, statements):
        """One whose process first runs some Python, to shorten a wait or to cause a fault."""
        start = "import runpy; runpy.run_module('browsercrawl', run_name='__main__')"
        return cls(server, folder, [sys.executable, "-c", f"{statements}\n{start}"])

    def write_profile(self, *seeds, **keys):
        profile = {"seeds": list(seeds) or [self.server.url()], "output": str(self.collection)} | keys
        profile["politeness"] = {"delay": 0, "pages_per_host": 4} | keys.get("politeness", {})
        profile["browser"] = {"tabs": 2} | keys.get("browser", {})
        profile["network"] = {"resolve": self.server.resolve} | keys.get("network", {})
        self.profile.write_text(json.dumps(profile, indent=1))

    def run(self, *seeds, flags=(), code=0, **keys):
        """Crawl with a profile of these seeds (by default the server's root) and top-level keys."""
        self.write_profile(*seeds, **keys)
        return self.command("run", self.profile, *flags, code=code)

    def command(self, *arguments, code=0):
        done = subprocess.run([*self._command, *map(str, arguments)], capture_output=True, text=True, timeout=280)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    def start(self, *flags, errors=subprocess.PIPE):
        argv = [*self._command, "run", str(self.profile), *flags]
        return subprocess.Popen(argv, stderr=errors, text=True, start_new_session=True)

    def interrupt(self, when, stop_with=signal.SIGKILL):
        """Run the profile until `when()` holds, signal its process group, and return the exit code."""
        process = self.start()
        while process.poll() is None and not when():
            time.sleep(0.005)
        if process.poll() is None:
            os.killpg(process.pid, stop_with)
        _, errors = process.communicate(timeout=60)
        assert "Traceback" not in errors, errors
        return process.returncode

    def rows(self, *arguments):
        return [json.loads(line) for line in self.command(*arguments, "--format", "jsonl").stdout.splitlines()]

    def query(self, sql, *parameters):
        with closing(sqlite3.connect(self.collection / "ledger.sqlite")) as ledger:
            return ledger.execute(sql, parameters).fetchall()

    def outcomes(self):
        """Of the latest crawl, by URL."""
        sql = """select url, outcome from judgements join urls on urls.id = url_id
                 where role != 'guide' and crawl_id = (select max(id) from crawls)"""
        return dict(self.query(sql))

    def seed_outcomes(self):
        return dict(self.query("select url, outcome from seed_outcomes where crawl_id = (select max(id) from crawls)"))

    def records(self):
        return read_records(self.collection)

    def answers(self, url):
        return [record for record in self.records() if record.url == url and record.type in ("response", "revisit")]

    def archived(self):
        """The URLs that have a whole 200 answer."""
        whole = (r for r in self.records() if r.status == 200 and not r.is_cut)
        return {record.url for record in whole}

    def assert_ledger_matches_archive(self):
        assert not list(self.collection.rglob("*.open"))
        sql = "select path, offset, captures.length, record_id from captures join warcs on warcs.id = warc_id"
        captures = self.query(sql)
        for path, offset, length, record_id in captures:
            with (self.collection / path).open("rb") as file:
                file.seek(offset)
                assert f"WARC-Record-ID: {record_id}".encode() in gzip.decompress(file.read(length))[:2000]
        assert len(captures) == sum(record.type not in ("warcinfo", "request") for record in self.records())


def add_site(server, count, *, host="www.site.test", picture_side=8, script=False):
    """A front page that links to the other pages; each has its own text and picture. Returns pages and pictures."""
    pages = [server.url(f"/p{number}" if number else "/", host) for number in range(count)]
    pictures = [server.url(f"/{number}.png", host) for number in range(count)]
    for url, picture in zip(pages, pictures, strict=True):
        server.add(picture, image((host, picture.rpartition("/")[2]), picture_side))
        onward = anchors(*pages[1:]) if url == pages[0] else ""
        server.add(url, page(f'<p>{words(url)}</p><img src="{picture}">{onward}{SCRIPT if script else ""}'))
    return pages, pictures
