"""Compares archives of sites built from real packages with what a patient visitor loads, live and in pywb.

python -m tests.benchmarks.real_sites [SITE ...]
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Error, sync_playwright

from browsercrawl.browser.driver.chromium import find_chromium
from fixtures.package_sites.packages import install
from fixtures.package_sites.sites import add_site
from fixtures.package_sites.visitors import TOURS, Visitor
from fixtures.server import Server
from tests.crawling import Crawler
from tests.replaying import pywb_on

CONFINED = "REAL_SITES_CONFINED"
TARGET = 0.98
REWRITTEN = re.compile(r"^http://[^/]+/.*?/(?=https://)")


def visit(browser, name, url):
    """The URLs that were answered, and what stopped the visitor, if anything."""
    answered = set()
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(20_000)
        context.on("response", lambda response: response.status < 400 and answered.add(response.url))
        visitor = Visitor(context.new_page())
        try:
            visitor.page.goto(url)
            visitor.wait()
            if not url.startswith("https:"):
                # pywb loads its page anew once its service worker is in place.
                visitor.page.frame_locator("#replay_iframe").locator("body > *").first.wait_for(state="attached")
                visitor.wait()
                visitor.view = visitor.page.query_selector("#replay_iframe").content_frame()
            TOURS[name](visitor)
        except Error as error:
            return answered, " ".join(error.message.split())[:200]
    return answered, None


def measure(browser, name, folder):
    with Server(latency=0.02) as server:
        home = add_site(server, name)
        _, obstacle = visit(browser, name, home)
        if obstacle:
            sys.exit(f"The visitor did not get through the live {name} site: {obstacle}")
        wanted = {hit.url for hit in server.log}
        crawler, started = Crawler(server, folder), time.monotonic()
        crawler.run(home)
        seconds = time.monotonic() - started
    # Debian's PDF viewer names icons that its package lacks. What is archived as not found counts neither way.
    lacking = {record.url for record in crawler.records() if record.status == 404}
    wanted -= lacking
    archived = wanted & crawler.archived()
    with pywb_on(crawler.collection) as prefix:
        answered, obstacle = visit(browser, name, f"{prefix}{home}")
    # pywb may answer with a similar URL's capture, which does not count.
    replayed = archived & {REWRITTEN.sub("", url) for url in answered}
    [(incomplete,)] = crawler.query("select count(distinct page_id) from page_gaps")
    counts = [len(wanted), len(archived), len(replayed)]
    print(
        f"| {name} | {' | '.join(map(str, counts))} | {'no' if obstacle else 'yes'} | {incomplete} | {seconds:.0f} s |"
    )
    for what, urls in ("not archived", wanted - archived), ("not replayed", archived - replayed):
        if urls:
            print(f"  {what}: {' '.join(sorted(urls)[:12])}", file=sys.stderr)
    if obstacle:
        print(f"  stopped in pywb: {obstacle}", file=sys.stderr)
    return counts


def main(names):
    print("| Site | Visitor's URLs | Archived | Replayed | Tour ends in pywb | Incomplete pages | Crawl |")
    print("|---|--:|--:|--:|---|--:|--:|")
    with sync_playwright() as playwright:
        switches = ["--host-resolver-rules=MAP www.site.test 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=find_chromium(None), args=switches)
        rows = []
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                rows.append(measure(browser, name, Path(folder)))
    wanted, archived, replayed = map(sum, zip(*rows, strict=True))
    print(f"| All | {wanted} | {archived} ({archived / wanted:.1%}) | {replayed} ({replayed / wanted:.1%}) | | | |")
    return archived < TARGET * wanted


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(TOURS):
        sys.exit(f"No such site: {', '.join(unknown)}. There are {', '.join(TOURS)}.")
    if os.environ.get(CONFINED):
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        sys.exit(main(sys.argv[1:] or TOURS))
    install()
    subprocess.run([Path(__file__).parents[2] / ".ci" / "install-replay-tools"], check=True)
    # Some packages name outside hosts, so the rest runs where there is only loopback.
    again = [sys.executable, "-u", "-m", __spec__.name, *sys.argv[1:]]
    os.execvpe("unshare", ["unshare", "--net", "--map-root-user", *again], os.environ | {CONFINED: "1"})
