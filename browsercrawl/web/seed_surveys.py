"""Questions about all of a profile's seeds. Pages renew themselves, and there may be a million, so answers are kept."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import TTLCache

from ..ledger import seeds
from ..profile.profile import Profile
from ..report.open_crawl import OpenCrawl

KEPT_SECONDS = 60  # what is due changes with the clock
_Answer = TypeVar("_Answer")


class SeedSurveys:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: TTLCache[Hashable, tuple[Profile, Any]] = TTLCache(256, KEPT_SECONDS)

    def answer(self, question: Hashable, profile: Profile, survey: Callable[[], _Answer]) -> _Answer:
        """`question` names all that the answer depends on, apart from the profile."""
        with self._lock:
            known = self._known.get(question)
            if not known or known[0] is not profile:
                known = self._known[question] = profile, survey()
        answer: _Answer = known[1]
        return answer


def has_other_scope(opened: OpenCrawl, profile: Profile) -> bool:
    """Whether the profile's seeds or rules are other than those that the crawl ended with."""
    if not opened.crawl.profile_path:  # it was imported, or made without this profile
        return False
    enrolled = seeds.enrolled(opened.ledger, opened.crawl.id)
    judged = {(url, seed.rules) for (url, _), seed in enrolled.items() if seed.active}
    concerned = (seed for seed in profile.seeds if (seed.url, 0) in enrolled or not opened.crawl.due_only)
    return any((seed.url, profile.scope_for(seed).fingerprint) not in judged for seed in concerned)
