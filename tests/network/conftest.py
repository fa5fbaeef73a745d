import socket

import pytest

from fixtures.misbehaviour import Certificates


@pytest.fixture
def certificates(monkeypatch):
    made = Certificates()
    monkeypatch.setenv("SSL_CERT_FILE", str(made.authority_file))
    return made


@pytest.fixture
def names(monkeypatch):
    """Stands in for DNS: a name's addresses, or a function that gives them."""
    known = {}
    system = socket.getaddrinfo

    def look_up(host, *arguments, **options):
        if not isinstance(host, bytes):
            return system(host, *arguments, **options)
        if not (answer := known.get(host.decode())):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(0, 0, 0, "", (address, 0)) for address in (answer() if callable(answer) else answer)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return known
