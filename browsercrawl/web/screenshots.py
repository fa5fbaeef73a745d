"""The screenshots that a crawl took."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from ..archive.screenshots import read_screenshot
from ..ledger.queries import dashboard
from ..ledger.selection import Filter
from .dashboard import OpenCollection

PICTURES_PER_PAGE = 24


def gallery(here: OpenCollection) -> Response:
    opened, window = here.opened, here.ask.window(PICTURES_PER_PAGE)
    where = Filter(text=here.ask.text("text") or None)
    rows = dashboard.screenshots(opened.ledger, opened.crawl.id, where, window)
    return here.render("screenshots.html", rows=rows, window=window, text=where.text)


def picture(here: OpenCollection) -> Response:
    location = dashboard.screenshot_location(here.opened.ledger, here.ask.number("capture") or 0)
    if not location:
        raise HTTPException(404, "There is no such screenshot.")
    content = read_screenshot(here.collection.folder / location[0], location[1])
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})
