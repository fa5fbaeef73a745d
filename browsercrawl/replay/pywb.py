"""Running pywb, as a process of its own, on a folder that has `archive` and `indexes`."""

import http.client
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import psutil
from ruamel.yaml import YAML

from ..archive.keys import url_key
from ..model.errors import CannotContinue
from ..scratch import Scratch
from .catalogue import Capture

ADDRESS = "127.0.0.1"
COLLECTION = "archive"
START_SECONDS = 120
HOW_TO_INSTALL = "Install the replay extra, in a checkout with: uv pip install -e '.[replay]'"
_PAGE_SCRIPTS = "acting.js", "sockets.js"
# Runs a command until standard input ends, which it does however our own process dies.
_TETHER = """
import os, subprocess, sys, threading
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), child.kill()), daemon=True).start()
os._exit(child.wait())
"""


class Installation(NamedTuple):
    command: list[str]
    rules: Path | None  # its rules for particular sites


@dataclass(frozen=True)
class Pywb:
    port: int
    process: "subprocess.Popen[bytes]"
    ruled_keys: tuple[str, ...]  # how the keys start for which it has rules

    def by_site_rules(self, url: str) -> list[Capture]:
        """Its rule for all other sites is not asked, since that takes any POST to an address for any other."""
        if not url_key(url).startswith(self.ruled_keys):
            return []
        status, lines = _get(self.port, f"/{COLLECTION}/cdx?{urlencode({'url': url})}")
        return [Capture.of(line) for line in lines.splitlines()] if status == 200 else []


def find_pywb() -> Installation | None:
    """In this environment, or else on PATH."""
    if (spec := importlib.util.find_spec("pywb")) and spec.origin:
        command = [sys.executable, "-c", "from pywb.apps.cli import wayback; wayback()"]
        return Installation(command, Path(spec.origin).with_name("rules.yaml"))
    if program := shutil.which("pywb"):
        environment = Path(program).resolve().parent.parent
        return Installation([program], next(environment.glob("lib*/*/*-packages/pywb/rules.yaml"), None))
    return None


@contextmanager
def running_pywb(folder: Path) -> Iterator[Pywb]:
    """On loopback, from when it answers until the block ends."""
    if not (installation := find_pywb()):
        raise CannotContinue(
            f"Replay needs pywb. {HOW_TO_INSTALL}\n"
            "Or write a file for ReplayWeb.page with: browsercrawl export DIR --to archive.wacz"
        )
    with Scratch() as name, tempfile.TemporaryFile() as log:
        config = _configure(Path(name), folder)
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
            ruled_keys = tuple(_ruled_keys(installation.rules)) if installation.rules else ()
            deadline = time.monotonic() + START_SECONDS
            while not (port := _port_of(process)):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise CannotContinue(f"pywb did not start: {said or 'it gave no reason'}")
                time.sleep(0.2)
            yield Pywb(port, process, ruled_keys)
        finally:
            process.communicate()


def _configure(home: Path, folder: Path) -> Path:
    # By a link, because pywb reads *, [ and { in a path as patterns.
    (home / "collections" / COLLECTION).mkdir(parents=True)
    for part in "archive", "indexes":
        (home / "collections" / COLLECTION / part).symlink_to(folder.resolve() / part, target_is_directory=True)
    (home / "static").mkdir()
    for script in _PAGE_SCRIPTS:
        (home / "static" / script).write_bytes(_packaged(script))
    (home / "our_banner.html").write_bytes(_packaged("banner.html"))
    config = {
        "collections_root": "collections",
        "client_side_replay": True,  # rewriting on the server breaks JavaScript modules
        "banner_html": "our_banner.html",
        "inject_scripts": _PAGE_SCRIPTS,
    }
    (home / "config.yaml").write_text(json.dumps(config))
    return home / "config.yaml"


def _packaged(name: str) -> bytes:
    return (files(__package__) / name).read_bytes()


def _ruled_keys(rules: Path) -> Iterator[str]:
    for rule in YAML(typ="safe").load(rules)["rules"]:
        if (starts := rule["url_prefix"]) and rule.get("fuzzy_lookup"):
            yield from [starts] if isinstance(starts, str) else starts


def _port_of(tether: "subprocess.Popen[bytes]") -> int | None:
    """pywb also listens on a port for its own use, where it has no static files."""
    with suppress(psutil.Error):
        for process in psutil.Process(tether.pid).children(recursive=True):
            for port in (each.laddr.port for each in process.net_connections("tcp4") if each.status == "LISTEN"):
                if _get(port, f"/static/{_PAGE_SCRIPTS[0]}")[1] == _packaged(_PAGE_SCRIPTS[0]):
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
