"""browsercrawl as a library. The other modules may change from one release to the next."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .crawl.due import due_starts
from .crawl.run import Finished, Progress, Start, run_crawl
from .harvest.search import search
from .model.errors import CannotContinue, UsageError
from .profile.load import load_profile
from .profile.profile import Profile
from .report import export
from .report.open_crawl import opening_crawl
from .report.search import Hit

__all__ = [
    "CannotContinue",
    "Finished",
    "Hit",
    "Profile",
    "Progress",
    "Start",
    "UsageError",
    "due_starts",
    "load_profile",
    "processed_pages",
    "run_crawl",
    "search",
]


def processed_pages(collection: Path, crawl: int | None = None) -> Iterator[dict[str, Any]]:
    """The pages that `export` gives, for the latest crawl unless one is named."""
    with opening_crawl(collection, crawl) as opened:
        yield from map(dict, export.processed_pages(opened))
