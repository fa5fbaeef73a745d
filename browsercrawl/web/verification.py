"""What verification found."""

from itertools import chain, islice

from starlette.responses import Response

from ..ledger import checks, usage
from ..ledger.checks import Result
from ..ledger.queries import dashboard
from ..report.filters import one_of
from .dashboard import ROWS_PER_PAGE, OpenCollection


def show(here: OpenCollection) -> Response:
    ledger, number, window = here.opened.ledger, here.opened.crawl.id, here.ask.window()
    result, counts = here.ask.text("result"), checks.counts(ledger, number)
    gravest_first = [each for each in reversed(Result) if each in counts]
    chosen = [one_of(result, Result, "result")] if result else gravest_first
    found = chain.from_iterable(checks.findings(ledger, number, results=[each]) for each in chosen)
    checked, _ = checks.count_checks(ledger, number)
    return here.render(
        "verification.html",
        verification=dashboard.verification(ledger, number),
        counts={each: counts[each] for each in gravest_first},
        checked=checked,
        pages=usage.get(ledger, number, usage.CRAWL).pages,
        result=result,
        rows=list(islice(found, window.offset, window.offset + ROWS_PER_PAGE + 1)),
        window=window,
    )
