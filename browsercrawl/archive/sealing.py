"""Turning a WARC file that was being written into a finished one."""

import errno
import fcntl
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
            sync_file(file.fileno())
        unsealed.rename(path)
    sync_folder(path.parent)


def sync_file(descriptor: int) -> None:
    """Make what was written survive a power cut. On macOS, fsync leaves it in the drive's cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENOTTY, errno.EINVAL):  # as on network shares
                raise
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync_file(descriptor)
    finally:
        os.close(descriptor)
