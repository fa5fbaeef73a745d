"""Running pywb, as a process of its own, on a folder that has `archive` and `indexes`."""

import http.client
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote, urlencode

import psutil
from ruamel.yaml import YAML

from ..archive.keys import url_key
from ..model.errors import CannotContinue
from ..scratch import Scratch
from .catalogue import Capture, Catalogue

ADDRESS = "127.0.0.1"
COLLECTION = "archive"
START_SECONDS = 120
HOW_TO_INSTALL = "Install the replay extra, in a checkout with: uv pip install -e '.[replay]'"
PAGE_SCRIPTS = "acting.js", "sockets.js"
_PARTS = "archive", "indexes"
# Runs a command until standard input ends, which it does however our own process dies.
_TETHER = """
import os, subprocess, sys, threading
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), child.kill()), daemon=True).start()
os._exit(child.wait())
"""


class Installation(NamedTuple):
    command: list[str]
    package: Path | None  # its folder, if that can be found


class Server(NamedTuple):
    port: int
    process: "subprocess.Popen[bytes]"


class Pywb:
    """Use as a context manager. Its process starts when first needed, and ends with the block. Safe in any thread."""

    def __init__(self, catalogue: Catalogue) -> None:
        if not (installation := find_pywb()):
            raise CannotContinue(
                f"Replay needs pywb. {HOW_TO_INSTALL}\n"
                "Or write a file for ReplayWeb.page with: browsercrawl export DIR --to archive.wacz"
            )
        self._installation = installation
        self._catalogue = catalogue
        self._starting = threading.Lock()
        self._stack = ExitStack()
        self._server: Server | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._stack.close()

    def started(self) -> Server:
        with self._starting:
            if not self._server:
                self._server = self._stack.enter_context(_running(self._installation, self._catalogue.folder))
            return self._server

    def static_file(self, name: str) -> bytes:
        """One of its scripts, or of those that we have it put into each page. Empty if there is none."""
        if name in PAGE_SCRIPTS:
            return _packaged(name)
        if package := self._installation.package:
            return next((path.read_bytes() for path in (package / "static").glob("*.js") if path.name == name), b"")
        status, content = _get(self.started().port, f"/static/{quote(name)}")
        return content if status == 200 else b""

    def by_site_rules(self, url: str) -> list[Capture]:
        """Its rule for all other sites is not asked, since that takes any POST to an address for any other."""
        key = url_key(url)
        if not any(key.startswith(start) and any(self._catalogue.lines_from(start, 1)) for start in self._ruled_keys):
            return []
        status, lines = _get(self.started().port, f"/{COLLECTION}/cdx?{urlencode({'url': url})}")
        return [Capture.of(line) for line in lines.splitlines()] if status == 200 else []

    @cached_property
    def _ruled_keys(self) -> list[str]:
        """How the keys start for which it has rules."""
        package = self._installation.package
        keys: list[str] = []
        for rule in YAML(typ="safe").load(package / "rules.yaml")["rules"] if package else ():
            if (starts := rule["url_prefix"]) and rule.get("fuzzy_lookup"):
                keys += [starts] if isinstance(starts, str) else starts
        return keys


def find_pywb() -> Installation | None:
    """In this environment, or else on PATH."""
    if (spec := importlib.util.find_spec("pywb")) and spec.origin:
        command = [sys.executable, "-c", "from pywb.apps.cli import wayback; wayback()"]
        return Installation(command, Path(spec.origin).parent)
    if program := shutil.which("pywb"):
        environment = Path(program).resolve().parent.parent
        return Installation([program], next(environment.glob("lib*/*/*-packages/pywb"), None))
    return None


@contextmanager
def _running(installation: Installation, folder: Path) -> Iterator[Server]:
    """On loopback, from when it answers until the block ends."""
    with Scratch() as name, tempfile.TemporaryFile() as log:
        config = _configure(Path(name))
        # It picks its port itself. One that we picked could be taken before it listens.
        process = subprocess.Popen(
            [sys.executable, "-c", _TETHER, *installation.command, "--bind", ADDRESS, "--port", "0"],
            cwd=name,
            env=os.environ | {"PYWB_CONFIG_FILE": str(config), "NO_PROXY": "*", "no_proxy": "*"},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not (port := _port_of(process)):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise CannotContinue(f"pywb did not start: {said or 'it gave no reason'}")
                time.sleep(0.2)
            _link(Path(name), folder)
            yield Server(port, process)
        finally:
            process.communicate()


def _configure(home: Path) -> Path:
    for part in _PARTS:
        (home / part).mkdir()
    (home / "static").mkdir()
    for script in PAGE_SCRIPTS:
        (home / "static" / script).write_bytes(_packaged(script))
    (home / "our_banner.html").write_bytes(_packaged("banner.html"))
    config = {
        # Of a collection that it finds by itself, pywb keeps a list of indexes that can miss a new one for good.
        "collections": {COLLECTION: {"index_paths": "./indexes/", "archive_paths": "./archive/"}},
        "client_side_replay": True,  # rewriting on the server breaks JavaScript modules
        "banner_html": "our_banner.html",
        "inject_scripts": PAGE_SCRIPTS,
    }
    (home / "config.yaml").write_text(json.dumps(config))
    return home / "config.yaml"


def _link(home: Path, folder: Path) -> None:
    """pywb reads *, [ and { in a path as patterns, and wants folders as it starts that a crawl may make only later."""
    for part in _PARTS:
        (home / part).rmdir()
        (home / part).symlink_to(folder / part, target_is_directory=True)


def _packaged(name: str) -> bytes:
    return (files(__package__) / name).read_bytes()


def _port_of(tether: "subprocess.Popen[bytes]") -> int | None:
    """pywb also listens on a port for its own use, where it has no static files."""
    with suppress(psutil.Error):
        for process in psutil.Process(tether.pid).children(recursive=True):
            for port in (each.laddr.port for each in process.net_connections("tcp4") if each.status == "LISTEN"):
                if _get(port, f"/static/{PAGE_SCRIPTS[0]}")[1] == _packaged(PAGE_SCRIPTS[0]):
                    return port
    return None


def _get(port: int, path: str) -> tuple[int, bytes]:
    """The status is 0 if there was no answer."""
    try:
        with closing(http.client.HTTPConnection(ADDRESS, port, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()
    except (OSError, http.client.HTTPException):
        return 0, b""
