"""Checking one page: reading it in replay if it has scripts, and looking up all that it could load besides."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from playwright.async_api import Error as PlaywrightError

from ..archive.keys import still_copy_uri
from ..crawl.worker.body_limit import MOST_MARKUP
from ..extract.pool import ExtractionFailed, Extractor
from ..extract.references import references_in
from ..extract.study import Study, study_page
from ..ledger import gestures
from ..ledger.checks import DuePage, Finding, PageCheck, Result
from ..model.errors import CannotContinue
from ..model.filetypes import names_media
from ..model.gestures import Gesture
from ..model.gestures import Result as GestureResult
from ..model.http import Body, Request, Response, header
from ..model.policy import Trigger
from ..model.third_parties import third_party_of
from ..model.urls import origin_of, without_fragment
from ..replay.catalogue import Capture, Catalogue, CrawlId, stamp_of, time_of
from ..replay.likeness import NAVIGATION
from ..replay.loads import Load
from ..replay.matching import Search
from ..replay.records import opened
from ..replay.server import Answered
from ..scope.judge import SeedScope
from .causes import Causes
from .links import Followed, Links
from .reading import Asked, Reader, Reading, is_repeatable
from .subject import Subject
from .tabs import ReplayTabs
from .words import CrawledWords, first_lacking, words_in

TIME_ALLOWED = 4  # times `page_timeout`. The crawl hurried the page's timers, and a reader cannot
OTHER_WINDOWS = (390, 844), (1920, 1080)
_PLAYLIST = re.compile(r"[^?]*(?:\.m3u8|\.mpd|/(?:playlist|master)\.json)(?:\?.*)?")


class NotOpened(Exception):
    """The browser did not show the page. The message says why."""


@dataclass
class SeedMemory:
    """What the inspections for one seed share."""

    scope: SeedScope | None  # None if the profile no longer has the seed
    followed: Followed = field(default_factory=Followed)
    occasions: Counter[str] = field(default_factory=Counter)

    def is_sampled(self, kind: str) -> bool:
        """True the first, second, fourth, eighth time and so on."""
        self.occasions[kind] += 1
        return self.occasions[kind].bit_count() == 1


@dataclass(frozen=True)
class Means:
    """What all inspections share."""

    subject: Subject
    catalogue: Catalogue
    tabs: ReplayTabs
    extractor: Extractor
    stamps: dict[CrawlId, str] = field(default_factory=dict)  # under which a crawl's pages are opened


class Inspection:
    _load: Load
    _reading: Reading

    def __init__(self, means: Means, page: DuePage, seed: SeedMemory) -> None:
        self._means = means
        self._catalogue = means.catalogue
        self._ledger = means.subject.ledger
        self._page = page
        self._seed = seed
        self._gestures = gestures.on_page(self._ledger, page.seed_id, page.url_id)
        self._causes = Causes(self._ledger, self._catalogue, means.subject.crawl.id, page, seed.scope)

    async def run(self, *, render: bool, embeds: bool) -> PageCheck:
        """Without `embeds`, the crawl was told to archive the page alone."""
        try:
            return await self._check(render, embeds)
        except (CannotContinue, ExtractionFailed, NotOpened) as error:
            return PageCheck([Finding(Result.UNCHECKED, "GET", self._page.url, str(error))])

    async def _check(self, render: bool, embeds: bool) -> PageCheck:
        page = self._page
        request = Request("GET", without_fragment(page.url), (("Accept", NAVIGATION),))
        time = datetime.fromisoformat(page.captured_at).timestamp()
        if not (own := Search(self._catalogue, request, time, None).best()):
            return PageCheck([Finding(Result.GAP, "GET", page.url, "replay does not find it")])
        self._load = Load(request.url, self._catalogue.crawl_of(own.capture), time)
        source = await self._means.extractor.run(study_page, page.url, *await self._read(own.capture), (), None)
        crawled = CrawledWords(page.text, source.text if is_repeatable(page, self._gestures) else None)
        reading = self._reading = Reading(crawled, asked=[Asked(Answered(request, None, own), Trigger.PAGE)])
        render = render and page.has_content
        if render:
            await self._read_in_replay(source, self._stamp_for(request, own.capture))
        else:
            reading.words, reading.is_whole = words_in(source.text), page.has_content
        if embeds:
            await self._look_up(resource.url for resource in source.resources)
            await self._look_up_segments()
        match = crawled.match(reading.words) if reading.is_whole else None
        findings = await self._findings()
        requests = len({each.answered.request.key for each in reading.asked})
        return PageCheck(list(dict.fromkeys(findings)), render, requests, match)

    def _stamp_for(self, request: Request, capture: Capture) -> str:
        """A reader who follows links keeps one timestamp, and the browser can then keep the files that pages share."""
        own = stamp_of(self._load.time)
        shared = self._means.stamps.setdefault(self._load.crawl, own)
        match = Search(self._catalogue, request, time_of(shared), None).best()
        return shared if match and match.capture == capture else own

    async def _read(self, capture: Capture) -> tuple[Response, Body]:
        def read() -> tuple[Response, Body]:
            with opened(self._catalogue, capture) as record:
                return record.response, Body.of(record.payload.read(MOST_MARKUP))

        return await asyncio.to_thread(read)

    async def _read_in_replay(self, source: Study, stamp: str) -> None:
        """A tab may crash for its last page's sake, so the page gets another."""
        for is_last_try in False, True:
            try:
                async with self._means.tabs.tab() as tab:
                    settings = self._means.subject.profile.browser
                    async with asyncio.timeout(TIME_ALLOWED * settings.page_timeout):
                        reader = Reader(tab, self._page, stamp, settings.viewport, self._reading)
                        await self._take_steps(reader, source)
                return
            except TimeoutError:
                self._reading.is_out_of_time = True
                return
            except PlaywrightError as error:
                if is_last_try:
                    raise NotOpened(f"the browser failed: {error.message.splitlines()[0]}") from None

    async def _take_steps(self, reader: Reader, source: Study) -> None:
        page, seed, made = self._page, self._seed, self._gestures
        await reader.repeat_visit(made)
        if not seed.scope or seed.scope.media:
            await reader.play()
        links = Links(self._ledger, page, seed.followed)
        await reader.try_passed_over(filter(self._is_spot_checked, made), links)
        has_chosen_pictures = self._has_chosen_pictures(source)
        await reader.follow_links(links)
        for window in OTHER_WINDOWS if has_chosen_pictures and seed.is_sampled("windows") else ():
            await reader.at_other_width(window)

    def _is_spot_checked(self, gesture: Gesture) -> bool:
        return gesture.result == GestureResult.PASSED_OVER and self._seed.is_sampled(gesture.kind)

    def _has_chosen_pictures(self, source: Study) -> bool:
        """Whether a script picked a picture as the page loaded, perhaps by its width. Other sites' frames aside."""
        named, origin = {resource.url for resource in source.resources}, origin_of(self._page.url)
        loading = (each.answered for each in self._reading.asked if each.cause == Trigger.PAGE)
        requests = (each.request for each in loading if each.load and origin_of(each.load.url) == origin)
        pictures = (each.url for each in requests if header(each.headers, "accept").startswith("image/"))
        return any(url in self._reading.pictures - named and not third_party_of(url) for url in pictures)

    async def _look_up(self, urls: Iterable[str]) -> None:
        """As replay would, if a reader's browser asked."""
        asked = {each.answered.request.url for each in self._reading.asked}
        requests = [Request("GET", url) for url in dict.fromkeys(map(without_fragment, urls)) if url not in asked]

        def answer(request: Request) -> Asked:
            match = Search(self._catalogue, request, self._load.time, self._load).best()
            return Asked(Answered(request, self._load, match), Trigger.FOLLOWING)

        self._load.has_reader_acted = True
        self._reading.asked += await asyncio.to_thread(lambda: list(map(answer, requests)))

    async def _look_up_segments(self) -> None:
        """A player asks only for those near where it plays."""
        height = self._seed.scope.media_max_height if self._seed.scope else 1080
        passed_over, read = self._causes.other_renditions, set()
        for asked in self._reading.asked:  # it grows as playlists name others
            url, match = asked.answered.request.url, asked.answered.match
            if not match or match.capture.status != 200 or not _PLAYLIST.fullmatch(url) or url in read:
                continue
            read.add(url)
            with suppress(CannotContinue):  # the request has a finding of its own
                found = await self._means.extractor.run(references_in, url, *await self._read(match.capture), height)
                passed_over.update(found.passed_over)
                if url in passed_over:
                    passed_over.update(each.url for each in found.resources)
                elif not found.live:
                    await self._look_up(each.url for each in found.resources)

    async def _findings(self) -> list[Finding]:
        reading, causes = self._reading, self._causes
        shown = [Finding(Result.GAP, "GET", self._page.url, lack, by_script=True) for lack in reading.lacks]
        shown += self._text_findings() + await self._picture_findings()
        causes.shows_all = not any(finding.result == Result.GAP for finding in shown)
        causes.broken_pictures = reading.broken_pictures
        first_askings = {each.answered.request.key + _kind_of(each): each for each in reversed(reading.asked)}
        requests = list(filter(None, map(causes.finding_for, reversed(first_askings.values()))))
        unread = [Finding(Result.UNCHECKED, "GET", self._page.url, "reading it took too long")] * reading.is_out_of_time
        return [*requests, *shown, *self._recording_findings(requests), *unread]

    def _text_findings(self) -> list[Finding]:
        page, reading, crawled = self._page, self._reading, self._reading.crawled
        if reading.is_hidden:
            return [Finding(Result.GAP, "GET", page.url, "the page stays hidden in replay", by_script=True)]
        if not reading.is_whole or crawled.are_shown(reading.words):
            return []
        result = Result.GAP if crawled.are_lacking(reading.words) else Result.TEXT
        match, lacking = crawled.match(reading.words), first_lacking(page.text, reading.words)
        detail = f"replay shows {match:.0%} of the words that the crawl saw, and lacks “{lacking}”"
        return [Finding(result, "GET", page.url, detail, by_script=True)]

    async def _picture_findings(self) -> list[Finding]:
        """By their number in the still copy, since a script may choose others for the reader's screen."""
        request = Request("GET", still_copy_uri(self._page.url))
        still = Search(self._catalogue, request, self._load.time, self._load).best()
        if not still or self._catalogue.crawl_of(still.capture) != self._load.crawl or not self._reading.is_whole:
            return []
        with (await self._read(still.capture))[1].open() as markup:
            sources = set(re.findall(r'<img\b[^<>]*? src="([^"]+)"', markup.read().decode(errors="replace")))
        live = sum(not third_party_of(each, self._page.url) and not each.startswith("data:") for each in sources)
        if (count := len(self._reading.pictures)) >= live / 2:
            return []
        detail = f"replay shows {count} of the {live} pictures that the crawl saw"
        return [Finding(Result.GAP, "GET", self._page.url, detail, by_script=True)]

    def _recording_findings(self, requests: Sequence[Finding]) -> list[Finding]:
        """One that was left out on purpose, or was a broken link on the site too, is no gap."""
        excused = {each.url for each in requests if each.result in (Result.BLOCKED, Result.GAP)}
        matches = (each.answered.match for each in self._reading.asked)
        excused |= {each.capture.url for each in matches if each and each.capture.status in (404, 410)}
        is_stream_cut = any(each.result == Result.BLOCKED and names_media(each.url) for each in requests)
        return [
            Finding(Result.GAP, "GET", url, f"its recording {fault} in replay", by_script=True)
            for url, fault in self._reading.dead_recordings.items()
            if url not in excused and not is_stream_cut
        ]


def _kind_of(asked: Asked) -> tuple[object, ...]:
    """What tells two askings of one request apart."""
    match = asked.answered.match
    return header(asked.answered.request.headers, "accept"), match and match.capture
