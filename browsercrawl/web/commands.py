"""Commands that the dashboard runs, each as a process that outlives it."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from ..crawl.store.collection import in_use
from ..crawl.store.holder import holder_of
from ..model.errors import CannotContinue

_COULD_NOT = (1, 2)  # exit codes
_MESSAGE_BYTES = 4000


class Command:
    def __init__(self, doing: str, arguments: list[str], crawl: int | None, captured_before: int | None) -> None:
        self.doing = doing
        self.arguments = arguments
        self.crawl = crawl  # None for a new one, or for the collection as a whole
        self.captured_before = captured_before  # given if the command is meant to capture more
        self.started = time.time()
        self._said = tempfile.TemporaryFile()  # noqa: SIM115 (a pipe would break when the dashboard ends)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "browsercrawl", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._said,
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def complaint(self) -> str | None:
        if self.process.poll() not in _COULD_NOT:
            return None
        size = os.fstat(self._said.fileno()).st_size
        said = os.pread(self._said.fileno(), _MESSAGE_BYTES, max(size - _MESSAGE_BYTES, 0)).decode(errors="replace")
        return said.rpartition("Error: ")[2].strip()


class Commands:
    """At most one for a collection."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # also keeps two threads from mistaking each other's probe for a run
        self._commands: dict[Path, Command] = {}
        self._stopping: dict[Path, psutil.Process] = {}

    def start(
        self,
        folder: Path,
        doing: str,
        arguments: list[str],
        *,
        crawl: int | None = None,
        captured_before: int | None = None,
    ) -> Command:
        with self._lock:
            if (running := self._commands.get(folder)) and running.alive and running.arguments == arguments:
                return running
            if self.activity(folder):
                raise CannotContinue("This collection is in use. Wait for that to end, or stop it first.")
            command = self._commands[folder] = Command(doing, arguments, crawl, captured_before)
        return command

    def stop(self, folder: Path) -> None:
        """As Ctrl-C would, whoever started it."""
        with self._lock, suppress(psutil.NoSuchProcess):
            if self.activity(folder) in (None, "stopping"):  # a second signal would cut the tidying short
                return
            command = self._commands.get(folder)
            process = psutil.Process(command.process.pid) if command and command.alive else holder_of(folder)
            if not process:
                raise CannotContinue("Another user or machine holds this collection. Stop it where it was started.")
            process.terminate()
            self._stopping[folder] = process

    def activity(self, folder: Path) -> str | None:
        """What is being done to the collection, in a word: `busy` if it was started elsewhere."""
        with self._lock:
            command = self._commands.get(folder)
            doing = command.doing if command and command.alive else "busy" if in_use(folder) else None
            if doing == "busy":
                self._commands.pop(folder, None)  # what came of it is out of date
            stopping = self._stopping.get(folder)
            return "stopping" if doing and stopping and stopping.is_running() and _lives(stopping) else doing

    def latest(self, folder: Path) -> Command | None:
        """Running or ended."""
        return self._commands.get(folder)

    def dismiss(self, folder: Path) -> None:
        with self._lock:
            if (command := self.latest(folder)) and not command.alive:
                del self._commands[folder]


def _lives(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
