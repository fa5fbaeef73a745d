import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from browsercrawl.cli.main import app
from browsercrawl.crawl.run import run_crawl
from browsercrawl.profile.load import load_profile
from fixtures.content import anchors, page, words
from tests import loops


class Desk:
    """A site of pages without script, which need no tab, and a profile that is crawled into one collection."""

    def __init__(self, server, folder):
        self.server = server
        self.profile_path = folder / "profile.yml"
        self.collection = folder / "collection"

    def pages(self, links_by_url, **options):
        for url, links in links_by_url.items():
            self.server.add(url, page(f"<p>{words(url)}</p>{anchors(*links)}", title=f"About {url}"), **options)

    def write(self, text="", seeds=("/",)):
        listed = "".join(f"  - {self.server.url(seed) if seed.startswith('/') else seed}\n" for seed in seeds)
        self.profile_path.write_text(f"output: {self.collection}\nseeds:\n{listed}{text}\n")

    def profile(self):
        loaded = load_profile(self.profile_path)
        return replace(
            loaded,
            politeness=replace(loaded.politeness, delay=0),
            browser=replace(loaded.browser, tabs=2, processes=1),
            network=replace(loaded.network, resolve=self.server.resolve),
        )

    def crawl(self, text=None, seeds=("/",), **options):
        if text is not None:
            self.write(text, seeds)
        return loops.run(run_crawl(self.profile(), **options))

    def command(self, *arguments):
        return loops.in_thread(CliRunner().invoke, app, list(map(str, arguments)), catch_exceptions=False)

    def rows(self, *arguments):
        return [json.loads(line) for line in self.command(*arguments, "--format", "jsonl").stdout.splitlines()]

    def report(self, *arguments):
        return self.rows("report", self.collection, *arguments)

    def paths(self, rows, column="url"):
        return [row[column].removeprefix(self.server.url("")) for row in rows]


@pytest.fixture
def desk(server, tmp_path):
    return Desk(server, tmp_path)
