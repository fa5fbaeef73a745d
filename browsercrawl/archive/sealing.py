"""Turning a WARC file that was being written into a finished one."""

import os
from pathlib import Path

from ..model.errors import CannotContinue


def open_name(path: Path) -> Path:
    return path.with_name(f"{path.name}.open")


def seal(path: Path, length: int) -> None:
    """Cut the open file to its committed length and give it its final name. Safe to repeat after a kill.

    A file of which nothing was committed is removed, as an empty file is no WARC.
    """
    unsealed = open_name(path)
    if path.exists():
        if unsealed.exists():
            raise CannotContinue(f"Both {path} and {unsealed.name} exist. Move away the one that does not belong.")
        if (size := path.stat().st_size) != length:
            raise CannotContinue(f"{path} has {size} bytes, but {length} were written. Restore it from a copy.")
    elif not length:
        unsealed.unlink(missing_ok=True)
        return
    elif not unsealed.exists():
        raise CannotContinue(f"{path} is missing. Put it back, or crawl into another folder.")
    else:
        with unsealed.open("r+b") as file:
            if (size := file.seek(0, os.SEEK_END)) < length:
                raise CannotContinue(f"{unsealed} has {size} bytes, but {length} were written. Restore it from a copy.")
            file.truncate(length)
            os.fsync(file.fileno())
        unsealed.rename(path)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
