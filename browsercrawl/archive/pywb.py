"""Running pywb, as a process of its own, on a folder that has `archive` and `indexes`."""

import http.client
import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from ..model.errors import CannotContinue

ADDRESS = "127.0.0.1"
START_SECONDS = 60
_NAME = "archive"
# Runs a command until standard input ends, which it does however our own process dies.
_TETHER = """
import os, subprocess, sys, threading
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (os.read(0, 1), child.kill()), daemon=True).start()
os._exit(child.wait())
"""
# With its service worker, pywb opens a page without the fragment, and so a route at the application's first view.
_BANNER = """{% include "banner.html" %}
<script>
if (typeof WabacReplay === "function") {
  const { init } = WabacReplay.prototype;
  WabacReplay.prototype.init = function () {
    this.url += location.hash;
    return init.call(this);
  };
}
</script>
"""


@dataclass(frozen=True)
class Replay:
    url: str  # a URL, or a timestamp, a slash and a URL, may follow it
    process: "subprocess.Popen[bytes]"


def find_pywb() -> list[str]:
    """The command that starts it: from this environment, or else from PATH."""
    if importlib.util.find_spec("pywb"):
        return [sys.executable, "-c", "from pywb.apps.cli import wayback; wayback()"]
    if program := shutil.which("pywb"):
        return [program]
    raise CannotContinue(
        "Replay needs pywb. Install the extra, in a checkout with: uv pip install -e '.[replay]'\n"
        "Or write a file for ReplayWeb.page with: browsercrawl export DIR --to archive.wacz"
    )


@contextmanager
def serving(folder: Path, *, port: int = 0, command: Sequence[str] | None = None) -> Iterator[Replay]:
    """pywb on loopback, from when it answers until the block ends. Port 0 is any that is free."""
    command, port = command or find_pywb(), _free(port)
    with tempfile.TemporaryDirectory(prefix="browsercrawl-replay-") as name, tempfile.TemporaryFile() as log:
        home = Path(name)
        # By a link, because pywb reads *, [ and { in a path as patterns.
        (home / "collections" / _NAME).mkdir(parents=True)
        for part in "archive", "indexes":
            (home / "collections" / _NAME / part).symlink_to(folder.resolve() / part, target_is_directory=True)
        # pywb's rewriting on the server breaks JavaScript modules, and its service worker does not.
        config = {"collections_root": "collections", "client_side_replay": True, "banner_html": "with_routes.html"}
        scripts = ["sockets.js", "youtube.js"]
        (home / "config.yaml").write_text(json.dumps(config | {"inject_scripts": scripts}))
        (home / "static").mkdir()
        for script in scripts:
            (home / "static" / script).write_bytes((files(__package__) / script).read_bytes())
        (home / "with_routes.html").write_text(_BANNER)
        process = subprocess.Popen(
            [sys.executable, "-c", _TETHER, *command, "--bind", ADDRESS, "--port", str(port)],
            cwd=home,
            env=os.environ | {"PYWB_CONFIG_FILE": str(home / "config.yaml"), "NO_PROXY": "*", "no_proxy": "*"},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    raise CannotContinue(f"pywb did not start: {said or 'it gave no reason'}")
                time.sleep(0.1)
            yield Replay(f"http://{ADDRESS}:{port}/{_NAME}/", process)
        finally:
            process.communicate()


def _free(port: int) -> int:
    try:
        with socket.create_server((ADDRESS, port)) as trial:
            return int(trial.getsockname()[1])
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise CannotContinue(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from error


def _answers(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection(ADDRESS, port, timeout=5)) as connection:
            connection.request("GET", f"/{_NAME}/")
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
