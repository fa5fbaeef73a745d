"""The time that `verify` takes beside the crawl's: python -m tests.benchmarks.verify [PAGES]"""

import sys
import tempfile
import time
from pathlib import Path

from fixtures.server import Server
from tests.crawling import Crawler, add_site


def seconds(crawler, *arguments):
    started = time.monotonic()
    crawler.command(*arguments)
    return time.monotonic() - started


def main(pages=200):
    for script in True, False:
        with Server() as server, tempfile.TemporaryDirectory() as folder:
            add_site(server, pages, script=script)
            crawler = Crawler(server, Path(folder))
            crawler.write_profile()
            crawl, verify = seconds(crawler, "run", crawler.profile), seconds(crawler, "verify", crawler.collection)
            print(
                f"{pages} pages {'with' if script else 'without'} scripts: crawl {crawl:.1f} s, verify {verify:.1f} s"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
