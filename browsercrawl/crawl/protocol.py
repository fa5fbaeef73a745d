"""The frozen values that pass between the scheduler and its workers, which may be other processes.

A worker is given a lease. It asks before each request, hands in each exchange, and reports events. Exactly one
event is an `Ending`, which says what became of the lease's own URL. Requests that a page left open may go on after it.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from ..extract.detect.hints import CrawlHints
from ..ledger.captures import HeldCapture
from ..ledger.pages import Page
from ..model.gestures import Gesture
from ..model.http import SLOW_DOWN_STATUSES, Exchange, Headers, Request, RequestKey, Truncation
from ..model.judgement import Decision, Kind, Level, Link, Outcome, Resource
from ..model.page import Cookie
from ..model.policy import Ruling
from ..model.reasons import Code, Omission, Reason
from ..network.failures import Cause, FetchFailure
from ..network.guard import Reach
from ..profile.profile import Seed
from ..scope.platforms import Sighting

LARGEST_UNKNOWN_SIZE = 20_000_000_000
_LASTING = (Cause.FORBIDDEN_ADDRESS, Cause.UNVERIFIED)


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
    page: str | None = None  # for an embed: the page that it is part of
    headers: Headers = ()  # for an embed: what its platform asks for
    depth: int = 0
    is_leaf: bool = False
    is_spare: bool = False  # an embed that no visitor's browser is known to load
    is_seed: bool = False  # the seed itself, or where it redirects
    is_by_hand: bool = False  # a person is at the page, and may type a password at any moment
    is_redirected: bool = False  # a redirect led to it
    nesting: int = 0  # for an embed: how many others lie between it and its page
    fresh: bool = False  # an earlier capture will not do
    reopening: bool = False  # the page is opened again, and may be answered from what it was sent before
    last_try: bool = True  # an error page is archived only then
    without_browser: bool = False  # it is probably a view, and gets a tab later if it is not
    without_exploring: bool = False  # likewise, if it has a tab


@dataclass(frozen=True, slots=True)
class Miss:
    """Why a request was not captured."""

    outcome: Outcome
    reason: Reason
    level: Level = Level.BUILT_IN
    passing: bool = False  # another try might succeed
    network: Cause | None = None
    slow_down: bool = False  # the server asked for a pause

    @classmethod
    def failed(cls, code: Code, detail: object = "", *, passing: bool = False) -> "Miss":
        return cls(Outcome.FAILED, Reason(code, str(detail)), passing=passing)

    @classmethod
    def blocked(cls, decision: Decision) -> "Miss":
        return cls(Outcome.BLOCKED, Reason(Code.RULE, decision.rule), decision.level)

    @classmethod
    def of_status(cls, status: int) -> "Miss":
        slow_down = status in SLOW_DOWN_STATUSES
        return cls(Outcome.FAILED, Reason(Code.HTTP_ERROR, str(status)), passing=True, slow_down=slow_down)

    @classmethod
    def of_failure(cls, failure: FetchFailure) -> "Miss":
        cause = failure.cause
        outcome = Outcome.BLOCKED if cause == Cause.FORBIDDEN_ADDRESS else Outcome.FAILED
        code = Code.CONNECTION_REFUSED if cause == Cause.REFUSED else Code(cause)
        return cls(outcome, Reason(code, str(failure)), passing=cause not in _LASTING, network=cause)


class Missed(Exception):
    """Carries a Miss out of the fetch that met it."""

    def __init__(self, miss: Miss) -> None:
        super().__init__(miss)
        self.miss = miss


class Reuse(Enum):
    """Which of the crawl's earlier captures may stand in for a request."""

    ANY = auto()  # all that matters is that the archive holds the URL
    DOCUMENT = auto()
    SAME_PAGE = auto()  # what a cache would give, or what this page was sent when it was last open
    CACHEABLE = auto()
    NONE = auto()


class Stage(Enum):
    FETCHING = auto()
    SLOW = auto()  # still fetching, and no longer expected to want a tab soon
    WAITING = auto()  # for a tab
    RENDERING = auto()
    READING = auto()  # the tab is released
    ENDED = auto()  # only what its page left open goes on


@dataclass(frozen=True, slots=True)
class Entered:
    stage: Stage


@dataclass(frozen=True, slots=True)
class Throttled:
    """A host asked for a pause, of so many seconds if it said."""

    host: str
    seconds: float | None


@dataclass(frozen=True, slots=True)
class CookiesChanged:
    cookies: tuple[Cookie, ...] = field(repr=False)
    by_exploring: bool = False  # by a control that a visitor need not touch, such as for the language


@dataclass(frozen=True, slots=True)
class LinksFound:
    """Ahead of the ending, when that may be long in coming."""

    links: tuple[Link, ...]
    platforms: tuple[Sighting, ...] = ()


@dataclass(frozen=True, slots=True)
class EmbedsFound:
    """What the page could have loaded. Each becomes a row of the queue."""

    resources: tuple[Resource, ...]
    nesting: int = 0
    spare: bool = False  # no visitor's browser is known to load them
    under_way: bool = False  # the tab asked for them, and they have not come yet


@dataclass(frozen=True, slots=True)
class RequestMissed:
    """A request of the page's own that was held back, or got no good answer."""

    request: RequestKey
    kind: Kind
    miss: Miss
    awaited: bool = False  # the page would have used the answer
    by_script: bool = False
    shapes_page: bool = False  # a script, style sheet or data, whose lack may have hidden more


@dataclass(frozen=True, slots=True)
class WriteJudged:
    """A request other than GET and HEAD is about to go out, or was held back."""

    method: str
    url: str
    ruling: Ruling


@dataclass(frozen=True, slots=True)
class DocumentRead:
    """The text of a document that the page loaded."""

    url: str
    page: Page


@dataclass(frozen=True, slots=True)
class Omitted:
    omission: Omission


@dataclass(frozen=True, slots=True)
class Captured:
    """The URL is archived. This is all that it yielded besides exchanges, which were handed in as they finished."""

    kind: Kind
    truncated: Truncation | None = None
    links: tuple[Link, ...] = ()
    sitemaps: tuple[str, ...] = ()
    page: Page | None = None
    screenshot: bytes | None = None
    omissions: tuple[Omission, ...] = ()
    hints: CrawlHints | None = None  # of a page that could be read
    is_moved: bool = False  # a redirect that says it is permanent
    lists_site: bool = False  # a seed that is a sitemap or a feed
    gestures: tuple[Gesture, ...] = ()
    explored_answers: frozenset[str] = frozenset()  # the digests of what controls fetched, unlike loading or scrolling
    skipped_browser: bool = False  # the page needs a tab, and its lease said to do without
    skipped_exploring: bool = False
    is_static: bool = False  # as in a `Visit`
    still_copy: bytes | None = None  # of a page whose text a script drew

    def has_omission(self, *codes: Code) -> bool:
        return any(omission.own and omission.reason.code in codes for omission in self.omissions)


@dataclass(frozen=True, slots=True)
class Failed:
    miss: Miss


@dataclass(frozen=True, slots=True)
class TurnedOutAFile:
    """It was taken for a page, and the host's lane for files has no room."""


Ending = Captured | Failed | TurnedOutAFile
Event = (
    Entered
    | Throttled
    | CookiesChanged
    | LinksFound
    | EmbedsFound
    | DocumentRead
    | RequestMissed
    | Omitted
    | WriteJudged
    | Ending
)


@dataclass(frozen=True, slots=True)
class Ticket:
    """Leave to make one request."""

    id: int
    metered: bool  # a byte limit applies, so room must be asked for as the body grows
    earlier: HeldCapture | None = None  # an earlier crawl's capture, which the server may confirm


@dataclass(frozen=True, slots=True)
class PermitWanted:
    """Each time that a request is sent, it needs a permit for its host."""

    number: int  # chosen by the worker, which can thus give up a permit that it is still waiting for
    url: str
    kind: Kind
    is_exploring: bool  # a data request that scrolling or a gesture caused
    stops_clock: bool = False  # a tab's clock stands still meanwhile, so the worker must hear of a host that is stuck


class Admission(Protocol):
    """What a worker asks of the scheduler's side while it holds a lease."""

    async def claim(self, lease_id: int, request: Request, kind: Kind, reuse: Reuse) -> Ticket | HeldCapture | Miss:
        """Get leave to send a request, or a capture that answers it."""

    async def take_permit(self, lease_id: int, wanted: PermitWanted) -> Miss | bool:
        """True when the request may be sent. False, with no permit taken, if it `stops_clock` and the host is stuck."""

    def note_answer(self, lease_id: int, number: int, status: int, multiplexed: bool) -> None: ...

    def end_permit(self, lease_id: int, number: int) -> None: ...

    async def admit(self, ticket_id: int, kind: Kind, length: int | None, shareable: bool) -> Miss | None:
        """Reserve room for the body whose head has arrived."""

    async def extend(self, ticket_id: int, size: int) -> tuple[int, Miss | None]:
        """Reserve more room for a body of unknown size. Returns how much was granted, and why not all."""

    async def store(self, ticket_id: int, exchange: Exchange, kind: Kind, variant: str | None) -> None:
        """Archive an exchange. A body on disk must stay there until this returns."""

    async def abandon(self, ticket_id: int) -> None: ...

    async def count_page(self, lease_id: int) -> Miss | None:
        """Charge the lease as a page."""

    async def take_file_lane(self, lease_id: int) -> bool:
        """Move a lease that was taken for a page among its host's files, if they have room."""

    async def report(self, lease_id: int, event: Event) -> None: ...
