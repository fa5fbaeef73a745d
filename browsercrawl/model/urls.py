"""URL normalisation, and the parts of a URL that the crawler reasons about.

Every function but `normalize` and `typed_url` expects a normalised URL, which lets it slice instead of parse.
"""

import ipaddress
import re
from collections.abc import Iterator
from functools import cache, lru_cache

import ada_url
from publicsuffixlist import PublicSuffixList

from .errors import UsageError

MAX_URL_LENGTH = 8192


def normalize(url: str, base: str | None = None, *, keep_fragment: bool = False) -> str | None:
    """The WHATWG form of an http or https URL, or None for anything else.

    Credentials are dropped, and so is the fragment unless it is a route (`#/` or `#!`) or is to be kept.
    """
    try:
        href = ada_url.join_url(base, url) if base else ada_url.normalize_url(url)
    except ValueError:
        return None
    if not href.startswith(("https://", "http://")):
        return None
    scheme, _, authority, rest = href.split("/", 3)
    rest, _, fragment = rest.partition("#")
    route = f"#{fragment}" if fragment.startswith(("/", "!")) or (fragment and keep_fragment) else ""
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}{route}"


def typed_url(text: str, *, keep_fragment: bool = False) -> str:
    """An address as a person gives it to a command: https unless it names a scheme."""
    text = text.strip()
    has_scheme = re.match(r"[A-Za-z][A-Za-z0-9+.-]*://", text)
    is_mail = not has_scheme and "@" in text.partition("/")[0]  # which would be read as its domain's front page
    if is_mail or not (url := normalize(text if has_scheme else f"https://{text}", keep_fragment=keep_fragment)):
        raise UsageError(f"`{text}` is not an http or https address.")
    return url


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def has_route(url: str) -> bool:
    """Whether its fragment names one of a script's views, as `#/3/1` or `#!about` does."""
    return "#/" in url or "#!" in url


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def authority_of(url: str) -> str:
    """The host, with its port if that is not the scheme's default."""
    return url.split("/", 3)[2]


def host_of(url: str) -> str:
    """The host without port or brackets."""
    authority = authority_of(url)
    return authority[1 : authority.index("]")] if authority[0] == "[" else authority.partition(":")[0]


def path_of(url: str) -> str:
    return url[url.index("/", 8) :].partition("#")[0].partition("?")[0]


def extension_of(url: str) -> str:
    """The last path segment's extension, in lower case and without its dot."""
    _, dot, extension = path_of(url).rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


def is_address(host: str) -> bool:
    if not (host[-1:].isdigit() or ":" in host):
        return False
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def host_and_parents(host: str) -> Iterator[str]:
    """`a.b.org`, `b.org`, `org`: every name whose rule covers the host."""
    host = host.removesuffix(".")
    yield host
    if not is_address(host):
        while host := host.partition(".")[2]:
            yield host


@lru_cache(maxsize=65536)
def domain_of(host: str) -> str:
    """The registrable name by the Public Suffix List, or the last two labels under an unknown suffix."""
    host = host.removesuffix(".")
    if is_address(host):
        return host
    return _suffix_list().privatesuffix(host) or host


def schemeful_site_of(url: str) -> str:
    """The scheme and domain, which is what browsers compare to tell same-site from cross-site."""
    domain = domain_of(host_of(url))
    return f"{url.partition(':')[0]}://{f'[{domain}]' if ':' in domain else domain}"


@cache
def _suffix_list() -> PublicSuffixList:
    return PublicSuffixList()
