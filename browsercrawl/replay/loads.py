"""What replay remembers of the pages that are open, so that each gets the answers of its own crawl and visit."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from cachetools import LRUCache

from ..model.errors import CannotContinue
from ..model.filetypes import is_media_type
from .catalogue import Capture, Catalogue, CrawlId
from .records import opened

MOST_LOADS = 200
MOST_SEARCHED = 20_000_000  # bytes of a load's answers that are kept for finding values in


@dataclass
class Load:
    """One document in a reader's browser."""

    url: str
    crawl: CrawlId
    time: float  # of its capture
    has_reader_acted: bool = False
    served: dict[Capture, None] = field(default_factory=dict)
    _texts: dict[Capture, bytes] = field(default_factory=dict)

    def was_given(self, catalogue: Catalogue, value: str) -> bool:
        """Whether the site told the page this value. If so it names something, however random it looks."""
        for capture in list(self.served):
            if capture not in self._texts and sum(map(len, list(self._texts.values()))) < MOST_SEARCHED:
                self._texts[capture] = _text_of(catalogue, capture)
        return value in self.url or any(value.encode() in text for text in list(self._texts.values()))

    def forget_texts(self) -> None:
        self._texts = {}


class Loads:
    """A request names its page by the timestamp in its address, and by its referrer. Safe in any thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_page: LRUCache[tuple[str, str], Load] = LRUCache(MOST_LOADS)
        self._latest: LRUCache[str, Load] = LRUCache(MOST_LOADS)

    def begin(self, stamp: str, load: Load) -> None:
        with self._lock:
            for earlier in self._latest.values():
                earlier.forget_texts()
            self._by_page[stamp, load.url] = self._latest[stamp] = load

    def of_page(self, stamp: str, url: str) -> Load | None:
        with self._lock:
            return self._by_page.get((stamp, url))

    def of_embed(self, stamp: str, referrer: str) -> Load | None:
        """Its referrer may also be a style sheet, an address that a router made up, or withheld."""
        with self._lock:
            return self._by_page.get((stamp, referrer)) or self._latest.get(stamp)


def _text_of(catalogue: Catalogue, capture: Capture) -> bytes:
    with suppress(CannotContinue), opened(catalogue, capture) as record:
        media_type = record.response.media_type
        if not media_type.startswith(("image/", "font/")) and not is_media_type(media_type):
            return record.content()
    return b""
