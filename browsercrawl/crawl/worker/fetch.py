"""One lease's way to the network. Every request passes the same gate and limits, whoever makes it."""

import asyncio
import functools
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from ...archive.reader import read_capture
from ...extract.limits import MAX_DOCUMENT_SIZE, MAX_SITEMAP_SIZE
from ...extract.sniff import refers_to_others
from ...ledger.captures import HeldCapture
from ...model.errors import CannotContinue
from ...model.filetypes import ENDLESS_TYPES, HTML_TYPES, is_media_type, names_asset, names_media
from ...model.http import Body, Exchange, Request, Response, header, is_trouble, without
from ...model.judgement import Kind
from ...model.page import Cookie
from ...model.policy import Trigger
from ...model.reasons import Code, Reason
from ...model.third_parties import third_party_of
from ...model.traffic import Transfer
from ...model.urls import normalize, without_fragment
from ...network.client import Client, Stream
from ...network.cookies import CookieJar, thinned
from ...network.failures import FetchFailure
from ...network.headers import embed_headers, navigation_headers, with_identity
from ...profile.auth import Credentials
from ...profile.profile import Profile
from ...safety.messages import Message
from ...safety.rules import rule_on
from ...safety.session import Session
from ...scope import robots
from ...scope.judge import SeedScope
from ...tasks import in_own_thread
from ..protocol import (
    Admission,
    Captured,
    CookiesChanged,
    Event,
    Lease,
    LinksFound,
    Miss,
    Missed,
    Reuse,
    Ticket,
)
from ..store.collection import SPOOL_FOLDER
from . import ranges
from .download import Download, Upstream, expected_length
from .partials import Partial
from .reuse import is_shareable, variant_of
from .revalidation import Revalidation
from .sending import OriginFaults, Sender
from .signing_in import SignedInPage
from .spool import Spool

REDIRECTS = (301, 302, 303, 307, 308)
LARGEST_REPLAYED_MEDIA = 64_000_000  # unpacking a larger one for every page that shows it would be too slow
# No limit of the profile covers these, and no more of them is read.
_LARGEST_GUIDES = {Kind.ROBOTS: 2 * robots.MAX_SIZE, Kind.SITEMAP: MAX_SITEMAP_SIZE + 1}
SMALLEST_REFUSED_COOKIES = 3500  # bytes. The strictest servers read 4 kB of headers
_HEAD_TOO_LARGE = (400, 413, 431, 494, 520)  # the last two are nginx's and Cloudflare's own
_Send = Callable[[Request], Awaitable[Stream]]


@dataclass
class FetchContext:
    """What all the fetchers of one process share."""

    profile: Profile
    collection: Path
    admission: Admission
    client: Client
    user_agent: str
    faults: OriginFaults = field(default_factory=OriginFaults)


def redirect_target(url: str, response: Response) -> str | None:
    location = header(response.headers, "location").strip()
    if response.status not in REDIRECTS or not location:
        return None
    # Browsers keep the raw bytes of a Location, escaped.
    return normalize("".join(c if c < "\x80" else f"%{ord(c):02X}" for c in location), url)


class Fetcher:
    def __init__(self, context: FetchContext, lease: Lease, scope: SeedScope, credentials: Credentials | None) -> None:
        self.context = context
        self.lease = lease
        self.scope = scope
        self._top_url = lease.page or lease.url  # by which a browser decides on cookies
        self.signed_in = SignedInPage(lease, scope, credentials) if credentials else None
        self.sender = Sender(context.admission, context.client, context.faults, lease, scope, credentials)
        self.jar = CookieJar(lease.cookies)

    @property
    def session(self) -> Session:
        return self.signed_in.session if self.signed_in else Session(allows=self.scope.allows)

    async def report(self, event: Event) -> None:
        if self.signed_in and isinstance(event, Captured | LinksFound):
            event = replace(event, links=self.signed_in.marked(event.links))
        await self.context.admission.report(self.lease.id, event)

    def request_for(self, url: str, referer: str | None, *, navigation: bool = False) -> Request:
        """A GET as the browser would send it."""
        url = without_fragment(url)
        build = navigation_headers if navigation else embed_headers
        headers = build(url, self.context.user_agent, self.context.profile.browser.locale, referer)
        cookies = self.jar.header_for(url, page=None if navigation else self._top_url, initiator=referer)
        return Request("GET", url, (*headers, ("Cookie", cookies)) if cookies else headers)

    def identified(self, request: Request) -> Request:
        headers = with_identity(request.headers, self.context.user_agent, self.context.profile.browser.locale)
        return replace(request, headers=headers)

    async def open(
        self, request: Request, kind: Kind, reuse: Reuse, *, persistent: bool = False, transfer: Transfer | None = None
    ) -> Download:
        """Get as far as the response's head, or raise Missed. With `persistent`, a passing fault is retried.

        Where the server finds the cookies too many, they are thinned out, and for good if that helps.
        """
        request = self.identified(request)
        dropped: list[str] = []
        while True:
            download = await self._open(request, kind, reuse, persistent, transfer)
            cookies = header(request.headers, "cookie")
            if download.response.status not in _HEAD_TOO_LARGE:
                await self._note_cookies(self.jar.forget(request.url, dropped) if dropped else [])
                return download
            if request.method != "GET" or len(cookies) < SMALLEST_REFUSED_COOKIES or "; " not in cookies:
                return download
            await download.discard()
            cookies, pairs = thinned(cookies)
            dropped += pairs
            request = replace(request, headers=(*without(request.headers, "cookie"), ("Cookie", cookies)))

    async def _open(
        self, request: Request, kind: Kind, reuse: Reuse, persistent: bool, transfer: Transfer | None
    ) -> Download:
        send = functools.partial(self.sender.insist, kind=kind, transfer=transfer, persistent=persistent)
        if kind == Kind.EMBED and names_media(request.url):
            kind = Kind.MEDIA
        if kind in (Kind.EMBED, Kind.MEDIA):
            self.check(request.url, media=kind == Kind.MEDIA)
        claim = await self.context.admission.claim(self.lease.id, request, kind, reuse)
        if isinstance(claim, Miss):
            raise Missed(claim)
        if isinstance(claim, HeldCapture):
            return await self._from_archive(request, kind, claim, reuse)
        try:
            return await self._from_server(request, kind, claim, reuse, send, transfer)
        except (Missed, asyncio.CancelledError):
            await self.context.admission.abandon(claim.id)
            raise

    def objection_to(self, url: str) -> Reason | None:
        """For what a page names and its browser did not load, which may be a button's address or a counter."""
        if third_party_of(url, self._top_url):
            return Reason(Code.THIRD_PARTY)
        attempt = self.session.attempt(Message("GET", url), Trigger.FOLLOWING)
        # The random value in `/resize?src=a.png&s=…` is a signature, as in what scrolling loads.
        serves_asset = any(names_asset(f"http://host/{value}") for _, value in attempt.message.fields)
        return rule_on(replace(attempt, cause=Trigger.SCROLLING) if serves_asset else attempt).reason

    def check(self, url: str, *, media: bool = False) -> None:
        if refusal := self.scope.judge_embed(url, media=media):
            raise Missed(Miss.blocked(refusal))

    async def _from_server(
        self, request: Request, kind: Kind, ticket: Ticket, reuse: Reuse, send: _Send, transfer: Transfer | None
    ) -> Download:
        context, started = self.context, datetime.now(UTC)
        earlier = (
            await asyncio.to_thread(Revalidation.of, context.collection, ticket.earlier) if ticket.earlier else None
        )
        plain, request = request, earlier.added_to(request) if earlier else request
        stream, partial, unread = await self._go_on_or_start(request, send)
        timeout = asyncio.get_running_loop().time() + context.profile.browser.page_timeout
        if earlier and stream.response.status == 304:
            stream.close()
            exchange = earlier.exchange(request, stream.response, started)
            if earlier.is_confirmed_by(stream.response):
                with suppress(CannotContinue):  # the earlier body is damaged
                    return await self._unchanged(exchange, kind, ticket, earlier.whole, reuse)
            return await self._from_server(plain, kind, replace(ticket, earlier=None), reuse, send, transfer)
        response = partial.response if partial else stream.response
        try:
            kind = self._kind_by_head(request.url, kind, response)
            length = expected_length(request, response)
            shareable = kind in (Kind.PAGE, Kind.FILE) or is_shareable(request, response)
            shareable &= response.media_type not in ENDLESS_TYPES
            if miss := await context.admission.admit(ticket.id, kind, length, shareable):
                raise Missed(miss)
            page = self._top_url if kind in (Kind.EMBED, Kind.MEDIA) else None
            initiator = normalize(header(request.headers, "referer"))
            cookies = self.jar.take(request.url, stream.response.headers, page=page, initiator=initiator)
            await self._note_cookies(cookies, by_exploring=bool(transfer and transfer.trigger != Trigger.PAGE))
            is_file = kind == Kind.FILE and not is_media_type(response.media_type)
            is_finite = length is not None or (is_file and response.media_type not in ENDLESS_TYPES)
            if partial:
                spool = await in_own_thread(functools.partial(Spool.in_file, partial.path, partial.file))
                if (
                    length is None
                    and ticket.metered
                    and (miss := (await context.admission.extend(ticket.id, spool.size))[1])
                ):
                    raise Missed(miss)
            elif kind in (Kind.FILE, Kind.MEDIA) and is_finite and _is_worth_resuming(request, response):
                partial = Partial.start(context.collection, self.lease, request.url, response, started)
                spool = Spool.in_file(partial.path, partial.file)
            else:
                spool = Spool(context.collection / SPOOL_FOLDER)
        except BaseException:
            stream.close()
            if partial:
                partial.file.close()
            raise
        source = Upstream(
            context.admission,
            ticket,
            stream,
            started=partial.started if partial else started,
            reopen=functools.partial(self.sender.send, kind=Kind.FILE),
            deadline=None if is_finite and kind != Kind.ROBOTS else timeout,
            most_bytes=_LARGEST_GUIDES.get(kind),
            partial=partial,
            unread=unread,
        )
        return Download(request, response, kind, spool, source)

    async def _note_cookies(self, changes: list[Cookie], *, by_exploring: bool = False) -> None:
        if changes:
            await self.report(CookiesChanged(tuple(changes), by_exploring))

    async def _unchanged(
        self, exchange: Exchange, kind: Kind, ticket: Ticket, whole: HeldCapture, reuse: Reuse
    ) -> Download:
        """Archive a revisit, and answer from the earlier crawl's capture."""
        download = await self._from_archive(exchange.request, kind, whole, reuse)
        if miss := await self.context.admission.admit(ticket.id, download.kind, 0, True):
            raise Missed(miss)
        variant = variant_of(exchange.request, exchange.response)
        await self.context.admission.store(ticket.id, exchange, download.kind, variant)
        return download

    async def _go_on_or_start(self, request: Request, send: _Send) -> tuple[Stream, Partial | None, bytes]:
        """If an earlier try left the start of the body, also that and the first bytes after it."""
        partial = Partial.take_up(self.context.collection, self.lease, request.url) if request.method == "GET" else None
        held = partial.file.tell() if partial and ranges.can_resume(request, partial.response) else 0
        if partial and held >= ranges.SMALLEST_TO_RESUME:
            with ExitStack() as unless_it_goes_on:
                unless_it_goes_on.callback(partial.file.close)
                stream = await send(ranges.for_the_rest(request, partial.response, held))
                if stream.response.status not in (206, 416):  # a new body, or a fault that may pass
                    if not is_trouble(stream.response.status):
                        partial.remove()
                    return stream, None, b""
                unless_it_goes_on.callback(stream.close)
                try:
                    unread = await ranges.past_overlap(
                        stream, partial.response, held, ranges.tail_of(partial.path, held)
                    )
                except FetchFailure as failure:
                    raise Missed(Miss.of_failure(failure)) from None
                if unread is not None:
                    unless_it_goes_on.pop_all()
                    return stream, partial, unread
        if partial:
            partial.remove()
        return await send(request), None, b""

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

    async def _from_archive(self, request: Request, kind: Kind, whole: HeldCapture, reuse: Reuse) -> Download:
        folder = self.context.collection / SPOOL_FOLDER
        response = Response(whole.status, (("Content-Type", whole.media_type),))
        kind = self._kind_by_head(request.url, kind, response)
        if reuse == Reuse.ANY:
            wanted = 300 <= whole.status < 400 or refers_to_others(request.url, response)
        elif kind == Kind.FILE:  # for its links and its text
            wanted = whole.size <= MAX_DOCUMENT_SIZE
        else:
            wanted = whole.size <= LARGEST_REPLAYED_MEDIA or kind != Kind.MEDIA
        body = Body(0, "", b"")
        if wanted:
            response, body = await asyncio.to_thread(read_capture, self.context.collection, whole, folder)
            response = replace(response, headers=without(response.headers, "set-cookie"))
        return Download(request, response, kind, Spool.holding(body, folder), None)


def _is_worth_resuming(request: Request, response: Response) -> bool:
    is_large = response.length is None or response.length >= ranges.SMALLEST_TO_RESUME
    return is_large and ranges.can_resume(request, response)
