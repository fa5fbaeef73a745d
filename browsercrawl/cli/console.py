"""Messages for people. They go to standard error, which leaves standard output to data."""

import io
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from ..model.text import harmless, printable

if TYPE_CHECKING:
    from ..profile.profile import Profile

SECONDS_TO_FIRST_LINE = 2
SECONDS_BETWEEN_LINES = 10


class _Terminal(io.StringIO):
    def write(self, text: str) -> int:
        return sys.stdout.write(harmless(text))


def data_output() -> TextIO:
    """Standard output, for text from sites. A terminal would take their escape characters for commands."""
    return _Terminal() if sys.stdout.isatty() else sys.stdout


class ProgressLines:
    """Says a line now and then, where there is no live display."""

    def __init__(self) -> None:
        self._due = time.monotonic() + SECONDS_TO_FIRST_LINE

    def offer(self, line: str) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + SECONDS_BETWEEN_LINES
            say(line)


def say(message: str, colour: str | None = None) -> None:
    typer.secho("\n".join(map(printable, message.split("\n"))), err=True, fg=colour)


def warn(message: str) -> None:
    say(f"Warning: {message}", "yellow")


def complain(message: str) -> None:
    say(f"Error: {message}", "red")


def load_and_warn(source: str | Path) -> "Profile":
    from ..profile.load import load_profile  # slow to import, and many commands never need it

    profile = load_profile(source)
    for warning in profile.warnings:
        warn(warning)
    return profile
