"""What earlier pages of a site taught about its controls and its background requests."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from cachetools import LRUCache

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
        self.waiting = SiteEvidence()

    def is_worth_trying(self, signature: Signature) -> bool:
        """Ask once a page. A control that was given up gets another chance at doubling intervals."""
        record = self._controls.get(hash(signature))
        if not record:
            return True
        record.met += 1
        # A menu is fruitful once, on the first page. A control that was so again depends on the page it is on.
        patience = signature.patience * (1 if record.fruitful <= 1 else 10 * record.fruitful)
        return record.barren < patience or (record.met >= 16 and record.met.bit_count() == 1)

    def record(self, signature: Signature, found: Iterable[str], *, is_fruitful: bool = False) -> None:
        """Note all that the controls with this signature yielded on one page."""
        record = self._controls.get(hash(signature)) or _Record()
        found = list(found)
        if is_fruitful or any(not self._yields.get(hash(item)) for item in found):
            record.barren, record.fruitful = 0, record.fruitful + 1
        else:
            record.barren += 1
        for item in found:
            self._yields[hash(item)] = True
        self._controls[hash(signature)] = record
