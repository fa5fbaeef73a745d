"""What shows that the archive is good: screenshots, verification results, and replay."""

from datetime import datetime
from itertools import chain, islice
from operator import itemgetter

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from ..archive.screenshots import read_screenshot
from ..crawl.store.warc_files import folder_of
from ..ledger import checks, usage
from ..ledger.checks import Result
from ..ledger.queries import dashboard
from ..ledger.selection import Filter, Window
from ..model.judgement import Kind, Outcome
from ..report.catalogue import REPORTS
from ..report.filters import one_of
from .dashboard import ROWS_PER_PAGE, Opened

PICTURES_PER_PAGE = 24


def gallery(here: Opened) -> Response:
    view, window = here.view, here.ask.window(PICTURES_PER_PAGE)
    where = Filter(text=here.ask.text("text") or None)
    rows = dashboard.screenshots(view.ledger, view.crawl.id, where, window)
    return here.render("screenshots.html", rows=rows, window=window, text=where.text)


def picture(here: Opened) -> Response:
    place = dashboard.screenshot_place(here.view.ledger, here.ask.number("capture") or 0)
    if not place:
        raise HTTPException(404, "There is no such screenshot.")
    content = read_screenshot(here.collection.folder / place[0], place[1])
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


def verification(here: Opened) -> Response:
    ledger, number, window = here.view.ledger, here.view.crawl.id, here.ask.window()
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


def replay(here: Opened) -> Response:
    """Sends the browser to pywb, which is started for the first link that is followed. By default, to a seed."""
    view, url = here.view, here.ask.text("url")
    where = Filter(url=url) if url else Filter(kind=Kind.PAGE, outcome=Outcome.CAPTURED)
    rows = [row for row in REPORTS["urls"].rows(view, where, Window(limit=ROWS_PER_PAGE)) if row["captured_at"]]
    if not rows:
        raise HTTPException(404, f"Crawl {view.crawl.id} did not capture {url or 'any page'}.")
    row = min(rows, key=itemgetter("depth"))
    target = f"{datetime.fromisoformat(row['captured_at']):%Y%m%d%H%M%S}/{row['url']}"
    return RedirectResponse(here.ask.dashboard.replays.address(view.collection / folder_of(view.crawl)) + target, 303)
