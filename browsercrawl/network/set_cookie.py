"""Reading a Set-Cookie header by the rules of RFC 6265bis, so that Chromium accepts every cookie that results."""

import re
import time
from datetime import UTC, datetime

from ..model.page import Cookie
from ..model.urls import domain_of, host_of, is_address, path_of, schemeful_site_of
from .headers import is_trustworthy
from .route import bracketed
from .wire import CONTROL

MAX_COOKIE_BYTES = 4096
_MAX_ATTRIBUTE_BYTES = 1024
_MAX_SECONDS = 400 * 86400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_DELIMITERS = re.compile(r"[\t\x20-\x2f\x3b-\x40\x5b-\x60\x7b-\x7e]+")
_DATE_PARTS = {  # in the order in which a token is tried
    "time": re.compile(r"(\d\d?):(\d\d?):(\d\d?)(?!\d)", re.ASCII),
    "day": re.compile(r"\d\d?(?!\d)", re.ASCII),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"\d{2,4}(?!\d)", re.ASCII),
}


def parse_set_cookie(line: str, url: str, page: str) -> Cookie | None:
    """The cookie that `url` sets while `page` is the top document, or None if a browser would refuse it."""
    pair, *rest = line.encode("latin-1").decode(errors="replace").split(";")
    name, value = (part.strip(" \t") for part in (pair.split("=", 1) if "=" in pair else ("", pair)))
    if CONTROL.search(line) or not 0 < len((name + value).encode()) <= MAX_COOKIE_BYTES:
        return None
    parts = (part.partition("=") for part in rest)
    attributes = {key.strip().lower(): text.strip() for key, _, text in parts if len(text) <= _MAX_ATTRIBUTE_BYTES}
    domain = _domain(attributes.get("domain", ""), host_of(url))
    path = attributes.get("path", "")
    secure, partitioned = "secure" in attributes, "partitioned" in attributes
    same_site = attributes.get("samesite", "").capitalize()
    needs_secure = partitioned or same_site == "None" or name.lower().startswith(("__secure-", "__host-"))
    if (
        not domain
        or (secure and not is_trustworthy(url))
        or (needs_secure and not secure)
        or (name.lower().startswith("__host-") and (domain.startswith(".") or path != "/"))
    ):
        return None
    return Cookie(
        name,
        value,
        domain,
        path if path.startswith("/") else path_of(url).rpartition("/")[0] or "/",
        _expiry(attributes),
        secure,
        "httponly" in attributes,
        same_site if same_site in ("Strict", "Lax", "None") else "",
        schemeful_site_of(page) if partitioned else "",
    )


def parse_cookie_date(text: str) -> float | None:
    """RFC 6265, section 5.1.1: the parts may come in any order, and a time zone is ignored."""
    found: dict[str, re.Match[str]] = {}
    for token in _DATE_DELIMITERS.split(text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(token)):
                found[part] = match
                break
    if len(found) < len(_DATE_PARTS):
        return None
    year = int(found["year"][0])
    if year < 100:
        year += 2000 if year < 70 else 1900
    hour, minute, second = map(int, found["time"].groups())
    month, day = _MONTHS.index(found["month"][0]) + 1, int(found["day"][0])
    try:
        return datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    except ValueError:
        return None


def _domain(stated: str, host: str) -> str | None:
    stated = stated.lower().removeprefix(".")
    own = bracketed(host)
    if not stated:
        return own
    if is_address(host) or domain_of(f"a.{stated}") == f"a.{stated}":  # nothing to share, or a public suffix
        return own if stated == own else None
    return f".{stated}" if f".{host}".endswith(f".{stated}") and domain_of(stated) == domain_of(host) else None


def _expiry(attributes: dict[str, str]) -> float:
    now = int(time.time())
    expires: float | None
    if re.fullmatch(r"-?[0-9]+", attributes.get("max-age", "")):
        expires = now + int(attributes["max-age"])
    else:
        expires = parse_cookie_date(attributes.get("expires", ""))
    return -1 if expires is None else max(0, min(expires, now + _MAX_SECONDS))
