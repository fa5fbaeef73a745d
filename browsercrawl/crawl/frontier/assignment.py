"""The scheduler's side of a lease."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from ...ledger.judgements import Judgement
from ..protocol import Miss, Stage
from .budget import Meter
from .seeds import SeedState


@dataclass(eq=False, slots=True)
class Assignment:
    id: int
    row: Judgement
    seed: SeedState
    meters: list[Meter]  # the crawl's, the seed's and the host's
    stage: Stage = Stage.FETCHING
    holds_page: bool = False  # room for a page is taken, in case it is one
    counted: bool = False
    novel: bool = False  # it brought an image or a recording that the crawl did not have
    limited_by: str | None = None  # a limit refused or cut something of it
    tickets: set[int] = field(default_factory=set)
    last_try: bool = False
    on_request: Callable[[], None] = lambda: None  # its own request is about to be sent
    vacate: Callable[[], None] = lambda: None  # its page is closed, and the host may open another

    @property
    def may_be_overtaken(self) -> bool:
        """Not where room can run out before its embeds have theirs, nor while it may be what shows up a trap."""
        return not self.row.suspect and not any(meter.bounds_embeds for meter in self.meters)


@dataclass(frozen=True)
class Listeners:
    """How the desk reaches the scheduler."""

    changed: Callable[[], None]
    entered: Callable[[Assignment, Stage], None]
    slow_down: Callable[[str, float | None], None]
    robots_refusal: Callable[[Assignment, str], Awaitable[Miss | None]]
    asked_pause: Callable[[str], float]
    is_forbidden: Callable[[Assignment, str], Awaitable[bool]]
