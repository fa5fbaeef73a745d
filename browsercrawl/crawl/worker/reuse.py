"""When one capture may answer another request of the same crawl."""

import hashlib
import re
import time

from ...ledger.captures import HeldCapture
from ...model.http import Headers, Request, Response, header, joined_header
from ...model.judgement import Kind
from ..protocol import Reuse

SHORTEST_REUSE = 3600  # seconds. Most sites say nothing of caching, or forbid it for scripts that never change
_PICTURES_AND_SOUNDS = ("image/", "font/", "audio/", "video/")
_MAX_AGE = re.compile(r"max-age=(\d{1,10})", re.IGNORECASE)
_UNCACHEABLE = re.compile(r"no-store|no-cache|private|max-age=0\b", re.IGNORECASE)
_SAME_PAGE_ONLY = "!"  # before the variant of an answer that no cache would keep
_UNTIL = "\n"  # between a variant and the time when it is stale; no header holds one
_ALIKE_IN_A_CRAWL = {"", "accept-encoding", "accept-language", "user-agent"}


def is_asset(media_type: str) -> bool:
    """Whether this is a type that seldom changes from one request to the next, whatever its headers claim."""
    return media_type.startswith(_PICTURES_AND_SOUNDS) or media_type.endswith(("script", "/css"))


def variant_of(request: Request, response: Response) -> str | None:
    """Names the requests that this response would also answer, or None if it should be asked for again."""
    is_cacheable = _is_cacheable(request, response)
    if not is_cacheable and not (request.method in ("GET", "POST") and 200 <= response.status < 300):
        return None
    # Many servers answer an Origin with CORS headers and forget to say that they vary by it.
    varied = {name.strip().lower() for name in joined_header(response.headers, "vary").split(",")}
    varied |= {"origin", "authorization"} if is_cacheable else {"origin", "authorization", "accept", "referer"}
    if "*" in varied:
        return None
    variant = _variant(sorted(varied - _ALIKE_IN_A_CRAWL), request.headers)
    if not is_cacheable:
        return _SAME_PAGE_ONLY + variant
    if response.media_type.startswith(_PICTURES_AND_SOUNDS):  # an old one hides nothing else from a page
        return variant
    max_age = _MAX_AGE.search(joined_header(response.headers, "cache-control"))
    seconds = max(SHORTEST_REUSE, int(max_age[1])) if max_age else SHORTEST_REUSE
    return f"{variant}{_UNTIL}{int(time.time()) + seconds}"


def is_shareable(request: Request, response: Response) -> bool:
    """Whether other pages' requests may be answered with it."""
    return _is_cacheable(request, response) and variant_of(request, response) is not None


def answers(whole: HeldCapture, request: Request, reuse: Reuse) -> bool:
    if reuse == Reuse.ANY:
        return True
    if reuse == Reuse.DOCUMENT:
        # A redirect may be a step in setting a cookie, and lead elsewhere the next time.
        if 300 <= whole.status < 400:
            return False
        if whole.kind in (Kind.PAGE, Kind.FILE):
            return True
    variant, _, until = (whole.variant or "").partition(_UNTIL)
    is_stale = variant.startswith(_SAME_PAGE_ONLY) or (until and int(until) < time.time())
    if not variant or (is_stale and reuse != Reuse.SAME_PAGE):
        return False
    return variant.removeprefix(_SAME_PAGE_ONLY) == _variant(variant.split(",")[1:], request.headers)


def _is_cacheable(request: Request, response: Response) -> bool:
    if request.method != "GET" or response.status not in (200, 301, 308, 404, 410):
        return False
    caching = joined_header(response.headers, "cache-control")
    volatile = _UNCACHEABLE.search(caching) or header(response.headers, "set-cookie")
    return not volatile or is_asset(response.media_type)


def _variant(names: list[str], headers: Headers) -> str:
    """The values are hashed, since they may be secrets."""
    digest = hashlib.sha256(repr([header(headers, name) for name in names]).encode()).hexdigest()[:16]
    return ",".join([digest, *names])
