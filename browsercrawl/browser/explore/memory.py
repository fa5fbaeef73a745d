"""What earlier pages of a site taught about its controls and its background requests."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable

from cachetools import LRUCache

from ...model.reasons import Reason
from ..sampling import Advice, Sampler, Signature
from ..settle.evidence import SiteEvidence


class ControlMemory:
    """One for each seed. Bounded: what has not come up for long is forgotten."""

    def __init__(self) -> None:
        self.controls = Sampler()
        self._done: LRUCache[int, bool] = LRUCache(50_000)
        self._requested: LRUCache[int, bool] = LRUCache(20_000)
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

    def note_requests(self, urls: Collection[str]) -> bool:
        """Returns whether earlier pages had asked for all of them."""
        are_known = all(hash(url) in self._requested for url in urls)
        self._requested.update((hash(url), True) for url in urls)
        return are_known

    def has_shown(self, route: str) -> bool:
        """Whether exploring has been at a route such as a deck's `#/3/1`, which then needs no visit of its own."""
        return self.is_done("route", route)

    def note_shown(self, route: str) -> None:
        self.note_done("route", route)


class PageYields:
    """One visit's dealings with the site's tallies, which hear of each signature once a page."""

    def __init__(self, sampler: Sampler, *, is_thorough: bool = False) -> None:
        self._sampler = sampler
        self._is_thorough = is_thorough
        self._advice: dict[Signature, Advice] = {}
        self._found: defaultdict[Signature, set[str]] = defaultdict(set)

    def is_worth_trying(self, *signatures: Signature) -> bool:
        """A spot check by one signature overrules the others, whose own may never fall on the same page."""
        advice = {self._advice_on(signature) for signature in signatures}
        return self._is_thorough or Advice.SPOT_CHECK in advice or Advice.PASS_OVER not in advice

    def is_barren(self, signature: Signature) -> bool:
        return self._advice_on(signature) is not Advice.TRY

    def are_known(self, found: Collection[str]) -> bool:
        """Whether the site's earlier pages have yielded all of them."""
        return bool(found) and all(map(self._sampler.has_seen, found))

    def note(self, found: Iterable[str], *signatures: Signature) -> None:
        for signature in signatures:
            self._found[signature].update(found)

    def remember(self) -> set[Signature]:
        """Returns the signatures that had been given up, and have now yielded."""
        fruitful = self._sampler.record(self._found)
        return {signature for signature in fruitful if self._advice.get(signature, Advice.TRY) is not Advice.TRY}

    def _advice_on(self, signature: Signature) -> Advice:
        if signature not in self._advice:
            self._advice[signature] = self._sampler.advise(signature)
        return self._advice[signature]
