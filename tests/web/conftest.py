import http.client
import re
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from browsercrawl.crawl.store.holder import holder_of
from tests.crawling import COMMAND

expect.set_options(timeout=60_000)  # a crawl may have to end first, on a busy machine


class Served:
    def __init__(self, folder, url):
        self.folder = folder
        self.url = url
        self.origin = url.rsplit("/", 2)[0]

    def ask(self, url, method="GET", body=None, **headers):
        """Status, headers and text, with no redirect followed."""
        parts = urlsplit(url)
        with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
            connection.request(method, f"{parts.path}?{parts.query}", body, headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode(errors="replace")

    def home(self, name):
        """The address of the first collection of this name."""
        return self.origin + re.search(rf'"([^"]+)">{re.escape(name)}</a>', self.ask(self.url)[2])[1]

    def post(self, url, /, **form):
        return self.ask(url, "POST", urlencode(form), Origin=self.origin)

    def command(self, *arguments):
        done = subprocess.run([*COMMAND, *arguments], cwd=self.folder, capture_output=True, text=True, timeout=200)
        assert done.returncode in (0, 3), done.stderr
        return done.stdout


@contextmanager
def _serving(folder, *arguments):
    process = subprocess.Popen(
        [*COMMAND, "serve", *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        yield Served(folder, process.stdout.readline().strip())
    finally:
        process.terminate()
        errors = process.communicate(timeout=30)[1]
        for collection in folder.glob("crawls/*"):
            if crawl := holder_of(collection):
                crawl.kill()
    assert (process.returncode, "Traceback" in errors) == (0, False), errors


@pytest.fixture(scope="session")
def base_url():
    """In place of pytest-playwright's own, which is written in a way that pytest deprecates."""


@pytest.fixture(scope="session")
def serving():
    return _serving


@pytest.fixture
def served(tmp_path, server):
    with _serving(tmp_path) as running:
        yield running


@pytest.fixture
def page(page):
    """Fails a test in which a script throws or the content security policy refuses something."""
    faults = []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: faults.append(line.text) if "Content Security Policy" in line.text else None)
    yield page
    assert not faults
