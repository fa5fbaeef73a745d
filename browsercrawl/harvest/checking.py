"""Verifying a snapshot, one job after another."""

import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from ..crawl.worker.machine import TABS_PER_PROCESS, affordable_tabs
from ..ledger import checks, stages
from ..ledger.checks import Finding
from ..ledger.database import open_ledger
from ..verify.verify import OnChecked, Sample, Verified, verify_crawl, verify_files
from .job_manager import JobManager, holding
from .sections import SnapshotSection


async def verify_section(
    section: SnapshotSection, sample: Sample | None, *, render_all: bool = False, on_checked: OnChecked | None = None
) -> Verified:
    """Each job under the settings that it ran with. The findings are in the jobs' ledgers."""
    manager = JobManager(section.registry, section.snapshot)
    counts: Counter[str] = Counter()
    with holding(section.registry, section.snapshot):
        sizes = [checks.count_pages(opened.ledger, opened.crawl.id) for opened in section.open_crawls()]
        pages, passed, checked = sum(sizes), 0, 0
        wanted = sample.of(pages) if sample else pages
        for (row, folder), size in zip(section.begun(), sizes, strict=True):
            passed += size
            share = wanted * passed // max(pages, 1) - checked  # in proportion to the job's size

            def tell(done: int, _: int, before: int = checked) -> None:
                if on_checked:
                    on_checked(before + done, wanted)

            with tempfile.TemporaryDirectory() as scratch:
                profile = manager.job(row).profile(min(affordable_tabs(), 2 * TABS_PER_PROCESS), Path(scratch))
                verified = await verify_crawl(
                    folder, profile=profile, sample=Sample(share), render_all=render_all, on_checked=tell
                )
            checked += verified.checked
            with closing(open_ledger(folder)) as ledger:
                stages.forget_unanswered(ledger, verified.crawl)
                counts.update(checks.counts(ledger, verified.crawl))
    return Verified(section.only or 0, pages, checked, counts)


async def verify_files_of(section: SnapshotSection) -> list[Finding]:
    faults: list[Finding] = []
    with holding(section.registry, section.snapshot):
        for row, folder in section.begun():
            faults += (
                fault._replace(detail=f"job {row.number}: {fault.detail}") for fault in await verify_files(folder)
            )
    return faults
