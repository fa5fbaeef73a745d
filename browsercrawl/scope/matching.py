"""The ways in which one rule can match a normalised URL."""

import fnmatch
import re
import unicodedata
from collections.abc import Iterator
from typing import Protocol
from urllib.parse import unquote

import ada_url

from ..model.errors import UsageError
from ..model.urls import authority_of, host_and_parents, host_of, is_address, path_of
from .regexes import RUNAWAY, TIME_LIMIT, compile_regex, required_text

ESCAPE_WITH_LETTER = re.compile(r"%(?:[A-Fa-f][0-9A-Fa-f]|[0-9][A-Fa-f])")


class Matcher(Protocol):
    needle: str  # text that every matching URL contains; may be empty

    def matches(self, url: str) -> bool: ...


class Contains:
    def __init__(self, text: str) -> None:
        self.needle = text

    def matches(self, url: str) -> bool:
        return self.needle in url


class Pattern:
    """A substring, which `^` ties to the start and a final `$` to the end."""

    def __init__(self, text: str) -> None:
        self._at_start, self._at_end = text.startswith("^"), text.endswith("$")
        self.needle = text.removeprefix("^").removesuffix("$")

    def matches(self, url: str) -> bool:
        if self._at_start:
            return url == self.needle if self._at_end else url.startswith(self.needle)
        return url.endswith(self.needle) if self._at_end else self.needle in url


class Regex:
    def __init__(self, text: str, rule: str) -> None:
        self._compiled = compile_regex(text)
        self._rule = rule
        self.needle = required_text(text)

    def matches(self, url: str) -> bool:
        try:
            return self._compiled.search(url, timeout=TIME_LIMIT, concurrent=False) is not None
        except (TimeoutError, MemoryError):  # TimeoutError is an OSError, which network code would swallow
            raise UsageError(f"The rule `{self._rule}` {RUNAWAY}. The URL was {url[:200]}") from None


class PathGlob:
    def __init__(self, text: str) -> None:
        self._compiled = re.compile(fnmatch.translate(text))
        self._covers_folder = text.endswith("/*")
        self.needle = max(re.split(r"[*?]", text.partition("[")[0].removesuffix("/*")), key=len)

    def matches(self, url: str) -> bool:
        path = path_of(url)
        return bool(self._compiled.match(path) or (self._covers_folder and self._compiled.match(path + "/")))


class Surt:
    """A prefix of `http://(org,example,www,)/path`. As in Heritrix, scheme and letter case do not count."""

    def __init__(self, text: str) -> None:
        host, closed, path = re.sub(r"^\+?(?:https?://)?\(?", "", text.lower()).partition(")")
        if closed and ":" not in host and not host.endswith(","):
            host += ","
        self._prefix = host + closed + path
        self.needle = max(host.split(",")[:-1], key=len, default="")

    def matches(self, url: str) -> bool:
        host, authority = host_of(url), authority_of(url)
        port = authority.rpartition("]")[2].partition(":")[2]
        labels = host if is_address(host) else ",".join(reversed(host.removesuffix(".").split(".")))
        rest = url[url.index("/", 8) :].lower()
        return f"{labels},{':' if port else ''}{port}){rest}".startswith(self._prefix)


class HostPattern:
    """`example.org` or `*.example.org`, either with an optional port."""

    needle = ""

    def __init__(self, text: str) -> None:
        self.key = text if text.startswith("*.") else text.removeprefix("www.")

    def matches(self, url: str) -> bool:
        return self.key in host_keys(authority_of(url))


class AsTyped:
    """Lets a rule with accents or spaces match URLs, in which those are escaped."""

    needle = ""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def matches(self, url: str) -> bool:
        if self._matcher.matches(url):
            return True
        return ("%" in url or "xn--" in url) and self._matcher.matches(_readable(url))


class EscapesInEitherCase:
    """Lets a rule with %C3%A9, as copied from a browser, match a site's %c3%a9, and the other way round."""

    needle = ""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def matches(self, url: str) -> bool:
        upper = ESCAPE_WITH_LETTER.sub(lambda escape: escape[0].upper(), url)
        lower = ESCAPE_WITH_LETTER.sub(lambda escape: escape[0].lower(), url)
        return any(map(self._matcher.matches, {url, upper, lower}))


def host_keys(authority: str) -> Iterator[str]:
    """The key of every `HostPattern` that covers this host and port."""
    host, colon, port = authority.rpartition(":")
    if not colon or "]" in port:
        host, port = authority, ""
    host = host.removesuffix(".")
    for suffix in (f":{port}", "") if port else ("",):
        yield host.removeprefix("www.") + suffix
        for name in host_and_parents(host):
            yield f"*.{name}{suffix}"


def _readable(url: str) -> str:
    scheme, _, authority, rest = url.split("/", 3)
    if "xn--" in authority:
        host = host_of(url)
        authority = authority.replace(host, ada_url.idna_to_unicode(host))
    return unicodedata.normalize("NFC", f"{scheme}//{authority}/{unquote(rest)}")
