"""A real Chromium behind the real proxy, in front of the fixture server, with none of the crawl around it."""

# Sample pages are easier to read unbroken.
# ruff: noqa: E501

import asyncio
import threading
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace

from aiohttp import web

from browsercrawl.browser.browser import Browser, BrowserSettings
from browsercrawl.browser.explore.memory import ControlMemory
from browsercrawl.browser.tab import Visit
from browsercrawl.extract.study import study_page
from browsercrawl.model.http import Body, Response
from browsercrawl.model.traffic import Traffic
from browsercrawl.network.client import Client
from browsercrawl.network.failures import FetchFailure
from browsercrawl.network.guard import Reach
from browsercrawl.network.proxy import Proxy, Reply
from browsercrawl.safety.policy import RequestPolicy
from fixtures.content import image

HOSTS = ("www.site.test", "www.other.test", "www.google.com", "translate.google.com", "www.google-analytics.com")
# Only running a script reveals the URLs that it makes with these.
HELPERS = """<script>
const one = (selector) => document.querySelector(selector);
const make = (tag, props = {}, parent = document.body) => parent.appendChild(Object.assign(document.createElement(tag), props));
const pic = (name, parent) => make('img', {src: name + '.png', width: 20, height: 20}, parent);
const to = (name, parent) => make('a', {href: name + '.html', textContent: name + ' '}, parent);
const get = (name) => fetch(name + '.json');
const post = (name, body) => fetch(name, {method: 'POST', body: typeof body == 'string' ? body : JSON.stringify(body)});
</script>"""


def document(body):
    return f"<!doctype html><meta charset=utf-8><body>{HELPERS}{body}"


def series(pattern, first, last):
    return " ".join(pattern.format(number) for number in range(first, last + 1))


@dataclass
class Seen:
    visit: Visit
    requested: set[str]  # last path segments, with their queries
    linked: set[str]
    could_load: set[str]
    text: str

    def lacks(self, names):
        """Pages must be among the links. Anything else must have been requested, or at least be in the markup."""
        loaded = self.requested | self.could_load
        return [name for name in names.split() if name not in (self.linked if ".html" in name else loaded)]


class Relay:
    """Passes everything on, except what the policy refuses."""

    def __init__(self, client):
        self.client = client
        self.traffic = Traffic(RequestPolicy("https://www.site.test/"))

    async def answer(self, request):
        if self.traffic.is_hushed(request) or self.traffic.policy.admit(request).refusal:
            return None
        traffic = self.traffic
        transfer = traffic.begin(request)
        stream = None
        try:
            with suppress(FetchFailure):
                async with transfer.droppable():
                    stream = await self.client.open(request, Reach.LOOPBACK)
        finally:
            if not stream:
                traffic.end(transfer)
        if not stream:
            return None
        traffic.answer(transfer, stream.response)

        async def chunks():
            try:
                while chunk := await stream.read():
                    transfer.receive(chunk)
                    yield chunk
            finally:
                stream.close()
                traffic.end(transfer)

        return Reply(stream.response.status, stream.response.headers, chunks())

    async def open_socket(self, request):
        return await self.client.open_socket(request, Reach.LOOPBACK)


class Stage:
    """Keeps one browser and, while it stays usable, one tab, on a loop in a thread of its own."""

    def __init__(self, server, **settings):
        self.server = server
        self.settings = replace(BrowserSettings(page_timeout=60), **settings)
        self.tab = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._stack = AsyncExitStack()
        for host in HOSTS:
            for scheme in "http", "https":
                server.route(server.url("/", host, scheme), anything, below=True)

    def __enter__(self):
        self._thread.start()
        try:
            self.wait(self._start())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.wait(self._stack.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def start(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def wait(self, work):
        return self.start(work).result()

    def show(self, body, *, path="/case/", headers=None, **options):
        return self.visit(self.server.add(path, document(body), type="text/html", headers=headers), **options)

    def visit(self, url, **options):
        self.server.log.clear()
        visit = self.wait(self.visiting(url, **options))
        response = Response(200, (("Content-Type", "text/html"),))
        study = study_page(url, response, Body(0, "", b""), visit.doms, None)
        links = [*study.links, *visit.links]
        return Seen(visit, _names(self.server.log), _names(links), _names(study.resources), study.text)

    async def visiting(self, url, *, memory=None, cookies=(), origins=(), admits=lambda url: True, **options):
        if self.tab and (origins or not self.tab.usable):
            await self.tab.close()
            self.tab = None
        self.tab = self.tab or await self.browser.open_tab(self._port.url, origins=origins)
        traffic = self.traffic = self._relay.traffic = Traffic(RequestPolicy(url))
        traffic.admits = admits
        return await self.tab.visit(url, traffic, cookies=cookies, memory=memory or ControlMemory(), **options)

    async def _start(self):
        enter = self._stack.enter_async_context
        self._relay = Relay(await enter(Client(resolve=self.server.resolve)))
        proxy = await enter(Proxy())
        self._port, dead_end = await proxy.listen(self._relay), await proxy.listen(None)
        self.browser = await enter(Browser(self.settings, dead_end_proxy=dead_end.url, spki=proxy.spki))


def _names(items):
    return {item.url.rpartition("/")[2] for item in items}


async def anything(request):
    if request.path.endswith(".png"):
        return web.Response(body=image(request.path), content_type="image/png")
    if request.path.endswith(".html"):
        return web.Response(text="<p>Page", content_type="text/html")
    if request.path.endswith(".js"):
        return web.Response(text="{}", content_type="text/javascript")
    return web.json_response({"for": request.path_qs})
