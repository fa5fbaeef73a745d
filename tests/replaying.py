"""The replay tools that .ci/install-replay-tools provides, and a browser that can reach nothing else."""

import socket
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import URLError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from browsercrawl.replay.server import serving

TOOLS = Path(__file__).parent.parent / ".cache" / "replay"


def tool(path):
    """A file of an installed tool. Its absence skips the test."""
    if not (TOOLS / path).exists():
        pytest.skip(f"{path} is missing: run .ci/install-replay-tools")
    return TOOLS / path


@contextmanager
def pywb_on(collection):
    """Yields a prefix for URLs. With `ir_/` between we give a record, and with `id_/` pywb alone does."""
    with serving(Path(collection)) as running:
        yield running.url


def fetched(url):
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=120) as response:
            return response.read()
    except (URLError, ConnectionError):
        return None


@contextmanager
def confined_page(browser, url):
    """A page whose requests reach `url`'s host and port, and otherwise a port of ours that never listens."""
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        proxy = {"server": f"127.0.0.1:{dead_end.getsockname()[1]}", "bypass": f"<-loopback>,{urlsplit(url).netloc}"}
        context = browser.new_context(proxy=proxy)
        try:
            yield context.new_page()
        finally:
            context.close()


class _Player(SimpleHTTPRequestHandler):
    """ReplayWeb.page's files, and a package by ranges, as a web server would give it."""

    def do_GET(self):
        if not self.path.startswith("/archive.wacz"):
            return super().do_GET()
        content = self.server.package.read_bytes()
        first, _, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")
        part = range(len(content))[
            slice(int(first), int(last) + 1 if last else None) if first else slice(-int(last), None)
        ]
        self.send_response(206 if "Range" in self.headers else 200)
        self.send_header("Content-Range", f"bytes {part.start}-{part.stop - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(part)))
        self.send_header("Accept-Ranges", "bytes")
        self.end_headers()
        return self.wfile.write(memoryview(content)[part.start : part.stop] if self.command == "GET" else b"")

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def replaywebpage_on(package):
    """Yields a function from an archived URL to the address at which ReplayWeb.page shows it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Player, directory=tool("replaywebpage"))) as server:
        server.package = package
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}"
        try:
            yield lambda url: f"{root}/?{urlencode({'source': f'{root}/archive.wacz'})}#{urlencode({'url': url})}"
        finally:
            server.shutdown()
