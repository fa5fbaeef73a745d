"""browsercrawl beside a bare browser and Crawlee, on the same sites in one run. Needs an otherwise idle machine.

Run as `python -m tests.benchmarks.crawlers [PAGES [SITE ...]]`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from browsercrawl.browser.driver.chromium import find_chromium
from browsercrawl.browser.driver.confinement import is_root
from fixtures.benchmark_sites import SITES
from fixtures.mediawiki import IS_COMPLETE, serving_wiki
from fixtures.server import Server
from tests.crawling import COMMAND, Crawler

PEERS = Path(__file__).parent / "peers"
CRAWLEE = Path(__file__).parents[2] / ".cache" / "crawlee"


def crawlee_python():
    python = CRAWLEE / "bin" / "python"
    subprocess.run(["uv", "venv", "--quiet", "--allow-existing", "--python", sys.executable, CRAWLEE], check=True)
    if subprocess.run([python, "-c", "import crawlee"], capture_output=True).returncode:
        subprocess.run(["uv", "pip", "install", "-q", "--python", python, "crawlee[playwright]==1.11.0"], check=True)
    return python


def others_cpu():
    """CPU seconds of all but this process, which is the server. A browser's processes are too brief to add up."""
    machine = psutil.cpu_times()
    return machine.user + machine.system - time.process_time()


def timed(argv, folder, job=None):
    wall, cpu = time.monotonic(), others_cpu()
    done = subprocess.run(argv, cwd=folder, input=json.dumps(job), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.monotonic() - wall, others_cpu() - cpu


def launch_options():
    switches = ["--host-resolver-rules=MAP * 127.0.0.1", "--ignore-certificate-errors", "--disable-gpu"]
    return {"executable_path": str(find_chromium(None)), "args": switches, "chromium_sandbox": not is_root()}


def compare_on_wiki(count, folder):
    """The floor opens the articles alone. Crawlee is left out, because a wiki's links never end."""
    with serving_wiki(folder, count) as wiki:

        def timed_without_php(argv):
            before = wiki.cpu_seconds()
            wall, cpu = timed(
                argv, folder, {"launch": launch_options(), "pages": wiki.pages, "is_complete": IS_COMPLETE}
            )
            return wall, cpu - (wiki.cpu_seconds() - before)

        bare = [sys.executable, PEERS / "bare_browser.py"]
        timed_without_php(bare)  # fills the wiki's caches
        floor = timed_without_php(bare)
        print(f"| mediawiki | bare browser | {count / floor[0]:.1f} | 1.00 | 1.00 | | |", flush=True)
        crawler = Crawler(Server(), folder)
        crawler.write_profile(wiki.root, browser={"tabs": 4})
        wall, cpu = timed_without_php([*COMMAND, "run", crawler.profile])
        archived = len(crawler.archived() & set(wiki.pages)) / count
        (summary,) = crawler.rows("report", crawler.collection, "summary")
        figures = f"{count / wall:.1f} | {wall / floor[0]:.2f} | {cpu / floor[1]:.2f} | | {archived:.1%}"
        print(f"| mediawiki | browsercrawl, {summary['pages']} pages for {count} articles | {figures} |", flush=True)


def compare(name, count, folder, crawlee):
    with Server(latency=0.03) as server:
        os.environ["SSL_CERT_FILE"] = str(server.authority_file)
        site, crawler = SITES[name](server, count), Crawler(server, folder)
        job = {"launch": launch_options(), "seeds": site.seeds, "pages": site.pages}
        # All the hosts share one address here, which real ones would not.
        politeness = {"pages_per_address": 64}
        crawler.write_profile(*site.seeds, browser={"tabs": 4}, scope={"hosts": ["*.site.test"]}, politeness=politeness)
        contenders = {
            "bare browser": [sys.executable, PEERS / "bare_browser.py"],
            "Crawlee": [crawlee, PEERS / "with_crawlee.py"],
            "browsercrawl": [*COMMAND, "run", crawler.profile],
        }
        if name == "plain":  # with no tab to wait for, the bound is the requests open at the host
            wider = Crawler(server, Path(tempfile.mkdtemp(dir=folder)))
            wider.write_profile(*site.seeds, scope={"hosts": ["*.site.test"]}, politeness={"pages_per_host": 8})
            contenders["browsercrawl, 8 pages open"] = [*COMMAND, "run", wider.profile]
        floor = None
        for contender, argv in contenders.items():
            server.log.clear()
            wall, cpu = timed(argv, folder, job)
            floor = floor or (wall, cpu)
            loaded = len(site.needs & {hit.url for hit in server.log}) / len(site.needs)
            held = Crawler(server, argv[-1].parent).archived() if "run" in argv else set()
            archived = len(site.needs & held) / len(site.needs)
            figures = f"{len(site.pages) / wall:.1f} | {wall / floor[0]:.2f} | {cpu / floor[1]:.2f}"
            print(f"| {name} | {contender} | {figures} | {loaded:.1%} | {archived:.1%} |", flush=True)


if __name__ == "__main__":
    pages = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| Site | Crawler | Pages/s | Wall | CPU | Loaded | Archived |\n|---|---|---|---|---|---|---|")
    for chosen in sys.argv[2:] or ["mediawiki", *SITES]:
        with tempfile.TemporaryDirectory() as scratch:
            if chosen == "mediawiki":
                compare_on_wiki(pages, Path(scratch))
            else:
                compare(chosen, pages, Path(scratch), crawlee_python())
