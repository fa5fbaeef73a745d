"""What earlier pages of a site taught about its controls and its background requests."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import LRUCache

from ...model.reasons import Reason
from ..settle.evidence import SiteEvidence

BARREN_PAGES = 3


class Signature(NamedTuple):
    key: Hashable
    patience: int  # pages in a row on which it may yield nothing new


@dataclass(slots=True)
class _Record:
    barren: int = 0  # pages in a row
    fruitful: int = 0  # pages in all
    met: int = 0


class ControlMemory:
    """One for each seed. Bounded: what has not come up for long is forgotten."""

    def __init__(self) -> None:
        # Keyed by hashes, since a site decides how long a label or a URL is.
        self._controls: LRUCache[int, _Record] = LRUCache(20_000)
        self._yields: LRUCache[int, bool] = LRUCache(50_000)
        self._done: LRUCache[int, bool] = LRUCache(50_000)
        self.waiting = SiteEvidence()

    def is_done(self, *deed: Hashable) -> bool:
        """For what is needed only once a site, such as following a router's link to one destination."""
        return self._done.get(hash(deed), False)

    def note_done(self, *deed: Hashable) -> None:
        self._done[hash(deed)] = True

    def is_first_with(self, left: Reason, page: str) -> bool:
        """Whether `page` is the one to note what many pages share. It stays so: a new visit replaces its notes."""
        if not self.is_done(left):
            self.note_done(left)
            self.note_done(left, page)
        return self.is_done(left, page)

    def has_shown(self, route: str) -> bool:
        """Whether exploring has been at a route such as a deck's `#/3/1`, which then needs no visit of its own."""
        return self.is_done("route", route)

    def note_shown(self, route: str) -> None:
        self.note_done("route", route)

    def is_worth_trying(self, signature: Signature) -> bool:
        """Ask once a page. A control that was given up gets another chance at doubling intervals."""
        record = self._controls.get(hash(signature.key))
        if not record:
            return True
        record.met += 1
        # A menu is fruitful once, on the first page. A control that was so again depends on the page it is on.
        patience = signature.patience * (1 if record.fruitful <= 1 else 10 * record.fruitful)
        return record.barren < patience or (record.met >= 16 and record.met.bit_count() == 1)

    def record(self, yields: Mapping[Signature, Collection[str]], *, is_fruitful: bool = False) -> None:
        """Note all that the controls with each signature yielded on one page. A find counts for each that led to it."""
        for signature, found in yields.items():
            record = self._controls.get(hash(signature.key)) or _Record()
            if is_fruitful or any(not self._yields.get(hash(item)) for item in found):
                record.barren, record.fruitful = 0, record.fruitful + 1
            else:
                record.barren += 1
            self._controls[hash(signature.key)] = record
        self._yields.update((hash(item), True) for found in yields.values() for item in found)


class PageYields:
    """One page's dealings with the memory, which hears of each signature once a page."""

    def __init__(self, memory: ControlMemory) -> None:
        self._memory = memory
        self._worth: dict[Signature, bool] = {}
        self._found: defaultdict[Signature, set[str]] = defaultdict(set)

    def is_worth_trying(self, *signatures: Signature) -> bool:
        for signature in signatures:
            if signature not in self._worth:
                self._worth[signature] = self._memory.is_worth_trying(signature)
        return all(self._worth[signature] for signature in signatures)

    def note(self, found: Iterable[str], *signatures: Signature) -> None:
        for signature in signatures:
            self._found[signature].update(found)

    def remember(self) -> None:
        self._memory.record(self._found)
