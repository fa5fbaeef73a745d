"""Servers that leave the intermediate certificate out of their chain."""

import asyncio

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from browsercrawl.network import guard
from browsercrawl.network.client import Client
from browsercrawl.network.failures import Cause
from browsercrawl.network.guard import Reach
from fixtures.misbehaviour import PAGE, SLOPPY, RawServer, head, with_lines
from tests.network.support import fetch, fetch_with, run

FORMS = {
    "der": lambda issuer: issuer.public_bytes(Encoding.DER),
    "pem": lambda issuer: issuer.public_bytes(Encoding.PEM),
    "pkcs7": lambda issuer: pkcs7.serialize_certificates([issuer], Encoding.DER),
}


@pytest.fixture
def publisher():
    moved = b"HTTP/1.1 302 Found\r\nLocation: /issuer\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
    with RawServer({"/moved": moved}) as running:
        yield running


def publish(publisher, content):
    publisher.routes["/issuer"] = head(len(content)) + content


@pytest.mark.parametrize(("form", "path"), [("der", "/issuer"), ("pem", "/moved"), ("pkcs7", "/issuer")])
def test_the_issuer_is_fetched_once_and_the_server_is_trusted_with_secrets(form, path, publisher, certificates):
    tls, issuer = certificates.without_intermediate(publisher.url(path))
    publish(publisher, FORMS[form](issuer))

    async def scenario():
        async with Client(resolve=publisher.resolve) as client:
            urls = map(raw.url, ["/", "/", "/sloppy"])
            return await asyncio.gather(*(fetch_with(client, url, verified_only=True) for url in urls))

    with RawServer({"/": with_lines(), "/sloppy": SLOPPY["length-not-a-number"]}, tls) as raw:
        assert {(each.body, each.response.certificate_error) for each in run(scenario())} == {(PAGE, "")}
    assert sum(b"/issuer" in request for request in publisher.log) == 1


@pytest.mark.parametrize("published", ["untrusted", "nonsense", "nothing"])
def test_an_issuer_that_leads_to_no_authority_is_not_trusted(published, publisher, certificates):
    tls, issuer = certificates.without_intermediate(publisher.url("/issuer"), trusted=False)
    if published != "nothing":
        publish(publisher, FORMS["der"](issuer) if published == "untrusted" else PAGE)
    with RawServer({"/": with_lines()}, tls) as raw:
        assert fetch(raw, raw.url(), verified_only=True).cause is Cause.UNVERIFIED
        assert "issuer" in fetch(raw, raw.url()).response.certificate_error
    assert publisher.log


def test_the_guard_covers_the_issuer_s_address(publisher, certificates, monkeypatch):
    tls, issuer = certificates.without_intermediate(publisher.url("/issuer", "inside.test"))
    publish(publisher, FORMS["der"](issuer))
    monkeypatch.setattr(guard, "reach_of", {"127.0.0.1": Reach.LOOPBACK, "::ffff:127.0.0.1": Reach.PRIVATE}.get)
    with RawServer({"/": with_lines()}, tls) as raw:
        url = raw.url()
        assert fetch(raw, url, resolve=raw.resolve | {"inside.test": "::ffff:127.0.0.1"}).response.certificate_error
    assert not publisher.connections
