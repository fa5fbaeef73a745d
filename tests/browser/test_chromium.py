"""Finding Chromium, explaining why it does not start, and signing in with it."""

import json
import os
import signal
import stat
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest

from browsercrawl.browser.driver import confinement, sandbox
from browsercrawl.browser.driver.chromium import find_chromium, installed_chromiums
from browsercrawl.browser.driver.login import save_login
from browsercrawl.model.errors import CannotContinue, UsageError
from fixtures.documents import pdf
from fixtures.server import Server
from tests.browser import without_namespaces
from tests.browser.stage import Stage, document
from tests.crawling import COMMAND, Crawler
from tests.harvest.support import private_network


@pytest.fixture(autouse=True)
def copies(monkeypatch):
    """Keeps the copies of programs that only root can read out of the machine's cache."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(confinement, "COPIES", Path(folder))
        yield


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
    program(tmp_path / "bin/chromium-browser", 'exec /snap/bin/absent-chromium "$@"')
    (tmp_path / "bin/chrome").symlink_to("chromium")
    names = [path.name for path in installed_chromiums(None)]
    assert names == ["chromium-headless-shell", "chromium", "headless_shell", "chrome"]
    assert find_chromium(None, windowed=True) == find_chromium("chromium") == tmp_path / "bin/chromium"
    with pytest.raises(CannotContinue, match=r"browser\.executable"):
        find_chromium(str(tmp_path / "absent"))


def test_a_program_that_does_not_start_is_quoted(server, tmp_path):
    broken = program(tmp_path / "chromium", "echo libnss3.so is missing >&2; exit 1")
    with pytest.raises(CannotContinue, match=r"libnss3\.so is missing"), Stage(server, executable=str(broken)):
        pass


def test_the_next_browser_is_tried_when_one_is_broken_or_has_no_sandbox(server, tmp_path, monkeypatch, caplog):
    real = find_chromium(None)
    program(tmp_path / "chromium-headless-shell", "echo error while loading shared libraries >&2; exit 127")
    program(tmp_path / "chromium", "echo No usable sandbox! >&2; exit 1")
    program(tmp_path / "google-chrome", f'exec {real} --no-sandbox "$@"')
    monkeypatch.setenv("PATH", str(tmp_path))
    with Stage(server) as stage:
        assert "Shown" in stage.show("Shown").text
    assert "sandbox" not in caplog.text


def test_an_ordinary_user_who_is_denied_namespaces_is_told_why(server, tmp_path):
    if subprocess.run([*without_namespaces.PREFIX, "true"]).returncode:
        pytest.skip("needs a user namespace of its own")
    server.add("/", "A page")
    crawler = Crawler(server, tmp_path, [*without_namespaces.PREFIX, *COMMAND])
    said = crawler.run(code=1).stderr
    assert ("sudo sysctl user.max_user_namespaces=" in said, "sandbox: false" in said) == (True, True)
    assert not server.log
    crawler.run(browser={"sandbox": False})
    assert crawler.archived() == {server.url("/")}


@pytest.mark.parametrize(
    ("file", "holds", "remedy"),
    [
        ("sys/kernel/apparmor_restrict_unprivileged_userns", "1", '"/opt/my \\[new\\] chrome" flags=(unconfined)'),
        ("sys/kernel/unprivileged_userns_clone", "0", "sysctl kernel.unprivileged_userns_clone=1"),
        ("self/status", "Name:\tpython\nSeccomp:\t2", "--security-opt seccomp="),
        ("self/status", "Name:\tpython\nSeccomp:\t0", "administrator"),
    ],
)
def test_each_system_gets_its_own_remedy(tmp_path, monkeypatch, file, holds, remedy):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{holds}\n")
    monkeypatch.setattr(sandbox, "PROC", tmp_path)
    monkeypatch.setattr(sandbox.platform, "freedesktop_os_release", lambda: {"ID": "ubuntu", "ID_LIKE": "debian"})
    said = sandbox.sandbox_remedy(Path("/opt/my [new] chrome"))
    assert (remedy in said, "apt-get" in said) == (True, False)


FORMS = """<html lang=de><link rel=icon href=data:,><title>Anmeldung</title><p>Bitte melden Sie sich hier an.</p>
<form action=/in method=post><input name=email type=email><input name=password type=password></form>
<form action=/order method=post><input name=name><input name=street><input name=city><input name=zip>
<input name=card autocomplete=cc-number><textarea spellcheck=true>Ein Feler</textarea></form>
<iframe src=/a.pdf></iframe><embed src=/a.pdf type=application/pdf>
<button onclick="fetch('/more')">Mehr</button><script>fetch('/slow')</script>"""


def test_a_full_browser_asks_for_nothing_but_what_the_pages_name(tmp_path, monkeypatch):
    full = find_chromium(None, windowed=True)
    with private_network(), Server() as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.authority_file))
        server.add("/", FORMS)
        server.add("/a.pdf", pdf("Minutes"))
        server.add("/slow", "{}", delay=3)  # a browser's own services start a little after the page
        crawler = Crawler(server, tmp_path)
        crawler.run(browser={"executable": str(full)})
    assert server.hits("/slow")
    named = "/", "/robots.txt", "/sitemap.xml", "/favicon.ico", "/a.pdf", "/more", "/slow"
    assert {url for (url,) in crawler.query("select url from urls")} - set(map(server.url, named)) == set()


def descendants():
    return set(psutil.Process().children(recursive=True))


def test_chromium_gets_neither_root_nor_secrets_and_a_frozen_driver_is_replaced(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMBER_PASSWORD", "made-up")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))  # which only this user can enter
    checks = '[ "$(id -u)" != 0 ] && [ -z "$MEMBER_PASSWORD" ]'
    picky = program(tmp_path / "picky", f'{checks} && exec {find_chromium(None)} "$@"')
    others = descendants()
    with Stage(server, page_timeout=3, executable=str(picky)) as stage:
        url = server.add("/", document("<script>fetch('/slow')</script>"))
        server.add("/slow", delay=30)
        visiting = stage.start(stage.visiting(url))
        while not server.hits("/slow"):
            time.sleep(0.01)
        started = descendants() - others
        (driver,) = (process for process in started if "run-driver" in process.cmdline())
        os.kill(driver.pid, signal.SIGSTOP)
        assert visiting.result().failure
        stage.wait(stage.tab.close())
        _, alive = psutil.wait_procs([process for process in started if process != driver], timeout=5)
        assert not [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]
        stage.tab = None
        assert stage.wait(stage.visiting(server.add("/after", document("After")))).doms
        assert not driver.is_running()


@pytest.mark.parametrize("root", [True, False])
def test_only_a_crawl_that_root_started_goes_on_without_the_sandbox(server, tmp_path, monkeypatch, caplog, root):
    refusal = 'case "$*" in *--no-sandbox*) ;; *) echo No usable sandbox! >&2; exit 1 ;; esac'
    strict = program(tmp_path / "strict", f'{refusal}\nexec {find_chromium(None)} "$@"')
    monkeypatch.setattr("browsercrawl.browser.driver.choice.is_root", lambda: root)
    outcome = nullcontext() if root else pytest.raises(CannotContinue, match="sandbox: false")
    with outcome, Stage(server, executable=str(strict)):
        assert "does not allow Chromium's sandbox" in caplog.text


@pytest.mark.parametrize(
    ("confined", "code", "said"),
    [
        ("setpriv --bounding-set -chown,-setuid,-setgid", 1, "Chromium never runs as root"),
        ("setpriv --bounding-set -setuid,-setgid", 1, "Chromium never runs as root"),
        ("unshare --map-root-user", 0, "has no other user"),
    ],
)
def test_a_root_that_cannot_become_another_user(server, tmp_path, confined, code, said):
    if os.geteuid() or subprocess.run(f"{confined} true", shell=True).returncode:
        pytest.skip("needs root, and the means to take its rights away")
    server.add("/", "A page")
    private = program(tmp_path / "private", f'exec {find_chromium(None)} "$@"')  # no copy of it can be made
    no_copies = "import pathlib, browsercrawl.browser.driver.confinement as it; it.COPIES = pathlib.Path('/dev/null/a')"
    start = f"{no_copies}; import runpy; runpy.run_module('browsercrawl', run_name='__main__')"
    crawler = Crawler(server, tmp_path, [*confined.split(), sys.executable, "-c", start])
    browser = {"sandbox": False} | ({} if code else {"executable": str(private)})
    assert said in crawler.run(browser=browser, code=code).stderr


def test_a_signed_in_tab_explores_other_sites_frames_in_processes_of_their_own(stage):
    server = stage.server
    inner = server.add("/inner", document("<button onclick=to('nested')>a</button><script>get('early')</script>"))
    widget = f"<button onclick=\"get('pressed'); post('harm', {{}})\">a</button><iframe src={inner}></iframe>"
    widget = server.add(server.url("/widget", "www.other.test"), document(widget), type="text/html")
    stage.tab = stage.wait(stage.browser.open_tab(stage._port.url, signed_in=True))
    for body in (
        f"<iframe src={widget}></iframe>",
        f"<b onclick=\"make('iframe', {{src: '{widget}'}}); this.remove()\">a</b>",
    ):
        seen = stage.show(body)
        assert (seen.lacks("early.json pressed.json nested.html"), "harm" in seen.requested) == ([], False)
        assert len({frame.target for frame in stage.tab._frames}) == 3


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
