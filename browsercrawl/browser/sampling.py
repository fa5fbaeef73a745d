"""Tallies by which something that a site's pages share is passed over, and spot checks by which that is undone."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from cachetools import LRUCache

BARREN_PAGES = 3
FIRST_SPOT_CHECK = 8  # the page; each further one comes at twice that number


class Signature(NamedTuple):
    key: Hashable
    patience: int  # pages in a row on which it may yield nothing new


class Advice(Enum):
    TRY = auto()
    SPOT_CHECK = auto()
    PASS_OVER = auto()


@dataclass(slots=True)
class _Tally:
    barren: int = 0  # pages in a row
    fruitful: int = 0  # pages in all
    met: int = 0


class Sampler:
    """Bounded: what has not come up for long is forgotten."""

    def __init__(self) -> None:
        # Keyed by hashes, since a site decides how long a label or a URL is.
        self._tallies: LRUCache[int, _Tally] = LRUCache(20_000)
        self._yields: LRUCache[int, bool] = LRUCache(50_000)

    def advise(self, signature: Signature) -> Advice:
        """Ask once a page."""
        tally = self._tallies.get(hash(signature.key))
        if not tally:
            return Advice.TRY
        tally.met += 1
        # A menu is fruitful once, on the first page. A control that was so again depends on the page it is on.
        if tally.barren < signature.patience * (1 if tally.fruitful <= 1 else 10 * tally.fruitful):
            return Advice.TRY
        return Advice.SPOT_CHECK if is_spot_check(tally.met, FIRST_SPOT_CHECK) else Advice.PASS_OVER

    def has_seen(self, item: str) -> bool:
        return self._yields.get(hash(item), False)

    def record(self, yields: Mapping[Signature, Collection[str]], *, is_fruitful: bool = False) -> set[Signature]:
        """Note all that each signature yielded on one page. Returns those that yielded something new to the site."""
        fruitful = {
            signature for signature, found in yields.items() if is_fruitful or not all(map(self.has_seen, found))
        }
        for signature in yields:
            tally = self._tallies.setdefault(hash(signature.key), _Tally())
            if signature in fruitful:
                was_passed_over = tally.barren >= signature.patience
                tally.fruitful += 2 if was_passed_over else 1
                tally.barren = 0
            else:
                tally.barren += 1
        self._yields.update((hash(item), True) for found in yields.values() for item in found)
        return fruitful


def is_spot_check(number: int, first: int = 1) -> bool:
    """Spot checks come at doubling distances."""
    return number >= first and number.bit_count() == 1
