"""Where a link to replay leads."""

from datetime import datetime
from operator import itemgetter

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from ..crawl.store.warc_files import folder_of
from ..ledger.selection import Filter, Window
from ..model.judgement import Kind, Outcome
from ..report.catalogue import REPORTS
from .dashboard import ROWS_PER_PAGE, OpenCollection


def follow(here: OpenCollection) -> Response:
    """Sends the browser to pywb, which is started for the first link that is followed. By default, to a seed."""
    opened, url = here.opened, here.ask.text("url")
    where = Filter(url=url) if url else Filter(kind=Kind.PAGE, outcome=Outcome.CAPTURED)
    rows = [row for row in REPORTS["urls"].rows(opened, where, Window(limit=ROWS_PER_PAGE)) if row["captured_at"]]
    if not rows:
        raise HTTPException(404, f"Crawl {opened.crawl.id} did not capture {url or 'any page'}.")
    row = min(rows, key=itemgetter("depth"))
    target = f"{datetime.fromisoformat(row['captured_at']):%Y%m%d%H%M%S}/{row['url']}"
    return RedirectResponse(
        here.ask.dashboard.replays.address(opened.collection / folder_of(opened.crawl)) + target, 303
    )
