"""Reopening one page against the archive, and telling why each request went unanswered."""

import asyncio
import itertools
import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from cachetools import LRUCache

from ..archive.keys import target_of
from ..browser.explore.memory import ControlMemory
from ..browser.tab import Visit
from ..crawl.store.recorder import reason_of
from ..crawl.worker.spool import Spool
from ..crawl.worker.tabs import TabPool
from ..crawl.worker.turns import is_by_script
from ..extract.pool import ExtractionFailed, Extractor
from ..extract.references import references_in
from ..extract.study import Study, study_page
from ..ledger import checks
from ..ledger.checks import Finding, PageCheck, Result
from ..model.errors import CannotContinue
from ..model.http import Request, Response, Truncation, header, is_trouble
from ..model.judgement import Outcome
from ..model.reasons import Code
from ..model.urls import origin_of, without_fragment
from ..scope.judge import SeedScope
from . import likeness
from .lookup import Lookup
from .playback import Playback, Unanswered
from .reader import Stranger

GOOD_TEXT_MATCH = 0.9
LEAST_TEXT_MATCH = 0.75  # rotating teasers and the like stay above it
LONGEST_BODY_SHOWN = 200
_WORDS = re.compile(r"[\u2e80-\u9fff\u0e00-\u0eff]|[^\W\d]+")  # a character each, in scripts that leave no spaces
_strangers = itertools.count(-1, -1)  # in place of seeds' ids, for a tab that remembers nothing


@dataclass
class SeedMemory:
    """What the inspections for one seed share."""

    scope: SeedScope | None  # None if the profile no longer has the seed
    controls: ControlMemory = field(default_factory=ControlMemory)
    bodies: "LRUCache[int, int]" = field(default_factory=lambda: LRUCache(10_000))
    followed: "LRUCache[str, bool]" = field(default_factory=lambda: LRUCache(100_000))
    # By shape: where two loads differed in a request, and what they had in common.
    varying: "LRUCache[str, tuple[frozenset[int], str]]" = field(default_factory=lambda: LRUCache(1000))


@dataclass
class _Load:
    playback: Playback
    visit: Visit | None = None
    stranger: Stranger | None = None
    ended: float = field(default_factory=time.monotonic)

    @property
    def failure(self) -> str | None:
        return self.visit.failure if self.visit else None


def text_match(crawled: str, replayed: str) -> float:
    """The share of the crawl's words that replay shows. Numbers are left aside, as clocks and counters move on."""
    words = Counter(_WORDS.findall(crawled))
    return round((words & Counter(_WORDS.findall(replayed))).total() / words.total(), 3) if words else 1.0


class Inspection:
    _document: tuple[Response, Spool]

    def __init__(
        self, lookup: Lookup, seed: SeedMemory, tabs: TabPool, extractor: Extractor, page_timeout: float
    ) -> None:
        self._page_timeout = page_timeout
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
            return PageCheck([Finding(Result.UNCHECKED, "GET", self._page.url, str(error))])

    async def _check(self, render: bool, embeds: bool) -> PageCheck:
        url = self._page.url
        if not (own := self._lookup.exact(Request("GET", without_fragment(url)))):
            return PageCheck([Finding(Result.GAP, "GET", url, "never fetched")])
        self._document = await self._lookup.read(own)
        load = await self._load() if render else _Load(self._playback())
        if load.failure:
            load = await self._load(afresh=True)
        if load.failure:
            return PageCheck([Finding(Result.UNCHECKED, "GET", url, load.failure)], rendered=True)
        load.playback.note_clash(Request("GET", without_fragment(url)))
        study = await self._study(load, embeds)
        match, again = text_match(self._page.text, study.text), load
        if render and (await self._is_in_doubt(load) or match < LEAST_TEXT_MATCH):
            again = await self._load_again(load)
            match = max(match, text_match(self._page.text, (await self._study(again, embeds)).text))
        findings = await self._explain(load, again)
        if render:
            findings += await self._read_as_stranger(study)
        if match < GOOD_TEXT_MATCH:
            result = Result.GAP if match < LEAST_TEXT_MATCH else Result.TEXT
            detail = f"replay shows {match:.0%} of the text that the crawl saw"
            findings.append(Finding(result, "GET", url, detail, by_script=True))
        return PageCheck(list(dict.fromkeys(findings)), render, len(load.playback.asked), match)

    async def _read_as_stranger(self, study: Study) -> list[Finding]:
        """Open the page on a sharp screen, and follow those of its links that no other page has been left by."""
        followed, url = self._seed.followed, without_fragment(self._page.url)
        links = dict.fromkeys(without_fragment(link.url) for link in study.links)
        near = (link for link in links if link != url and origin_of(link) == origin_of(url))
        destinations = checks.pages_among(self._lookup.ledger, self._page.seed_id, near)
        findings: list[Finding] = []
        while True:
            load = await self._load(following=[link for link in destinations if link not in followed])
            if load.failure or not load.stranger:
                return [*findings, Finding(Result.UNCHECKED, "GET", self._page.url, load.failure or "")]
            followed.update(dict.fromkeys(load.stranger.tried, True))
            findings += await self._explain(
                load, await self._load_again(load) if await self._is_in_doubt(load) else load
            )
            is_done = all(link in followed for link in destinations)
            if is_done or not (load.stranger.is_cut_short and load.stranger.tried):
                return findings

    async def _study(self, load: _Load, embeds: bool) -> Study:
        """Read the page, and look up what it could have loaded besides."""
        (response, document), snapshots = self._document, load.visit.snapshots if load.visit else ()
        study = await self._extractor.run(study_page, self._page.url, response, document.body, snapshots, None)
        for resource in study.resources if embeds else ():
            if (url := without_fragment(resource.url)) not in load.playback.asked:
                load.playback.look_up(Request("GET", url))
        return study

    def _playback(self) -> Playback:
        return Playback(self._lookup, *self._document, self._seed.bodies)

    async def _load(self, *, following: Sequence[str] | None = None, afresh: bool = False) -> _Load:
        """With no cookies and empty storage: by the explorer, or by a stranger who is `following` links."""
        playback, memory = self._playback(), ControlMemory() if afresh else self._seed.controls
        stranger = None if following is None else Stranger(playback, following, self._page_timeout / 2)
        async with self._tabs.tab(next(_strangers) if afresh else self._page.seed_id, [], playback) as tab:
            visit = await tab.visit(self._page.url, playback.traffic, cookies=(), memory=memory, reader=stranger)
        return _Load(playback, visit, stranger)

    async def _load_again(self, first: _Load) -> _Load:
        await asyncio.sleep(first.ended + 1 - time.monotonic())  # so that a clock that counts seconds has moved on
        second = await self._load(following=first.stranger.routed if first.stranger else None, afresh=True)
        return first if second.failure else second

    async def _is_in_doubt(self, load: _Load) -> bool:
        await self._learn_renditions(load.playback)
        return not all(map(self._known_cause, load.playback.unanswered.values()))

    async def _explain(self, load: _Load, again: _Load) -> list[Finding]:
        if not (unanswered := load.playback.unanswered.values()):
            return []
        asked = again.playback.asked
        twins = {likeness.shape_of(target): target for target in asked - load.playback.asked}
        return [
            _finding(each.request, *self._known_cause(each) or self._cause_by_reload(each, asked, twins))
            for each in unanswered
        ]

    async def _learn_renditions(self, playback: Playback) -> None:
        """A player may try another rendition than it did in the crawl. Replay tools offer it only the captured one."""
        height = self._seed.scope.media_max_height if self._seed.scope else 1080
        found = {}
        for playlist in playback.playlists if playback.unanswered else ():
            response, spool = await self._lookup.read(playlist)
            found[playlist.url] = await self._extractor.run(references_in, playlist.url, response, spool.body, height)
        for url in {url for references in found.values() for url in references.passed_over}:
            self._other_renditions |= {url, *(each.url for each in (found[url].resources if url in found else ()))}

    def _known_cause(self, unanswered: Unanswered) -> tuple[Result, str] | None:
        request, poor, scope = unanswered.request, unanswered.poor, self._seed.scope
        if unanswered.damage:
            return Result.GAP, unanswered.damage
        if unanswered.clash:
            return Result.GAP, unanswered.clash
        if unanswered.refusal:
            return Result.BLOCKED, unanswered.refusal
        media = header(request.headers, "sec-fetch-dest") in ("audio", "video")
        if scope and (decision := scope.judge_embed(request.url, media=media)):
            return Result.BLOCKED, decision.rule
        fate = checks.fate_of(self._lookup.ledger, self._page.seed_id, request.key)
        if poor and is_trouble(poor.status):
            refusal = f", and {fate.reason} refused another try" if fate and fate.code == Code.LIMIT else ""
            return Result.GAP, f"HTTP {poor.status}{refusal}"
        if poor and poor.truncated:
            cut = Truncation(poor.truncated)
            return Result.GAP if cut == Truncation.DISCONNECT else Result.BLOCKED, str(reason_of(cut))
        if fate:
            if fate.outcome == Outcome.FAILED:
                return Result.VARIES if fate.code in (Code.NO_ANSWER, Code.LEFT_BEHIND) else Result.GAP, fate.reason
            if fate.outcome == Outcome.QUEUED:
                return Result.GAP, "still queued"
            # A rule that the profile has dropped since blocks nothing any more.
            lifted = fate.outcome == Outcome.BLOCKED and scope and fate.is_by_profile
            if fate.outcome not in (Outcome.CAPTURED, Outcome.TRUNCATED) and not lifted:
                return Result.BLOCKED, fate.reason
        if request.url in self._other_renditions:
            return Result.BLOCKED, "another rendition of the stream was captured"
        target = target_of(request)
        positions, common = self._seed.varying.get(likeness.shape_of(target), (frozenset(), None))
        return _varies(unanswered) if likeness.masked(target, positions) == common else None

    def _cause_by_reload(self, unanswered: Unanswered, asked: set[str], twins: dict[str, str]) -> tuple[Result, str]:
        """`asked` is what a second fresh load asked for, and `twins`, by shape, what only that one did."""
        target = target_of(unanswered.request)
        if target in asked:
            return Result.GAP, "never fetched"
        shape = likeness.shape_of(target)
        if not (positions := likeness.differences(target, twins.get(shape, ""))):
            return Result.VARIES, "only one of two loads asked for it"
        if not unanswered.alike and likeness.stem_of(shape) == likeness.stem_of(target):
            return Result.GAP, "differs on each load, and nothing like it was fetched"
        self._seed.varying[shape] = positions, likeness.masked(target, positions)
        return _varies(unanswered)


def _varies(unanswered: Unanswered) -> tuple[Result, str]:
    outcome = f"plays {unanswered.alike.url}" if unanswered.alike and unanswered.is_stood_in else "has no answer"
    return Result.VARIES, f"differs on each load; replay {outcome}"


def _finding(request: Request, result: Result, detail: str) -> Finding:
    if sent := target_of(request).partition("__wb_method=")[2].partition("&")[2]:  # what tells POSTs to one URL apart
        detail += f" (sending {sent[:LONGEST_BODY_SHOWN]})"
    by_script = request.method != "GET" or (bool(request.headers) and is_by_script(request))
    return Finding(result, request.method, request.url, detail, by_script)
