"""Letting a snapshot's folder stand for a collection."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..report.wording import counted
from .console import warn

if TYPE_CHECKING:
    from ..harvest.sections import SnapshotSection


@contextmanager
def snapshot_section(folder: Path, job: int | None) -> Iterator["SnapshotSection | None"]:
    """None for an ordinary collection. In a snapshot, `--crawl` names a job."""
    from ..harvest.locating import is_in_registry

    if not is_in_registry(folder):
        yield None
        return
    from ..harvest.sections import section_at

    with section_at(folder, job) as section:
        if away := section.jobs_in_store:
            warn(f"The latest state of {counted(away, 'job')} is still in the cluster's store, and is left out.")
        yield section
