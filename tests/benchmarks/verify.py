"""The time that `verify` takes beside the crawl's: python -m tests.benchmarks.verify [PAGES]"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from fixtures.server import Server
from tests.crawling import COMMAND, Crawler, add_site


def measured(*arguments):
    """CPU time is sampled over all descendants, as the system does not credit Chromium's to us."""
    started, used = time.monotonic(), {}
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            used |= {each.pid: sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True))}
        time.sleep(0.1)
    assert process.returncode == 0
    return f"{arguments[0]} {time.monotonic() - started:.1f} s ({sum(used.values()):.1f} s of CPU)"


def main(pages=200):
    for script in True, False:
        with Server() as server, tempfile.TemporaryDirectory() as folder:
            add_site(server, pages, script=script)
            crawler = Crawler(server, Path(folder))
            crawler.write_profile()
            times = measured("run", crawler.profile), measured("verify", crawler.collection)
            print(f"{pages} pages {'with' if script else 'without'} scripts: {', '.join(times)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
