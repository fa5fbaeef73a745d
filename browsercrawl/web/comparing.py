"""A page's text beside that of an earlier capture."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from starlette.responses import Response

from ..ledger.selection import Filter
from ..model.errors import UsageError
from ..report.catalogue import REPORTS
from ..report.diff import Comparison, compare, marked_words, versions_of
from .dashboard import OpenCollection

LINES_OF_CONTEXT = 2
ROWS_PER_PAGE = 500

Pieces = list[tuple[str, bool]]  # each with whether the other side lacks it


class Pair(NamedTuple):
    """A row of the two sides."""

    before: Pieces
    after: Pieces
    is_same: bool = False
    folded: int = 0  # how many equal lines it stands for


def side_by_side(here: OpenCollection) -> Response:
    if not (url := REPORTS["diff"].checked(here.opened, Filter(url=here.ask.text("url"))).url):
        raise UsageError("Say which page to compare.")
    found, window = compare(here.opened, url, here.ask.number("since")), here.ask.window(ROWS_PER_PAGE)
    pairs = _pairs(found, whole=bool(here.ask.text("whole")))
    return here.render(
        "diff.html",
        url=url,
        found=found,
        earlier=versions_of(here.opened, url)[1:],
        rows=list(islice(pairs, window.offset, window.offset + ROWS_PER_PAGE + 1)),
        window=window,
    )


def _pairs(found: Comparison, *, whole: bool) -> Iterator[Pair]:
    for is_same, before, after in found.stretches():
        old, new = found.before[before.start : before.stop], found.after[after.start : after.stop]
        if not is_same:
            yield Pair(*marked_words("\n".join(old), "\n".join(new)))
            continue
        same = [Pair([(line, False)], [(line, False)], is_same=True) for line in old]
        if not whole and (hidden := len(same) - 2 * LINES_OF_CONTEXT) > 1:
            same[LINES_OF_CONTEXT:-LINES_OF_CONTEXT] = [Pair([], [], is_same=True, folded=hidden)]
        yield from same
