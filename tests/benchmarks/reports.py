"""Times the reports and `preview` on a generated ledger: python -m tests.benchmarks.reports [FOLDER]

A FOLDER is kept, and used again by the next run.
"""

import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from browsercrawl.ledger.queries import figures, listings
from browsercrawl.ledger.selection import Filter, Window
from browsercrawl.profile.load import parse_profile
from browsercrawl.report import overview, tree
from browsercrawl.report.advice import advise
from browsercrawl.report.catalogue import REPORTS, count_urls
from browsercrawl.report.open_crawl import opening_crawl
from browsercrawl.report.preview import preview
from tests.benchmarks.ledgers import SITE, generate

PAGE = 100
STORY = f"{SITE}/shop/500002/reviews"
NEW_RULES = {
    "block_hosts": [f"tracker{number}.test" for number in range(10_000)],
    "exclude_paths": ["/news/2011/*", *(f"/private{number}/*" for number in range(39))],
    "block": [{"regex": r"calendar\?day=\d+"}, *({"contains": f"/unused{number}/"} for number in range(39))],
    "expand": [{"contains": "other77.test"}, *({"regex": rf"/press{number}/\d+"} for number in range(19))],
}


def page_of(name, offset=0, **where):
    return lambda opened: list(REPORTS[name].rows(opened, Filter(**where), Window(offset, PAGE)))


def level(under, seed=None):
    return lambda opened: list(islice(tree.children(opened, under, seed=seed), PAGE))


def cases(profile_path):
    edited = parse_profile(f"{profile_path.read_text()}scope: {NEW_RULES}".replace("\\\\", "\\"), profile_path)
    within_a_second = {
        **{name: page_of(name) for name in REPORTS if name != "tree"},
        "reasons": lambda opened: overview.reasons(opened),
        "progress": lambda opened: list(figures.progress(opened.ledger, opened.crawl.id)),
        "advice": lambda opened: list(advise(opened, edited)),
        "hosts of a seed": page_of("hosts", seed=SITE),
        "urls, counted": lambda opened: [count_urls(opened, Filter(outcome="captured"))],
        "urls, far page": page_of("urls", 900_000),
        "urls, rare outcome": page_of("urls", outcome="failed"),
        "urls, rare host": page_of("urls", host="other77.test"),
        "urls, rare text": page_of("urls", text="story-500001"),
        "urls, incomplete": page_of("urls", incomplete=True),
        "urls, one URL": page_of("urls", url=STORY),
        "path to a URL": lambda opened: [
            listings.path_to(opened.ledger, seed, STORY) for seed in listings.seeds_that_met(opened.ledger, 2, STORY)
        ],
        "links from a page": page_of("links", page=STORY),
        "links to a URL": page_of("links", url=STORY),
        "changes, none to find": page_of("changes", outcome="gone"),
        "tree, sites": level(""),
        "tree, sites of a seed": level("", "https://small999.test/"),
        "tree, top of a site": level(f"{SITE}/"),
        "tree, wide branch": level(f"{SITE}/shop/"),
    }
    yield from ((name, work, 1) for name, work in within_a_second.items())
    yield "preview, 100 rules", lambda opened: preview(opened, edited).effects, 30


def main(folder):
    profile_path = folder / "big.yml" if (folder / "big.yml").exists() else generate(folder)
    missed = False
    for name, work, target in cases(profile_path):
        wall, cpu = time.perf_counter(), time.process_time()
        with opening_crawl(folder / "collection") as opened:
            rows = len(work(opened))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        missed |= cpu > target
        print(
            f"{name:<24} {rows:>5} rows {cpu:6.2f} s CPU {wall:6.2f} s wall{'  TOO SLOW' * (cpu > target)}", flush=True
        )
    return missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
