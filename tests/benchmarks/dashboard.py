"""Times each page of the dashboard on a ledger of a million URLs: python -m tests.benchmarks.dashboard [FOLDER]

A FOLDER is kept, and used again by the next run. CPU time is the server's, with its work in the background.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from browsercrawl.web.navigation import LABELS
from tests.benchmarks.ledgers import SITE, generate
from tests.benchmarks.reports import NEW_RULES, STORY

PAGES = {
    "overview": "",
    **{name: name for name in (*LABELS, "status") if name},
    "hosts of a seed": f"hosts?seed={SITE}/",
    "urls of a rare host": "urls?host=other77.test",
    "urls, rare text": "urls?text=story-500001",
    "urls, each once": "urls?held=1&once=1",
    "urls of a parameter": "urls?parameter=absent",
    "urls, far page": "urls?offset=900000",
    "one URL": f"url?url={STORY}",
    "links to a URL": f"links?url={STORY}",
    "tree, wide branch": f"tree?under={SITE}/shop/&part=1",
    "scope, with advice": "scope?advice=trap",
}


def fetch(url, form=None):
    request = Request(url, form and urlencode(form).encode(), {"Origin": "/".join(url.split("/")[:3])})
    with build_opener(ProxyHandler({})).open(request) as response:
        return response.read().decode()


def main(folder):
    profile = folder / "big.yml" if (folder / "big.yml").exists() else generate(folder)
    edited = f"{profile.read_text()}scope: {NEW_RULES}".replace("\\\\", "\\")
    server = psutil.Popen([sys.executable, "-m", "browsercrawl", "serve", folder], stdout=subprocess.PIPE, text=True)

    def too_slow(name, url, target, form=None):
        wall, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        size = len(fetch(url, form))
        wall, cpu = time.perf_counter() - wall, sum(server.cpu_times()[:2]) - cpu
        print(f"{name:<22} {size // 1000:>4} kB {cpu:6.2f} s CPU {wall:6.2f} s wall{'  TOO SLOW' * (cpu > target)}")
        return cpu > target

    try:
        home = server.stdout.readline().strip()
        misses = [too_slow("collections", home, 1)]
        collection = home + re.search(r"collections/\w+/", fetch(home))[0]
        misses += [too_slow(name, collection + address, 1) for name, address in PAGES.items()]
        return any([*misses, too_slow("preview, 100 rules", f"{collection}preview", 30, {"profile": edited})])
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
