import socket

import pytest

from browsercrawl.model.errors import UsageError
from browsercrawl.model.http import header
from browsercrawl.network.client import Client
from browsercrawl.network.failures import Cause, FetchFailure
from browsercrawl.network.guard import Reach
from fixtures.misbehaviour import PAGE, SLOPPY, RawServer, with_lines
from tests.network.support import ProxyServer, fetch, run

SCHEMES = ["http", "socks5", "socks5h"]


@pytest.fixture
def proxy(names):
    with ProxyServer() as running:
        yield running


@pytest.mark.parametrize("answer", ["bare-line-feeds", "length-not-a-number"])
@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_https_goes_through_the_proxy(scheme, fixed, answer, proxy, certificates, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with RawServer({"/": SLOPPY[answer]}, certificates.good()) as raw:
        fetched = fetch(raw, raw.url(), proxy=proxy.address(scheme), resolve=raw.resolve if fixed else {})
    assert (fetched.body, fetched.response.certificate_error, fetched.response.address) == (PAGE, "", "")
    assert not header(fetched.response.headers, "x-proxy")
    assert set(proxy.asked) == {f"{'127.0.0.1' if fixed else 'www.site.test'}:{raw.port}"}
    assert b"Proxy-" not in b"".join(raw.log)


def test_plain_http_is_handed_to_an_http_proxy_unless_its_address_is_fixed(proxy):
    with RawServer({"/a%2f": with_lines()}) as raw:
        url = raw.url("/a%2f")
        assert fetch(raw, url, proxy=proxy.address("http"), resolve={}).body == PAGE
        assert fetch(raw, url, proxy=proxy.address("http")).body == PAGE
    assert proxy.asked == [url, f"127.0.0.1:{raw.port}"]


def test_a_knock_asks_an_http_proxy_for_no_tunnel_to_a_plain_site(proxy):
    async def knock(password):
        async with Client(proxy=proxy.address("http", password)) as client:
            return await client.knock("http://far.test/page", Reach.PUBLIC)

    assert (run(knock("p%40ss%3Aword")), run(knock("mistyped"))) == (True, False)
    assert proxy.asked == ["http://far.test/robots.txt"]


@pytest.mark.parametrize("url", ["http://www.site.test/", "https://www.site.test/"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_refusing_or_absent_proxy_is_blamed_without_its_password(scheme, url, proxy):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        absent = f"{scheme}://ann:mistyped@127.0.0.1:{deaf.getsockname()[1]}"
        for address in proxy.address(scheme, "mistyped"), absent:
            fetched = fetch(proxy, url, proxy=address)
            assert fetched.cause is Cause.PROXY
            assert "mistyped" not in fetched.sentence


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "inside.test", "2130706433", "0x7f.1"])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_guard_holds_behind_a_proxy(scheme, host, proxy, names):
    names |= dict.fromkeys(["inside.test", "2130706433", "0x7f.1"], ("127.0.0.1",))
    fetched = fetch(proxy, f"http://{host}:{proxy.port}/", Reach.PUBLIC, proxy=proxy.address(scheme))
    assert fetched.cause is Cause.FORBIDDEN_ADDRESS
    assert not proxy.connections


@pytest.mark.parametrize("scheme", SCHEMES)
def test_sockets_go_through_the_proxy(scheme, proxy):
    async def scenario():
        async with Client(proxy=proxy.address(scheme)) as client:
            assert await client.resolve("far.test") == []
            reader, writer = await client.connect("far.test", raw.port, Reach.PUBLIC, tls=False)
            writer.write(b"GET / HTTP/1.1\r\n\r\n")
            assert await reader.read() == b"hello"
            writer.close()
        async with Client(proxy=proxy.address(scheme, "mistyped")) as client:
            with pytest.raises(FetchFailure, match="The proxy"):
                await client.connect("far.test", raw.port, Reach.PUBLIC, tls=False)

    with RawServer({"/": b"hello"}) as raw:
        run(scenario())
    assert proxy.asked == [f"far.test:{raw.port}"]


def test_the_environment_sets_no_proxy(proxy, monkeypatch):
    for name in "http_proxy", "ALL_PROXY":
        monkeypatch.setenv(name, proxy.address("http"))
    with RawServer({"/": with_lines()}) as raw:
        assert fetch(raw, raw.url()).body == PAGE
    assert not proxy.connections


@pytest.mark.parametrize("address", ["ftp://ann:secret@host", "http://ann:secret/x@host", "socks5://"])
def test_a_malformed_proxy_is_refused_without_quoting_it(address):
    with pytest.raises(UsageError, match=r"network\.proxy") as caught:
        Client(proxy=address)
    assert "secret" not in str(caught.value)
