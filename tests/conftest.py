import os
import shutil

import pytest
from hypothesis import settings

from fixtures.server import Server
from tests.crawling import Crawler

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped_in_ci((yield))


def _failed_if_skipped_in_ci(report):
    """CI installs all that the tests need, so a skip there would hide a hole."""
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI. {report.longrepr[2]}"
    return report


@pytest.fixture
def server(monkeypatch):
    with Server() as running:
        monkeypatch.setenv("SSL_CERT_FILE", str(running.authority_file))
        yield running


@pytest.fixture
def crawler(server, tmp_path):
    return Crawler(server, tmp_path)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    """Lets pytest-playwright use the system's Chromium where there is one."""
    found = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return browser_type_launch_args | ({"executable_path": found} if found else {})
