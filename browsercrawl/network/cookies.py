"""A seed's cookies, kept by the rules of RFC 6265bis so that Chromium accepts every one of them."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from http.cookiejar import http2time  # type: ignore[attr-defined]

from ..model.http import Headers
from ..model.page import Cookie
from ..model.urls import domain_of, host_and_parents, host_of, is_address, path_of
from .headers import is_trustworthy

MAX_COOKIES = 3000
MAX_COOKIES_A_HOST = 180
MAX_COOKIE_BYTES = 4096
_MAX_ATTRIBUTE_BYTES = 1024
_MAX_SECONDS = 400 * 86400
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")


class CookieJar:
    """Past a limit, the oldest cookie of the fullest host goes, so that no third party can push a login out."""

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._hosts: dict[str, dict[tuple[str, str, str], Cookie]] = {}
        self._count = 0
        self.update(cookies)

    def header_for(self, url: str) -> str:
        """The value of the Cookie header, or an empty string."""
        if not self._hosts:
            return ""
        host, path, secure, now = host_of(url).removesuffix("."), path_of(url), is_trustworthy(url), time.time()
        matching = [
            cookie
            for name in host_and_parents(host)
            for cookie in self._hosts.get(name, {}).values()
            if (name == host or cookie.domain.startswith("."))
            and (secure or not cookie.secure)
            and _covers(cookie.path, path)
            and not _expired(cookie, now)
        ]
        matching.sort(key=lambda cookie: -len(cookie.path))
        pairs = "; ".join(f"{cookie.name}={cookie.value}" if cookie.name else cookie.value for cookie in matching)
        return pairs.encode(errors="replace").decode("latin-1")

    def take(self, url: str, response_headers: Headers) -> list[Cookie]:
        """Store what a response sets, and return the changes. A deleted cookie has `expires` 0."""
        changes = []
        for name, value in response_headers:
            if name.lower() == "set-cookie" and (cookie := _parse(value, url)):
                known = self._hosts.get(_host(cookie), {}).get(_key(cookie))
                if not (known and known.secure and not is_trustworthy(url)):
                    changes += self._store(cookie)
        return changes

    def update(self, cookies: Iterable[Cookie]) -> None:
        for cookie in cookies:
            if not _CONTROL.search(cookie.name + cookie.value):
                self._store(cookie)

    def cookies(self) -> tuple[Cookie, ...]:
        now = time.time()
        return tuple(cookie for held in self._hosts.values() for cookie in held.values() if not _expired(cookie, now))

    def _store(self, cookie: Cookie) -> list[Cookie]:
        host, key = _host(cookie), _key(cookie)
        known = self._hosts.get(host, {}).get(key)
        if _expired(cookie, time.time()):
            return [self._remove(known)] if known else []
        if cookie == known:
            return []
        held = self._hosts.setdefault(host, {})
        held[key] = cookie
        self._count += known is None
        if len(held) > MAX_COOKIES_A_HOST or self._count > MAX_COOKIES:
            fullest, now = max(reversed(self._hosts.values()), key=len).values(), time.time()
            return [cookie, self._remove(min(fullest, key=lambda held: (not _expired(held, now), held.http_only)))]
        return [cookie]

    def _remove(self, cookie: Cookie) -> Cookie:
        held = self._hosts[_host(cookie)]
        del held[_key(cookie)]
        self._count -= 1
        if not held:
            del self._hosts[_host(cookie)]
        return replace(cookie, expires=0)


def _host(cookie: Cookie) -> str:
    return cookie.domain.strip(".[]").lower()


def _key(cookie: Cookie) -> tuple[str, str, str]:
    return cookie.domain, cookie.path, cookie.name


def _expired(cookie: Cookie, now: float) -> bool:
    return 0 <= cookie.expires <= now


def _covers(prefix: str, path: str) -> bool:
    return path == prefix or path.startswith(prefix if prefix.endswith("/") else f"{prefix}/")


def _parse(line: str, url: str) -> Cookie | None:
    pair, *rest = line.encode("latin-1").decode(errors="replace").split(";")
    name, value = (part.strip(" \t") for part in (pair.split("=", 1) if "=" in pair else ("", pair)))
    if _CONTROL.search(line) or not 0 < len((name + value).encode()) <= MAX_COOKIE_BYTES:
        return None
    parts = (part.partition("=") for part in rest)
    attributes = {key.strip().lower(): text.strip() for key, _, text in parts if len(text) <= _MAX_ATTRIBUTE_BYTES}
    domain = _domain(attributes.get("domain", ""), host_of(url))
    path = attributes.get("path", "")
    secure = "secure" in attributes
    same_site = attributes.get("samesite", "").capitalize()
    if (
        not domain
        or (secure and not is_trustworthy(url))
        or (not secure and (same_site == "None" or name.lower().startswith(("__secure-", "__host-"))))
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
    )


def _domain(stated: str, host: str) -> str | None:
    stated = stated.lower().removeprefix(".")
    own = f"[{host}]" if ":" in host else host
    if not stated:
        return own
    if is_address(host) or domain_of(f"a.{stated}") == f"a.{stated}":  # nothing to share, or a public suffix
        return own if stated == own else None
    return f".{stated}" if f".{host}".endswith(f".{stated}") and domain_of(stated) == domain_of(host) else None


def _expiry(attributes: dict[str, str]) -> float:
    now = int(time.time())
    expires = None
    if re.fullmatch(r"-?[0-9]+", attributes.get("max-age", "")):
        expires = now + int(attributes["max-age"])
    elif "expires" in attributes:
        # http2time gives None for years before 1970, which some servers use to delete a cookie.
        with suppress(ValueError, OverflowError):
            expires = http2time(re.sub(r"\b(0001|1[6-8]\d\d|19[0-6]\d)(?= \d)", "1970", attributes["expires"]))
    return -1 if expires is None else max(0, min(expires, now + _MAX_SECONDS))
