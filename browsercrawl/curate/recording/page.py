"""One page that a person has opened. Its requests take the same way as a crawl's, but no policy holds them back."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...crawl.frontier.admission import CrawlAdmission
from ...crawl.frontier.seeds import SeedState
from ...crawl.frontier.state import CrawlState
from ...crawl.protocol import Lease, Miss, Missed, Reuse
from ...crawl.store.recorder import reason_of
from ...crawl.worker.documents import process_document
from ...crawl.worker.download import Download
from ...crawl.worker.fetch import FetchContext, Fetcher, redirect_target
from ...crawl.worker.subresources import Reading, Subresources
from ...crawl.worker.tab_handler import TabHandler
from ...extract.html.still_copy import still_copy
from ...extract.pool import ExtractionFailed
from ...extract.sniff import is_html
from ...extract.study import study_page
from ...ledger import judgements, pages, recordings
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, because
from ...ledger.pages import Page
from ...model.http import Request, is_trouble, without
from ...model.judgement import HELD, Kind, Outcome
from ...model.page import RenderedDom
from ...model.policy import Ruling, Trigger
from ...model.traffic import Transfer
from ...network.guard import Reach
from ...network.proxy import Reply
from ...profile.auth import Credentials

BY_PERSON = Ruling(Trigger.PERSON, "by-hand")
_CONDITIONS = ("range", "if-range", "if-none-match", "if-modified-since")


@dataclass(frozen=True)
class Equipment:
    """What the pages of one recording share."""

    state: CrawlState
    admission: CrawlAdmission
    context: FetchContext
    reading: Reading
    seed: SeedState
    login: Credentials | None
    tasks: asyncio.TaskGroup


class _PersonActs:
    """Stands in for the request policy."""

    def __init__(self) -> None:
        self.held_back: list[tuple[Request, Ruling]] = []

    def expect(self, trigger: Trigger) -> None:
        pass

    def permit(self, held: dict[str, Any]) -> bool:
        return True

    def admit(self, request: Request) -> Ruling:
        return BY_PERSON


class RecordedPage:
    def __init__(self, equipment: Equipment, row: Judgement) -> None:
        self._equipment = equipment
        self._row = row
        # A page that the crawl holds keeps its capture and text. This visit saw less of it, and may be signed in.
        self._was_held = row.outcome in HELD
        self._document: Download | None = None
        self._screenshot_id: int | None = None
        self._reading = asyncio.Lock()
        seed = equipment.seed
        self._assignment = equipment.admission.assign(row, seed)
        equipment.admission.open(self._assignment)
        reach, cookies = seed.reach or Reach.PUBLIC, self._assignment.hand_out_cookies("")
        lease = Lease(self._assignment.id, row.url, Kind.PAGE, seed.id, seed.seed, reach, cookies, is_by_hand=True)
        self.fetcher = Fetcher(equipment.context, lease, seed.scope, equipment.login)
        self._subresources = Subresources(self.fetcher, equipment.reading, equipment.tasks)
        self.handler = TabHandler(self.fetcher, self._subresources, None)
        self.handler.traffic.policy = _PersonActs()

    def transfer_of(self, request: Request) -> Transfer:
        clock = self.handler.traffic.clock
        return Transfer(request, clock, clock(), trigger=BY_PERSON.cause, rule=BY_PERSON.rule)

    async def load(self, request: Request) -> Reply:
        """Fetch and archive the page's own URL. Raises Missed."""
        request = replace(request, headers=without(request.headers, *_CONDITIONS))
        try:
            download = await self.fetcher.open(request, Kind.PAGE, Reuse.NONE)
            await self._keep(download)
        except (Missed, asyncio.CancelledError):
            self._equipment.state.writer.post(lambda ledger: recordings.forget_unanswered(ledger, self._row))
            raise
        return _reply_with(download)

    async def submit(self, request: Request) -> Reply | None:
        """The answer to a form that is posted has no address of its own, so it counts as a part of the form's page."""
        head = self._subresources.start(request, Kind.EMBED, Reuse.NONE, self.transfer_of(request))
        download = await asyncio.shield(head)
        return _reply_with(download) if download else None

    async def note_shown(self, dom: RenderedDom, screenshot: bytes | None) -> None:
        """The DOM of a page that has settled comes with a screenshot."""
        await self._read([dom], screenshot)

    async def close(self) -> None:
        """What its style sheets and playlists name, and what is still on its way, gets a place in the queue."""
        async with self._reading:
            await self._subresources.close_page()
        await self.handler.sockets.keep()
        await self._subresources.linger(is_awaited=False)

    def release(self) -> None:
        self._equipment.admission.close(self._assignment)

    async def _keep(self, download: Download) -> None:
        equipment, response = self._equipment, download.response
        try:
            body = await download.receive()
            is_redirect = redirect_target(self._row.url, response)
            download.kind = Kind.REDIRECT if is_redirect else Kind.PAGE if is_html(response, body) else Kind.FILE
            # Counting a page again would forget its gaps, which only the person may declare filled.
            is_new_page = download.kind == Kind.PAGE and not self._assignment.counted
            if is_new_page and (miss := await equipment.admission.count_page(self._assignment.id)):
                raise Missed(miss)
        except (Missed, asyncio.CancelledError):
            await download.discard()
            raise
        await download.keep()
        if is_trouble(response.status):
            self._settle(outcome=Outcome.FAILED, **because(Miss.of_status(response.status).reason))
            return
        outcome = Outcome.TRUNCATED if download.truncated else Outcome.CAPTURED
        self._settle(kind=download.kind, outcome=outcome, **because(reason_of(download.truncated)))
        if not self._was_held and download.kind != Kind.REDIRECT:
            self._document = download
            equipment.tasks.create_task(self._read([], None))

    def _settle(self, **values: object) -> None:
        row = self._row
        if self._was_held:
            values = {"capture_id": row.capture_id, "status": row.status, "bytes": row.bytes, "new": row.new}
            self._equipment.state.writer.post(lambda ledger: judgements.update(ledger, row.key, **values))
        else:
            self._equipment.state.writer.post(lambda ledger: recordings.note_captured(ledger, row, **values))

    async def _read(self, doms: list[RenderedDom], screenshot: bytes | None) -> None:
        if not (document := self._document):
            return
        state, extractor = self._equipment.state, self._equipment.reading.extractor
        source, rules = (self._row.url, document.response, document.spool.finish()), state.profile.process
        async with self._reading:
            with suppress(ExtractionFailed):  # it is archived all the same
                if document.kind == Kind.FILE:
                    self._save((await process_document(extractor, rules, *source))[0])
                    return
                study = await extractor.run(study_page, *source, doms, rules)
                page = Page(study.title, study.text, bool(doms), study.content, study.unprocessed_by)
                # Rendered markup may hold the tokens of a login, and those of one made by hand are not known.
                wants_still = screenshot and not self._equipment.seed.seed.auth
                self._save(page, screenshot, await extractor.run(still_copy, *source, doms) if wants_still else None)
                if doms:
                    await self._subresources.want(study.resources, spare=True)

    def _save(self, page: Page | None, screenshot: bytes | None = None, still: bytes | None = None) -> None:
        row, state = self._row, self._equipment.state

        def enter(ledger: Ledger) -> None:
            if screenshot:
                self._screenshot_id = state.recorder.record_screenshot(ledger, row, screenshot)
            if still:
                state.recorder.record_still_copy(ledger, row, still)
            if page:
                pages.save(ledger, row.seed_id, row.url_id, page, self._screenshot_id)

        state.writer.post(enter, archives=len(screenshot or b"") + len(still or b"") or None)


def _reply_with(download: Download) -> Reply:
    return Reply(download.response.status, without(download.response.headers, "content-length"), download.spool.read())
