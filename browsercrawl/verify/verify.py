"""Verifying a crawl: its files, and its pages in replay."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache

from ..crawl.store.collection import writing
from ..crawl.store.keeping_files import finish_decisions
from ..crawl.store.warc_files import folder_of, recover
from ..crawl.worker.machine import TABS_PER_PROCESS, affordable_tabs, cores
from ..crawl.worker.reading import ForgivingExtractor
from ..ledger import checks, crawls, imports, warcs
from ..ledger.checks import DuePage, Finding, PageCheck, Result
from ..ledger.database import LEDGER_NAME, Ledger, is_read_only
from ..model.errors import CannotContinue, UsageError
from ..profile.profile import Profile
from ..replay.catalogue import Catalogue, linked
from ..replay.pywb import find_pywb
from ..tasks import task_group
from .files import check_files
from .inspection import Inspection, Means, SeedMemory
from .subject import Subject, profile_of, subject_of
from .tabs import ReplayTabs

log = logging.getLogger(__name__)
PAGES_PER_COMMIT = 20
OnChecked = Callable[[int, int], None]  # is told how many pages are done, and of how many


@dataclass(frozen=True)
class Sample:
    """A number of pages, or a percentage. The seeds come first, and the rest are drawn at random."""

    amount: float
    percent: bool = False

    def of(self, pages: int) -> int:
        return min(pages, math.ceil(pages * self.amount / 100 if self.percent else self.amount))


@dataclass(frozen=True)
class Verified:
    """The findings themselves are in the ledger: see `ledger.checks`."""

    crawl: int
    pages: int
    checked: int
    counts: Mapping[str, int]  # different requests, pages or files, by result

    @property
    def damaged(self) -> bool:
        return Result.DAMAGE in self.counts

    @property
    def lacking(self) -> bool:
        return Result.GAP in self.counts or Result.UNCHECKED in self.counts


async def verify_crawl(
    collection: Path,
    *,
    crawl: int | None = None,
    profile: Profile | None = None,
    sample: Sample | None = None,
    render_all: bool = False,
    on_checked: OnChecked | None = None,
) -> Verified:
    """Verify a crawl, by default the latest, in place of any earlier verification. Cancel it to interrupt."""
    with _holding(collection) as ledger:
        chosen = crawls.chosen(ledger, crawl)
        try:
            profile = profile or profile_of(collection, ledger, chosen)
        except UsageError as error:
            log.warning("%s Verifying with the default settings.", error)
            profile = Profile()
        with ledger.atomic():
            checks.forget(ledger, chosen.id)
        subject = subject_of(collection, ledger, chosen, profile)
        return await bring_up_to_date(subject, sample, on_checked, render_all=render_all)


async def verify_files(collection: Path) -> list[Finding]:
    """Check the files of every crawl, and reopen no page."""
    # Nothing can be at work on a read-only collection, and nothing of it can be recovered.
    with nullcontext() if is_read_only(collection / LEDGER_NAME) else _holding(collection):
        return await check_files(collection, None)


@contextmanager
def _holding(collection: Path) -> Iterator[Ledger]:
    with writing(collection, recovering=False) as ledger:
        finish_decisions(collection, ledger)
        with suppress(CannotContinue):  # damage, which is for the check to name
            recover(collection, ledger)
        yield ledger


async def bring_up_to_date(
    subject: Subject, sample: Sample | None, on_checked: OnChecked | None, *, render_all: bool = False
) -> Verified:
    """Check what is new, unchecked or had gaps; without pywb, no page. The caller holds the collection."""
    ledger, crawl_id = subject.ledger, subject.crawl.id
    pages = checks.count_pages(ledger, crawl_id)
    with ledger.atomic():
        checks.plan(ledger, crawl_id, sample.of(pages) if sample else None)
    # First, because it mends the indexes that replay reads.
    faults = await check_files(subject.collection, crawl_id, after=checks.last_sound_warc(ledger, crawl_id))
    if find_pywb():
        await _PageChecker(subject, render_all, on_checked).run()
    with ledger.atomic():
        checks.save_files(ledger, crawl_id, faults)
        checks.conclude(ledger, crawl_id)
    verified = Verified(crawl_id, pages, checks.count_checks(ledger, crawl_id)[0], checks.counts(ledger, crawl_id))
    log.info("Verified %d pages of crawl %d: %s", verified.checked, crawl_id, dict(verified.counts) or "nothing amiss")
    return verified


def _replayed_folder(subject: Subject) -> AbstractContextManager[Path]:
    """The one that `browsercrawl replay` serves. A later stage of a snapshot needs earlier ones' files too."""
    every = warcs.every(subject.ledger)
    if any(warc.inherited for warc in every):
        return linked({(subject.collection / warc.path).resolve() for warc in every if warc.sha256})
    return nullcontext(subject.collection / folder_of(subject.crawl))


class _PageChecker:
    def __init__(self, subject: Subject, render_all: bool, on_checked: OnChecked | None) -> None:
        self._subject = subject
        # Nothing says which of an imported crawl's pages needed a browser.
        self._render_all = render_all or imports.is_import(subject.ledger, subject.crawl.id)
        self._on_checked = on_checked
        self._due = checks.due_pages(subject.ledger, subject.crawl.id)
        self._total = checks.count_checks(subject.ledger, subject.crawl.id)[1]
        self._done = 0
        self._unsaved: list[tuple[DuePage, PageCheck]] = []
        self._seeds: LRUCache[int, SeedMemory] = LRUCache(500)

    async def run(self) -> None:
        if not self._total:
            return
        subject = self._subject
        size = subject.profile.browser.tabs or min(affordable_tabs(), 2 * TABS_PER_PROCESS)
        async with AsyncExitStack() as stack:
            stack.callback(self._save)
            catalogue = Catalogue(stack.enter_context(_replayed_folder(subject)))
            extractor = await stack.enter_async_context(ForgivingExtractor(max(1, min(size, cores()) // 2)))
            tabs = await stack.enter_async_context(ReplayTabs(catalogue, subject.profile, size))
            means = Means(subject, catalogue, tabs, extractor)
            async with task_group() as group:
                for _ in range(size + 1):  # so that no tab waits while its last page is being judged
                    group.create_task(self._work(means))

    async def _work(self, means: Means) -> None:
        for page in self._due:
            embeds = bool(page.rendered or page.processed) or self._subject.profile.browser.render == "all"
            inspection = Inspection(means, page, self._memory_of(page.seed_id))
            check = await inspection.run(render=embeds and bool(page.rendered or self._render_all), embeds=embeds)
            self._unsaved.append((page, check))
            if len(self._unsaved) >= PAGES_PER_COMMIT:
                self._save()
            self._done += 1
            if self._on_checked:
                self._on_checked(self._done, self._total)

    def _memory_of(self, seed_id: int) -> SeedMemory:
        if seed_id not in self._seeds:
            seed = self._subject.seeds.get(seed_id)
            self._seeds[seed_id] = SeedMemory(self._subject.profile.scope_for(seed) if seed else None)
        return self._seeds[seed_id]

    def _save(self) -> None:
        ledger = self._subject.ledger
        unsaved, self._unsaved = self._unsaved, []
        with ledger.atomic():
            for page, check in unsaved:
                checks.save_page(ledger, self._subject.crawl.id, page, check)
