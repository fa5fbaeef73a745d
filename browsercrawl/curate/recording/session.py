"""Answering the window's requests: each is put down to the page whose tab made it."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import replace

from cachetools import LRUCache

from ...crawl.protocol import Miss, Missed, WriteJudged
from ...crawl.worker.fetch import redirect_target
from ...ledger import recordings
from ...model.http import Request, Response, header, without
from ...model.judgement import Level, Outcome, Verdict
from ...model.page import RenderedDom
from ...model.urls import normalize, without_fragment
from ...network.client import Stream
from ...network.failures import FetchFailure
from ...network.proxy import Reply
from ...network.websocket import SocketTap
from ...profile.profile import Auth
from .page import BY_PERSON, Equipment, RecordedPage
from .passwords import TypedPasswords


class Session:
    """Implements the proxy's `Handler` and the window's `Observer`."""

    def __init__(self, equipment: Equipment) -> None:
        self._equipment = equipment
        self._passwords = TypedPasswords()
        self._tabs: LRUCache[str, str | None] = LRUCache(10_000)  # by a request's URL, as `note_request` was told
        self._pages: list[RecordedPage] = []
        self._by_url: dict[str, RecordedPage] = {}
        self.not_archived = 0  # requests that carried a password

    def note_request(self, url: str, tab_url: str | None) -> None:
        self._tabs[_address(url)] = tab_url and _address(tab_url)

    def note_password(self, field: str, value: str) -> None:
        """From now on the recording counts as signed in: its cookies are kept out, and its pages are private."""
        self._passwords.note(field, value)
        seed = self._equipment.seed
        if not seed.seed.auth:
            seed.seed = replace(seed.seed, auth=Auth())

    async def note_shown(self, dom: RenderedDom, screenshot: bytes | None) -> None:
        if page := self._by_url.get(_address(dom.url)):
            await page.note_shown(dom, screenshot)

    async def answer(self, request: Request) -> Reply | None:
        if not (url := _address(request.url)):
            return None
        request = replace(request, url=url)
        if self._passwords.in_url(header(request.headers, "referer")):
            request = replace(request, headers=without(request.headers, "referer"))
        is_own_page = self._tabs.get(url, "") is None
        try:
            reply = await self._reply(request, is_own_page)
        except Missed as missed:
            return _notice(url, _why(missed.miss)) if is_own_page else None
        if reply and (target := redirect_target(url, Response(reply.status, reply.headers))):
            self._tabs[without_fragment(target)] = self._tabs.get(url, "")  # the window says nothing of further hops
        return reply

    async def open_socket(self, request: Request) -> tuple[SocketTap, SocketTap] | None:
        return await self._pages[-1].handler.open_socket(request) if self._pages else None

    async def note_oversized(self, request: Request) -> None:
        if self._pages:
            await self._pages[-1].handler.note_oversized(request)

    async def close(self) -> None:
        await asyncio.gather(*(page.close() for page in self._pages))

    def release(self) -> None:
        for page in self._pages:
            page.release()

    async def _reply(self, request: Request, is_own_page: bool) -> Reply | None:
        has_password = self._passwords.in_url(request.url) or self._passwords.in_text(
            request.body.decode(errors="replace")
        )
        if is_own_page:
            if rule := self._blocking_rule(request.url):
                return _notice(request.url, f"the profile blocks it, by {rule}")
            if request.method == "GET" and not has_password:
                return await (await self._open_page(request)).load(request)
        if not (page := self._page_behind(request)):
            return None
        if has_password:
            return await self._pass_on(page, request)
        if not is_own_page:
            return await page.handler.answer(request)
        self._by_url.pop(request.url, None)  # what the tab shows next is not the page that a GET gives
        return await page.submit(request)

    def _blocking_rule(self, url: str) -> str | None:
        """The profile's own blocks hold. The built-in ones only keep a crawler from acting, or from wasting time."""
        scope = self._equipment.seed.scope
        decision = scope.judge_embed(url) or scope.judge_link(url, depth=1)
        return decision.rule if decision.verdict == Verdict.BLOCKED and decision.level != Level.BUILT_IN else None

    def _page_behind(self, request: Request) -> RecordedPage | None:
        names = self._tabs.get(request.url) or "", _address(header(request.headers, "referer"))
        return next(filter(None, map(self._by_url.get, names)), self._pages[-1] if self._pages else None)

    async def _open_page(self, request: Request) -> RecordedPage:
        equipment, parent = self._equipment, self._page_behind(request)
        link = equipment.state.crawl_id, equipment.seed.id, request.url, parent.fetcher.lease.url if parent else None
        row = await equipment.state.writer.do(lambda ledger: recordings.row_for(ledger, *link))
        page = self._by_url[request.url] = RecordedPage(equipment, row)
        self._pages.append(page)
        return page

    async def _pass_on(self, page: RecordedPage, request: Request) -> Reply | None:
        """Neither the request nor its answer is archived, since that may repeat what was typed."""
        self.not_archived += 1
        fetcher, request = page.fetcher, page.fetcher.identified(request)
        fetcher.check(request.url)
        if request.method != "GET":
            await fetcher.report(WriteJudged(request.method, request.url.partition("?")[0], BY_PERSON))
        try:
            stream = await fetcher.context.client.open(request, fetcher.lease.reach, verified_only=True)
        except FetchFailure as failure:
            raise Missed(Miss.of_failure(failure)) from None
        return Reply(stream.response.status, stream.response.headers, _relayed(stream))


def _address(url: str) -> str:
    """Empty for anything but http and https."""
    return without_fragment(normalize(url) or "")


def _why(miss: Miss) -> str:
    is_limit = miss.outcome == Outcome.OVER_LIMIT
    return f"the crawl has reached a limit ({miss.reason}). Raise it in the profile" if is_limit else str(miss.reason)


def _notice(url: str, why: str) -> Reply:
    text = f"browsercrawl did not record {url}\n\nThe reason: {why}.\n"
    return Reply(403, (("Content-Type", "text/plain; charset=utf-8"),), text.encode(errors="replace"))


async def _relayed(stream: Stream) -> AsyncGenerator[bytes, None]:
    try:
        while chunk := await stream.read():
            yield chunk
    finally:
        stream.close()
