"""What release 0.1.0 stored, and the sites that it crawled.

`python -m tests.upgrade.stored PATH/TO/0.1.0/bin/browsercrawl`, as root, writes the file again.
"""

import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from fixtures.content import anchors, image, page, words
from fixtures.server import Server
from tests.crawling import Crawler
from tests.harvest.support import add_domain, private_network

STORED = Path(__file__).with_name("release-0.1.0.tar.xz")
PORT = 18412  # a stored URL fixes its port, so this one lies below those that the system hands out
SITE = f"http://www.site.test:{PORT}"
SEEDS = f"{SITE}/", f"{SITE}/news/"


def unpack(folder, path=STORED):
    with tarfile.open(path) as stored:
        stored.extractall(folder, filter="data")
    return folder


def add_site(server):
    server.url(scheme="http")
    picture = server.add(f"{SITE}/picture.png", image(1, 30))
    server.add(f"{SITE}/robots.txt", "User-agent: *\nDisallow: /private\n")
    server.add(f"{SITE}/broken", status=500)
    server.add(f"{SITE}/api", "{}", type="application/json")
    asks = "<script>fetch('/api', {method: 'POST', body: 'page=1'})</script>"
    server.add(f"{SITE}/", page(f'{words(0)}<img src="{picture}">{asks}{anchors("/news/", "/broken", "/private")}'))
    server.add(f"{SITE}/news/", page(f'{words(1)}<img src="{picture}">{anchors("slow", "last")}'))
    for name in "slow", "last":
        server.add(f"{SITE}/news/{name}", page(words(name)))


def add_domains(server):
    return [*add_domain(server, "small.test", 2, scheme="http"), *add_domain(server, "large.test", 5, scheme="http")]


def store_registry(command, folder):
    with Server(http_port=80, https_port=443) as server:
        add_domains(server)
        network = {"resolve": server.resolve, "allow_private": ["127.0.0.0/8"]}
        server.stop()
        server.ports["https"] = 0  # so that the domains answer by http alone
        server.start()
        (folder / "settings.yml").write_text(json.dumps({"politeness": {"delay": 0}, "network": network}))
        for arguments in (
            "domains add small.test large.test",
            "snapshot create first --max-objects 6 --profile settings.yml",
            "snapshot activate first",
        ):
            subprocess.run([command, *arguments.split(), "--registry", "registry"], cwd=folder, check=True)


def _store(command, folder):
    with Server(http_port=PORT) as server:
        add_site(server)
        crawler = Crawler(server, folder, [command])
        crawler.run(*SEEDS, politeness={"pages_per_host": 1})
        server.add(f"{SITE}/news/slow", delay=600)
        server.log.clear()
        crawler.interrupt(lambda: server.hits(f"{SITE}/news/slow"))
    store_registry(command, folder)
    for path in [*folder.rglob("*.sqlite")]:
        with closing(sqlite3.connect(path)) as database:
            database.execute("pragma wal_checkpoint(truncate)")
    with tarfile.open(STORED, "w:xz") as stored:
        for name in "collection", "registry":
            stored.add(folder / name, name, filter=without_traces)


def without_traces(member):
    return None if member.name.endswith((".log", ".holder", ".lock")) else member


if __name__ == "__main__":
    with private_network(), tempfile.TemporaryDirectory() as scratch:
        _store(sys.argv[1], Path(scratch))
