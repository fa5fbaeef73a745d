import pytest

from fixtures.server import Server
from tests.browser.stage import Stage


@pytest.fixture(scope="module")
def stage():
    with Server() as server, Stage(server) as running:
        yield running
