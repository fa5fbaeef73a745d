"""The URL tree. A branch opens in place, or as a page of its own without script."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from starlette.responses import Response

from ..ledger.queries import dashboard
from ..ledger.queries.branches import BEYOND
from ..ledger.selection import Filter
from ..model.urls import origin_of
from ..report import tree
from ..report.catalogue import REPORTS
from ..report.open_crawl import OpenCrawl
from ..report.tree import Node
from .dashboard import OpenCollection
from .proposals import for_node

NODES_AT_ONCE = 100
SITES_FIRST = 10
NODES_OF_OPEN_SITE = 30


def branch(here: OpenCollection) -> Response:
    opened, under, after = here.opened, here.ask.text("under"), here.ask.text("after")
    seed = REPORTS["tree"].checked(opened, Filter(seed=here.ask.text("seed"))).seed
    own = [] if under else _seed_sites(opened, seed)
    nodes = (node for node in _inside(opened, under, seed, after) if node not in own)
    unfolded = {site.path: _some(opened, site.path, seed) for site in own[:1] if site.branch and not after}
    return here.render(
        "nodes.html" if here.ask.text("part") else "tree.html",
        under=under,
        seed=seed,
        own=[] if after else own,
        unfolded=unfolded,
        unfolded_most=NODES_OF_OPEN_SITE,
        nodes=list(islice(nodes, NODES_AT_ONCE + 1)),
        most=NODES_AT_ONCE,
        propose=partial(for_node, here.collection.profile),
    )


def _some(opened: OpenCrawl, under: str, seed: str | None) -> list[Node]:
    return list(islice(_inside(opened, under, seed), NODES_OF_OPEN_SITE + 1))


def _inside(opened: OpenCrawl, under: str, seed: str | None, after: str = "") -> Iterator[Node]:
    if not after and (itself := tree.own_url(opened, under, seed=seed)):
        yield itself
    yield from tree.children(opened, under, seed=seed, after=after)


def _seed_sites(opened: OpenCrawl, seed: str | None) -> list[Node]:
    """They come first, or the alphabet would bury them among the sites that they merely link to."""
    urls = [seed] if seed else dashboard.seed_urls(opened.ledger, opened.crawl.id, SITES_FIRST)
    landings = [landing for url in urls for landing in dashboard.last_hops(opened.ledger, opened.crawl.id, url)]
    sites = []
    for origin in dict.fromkeys(map(origin_of, [*landings, *urls])):  # a seed may have moved, or answer only by http
        just_before = f"{origin}.{BEYOND}"  # a full stop precedes a slash
        node = next(tree.children(opened, seed=seed, after=just_before), None)
        if node and node.path == f"{origin}/":
            sites.append(node)
    return sites
