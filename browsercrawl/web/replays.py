"""pywb for each archive that a replay link was followed into. It has a port, and so an origin, of its own."""

import threading
from contextlib import ExitStack
from pathlib import Path

from ..harvest.locating import is_in_registry
from ..harvest.sections import gathered
from ..replay.server import Replay, serving


class Replays:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._running: dict[Path, Replay] = {}

    def address(self, folder: Path) -> str:
        with self._lock:
            if folder not in self._running or self._running[folder].process.poll() is not None:
                served = self._stack.enter_context(gathered(folder)) if is_in_registry(folder) else folder
                self._running[folder] = self._stack.enter_context(serving(served))
            return self._running[folder].url

    def close(self) -> None:
        self._stack.close()
