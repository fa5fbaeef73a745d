"""Reopening one page against the archive, and telling why each request went unanswered."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, field

from cachetools import LRUCache

from ..browser.driver.tab import Visit
from ..browser.explore.memory import ControlMemory
from ..crawl.store.recorder import is_trouble, reason_of
from ..crawl.worker.spool import Spool
from ..crawl.worker.subresources import is_by_script
from ..crawl.worker.tabs import TabPool
from ..extract.pool import ExtractionFailed, Extractor
from ..extract.references import references_in
from ..extract.study import study_page
from ..ledger import checks
from ..ledger.checks import Finding, Found, PageCheck
from ..model.errors import CannotContinue
from ..model.http import Request, Response, Truncation, header
from ..model.judgement import Outcome
from ..model.reasons import Code
from ..model.urls import without_fragment
from ..network.cookies import CookieJar
from ..scope.judge import SeedScope
from . import likeness
from .lookup import Lookup, target_answered, target_of
from .playback import Playback, Unanswered

LEAST_TEXT_MATCH = 0.9
LONGEST_BODY_SHOWN = 200
_WORDS = re.compile(r"[\u2e80-\u9fff\u0e00-\u0eff]|[^\W\d]+")  # a character each, in scripts that leave no spaces
_strangers = itertools.count(-1, -1)  # in place of seeds' ids, for a tab that remembers nothing


@dataclass
class SeedMemory:
    """What the inspections for one seed share."""

    scope: SeedScope | None  # None if the profile no longer has the seed
    controls: ControlMemory = field(default_factory=ControlMemory)
    jar: CookieJar = field(default_factory=CookieJar)
    varying: "LRUCache[str, bool]" = field(default_factory=lambda: LRUCache(1000))  # shapes, as two loads showed


def text_match(crawled: str, replayed: str) -> float:
    """The share of the crawl's words that replay shows. Numbers are left aside, as clocks and counters move on."""
    words = Counter(_WORDS.findall(crawled))
    return round((words & Counter(_WORDS.findall(replayed))).total() / words.total(), 3) if words else 1.0


class Inspection:
    def __init__(self, lookup: Lookup, seed: SeedMemory, tabs: TabPool, extractor: Extractor) -> None:
        self._lookup = lookup
        self._page = lookup.page
        self._seed = seed
        self._tabs = tabs
        self._extractor = extractor
        self._other_renditions: set[str] = set()

    async def run(self, *, render: bool, embeds: bool) -> PageCheck:
        """Without `embeds`, the crawl was told to archive the page alone."""
        try:
            return await self._check(render, embeds)
        except (CannotContinue, ExtractionFailed) as error:
            return PageCheck([Finding(Found.UNCHECKED, "GET", self._page.url, str(error))])

    async def _check(self, render: bool, embeds: bool) -> PageCheck:
        url = self._page.url
        if not (own := self._lookup.exact(Request("GET", without_fragment(url)))):
            return PageCheck([Finding(Found.GAP, "GET", url, "never fetched")])
        response, document = await self._lookup.read(own)
        assert document.body
        playback, visit = Playback(self._lookup, response, document), None
        if render:
            playback, visit = await self._load(response, document, as_stranger=False)
            if visit.failure:
                playback, visit = await self._load(response, document, as_stranger=True)
            if visit.failure:
                return PageCheck([Finding(Found.UNCHECKED, "GET", url, visit.failure)], rendered=True)
        study = await self._study(playback, visit, response, document, embeds)
        findings = await self._explain(playback, response, document, rendered=render)
        match = text_match(self._page.text, study)
        if match < LEAST_TEXT_MATCH:
            findings.append(Finding(Found.TEXT, "GET", url, f"replay shows {match:.0%} of the text that the crawl saw"))
        return PageCheck(findings, render, len(playback.asked), match)

    async def _study(
        self, playback: Playback, visit: Visit | None, response: Response, document: Spool, embeds: bool
    ) -> str:
        """Look up what the page could have loaded besides, and return its text."""
        snapshots = visit.snapshots if visit else ()
        study = await self._extractor.run(study_page, self._page.url, response, document.body, snapshots, None)
        for resource in study.resources if embeds else ():
            if (url := without_fragment(resource.url)) not in playback.asked:
                playback.look_up(Request("GET", url))
        return study.text

    async def _load(self, response: Response, document: Spool, *, as_stranger: bool) -> tuple[Playback, Visit]:
        seed = SeedMemory(None) if as_stranger else self._seed
        playback = Playback(self._lookup, response, document)
        async with self._tabs.tab(next(_strangers) if as_stranger else self._page.seed_id, [], playback) as tab:
            visit = await tab.visit(self._page.url, playback.traffic, cookies=seed.jar.cookies(), memory=seed.controls)
        seed.jar.update(visit.cookies)
        return playback, visit

    async def _explain(
        self, playback: Playback, response: Response, document: Spool, *, rendered: bool
    ) -> list[Finding]:
        if playback.unanswered:
            await self._learn_renditions(playback)
        known = [(each, self._known_cause(each)) for each in playback.unanswered.values()]
        doubtful = [each for each, cause in known if not cause]
        again = playback
        if doubtful and rendered:
            second, visit = await self._load(response, document, as_stranger=True)
            if not visit.failure:
                await self._study(second, visit, response, document, embeds=True)
                again = second
        shapes = {likeness.shape_of(target) for target in again.asked} if doubtful else set()
        return [_finding(each.request, *cause or self._cause_by_reload(each, again, shapes)) for each, cause in known]

    async def _learn_renditions(self, playback: Playback) -> None:
        """A player may try another rendition than it did in the crawl. Replay tools offer it only the captured one."""
        height = self._seed.scope.media_max_height if self._seed.scope else 1080
        found = {}
        for playlist in playback.playlists:
            response, spool = await self._lookup.read(playlist)
            found[playlist.url] = await self._extractor.run(references_in, playlist.url, response, spool.body, height)
        for url in {url for references in found.values() for url in references.passed_over}:
            self._other_renditions |= {url, *(each.url for each in (found[url].resources if url in found else ()))}

    def _known_cause(self, unanswered: Unanswered) -> tuple[Found, str] | None:
        request, poor, scope = unanswered.request, unanswered.poor, self._seed.scope
        if unanswered.damage:
            return Found.GAP, unanswered.damage
        if unanswered.refusal:
            return Found.BLOCKED, unanswered.refusal
        media = header(request.headers, "sec-fetch-dest") in ("audio", "video")
        if scope and (decision := scope.judge_embed(request.url, media=media)):
            return Found.BLOCKED, decision.rule
        fate = checks.fate_of(self._lookup.ledger, self._page.seed_id, request.key)
        if poor and is_trouble(poor.status):
            refusal = f", and {fate.reason} refused another try" if fate and fate.code == Code.LIMIT else ""
            return Found.GAP, f"HTTP {poor.status}{refusal}"
        if poor and poor.truncated:
            cut = Truncation(poor.truncated)
            return Found.GAP if cut == Truncation.DISCONNECT else Found.BLOCKED, str(reason_of(cut))
        if fate:
            if fate.outcome == Outcome.FAILED:
                return Found.VARIES if fate.code in (Code.NO_ANSWER, Code.LEFT_BEHIND) else Found.GAP, fate.reason
            if fate.outcome == Outcome.QUEUED:
                return Found.GAP, "still queued"
            # A rule that the profile has dropped since blocks nothing any more.
            lifted = fate.outcome == Outcome.BLOCKED and scope and fate.is_by_profile
            if fate.outcome not in (Outcome.CAPTURED, Outcome.TRUNCATED) and not lifted:
                return Found.BLOCKED, fate.reason
        if request.url in self._other_renditions:
            return Found.BLOCKED, "another rendition of the stream was captured"
        target = target_of(request)
        if unanswered.alike and likeness.tells_the_time(target, target_answered(unanswered.alike)):
            return _varies(unanswered)
        return _varies(unanswered) if self._variety(unanswered) in self._seed.varying else None

    def _cause_by_reload(self, unanswered: Unanswered, again: Playback, shapes: set[str]) -> tuple[Found, str]:
        target = target_of(unanswered.request)
        if target in again.asked:
            return Found.GAP, "never fetched"
        shape = likeness.shape_of(target)
        if shape in shapes:
            if not unanswered.alike and likeness.stem_of(shape) == likeness.stem_of(target):
                return Found.GAP, "differs on each load, and nothing like it was fetched"
            self._seed.varying[self._variety(unanswered)] = True
        return _varies(unanswered)

    def _variety(self, unanswered: Unanswered) -> str:
        return f"{bool(unanswered.alike)} {likeness.shape_of(target_of(unanswered.request))}"


def _varies(unanswered: Unanswered) -> tuple[Found, str]:
    held = f"; the archive has {unanswered.alike.url}" if unanswered.alike else ""
    return Found.VARIES, f"differs on each load{held}"


def _finding(request: Request, result: Found, detail: str) -> Finding:
    if request.body:  # which alone tells apart the POSTs to one URL
        detail += f" (sending {target_of(request).partition('__wb_method=')[2].partition('&')[2][:LONGEST_BODY_SHOWN]})"
    by_script = request.method != "GET" or (bool(request.headers) and is_by_script(request))
    return Finding(result, request.method, request.url, detail, by_script)
