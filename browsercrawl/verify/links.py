"""Which of a page's links a reader has yet to follow, and what the crawl saw at their ends."""

from dataclasses import dataclass, field

from cachetools import LRUCache

from ..ledger import checks, destinations, gestures
from ..ledger.checks import DuePage
from ..ledger.database import Ledger
from ..ledger.judgements import Role
from ..model.http import Request
from ..model.urls import normalize, origin_of
from .words import steady_words_of, words_in

MOST_REMEMBERED = 100_000
LEADING_WORDS = 20


@dataclass
class Followed:
    """The links that were tried for one seed."""

    at_all: "LRUCache[str, bool]" = field(default_factory=lambda: LRUCache(MOST_REMEMBERED))
    onward: "LRUCache[str, bool]" = field(default_factory=lambda: LRUCache(MOST_REMEMBERED))


class Links:
    """A router may ask for other data once it has led the reader somewhere. So some links are followed onward too."""

    def __init__(self, ledger: Ledger, page: DuePage, followed: Followed) -> None:
        self._ledger = ledger
        self._page = page
        self._followed = followed
        self._ids: dict[str, int] = {}
        self._own = self._on(page.url_id)

    def untried(self) -> list[str]:
        return [url for url in self._own if url not in self._followed.at_all]

    def onward_from(self, url: str) -> list[str]:
        """The links at the end of one, without those that the page has itself."""
        passed_over = {url, *self._own}
        return [each for each in self._on(self._ids[url]) if not (each in passed_over or each in self._followed.onward)]

    def is_known(self, url: str) -> bool:
        """Whether the crawl met it as a link, whatever it made of it."""
        request = Request("GET", normalize(url) or url)
        return checks.fate_of(self._ledger, self._page.seed_id, request.key, Role.LINK) is not None

    def note_tried(self, url: str) -> None:
        self._followed.at_all[url] = True
        if url not in self._own:
            self._followed.onward[url] = True

    def leading_words(self, url: str, shown: set[str]) -> list[str]:
        """The first words that the crawl saw at a link's end before any gesture, without those `shown` already."""
        key = self._page.seed_id, self._ids[url]
        passed_over = shown | words_in(" ".join(each.text for each in gestures.on_page(self._ledger, *key)))
        words = steady_words_of(destinations.visible_text(self._ledger, *key))
        return [word for word in words if word not in passed_over][:LEADING_WORDS]

    def _on(self, url_id: int) -> list[str]:
        page = self._page
        self._ids |= (linked := destinations.linked_from(self._ledger, page.seed_id, url_id))
        return [url for url in linked if origin_of(url) == origin_of(page.url) and url != page.url]
