"""Recognising the placeholder that a parking service or a domain dealer serves in place of a site."""

import re

from ...model.http import Body, Response
from ...model.urls import domain_of, host_of
from ..decoding import decoded

_LARGEST = 100_000
_DEALERS = ("afternic.com", "dan.com", "hugedomains.com", "sedo.com", "sedoparking.com")
# Only markup counts, never prose, so that an article about parking is rendered like any other.
_MARKUP = re.compile(
    rb"<html[^<>]{0,500}\sdata-adblockkey\s*="
    rb"|<script>\s*window\.park\s*="
    rb"|<script>\s*window\.onload\s*=\s*function\s*\(\)\s*\{\s*window\.location\.href\s*=\s*\"/lander\b"
    rb"|<(?:script|i?frame)\s[^<>]{0,500}?src\s*=\s*[\"']?(?:https?:)?//(?:[\w-]+\.){0,3}"
    rb"(?:sedoparking\.com/|parkingcrew\.net/|wsimg\.com/parking-lander/|google\.com/adsense/domains/caf\.js)",
    re.IGNORECASE,
)


def is_parked(seed_url: str, url: str, response: Response, body: Body) -> bool:
    """Whether the page at `url`, where a seed has led, stands in for a site that does not exist."""
    domain = domain_of(host_of(url))
    if domain in _DEALERS:
        return domain != domain_of(host_of(seed_url))
    return body.size <= _LARGEST and bool(_MARKUP.search(decoded(response, body, _LARGEST).data))
