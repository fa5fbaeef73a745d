"""Planning a million domains, and harvesting many small ones beside one large site.

Run as root: [DOMAINS=500] python -m tests.benchmarks.harvest [planning | static | scripted]
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fixtures.content import SYLLABLES
from fixtures.server import Server
from tests.crawling import COMMAND
from tests.harvest.support import Harvester, add_domain, private_network

MILLION = 1_000_000
DEAD_EVERY, PAGES = 5, 5
DOMAINS = int(os.environ.get("DOMAINS", "500"))
PLAN = """
import sys, pathlib
from browsercrawl.harvest.definitions import plan_snapshot
from browsercrawl.harvest.registry import opening_registry
with opening_registry(pathlib.Path(sys.argv[1])) as registry:
    plan_snapshot(registry, "all", slots=8, size=None, cluster=None, store=None)
"""


def machine_seconds():
    """Of our own descendants that have ended."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measured(label, argv):
    started = time.monotonic()
    process = subprocess.Popen(argv, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, label
    seconds, processor = time.monotonic() - started, used.ru_utime + used.ru_stime
    print(f"{label:<12} {seconds:6.1f} s, {processor:6.1f} s of CPU, {used.ru_maxrss / 1000:4.0f} MB", flush=True)


def planning(folder):
    """A tenth of the lines are URLs, and a hundredth international names."""
    chance, registry = random.Random(1), Harvester(folder)
    with (folder / "list.txt").open("w", encoding="utf-8") as file:
        for number in range(MILLION):
            name = f"{''.join(chance.choices(SYLLABLES, k=4))}{number}{'ø' * (number % 100 == 1)}.test"
            print(f"https://WWW.{name}/start" if number % 10 == 0 else name, file=file)
    where = "--registry", registry.registry
    measured("import", [*COMMAND, "domains", "import", folder / "list.txt", *where])
    registry("snapshot", "create", "all")
    measured("plan", [sys.executable, "-c", PLAN, registry.registry])
    measured("list", [*COMMAND, "snapshot", "list", *where])
    measured("history", [*COMMAND, "snapshot", "history", "all", "--limit", "100", "--offset", "900000", *where])
    (row,) = registry.rows("snapshot", "list")
    size = (registry.registry / "registry.sqlite").stat().st_size
    print(f"{row['domains']:,} domains in {row['jobs']:,} jobs; the registry has {size / 1e6:.0f} MB")


def harvesting(folder, *, script):
    """The same number of pages either way, without delay, and each time through the whole command."""
    with private_network(), Server(http_port=80, https_port=443) as server:
        commands, names = Harvester(folder, server), [f"d{number}.test" for number in range(DOMAINS)]
        live = [name for number, name in enumerate(names) if number % DEAD_EVERY]
        for name in live:
            add_domain(server, name, PAGES, script=script)
        add_domain(server, "large.test", len(live) * PAGES, script=script)
        settings = json.loads(commands.profile(politeness={"pages_per_host": 8}).read_text())
        (folder / "site.yml").write_text(json.dumps(settings | {"seeds": ["https://large.test/"]}))
        commands("domains", "add", *names)
        commands("snapshot", "create", "small", "--profile", commands.profile())

        def rate(label, collection, *arguments):
            started, before = time.monotonic(), machine_seconds()
            done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            seconds, processor = time.monotonic() - started, machine_seconds() - before
            (summary,) = commands.rows("report", collection)
            pages, ledgers = summary["pages"], sum(path.stat().st_size for path in collection.rglob("ledger.sqlite"))
            print(
                f"{label:<12} {pages:,} pages in {seconds:.1f} s: {pages / seconds:.1f} a second, each "
                f"{1000 * processor / pages:.0f} ms of CPU and {ledgers / pages / 1000:.1f} kB of ledger; "
                f"{summary['seed_outcomes']}",
                flush=True,
            )
            return pages / seconds

        site = rate("one site", folder / "site", "run", folder / "site.yml", "--output", folder / "site")
        activation = "snapshot", "activate", "small", "--registry", commands.registry
        print(f"ratio {rate('snapshot', commands.registry / 'small', *activation) / site:.2f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("planning", "static", "scripted"):
        print(f"{part}:")
        with tempfile.TemporaryDirectory() as scratch:
            if part == "planning":
                planning(Path(scratch))
            else:
                harvesting(Path(scratch), script={"static": False, "scripted": True}[part])
