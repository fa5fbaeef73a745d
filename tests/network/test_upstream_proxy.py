import socket

import pytest

from browsercrawl.model.errors import UsageError
from browsercrawl.model.http import header
from browsercrawl.network.client import Client
from browsercrawl.network.failures import Cause, FetchFailure
from browsercrawl.network.guard import Reach
from browsercrawl.network.upstream import Proxies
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
            with pytest.raises(FetchFailure, match="upstream proxy"):
                await client.connect("far.test", raw.port, Reach.PUBLIC, tls=False)

    with RawServer({"/": b"hello"}) as raw:
        run(scenario())
    assert proxy.asked == [f"far.test:{raw.port}"]


def test_the_environment_s_proxy_is_used_for_all_but_loopback(proxy, certificates, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address("http"))
    with RawServer({"/": with_lines()}, certificates.good()) as raw:
        url = raw.url()
        assert fetch(raw, url).body == PAGE
        assert not proxy.connections
        assert fetch(raw, url, resolve={}).body == PAGE
        assert fetch(raw, "http://www.site.test/", resolve={}).cause is Cause.DNS
    assert proxy.asked == [f"www.site.test:{raw.port}"]


@pytest.mark.parametrize(
    ("no_proxy", "direct"),
    [
        *((entry, True) for entry in ("*", "site.test", ".Site.test", "*.site.test", "a.test, www.site.test:443")),
        *((entry, True) for entry in ("192.0.2.7", "a.test 192.0.2.0/24")),
        *((entry, False) for entry in ("", "ite.test", "www.site.test:80", "192.0.3.0/24,::1")),
    ],
)
def test_no_proxy_exempts_names_and_ranges_but_not_from_the_profile_s_proxy(no_proxy, direct, monkeypatch):
    monkeypatch.setenv("https_proxy", "environment.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    chosen = [
        Proxies(stated).choose("www.site.test", 443, tls=True, addresses=["192.0.2.7"])
        for stated in (None, "http://profile.test")
    ]
    assert [proxy and proxy.host for proxy in chosen] == [None if direct else "environment.test", "profile.test"]


@pytest.mark.parametrize("name", ["ALL_PROXY", "all_proxy"])
def test_all_proxy_stands_in_for_a_scheme_without_a_proxy_of_its_own(name, proxy, monkeypatch):
    monkeypatch.setenv(name, proxy.address("socks5h"))
    with RawServer({"/": with_lines()}) as raw:
        assert fetch(raw, raw.url(), resolve={}).body == PAGE
    assert proxy.asked == [f"www.site.test:{raw.port}"]
    monkeypatch.setenv("HTTPS_PROXY", "secure.test:3128")
    monkeypatch.setenv("NO_PROXY", "near.test")
    proxies = Proxies(None)
    assert proxies.choose("www.site.test", 443, tls=True).host == "secure.test"
    assert proxies.choose("near.test", 80, tls=False) is None


@pytest.mark.parametrize("name", ["HTTP_PROXY", "ALL_PROXY"])
def test_a_malformed_variable_is_named(name, monkeypatch):
    monkeypatch.setenv(name, "ftp://host")
    with pytest.raises(UsageError, match=name):
        Client()


@pytest.mark.parametrize("address", ["ftp://ann:secret@host", "http://ann:secret/x@host", "socks5://"])
def test_a_malformed_proxy_is_refused_without_quoting_it(address):
    with pytest.raises(UsageError, match=r"network\.proxy") as caught:
        Client(proxy=address)
    assert "secret" not in str(caught.value)
