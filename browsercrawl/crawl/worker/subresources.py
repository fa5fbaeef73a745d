"""A page's embeds: fetching those that its tab asks for, and reporting those that it could have loaded."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from cachetools import LRUCache

from ...archive.keys import target_of, url_key
from ...extract.detect.challenges import challenge_in
from ...extract.media import youtube
from ...extract.pool import ExtractionFailed, Extractor
from ...extract.references import References, references_in
from ...extract.sniff import manifest_of_tile, names_resources
from ...model.filetypes import HTML_TYPES, names_media
from ...model.http import Request, Truncation, header, is_trouble, without
from ...model.judgement import Kind, Outcome, Resource
from ...model.reasons import Code, Omission, Reason
from ...model.third_parties import third_party_of
from ...model.traffic import Transfer
from ...model.urls import domain_of, host_of, without_fragment
from ..protocol import EmbedsFound, Miss, Missed, Omitted, RequestMissed, Reuse
from .documents import process_embed
from .download import Download
from .fetch import Fetcher, redirect_target
from .permits import is_by_script
from .reuse import is_asset

# Seconds after a page has closed, until its audio and video are left to their own lane,
HANDOVER_SECONDS = 2
# and until a script's request that the page was not waiting for is taken to be held open.
LAST_CALL_SECONDS = 15
_UNANSWERED = (Outcome.FAILED, Outcome.REFUSED)


@dataclass
class Reading:
    """What the leases of one process share."""

    extractor: Extractor
    # Seeds and embeds whose references are in the queue, with the version that was read.
    done: "LRUCache[tuple[int, str], str]" = field(default_factory=lambda: LRUCache(50_000))
    # How the viewers of a seed have spelled the tiles of a host.
    spellings: "LRUCache[tuple[int, str], set[str]]" = field(default_factory=lambda: LRUCache(1000))


@dataclass(eq=False)
class _Fetch:
    request: Request
    kind: Kind
    transfer: Transfer | None
    download: Download | None = None
    is_queued: bool = False  # it has a row, from which it can be fetched again

    @property
    def is_background(self) -> bool:
        return self.transfer is not None and self.transfer.is_background

    @property
    def is_media(self) -> bool:
        kind = self.download.kind if self.download else self.kind
        return self.request.method == "GET" and (kind == Kind.MEDIA or names_media(self.request.url))

    @property
    def can_be_queued(self) -> bool:
        """A script's request may need headers or a body that only the script knows."""
        return self.is_media or (self.kind == Kind.EMBED and not is_by_script(self.request))


class Subresources:
    def __init__(self, fetcher: Fetcher, reading: Reading, tasks: asyncio.TaskGroup) -> None:
        self._fetcher = fetcher
        self._reading = reading
        self._tasks = tasks
        self._open: dict[asyncio.Task[None], _Fetch] = {}
        self._asked: set[str] = set()  # by the tab
        self._referred: dict[str, tuple[Request, References, str]] = {}
        self._passed_over: set[str] = set()
        self._posts: dict[str, tuple[int, str]] = {}  # by key: the first body and its answer, as hashes
        self._is_page_open = fetcher.lease.kind not in (Kind.EMBED, Kind.MEDIA)
        self.media: set[str] = set()  # the audio and video that the tab was given

    def start(
        self, request: Request, kind: Kind, reuse: Reuse, transfer: Transfer | None = None
    ) -> "asyncio.Future[Download | None]":
        """Fetch for the browser. The future gives the head; the body is archived even if the browser leaves."""
        head: asyncio.Future[Download | None] = asyncio.Future()

        def done(task: "asyncio.Task[None]") -> None:
            del self._open[task]
            if not head.done():
                head.set_result(None)

        fetch = _Fetch(request, kind, transfer)
        if request.method == "GET":
            self._asked.add(request.url)
        task = self._tasks.create_task(self._fetch_for_tab(fetch, reuse, head))
        self._open[task] = fetch
        task.add_done_callback(done)
        return head

    async def fetch(self, url: str, kind: Kind) -> Download:
        """Archive an embed from the queue, and queue what it refers to. Raises Missed."""
        lease = self._fetcher.lease
        request = self._fetcher.request_for(url, lease.referer)
        usual = without(request.headers, *(name.lower() for name, _ in lease.headers))
        request = replace(request, headers=(*usual, *without(lease.headers, "range")))  # `chunks` sees to that
        download = await self._fetcher.open(request, kind, Reuse.NONE if lease.fresh else Reuse.ANY, persistent=True)
        # HTML in place of something that another embed refers to is an error page, and leads nowhere.
        await self._take_in(download, read=not lease.nesting or download.response.media_type not in HTML_TYPES)
        if target := redirect_target(request.url, download.response):
            moved = Resource(target, kind == Kind.MEDIA, lease.referer or "", lease.headers)
            await self.want([moved], lease.nesting + 1, spare=lease.is_spare)
        status = download.response.status
        # What a platform or a playlist has just named is no broken link.
        if kind == Kind.MEDIA and lease.nesting and status >= 400 and not is_trouble(status):
            await self._omit(Reason(Code.MEDIA_REFUSED, f"HTTP {status} for {url}"))
        return download

    async def want(self, resources: Iterable[Resource], nesting: int = 0, *, spare: bool = False) -> None:
        found = (each._replace(url=without_fragment(each.url)) for each in resources)
        wanted = []
        for resource in found:
            if resource.url in self._asked:
                continue
            if spare and (reason := self._fetcher.objection_to(resource.url)):
                await self.note(Request("GET", resource.url), Miss(Outcome.REFUSED, reason))
            else:
                wanted.append(resource)
        if wanted:
            await self._fetcher.report(EmbedsFound(tuple(wanted), nesting, spare))

    async def note(self, request: Request, miss: Miss, kind: Kind = Kind.EMBED, *, awaited: bool = False) -> None:
        """Put on record a request of the page that got no good answer."""
        if kind in (Kind.EMBED, Kind.MEDIA):
            if third_party_of(request.url, self._fetcher.lease.url) and miss.outcome in _UNANSWERED:
                miss, awaited = Miss(miss.outcome, Reason(Code.THIRD_PARTY)), False
            awaited = awaited and not _is_beacon(request)
            await self._fetcher.report(
                RequestMissed(request.key, kind, miss, awaited, is_by_script(request), _shapes_page(request))
            )

    async def close_page(self) -> None:
        """The tab is released. What is still open gets a row in the queue, so that the page can be committed."""
        self._is_page_open = False
        unfinished = [fetch for fetch in self._open.values() if fetch.can_be_queued and not fetch.is_background]
        for fetch in unfinished:
            fetch.is_queued = True
        if unfinished:
            resources = (Resource(f.request.url, f.is_media, header(f.request.headers, "referer")) for f in unfinished)
            await self._fetcher.report(EmbedsFound(tuple(resources), under_way=True))
        for task, fetch in list(self._open.items()):
            if fetch.download and (fetch.is_background or fetch.download.response.media_type == "text/event-stream"):
                if fetch.download.length is None:
                    fetch.download.cut()
            elif fetch.is_background and not fetch.download:
                task.cancel()
                await self.note(fetch.request, Miss.failed(Code.LEFT_BEHIND))
        # Renditions that were not chosen are known only once their master playlist is read.
        self._passed_over.update(url for _, found, _ in self._referred.values() for url in found.passed_over)
        manifests = dict.fromkeys(filter(None, map(manifest_of_tile, self._asked)))
        await self.want(map(Resource, manifests), spare=True)
        for url in list(self._referred):
            await self._follow_references(url)

    async def linger(self, *, is_awaited: bool) -> None:
        """After the page's ending: let its open requests finish here. `is_awaited` if the page lacks their answers."""
        await self._wait(HANDOVER_SECONDS)
        for task, fetch in list(self._open.items()):
            if fetch.is_queued and fetch.is_media and not (fetch.download and fetch.download.length is None):
                task.cancel()  # its row goes on by range. One that may be endless is soon cut anyway.
        await self._wait(self._fetcher.context.profile.browser.page_timeout if is_awaited else LAST_CALL_SECONDS)
        for task, fetch in list(self._open.items()):
            if not fetch.download and not fetch.can_be_queued:
                task.cancel()
                await self.note(fetch.request, Miss.failed(Code.NO_ANSWER))

    def cancel(self) -> None:
        for task in self._open:
            task.cancel()

    async def _wait(self, seconds: float) -> None:
        if self._open:
            await asyncio.wait(self._open, timeout=seconds)

    async def _fetch_for_tab(self, fetch: _Fetch, reuse: Reuse, head: "asyncio.Future[Download | None]") -> None:
        request = fetch.request
        try:
            download = await self._fetcher.open(request, fetch.kind, reuse, persistent=True, transfer=fetch.transfer)
            fetch.download = download
            head.set_result(download)
            if fetch.is_media and download.response.status == 200:
                self.media.add(request.url)
            # HTML that a script fetched is part of the page, and its URLs are read from there.
            await self._take_in(download, read=download.response.media_type not in HTML_TYPES)
            if is_trouble(download.response.status):
                raise Missed(Miss.of_status(download.response.status))
            if download.truncated == Truncation.DISCONNECT:
                raise Missed(Miss.failed(Code.BROKE_OFF, passing=True))
            if request.method == "POST" and not fetch.is_background:
                await self._note_clash(request, download)
        except Missed as missed:
            await self.note(request, missed.miss, fetch.kind, awaited=self._is_page_open and not fetch.is_background)

    async def _note_clash(self, request: Request, download: Download) -> None:
        """Replay gives one answer to all POSTs with one key. Beacons and other sites' requests bring no content."""
        is_own = domain_of(host_of(request.url)) == domain_of(host_of(self._fetcher.lease.url))
        if not is_own or _is_beacon(request) or download.response.status != 200 or download.truncated:
            return
        sent, answer = hash(request.body), download.spool.finish().digest
        first_sent, first_answer = self._posts.setdefault(url_key(target_of(request)), (sent, answer))
        if sent != first_sent and answer != first_answer:
            await self._omit(Reason(Code.POSTS_CLASH, request.url.partition("?")[0]))

    async def _take_in(self, download: Download, *, read: bool) -> None:
        try:
            body = await download.receive()
        except asyncio.CancelledError:
            await download.discard()
            raise
        url, response = download.request.url, download.response
        if challenge := challenge_in(response, body):
            await download.discard()
            raise Missed(Miss.failed(Code.CHALLENGE, challenge))
        found = None
        version = body.digest if is_asset(response.media_type) else ""  # a manifest may differ on every request
        is_known = self._reading.done.get((self._fetcher.lease.seed_id, url)) == version and download.kind != Kind.MEDIA
        usable = response.status == 200 and body.size and download.truncated != Truncation.TIME
        if read and usable and not is_known and names_resources(url, response, body):
            try:
                height = self._fetcher.scope.media_max_height
                found = await self._reading.extractor.run(references_in, url, response, body, height)
                self._referred[url] = download.request, found, version
            except ExtractionFailed as failure:
                await self._omit(Reason(Code.UNREADABLE, f"{url}: {failure}"))
        if usable and not is_known:
            await process_embed(self._fetcher, self._reading.extractor, download, body)
        if found and found.incomplete:
            await self._omit(Reason(Code.PARTLY_READ, found.incomplete))
        if not self._is_page_open:  # before the capture, after which nothing would read it again
            await self._follow_references(url)
        metadata = (found.metadata if found else None) or youtube.replay_options(url, response)
        await download.keep(metadata=metadata, reusable=not (found and found.live))

    async def _follow_references(self, url: str) -> None:
        if not (referred := self._referred.pop(url, None)) or url in self._passed_over:
            return
        (request, found, version), lease = referred, self._fetcher.lease
        self._passed_over.update(found.passed_over)
        referer, headers = (header(request.headers, "referer"), lease.headers) if found.is_set else (url, ())
        named = (resource._replace(referer=referer, headers=headers) for resource in self._as_spelled(url, found))
        await self.want(named, lease.nesting + 1, spare=not found.is_set)
        self._reading.done[lease.seed_id, url] = version

    def _as_spelled(self, url: str, found: References) -> list[Resource]:
        if not found.spellings:
            return found.resources
        ways = self._reading.spellings.setdefault((self._fetcher.lease.seed_id, host_of(url)), set())
        ways.update(way for way, urls in found.spellings.items() if not urls.isdisjoint(self._asked))
        return found.spelled(ways)

    async def _omit(self, reason: Reason) -> None:
        await self._fetcher.report(Omitted(Omission(reason)))


def _shapes_page(request: Request) -> bool:
    """Whether the answer could lead to more than itself."""
    if destination := header(request.headers, "sec-fetch-dest"):
        return destination not in ("image", "font", "audio", "video", "track", "style", "manifest")
    return not header(request.headers, "accept").startswith(("image/", "text/css")) and not names_media(request.url)


def _is_beacon(request: Request) -> bool:
    """As `sendBeacon` makes it, whose answer no script sees."""
    return request.method == "POST" and header(request.headers, "sec-fetch-mode") == "no-cors"
