"""What earlier pages of a site taught about its controls and its background requests."""

from collections import defaultdict
from collections.abc import Collection, Hashable

from cachetools import LRUCache

from ..sampling import Advice, Sampler, Signature
from ..settle.evidence import SiteEvidence


class ControlMemory:
    """One for each seed. Bounded: what has not come up for long is forgotten."""

    def __init__(self) -> None:
        self.controls = Sampler()
        self._done: LRUCache[int, bool] = LRUCache(50_000)
        self.waiting = SiteEvidence()

    def is_done(self, *deed: Hashable) -> bool:
        """For what is needed only once a site, such as following a router's link to one destination."""
        return self._done.get(hash(deed), False)

    def note_done(self, *deed: Hashable) -> None:
        self._done[hash(deed)] = True

    def is_first_with(self, shared: Hashable, page: str) -> bool:
        """Whether `page` was the first with what many pages share. It stays so: a new visit replaces its notes."""
        if not self.is_done(shared):
            self.note_done(shared)
            self.note_done(shared, page)
        return self.is_done(shared, page)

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
        self._new: set[str] = set()  # what this visit was the first to yield
        self._is_fruitful: defaultdict[Signature, bool] = defaultdict(bool)

    def is_worth_trying(self, *signatures: Signature) -> bool:
        """A spot check by one signature overrules the others, whose own may never fall on the same page."""
        advice = {self._advice_on(signature) for signature in signatures}
        return self._is_thorough or Advice.SPOT_CHECK in advice or Advice.PASS_OVER not in advice

    def is_barren(self, signature: Signature) -> bool:
        return self._advice_on(signature) is not Advice.TRY

    def note(self, found: Collection[str], *signatures: Signature) -> bool:
        """Returns whether any of `found` is new to the site."""
        self._new |= self._sampler.take_new(found)
        has_new = not self._new.isdisjoint(found)
        for signature in signatures:
            self._is_fruitful[signature] |= has_new
        return has_new

    def remember(self) -> set[Signature]:
        """Returns the signatures that had been given up, and have now yielded."""
        for signature, is_fruitful in self._is_fruitful.items():
            self._sampler.record(signature, is_fruitful=is_fruitful)
        given_up = {signature for signature, advice in self._advice.items() if advice is not Advice.TRY}
        return {signature for signature in given_up if self._is_fruitful.get(signature)}

    def _advice_on(self, signature: Signature) -> Advice:
        if signature not in self._advice:
            self._advice[signature] = self._sampler.advise(signature)
        return self._advice[signature]
