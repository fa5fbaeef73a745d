"""Trying a machine's Chromiums in turn, and saying what to do when none starts."""

import logging
from collections import deque
from pathlib import Path

from ...model.errors import CannotContinue
from .chromium import INSTALL_COMMAND, installed_chromiums
from .confinement import is_root
from .sandbox import is_sandbox_failure, sandbox_remedy

log = logging.getLogger(__name__)


class ChromiumChoice:
    """Start `executable` with `sandbox`, and say whether it `started` or `failed`. After a failure, start again."""

    def __init__(self, executable: str | None, *, sandbox: bool = True, windowed: bool = False) -> None:
        self.sandbox = sandbox
        self._untried = deque(installed_chromiums(executable, windowed=windowed))
        self._failures: dict[Path, str] = {}

    @property
    def executable(self) -> Path:
        return self._untried[0]

    def started(self) -> None:
        """From now on there is no other, because a crawl has one user agent."""
        self._untried = deque([self.executable])
        self._failures.clear()

    def failed(self, message: str) -> None:
        """Raises CannotContinue when nothing is left to try."""
        is_first_failure = self.executable not in self._failures
        self._failures[self.executable] = message
        if is_first_failure and not is_sandbox_failure(message):  # on a busy machine, it may have been chance
            return
        self._untried.popleft()
        if self._untried:
            return
        failures, self._failures = self._failures, {}
        without_sandbox = [path for path, said in failures.items() if self.sandbox and is_sandbox_failure(said)]
        self._untried.extend(without_sandbox or failures)
        if not without_sandbox:
            raise CannotContinue("\n".join(_why_not(path, said) for path, said in failures.items()))
        if not is_root():
            raise CannotContinue(sandbox_remedy(without_sandbox[0]))
        log.warning("This system does not allow Chromium's sandbox. It runs without, as an unprivileged user.")
        self.sandbox = False


def _why_not(executable: Path, message: str) -> str:
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    complaints = [line.partition("[err]")[2].strip() for line in lines if "[err]" in line]
    cause = (complaints or lines or ["no answer"])[0]
    remedy = f". Install its libraries: `{INSTALL_COMMAND}`" if "shared libraries" in message else ""
    return f"Chromium ({executable}) did not start: {cause}{remedy}"
