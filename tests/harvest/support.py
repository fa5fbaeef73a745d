"""A private network in which domains answer on ports 80 and 443, and the commands that harvest them."""

import ctypes
import json
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from fixtures.content import anchors, image, page, words
from tests.crawling import COMMAND, SCRIPT
from tests.waiting import alive, wait_for

CLONE_NEWNET = 0x40000000


@contextmanager
def private_network():
    """This thread, and all that it starts, has nothing but a loopback of its own. No lookup can leave the machine."""
    library, own = ctypes.CDLL(None, use_errno=True), Path("/proc/thread-self/ns/net")
    if not own.exists():
        pytest.skip("This needs a network namespace, which only Linux has.")
    with own.open() as outside:
        if library.unshare(CLONE_NEWNET):
            pytest.skip("This needs a network namespace. Run it as root, or under `unshare --map-root-user --net`.")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert library.setns(outside.fileno(), CLONE_NEWNET) == 0


def add_domain(server, host, count, *, side=8, script=False, scheme="https", delay=0):
    """A front page that links to the others, each with a picture of about `side` squared bytes. Returns the URLs."""
    server.resolve[host] = "127.0.0.1"
    pages = [f"{scheme}://{host}/{f'p{number}' if number else ''}" for number in range(count)]
    pictures = [server.add(f"{scheme}://{host}/{n}.png", image((host, n), side)) for n in range(count)]
    for url, picture in zip(pages, pictures, strict=True):
        onward = anchors(*pages[1:]) if url == pages[0] else ""
        server.add(url, page(f'<p>{words(url)}</p><img src="{picture}">{onward}{SCRIPT * script}', url), delay=delay)
    return pages + pictures


class Harvester:
    def __init__(self, folder, server=None):
        self.server = server
        self.folder = folder
        self.registry = folder / "registry"
        self.started = []

    def profile(self, **keys):
        """Unthrottled, and allowed to reach the fixture server."""
        keys["politeness"] = {"delay": 0} | keys.get("politeness", {})
        keys["network"] = {"resolve": self.server.resolve, "allow_private": ["127.0.0.0/8"]} | keys.get("network", {})
        path = self.folder / "settings.yml"
        path.write_text(json.dumps(keys))
        return path

    def __call__(self, *arguments, code=0):
        done = subprocess.run(self._argv(arguments), capture_output=True, text=True, timeout=200)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    def rows(self, *arguments):
        return [json.loads(line) for line in self(*arguments, "--format", "jsonl").stdout.splitlines()]

    def harvest(self, name, *definition, activation=(), **keys):
        self("snapshot", "create", name, "--profile", self.profile(**keys), *definition)
        self("snapshot", "activate", name, *activation)
        return self.history(name)

    def history(self, name):
        return {row["domain"]: row for row in self.rows("snapshot", "history", name)}

    def status(self, name):
        return next(row["status"] for row in self.rows("snapshot", "list") if row["name"] == name)

    def start(self, *arguments):
        log = (self.folder / "driver.log").open("a")
        with log:
            self.started.append(subprocess.Popen(self._argv(arguments), stderr=log, start_new_session=True))
        return self.started[-1]

    def stop(self, driver, how=signal.SIGKILL):
        """Signal the driver alone, and see that it takes all its descendants with it. Returns its exit code."""
        family = psutil.Process(driver.pid).children(recursive=True)
        driver.send_signal(how)
        code = driver.wait(100)
        wait_for(lambda: not alive(family))
        assert "Traceback" not in (log := (self.folder / "driver.log").read_text()), log
        return code

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()

    def _argv(self, arguments):
        where = ["--registry", self.registry] if arguments[0] in ("domains", "snapshot") else []
        return [*COMMAND, *map(str, (*arguments, *where))]


def column(history, *names):
    return {domain: row[names[0]] if len(names) == 1 else [row[n] for n in names] for domain, row in history.items()}


def whole_urls(records):
    return {r.url for r in records if r.status == 200 and not r.is_cut}


def assert_revisits_resolve(records):
    bodies = {r.warc_headers["WARC-Record-ID"]: r.warc_headers for r in records if r.type == "response"}
    for revisit in (r.warc_headers for r in records if r.type == "revisit"):
        assert bodies[revisit["WARC-Refers-To"]]["WARC-Payload-Digest"] == revisit["WARC-Payload-Digest"]
