"""Which process holds a collection, so that another can ask it to stop."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

_NOTE_NAME = ".holder"


@contextmanager
def noted(collection: Path) -> Iterator[None]:
    """For as long as this process has the collection's lock."""
    note = collection / _NOTE_NAME
    with suppress(OSError):  # a full disk must not keep a crawl from being discarded
        note.write_text(f"{os.getpid()} {socket.gethostname()}")
    try:
        yield
    finally:
        note.unlink(missing_ok=True)


def holder_of(collection: Path) -> psutil.Process | None:
    """None unless it is ours to see. A killed run leaves its note, and its id may have gone to another process."""
    with suppress(OSError, ValueError, psutil.Error):
        number, _, machine = (collection / _NOTE_NAME).read_text().partition(" ")
        process = psutil.Process(int(number))
        folders = {Path(file.path).parent for file in process.open_files() if file.path.endswith(".lock")}
        if machine == socket.gethostname() and collection.resolve() in folders:
            return process
    return None
