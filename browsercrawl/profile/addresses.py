"""Seed URLs and host names, as people type and paste them. Each parser raises ValueError with the fix."""

import re
import unicodedata

from ..model.urls import MAX_URL_LENGTH, authority_of, host_of, is_address, normalize

_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9_][a-z0-9_-]*(?:\.[a-z0-9_-]+)*\.?|[0-9a-f]*:[0-9a-f:.]+")
# A name with a dot and letters after it, an IP address, or anything with a port.
_BARE_START = re.compile(
    r"(?:[^\s/:@?#,;]+[.。][^\W\d][\w-]+\.?|\d{1,3}(?:\.\d{1,3}){3}|localhost|\[[0-9a-f:.]+\]|[\w-]+(?=:\d))"
    r"(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_WITH_USER = re.compile(r"(?:https?://)?[^/?#]*@", re.IGNORECASE)
_SEPARATOR = re.compile(r"[\t\n ,;]")
_MORE_THAN_A_URL = re.compile(
    r"[\t\n]|^[^?]*[,;]https?://|/ | https?://| www\.|[ ,;](?:standard|one[-_ ]page)(?:\+|[-_ ]plus)?(?:$|[,;])"
)
_WRAPPING = ' \t\r\n\u00a0\u200b\u200e\u200f\ufeff<>"“”'


def looks_like_address(text: str) -> bool:
    """Whether a cell is meant as a URL or a host name, rather than as a title or a label."""
    text = text.strip(_WRAPPING)
    return bool(_SCHEME.match(text) or _BARE_START.match(text))


def parse_seed_url(text: str) -> tuple[str, tuple[str, ...]]:
    """The normalised URL and its fallbacks. Without a scheme it is https, and then http."""
    text = text.strip(_WRAPPING)
    if not text.isascii():  # some systems save é as e and an accent, which would be another URL
        text = unicodedata.normalize("NFC", text)
    if "@" in text and _WITH_USER.match(text):
        raise ValueError("this is a mail address, or a URL with a password. To sign in, use the seed's `auth`")
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(f"this URL is longer than the limit of {MAX_URL_LENGTH:,} characters")
    if _SEPARATOR.search(text) and _MORE_THAN_A_URL.search(text.lower()):
        raise ValueError(
            f"`{text}` holds more than a URL. Give each seed its own line, and write a space in a URL as %20. "
            "A table needs a header row, such as url,type,tags"
        )
    if _SCHEME.match(text):
        return _checked(text, text), ()
    bare = text.removeprefix("//")
    if not _BARE_START.match(bare):
        raise _not_a_url(text)
    url = _checked(f"https://{bare}", text)
    return url, (http_form(url),)


def http_form(url: str) -> str:
    """Of a normalised https URL."""
    plain = f"http{url[5:]}"
    return _checked(plain, url) if ":80/" in plain else plain


def parse_host(text: str) -> str:
    """A host in its ASCII form, keeping a leading `*.` and any port. A whole URL may be pasted."""
    bare = _SCHEME.sub("", text.strip(_WRAPPING), count=1) if _SCHEME.match(text) else text.strip(_WRAPPING)
    wildcard = "*." if bare.startswith(("*.", ".")) else ""
    bare = bare.removeprefix("*").removeprefix(".") if wildcard else bare
    if bare.count(":") > 1 and is_address(bare):
        bare = f"[{bare}]"
    url = normalize(f"{'https' if re.search(r':443(?:/|$)', bare) else 'http'}://{bare}")
    if not url or not _HOST.fullmatch(host_of(url)) or "://" in bare.partition("?")[0] or bare.startswith("/"):
        raise ValueError(f"`{text}` is not a host name. Write it like example.org, or *.example.org with subdomains")
    return wildcard + re.sub(r"\.(?=:|$)", "", authority_of(url))


def parse_host_name(text: str) -> str:
    """A host without wildcard, port or brackets, for settings that always cover its subdomains and ports."""
    return host_of(f"http://{parse_host(text).removeprefix('*.')}/")


def _checked(candidate: str, typed: str) -> str:
    url = normalize(candidate, keep_fragment=True)  # an application may keep its state there
    if not url or not _HOST.fullmatch(host := host_of(url)) or host in ("http", "https"):
        raise _not_a_url(typed)
    return url


def _not_a_url(text: str) -> ValueError:
    return ValueError(f"`{text}` is not an http or https URL. Write it like https://example.org/news/")
