"""Previews that give way. A large crawl's takes many seconds, and the next keystroke makes it worthless."""

import sqlite3
import threading
from pathlib import Path

from ..model.errors import CannotContinue
from ..profile.profile import Profile
from ..report.preview import Preview, preview
from ..report.view import View

_STEPS_BETWEEN_CHECKS = 20_000  # of SQLite's


class Previews:
    def __init__(self) -> None:
        self._one_at_a_time = threading.Lock()  # each takes much memory
        self._wanted: dict[Path, View] = {}

    def make(self, view: View, profile: Profile) -> Preview:
        def is_unwanted() -> bool:
            return self._wanted.get(view.collection) is not view

        self._wanted[view.collection] = view
        view.ledger.conn.set_progress_handler(is_unwanted, _STEPS_BETWEEN_CHECKS)
        try:
            with self._one_at_a_time:
                return preview(view, profile)
        except sqlite3.OperationalError:
            if is_unwanted():
                raise CannotContinue("A newer preview of this collection took this one's place.") from None
            raise
        finally:
            view.ledger.conn.set_progress_handler(None, 0)

    def abandon_all(self) -> None:
        self._wanted.clear()
