"""Recognising a bot challenge that was sent in place of the page."""

import re

from ...model.filetypes import HTML_TYPES
from ...model.http import Body, Response, header
from ..decoding import decoded

MAX_CHALLENGE_SIZE = 64_000  # how much of a page is searched
MAX_CHALLENGE_TEXT = 3000  # a page with more to read is a real one, whatever it mentions

_BY_HEADER = (
    ("Cloudflare", "cf-mitigated", ("challenge",)),
    ("AWS WAF", "x-amzn-waf-action", ("challenge", "captcha")),
    ("Vercel", "x-vercel-mitigated", ("challenge",)),
    ("SiteGround", "sg-captcha", ("challenge",)),
)
# Each entry's marks must all be there. These also appear on sites that let us in, so they count only in a refusal.
_IN_REFUSAL = (
    ("Cloudflare", (b"/cdn-cgi/challenge-platform/", b"/orchestrate/")),
    ("Cloudflare", (b"<title>just a moment...",)),
    ("Cloudflare", (b"<title>attention required! | cloudflare",)),
    ("Cloudflare", (b"cf-browser-verification",)),
    ("Akamai", (b"<title>access denied", b"edgesuite")),
    ("Akamai", (b"<title>access denied", b"reference&#32;&#35;")),
    ("DataDome", (b"captcha-delivery.com",)),
    ("AWS WAF", (b"awswaf.com", b"gokuprops")),
    ("HUMAN", (b"px-captcha",)),
    ("Imperva", (b"_incapsula_resource", b"incident")),
    ("Kasada", (b"kpsdk", b"/ips.js")),
    ("DDoS-Guard", (b"<title>ddos-guard",)),
    ("Google", (b"unusual traffic", b'id="captcha-form"')),
)
_AT_ANY_STATUS = (
    ("Cloudflare", (b"window._cf_chl_opt",)),
    ("Anubis", (b'<script id="anubis_challenge"',)),
    ("Anubis", (b'src="/.within.website/x/cmd/anubis/static/js/main.mjs',)),
    ("Akamai", (b'<div id="sec-if-cpt-container"',)),
    ("Akamai", (b"bm-verify", b"/_sec/verify")),
    ("AWS WAF", (b"window.gokuprops", b'<div id="challenge-container"')),
    ("Imperva", (b"_incapsula_resource", b"incapsula incident id")),
    ("Imperva", (b"<title>pardon our interruption",)),
    ("Sucuri", (b"sucuri_cloudproxy_js", b"<title>you are being redirected")),
    ("Fastly", (b"<title>client challenge", b"/_fs-ch-")),
    ("F5", (b"<title>request rejected", b"your support id is")),
    ("Radware", (b"<title>radware", b"perfdrive.com")),
)
_REFUSALS = (202, 401, 403, 405, 429, 503)
_SAMPLES = re.compile(rb"<(pre|code|textarea)\b.*?(?:</\1|$)", re.DOTALL)
_MARKUP = re.compile(rb"<(script|style|svg)\b.*?(?:</\1>|$)|<[^>]*>?|\s+", re.DOTALL)


def challenge_in(response: Response, body: Body) -> str | None:
    """The name of the service whose challenge this is, or None."""
    for name, field, values in _BY_HEADER:
        if header(response.headers, field).strip().lower() in values:
            return name
    refused = response.status in _REFUSALS
    if not refused and response.media_type not in HTML_TYPES:
        return None
    page = decoded(response, body, MAX_CHALLENGE_SIZE).data.lower()
    for name, marks in _AT_ANY_STATUS + _IN_REFUSAL if refused else _AT_ANY_STATUS:
        if all(mark in page for mark in marks):
            live = _SAMPLES.sub(b"", page)
            if all(mark in live for mark in marks) and len(_MARKUP.sub(b"", page)) < MAX_CHALLENGE_TEXT:
                return name
    return None
