"""One lease from start to end, in a worker: fetch, render if need be, read, and report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...archive.login_state import page_settings
from ...archive.secrets import without_values
from ...browser.explore.memory import ControlMemory
from ...browser.tab import Visit
from ...extract.detect.challenges import challenge_in
from ...extract.detect.parking import is_parked
from ...extract.detect.signed_in import Marks
from ...extract.html.still_copy import still_copy
from ...extract.media import youtube
from ...extract.pool import ExtractionFailed
from ...extract.references import References, references_in
from ...extract.sniff import format_of, is_html, needs_browser
from ...extract.study import Study, study_page, will_process_source
from ...ledger.pages import Cost, Page
from ...model.http import SLOW_DOWN_STATUSES, Body, Response, Truncation, header, is_trouble
from ...model.judgement import Kind, Link, Resource, Via
from ...model.page import RenderedDom
from ...model.reasons import Code, Omission, Reason
from ...model.urls import origin_of
from ...network.proxy import Proxy
from ...profile.auth import Credentials
from ...profile.logins import secrets_of
from ...scope.judge import SeedScope
from ...scope.processing import ProcessRules
from ...tasks import task_group
from ..protocol import (
    Captured,
    CookiesChanged,
    Ending,
    Entered,
    Failed,
    Lease,
    LinksFound,
    Miss,
    Missed,
    Reuse,
    Stage,
    TurnedOutAFile,
)
from .body_limit import MOST_MARKUP
from .documents import process_document
from .download import Download
from .fetch import REDIRECTS, FetchContext, Fetcher, redirect_target
from .login_watch import LoginWatch
from .signed_in_visit import SignedInChecks
from .sitemaps import read_seed_file, read_sitemap_at
from .subresources import Reading, Subresources
from .tab_handler import TabHandler
from .tabs import TabPool
from .videos import Videos


@dataclass
class Equipment:
    """What the visits of one worker share."""

    context: FetchContext
    reading: Reading
    proxy: Proxy
    tabs: TabPool
    videos: Videos


@dataclass
class SeedKit:
    """What the visits for one seed share."""

    scope: SeedScope
    credentials: Credentials | None
    memory: ControlMemory
    login: LoginWatch = field(default_factory=LoginWatch)

    @cached_property
    def secrets(self) -> frozenset[str]:
        return secrets_of(self.credentials) if self.credentials else frozenset()


async def carry_out(equipment: Equipment, kit: SeedKit, lease: Lease) -> None:
    """Report the lease's ending as soon as it is known, and return when what its page left open has ended too."""
    fetcher = Fetcher(equipment.context, lease, kit.scope, kit.credentials)
    async with task_group() as tasks:
        subresources = Subresources(fetcher, equipment.reading, tasks)
        ending: Ending
        try:
            ending = await _Visitor(equipment, kit, fetcher, subresources).run()
        except Missed as missed:
            ending = Failed(missed.miss)
        await fetcher.report(ending)
        await subresources.linger(is_awaited=isinstance(ending, Captured) and ending.has_omission(Code.STILL_WAITING))


class _Visitor:
    def __init__(self, equipment: Equipment, kit: SeedKit, fetcher: Fetcher, subresources: Subresources) -> None:
        self._equipment = equipment
        self._kit = kit
        self._fetcher = fetcher
        self._subresources = subresources
        self._lease = fetcher.lease
        self._profile = equipment.context.profile
        self._admission = equipment.context.admission
        self._extractor = equipment.reading.extractor
        self._checks = SignedInChecks(fetcher, self._extractor, kit.login)
        self._omissions: list[Omission] = []
        self._cost: Cost | None = None
        self._explored_answers: frozenset[str] = frozenset()

    async def run(self) -> Ending:
        """Raises Missed."""
        if self._lease.kind in (Kind.EMBED, Kind.MEDIA):
            download = await self._subresources.fetch(self._lease.url, self._lease.kind)
            if is_trouble(download.response.status):
                raise Missed(Miss.of_status(download.response.status))
            return Captured(download.kind, download.truncated)
        if self._lease.kind != Kind.SITEMAP:
            return await self._follow_link()
        try:
            return await read_sitemap_at(self._fetcher, self._extractor)
        except ExtractionFailed as failure:
            return Captured(Kind.SITEMAP, omissions=(Omission(Reason(Code.UNREADABLE, str(failure))),))

    def _omit(self, code: Code, detail: object = "", *, own: bool = True) -> None:
        self._omissions.append(Omission(Reason(code, str(detail)), own))

    async def _follow_link(self) -> Ending:
        lease = self._lease
        request = self._fetcher.request_for(lease.url, lease.referer, navigation=True)
        kind = Kind.FILE if lease.kind == Kind.FILE else Kind.PAGE
        download = await self._fetcher.open(request, kind, Reuse.NONE if lease.fresh else Reuse.DOCUMENT)
        response = download.response
        is_download = download.kind == Kind.FILE and response.status == 200 and not download.spool.body
        if is_download and not await self._admission.take_file_lane(lease.id):
            await download.discard()
            return TurnedOutAFile()
        body = await download.receive()
        target = redirect_target(lease.url, response)
        download.kind = Kind.REDIRECT if target else Kind.PAGE if is_html(response, body) else Kind.FILE
        if miss := await self._fault(download, body):
            await download.discard()
            raise Missed(miss)
        if is_trouble(response.status):
            await download.keep()
            raise Missed(Miss.of_status(response.status))
        if not target and response.status in REDIRECTS and header(response.headers, "location"):
            await download.keep()
            raise Missed(Miss.failed(Code.BROKEN_REDIRECT))
        if download.kind == Kind.PAGE and (miss := await self._admission.count_page(lease.id)):
            await download.discard()
            raise Missed(miss)
        if download.kind == Kind.FILE:
            return await self._take_file(download, body)
        settings: dict[str, object] = dict(youtube.replay_options(lease.url, response) or {})
        if not target and (login := self._kit.credentials):
            settings |= page_settings(lease.url, login.origins, login.cookies)
        await download.keep(metadata=settings)
        if not target:
            return await self._visit_page(download, body)
        # As in a browser, a route is carried over to a target that names no fragment of its own.
        route = "" if "#" in header(response.headers, "location") else lease.url.removeprefix(request.url)
        links = (Link(target + route, Via.REDIRECT),)
        return Captured(Kind.REDIRECT, download.truncated, links, is_moved=response.status in (301, 308))

    async def _fault(self, download: Download, body: Body) -> Miss | None:
        """Why this answer is not the page, and should not be archived as if it were."""
        lease, response = self._lease, download.response
        if challenge := challenge_in(response, body):
            return Miss.failed(Code.CHALLENGE, challenge)
        if response.status in SLOW_DOWN_STATUSES:
            await self._fetcher.sender.back_off(lease.url, response)
        if not lease.last_try and is_trouble(response.status):
            return Miss.of_status(response.status)
        if not lease.last_try and download.truncated == Truncation.DISCONNECT:
            return Miss.failed(Code.BROKE_OFF, passing=True)
        if lease.seed.auth and response.status == 401:
            return Miss.failed(Code.LOGIN_LOST, "HTTP 401")
        if download.kind == Kind.PAGE:
            return await self._checks.of_source(await self._read_marks(response, body, ()))
        return None

    async def _read_marks(self, response: Response, body: Body, doms: Sequence[RenderedDom]) -> Marks | None:
        if signed_in := self._fetcher.signed_in:
            await signed_in.read(self._extractor, response, body, doms)
        return signed_in.marks if signed_in else None

    async def _take_file(self, download: Download, body: Body) -> Captured:
        url, response = download.request.url, download.response
        found = References()
        try:
            if response.status == 200 and format_of(url, response, body):
                height = self._kit.scope.media_max_height
                found = await self._extractor.run(references_in, url, response, body, height)
        except ExtractionFailed as failure:
            self._omit(Code.UNREADABLE, failure)
        if found.incomplete:
            self._omit(Code.PARTLY_READ, found.incomplete)
        await download.keep(metadata=found.metadata)
        await self._subresources.want(found.resources, 1)
        page = None
        if not download.truncated:
            page, omissions = await process_document(self._extractor, self._profile.process, url, response, body)
            self._omissions += omissions
        file = Captured(Kind.FILE, download.truncated, tuple(found.links), (), page, None, tuple(self._omissions))
        return await read_seed_file(self._extractor, url, response, body, file) if self._lease.is_seed else file

    async def _visit_page(self, document: Download, body: Body) -> Captured:
        lease, truncated = self._lease, document.truncated
        response = document.response
        wanted = await self._is_wanted(response, body)
        visit, needs_tab = None, wanted and self._needs_tab(response, body)
        skipped_browser = needs_tab and lease.without_browser and not self._is_tab_asked_for
        if lease.seed.whole_domain and lease.is_seed and is_parked(lease.seed.url, lease.url, response, body):
            self._omit(Code.PARKED, own=False)
        elif needs_tab and not skipped_browser:
            visit, document = await self._render(document)
            response, body = document.response, document.spool.body or body
            if miss := self._checks.of_rendered(await self._read_marks(response, body, visit.doms)):
                raise Missed(miss)
        if (signed_in := self._fetcher.signed_in) and (doubt := self._checks.doubt(signed_in.marks)):
            self._omissions.append(Omission(doubt))
        links, page = list(visit.links) if visit else [], None
        study = await self._study(response, body, visit.doms if visit else ())
        if redirect := (visit and visit.redirect) or (study and study.redirect):
            links.append(Link(redirect, Via.REDIRECT))
        if study:
            # A click may have led to a link that the markup shows to be a change.
            actions = {link.url for link in study.links if link.via is Via.ACTION}
            links = [link for link in links if link.url not in actions] + study.links
            links = [link for link in links if link.via is Via.REDIRECT or not self._kit.memory.has_shown(link.url)]
            page = Page(study.title, study.text, bool(visit), study.content, study.unprocessed_by, self._cost)
            self._note_leftovers(study.leftovers)
            if wanted:
                await self._want_embeds(study, links, was_rendered=visit is not None)
        screenshot = visit.screenshot if visit else None
        hints = study.hints if study else None
        still = await self._still_copy(response, body, visit.doms) if visit and page else None
        return Captured(
            Kind.PAGE,
            truncated,
            tuple(links),
            page=page,
            screenshot=screenshot,
            omissions=tuple(self._omissions),
            hints=hints,
            gestures=tuple(visit.gestures if visit else ()),
            explored_answers=self._explored_answers,
            skipped_browser=skipped_browser,
            skipped_exploring=bool(visit and lease.without_exploring and self._profile.browser.explore),
            is_static=bool(visit and visit.is_static and not visit.failure),
            still_copy=still,
        )

    async def _still_copy(self, response: Response, body: Body, doms: Sequence[RenderedDom]) -> bytes | None:
        try:
            still = await self._extractor.run(still_copy, self._lease.url, response, body, doms)
        except ExtractionFailed as failure:
            self._omit(Code.PARTLY_READ, f"no still copy could be made: {failure}")
            return None
        # A script may have written a stored token into the page.
        return without_values(still, self._kit.secrets) if still and self._kit.secrets else still

    def _note_leftovers(self, leftovers: Sequence[Reason]) -> None:
        firsts = (left for left in leftovers if self._kit.memory.is_first_with(left, self._lease.url))
        self._omissions += (Omission(left, own=False) for left in firsts)

    async def _is_wanted(self, response: Response, body: Body) -> bool:
        """Whether the page gets its embeds, and a tab if it needs one."""
        if self._profile.browser.render == "all":
            return True
        try:
            return await self._extractor.run(
                will_process_source, self._lease.url, response, body, self._profile.process
            )
        except ExtractionFailed:
            return True

    @property
    def _is_seeds_own_page(self) -> bool:
        """A snapshot's domains are too many to get a screenshot each."""
        return self._lease.is_seed and not self._lease.seed.whole_domain

    @property
    def _is_tab_asked_for(self) -> bool:
        wants_screenshot = self._profile.browser.screenshots or self._is_seeds_own_page
        return wants_screenshot or self._equipment.tabs.has_script_for(self._lease.url)

    def _needs_tab(self, response: Response, body: Body) -> bool:
        return body.size <= MOST_MARKUP and (self._is_tab_asked_for or needs_browser(response, body))

    async def _study(self, response: Response, body: Body, doms: Sequence[RenderedDom]) -> Study | None:
        """If the reader dies, give up the text first, then the rendered markup, and the source's links last."""
        attempts: list[tuple[Sequence[RenderedDom], ProcessRules | None]] = [
            (doms, self._profile.process),
            (doms, None),
        ]
        if doms:
            attempts.append(((), None))
        for markup, rules in attempts:
            try:
                study = await self._extractor.run(study_page, self._lease.url, response, body, markup, rules)
            except ExtractionFailed as failure:
                self._omit(Code.TEXT_FAILED if rules else Code.UNREADABLE, failure)
                continue
            if study.text_failure:
                self._omit(Code.TEXT_FAILED, study.text_failure)
            if study.incomplete:
                self._omit(Code.PARTLY_READ, study.incomplete)
            return study
        return None

    async def _render(self, document: Download) -> tuple[Visit, Download]:
        lease, kit, fetcher = self._lease, self._kit, self._fetcher
        handler = TabHandler(fetcher, self._subresources, document)
        handler.traffic.admits = self._admits
        await fetcher.report(Entered(Stage.WAITING))
        origins = kit.credentials.origins if kit.credentials else []
        async with self._equipment.tabs.tab(
            lease.seed_id, origins, handler, signed_in=lease.seed.auth is not None
        ) as tab:
            await fetcher.report(Entered(Stage.RENDERING))
            cookies = fetcher.jar.cookies()
            visit = await tab.visit(
                lease.url,
                handler.traffic,
                cookies=cookies,
                memory=kit.memory,
                referer=lease.referer,
                thorough=lease.reopening,
                screenshot=self._is_seeds_own_page,
                explore=not lease.without_exploring,
            )
        fetcher.jar.update(visit.cookies)
        if visit.cookies:
            await fetcher.report(CookiesChanged(tuple(visit.cookies)))
        if visit.explored_cookies:
            await fetcher.report(CookiesChanged(tuple(visit.explored_cookies), by_exploring=True))
        await fetcher.report(Entered(Stage.READING))
        await handler.note_held_back()
        await handler.sockets.keep()
        await self._subresources.close_page()
        self._cost = Cost(visit.seconds, visit.exploring_seconds, visit.gesture_count)
        self._explored_answers = frozenset(
            each.digest for each in handler.traffic.transfers if each.trigger.is_exploring
        )
        visit.links += handler.links
        if visit.failure:
            self._omit(Code.TAB_FAILED, visit.failure)
        self._omissions += visit.omissions
        if handler.incomplete:
            self._omissions.append(Omission(handler.incomplete))
        return visit, handler.document or document

    def _admits(self, url: str) -> bool:
        return self._kit.scope.judge_link(url, depth=self._lease.depth + 1, on_leaf=self._lease.is_leaf).admits

    async def _want_embeds(self, study: Study, links: Sequence[Link], *, was_rendered: bool) -> None:
        await self._subresources.want(study.resources, spare=was_rendered)
        if self._lease.is_seed:  # a visitor's browser asks for it unprompted; the headless one does not
            await self._subresources.want([Resource(f"{origin_of(self._lease.url)}/favicon.ico")], 1, spare=True)
        if players := [player for player in study.players if not self._kit.scope.judge_embed(player, media=True)]:
            # A video platform may be slow to answer.
            await self._fetcher.report(LinksFound(tuple(links), tuple(study.hints.platforms)))
            await self._fetcher.report(Entered(Stage.READING))
            self._omissions += await self._equipment.videos.want(players, self._fetcher, self._subresources)
