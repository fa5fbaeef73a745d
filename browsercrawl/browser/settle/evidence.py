"""What a site's earlier pages showed about its requests, and about its signs of being busy."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from cachetools import LRUCache

from ..sampling import Sampler, is_spot_check

PAGES_TO_CONVINCE = 3
MOST_RECORDS = 5_000


@dataclass(slots=True)
class _Tally:
    """The pages that waited for something in vain since it last came, and how often it has come."""

    in_vain: set[int] = field(default_factory=set)
    came: int = 0
    left: int = 0

    @property
    def is_convincing(self) -> bool:
        # What has come on many pages and now does not is an outage, which is no reason to stop waiting.
        return len(self.in_vain) >= PAGES_TO_CONVINCE * (1 + self.came)


class SiteEvidence:
    """One for each seed. Bounded: what has not come up for long is forgotten."""

    def __init__(self) -> None:
        self.errands = Sampler()  # of web workers
        self._tallies: LRUCache[Hashable, _Tally] = LRUCache(MOST_RECORDS)
        self._empty_sizes: LRUCache[tuple[str, int], bool] = LRUCache(MOST_RECORDS)
        self._idle_polls: LRUCache[Hashable, bool] = LRUCache(MOST_RECORDS)

    def never_comes(self, awaited: Hashable) -> bool:
        """`awaited` is an answer, the end of a body or of a chain of requests, or the end of a sign of being busy."""
        tally = self._tallies.get(awaited)
        return tally is not None and tally.is_convincing

    def note_in_vain(self, awaited: Hashable, page: str) -> None:
        tally = self._tallies.setdefault(awaited, _Tally())
        if not tally.is_convincing:
            tally.in_vain.add(hash(page))

    def note_came(self, awaited: Hashable) -> None:
        tally = self._tallies.setdefault(awaited, _Tally())
        tally.in_vain.clear()
        tally.came += 1

    def is_due_for_trial(self, awaited: Hashable) -> bool:
        """Ask once for each request that is left behind. At doubling intervals one gets the chance to end that."""
        tally = self._tallies[awaited]
        tally.left += 1
        return is_spot_check(tally.left, 8)

    def is_idle_poll(self, poll: Hashable) -> bool:
        return self._idle_polls.get(poll, False)

    def note_idle_poll(self, poll: Hashable) -> None:
        self._idle_polls.setdefault(poll, True)

    def note_useful_poll(self, poll: Hashable) -> None:
        """From now on each page has to show for itself that the poll changes nothing."""
        self._idle_polls[poll] = False

    def note_empty_answer(self, address: str, size: int) -> None:
        self._empty_sizes[address, size] = True

    def is_empty_answer(self, address: str, size: int) -> bool:
        """Whether a long poll has said nothing in as many bytes. A change that coincides with it is another's doing."""
        return (address, size) in self._empty_sizes
