"""What taking and finishing a page, and resuming, cost as the ledger grows.

Run as `python -m tests.benchmarks.frontier [URLS]`. Ten million URLs need about 4 GB of disk.
"""

import random
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from browsercrawl.crawl.frontier.seeds import SeedStates
from browsercrawl.crawl.links.enrolment import enrol
from browsercrawl.crawl.protocol import Captured
from browsercrawl.crawl.store.collection import writing
from browsercrawl.crawl.store.outcomes import Conclusion, conclude
from browsercrawl.ledger import crawls, frontier
from browsercrawl.ledger.cookie_file import CookieFile
from browsercrawl.ledger.database import open_ledger
from browsercrawl.ledger.pages import Page
from browsercrawl.model.judgement import Kind, Link
from browsercrawl.profile.load import parse_profile
from fixtures.content import words
from tests.extract.samples import study

HOSTS, PAGES, KNOWN_LINKS, NEW_LINKS = 100, 1000, 40, 10
PROFILE = "{seeds: https://h0.site.test/, scope: {hosts: ['*.site.test']}}"


def url(number):
    return f"https://h{number % HOSTS}.site.test/articles/{number * 2654435761 % 2**32:x}/{number}"


def fill(ledger, count):
    ledger.execute("pragma cache_size = -2000000")
    with ledger.atomic():
        ledger.conn.executemany("insert into hosts (name) values (?)", [(f"h{n}.site.test",) for n in range(1, HOSTS)])
        rows = ((url(number), number % HOSTS + 1) for number in range(count))
        ledger.conn.executemany("insert into urls (url, host_id) values (?, ?)", rows)
        ledger.execute(
            """insert into judgements
               (seed_id, url_id, role, crawl_id, host_id, kind, verdict, rule, level, outcome, depth, via, turn)
               select 1, id, 'link', 1, host_id, 'page', 'followed', 'hosts', 'collection',
                      iif(id % 3, 'queued', 'captured'), 2, 'link', id from urls where id > 1"""
        )
        ledger.execute("insert into links select 1, id / 50 + 2, id, 'link' from urls")
        ledger.execute("update seeds set link_turn = ?", (count,))


def measure(count):
    with tempfile.TemporaryDirectory() as scratch:
        folder, chance = Path(scratch), random.Random(1)
        profile = parse_profile(PROFILE, folder / "profile.yml")
        with closing(open_ledger(folder, create=True)) as ledger:
            with ledger.atomic():
                enrol(ledger, crawls.start(ledger, "scale", test=False), profile, lift_limits=False)
            fill(ledger, count)

        started = time.perf_counter()
        with writing(folder) as ledger:
            with ledger.atomic():
                by_id = enrol(ledger, crawls.latest(ledger), profile, lift_limits=False)
            queues = frontier.queues(ledger, 1)
            resuming, seed = (
                time.perf_counter() - started,
                SeedStates(profile, by_id, ledger, CookieFile(folder), None)[1],
            )

            menu = [words(line, 2) for line in range(40)]
            texts = ("<p>".join(menu + [words((turn, line)) for line in range(20)]) for turn in range(PAGES))
            hints = [study(text, rules=None).hints for text in texts]
            started = time.perf_counter()
            for turn in range(PAGES):
                (row,) = frontier.peek(ledger, 1, queues[turn % len(queues)], 1)
                known = (chance.randrange(count) for _ in range(KNOWN_LINKS))
                new = range(count + turn * NEW_LINKS, count + (turn + 1) * NEW_LINKS)
                page = Page("Title", "Text " * 400, True, None, "process.patterns")
                found = tuple(Link(url(number)) for number in (*known, *new))
                ending = Captured(Kind.PAGE, links=found, page=page, hints=hints[turn])
                with ledger.atomic():
                    conclude(ledger, None, Conclusion(row.key, seed.seed.url, ending), seed.scope)
            each = (time.perf_counter() - started) / PAGES
    print(f"{count:>12,} URLs: {each * 1000:.2f} ms to take and finish a page, {resuming:.2f} s to resume")


if __name__ == "__main__":
    measure(10_000)
    measure(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000)
