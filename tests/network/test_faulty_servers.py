import socket

import pytest

from browsercrawl.model.http import Request, header
from browsercrawl.network.client import Client
from browsercrawl.network.failures import Cause
from fixtures import misbehaviour as bad
from fixtures.misbehaviour import PAGE, SLOPPY, RawServer
from tests.network.support import fetch, fetch_with, run

CHUNKED = bad.head(None, b"Transfer-Encoding: chunked")
FAULTS = {
    "silence": (bad.stall(), Cause.TIMEOUT, b""),
    "stalled body": (bad.stall(bad.head(100) + b"some"), Cause.TIMEOUT, b"some"),
    "nothing": (b"", Cause.RESET, b""),
    "reset": (bad.reset(), Cause.RESET, b""),
    "half a head": (b"HTTP/1.1 200 OK\r\nContent-Ty", Cause.RESET, b""),
    "reset in the body": (bad.reset(bad.head(None) + b"some"), Cause.RESET, b"some"),
    "short body": (bad.SHORT_BODY, Cause.RESET, PAGE),
    "no last chunk": (CHUNKED + b"4\r\nsome\r\n", Cause.RESET, b"some"),
    "broken chunk": (CHUNKED + b"4\r\nsome\r\nxyz\r\n", Cause.PROTOCOL, b"some"),
    "two lengths": (bad.with_lines(b"Content-Length: 3"), Cause.PROTOCOL, b""),
    "another protocol": (bad.stall(b"220 mail ready\r\n"), Cause.PROTOCOL, b""),
    "huge headers": (bad.HUGE_HEADERS, Cause.PROTOCOL, b""),
    "huge line": (bad.with_lines(b"X: " + b"x" * 2_000_000), Cause.PROTOCOL, b""),
}


def fetch_answer(answer, *, tolerant, tls=None, stall_timeout=30):
    """`tolerant` first shows the client that this server is beyond libcurl."""

    async def scenario():
        async with Client(resolve=raw.resolve, stall_timeout=stall_timeout) as client:
            if tolerant:
                assert (await fetch_with(client, url + "sloppy")).body == PAGE
            return await fetch_with(client, url)

    with RawServer({"/": answer, "/sloppy": SLOPPY["length-not-a-number"]}, tls) as raw:
        url = raw.url()
        fetched = run(scenario())
    assert not tolerant or b"Connection: close" in raw.log[-1]
    return fetched


@pytest.mark.parametrize("tolerant", [False, True])
@pytest.mark.parametrize("name", SLOPPY)
def test_sloppy_answers_are_read(name, tolerant):
    fetched = fetch_answer(SLOPPY[name], tolerant=tolerant)
    assert (fetched.cause, fetched.body, fetched.response.status) == (None, PAGE, 200)
    assert fetched.response.media_type == "text/html"
    assert not header(fetched.response.headers, "x-hint") and not header(fetched.response.headers, "x-late")


@pytest.mark.parametrize("tolerant", [False, True])
@pytest.mark.parametrize("name", FAULTS)
def test_faults_have_their_cause_and_keep_what_came(name, tolerant):
    answer, cause, body = FAULTS[name]
    fetched = fetch_answer(answer, tolerant=tolerant, stall_timeout=1 if cause is Cause.TIMEOUT else 30)
    assert (fetched.cause, fetched.body) == (cause, body)
    assert "www.site.test" in fetched.sentence


@pytest.mark.parametrize("tolerant", [False, True])
def test_tls_may_end_without_its_closing_message(tolerant, certificates):
    fetched = fetch_answer(bad.hang_up(SLOPPY["no-length"]), tolerant=tolerant, tls=certificates.good())
    assert (fetched.cause, fetched.body, fetched.response.certificate_error) == (None, PAGE, "")


def test_a_slow_body_is_no_stall():
    assert fetch_answer(bad.Flood(20, piece=1, pause=0.2), tolerant=False, stall_timeout=3).body == bytes(20)


def test_a_post_is_not_sent_twice():
    with RawServer({"/": SLOPPY["length-not-a-number"]}) as raw:
        assert fetch(raw, Request("POST", raw.url(), body=b"x")).cause is Cause.PROTOCOL
    assert len(raw.log) == 1


def test_refused():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert fetch(RawServer({}), f"http://127.0.0.1:{deaf.getsockname()[1]}/").cause is Cause.REFUSED


def test_https_to_a_port_without_tls():
    class Plain(bad.LoopbackServer):
        async def serve(self, reader, writer):
            await bad.stall(bad.with_lines())(reader, writer)

    with Plain() as plain:
        assert fetch(plain, plain.url().replace("http:", "https:")).cause is Cause.TLS


@pytest.mark.parametrize(
    ("kind", "word"),
    [("expired", "expired"), ("wrong_name", "name"), ("unknown_authority", "issuer"), ("old_tls", "old")],
)
def test_bad_tls_is_fetched_and_reported_but_gets_no_secret(kind, word, certificates):
    async def scenario():
        async with Client(resolve=raw.resolve) as client:
            for _ in range(2):
                fetched = await fetch_with(client, url)
                assert fetched.body == PAGE
                assert word in fetched.response.certificate_error
            signed_in = await fetch_with(client, url, verified_only=True)
            authorized = await fetch_with(client, Request("GET", url, (("Authorization", "Bearer x"),)))
            assert signed_in.cause == authorized.cause == (Cause.RESET if kind == "old_tls" else Cause.UNVERIFIED)

    with RawServer({"/": bad.with_lines()}, getattr(certificates, kind)(), keep_alive=True) as raw:
        url = raw.url()
        run(scenario())
    assert len(raw.log) == 2


def test_a_good_certificate_is_trusted_only_through_ssl_cert_file(certificates, monkeypatch):
    with RawServer({"/": bad.with_lines()}, certificates.good()) as raw:
        assert fetch(raw, raw.url(), verified_only=True).body == PAGE
        monkeypatch.delenv("SSL_CERT_FILE")
        assert fetch(raw, raw.url(), verified_only=True).cause is Cause.UNVERIFIED
