"""Finding pages and documents by their words."""

from dataclasses import replace
from itertools import pairwise

from starlette.responses import Response

from ..harvest.locating import is_in_registry
from ..harvest.search import search
from ..report.search import Hit
from .dashboard import OpenCollection

HITS_PER_PAGE = 20


def results(here: OpenCollection) -> Response:
    query, window = here.ask.text("query"), here.ask.window(HITS_PER_PAGE)
    hits = search(here.opened.collection, query, limit=window.limit, offset=window.offset) if query else []
    if is_in_registry(here.opened.collection):  # there, a hit names its job, and is from the job's latest crawl
        hits = [replace(hit, crawl=here.last.id) for hit in hits if here.last]
    return here.render("search.html", query=query, hits=hits, window=window, pieces=_pieces)


def _pieces(hit: Hit) -> list[str]:
    """The snippet, cut so that every second piece is a match."""
    cuts = [0, *(cut for highlight in hit.highlights for cut in highlight), len(hit.snippet)]
    return [hit.snippet[start:end] for start, end in pairwise(cuts)]
