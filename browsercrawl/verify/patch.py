"""Patching a crawl: fetching what it lacks into the same crawl, and verifying again."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..browser.driver.chromium import find_chromium
from ..crawl.run import Finished, Progress, work_off
from ..crawl.store.collection import writing
from ..ledger import checks, crawls, imports, judgements, patches, seeds
from ..ledger.checks import Result
from ..ledger.crawls import Crawl, State
from ..ledger.database import Ledger
from ..ledger.judgements import Judgement
from ..model.errors import UsageError
from ..network.guard import Reach
from ..profile.logins import check_logins
from ..profile.profile import Profile
from .requeue import Requeuer
from .subject import Subject, profile_of, subject_of
from .verify import OnChecked, Sample, Verified, bring_up_to_date

log = logging.getLogger(__name__)
MOST_ROUNDS = 4  # a script that is fetched at last may ask for more, and so on
_NO_OTHER_PAGES = Sample(0)


@dataclass(frozen=True)
class Patched:
    finished: Finished
    before: Mapping[str, int]  # the counts of the first verification
    verified: Verified
    named: Sequence[Judgement]  # what became of the URLs that were named
    refusals: Mapping[str, int]  # how many gaps each limit kept from being fetched

    @property
    def gaps_before(self) -> int:
        return self.before.get(Result.GAP, 0)


async def patch_crawl(
    collection: Path,
    *,
    crawl: int | None = None,
    profile: Profile | None = None,
    urls: Sequence[str] = (),
    seed: str | None = None,
    sample: Sample | None = None,
    part_of_run: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    on_checked: OnChecked | None = None,
) -> Patched:
    """Fetch a crawl's gaps, or else the normalised `urls`. Cancel it to interrupt; call it again to resume.

    Pages that were not verified yet are verified first, as far as `sample` goes. What failed is a gap in any case.
    As `part_of_run`, the crawl stays unfinished while it is verified too, so that another run takes it up again.
    """
    collection = collection.resolve()
    with writing(collection) as ledger:
        chosen = crawls.chosen(ledger, crawl)
        _require_ended(ledger, chosen)
        subject = subject_of(collection, ledger, chosen, profile or profile_of(collection, ledger, chosen))
        _require_means(subject)
        requeuer, named = Requeuer(subject), []

        async def verify(sample: Sample | None) -> Verified:
            if part_of_run:
                with ledger.atomic():
                    patches.begin(ledger, chosen.id)
            return await bring_up_to_date(subject, sample, on_checked)

        with ledger.atomic():
            checks.begin(ledger, chosen.id)
            if urls:
                named = requeuer.queue_named(urls, seed)
                patches.begin(ledger, chosen.id)
        if patches.is_under_way(ledger, chosen.id):
            await _fetch(subject, on_progress)
        first = verified = await verify(sample or (_NO_OTHER_PAGES if urls else None))
        for _ in range(0 if urls else MOST_ROUNDS):
            with ledger.atomic():
                if not (queued := requeuer.queue_gaps()):
                    break
                patches.begin(ledger, chosen.id)
            log.info("Patching crawl %d: %d URLs queued", chosen.id, queued)
            await _fetch(subject, on_progress)
            verified = await verify(_NO_OTHER_PAGES)
        if part_of_run:
            _end(ledger, chosen.id)
        finished = Finished(collection, chosen.id, seeds.outcome_counts(ledger, chosen.id))
        rows = [row for key in named if (row := judgements.get(ledger, key))]
        return Patched(finished, first.counts, verified, rows, requeuer.refusals())


def _require_ended(ledger: Ledger, crawl: Crawl) -> None:
    if imports.is_import(ledger, crawl.id):
        raise UsageError(f"Crawl {crawl.id} was imported, and what the site says today does not belong in it.")
    if crawl.state == State.ABANDONED:
        raise UsageError(f"Crawl {crawl.id} was abandoned, so it cannot be patched. Choose another with --crawl.")
    if crawl.state == State.UNFINISHED and not patches.is_under_way(ledger, crawl.id):
        raise UsageError(f"Crawl {crawl.id} was interrupted. Finish it with `browsercrawl run` before you patch it.")


def _require_means(subject: Subject) -> None:
    if not subject.seeds:
        raise UsageError(f"The profile has none of the seeds of crawl {subject.crawl.id}. Name its own with --profile.")
    find_chromium(subject.profile.browser.executable)
    check_logins(subject.profile)


async def _fetch(subject: Subject, on_progress: Callable[[Progress], None] | None) -> None:
    """No seed is enrolled and no limit lifted, so that only what was queued, and what it leads to, is fetched."""
    ledger, crawl = subject.ledger, subject.crawl
    with ledger.atomic():
        for enrolled in seeds.enrolled(ledger, crawl.id).values():
            if enrolled.active and enrolled.id not in subject.seeds:
                patches.leave_out(ledger, enrolled.id)
    # A snapshot's domains count as public, even one that never resolved.
    reach = Reach.PUBLIC if any(seed.whole_domain for seed in subject.seeds.values()) else None
    await work_off(subject.profile, subject.collection, crawl, ledger, subject.seeds, on_progress, reach)
    with ledger.atomic():
        patches.forget_spent_limits(ledger, crawl.id)
        _end(ledger, crawl.id)


def _end(ledger: Ledger, crawl_id: int) -> None:
    crawls.end(ledger, crawl_id, State.LIMITED if seeds.any_limited(ledger, crawl_id) else State.FINISHED)
