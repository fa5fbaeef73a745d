"""What the archive lacks, a row for each reason, with what to do about it."""

from collections.abc import Iterator

from ..ledger import gaps
from ..ledger.selection import EVERYTHING, Filter, Row
from ..model.reasons import Code, Reason
from .view import View

COLUMNS = ("reason", "count", "own_content", "example", "detail", "fix")


def gap_rows(view: View, where: Filter = EVERYTHING) -> Iterator[Row]:
    """Those in the seeds' own content first. `detail` is the reason in words, as it applies to the example."""
    for tally in gaps.by_reason(view.ledger, view.crawl.id, where):
        code = Code(tally.reason)
        detail = str(Reason(code, tally.detail))
        yield dict(zip(COLUMNS, (code.value, tally.urls, tally.own, tally.example, detail, code.fix), strict=True))
