import os
import socket
import subprocess
from contextlib import closing

from browsercrawl.crawl.store.collection import writing
from browsercrawl.crawl.store.holder import holder_of
from browsercrawl.ledger import crawls
from browsercrawl.ledger.database import open_ledger
from browsercrawl.web.workspace import Workspace
from tests.crawling import COMMAND


def crawled(folder, profile):
    folder.mkdir(parents=True)
    with closing(open_ledger(folder, create=True)) as ledger:
        crawls.take_up(ledger, crawls.start(ledger, folder.name, test=False).id, str(profile), "")


def test_collections_are_paired_with_their_profiles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "elsewhere.yml": "seeds: site.test",
        "moved.yml": "seeds: site.test\noutput: new-place",
        "new.yaml": '{"seeds": ["site.test"]}',
        "broken.yml": "seeds: [",
        "other.yml": "services: {}",
    }.items():
        (tmp_path / name).write_text(text)
    crawled(tmp_path / "deep/down/given", tmp_path / "elsewhere.yml")
    crawled(tmp_path / "old-place", tmp_path / "moved.yml")
    crawled(tmp_path / "foreign", tmp_path / "other.yml")
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/ledger.sqlite").write_text("not a database" * 100)
    workspace = Workspace(tmp_path)
    assert {workspace.shown(each.folder): each.profile and each.profile.name for each in workspace.scan()} == {
        "deep/down/given": "elsewhere.yml",
        "old-place": "moved.yml",
        "new-place": "moved.yml",
        "crawls/new": "new.yaml",
        "crawls/broken": "broken.yml",
        "foreign": None,
        "damaged": None,
    }
    assert [each.name for each in Workspace(tmp_path / "old-place").scan()] == ["old-place"]


def test_a_note_left_by_a_killed_run_names_nobody(tmp_path):
    with writing(tmp_path, create=True):
        assert holder_of(tmp_path).pid == os.getpid()
        note = (tmp_path / ".holder").read_text()
    (tmp_path / ".holder").write_text(note)
    assert holder_of(tmp_path) is None


def test_serve_explains_a_missing_folder_and_a_taken_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        cases = [["nowhere"], 2, "not a folder"], [[f"--port={taken.getsockname()[1]}"], 1, "--port"]
        for arguments, code, words in cases:
            done = subprocess.run([*COMMAND, "serve", *arguments], cwd=tmp_path, capture_output=True, text=True)
            assert (done.returncode, words in done.stderr) == (code, True)
