"""Their addresses, below a collection's."""

from collections.abc import Callable

from starlette.responses import Response

from ..dashboard import OpenCollection
from . import about, recording, review, takedowns, transfers

PAGES: dict[str, Callable[[OpenCollection], Response]] = {
    "GET /about": about.show,
    "POST /about": about.save,
    "GET /review": review.show,
    "POST /review": review.save,
    "GET /recording": recording.show,
    "POST /record": recording.start,
    "POST /close-gap": recording.close_gap,
    "GET /withheld": takedowns.listing,
    "POST /withhold": takedowns.withhold,
    "POST /lift": takedowns.lift,
    "GET /erase": takedowns.confirm_erasure,
    "POST /erase": takedowns.erase,
    "GET /import": transfers.imported,
    "POST /import": transfers.import_files,
    "GET /publish": transfers.exported,
    "POST /publish": transfers.publish,
    "POST /bag": transfers.bag,
}
