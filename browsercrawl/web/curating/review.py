"""Going through a crawl's pages, the most doubtful first, each as it was live beside its replay."""

from collections import Counter
from itertools import islice

from starlette.responses import Response

from ...ledger import checks, reviews, usage
from ...ledger.queries import dashboard
from ...ledger.reviews import WHOLE_CRAWL, Verdict
from ...model.errors import UsageError
from ...report.filters import one_of
from ..dashboard import OpenCollection
from .changing import noting

PAGES_LISTED = 12
FINDINGS_SHOWN = 5
LONGEST_NOTE = 10_000


def show(here: OpenCollection) -> Response:
    """`at` is a position in the order. Without it, the review opens at the first page that has no verdict."""
    ledger, number = here.opened.ledger, here.opened.crawl.id
    verdicts = reviews.verdicts(ledger, number)
    at = here.ask.number("at")
    if at is None:
        ordered = enumerate(checks.doubted_pages(ledger, number))
        at = next((position for position, page in ordered if page["url_id"] not in verdicts), 0)
    start = at - at % PAGES_LISTED
    listed = list(islice(checks.doubted_pages(ledger, number), start, start + PAGES_LISTED + 1))
    page = listed[at - start] if at - start < len(listed) else None
    if page:
        page |= reviews.as_captured(ledger, page["seed_id"], page["url_id"])
        page["review"] = reviews.get(ledger, number, page["url_id"])
        page["findings"] = list(checks.findings(ledger, number, page=page["page"]))[::-1][:FINDINGS_SHOWN]
    return here.render(
        "curating/review.html",
        at=at,
        start=start,
        page=page,
        listed=listed[:PAGES_LISTED],
        has_next=at - start + 1 < len(listed),
        verdicts=verdicts,
        counts=Counter(verdicts.values()),
        total=usage.get(ledger, number, usage.CRAWL).pages,
        whole=reviews.get(ledger, number, WHOLE_CRAWL),
        is_verified=dashboard.verification(ledger, number) is not None,
    )


def save(here: OpenCollection) -> Response:
    """The page is named by its URL's id, since verifying or patching may have changed the order meanwhile."""
    ask, number = here.ask, here.opened.crawl.id
    url_id, at, chosen = ask.number("page") or WHOLE_CRAWL, ask.number("at") or 0, ask.text("verdict")
    if len(note := ask.text("note").replace("\r", "")) > LONGEST_NOTE:
        raise UsageError(f"A note may have at most {LONGEST_NOTE:,} characters. Go back and shorten it.")
    with noting(here) as ledger:
        if chosen:
            verdict = None if chosen == "none" else Verdict(one_of(chosen, Verdict, "verdict"))
        else:
            verdict = (reviews.get(ledger, number, url_id) or {}).get("verdict")
        reviews.save(ledger, number, url_id, verdict, note)
    if (then := ask.number("go")) is None:
        then = at + (url_id != WHOLE_CRAWL and chosen in tuple(Verdict))
    return here.go("review", crawl=number, at=then)
