"""Starting a later stage's job from a copy of the earlier stage's ledger.

The copy names the earlier WARC files by relative paths, so that revisits, reports and exports treat them like any
earlier crawl's. The earlier stage itself is only read.
"""

import shutil
from contextlib import closing
from pathlib import Path, PurePosixPath

from ..archive.sealing import sync_folder
from ..crawl.store.collection import writing
from ..ledger import stages
from ..ledger.database import LEDGER_NAME, open_ledger
from ..ledger.registry import jobs
from ..ledger.registry.snapshots import Snapshot
from .job import Job
from .names import front_pages
from .registry import Registry, job_path


def ancestor_of(registry: Registry, snapshot: Snapshot, number: int) -> tuple[PurePosixPath, bool] | None:
    """The nearest earlier job with these domains that ever started, and whether it is done."""
    row = jobs.get(registry.database, snapshot.id, number)
    while snapshot.based_on and row.parent:
        snapshot = registry.snapshot(snapshot.based_on)
        row = jobs.get(registry.database, snapshot.id, row.parent)
        if row.done or (registry.folder / job_path(snapshot.name, row.number) / LEDGER_NAME).exists():
            return job_path(snapshot.name, row.number), bool(row.done)
    return None


def inherit(root: Path, job: Job, ancestor: PurePosixPath, *, ancestor_done: bool, carry_on: bool) -> None:
    """The ledger appears in one step, or not at all."""
    folder = root / job.path
    draft = folder / ".inherited"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    # An unfinished job is locked and has its files sealed, so that the copy names none that may still change.
    with closing(open_ledger(root / ancestor)) if ancestor_done else writing(root / ancestor) as earlier:
        stages.copy(earlier, draft / LEDGER_NAME)
    with closing(open_ledger(draft)) as ledger:
        seeds = [front_pages(member.domain)[0] for member in job.members]
        way_back = "../" * len(job.path.parts) + str(ancestor)
        stages.hand_on(ledger, seeds, way_back, carry_on_as=job.name if carry_on else None)
    (draft / LEDGER_NAME).replace(folder / LEDGER_NAME)
    shutil.rmtree(draft)
    sync_folder(folder)
