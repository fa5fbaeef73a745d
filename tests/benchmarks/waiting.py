"""What a long poll and a tracker that never answers cost, when every page has them.

Run as `python -m tests.benchmarks.waiting [PAGES]`.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from fixtures.benchmark_sites import noisy, scripted
from fixtures.server import Server
from tests.crawling import Crawler

FIRST_PAGES = 20


def measure(build, count):
    with Server(latency=0.03) as server, tempfile.TemporaryDirectory() as folder:
        os.environ["SSL_CERT_FILE"] = str(server.authority_file)
        site, crawler = build(server, count), Crawler(server, Path(folder))
        crawler.write_profile(*site.seeds, browser={"tabs": 4}, scope={"hosts": ["*.site.test"]})
        started = time.monotonic()
        assert crawler.start(errors=sys.stderr).wait() == 0
        ended = time.monotonic()
        drawn = sorted(server.hits(f"{page}.json")[0].at for page in site.pages)  # each asks once it has a tab
        rate = (count - FIRST_PAGES - 1) / (drawn[-1] - drawn[FIRST_PAGES])
        (summary,) = crawler.rows("report", crawler.collection, "summary")
        archived = len(site.needs & crawler.archived()) / len(site.needs)
        times = f"{drawn[FIRST_PAGES] - started:.0f} s | {rate:.1f} | {ended - drawn[-1]:.0f} s"
        print(f"| {build.__name__} | {times} | {archived:.1%} | {summary['incomplete']} |", flush=True)


if __name__ == "__main__":
    print(f"| Site | First {FIRST_PAGES} pages | Then pages/s | After the last | Archived | Incomplete |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind in scripted, noisy:
        measure(kind, int(sys.argv[1]) if sys.argv[1:] else 200)
