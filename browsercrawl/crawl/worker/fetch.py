"""One lease's way to the network. Every request passes the same gate and limits, whoever makes it."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

from cachetools import TTLCache

from ...archive.reader import read_exchange
from ...extract.limits import MAX_SITEMAP_SIZE
from ...extract.sniff import refers_to_others
from ...ledger.captures import Whole
from ...model.filetypes import HTML_TYPES, is_media_type, names_media
from ...model.http import Body, Request, Response, header, without
from ...model.judgement import Kind, Outcome
from ...model.page import Cookie
from ...model.urls import host_of, normalize, origin_of, without_fragment
from ...network.client import Client, Stream
from ...network.cookies import CookieJar
from ...network.failures import Cause, FetchFailure
from ...network.headers import embed_headers, navigation_headers
from ...profile.auth import Credentials
from ...profile.profile import Profile
from ...scope import robots
from ...scope.judge import SeedScope
from ..protocol import LONGEST_QUICK_PAUSE, Admission, Lease, Miss, Missed, Reuse, Ticket
from ..store.collection import SPOOL_FOLDER
from ..store.recorder import is_trouble
from .download import Download, Source, expected_length
from .reuse import variant_of
from .signing_in import may_know_password
from .spool import Spool

REDIRECTS = (301, 302, 303, 307, 308)
QUICK_RETRY_PAUSES = (0.3, 1.0)  # for what a page is waiting for, and for robots.txt
LARGEST_REPLAYED_MEDIA = 64_000_000  # unpacking a larger one for every page that shows it would be too slow
# No limit of the profile covers these, and no more of them is read.
_LARGEST_GUIDES = {Kind.ROBOTS: 2 * robots.MAX_SIZE, Kind.SITEMAP: MAX_SITEMAP_SIZE + 1}
_ENDLESS_TYPES = ("text/event-stream", "multipart/x-mixed-replace")
_LASTING = (Cause.FORBIDDEN_ADDRESS, Cause.UNVERIFIED)


@dataclass
class Line:
    """What all the fetchers of one process share."""

    profile: Profile
    collection: Path
    admission: Admission
    client: Client
    user_agent: str
    failing_origins: "TTLCache[str, bool]" = field(default_factory=lambda: TTLCache(1000, 60))
    # They take no connection and say nothing, so that each page which embeds from them would wait for a timeout.
    silent_origins: "TTLCache[str, Miss]" = field(default_factory=lambda: TTLCache(1000, 600))


def miss_of(failure: FetchFailure) -> Miss:
    if failure.cause == Cause.FORBIDDEN_ADDRESS:
        return Miss(Outcome.BLOCKED, str(failure), network=failure.cause)
    return Miss(Outcome.FAILED, str(failure), passing=failure.cause not in _LASTING, network=failure.cause)


def redirect_target(url: str, response: Response) -> str | None:
    location = header(response.headers, "location").strip()
    if response.status not in REDIRECTS or not location:
        return None
    # Browsers keep the raw bytes of a Location, escaped.
    return normalize("".join(c if c < "\x80" else f"%{ord(c):02X}" for c in location), url)


class Fetcher:
    def __init__(self, line: Line, lease: Lease, scope: SeedScope, credentials: Credentials | None) -> None:
        self.line = line
        self.lease = lease
        self.scope = scope
        self._authorization = credentials.authorization if credentials else None
        self.jar = CookieJar(lease.cookies)
        self.cookie_changes: list[Cookie] = []

    def request_for(self, url: str, referer: str | None, *, navigation: bool = False) -> Request:
        """A GET as the browser would send it."""
        url = without_fragment(url)
        build = navigation_headers if navigation else embed_headers
        headers = build(url, self.line.user_agent, self.line.profile.browser.locale, referer)
        cookies = self.jar.header_for(url)
        return Request("GET", url, (*headers, ("Cookie", cookies)) if cookies else headers)

    async def open(self, request: Request, kind: Kind, reuse: Reuse, *, persistent: bool = False) -> Download:
        """Get as far as the response's head, or raise Missed. With `persistent`, a passing fault is retried."""
        if kind == Kind.EMBED and names_media(request.url):
            kind = Kind.MEDIA
        if kind in (Kind.EMBED, Kind.MEDIA):
            self.check(request.url, media=kind == Kind.MEDIA)
        claim = await self.line.admission.claim(self.lease.id, request, kind, reuse)
        if isinstance(claim, Miss):
            raise Missed(claim)
        if isinstance(claim, Whole):
            return await self._from_archive(request, kind, claim, reuse)
        try:
            for_a_page = kind in (Kind.EMBED, Kind.MEDIA) and self.lease.kind not in (Kind.EMBED, Kind.MEDIA)
            if for_a_page and (miss := self.line.silent_origins.get(origin_of(request.url))):
                raise Missed(miss)
            return await self._from_server(request, kind, claim, persistent and request.method == "GET")
        except (Missed, asyncio.CancelledError):
            await self.line.admission.abandon(claim.id)
            raise

    def check(self, url: str, *, media: bool = False) -> None:
        if refusal := self.scope.judge_embed(url, media=media):
            raise Missed(Miss.blocked(refusal))

    async def connect(self, request: Request) -> Stream:
        """Send a request that has passed the gate. Secrets go only over a verified certificate."""
        known = self._authorization and may_know_password(self.lease.seed.url, request.url)
        if known and self._authorization and not header(request.headers, "authorization"):
            request = replace(request, headers=(*request.headers, ("Authorization", self._authorization)))
        return await self.line.client.open(request, self.lease.reach, verified_only=self.is_secret(request))

    def is_secret(self, request: Request) -> bool:
        signed_in = self.lease.seed.auth is not None and (header(request.headers, "cookie") or request.body)
        return bool(signed_in or header(request.headers, "authorization"))

    async def _from_server(self, request: Request, kind: Kind, ticket: Ticket, persistent: bool) -> Download:
        line, started = self.line, datetime.now(UTC)
        timeout = asyncio.get_running_loop().time() + line.profile.browser.page_timeout
        stream = await self._insist(request, persistent)
        response = stream.response
        try:
            kind = self._kind_by_head(request.url, kind, response)
            length = expected_length(request, response)
            shareable = kind in (Kind.PAGE, Kind.FILE) or variant_of(request, response) is not None
            shareable &= response.media_type not in _ENDLESS_TYPES
            if miss := await line.admission.admit(ticket.id, kind, length, shareable):
                raise Missed(miss)
        except BaseException:
            stream.close()
            raise
        self.cookie_changes += self.jar.take(request.url, response.headers)
        finite = (
            kind == Kind.FILE and not is_media_type(response.media_type) and response.media_type not in _ENDLESS_TYPES
        )
        deadline = None if (finite or length is not None) and kind != Kind.ROBOTS else timeout
        source = Source(line.admission, ticket, stream, started, self.connect, deadline, _LARGEST_GUIDES.get(kind))
        return Download(request, response, kind, Spool(line.collection / SPOOL_FOLDER), source)

    async def _insist(self, request: Request, persistent: bool) -> Stream:
        origin, failing = origin_of(request.url), self.line.failing_origins
        pauses = list(QUICK_RETRY_PAUSES) if persistent and origin not in failing else []
        while True:
            try:
                stream = await self.connect(request)
            except FetchFailure as failure:
                if not pauses or failure.cause in (*_LASTING, Cause.TIMEOUT):
                    if failure.cause in (Cause.DNS, Cause.REFUSED, Cause.UNREACHABLE, Cause.TIMEOUT):
                        failing[origin] = True
                    if persistent and failure.cause == Cause.TIMEOUT:
                        await self._note_silence(request.url, miss_of(failure))
                    raise Missed(miss_of(failure)) from None
                await asyncio.sleep(pauses.pop(0))
                continue
            self.line.silent_origins.pop(origin, None)
            status = stream.response.status
            asked = _retry_after(stream.response) if status in (429, 503) else None
            if not pauses or not is_trouble(status) or (asked or 0) > LONGEST_QUICK_PAUSE:
                if persistent and (status == 429 or asked):
                    await self.line.admission.slow_down(host_of(request.url), asked)
                return stream
            stream.close()
            if asked:
                await self.line.admission.slow_down(host_of(request.url), asked)
            await asyncio.sleep(max(pauses.pop(0), asked or 0))

    async def _note_silence(self, url: str, miss: Miss) -> None:
        if not await self.line.client.knock(url, self.lease.reach):
            self.line.silent_origins[origin_of(url)] = miss

    async def back_off(self, download: Download) -> None:
        await self.line.admission.slow_down(host_of(download.request.url), _retry_after(download.response))

    def _kind_by_head(self, url: str, kind: Kind, response: Response) -> Kind:
        if kind in (Kind.ROBOTS, Kind.SITEMAP):
            return kind
        if media := is_media_type(response.media_type):
            self.check(url, media=True)
        if kind in (Kind.EMBED, Kind.MEDIA):
            return Kind.MEDIA if media else kind
        if redirect_target(url, response):
            return Kind.REDIRECT
        return Kind.PAGE if response.media_type in HTML_TYPES else kind if not response.media_type else Kind.FILE

    async def _from_archive(self, request: Request, kind: Kind, whole: Whole, reuse: Reuse) -> Download:
        folder = self.line.collection / SPOOL_FOLDER
        response = Response(whole.status, (("Content-Type", whole.media_type),))
        kind = self._kind_by_head(request.url, kind, response)
        if reuse == Reuse.ANY:
            wanted = 300 <= whole.status < 400 or refers_to_others(request.url, response)
        else:
            wanted = whole.bytes <= LARGEST_REPLAYED_MEDIA or kind not in (Kind.MEDIA, Kind.FILE)
        body = Body(0, "", b"")
        if wanted:
            response, body = await asyncio.to_thread(_read, self.line.collection, whole)
            response = replace(response, headers=without(response.headers, "set-cookie"))
        return Download(request, response, kind, Spool.holding(body, folder), None)


def _read(collection: Path, whole: Whole) -> tuple[Response, Body]:
    folder = collection / SPOOL_FOLDER
    response, body = read_exchange(collection / whole.head_path, whole.head_offset, folder)
    if (whole.body_path, whole.body_offset) != (whole.head_path, whole.head_offset):
        body = read_exchange(collection / whole.body_path, whole.body_offset, folder)[1]
    return response, body


def _retry_after(response: Response) -> float | None:
    value = header(response.headers, "retry-after").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        return max(0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError, OverflowError):
        return None
