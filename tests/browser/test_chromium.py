"""Finding Chromium, explaining why it does not start, and signing in with it."""

import json
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from browsercrawl.browser.driver.chromium import explain_launch_failure, find_chromium
from browsercrawl.browser.driver.login import save_login
from browsercrawl.model.errors import CannotContinue, UsageError
from tests.browser.stage import Stage


def program(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_the_search_order(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "cache"))
    with pytest.raises(CannotContinue, match="playwright install"):
        find_chromium(None)
    for better in (
        "cache/chromium-1/chrome-linux/chrome",
        "cache/chromium_headless_shell-1/chrome-linux/headless_shell",
        "bin/chromium",
        "bin/chromium-headless-shell",
    ):
        assert program(tmp_path / better) == find_chromium(None)
    assert find_chromium(None, windowed=True) == find_chromium("chromium") == tmp_path / "bin/chromium"
    with pytest.raises(CannotContinue, match=r"browser\.executable"):
        find_chromium(str(tmp_path / "absent"))


def test_a_program_that_does_not_start_is_quoted(server, tmp_path):
    broken = program(tmp_path / "chromium", "echo libnss3.so is missing >&2; exit 1")
    with pytest.raises(CannotContinue, match=r"libnss3\.so is missing"), Stage(server, executable=str(broken)):
        pass


def test_a_refused_sandbox_is_explained():
    message = "[pid=7][err] [FATAL:zygote_host_impl_linux.cc] No usable sandbox! Update your kernel"
    assert "sandbox: false" in str(explain_launch_failure(Path("chromium"), message))


def test_login_saves_a_state_that_only_its_owner_can_read(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":none")
    unseen = program(tmp_path / "unseen", f'exec {find_chromium(None)} --headless "$@"')
    url = server.url("/", "127.0.0.1", "http")
    server.add(url, "<script>localStorage.token = 't'</script>", headers={"Set-Cookie": "session=s; HttpOnly"})
    path = tmp_path / "state.json"
    path.touch(0o644)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(save_login, url, path, str(unseen), lambda: None).result()
    state = json.loads(path.read_text())
    assert [cookie["value"] for cookie in state["cookies"]] == ["s"]
    assert state["origins"][0]["localStorage"] == [{"name": "token", "value": "t"}]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_login_refuses_a_bad_path_before_anyone_signs_in(tmp_path):
    with pytest.raises(UsageError, match="cannot be written"):
        save_login("https://site.test/", tmp_path / "absent/state.json", None, lambda: None)
