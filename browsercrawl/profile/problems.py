"""Gathers everything that is wrong with a profile, so that one run reports it all."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from ..model.errors import UsageError
from ..model.text import printable

MOST_LISTED = 50
_LONGEST_MESSAGE = 600


class TooManyProblems(UsageError):
    """Ends the reading. It lists what was found so far."""


class Problems:
    def __init__(self) -> None:
        self._errors: list[tuple[str, int, str]] = []
        self._warnings: list[str] = []
        self._unlisted_warnings = 0

    def __bool__(self) -> bool:
        return bool(self._errors)

    def error(self, path: Path, line: int, key: str, message: str) -> None:
        self._errors.append((str(path), line, _sentence(path, line, key, message)))
        if len(self._errors) == MOST_LISTED:
            raise TooManyProblems(f"{self._listing()}\nStopped after {MOST_LISTED} problems; there may be more.")

    def warn(self, path: Path, line: int, key: str, message: str) -> None:
        if len(self._warnings) < MOST_LISTED:
            self._warnings.append(_sentence(path, line, key, message))
        else:
            self._unlisted_warnings += 1

    def warnings(self) -> tuple[str, ...]:
        more = [f"{self._unlisted_warnings:,} more warnings are not shown."] if self._unlisted_warnings else []
        return (*self._warnings, *more)

    def raise_if_any(self) -> None:
        if self._errors:
            raise UsageError(self._listing())

    def _listing(self) -> str:
        return "\n".join(text for _, _, text in sorted(set(self._errors)))


def closest(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    return next(iter(difflib.get_close_matches(word[:100].lower(), list(choices), 1, cutoff)), None)


def _sentence(path: Path, line: int, key: str, message: str) -> str:
    text = f"{key}: {message}" if key else message
    if len(text) > _LONGEST_MESSAGE:  # the fix comes last, so the cut is made in the quoted value
        text = f"{text[: _LONGEST_MESSAGE // 2]} … {text[-_LONGEST_MESSAGE // 2 :]}"
    return printable(f"{path}:{line}: {text}{'' if text.endswith(('.', '?')) else '.'}")
