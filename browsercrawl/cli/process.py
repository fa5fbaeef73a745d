"""Setting the command's process up to run unattended."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

WANTED_OPEN_FILES = (65_536, 10_240)  # the second is the most that older macOS grants
OBJECTS_BETWEEN_COLLECTIONS = 20_000  # at the default, the tasks of open requests are scanned again and again


class _ErrorOutput(io.FileIO):
    """Messages that cannot be delivered, as to a closed pipe or terminal, are dropped."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            if written := super().write(data):
                return written
        return len(data)


def prepare_process() -> None:
    _prepare_streams()
    _raise_open_files_limit()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or every object is scanned several times on the way out
    # A shell starts background jobs with Ctrl-C ignored, and service managers stop them with SIGTERM.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))


def outlast_terminal() -> None:
    """For commands that crawl. Servers and listings still end with their terminal."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


def _prepare_streams() -> None:
    # Left closed, a standard descriptor would go to the next file opened, and messages would be written into that.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    errors = io.BufferedWriter(_ErrorOutput(2, "w", closefd=False))
    sys.stderr = io.TextIOWrapper(errors, encoding="utf-8", errors="replace", line_buffering=True)


def _raise_open_files_limit() -> None:
    import resource  # Windows lacks it, and must get as far as saying so

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in WANTED_OPEN_FILES:
        limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with suppress(ValueError, OSError):
            if 0 <= soft < limit:
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            return
