"""Fetching the files that guide a crawl: robots.txt and sitemaps."""

from ...extract.decoding import decoded
from ...extract.pool import Extractor
from ...extract.sitemaps import read_sitemap
from ...model.http import Body, header
from ...model.judgement import Kind, Link, Outcome, Via
from ...scope.robots import ALLOW_ALL, MAX_SIZE, Robots
from ..protocol import Miss, Missed, Result, Reuse
from ..store.recorder import is_trouble
from .download import Download
from .fetch import Fetcher, redirect_target

MOST_REDIRECTS = 5
ROBOTS_ERROR = "robots.txt answered HTTP"


async def read_robots_at(fetcher: Fetcher, url: str) -> Robots | Miss:
    """By RFC 9309. A Miss refuses everything on the origin."""
    try:
        download, body = await _fetch(fetcher, url, Kind.ROBOTS, Reuse.NONE)
    except Missed as missed:
        return missed.miss if missed.miss.network else ALLOW_ALL
    status = download.response.status
    if status >= 500:
        return Miss(Outcome.ROBOTS, f"{ROBOTS_ERROR} {status}, which allows nothing", passing=True)
    if not 200 <= status < 300:
        return ALLOW_ALL
    return Robots.parse(decoded(download.response, body, 2 * MAX_SIZE).data)


async def read_sitemap_at(fetcher: Fetcher, extractor: Extractor, result: Result) -> None:
    download, body = await _fetch(fetcher, fetcher.lease.url, Kind.SITEMAP, Reuse.CACHEABLE)
    response = download.response
    if is_trouble(response.status):
        if response.status == 429 or header(response.headers, "retry-after"):
            await fetcher.back_off(download)
        raise Missed(Miss(Outcome.FAILED, f"HTTP {response.status}", passing=True))
    result.truncated = download.truncated
    if response.status == 200:
        sitemap = await extractor.run(read_sitemap, download.request.url, response, body)
        result.links = [Link(url, Via.SITEMAP) for url in sitemap.urls]
        result.sitemaps, result.incomplete = sitemap.sitemaps, sitemap.problem


async def _fetch(fetcher: Fetcher, url: str, kind: Kind, reuse: Reuse) -> tuple[Download, Body]:
    for _ in range(MOST_REDIRECTS + 1):
        download = await fetcher.open(fetcher.request_for(url, None), kind, reuse, persistent=kind == Kind.ROBOTS)
        body = await download.receive()
        await download.keep()
        if not (target := redirect_target(url, download.response)):
            return download, body
        fetcher.check(target)
        url = target
    raise Missed(Miss(Outcome.FAILED, f"more than {MOST_REDIRECTS} redirects in a row"))
