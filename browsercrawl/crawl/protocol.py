"""The plain values that pass between the scheduler and its workers, which may be other processes."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from ..ledger.captures import Whole
from ..ledger.pages import Page
from ..model.http import Exchange, Request, Truncation
from ..model.judgement import Decision, Kind, Level, Link, Outcome
from ..model.page import Cookie
from ..network.failures import Cause
from ..network.guard import Reach
from ..profile.profile import Seed

LARGEST_UNKNOWN_SIZE = 20_000_000_000
LONGEST_QUICK_PAUSE = 5  # seconds of Retry-After that an open page waits out


@dataclass(frozen=True, slots=True)
class Lease:
    """One URL for a worker to fetch, for one seed."""

    id: int
    url: str
    kind: Kind
    seed_id: int
    seed: Seed
    reach: Reach
    cookies: tuple[Cookie, ...] = field(repr=False)
    referer: str | None = None
    is_seed: bool = False  # the seed itself, or where it redirects
    fresh: bool = False  # an earlier capture will not do
    last_try: bool = True


@dataclass(frozen=True, slots=True)
class Miss:
    """Why a URL was not captured."""

    outcome: Outcome
    cause: str
    level: Level = Level.BUILT_IN
    passing: bool = False  # another try might succeed
    network: Cause | None = None
    slow_down: bool = False  # the server asked for a pause

    @classmethod
    def blocked(cls, decision: Decision) -> "Miss":
        return cls(Outcome.BLOCKED, decision.rule, decision.level)


class Missed(Exception):
    """Carries a Miss out of the fetch that met it."""

    def __init__(self, miss: Miss) -> None:
        super().__init__(miss)
        self.miss = miss


@dataclass(slots=True)
class Result:
    """All that a lease yielded besides its exchanges, which were handed in as they finished."""

    kind: Kind
    miss: Miss | None = None
    truncated: Truncation | None = None
    links: list[Link] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    missed_embeds: dict[str, tuple[Kind, Miss]] = field(default_factory=dict)
    shortfalls: set[str] = field(default_factory=set)  # what its tab did not get, for a reason that may pass
    page: Page | None = None
    screenshot: bytes | None = None
    incomplete: str | None = None
    tab_failed: bool = False
    shapes_page: bool = False  # a script, style sheet or data, whose lack may have hidden more
    cookies: list[Cookie] = field(default_factory=list, repr=False)


class Reuse(Enum):
    """Which of the crawl's earlier captures may stand in for a request."""

    ANY = auto()  # all that matters is that the archive holds the URL
    DOCUMENT = auto()
    CACHEABLE = auto()
    NONE = auto()


class Stage(Enum):
    FETCHING = auto()
    SLOW = auto()  # still fetching, and no longer expected to want a tab soon
    WAITING = auto()  # for a tab
    RENDERING = auto()
    READING = auto()  # it needs no tab, and its embeds are being fetched
    CLOSING = auto()  # the page is closed; what it could have loaded is being fetched


@dataclass(frozen=True, slots=True)
class Ticket:
    """Leave to make one request."""

    id: int
    metered: bool  # a byte limit applies, so room must be asked for as the body grows


class Admission(Protocol):
    """What a worker asks of the scheduler's side while it holds a lease."""

    async def claim(self, lease_id: int, request: Request, kind: Kind, reuse: Reuse) -> Ticket | Whole | Miss:
        """Get leave to send a request, or a capture that answers it."""

    async def admit(self, ticket_id: int, kind: Kind, length: int | None, shareable: bool) -> Miss | None:
        """Reserve room for the body whose head has arrived."""

    async def extend(self, ticket_id: int, size: int) -> tuple[int, Miss | None]:
        """Reserve more room for a body of unknown size. Returns how much was granted, and why not all."""

    async def store(self, ticket_id: int, exchange: Exchange, kind: Kind, variant: str | None) -> None:
        """Archive an exchange. A body on disk must stay there until this returns."""

    async def abandon(self, ticket_id: int) -> None: ...

    async def count_page(self, lease_id: int) -> Miss | None:
        """Charge the lease as a page."""

    async def enter(self, lease_id: int, stage: Stage) -> None: ...

    async def slow_down(self, host: str, seconds: float | None) -> None:
        """Pause a host for as long as it asked, or for a growing while."""
