"""The command's surroundings: a terminal or pipe that goes away, few file descriptors, and other systems."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from browsercrawl.archive import sealing
from fixtures.content import page
from tests.crawling import COMMAND, Crawler, add_site


@pytest.mark.parametrize("connect", [pty.openpty, os.pipe])
def test_a_crawl_outlasts_its_terminal_and_has_files_enough(crawler, server, connect):
    pages, pictures = add_site(server, 4, script=True)
    crawler.write_profile(politeness={"delay": 0.2})
    ours, theirs = connect()
    few_files = ["sh", "-c", 'ulimit -Sn 40 && exec "$@" <&- >&-', "sh"]
    process = subprocess.Popen([*few_files, *COMMAND, "run", crawler.profile], stderr=theirs, start_new_session=True)
    os.close(theirs)
    while process.poll() is None and not server.hits(pictures[1]):
        time.sleep(0.005)
    if sys.platform == "linux":
        assert psutil.Process(process.pid).rlimit(resource.RLIMIT_NOFILE)[0] >= 1024
    os.close(ours)
    os.killpg(process.pid, signal.SIGHUP)
    assert process.wait() == 0
    assert crawler.archived() >= {*pages, *pictures}
    assert set(crawler.seed_outcomes().values()) == {"complete"}


def test_windows_is_pointed_to_wsl(server, tmp_path):
    windows = Crawler.patched(server, tmp_path, "import sys, browsercrawl.cli.main; sys.platform = 'win32'")
    assert "wsl --install" in windows.run(code=1).stderr
    assert not windows.collection.exists()


@pytest.mark.parametrize("supported", [True, False])
def test_macos_flushes_the_drive_s_own_cache_where_it_can(monkeypatch, supported):
    calls = []

    def fcntl(descriptor, command):
        calls.append(command)
        if not supported:
            raise OSError(sealing.errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(sealing, "fcntl", SimpleNamespace(F_FULLFSYNC="full", fcntl=fcntl))
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
    sealing.sync_file(9)
    assert calls == (["full"] if supported else ["full", "plain"])


def test_a_title_cannot_command_the_terminal(crawler, server):
    server.add("/", page("Text", title="Red \x1b[31m title"))
    crawler.run()
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "export", crawler.collection, "--format", "csv"], stdout=theirs, check=True)
    shown = os.read(ours, 10_000)
    assert (b"[31m title" in shown, b"\x1b" in shown) == (True, False)
