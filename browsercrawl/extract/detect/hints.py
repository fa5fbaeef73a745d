"""What a page tells the frontier about itself, apart from its links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser

from ...model.fingerprint import Fingerprint
from ...model.http import Response
from ...scope.platforms import Sighting
from ..found import Place
from ..html.document import Document
from .fingerprints import fingerprint_of
from .parts import parts_of
from .platform_marks import platforms_of

_AFTER_COLON = re.compile(r":\s*[^\s,]*")


@dataclass(frozen=True, slots=True)
class CrawlHints:
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    served: Fingerprint | None = None  # of its source, if it was rendered
    platforms: list[Sighting] = field(default_factory=list)
    canonical: str | None = None  # if it names another URL
    noindex: bool = False
    nofollow: frozenset[str] = frozenset()  # links
    parts: frozenset[int] = frozenset()  # of its source. A page with a query is not judged by them


def hints_of(url: str, response: Response, document: Document, served: Document, charset: str) -> CrawlHints:
    """`document` is the page as rendered, or else `served` itself."""
    tree, place = document.tree, Place(document.base, charset)
    stated = [node.attributes.get("content") or "" for node in tree.css("meta[name=robots i]")]
    stated += [value for name, value in response.headers if name.lower() == "x-robots-tag"]
    # What follows a colon is a value or is meant for another crawler: `max-image-preview: none`, `bingbot: noindex`.
    directives = set(re.split(r"[\s,]+", _AFTER_COLON.sub("", ",".join(stated).lower())))
    canonical = next(_targets(tree, "link[rel~=canonical i]", place), None)
    nofollow = "a[rel~=nofollow i]" if directives.isdisjoint({"nofollow", "none"}) else "a[href]"
    return CrawlHints(
        fingerprint_of(url, tree, place),
        None if served is document else fingerprint_of(url, served.tree, Place(served.base, charset)),
        platforms_of(url, response, tree),
        canonical=None if canonical == url else canonical,
        noindex=not directives.isdisjoint({"noindex", "none"}),
        nofollow=frozenset(_targets(tree, nofollow, place)),
        parts=frozenset() if "?" in url else parts_of(served.tree),
    )


def _targets(tree: LexborHTMLParser, selector: str, place: Place) -> Iterator[str]:
    return filter(None, (place.resolve(node.attributes.get("href") or "") for node in tree.css(selector)))
