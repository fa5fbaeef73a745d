"""Collecting the URLs that one page or file names."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import quote_from_bytes

from ..model.filetypes import names_media
from ..model.judgement import Link, Resource, Via
from ..model.urls import normalize, without_fragment
from .limits import MAX_LINKS, MAX_RESOURCES, MAX_URL_CHARACTERS

_PLACEHOLDER = re.compile(r"\{\{|\{%|\$\{|<%|<\?")
_NON_ASCII = re.compile(r"[^\0-\x7f]+")
_TRAILING = bytes(range(0x40, 0x7F))  # second bytes of a character that look like ASCII, and stay unescaped
_SPACE = "".join(map(chr, range(33)))


@dataclass
class References:
    resources: list[Resource] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)  # playlists of the renditions that were not chosen
    metadata: dict[str, int] | None = None  # for WARC-JSON-Metadata
    live: bool = False  # the resources are a bounded window
    incomplete: str | None = None
    # A script loads them as the reader goes on, with the headers that it sent for their manifest.
    is_set: bool = False
    # Where viewers differ in how they spell the whole set: the resources of each way. One way is enough for a site.
    spellings: dict[str, set[str]] = field(default_factory=dict)

    def spelled(self, ways: Collection[str]) -> list[Resource]:
        """The resources without those of other spellings; all of them if no way is known."""
        others = [urls for way, urls in self.spellings.items() if ways and way not in ways]
        return [resource for resource in self.resources if not any(resource.url in urls for urls in others)]


@dataclass(frozen=True, slots=True)
class Place:
    """Where a reference stands, which decides what it means."""

    base: str
    charset: str = "utf-8"
    via: Via = Via.LINK
    frame: str = ""  # the URL of another site's frame, whose requests get no more credentials than a browser sends
    is_explored: bool = False  # in markup that the crawler's gestures may have changed

    def resolve(self, reference: str) -> str | None:
        address, _, fragment = reference.strip(_SPACE).partition("#")
        if address.startswith("data:") or _PLACEHOLDER.search(address):
            return None
        if self.charset != "utf-8" and not address.isascii():
            address = _with_encoded_query(address, self.charset)
        if fragment.startswith(("/", "!")):
            return normalize(f"{address}#{fragment}", self.base)
        return _resolved(address, self.base) if len(address) + len(self.base) < 1000 else normalize(address, self.base)


class Found:
    """Links and resources, each once, in the order of their first mention."""

    def __init__(self, url: str, max_resources: int = MAX_RESOURCES) -> None:
        self.incomplete: str | None = None
        self.frames: dict[str, None] = {}
        self.forms: dict[tuple[str, ...], int] = {}  # how many controls each had before the page was explored
        self.spellings: dict[str, set[str]] = {}
        self.url = url
        self._characters = 0
        self._max_resources = max_resources
        self._links: dict[str, Via] = {}
        self._resources: dict[str, bool] = {}
        self._first_named_by: dict[str, str] = {}

    def link(self, reference: str | None, place: Place) -> None:
        if reference is None or not (url := self.resolve(reference, place)) or url == self.url:
            return
        if url not in self._links and len(self._links) >= MAX_LINKS:
            self.fell_short(f"it has more than the {MAX_LINKS:,} links that are read")
        elif self._links.get(url) is not Via.LINK:
            self._links[url] = place.via

    def resource(self, reference: str | None, place: Place, *, media: bool = False) -> None:
        if not reference or reference.lstrip(_SPACE)[:1] in ("", "#") or not (url := self.resolve(reference, place)):
            return
        if (url := _as_requested(url)) == without_fragment(self.url):
            return
        if url not in self._resources and len(self._resources) >= self._max_resources:
            self.fell_short(f"it names more than the {self._max_resources:,} resources that are read")
        else:
            self._resources[url] = self._resources.get(url) or media or names_media(url)
            self._first_named_by.setdefault(url, place.frame)

    def resources(self, references: Iterable[str], place: Place) -> None:
        """Stops at the limits, since a few numbers in a manifest can stand for any count of URLs."""
        for reference in references:
            was_full = len(self._resources) >= self._max_resources or self._characters > MAX_URL_CHARACTERS
            self.resource(reference, place)
            if was_full and self.incomplete:
                return

    def frame(self, reference: str | None, place: Place) -> None:
        self.resource(reference, place)
        if reference and (url := self.resolve(reference, place)) and _as_requested(url) in self._resources:
            self.frames[url] = None

    def resolve(self, reference: str, place: Place) -> str | None:
        if reference.startswith("data:"):
            return None
        self._characters += len(reference) + len(place.base)
        if self._characters > MAX_URL_CHARACTERS:
            self.fell_short(f"its URLs together are longer than the {MAX_URL_CHARACTERS:,} characters that are read")
            return None
        return place.resolve(reference)

    def fell_short(self, reason: str | None) -> None:
        self.incomplete = self.incomplete or reason

    def references(self) -> References:
        return References(
            [Resource(url, media, self._first_named_by[url]) for url, media in self._resources.items()],
            [Link(*pair) for pair in self._links.items()],
            incomplete=self.incomplete,
            spellings=self.spellings,
        )


# A page's source and its DOMs mostly name the same URLs.
_resolved = lru_cache(maxsize=4096)(normalize)


def _with_encoded_query(address: str, charset: str) -> str:
    """Browsers encode a query, though not a path, in the document's own charset."""
    if charset.startswith(("utf", "replacement", "x-user")):
        return address
    path, mark, query = address.partition("?")
    query = _NON_ASCII.sub(lambda run: quote_from_bytes(run[0].encode(charset, "xmlcharrefreplace"), _TRAILING), query)
    return path + mark + query


def _as_requested(url: str) -> str:
    """Without a fragment, and with the one escape in which Chromium departs from the URL standard."""
    address, mark, query = without_fragment(url).partition("?")
    return address.replace("|", "%7C") + mark + query
