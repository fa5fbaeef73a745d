import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from browsercrawl.crawl.store.collection import writing
from browsercrawl.crawl.store.holder import holder_of
from browsercrawl.ledger import crawls, seeds
from browsercrawl.ledger.database import open_ledger
from browsercrawl.web.workspace import Workspace, profile_at
from tests.crawling import COMMAND


def crawled(folder, profile):
    folder.mkdir(parents=True)
    with closing(open_ledger(folder, create=True)) as ledger:
        crawl = crawls.start(ledger, profile.stem, test=False)
        crawls.take_up(ledger, crawl.id, str(profile), "")
        seeds.add(ledger, crawl.id, "https://site.test/", 0, "standard", "[]", "")


def pairs(root):
    workspace = Workspace(root)
    return {(workspace.shown(each.folder), each.profile and each.profile.name) for each in workspace.scan()}


def test_collections_are_paired_with_their_profiles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "elsewhere.yml": "seeds: site.test",
        "moved.yml": "seeds: site.test\noutput: new-place",
        "new.yaml": '{"seeds": ["site.test"]}',
        "broken.yml": "seeds: [",
        "moved copy.yml": "seeds: site.test\noutput: new-place",
        "mistyped.yml": "Sedes:\n  - site.test\n - [\noutput: kept",
        "no-colon.yml": "seeds\n  - site.test",
        "renamed.yml": "urls: site.test\nscope: {}",
        "other.yml": "name: x\nservices: {}\nnetworks: {}\nvolumes: {}",
    }.items():
        (tmp_path / name).write_text(text)
    crawled(tmp_path / "deep/down/given", tmp_path / "elsewhere.yml")
    crawled(tmp_path / "old-place", tmp_path / "moved.yml")
    crawled(tmp_path / "foreign", tmp_path / "other.yml")
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/ledger.sqlite").write_text("not a database" * 100)
    assert pairs(tmp_path) == {
        ("deep/down/given", "elsewhere.yml"),
        ("old-place", "moved.yml"),
        ("new-place", "moved.yml"),
        ("new-place", "moved copy.yml"),
        ("crawls/new", "new.yaml"),
        ("crawls/broken", "broken.yml"),
        ("kept", "mistyped.yml"),
        ("crawls/no-colon", "no-colon.yml"),
        ("crawls/renamed", "renamed.yml"),
        ("foreign", None),
        ("damaged", None),
    }
    assert [each.name for each in Workspace(tmp_path / "old-place").scan()] == ["moved"]


@pytest.mark.parametrize(
    ("profile", "folder", "more"),
    [
        ("site.yml", "crawls/site", ""),
        ("profiles/site.yml", "crawls/site", ""),
        ("profiles/site.yml", "out", "output: ../out"),
        ("site.yml", "given", ""),
        ("site.yml", "given", "limit: mistyped"),
    ],
)
def test_a_copied_folder_has_its_own_profile(tmp_path, monkeypatch, profile, folder, more):
    original, copy = tmp_path / "original", tmp_path / "far/copy"
    crawled(original / folder, original / profile)
    (original / profile).parent.mkdir(exist_ok=True)
    for path in original / profile, original / folder / "site.yml":  # the second is there as a record
        path.write_text(f"seeds: site.test\n{more}")
    shutil.copytree(original, copy)
    monkeypatch.chdir(original)
    for root in original, copy:
        for served in root, root / folder:
            first = next(each for each in Workspace(served).scan() if each.folder == root / folder)
            assert first.profile == root / profile


def test_a_namesake_for_another_site_is_not_taken_for_a_copy(tmp_path):
    crawled(tmp_path / "data/given", tmp_path / "site.yml")
    (tmp_path / "site.yml").write_text("seeds: site.test")
    (tmp_path / "data/site.yml").write_text("seeds: other.test")
    assert Workspace(tmp_path / "data/given").scan()[0].profile == tmp_path / "site.yml"


def test_a_read_only_collection_is_listed_with_its_crawl(tmp_path):
    crawled(tmp_path / "shelf", tmp_path / "town.yml")
    subprocess.run(["chmod", "-R", "a-w", tmp_path / "shelf"], check=True)
    # Root ignores permissions only through a capability.
    unprivileged = ["setpriv", "--bounding-set=-dac_override", "--"] if os.geteuid() == 0 else []
    program = (
        "import pathlib, sys; from browsercrawl.web.workspace import Workspace;"
        "print(Workspace(pathlib.Path(sys.argv[1])).scan()[0].name)"
    )
    done = subprocess.run([*unprivileged, sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", tmp_path / "shelf"], check=True)
    assert done.stdout == "town\n", done.stderr


def test_a_changed_seed_list_is_read_again(tmp_path):
    (profile := tmp_path / "town.yml").write_text("seeds_file: seeds.txt")
    for listed in "a.test", "a.test\nb.test":
        (tmp_path / "seeds.txt").write_text(listed)
        assert len(profile_at(profile).seeds) == len(listed.split())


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
