"""Machines that lack something: a recent SQLite, a wheel, or free space."""

import shlex
import sqlite3
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from browsercrawl.ledger.database import open_ledger
from browsercrawl.model.errors import CannotContinue
from tests.crawling import COMMAND


def test_an_old_sqlite_is_named_with_the_way_to_a_newer_one(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(CannotContinue, match=r"SQLite 3\.35 or later, and this Python has 3\.34\.1.*managed-python"):
        open_ledger(tmp_path, create=True)
    assert not list(tmp_path.iterdir())


def test_macos_is_given_a_markdown_converter_that_has_a_wheel_for_macos_14():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    stated = map(Requirement, project["dependencies"])
    on_macos = [each for each in stated if not each.marker or each.marker.evaluate({"sys_platform": "darwin"})]
    bounds = [each.specifier for each in on_macos if each.name == "html-to-markdown"]
    assert [all(version in bound for bound in bounds) for version in ("3.20.0", "3.21.0")] == [True, False]


def test_with_no_byte_free_commands_say_that_the_disk_is_full(desk, tmp_path):
    own_mounts = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*own_mounts, "true"]).returncode:
        pytest.skip("needs a mount namespace of its own")
    desk.pages({"/": []})
    desk.crawl("")
    (tmp_path / "disk").mkdir()
    commands = (
        "report disk/collection",
        "search disk/collection about",
        "verify disk/collection --files-only",
        "run profile.yml --output disk/collection",
        "run profile.yml --output disk/new",
        "domains add example.org --registry disk/harvests",
    )
    script = "mount -t tmpfs -o size=4m none disk; cp -r collection disk; cat /dev/zero >disk/filler 2>/dev/null\n"
    script += "".join(f"{shlex.join(COMMAND)} {command} 2>&1 | tail -1\n" for command in commands)
    said = subprocess.run([*own_mounts, "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True).stdout
    assert ["the disk is full" in line for line in said.splitlines()] == [True] * len(commands), said
