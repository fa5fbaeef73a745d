"""One lease from start to end, in a worker: fetch, render if need be, study, and gather the embeds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...browser.driver.tab import Visit
from ...browser.explore.memory import ControlMemory
from ...extract import platforms
from ...extract.parking import PARKED, is_parked
from ...extract.pool import ExtractionFailed, Extractor
from ...extract.references import references_in
from ...extract.sniff import challenge_in, is_html, needs_browser, refers_to_others
from ...extract.study import Study, study_page, will_process_source
from ...ledger.pages import Page
from ...model.http import Body, Response, Truncation, header
from ...model.judgement import Kind, Link, Outcome, Resource, Via
from ...model.page import Snapshot
from ...model.urls import extension_of, origin_of
from ...network.proxy import Proxy
from ...profile.auth import Credentials
from ...scope.judge import SeedScope
from ...scope.traps import with_files
from ..protocol import Lease, Miss, Missed, Result, Reuse, Stage
from ..store.recorder import is_refusal, is_trouble
from .body_limit import MOST_MARKUP
from .download import Download
from .fetch import REDIRECTS, Fetcher, Line, redirect_target
from .signing_in import LOST_LOGIN, has_session, lost_login
from .sitemaps import read_sitemap_at
from .subresources import Gathered, Subresources
from .tab_handler import TabHandler
from .tabs import TabPool


@dataclass
class Equipment:
    """What the visits of one worker share."""

    line: Line
    gathered: Gathered
    proxy: Proxy
    tabs: TabPool
    video_extractor: Extractor  # apart, because it waits on the network


@dataclass
class SeedKit:
    """What the visits for one seed share."""

    scope: SeedScope
    credentials: Credentials | None
    memory: ControlMemory


class Visitor:
    def __init__(self, equipment: Equipment, kit: SeedKit, lease: Lease) -> None:
        self._equipment = equipment
        self._kit = kit
        self._lease = lease
        self._profile = equipment.line.profile
        self._admission = equipment.line.admission
        self._extractor = equipment.gathered.extractor
        self._fetcher = Fetcher(equipment.line, lease, kit.scope, kit.credentials)
        self._subresources = Subresources(self._fetcher, equipment.gathered)
        self._result = Result(lease.kind)

    async def run(self) -> Result:
        result, subresources = self._result, self._subresources
        try:
            try:
                if result.kind == Kind.SITEMAP:
                    await read_sitemap_at(self._fetcher, self._extractor, result)
                elif result.kind in (Kind.EMBED, Kind.MEDIA):
                    await self._fetch_embed()
                else:
                    await self._follow_link()
            except Missed as missed:
                result.miss = missed.miss
            except ExtractionFailed as failure:
                result.incomplete = f"could not be read: {failure}"
            await subresources.finish()
        finally:
            subresources.abort()
        result.missed_embeds, result.shortfalls = subresources.missed, subresources.shortfalls
        result.incomplete = result.incomplete or subresources.incomplete
        result.cookies = self._fetcher.cookie_changes
        return result

    async def _fetch_embed(self) -> None:
        """An embed that its page did not get."""
        lease, result = self._lease, self._result
        resource = Resource(lease.url, lease.kind == Kind.MEDIA)
        download = await self._subresources.fetch(resource, lease.referer, Reuse.NONE if lease.fresh else Reuse.ANY)
        response = download.response
        result.kind, result.truncated = download.kind, download.truncated
        if is_trouble(response.status):
            raise Missed(Miss(Outcome.FAILED, f"HTTP {response.status}"))
        result.shapes_page = response.status == 200 and response.media_type.endswith(("script", "json", "html"))
        result.shapes_page |= is_refusal(response.status)  # its page may know how to ask

    async def _follow_link(self) -> None:
        lease, result = self._lease, self._result
        request = self._fetcher.request_for(lease.url, lease.referer, navigation=True)
        kind = Kind.FILE if lease.kind == Kind.FILE else Kind.PAGE
        download = await self._fetcher.open(request, kind, Reuse.NONE if lease.fresh else Reuse.DOCUMENT)
        body = await download.receive()
        response = download.response
        target = redirect_target(lease.url, response)
        download.kind = Kind.REDIRECT if target else Kind.PAGE if is_html(response, body) else Kind.FILE
        if miss := await self._fault(download, body):
            await download.discard()
            raise Missed(miss)
        if is_trouble(response.status):
            await download.keep()
            raise Missed(Miss(Outcome.FAILED, f"HTTP {response.status}", passing=True))
        if not target and response.status in REDIRECTS and header(response.headers, "location"):
            await download.keep()
            raise Missed(Miss(Outcome.FAILED, "it redirects to something that is not an http or https URL"))
        if download.kind == Kind.PAGE and (miss := await self._admission.count_page(lease.id)):
            await download.discard()
            raise Missed(miss)
        result.kind, result.truncated = download.kind, download.truncated
        if download.kind == Kind.FILE:
            await self._take_file(download, body)
            return
        await download.keep()
        if target:
            # As in a browser, a route is carried over to a target that names no fragment of its own.
            route = "" if "#" in header(response.headers, "location") else lease.url.removeprefix(request.url)
            result.links = [Link(target + route, Via.REDIRECT)]
        else:
            await self._visit_page(download, body)

    async def _fault(self, download: Download, body: Body) -> Miss | None:
        """Why this answer is not the page, and should not be archived as if it were."""
        lease, response = self._lease, download.response
        if challenge := challenge_in(response, body):
            return Miss(Outcome.FAILED, f"bot challenge ({challenge})")
        if slow_down := response.status in (429, 503):
            await self._fetcher.back_off(download)
        if not lease.last_try and is_trouble(response.status):
            return Miss(Outcome.FAILED, f"HTTP {response.status}", passing=True, slow_down=slow_down)
        if not lease.last_try and download.truncated == Truncation.DISCONNECT:
            return Miss(Outcome.FAILED, "the server broke off", passing=True)
        if lease.seed.auth and response.status == 401:
            return Miss(Outcome.FAILED, f"{LOST_LOGIN}: HTTP 401")
        if download.kind == Kind.PAGE and has_session(lease.seed):
            with suppress(ExtractionFailed):  # it is read again once it is archived
                return lost_login(lease.url, await self._extractor.run(study_page, lease.url, response, body, (), None))
        return None

    async def _take_file(self, download: Download, body: Body) -> None:
        url, response = download.request.url, download.response
        found = None
        try:
            readable = refers_to_others(url, response) or "pdf" in (response.media_type[-3:], extension_of(url))
            if readable and response.status == 200:
                height = self._kit.scope.media_max_height
                found = await self._extractor.run(references_in, url, response, body, height)
        except ExtractionFailed as failure:
            self._result.incomplete = f"could not be read: {failure}"
        await download.keep(metadata=found.metadata if found else None)
        if found:
            self._result.links, self._result.incomplete = found.links, found.incomplete
            self._subresources.want(found.resources, url, 1)

    async def _visit_page(self, document: Download, body: Body) -> None:
        lease, result, profile = self._lease, self._result, self._profile
        response, rules = document.response, profile.process
        wanted = profile.browser.render == "all" or await self._extractor.run(
            will_process_source, lease.url, response, body, rules
        )
        visit = None
        if lease.seed.whole_domain and lease.is_seed and is_parked(lease.seed.url, lease.url, response, body):
            result.incomplete = PARKED
        elif wanted and self._needs_tab(response, body):
            visit, document = await self._render(document)
            response, body = document.response, document.spool.body or body
        else:
            await self._admission.enter(lease.id, Stage.READING)
        study = await self._study(response, body, visit.snapshots if visit else ())
        if has_session(lease.seed) and (miss := lost_login(lease.url, study)):
            raise Missed(miss)
        redirect = (visit and visit.redirect) or study.redirect
        result.links += [*([Link(redirect, Via.REDIRECT)] if redirect else []), *study.links]
        fingerprint = study.fingerprint if wanted else with_files(study.fingerprint, study.resources)
        result.page = Page(study.title, study.text, fingerprint, bool(visit), study.content, study.unprocessed_by)
        result.incomplete = result.incomplete or study.incomplete
        if wanted:
            await self._want_embeds(study)

    def _needs_tab(self, response: Response, body: Body) -> bool:
        browser = self._profile.browser
        return body.size <= MOST_MARKUP and bool(
            browser.screenshots or browser.scripts or needs_browser(response, body)
        )

    async def _study(self, response: Response, body: Body, snapshots: Sequence[Snapshot]) -> Study:
        page = study_page, self._lease.url, response, body
        try:
            return await self._extractor.run(*page, snapshots, self._profile.process)
        except ExtractionFailed as failure:
            self._result.incomplete = f"could not be read: {failure}"
            return await self._extractor.run(*page, (), None)  # the links in its source may yet be saved

    async def _render(self, document: Download) -> tuple[Visit, Download]:
        lease, kit, fetcher, result = self._lease, self._kit, self._fetcher, self._result
        handler = TabHandler(fetcher, self._subresources, document)
        await self._admission.enter(lease.id, Stage.WAITING)
        origins = kit.credentials.origins if kit.credentials else []
        async with self._equipment.tabs.tab(lease.seed_id, origins, handler) as tab:
            await self._admission.enter(lease.id, Stage.RENDERING)
            cookies = fetcher.jar.cookies()
            visit = await tab.visit(
                lease.url, handler.traffic, cookies=cookies, memory=kit.memory, referer=lease.referer
            )
        await self._admission.enter(lease.id, Stage.CLOSING)
        await self._subresources.close_page()
        fetcher.jar.update(visit.cookies)
        fetcher.cookie_changes += visit.cookies
        result.links = [*visit.links, *handler.links]
        result.screenshot = visit.screenshot
        result.tab_failed = visit.failure is not None
        result.incomplete = visit.failure or (str(visit.incomplete) if visit.incomplete else None) or handler.incomplete
        return visit, handler.document or document

    async def _want_embeds(self, study: Study) -> None:
        url = self._lease.url
        self._subresources.want(study.resources, url)
        if self._lease.is_seed:  # a visitor's browser asks for it unprompted; the headless one does not
            self._subresources.want([Resource(f"{origin_of(url)}/favicon.ico")], url, 1)
        for player in study.players:
            if not self._kit.scope.judge_embed(player, media=True):
                await self._want_platform_video(player)

    async def _want_platform_video(self, player: str) -> None:
        equipment, result = self._equipment, self._result
        if not platforms.available():
            result.incomplete = result.incomplete or f"the video at {player} may need the `video` extra"
            return
        port = await equipment.proxy.listen(TabHandler(self._fetcher, self._subresources, None))
        try:
            arguments = player, port.url, equipment.line.user_agent, self._kit.scope.media_max_height
            self._subresources.want(await equipment.video_extractor.run(platforms.resolve_video, *arguments), player)
        except (platforms.VideoUnresolved, ExtractionFailed) as failure:
            result.incomplete = result.incomplete or f"the video at {player} was not resolved: {failure}"
        finally:
            port.close()
