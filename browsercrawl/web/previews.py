"""Previews that give way. A large crawl's takes many seconds, and the next keystroke makes it worthless."""

import threading
from pathlib import Path

from ..ledger.database import Abandoned, abandoning
from ..model.errors import CannotContinue
from ..profile.profile import Profile
from ..report.open_crawl import OpenCrawl
from ..report.preview import Preview, preview


class Previews:
    def __init__(self) -> None:
        self._one_at_a_time = threading.Lock()  # each takes much memory
        self._wanted: dict[Path, OpenCrawl] = {}

    def make(self, opened: OpenCrawl, profile: Profile) -> Preview:
        def is_unwanted() -> bool:
            return self._wanted.get(opened.collection) is not opened

        self._wanted[opened.collection] = opened
        try:
            with self._one_at_a_time, abandoning(opened.ledger, when=is_unwanted):
                return preview(opened, profile)
        except Abandoned:
            raise CannotContinue("A newer preview of this collection took this one's place.") from None

    def abandon_all(self) -> None:
        self._wanted.clear()
