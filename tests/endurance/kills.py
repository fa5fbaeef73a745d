"""Kill a crawl at seeded random moments, and compare what it ends with against an undisturbed crawl.

Run as `python -m tests.endurance.kills [KILLS]`.
"""

import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from fixtures.content import anchors, page
from fixtures.server import Server
from tests.crawling import Crawler, add_site

# Small thresholds, so that kills also land in rotations and in files of their own.
ROTATING = """
from browsercrawl.cli.main import main
from browsercrawl.crawl.store import recorder
from browsercrawl.crawl.store import warc_files
warc_files.ROTATE_AT, recorder.OWN_FILE_BYTES = 100_000, 2_000_000
main()
"""


def survives_kills(server, folder, kills):
    """Returns how many kills hit a running crawl."""
    chance = random.Random(kills)
    pages, _ = add_site(server, 4 * kills + 10, picture_side=120, script=True)
    files = [server.add(f"/{n}.zip", chance.randbytes(2_500_000)) for n in range(kills // 3)]
    onward = pages[1:] + files
    chance.shuffle(onward)
    server.add("/", page(anchors(*onward)))
    server.latency = 0.02

    (folder / "calm").mkdir()
    calm = Crawler(server, folder / "calm")
    calm.run()

    shaken = Crawler(server, folder, command=[sys.executable, "-c", ROTATING])
    shaken.write_profile(politeness={"delay": 0.1})
    landed = 0
    for _ in range(kills):
        claimed = _claimed(shaken)
        landed += shaken.interrupt(_moment(chance, server, shaken)) == -signal.SIGKILL
        assert claimed <= _claimed(shaken)
    shaken.run()
    assert shaken.query("select count(*) from crawls") == [(1,)]
    assert shaken.archived() == calm.archived()
    assert shaken.outcomes() == calm.outcomes()
    shaken.assert_ledger_matches_archive()
    return landed


def _moment(chance, server, crawler):
    """A random while after the run's first request, or now and then after it starts recovering."""
    log = crawler.collection / "crawl.log"
    recovering = log.exists() and chance.random() < 0.25
    watched = (lambda: log.stat().st_size) if recovering else (lambda: len(server.log))
    before, wait, due = watched(), chance.uniform(0, 0.03 if recovering else 0.7), None

    def reached():
        nonlocal due
        if due is None and watched() > before:
            due = time.monotonic() + wait
        return due is not None and time.monotonic() >= due

    return reached


def _claimed(crawler):
    if not (crawler.collection / "ledger.sqlite").exists():
        return set()
    return set(crawler.query("select record_id from captures"))


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    with Server() as running, tempfile.TemporaryDirectory() as scratch:
        os.environ["SSL_CERT_FILE"] = str(running.authority_file)
        hits = survives_kills(running, Path(scratch), count)
        files = len(list(Path(scratch, "collection").rglob("*.warc.gz")))
    print(f"{hits} of {count} kills hit a running crawl. It ended with the same URLs, in {files} valid WARC files.")
