"""Choosing the capture that answers a reader's request. No answer is better than another request's."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from ..archive.keys import target_of, url_key
from ..model.filetypes import names_asset, names_document, names_media
from ..model.http import Request, header
from ..model.urls import extension_of, normalize
from . import likeness
from .catalogue import Capture, Catalogue, CrawlId
from .likeness import Difference, Fields
from .loads import Load
from .records import asked_for, response_of

MOST_AT_ADDRESS = 100_000  # index lines that are looked through for a request with a made-up part
MOST_COMPARED = 50  # of those, the likest, whose requests are read
LONGEST_VISIT = 300  # seconds after a page's capture in which a capture may have been made for it
SiteRules = Callable[[str], Sequence[Capture]]  # the captures that pywb's rules for particular sites give for a URL


class Fit(Enum):
    SAME = auto()  # it answered this very request
    ALIKE = auto()  # they differ only in what the page makes up, or what a rule for the site overlooks
    AS_LOADING = auto()  # the page asked this address for it while it loaded, as it is doing now
    OTHER_VERSION = auto()  # the same picture, script or the like, with another query


@dataclass(frozen=True, slots=True)
class Match:
    capture: Capture
    fit: Fit


class Search:
    """For one request. `load` is the document that makes it, if that is known."""

    def __init__(self, catalogue: Catalogue, request: Request, time: float, load: Load | None) -> None:
        self._catalogue = catalogue
        self._request = request
        self._load = load
        self._time = load.time if load else time
        self._key = url_key(target_of(request))
        self._is_navigation = likeness.is_navigation(request)

    def best(self, site_rules: SiteRules = lambda url: ()) -> Match | None:
        """Other crawls are turned to only where the page's own has nothing, the nearest in time first."""
        same_key = self._by_crawl(self._catalogue.under(self._key, self._time))
        own = self._load.crawl if self._load else None
        if own and (match := self._among_same_key(same_key.pop(own, [])) or self._among_neighbours(own)):
            return match
        for captures in same_key.values():
            if match := self._among_same_key(captures):
                return match
        for crawl in self._neighbours.keys() - {own} if self._is_navigation or not own else ():
            if match := self._among_neighbours(crawl):
                return match
        by_rule = self._by_crawl(site_rules(target_of(self._request)))
        captures = by_rule[own] if own in by_rule else next(iter(by_rule.values()), [])
        if captures and not self._are_pieces(captures):
            return Match(min(captures, key=self._rank), Fit.ALIKE)
        return self._stand_in()

    def _among_same_key(self, captures: Sequence[Capture]) -> Match | None:
        captures = [each for each in captures if not self._leads_back(each)]
        if not self._request.url.startswith("http"):
            return Match(captures[0], Fit.SAME) if captures else None
        if self._request.method != "GET":  # a key holds only a part of a body
            captures = [each for each in captures if not self._differences(each)]
        elif not self._is_navigation:  # a person may type an address in other letters
            captures = [each for each in captures if not likeness.differs_in_case(self._request.url, each.url)]
        return Match(self._first_of(captures), Fit.SAME) if captures else None

    def is_held_in_other_variants(self) -> bool:
        """Whether the crawl made this request only with other headers, by which the site says it answers."""
        return self._load is not None and any(self._alike(self._load.crawl))

    def _among_neighbours(self, crawl: CrawlId) -> Match | None:
        for equals in self._alike(crawl):
            never_differed = len(equals) > 1 and len({each.digest for each in equals}) == 1
            if acceptable := [each for each in equals if never_differed or not self._is_other_variant(each)]:
                return Match(self._first_of(acceptable), Fit.ALIKE)
        return None

    def _alike(self, crawl: CrawlId) -> Iterator[list[Capture]]:
        """The captures whose requests differ only in what a page makes up, grouped by how much, the likest first."""
        captures = self._neighbours.get(crawl, [])
        names = likeness.made_up_names(filter(None, map(self._fields_sent, captures)), self._time)
        alike = defaultdict(list)
        for capture in captures:
            differences = self._differences(capture)
            if all(likeness.may_be_made_up(each, names, self._time) for each in differences):
                alike[len(differences)].append(capture)
        for _, equals in sorted(alike.items()):
            yield [each for each in equals if not self._names_another(each) and not self._leads_back(each)]

    def _is_other_variant(self, capture: Capture) -> bool:
        """What looks random may be a digest of the headers that choose the answer, to keep caches from mixing them."""
        if not (asked := asked_for(self._catalogue, capture)):
            return False
        names = likeness.differing_headers(self._request, asked.request)
        if likeness.is_navigation(asked.request) == self._is_navigation:
            names.discard("accept")  # each browser has its own
        return any(
            not likeness.looks_made_up(header(self._request.headers, name), self._time)
            for name in names and names & likeness.varied_by(response_of(self._catalogue, capture))
        )

    def _stand_in(self) -> Match | None:
        load, url = self._load, self._request.url
        if not load or not (captures := self._neighbours.get(load.crawl)):
            return None
        captures = sorted(captures, key=lambda each: (each.status >= 300, len(self._differences(each))))
        if self._request.method == "GET" and names_asset(url) and not names_document(url):
            return Match(captures[0], Fit.OTHER_VERSION) if not self._are_pieces(captures) else None
        # What a page asks as it loads means the same each time, though it tells the window's size or the time zone.
        if not load.has_reader_acted and not self._is_navigation:
            for capture in captures:
                is_due = capture not in load.served and self._was_made_for(load, capture)
                if is_due and not self._is_other_variant(capture):
                    return Match(capture, Fit.AS_LOADING)
        return None

    def _are_pieces(self, captures: Sequence[Capture]) -> bool:
        """A stream's segments may share an address, and none can stand in for another."""
        is_recording = names_media(self._request.url) and extension_of(self._request.url) not in ("m3u8", "mpd")
        return is_recording and len({each.digest for each in captures if each.status == 200}) > 1

    @cached_property
    def _neighbours(self) -> dict[CrawlId, list[Capture]]:
        """The captures of this method and address whose keys are most like the request's."""
        address, _, query = self._key.partition("?")
        if not self._request.url.startswith("http"):
            return {}
        wanted = set(query.encode().split(b"&"))

        def distance(line: bytes) -> int:
            return len(wanted.symmetric_difference(line.partition(b" ")[0].partition(b"?")[2].split(b"&")))

        method = f'"method": "{self._request.method}"'.encode()
        lines_by_file = defaultdict(list)
        for line in self._catalogue.lines_from(f"{address}?", MOST_AT_ADDRESS):
            if method in line or (self._request.method == "GET" and b'"method": ' not in line):
                lines_by_file[line.rpartition(b'"filename": ')[2]].append(line)
        likest = (line for lines in lines_by_file.values() for line in heapq.nsmallest(MOST_COMPARED, lines, distance))
        bare = self._catalogue.under(address, self._time) if query and self._request.method == "GET" else []
        return self._by_crawl([*map(Capture.of, likest), *bare])

    def _by_crawl(self, captures: Iterable[Capture]) -> dict[CrawlId, list[Capture]]:
        crawls = defaultdict(list)
        for capture in sorted(captures, key=lambda each: abs(each.time - self._time)):
            crawls[self._catalogue.crawl_of(capture)].append(capture)
        return dict(crawls)

    @cached_property
    def _fields(self) -> Fields:
        return likeness.fields_of(self._request)

    def _fields_sent(self, capture: Capture) -> Fields | None:
        if capture.method == "GET":
            return likeness.fields_of(Request("GET", capture.url))
        asked = asked_for(self._catalogue, capture)
        return likeness.fields_of(asked.request) if asked else None

    def _differences(self, capture: Capture) -> list[Difference]:
        if (sent := self._fields_sent(capture)) is not None:
            return likeness.differences(self._fields, sent)
        return [] if capture.key == self._key else [Difference("body", "new", "old")]

    def _names_another(self, capture: Capture) -> bool:
        load = self._load
        asked = (each.asked for each in self._differences(capture) if each.asked)
        if self._is_navigation and not load:  # a reader who gives an address means all of it
            return any(asked)
        return load is not None and any(load.was_given(self._catalogue, value) for value in asked)

    def _leads_back(self, capture: Capture) -> bool:
        if not 300 <= capture.status < 400:
            return False
        location = header(response_of(self._catalogue, capture).headers, "location")
        return bool(location) and normalize(location, capture.url) == self._request.url

    def _was_made_for(self, load: Load, capture: Capture) -> bool:
        """Another site is told only the page's origin, so the time has to fit too."""
        asked = asked_for(self._catalogue, capture)
        referrer = header(asked.request.headers, "referer") if asked else ""
        is_timely = asked is not None and 0 <= asked.time - load.time < LONGEST_VISIT
        return referrer == load.url or (is_timely and referrer.count("/") == 3 and load.url.startswith(referrer))

    def _first_of(self, captures: Sequence[Capture]) -> Capture:
        """`captures` are ordered by their distance in time."""
        if len({(each.url, each.status, each.digest) for each in captures}) == 1:
            return captures[0]
        return min(captures, key=self._rank)

    def _rank(self, capture: Capture) -> tuple[object, ...]:
        return tuple(self._shortcomings(capture))

    def _shortcomings(self, capture: Capture) -> Iterator[float]:
        """The gravest first."""
        asked = asked_for(self._catalogue, capture)
        held, time = asked or (self._request, capture.time)
        yield capture.url.partition("?")[0] != self._request.url.partition("?")[0]
        yield likeness.differs_in_case(self._request.url, capture.url)
        yield likeness.is_navigation(held) != self._is_navigation
        yield capture.status >= 300  # a gate, or a step in setting a cookie
        headers = likeness.differing_headers(self._request, held)
        yield len(headers and headers & likeness.varied_by(response_of(self._catalogue, capture)))
        yield len(headers)
        if self._load and not self._is_navigation:
            yield header(held.headers, "referer") != self._load.url
            yield not 0 <= time - self._time < LONGEST_VISIT
        yield abs(time - self._time)
