"""What the scheduler's side holds in memory about the seeds that are at work."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cachetools import LRUCache

from ...ledger import seeds
from ...ledger.cookie_file import CookieFile
from ...ledger.database import Ledger
from ...network.guard import Reach
from ...profile.auth import Credentials, load_credentials
from ...profile.logins import secrets_of
from ...profile.profile import Profile, Seed
from ...report.retrace import present_scope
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
            reach = seeds.learnt(self._ledger, seed_id).reach
            login = load_credentials(seed.auth) if seed.auth else Credentials()
            cookies = SeedCookies(self._cookie_file, seed_id, login.cookies)
            gates = Gates(self._cookie_file, seed_id, cookies)
            scope = present_scope(self._ledger, self._profile, seed, seed_id)
            self._states[seed_id] = SeedState(
                seed_id, seed, scope, Reach(reach) if reach else self._reach, cookies, gates, secrets_of(login)
            )
        return self._states[seed_id]
