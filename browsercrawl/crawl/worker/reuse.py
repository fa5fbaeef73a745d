"""When one capture may answer another request of the same crawl."""

import hashlib
import re

from ...ledger.captures import Whole
from ...model.http import Headers, Request, Response, header
from ...model.judgement import Kind
from ..protocol import Reuse

_UNCACHEABLE = re.compile(r"no-store|no-cache|private|max-age=0\b", re.IGNORECASE)
_SAME_PAGE_ONLY = "!"  # before the variant of an answer that no cache would keep
_ALIKE_IN_A_CRAWL = {"", "accept-encoding", "accept-language", "user-agent"}


def is_asset(media_type: str) -> bool:
    """Whether this is a type that stays the same from one request to the next, whatever its headers claim."""
    return media_type.startswith(("image/", "font/", "audio/", "video/")) or media_type.endswith(("script", "/css"))


def variant_of(request: Request, response: Response) -> str | None:
    """Names the requests that this response would also answer, or None if it should be asked for again."""
    is_cacheable = _is_cacheable(request, response)
    if not is_cacheable and not (request.method in ("GET", "POST") and 200 <= response.status < 300):
        return None
    # Many servers answer an Origin with CORS headers and forget to say that they vary by it.
    varied = {name.strip().lower() for name in _joined(response.headers, "vary").split(",")}
    varied |= {"origin", "authorization"} if is_cacheable else {"origin", "authorization", "accept", "referer"}
    if "*" in varied:
        return None
    return ("" if is_cacheable else _SAME_PAGE_ONLY) + _variant(sorted(varied - _ALIKE_IN_A_CRAWL), request.headers)


def is_shareable(request: Request, response: Response) -> bool:
    """Whether other pages' requests may be answered with it."""
    return _is_cacheable(request, response) and variant_of(request, response) is not None


def answers(whole: Whole, request: Request, reuse: Reuse) -> bool:
    if reuse == Reuse.ANY:
        return True
    if reuse == Reuse.DOCUMENT:
        # A redirect may be a step in setting a cookie, and lead elsewhere the next time.
        if 300 <= whole.status < 400:
            return False
        if whole.kind in (Kind.PAGE, Kind.FILE):
            return True
    if not whole.variant or (whole.variant.startswith(_SAME_PAGE_ONLY) and reuse != Reuse.SAME_PAGE):
        return False
    return whole.variant.removeprefix(_SAME_PAGE_ONLY) == _variant(whole.variant.split(",")[1:], request.headers)


def _is_cacheable(request: Request, response: Response) -> bool:
    if request.method != "GET" or response.status not in (200, 301, 308, 404, 410):
        return False
    volatile = _UNCACHEABLE.search(_joined(response.headers, "cache-control")) or header(response.headers, "set-cookie")
    return not volatile or is_asset(response.media_type)


def _variant(names: list[str], headers: Headers) -> str:
    """The values are hashed, since they may be secrets."""
    digest = hashlib.sha256(repr([header(headers, name) for name in names]).encode()).hexdigest()[:16]
    return ",".join([digest, *names])


def _joined(headers: Headers, name: str) -> str:
    return ",".join(value for key, value in headers if key.lower() == name)
