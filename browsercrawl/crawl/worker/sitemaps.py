"""Fetching the files that guide a crawl: robots.txt and sitemaps."""

from dataclasses import replace

from ...extract.files.sitemaps import read_sitemap
from ...extract.pool import ExtractionFailed, Extractor
from ...extract.sniff import Format, format_of
from ...model.filetypes import is_media_type
from ...model.http import Body, Response, header, is_trouble
from ...model.judgement import Kind, Link, Via
from ...model.reasons import Code, Omission, Reason
from ..protocol import Captured, Miss, Missed, Reuse
from .download import Download
from .fetch import Fetcher, redirect_target

MOST_GUIDE_REDIRECTS = 5  # as RFC 9309 asks for robots.txt


async def read_sitemap_at(fetcher: Fetcher, extractor: Extractor) -> Captured:
    download, body = await fetch_guide(fetcher, fetcher.lease.url, Kind.SITEMAP, Reuse.CACHEABLE)
    response = download.response
    if is_trouble(response.status):
        if response.status == 429 or header(response.headers, "retry-after"):
            await fetcher.sender.back_off(download.request.url, response)
        raise Missed(Miss.failed(Code.HTTP_ERROR, response.status, passing=True))
    if response.status != 200:
        return Captured(Kind.SITEMAP, download.truncated)
    sitemap = await extractor.run(read_sitemap, download.request.url, response, body)
    return Captured(
        Kind.SITEMAP,
        download.truncated,
        links=tuple(Link(url, Via.SITEMAP) for url in sitemap.urls),
        sitemaps=tuple(sitemap.sitemaps),
        omissions=(Omission(Reason(Code.PARTLY_READ, sitemap.problem)),) if sitemap.problem else (),
    )


async def read_seed_file(extractor: Extractor, url: str, response: Response, body: Body, file: Captured) -> Captured:
    """A seed that is a sitemap or a feed leads to its entries, wherever on its host they are."""
    if response.status != 200 or is_media_type(response.media_type):
        return file
    if format_of(url, response, body) in (Format.FEED, Format.JSON_FEED):
        return replace(file, lists_site=True)
    try:
        sitemap = await extractor.run(read_sitemap, url, response, body)
    except ExtractionFailed:
        return file
    if sitemap.is_prose or not (sitemap.urls or sitemap.sitemaps):
        return file
    omissions = (Omission(Reason(Code.PARTLY_READ, sitemap.problem)),) if sitemap.problem else ()
    links, sitemaps = tuple(map(Link, sitemap.urls)), tuple(sitemap.sitemaps)
    return replace(file, links=links, sitemaps=sitemaps, omissions=omissions, lists_site=True)


async def fetch_guide(fetcher: Fetcher, url: str, kind: Kind, reuse: Reuse) -> tuple[Download, Body]:
    for _ in range(MOST_GUIDE_REDIRECTS + 1):
        download = await fetcher.open(fetcher.request_for(url, None), kind, reuse, persistent=kind == Kind.ROBOTS)
        body = await download.receive()
        await download.keep()
        if not (target := redirect_target(url, download.response)):
            return download, body
        fetcher.check(target)
        url = target
    raise Missed(Miss.failed(Code.TOO_MANY_REDIRECTS, MOST_GUIDE_REDIRECTS))
