"""A page's embeds: those that its tab asks for, then those that it could have loaded."""

import asyncio
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache

from ...extract.pool import ExtractionFailed, Extractor
from ...extract.references import References, references_in
from ...extract.sniff import challenge_in, is_web_manifest, refers_to_others
from ...model.filetypes import HTML_TYPES
from ...model.http import Request, Truncation, header
from ...model.judgement import Kind, Outcome, Resource
from ...model.urls import extension_of, host_of, without_fragment
from ..frontier.judging import MOST_REDIRECTS
from ..protocol import Miss, Missed, Reuse
from ..store.recorder import is_trouble
from .download import Download
from .fetch import Fetcher, redirect_target

MOST_EMBEDS = 100_000  # of one page; a long film has thousands of segments
FETCHES_PER_HOST = 6
LAST_CALL_SECONDS = 15  # for a script's request that has no answer when its page closes; then it is a long poll
HELD_OPEN = "no answer while its page was open"


@dataclass
class Gathered:
    """What the gatherers of one process share."""

    extractor: Extractor
    # Seeds and URLs that need no more thought: fetched with all that they refer to, or noted as missed.
    settled: "LRUCache[tuple[int, str], bool]" = field(default_factory=lambda: LRUCache(50_000))
    lanes: "WeakValueDictionary[tuple[str, bool], asyncio.Semaphore]" = field(default_factory=WeakValueDictionary)


class Subresources:
    def __init__(self, fetcher: Fetcher, shared: Gathered) -> None:
        self._fetcher = fetcher
        self._shared = shared
        self._tasks: set[asyncio.Task[None]] = set()
        self._unanswered: dict[asyncio.Task[None], Request] = {}
        self._receiving: set[Download] = set()
        self._seen: set[str] = set()
        self._referred: dict[str, References] = {}
        self._passed_over: set[str] = set()
        self._error: BaseException | None = None
        self.missed: dict[str, tuple[Kind, Miss]] = {}
        self.shortfalls: set[str] = set()
        self.incomplete: str | None = None

    def start(self, request: Request, kind: Kind, reuse: Reuse) -> "asyncio.Future[Download | None]":
        """Fetch for the browser. The future gives the head; the body is archived even if the browser leaves."""
        head: asyncio.Future[Download | None] = asyncio.get_running_loop().create_future()
        if request.method == "GET":
            self._seen.add(request.url)

        async def fetch() -> None:
            try:
                download = await self._fetcher.open(request, kind, reuse, persistent=True)
                del self._unanswered[task]
                head.set_result(download)
                # HTML that a script fetched is part of the page, and its URLs are read from there.
                await self._take_in(download, read=download.response.media_type not in HTML_TYPES)
                if is_trouble(download.response.status) or download.truncated == Truncation.DISCONNECT:
                    self.shortfalls.add(request.url)
            except Missed as missed:
                if missed.miss.passing:
                    self.shortfalls.add(request.url)
                self.note(request, kind, missed.miss)
            finally:
                self._unanswered.pop(task, None)
                if not head.done():
                    head.set_result(None)

        task = self._spawn(fetch())
        self._unanswered[task] = request
        return head

    def note(self, request: Request, kind: Kind, miss: Miss) -> None:
        if kind in (Kind.EMBED, Kind.MEDIA):
            lasting = Miss(miss.outcome, miss.cause, miss.level)  # only a GET can be sent again
            self.missed[request.url] = kind, miss if request.method == "GET" else lasting

    def want(self, resources: Iterable[Resource], referer: str, nesting: int = 0) -> None:
        seed_id = self._fetcher.lease.seed_id
        for resource in resources:
            url = without_fragment(resource.url)
            if url in self._seen or (seed_id, url) in self._shared.settled:
                continue
            if len(self._seen) >= MOST_EMBEDS or nesting > MOST_REDIRECTS:
                self.incomplete = f"more than {MOST_EMBEDS} embeds, or a chain of more than {MOST_REDIRECTS}"
                return
            self._seen.add(url)
            self._spawn(self._ensure(Resource(url, resource.media), referer, nesting))

    async def fetch(self, resource: Resource, referer: str | None, reuse: Reuse, nesting: int = 0) -> Download:
        """Archive one embed, and want what it refers to. Raises Missed."""
        request = self._fetcher.request_for(resource.url, referer)
        kind = Kind.MEDIA if resource.media else Kind.EMBED
        download = await self._fetcher.open(request, kind, reuse, persistent=True)
        # HTML in place of something that another embed refers to is an error page, and leads nowhere.
        await self._take_in(download, read=not nesting or download.response.media_type not in HTML_TYPES)
        if target := redirect_target(request.url, download.response):
            self.want([Resource(target, resource.media)], referer or request.url, nesting + 1)
        self._follow_references(request.url, nesting + 1)
        return download

    async def close_page(self) -> None:
        """End what only an open page could use: event streams, and requests that are being held open."""
        for download in self._receiving:
            if download.response.media_type == "text/event-stream":
                download.cut()
        if waiting := list(self._unanswered):
            await asyncio.wait(waiting, timeout=LAST_CALL_SECONDS)
        for task, request in list(self._unanswered.items()):
            if request.method != "GET" or is_by_script(request):
                task.cancel()
                self.note(request, Kind.EMBED, Miss(Outcome.FAILED, HELD_OPEN))

    async def finish(self) -> None:
        """Wait for everything, and for what that refers to."""
        while self._tasks or self._referred:
            # Renditions that were not chosen are known only once their master playlist is read.
            self._passed_over.update(url for found in self._referred.values() for url in found.passed_over)
            for url in list(self._referred):
                self._follow_references(url, 1)
            if self._tasks:
                await asyncio.wait(self._tasks, return_when=asyncio.FIRST_EXCEPTION)
            if self._error:
                raise self._error
        if self._error:
            raise self._error
        if not any(miss.outcome == Outcome.OVER_LIMIT for _, miss in self.missed.values()):
            for url in self._seen - self._passed_over:
                self._shared.settled[self._fetcher.lease.seed_id, url] = True

    def abort(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        def done(task: "asyncio.Task[None]") -> None:
            self._tasks.discard(task)
            if not task.cancelled():
                self._error = self._error or task.exception()

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(done)
        return task

    async def _ensure(self, resource: Resource, referer: str, nesting: int) -> None:
        # Audio and video have lanes of their own, so that a long film does not hold up the pictures.
        lane = self._shared.lanes.setdefault(
            (host_of(resource.url), resource.media), asyncio.Semaphore(FETCHES_PER_HOST)
        )
        try:
            async with lane:
                await self.fetch(resource, referer, Reuse.ANY, nesting)
        except Missed as missed:
            self.missed[resource.url] = Kind.MEDIA if resource.media else Kind.EMBED, missed.miss

    async def _take_in(self, download: Download, *, read: bool) -> None:
        self._receiving.add(download)
        try:
            body = await download.receive()
        finally:
            self._receiving.discard(download)
        url, response = download.request.url, download.response
        if response.status >= 400 and (challenge := challenge_in(response, body)):
            await download.discard()
            raise Missed(Miss(Outcome.FAILED, f"bot challenge ({challenge})"))
        found = None
        known = (self._fetcher.lease.seed_id, url) in self._shared.settled and download.kind != Kind.MEDIA
        usable = response.status == 200 and body.size and download.truncated != Truncation.TIME
        if read and usable and not known and (refers_to_others(url, response) or is_web_manifest(response, body)):
            try:
                height = self._fetcher.scope.media_max_height
                found = self._referred[url] = await self._shared.extractor.run(
                    references_in, url, response, body, height
                )
                self.incomplete = self.incomplete or found.incomplete
            except ExtractionFailed as failure:
                self.incomplete = f"could not read {url}: {failure}"
        await download.keep(metadata=found.metadata if found else None, reusable=not (found and found.live))

    def _follow_references(self, url: str, nesting: int) -> None:
        if (found := self._referred.pop(url, None)) and url not in self._passed_over:
            self._passed_over.update(found.passed_over)
            self.want(found.resources, url, nesting)


def is_by_script(request: Request) -> bool:
    """Over plain http a browser does not say what a request is for, so the URL has to."""
    if destination := header(request.headers, "sec-fetch-dest"):
        return destination == "empty"
    return extension_of(request.url) in ("", "json", "php") and "image/" not in header(request.headers, "accept")
