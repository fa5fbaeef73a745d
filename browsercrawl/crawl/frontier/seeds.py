"""What the scheduler's side holds in memory about the seeds that are at work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce

from cachetools import LRUCache

from ...ledger import seeds
from ...ledger.cookie_file import CookieFile
from ...ledger.database import Ledger
from ...network.guard import Reach
from ...profile.auth import Credentials, load_credentials
from ...profile.logins import secrets_of
from ...profile.profile import Profile, Seed
from ...scope.judge import SeedScope
from ..session.cookies import SeedCookies
from ..session.gates import Gates


@dataclass(slots=True)
class SeedState:
    id: int
    seed: Seed
    scope: SeedScope
    reach: Reach | None  # fixed when the seed is first resolved
    cookies: SeedCookies
    gates: Gates
    secrets: frozenset[str] = field(repr=False)  # of its saved login

    @property
    def owner_id(self) -> int | None:
        """Marks captures that only this seed may use."""
        return self.id if self.seed.auth else None


def scope_after(profile: Profile, seed: Seed, landings: Iterable[str]) -> SeedScope:
    return reduce(SeedScope.after_redirect, landings, profile.scope_for(seed))


class SeedStates:
    def __init__(
        self, profile: Profile, by_id: Mapping[int, Seed], ledger: Ledger, cookie_file: CookieFile, reach: Reach | None
    ) -> None:
        self._cookie_file = cookie_file
        self._profile = profile
        self._by_id = by_id
        self._ledger = ledger
        self._reach = reach
        self._states: LRUCache[int, SeedState] = LRUCache(10_000)

    def __getitem__(self, seed_id: int) -> SeedState:
        if seed_id not in self._states:
            seed = self._by_id[seed_id]
            landings, reach = seeds.learnt(self._ledger, seed_id)
            login = load_credentials(seed.auth) if seed.auth else Credentials()
            cookies = SeedCookies(self._cookie_file, seed_id, login.cookies)
            gates = Gates(self._cookie_file, seed_id, cookies)
            scope = scope_after(self._profile, seed, landings).after_sightings(seeds.sightings(self._ledger, seed_id))
            self._states[seed_id] = SeedState(
                seed_id, seed, scope, Reach(reach) if reach else self._reach, cookies, gates, secrets_of(login)
            )
        return self._states[seed_id]
