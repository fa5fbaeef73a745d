from contextlib import closing

import pytest

from browsercrawl.harvest.registry import opening_registry
from fixtures.server import Server
from tests.harvest.support import Harvester, private_network


@pytest.fixture
def harvester(tmp_path, monkeypatch):
    with private_network(), Server(http_port=80, https_port=443) as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.authority_file))
        with closing(Harvester(tmp_path, server)) as commands:
            yield commands


@pytest.fixture
def registry(tmp_path):
    with opening_registry(tmp_path / "registry", create=True) as known:
        yield known
