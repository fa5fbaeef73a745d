"""A seed's cookies, stored and sent as a browser would."""

import time
from collections.abc import Iterable
from dataclasses import replace

from ..model.http import Headers
from ..model.page import Cookie, CookieKey
from ..model.urls import host_and_parents, host_of, path_of, schemeful_site_of
from .headers import is_trustworthy
from .set_cookie import parse_set_cookie
from .wire import CONTROL

MAX_COOKIES = 3000
MAX_COOKIES_A_HOST = 180
MAX_BYTES_A_HOST = 32_000  # hardly a server reads a longer header


class CookieJar:
    """`page` is the top document that an embed belongs to, and None for a navigation.

    `initiator` is the document, frame or style sheet that names the URL.

    Past a limit the fullest host loses a cookie, so that no third party can push a login out.
    """

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._hosts: dict[str, dict[CookieKey, Cookie]] = {}
        self._count = 0
        self.update(cookies)

    def header_for(self, url: str, *, page: str | None = None, initiator: str | None = None) -> str:
        """The value of a GET's Cookie header, or an empty string."""
        if not self._hosts:
            return ""
        partition, same_site = schemeful_site_of(page or url), _is_same_site(url, page, initiator)
        sent = [
            cookie
            for cookie in self._matching(url)
            if cookie.partition in ("", partition)
            and (same_site or cookie.same_site == "None" or (page is None and cookie.same_site != "Strict"))
        ]
        sent.sort(key=lambda cookie: -len(cookie.path))
        return "; ".join(map(_pair, sent))

    def take(
        self, url: str, response_headers: Headers, *, page: str | None = None, initiator: str | None = None
    ) -> list[Cookie]:
        """Store what a response sets, and return the changes. A deleted cookie has `expires` 0."""
        changes = []
        for name, value in response_headers:
            if name.lower() == "set-cookie" and (cookie := parse_set_cookie(value, url, page or url)):
                known = self.get(cookie.key)
                if known and known.secure and not is_trustworthy(url):
                    continue
                if page is None or cookie.same_site == "None" or _is_same_site(url, page, initiator):
                    changes += self._store(cookie)
        return changes

    def update(self, cookies: Iterable[Cookie]) -> list[Cookie]:
        """Store cookies as they are, and return the changes."""
        sendable = (cookie for cookie in cookies if not CONTROL.search(cookie.name + cookie.value))
        return [change for cookie in sendable for change in self._store(cookie)]

    def forget(self, url: str, pairs: Iterable[str]) -> list[Cookie]:
        """Delete the cookies that these pairs of a Cookie header for `url` stand for, and return the changes."""
        unwanted = set(pairs)
        return [self._remove(cookie) for cookie in self._matching(url) if _pair(cookie) in unwanted]

    def get(self, key: CookieKey) -> Cookie | None:
        cookie = self._hosts.get(_host(key), {}).get(key)
        return cookie if cookie and not _expired(cookie, time.time()) else None

    def cookies(self) -> tuple[Cookie, ...]:
        now = time.time()
        return tuple(cookie for held in self._hosts.values() for cookie in held.values() if not _expired(cookie, now))

    def _matching(self, url: str) -> list[Cookie]:
        host, path, secure, now = host_of(url).removesuffix("."), path_of(url), is_trustworthy(url), time.time()
        return [
            cookie
            for name in host_and_parents(host)
            for cookie in self._hosts.get(name, {}).values()
            if (name == host or cookie.domain.startswith("."))
            and (secure or not cookie.secure)
            and _covers(cookie.path, path)
            and not _expired(cookie, now)
        ]

    def _store(self, cookie: Cookie) -> list[Cookie]:
        host = _host(cookie.key)
        known = self._hosts.get(host, {}).get(cookie.key)
        if _expired(cookie, time.time()):
            return [self._remove(known)] if known else []
        if cookie == known:
            return []
        held = self._hosts.setdefault(host, {})
        held[cookie.key] = cookie
        self._count += known is None
        changes = [cookie]
        while len(held) > MAX_COOKIES_A_HOST or _size(held.values()) > MAX_BYTES_A_HOST:
            changes.append(self._evict(held))
        if self._count > MAX_COOKIES:
            changes.append(self._evict(max(reversed(self._hosts.values()), key=len)))
        return changes

    def _evict(self, held: dict[CookieKey, Cookie]) -> Cookie:
        """The first cookies are the login and consent, and the last may be a redirect's. A pile lies between."""
        cookies, now = list(held.values()), time.time()
        return self._remove(next((cookie for cookie in cookies if _expired(cookie, now)), cookies[len(cookies) // 2]))

    def _remove(self, cookie: Cookie) -> Cookie:
        host = _host(cookie.key)
        del self._hosts[host][cookie.key]
        self._count -= 1
        if not self._hosts[host]:
            del self._hosts[host]
        return replace(cookie, expires=0)


def thinned(cookie_header: str) -> tuple[str, list[str]]:
    """A Cookie header of half the length, and the pairs that were taken from its middle to get there."""
    kept, dropped = cookie_header.split("; "), []
    excess = len(cookie_header) // 2
    while excess > 0 and len(kept) > 1:
        dropped.append(kept.pop(len(kept) // 2))
        excess -= len(dropped[-1]) + 2
    return "; ".join(kept), dropped


def _is_same_site(url: str, *documents: str | None) -> bool:
    return all(schemeful_site_of(document) == schemeful_site_of(url) for document in documents if document)


def _pair(cookie: Cookie) -> str:
    pair = f"{cookie.name}={cookie.value}" if cookie.name else cookie.value
    return pair.encode(errors="replace").decode("latin-1")


def _size(cookies: Iterable[Cookie]) -> int:
    return sum(len(cookie.name) + len(cookie.value) for cookie in cookies)


def _host(key: CookieKey) -> str:
    return key.domain.strip(".[]").lower()


def _expired(cookie: Cookie, now: float) -> bool:
    return 0 <= cookie.expires <= now


def _covers(prefix: str, path: str) -> bool:
    return path == prefix or path.startswith(prefix if prefix.endswith("/") else f"{prefix}/")
