"""Previews that give way. A large crawl's takes many seconds, and the next keystroke makes it worthless."""

import threading
from pathlib import Path

from ..ledger.database import Abandoned, abandoning
from ..model.errors import CannotContinue
from ..profile.profile import Profile
from ..report.preview import Preview, preview
from ..report.view import View


class Previews:
    def __init__(self) -> None:
        self._one_at_a_time = threading.Lock()  # each takes much memory
        self._wanted: dict[Path, View] = {}

    def make(self, view: View, profile: Profile) -> Preview:
        def is_unwanted() -> bool:
            return self._wanted.get(view.collection) is not view

        self._wanted[view.collection] = view
        try:
            with self._one_at_a_time, abandoning(view.ledger, when=is_unwanted):
                return preview(view, profile)
        except Abandoned:
            raise CannotContinue("A newer preview of this collection took this one's place.") from None

    def abandon_all(self) -> None:
        self._wanted.clear()
