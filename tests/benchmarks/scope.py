"""Scope decisions a second, and the cost of a long seed list: `python -m tests.benchmarks.scope`."""

import json
import random
import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from browsercrawl.profile.load import parse_profile

TARGET = 50_000
LINKS = 20_000
SEEDS = 1_000_000
WORDS = ["news", "sport", "2024", "council", "minutes", "budget-report", "en", "gallery", "people", "a-long-headline"]


def hundred_rules():
    return {
        "block_hosts": [f"ads{n}.example.net" for n in range(10)],
        "block": [{"contains": f"/private{n}/"} for n in range(15)]
        + [{"regex": rf"/print{n}/\d+\.html$"} for n in range(13)]
        + [{"regex": r"\d\d-\d\d\.html"}, {"regex": r"(?i)[?&](?:sort|order)="}],
        "exclude_paths": [f"*/login{n}/*" for n in range(20)],
        "crawl_patterns": [f"!archive{n}/" for n in range(10)],
        "expand": [{"contains": f"/press{n}/"} for n in range(10)]
        + [{"surt": f"http://(org,partner{n},"} for n in range(10)],
        "include_paths": [f"*/{word}/*" for word in WORDS],
    }


def links():
    """Mostly links that pass every block, since those cost the most."""
    pick = random.Random(1)
    hosts = ["www.example.org"] * 14 + ["blog.example.org", "ads3.example.net", "partner4.org", "other.example"]
    extras = [""] * 16 + ["/private7/x", "/login12/", "/print5/1.html", "?page=2&view=list"]
    return [
        f"https://{pick.choice(hosts)}/{'/'.join(pick.choices(WORDS, k=4))}/item-{n}{pick.choice(extras)}"
        for n in range(LINKS)
    ]


def decisions_a_second(rule_sets, urls):
    """The best of five rounds of processor time, taken in turns so that a busy machine treats the sets alike."""
    texts = [json.dumps({"seeds": "https://www.example.org/", "scope": rules}, indent=1) for rules in rule_sets]
    profiles = [parse_profile(text, Path("benchmark.yml")) for text in texts]
    best = [0.0] * len(profiles)
    for _ in range(5):
        for index, profile in enumerate(profiles):
            judge = profile.scope_for(profile.seeds[0]).judge_link
            started = time.process_time()
            verdicts = [judge(url, depth=2).verdict for url in urls]
            best[index] = max(best[index], len(urls) / (time.process_time() - started))
    print("verdicts:", dict(Counter(map(str, verdicts))))
    return best


def load_long_list():
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "seeds.csv").open("w") as file:
            file.write("url,type,tags\n")
            file.writelines(f"https://www.site{n}.example/news/,Standard+,batch {n % 50}\n" for n in range(SEEDS))
        started = time.process_time()
        profile = parse_profile("seeds_file: seeds.csv", Path(folder, "benchmark.yml"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{len(profile.seeds):,} seeds from CSV: {time.process_time() - started:.1f} s, peak {peak:.0f} MB")


def main():
    rules = hundred_rules()
    many_hosts = rules | {"block_hosts": [f"ads{n}.example.net" for n in range(10_000)]}
    few, many = decisions_a_second([rules, many_hosts], links())
    print(f"100 rules: {few:,.0f} decisions a second (target {TARGET:,})")
    print(f"with 10,000 blocked hosts: {many:,.0f} decisions a second")
    load_long_list()
    return 0 if min(few, many) >= TARGET and many >= 0.9 * few else 1


if __name__ == "__main__":
    sys.exit(main())
