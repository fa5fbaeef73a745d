"""Real Chromium, through the proxy and the client, to loopback servers."""

import asyncio
import gzip
import socket
import ssl
import urllib.request
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web
from playwright.async_api import async_playwright

from browsercrawl.model.http import header
from browsercrawl.network import http1, http2
from browsercrawl.network.client import Client
from browsercrawl.network.headers import navigation_headers
from browsercrawl.network.proxy import Proxy, Reply
from fixtures.misbehaviour import SHORT_BODY, SLOPPY, Flood, RawServer, reset, stall, with_lines
from tests.network.support import PassOn, levelled, run, until

RESOLVE = {"www.site.test": "127.0.0.1"}
OUTCOME = "([url, options]) => fetch(url, options).then(r => r.text()).catch(() => 'network error')"
both_schemes = pytest.mark.parametrize("scheme", ["http", "https"])


@pytest.fixture
def chromium(browser_type_launch_args, caplog):
    @asynccontextmanager
    async def start():
        async with Client(resolve=RESOLVE) as client, Proxy() as proxy, async_playwright() as playwright:
            port = await proxy.listen(PassOn(client))
            trust = [f"--ignore-certificate-errors-spki-list={proxy.spki}"]
            browser = await playwright.chromium.launch(
                **browser_type_launch_args, proxy={"server": port.url}, args=trust
            )
            page = await browser.new_page(locale="en-US")
            yield SimpleNamespace(page=page, port=port, handler=port.handler)
            await browser.close()
        assert not [record for record in caplog.records if record.levelname == "ERROR"]

    return start


@both_schemes
def test_requests_and_answers_pass_intact(scheme, server, chromium):
    async def echo(request):
        channel = web.WebSocketResponse()
        await channel.prepare(request)
        async for message in channel:
            await channel.send_str(message.data)
        return channel

    def url(path):
        return server.url(path, scheme=scheme)

    server.add(url("/"), gzip.compress(b"<p>packed"), headers={"Content-Encoding": "gzip", "Set-Cookie": "a=1"})
    server.redirect(url("/from"), "/")
    server.add(url("/post%2f"), "thanks")
    server.add(url("/empty"), status=204)
    server.route(url("/socket"), echo)

    async def scenario():
        async with chromium() as tab:
            page = tab.page
            await page.goto(url("/from"))
            assert await page.inner_text("p") == "packed"
            hop = await page.evaluate("performance.getEntriesByType('navigation')[0].nextHopProtocol")
            assert hop == ("h2" if scheme == "https" else "http/1.1")
            await page.evaluate("document.cookie = 'b=2'")
            assert await page.evaluate(OUTCOME, ["/post%2f", {"method": "POST", "body": "é" * 450_000}]) == "thanks"
            assert await page.evaluate(OUTCOME, ["/", {"method": "HEAD"}]) == ""
            assert await page.evaluate(OUTCOME, ["/empty", {}]) == ""
            echoed = await page.evaluate(
                """url => new Promise((resolve, reject) => {
                    const socket = new WebSocket(url);
                    socket.onopen = () => socket.send('x'.repeat(300000));
                    socket.onmessage = event => resolve(event.data.length);
                    socket.onclose = reject;
                })""",
                url("/socket").replace("http", "ws", 1),
            )
            assert echoed == 300_000
            return tab.handler.requests[0]

    first = run(scenario())
    [post] = server.hits(url("/post%2f"))
    assert (post.body, post.headers["Cookie"]) == ("é".encode() * 450_000, "a=1; b=2")
    ours = dict(navigation_headers(first.url, header(first.headers, "user-agent"), "en-US", None))
    assert set(dict(first.headers)) - {"priority"} == set(ours)
    assert header(first.headers, "accept-encoding") == ours["Accept-Encoding"]


@both_schemes
def test_sloppy_pages_are_shown(scheme, certificates, chromium):
    async def scenario():
        async with chromium() as tab:
            for name in SLOPPY:
                await tab.page.goto(raw.url(f"/{name}"))
                assert (name, await tab.page.inner_text("body")) == (name, "still readable")

    routes = {f"/{name}": answer for name, answer in SLOPPY.items()}
    with RawServer(routes, certificates.good() if scheme == "https" else None) as raw:
        run(scenario())


@both_schemes
def test_failures_reach_the_page_once_and_giving_up_reaches_the_handler(scheme, certificates, chromium, monkeypatch):
    for module in http1, http2:
        monkeypatch.setattr(module, "MAX_REQUEST_BODY", 100_000)
    flood = Flood()
    routes = {"/": with_lines(), "/reset": reset(), "/short": SHORT_BODY, "/silent": stall(), "/flood": flood}

    async def scenario():
        async with chromium() as tab:
            page, handler = tab.page, tab.handler
            await page.goto(raw.url())
            for path, size in ("/reset", 1), ("/short", 1), ("/", 100_001):
                assert await page.evaluate(OUTCOME, [path, {"method": "POST", "body": "x" * size}]) == "network error"
            assert [request.url for request in handler.requests[1:] if request.method == "POST"] == [
                raw.url("/reset"),
                raw.url("/short"),
            ]
            await page.evaluate("""async () => {
                window.control = new AbortController();
                fetch('/silent', {signal: control.signal}).catch(() => {});
                window.unread = await fetch('/flood', {signal: control.signal, cache: 'no-store'});
            }""")
            assert await levelled(lambda: flood.sent) < 100_000_000
            assert "readable" in await page.evaluate(OUTCOME, ["/", {}])
            await page.evaluate("control.abort()")
            await until(lambda: not handler.open_bodies and not raw.open_connections)
            tab.port.handler = None
            assert await page.evaluate(OUTCOME, ["/", {}]) == "network error"

    with RawServer(routes, certificates.good() if scheme == "https" else None) as raw:
        run(scenario())


def test_hanging_requests_do_not_block_a_host_and_closing_the_port_ends_them(certificates, chromium):
    async def scenario():
        async with chromium() as tab:
            await tab.page.goto(raw.url())
            await tab.page.evaluate("for (let i = 0; i < 30; i++) void fetch('/poll', {method: 'POST'})")
            await until(lambda: raw.open_connections == 30)
            assert len(await tab.page.evaluate(OUTCOME, ["/large", {}])) == 20_000_000  # several windows
            tab.port.close()
            await until(lambda: not raw.open_connections)

    with RawServer({"/": with_lines(), "/poll": stall(), "/large": Flood(20_000_000)}, certificates.good()) as raw:
        run(scenario())


def test_a_client_without_http2_is_served_and_a_closed_port_is_gone(caplog):
    class Fixed:
        async def answer(self, request):
            if request.url.endswith("/bug"):
                raise KeyError
            return Reply(200, (("Content-Length", "1"), ("X", "a\r\nSet-Cookie: b")), request.url.encode())

    async def scenario():
        async with Proxy() as proxy:
            port = await proxy.listen(Fixed())
            unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
            opener = urllib.request.build_opener(
                urllib.request.ProxyHandler({"https": port.url}), urllib.request.HTTPSHandler(context=unverified)
            )
            answer = await asyncio.to_thread(opener.open, "https://www.site.test/x")
            assert (answer.read(), answer.headers["Set-Cookie"]) == (b"https://www.site.test/x", None)
            with pytest.raises(OSError, match="502"):
                await asyncio.to_thread(opener.open, "https://www.site.test/bug")
        return port.url

    host, _, number = run(scenario()).removeprefix("http://").partition(":")
    assert host == "127.0.0.1"
    assert "KeyError" in caplog.text
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((host, int(number)))
