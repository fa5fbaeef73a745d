"""Whether a profile's seeds or rules are other than those that a crawl ended with."""

import threading

from cachetools import LRUCache

from ..ledger import seeds
from ..profile.profile import Profile
from ..report.view import View


class ScopeChanges:
    """Every page's heading asks, and a profile may have a million seeds, so the answers are kept."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: LRUCache[object, tuple[Profile, bool]] = LRUCache(64)

    def since(self, view: View, profile: Profile) -> bool:
        key = view.collection, view.crawl
        with self._lock:
            if key not in self._known or self._known[key][0] is not profile:
                self._known[key] = profile, _differ(view, profile)
            return self._known[key][1]


def _differ(view: View, profile: Profile) -> bool:
    if not view.crawl.profile_path:  # it was imported, or made without this profile
        return False
    enrolled = seeds.enrolled(view.ledger, view.crawl.id)
    judged = {(url, seed.rules) for (url, _), seed in enrolled.items() if seed.active}
    concerned = (seed for seed in profile.seeds if (seed.url, 0) in enrolled or not view.crawl.due_only)
    return any((seed.url, profile.scope_for(seed).fingerprint) not in judged for seed in concerned)
