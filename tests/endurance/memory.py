"""Memory and open files over a long crawl, and the memory that one huge download adds.

Run as `python -m tests.endurance.memory [PAGES]`.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from aiohttp import web

from fixtures.content import anchors, image, page, words
from fixtures.server import Server
from tests.crawling import Crawler

COLUMNS = "Python MB", "driver MB", "Chromium MB", "open files"
APP = """fetch(location.pathname + '.json').then(answer => answer.json()).then(text => {
    document.body.append(text, Object.assign(new Image(), {src: location.pathname + '.png'})) })"""


def measure(root):
    used = Counter()
    with suppress(psutil.Error):
        for process in root, *root.children(recursive=True):
            with suppress(psutil.Error):
                name = process.name()
                part = (
                    "Python" if "python" in name else "Chromium" if "chrom" in name or "headless" in name else "driver"
                )
                used[f"{part} MB"] += process.memory_full_info().pss / 1e6
                used["open files"] += process.num_fds()
    return used


def watch(crawler, position, pause):
    """Samples of the crawl's process tree, each with how far the crawl had come."""
    process, samples = crawler.start(errors=None), []
    root = psutil.Process(process.pid)
    while process.poll() is None:
        samples.append((position(), measure(root)))
        time.sleep(pause)
    assert process.returncode == 0
    return samples


def long_crawl(server, folder, count):
    served = 0

    async def answer(request):
        nonlocal served
        server.log.clear()
        number, _, extension = request.path.removeprefix("/page/").partition(".")
        if extension:
            body = image(number, 100) if extension == "png" else f'"{words(number, 400)}"'.encode()
            return web.Response(body=body, content_type="image/png" if extension == "png" else "application/json")
        served += 1
        onward = anchors(*(f"/page/{(int(number) * 5 + step) % count}" for step in range(1, 6)))
        return web.Response(text=page(f"{onward}<script src=/app.js></script>"), content_type="text/html")

    server.add("/app.js", APP, headers={"Cache-Control": "max-age=9999"})
    crawler = Crawler(server, folder)
    crawler.write_profile(
        f"{server.route('/page/', answer, below=True)}0",
        browser={"tabs": 4},
        scope={"expand": [{"contains": "/page/"}]},
    )
    samples = watch(crawler, lambda: served, 1)
    assert served == count, served
    print(f"{'pages':>12}", *(f"{column:>12}" for column in COLUMNS), " (medians)")
    for start in range(0, count, count // 5):
        part = [used for position, used in samples if start < position < start + count // 5]
        print(f"{start + count // 5:>12}", *(f"{statistics.median(used[c] for used in part):>12.0f}" for c in COLUMNS))


def peak_for_download(server, folder, megabytes):
    async def answer(request):
        response, block = web.StreamResponse(), random.Random(1).randbytes(1_000_000)
        await response.prepare(request)
        for _ in range(megabytes):
            await response.write(block)
        return response

    crawler = Crawler(server, folder)
    crawler.write_profile(server.route("/disk.iso", answer))
    peak = max(sum(used[column] for column in COLUMNS[:3]) for _, used in watch(crawler, lambda: 0, 0.05))
    assert crawler.query("select max(bytes) from captures") == [(megabytes * 1_000_000,)]
    return peak


if __name__ == "__main__":
    with Server() as running, tempfile.TemporaryDirectory() as scratch:
        os.environ["SSL_CERT_FILE"] = str(running.authority_file)
        folders = [Path(tempfile.mkdtemp(dir=scratch)) for _ in range(3)]
        small, large = peak_for_download(running, folders[0], 1), peak_for_download(running, folders[1], 1600)
        print(f"Peak memory: {small:.0f} MB for a download of 1 MB, {large:.0f} MB for one of 1.6 GB")
        long_crawl(running, folders[2], int(sys.argv[1]) if len(sys.argv) > 1 else 5000)
