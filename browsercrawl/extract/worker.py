"""The other end of an Extractor: a process that answers pickled jobs on its standard input and output."""

import ctypes
import gc
import logging
import os
import pickle
import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

PREFIX_SIZE = 8
_PR_SET_PDEATHSIG = 1


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(PREFIX_SIZE) + data


def serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            return
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library's print must not end up among the answers
    gc.set_threshold(20_000)  # at the default, importing the parsers and building a tree mostly collect in vain
    logging.disable()  # parsers complain about every sloppy file
    warnings.simplefilter("ignore")
    while size := int.from_bytes(sys.stdin.buffer.read(PREFIX_SIZE)):
        answers.write(_answer(sys.stdin.buffer.read(size)))
        answers.flush()


def _answer(job: bytes) -> bytes:
    try:
        function, args, deadline = pickle.loads(job)
        signal.alarm(int(deadline) + 5)  # ends a hung process even where it is not told of its parent's death
        return framed((function(*args), None))
    except Exception as error:
        error.add_note(f"In the extraction process:\n{traceback.format_exc()}")
        try:
            pickle.loads(pickle.dumps(error))
        except Exception:
            return framed((None, RuntimeError(traceback.format_exc())))
        return framed((None, error))
    finally:
        signal.alarm(0)


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Breaks off a part of a job with TimeoutError. For the main thread."""

    def give_up(*_: object) -> None:
        raise TimeoutError(f"it took more than {seconds:g} s")

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)  # again and again, in case a library swallows the error
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
