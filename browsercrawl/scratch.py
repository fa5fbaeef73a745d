"""Temporary files and folders that do not outlast a kill for long: the next one made beside them removes them.

Each is locked while it is in use. The system drops a lock when its holder dies, which is how a leftover is known.
"""

import fcntl
import os
import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

PREFIX = ".browsercrawl-scratch-"


class Scratch:
    """As a context manager, it gives its path and is removed at the end, unless it was renamed."""

    def __init__(self, parent: Path | None = None, *, is_folder: bool = True) -> None:
        parent = parent or Path(tempfile.gettempdir())
        _remove_leftovers(parent)
        self._lock: int | None = None
        while self._lock is None:  # another process may take it for a leftover before it is locked
            self.path = parent / f"{PREFIX}{secrets.token_hex(4)}"
            if is_folder:
                self.path.mkdir(mode=0o700)
            else:
                self.path.touch(exist_ok=False)
            self._lock = _locked(self.path)

    def remove(self) -> None:
        if self._lock is not None:
            _remove(self.path)
            os.close(self._lock)
            self._lock = None

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()


def _remove_leftovers(parent: Path) -> None:
    for path in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):  # another user's
            if (lock := _locked(path)) is not None:
                _remove(path)
                os.close(lock)


def _locked(path: Path) -> int | None:
    """A descriptor that holds the lock, or None if the path is in use or gone."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except FileNotFoundError:
        return None
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(descriptor).st_nlink:
            return descriptor
    os.close(descriptor)
    return None


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()
