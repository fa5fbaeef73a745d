import asyncio
import gzip
import subprocess
import sys

import pytest

from browsercrawl.model.errors import UsageError
from browsercrawl.model.http import Request
from browsercrawl.network import pool
from browsercrawl.network.client import Client
from browsercrawl.network.failures import Cause, FetchFailure
from browsercrawl.network.guard import Reach
from fixtures.misbehaviour import PAGE, Flood, LoopbackServer, RawServer, head, in_turn, reset, stall, with_lines
from tests.network.support import Http2Server, fetch, fetch_with, levelled, run, until

HEADERS = (("Zebra", "1"), ("Cookie", "a=1; b=2"), ("x-empty", ""), ("User-Agent", "caf\xe9"), ("Zebra", "2"))


@pytest.mark.parametrize("target", ["/a%2fb%2F/%7e", "/a/../b/./%2e%2e/c", "//x?", "/?q=a+b%20|{}[]^`%zz"])
def test_sends_target_and_headers_unchanged_and_adds_none(target):
    with RawServer({}) as raw:
        fetch(raw, Request("GET", raw.url(target), HEADERS))
    lines = raw.log[0].decode("latin-1").split("\r\n")[:-2]
    lines.remove("Connection: keep-alive")
    sent = [f"{name}: {value}".strip() for name, value in HEADERS]
    assert lines == [f"GET {target} HTTP/1.1", f"Host: www.site.test:{raw.port}", *sent]


@pytest.mark.parametrize("method", ["POST", "REPORT"])
@pytest.mark.parametrize("size", [0, 3, 3_000_000])
def test_sends_a_body_with_its_length_and_nothing_else(method, size):
    body = b"\0a\xff" * (size // 3)
    with RawServer({}) as raw:
        fetch(raw, Request(method, raw.url(), (("Content-Length", "7"),), body))
    sent_head, _, sent_body = raw.log[0].partition(b"\r\n\r\n")
    assert sent_head.startswith(method.encode())
    assert sorted(sent_head.split(b"\r\n")[2:]) == [b"Connection: keep-alive", b"Content-Length: %d" % size]
    assert sent_body == body


@pytest.mark.parametrize(
    "change", [{"headers": (("A", "1\r\nB: 2"),)}, {"headers": (("A B", "1"),)}, {"method": "GET /x"}, {"path": "/a b"}]
)
def test_text_cannot_add_lines_to_a_request(change):
    with RawServer({}) as raw:
        request = Request(change.get("method", "GET"), raw.url(change.get("path", "/")), change.get("headers", ()))
        assert fetch(raw, request).cause is Cause.PROTOCOL
    assert not raw.log


def test_keeps_the_body_encoded_and_the_headers_as_sent():
    packed = gzip.compress(PAGE)
    with RawServer({"/": head(len(packed), b"content-ENCODING: gzip", b"X: \xe9\xa0", b"X: 2") + packed}) as raw:
        fetched = fetch(raw, raw.url())
    assert fetched.body == packed
    assert fetched.response.headers[2:] == (("content-ENCODING", "gzip"), ("X", "\xe9\xa0"), ("X", "2"))
    assert (fetched.response.reason, fetched.response.address) == ("OK", "127.0.0.1")


def test_follows_no_redirect_keeps_no_cookie_and_reuses_the_connection():
    moved = b"HTTP/1.1 302 Found\r\nLocation: /next\r\nSet-Cookie: a=1\r\nContent-Length: 2\r\n\r\nhi"

    async def twice():
        async with Client(resolve=raw.resolve) as client:
            return [await fetch_with(client, url) for _ in range(2)]

    with RawServer({"/": moved}, keep_alive=True) as raw:
        url = raw.url()
        assert [(fetched.response.status, fetched.body) for fetched in run(twice())] == [(302, b"hi")] * 2
    assert raw.log[0] == raw.log[1]
    assert (len(raw.log), raw.connections) == (2, 1)


def test_head_has_no_body():
    with RawServer({"/": stall(head(100))}) as raw:
        fetched = fetch(raw, Request("HEAD", raw.url()))
    assert (fetched.response.length, fetched.body, fetched.cause) == (100, b"", None)


def test_a_stale_connection_is_replaced():
    async def twice():
        async with Client(resolve=raw.resolve) as client:
            return [(await fetch_with(client, url)).body for _ in range(2)]

    with RawServer({"/": in_turn(with_lines(), reset(), with_lines())}, keep_alive=True) as raw:
        url = raw.url()
        assert run(twice()) == [PAGE, PAGE]


def test_http2_shares_one_connection_and_keeps_the_order(certificates):
    async def many():
        async with Client(resolve=server.resolve) as client:
            return await asyncio.gather(*(fetch_with(client, request) for _ in range(20)))

    with Http2Server(certificates.good()) as server:
        request = Request("GET", server.url("/70000?%2f"), (("Zebra", "1"), ("User-Agent", "me"), ("Accept", "a/b")))
        results = run(many())
    assert {(fetched.response.protocol, len(fetched.body)) for fetched in results} == {("HTTP/2", 70000)}
    assert results[0].response.headers == (("x-twice", "1"), ("x-twice", "2"))
    assert server.log[0][3:] == [(":path", "/70000?%2f"), ("zebra", "1"), ("user-agent", "me"), ("accept", "a/b")]
    assert server.connections == 1


def test_a_hanging_first_request_to_an_http1_server_holds_up_no_other(certificates):
    async def scenario():
        async with Client(resolve=raw.resolve) as client:
            hanging = asyncio.create_task(fetch_with(client, url + "silent"))
            await asyncio.sleep(0)
            assert (await fetch_with(client, url)).body == PAGE
            assert hanging.cancel()

    with RawServer({"/silent": stall(), "/": with_lines()}, certificates.good()) as raw:
        url = raw.url()
        run(scenario())


def test_a_reset_http2_stream_is_a_failure_that_leaves_the_others_alone(certificates):
    async def scenario():
        async with Client(resolve=server.resolve) as client:
            return [await fetch_with(client, url) for url in urls]

    with Http2Server(certificates.good()) as server:
        urls = [server.url(path) for path in ("/5000?reset", "/reset", "/5")]
        late, early, sound = run(scenario())
    assert late.cause and early.cause
    assert (sound.response.protocol, sound.body) == ("HTTP/2", bytes(5))


@pytest.mark.parametrize("protocol", ["HTTP/1.1", "HTTP/2"])
def test_an_unread_body_holds_the_server_back_and_blocks_nothing_else(protocol, certificates):
    size = 100_000_000
    flood = Flood(size)
    server = RawServer({f"/{size}": flood, "/1": Flood(1)})
    if protocol == "HTTP/2":
        server = flood = Http2Server(certificates.good())

    async def scenario():
        async with Client(resolve=server.resolve, stall_timeout=30) as client:
            stream = await client.open(Request("GET", large), Reach.LOOPBACK)
            assert await levelled(lambda: flood.sent) < size / 3
            assert (await fetch_with(client, small)).body == b"\0"
            received = 0
            while piece := await stream.read():
                assert len(piece) < 1_000_000
                received += len(piece)
            return received

    with server:
        large, small = server.url(f"/{size}"), server.url("/1")
        assert run(scenario()) == size


def test_a_slow_reader_gets_all_that_came_before_a_failure():
    async def scenario():
        async with Client(resolve=raw.resolve) as client:
            stream = await client.open(Request("GET", url), Reach.LOOPBACK)
            received = 0
            with pytest.raises(FetchFailure):
                while piece := await asyncio.sleep(0.2) or await stream.read():
                    received += len(piece)
            return received

    with RawServer({"/": head(2_000_000) + bytes(600_000)}) as raw:
        url = raw.url()
        assert run(scenario()) == 600_000


def test_cancelling_and_closing_drop_the_connection():
    async def scenario():
        async with Client(resolve=raw.resolve) as client:
            waiting = asyncio.create_task(client.open(Request("GET", silent), Reach.LOOPBACK))
            stream = await client.open(Request("GET", endless), Reach.LOOPBACK)
            await until(lambda: len(raw.log) == 2)
            waiting.cancel()
            stream.close()
            await until(lambda: not raw.open_connections)
            with pytest.raises(FetchFailure):
                while await stream.read():
                    pass

    with RawServer({"/silent": stall(), "/endless": Flood()}) as raw:
        silent, endless = raw.url("/silent"), raw.url("/endless")
        run(scenario())


def test_idle_connections_are_bounded(monkeypatch):
    monkeypatch.setattr(pool, "MAX_IDLE_CONNECTIONS", 5)

    async def scenario():
        async with Client(resolve=raw.resolve) as client:
            for url in urls:
                assert (await fetch_with(client, url)).body == PAGE
            await until(lambda: raw.open_connections == 5)

    with RawServer({"/": with_lines()}, keep_alive=True) as raw:
        urls = [raw.url(host=f"h{number}.test") for number in range(30)]
        run(scenario())


@pytest.mark.parametrize("host", ["www.site.test.", "under_score.test", "a.localhost", "127.0.0.1"])
def test_odd_hosts(host):
    with RawServer({"/": with_lines()}) as raw:
        assert fetch(raw, raw.url(host=host)).body == PAGE
    assert f"Host: {host}:{raw.port}\r\n".encode() in raw.log[0]


def test_a_missing_authority_file_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    with pytest.raises(UsageError, match=r"gone\.pem"):
        Client()


def test_the_tls_handshake_is_a_browsers():
    hellos = []

    class Listener(LoopbackServer):
        async def serve(self, reader, writer):
            hellos.append(await reader.readexactly(int.from_bytes((await reader.readexactly(5))[3:])))

    with Listener() as listener:
        fetch(listener, listener.url().replace("http:", "https:"))
    hello = hellos[0]
    first_cipher = hello[41 + hello[38] :][:2]
    assert first_cipher[0] == first_cipher[1] and first_cipher[0] & 15 == 10  # GREASE, RFC 8701
    assert b"\x02h2\x08http/1.1" in hello


def test_libcurl_sends_nothing_to_dns(request):
    isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if subprocess.run(["env", *isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    script = """if True:
        from fixtures.misbehaviour import PAGE, Certificates, RawServer, with_lines
        from tests.network.support import fetch
        with RawServer({"/": with_lines()}, Certificates().good()) as raw:
            assert fetch(raw, raw.url()).body == PAGE
        print(open("/proc/net/snmp").read())"""
    output = subprocess.check_output([*isolated, sys.executable, "-c", script], text=True, cwd=request.config.rootpath)
    rows = [line.split() for line in output.splitlines()]
    counts = {
        names[0] + name: count
        for names, row in zip(rows[::2], rows[1::2], strict=False)
        for name, count in zip(names, row, strict=True)
    }
    assert (counts["Ip:OutNoRoutes"], counts["Udp:OutDatagrams"]) == ("0", "0")
