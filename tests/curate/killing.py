"""Kills `erase` at seeded moments, each time on a fresh copy of a collection, and then runs it again.

`python -m tests.curate.killing COLLECTION PREFIX KILLS` leaves the copies beside the collection, as killed-N. A moment
is a line of the code that erases, so that the few lines between a commit and a rename are hit as often as any loop.
"""

import os
import random
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

from browsercrawl.curate.erasing import erase
from browsercrawl.ledger.takedowns import Target

TRACED = ("erasing.py", "erasure.py", "rewriting.py", "index.py")


def erase_traced(collection, target, on_line):
    def trace(frame, event, _):
        if event == "line":
            on_line((frame.f_code.co_filename, frame.f_lineno))
        return trace if frame.f_code.co_filename.endswith(TRACED) else None

    sys.settrace(trace)
    erase(collection, [target], "A complaint")
    sys.settrace(None)


def erase_until(collection, target, line, time):
    seen = Counter()

    def on_line(each):
        seen[each] += 1
        if each == line and seen[each] == time:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        erase_traced(collection, target, on_line)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def main(collection, prefix, kills):
    target, lines, chance = Target(prefix, prefix=True), Counter(), random.Random(25)
    erase_traced(shutil.copytree(collection, collection.with_name("whole")), target, lambda line: lines.update([line]))
    in_erasing = [line for line in sorted(lines) if line[0].endswith("erasing.py")]
    for number in range(kills):
        copy = shutil.copytree(collection, collection.with_name(f"killed-{number}"))
        line = chance.choice(in_erasing if number % 3 else sorted(lines))
        erase_until(copy, target, line, chance.randint(1, lines[line]))
        erase(copy, [target], "A complaint")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
