"""Where workers ask before they fetch and hand in what they fetched: shared captures and limits, in one place."""

import asyncio
import itertools
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from ...archive.secrets import redacted
from ...ledger import captures, gaps, judgements, seeds, takedowns, usage
from ...ledger.captures import HeldCapture
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Role
from ...ledger.usage import Breach, Usage
from ...model.http import Exchange, Request, RequestKey, Truncation
from ...model.judgement import Kind, Level, Outcome, SeedOutcome
from ...model.reasons import Code, Reason
from ...model.urls import host_of
from ...profile.quantities import format_size
from ..protocol import (
    LARGEST_UNKNOWN_SIZE,
    Event,
    Miss,
    PermitWanted,
    Reuse,
    Ticket,
)
from ..store.recorder import Entry, meters_of
from ..worker.reuse import answers
from ..worker.revalidation import is_worth_revalidating
from .budget import Meter, Unit, give_back, take
from .events import apply_event
from .seeds import SeedState
from .state import CrawlState
from .workload import Assignment

_WEBCAM = "multipart/x-mixed-replace"
_CLOSED = Miss.failed(Code.NO_ANSWER)
_ShareKey = tuple[int | None, RequestKey]


@dataclass(eq=False, slots=True)
class _Claim:
    assignment: Assignment
    share_key: _ShareKey
    kind: Kind
    meters: list[Meter]
    reserved: int = 0
    handed_in: bool = False
    awaited: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)  # committed, given up, or known to be unshareable


class CrawlAdmission:
    """Implements `protocol.Admission`. Bodies on disk are archived in `recordings`, which outlasts the leases."""

    def __init__(self, state: CrawlState, recordings: asyncio.TaskGroup) -> None:
        self._state = state
        self._profile = state.profile
        self._crawl_id = state.crawl_id
        self._reader = state.reader
        self._writer = state.writer
        self._budget = state.budget
        self._recordings = recordings
        self._being_recorded: set[asyncio.Task[None]] = set()
        self._leases: dict[int, Assignment] = {}
        self._claims: dict[int, _Claim] = {}
        self._under_way: dict[_ShareKey, _Claim] = {}
        self._charging: set[tuple[int, int]] = set()  # seeds and captures whose charge is not yet committed
        self._endless: LRUCache[tuple[int, str], bool] = LRUCache(10_000)  # seeds and live streams that they have
        self._ticket_ids = itertools.count(1)

    def assign(self, row: Judgement, seed: SeedState) -> Assignment:
        return Assignment(row, seed, self._meters_for(seed, row.url), counted=bool(row.counted))

    def open(self, assignment: Assignment) -> None:
        self._leases[assignment.id] = assignment

    def close(self, assignment: Assignment) -> None:
        """Give back whatever the lease still holds."""
        self._leases.pop(assignment.id, None)
        for ticket_id in list(assignment.tickets):
            self._abandon(ticket_id)
        self._state.permits.end_all(assignment.id)
        self.release_page(assignment)

    async def all_recorded(self) -> None:
        if self._being_recorded:
            await asyncio.wait(self._being_recorded)
        await self._writer.flush()

    async def report(self, lease_id: int, event: Event) -> None:
        if assignment := self._leases.get(lease_id):
            apply_event(self._state, assignment, event)

    async def take_file_lane(self, lease_id: int) -> bool:
        return lease_id in self._leases and self._state.workload.take_file_lane(self._leases[lease_id])

    def hold_page(self, assignment: Assignment) -> Meter | None:
        """Take room for a page, or return the meter that has none."""
        if full := take(assignment.meters, "pages", 1):
            return full
        assignment.holds_page = True
        for meter in assignment.meters:
            meter.undecided_pages += 1
        return None

    async def count_page(self, lease_id: int) -> Miss | None:
        if not (assignment := self._leases.get(lease_id)):
            return _CLOSED
        if assignment.counted:  # what it lacked when it was last open is found out anew
            self._writer.post(partial(gaps.forget, seed_id=assignment.row.seed_id, url_id=assignment.row.url_id))
            return None
        if not assignment.holds_page and (full := self.hold_page(assignment)):
            return self.refuse(assignment, full.breach("pages"))
        self.release_page(assignment, is_page=True)
        assignment.counted = True
        key, url = assignment.row.key, assignment.row.url

        def count(ledger: Ledger) -> None:
            judgements.update(ledger, key, counted=True)
            usage.add(ledger, self._crawl_id, meters_of(key.seed_id, url), Usage(pages=1))

        self._writer.post(count)
        return None

    async def claim(self, lease_id: int, request: Request, kind: Kind, reuse: Reuse) -> Ticket | HeldCapture | Miss:
        if not (assignment := self._leases.get(lease_id)):
            return _CLOSED
        if kind != Kind.ROBOTS and takedowns.is_erased(self._reader, request.url):
            return Miss(Outcome.BLOCKED, Reason(Code.RULE, "erased"))
        role = Role.of(kind)
        governed = role == Role.EMBED and self._profile.politeness.robots_for_embeds
        if governed and (miss := await self._state.screen.embed_refusal(assignment, request.url)):
            return miss
        share_key = assignment.seed.owner_id, request.key
        whole = await self._earlier(share_key, request, reuse) if reuse != Reuse.NONE else None
        if whole and not await self._state.screen.is_forbidden(assignment, request.url):
            return self._reuse(assignment, share_key[1], kind, whole)
        if lease_id not in self._leases:
            return _CLOSED
        meters = [] if role == Role.GUIDE else self._meters_for(assignment.seed, request.url)
        if role == Role.EMBED and (miss := self._embed_refusal(assignment, request.url, meters)):
            return miss
        if full := take(meters, "objects", 1):
            return self._no_room(assignment, kind, full, "objects")
        ticket_id, claim = next(self._ticket_ids), _Claim(assignment, share_key, kind, meters)
        self._claims[ticket_id] = claim
        assignment.tickets.add(ticket_id)
        if request.method == "GET":
            self._under_way.setdefault(share_key, claim)
        if role != Role.EMBED and (slot := assignment.slot):
            self._state.queues.keep_distance(host_of(assignment.row.url), slot.queue.lane, assignment.delay)
        metered = self._profile.limits.file_size is not None or any(m.limits.bytes is not None for m in meters)
        return Ticket(ticket_id, metered and bool(meters), self._to_revalidate(assignment, request, reuse))

    async def take_permit(self, lease_id: int, wanted: PermitWanted) -> Miss | bool:
        if not (assignment := self._leases.get(lease_id)):
            return _CLOSED
        return await self._state.permits.take(assignment, wanted)

    def note_answer(self, lease_id: int, number: int, status: int, multiplexed: bool) -> None:
        self._state.permits.note_answer(lease_id, number, status, multiplexed)

    def end_permit(self, lease_id: int, number: int) -> None:
        self._state.permits.end(lease_id, number)

    def _to_revalidate(self, assignment: Assignment, request: Request, reuse: Reuse) -> HeldCapture | None:
        if request.method != "GET" or reuse == Reuse.NONE:
            return None
        whole = captures.last_kept(self._reader, self._crawl_id, request.url, assignment.seed.owner_id)
        return whole if whole and is_worth_revalidating(whole) else None

    def _meters_for(self, seed: SeedState, url: str) -> list[Meter]:
        budget = self._budget
        return [budget.crawl, *budget.of_seed(seed.id, seed.seed), *budget.of_host(host_of(url))]

    async def admit(self, ticket_id: int, kind: Kind, length: int | None, shareable: bool) -> Miss | None:
        if not (claim := self._claims.get(ticket_id)):
            return _CLOSED
        claim.kind = kind
        if not shareable:
            self._end(claim)
        if kind in (Kind.FILE, Kind.REDIRECT):
            self.release_page(claim.assignment)
        if not length or not claim.meters:
            return None
        if (largest := self._profile.limits.file_size) is not None and length > largest:
            return self._too_large(claim.assignment, largest)
        if full := take(claim.meters, "bytes", length):
            return self._no_room(claim.assignment, kind, full, "bytes")
        claim.reserved = length
        return None

    async def extend(self, ticket_id: int, size: int) -> tuple[int, Miss | None]:
        if not (claim := self._claims.get(ticket_id)):
            return 0, _CLOSED
        largest = self._profile.limits.file_size
        allowed = (LARGEST_UNKNOWN_SIZE if largest is None else largest) - claim.reserved
        tightest = min(claim.meters, key=lambda meter: meter.room("bytes"))
        granted = int(min(size, allowed, tightest.room("bytes")))
        take(claim.meters, "bytes", granted)
        claim.reserved += granted
        if granted == size:
            return granted, None
        if granted == allowed:
            return granted, self._too_large(claim.assignment, claim.reserved)
        return granted, self._no_room(claim.assignment, claim.kind, tightest, "bytes")

    async def store(self, ticket_id: int, exchange: Exchange, kind: Kind, variant: str | None) -> None:
        if not (claim := self._claims.pop(ticket_id, None)):
            return
        assignment = claim.assignment
        assignment.tickets.remove(ticket_id)
        give_back(claim.meters, "bytes", claim.reserved - exchange.received)
        claim.handed_in = True
        self.save_clocks(claim.meters)
        if exchange.truncated == Truncation.TIME and (kind == Kind.MEDIA or exchange.response.media_type == _WEBCAM):
            self._endless[assignment.seed.id, exchange.request.url] = True
        stored = redacted(exchange, signed_in=assignment.seed.seed.auth is not None, secrets=assignment.seed.secrets)
        entry = Entry(assignment.requester, claim.share_key[1], stored, kind, variant)
        if isinstance(exchange.body.content, bytes):
            await self._record(claim, entry)
        else:  # once charged, it is archived even if a time limit ends the lease
            task = self._recordings.create_task(self._record(claim, entry))
            self._being_recorded.add(task)
            task.add_done_callback(self._being_recorded.discard)
            await asyncio.shield(task)

    async def abandon(self, ticket_id: int) -> None:
        self._abandon(ticket_id)

    def save_clocks(self, meters: list[Meter]) -> None:
        for meter in meters:
            if meter.limits.time is not None:
                clock = Usage(seconds=meter.seconds(asyncio.get_running_loop().time()))
                self._writer.post(partial(usage.add, crawl_id=self._crawl_id, keys=[meter.key], used=clock))

    def refuse(self, assignment: Assignment, breach: Breach) -> Miss:
        """Make a limit the seed's outcome."""
        if assignment.limited_by != breach.rule:
            assignment.limited_by = breach.rule
            self._writer.post(partial(seeds.note_limit, seed_id=assignment.seed.id, breach=breach))
        level = Level.SEED if breach.key[0] == "seed" else Level.COLLECTION
        return Miss(Outcome.OVER_LIMIT, Reason(Code.LIMIT, breach.rule), level)

    def shut(self, meter: Meter, breach: Breach) -> None:
        """Let no new page start under a meter."""
        if not meter.closed:
            meter.closed = breach
            self._writer.post(
                lambda ledger: usage.close(ledger, self._crawl_id, breach.key, breach.outcome, breach.rule)
            )

    def _embed_refusal(self, assignment: Assignment, url: str, meters: list[Meter]) -> Miss | None:
        if (assignment.seed.id, url) in self._endless:  # else a radio in the footer is recorded on every page
            return Miss.failed(Code.ENDLESS_AGAIN)
        now = asyncio.get_running_loop().time()
        for meter in meters:
            meter.start_clock(now)
            if meter.time_left(now) <= 0:
                return self.refuse(assignment, meter.out_of_time())
        return None

    async def _record(self, claim: _Claim, entry: Entry) -> None:
        await self._state.recorder.record(entry, lambda: self._end(claim))
        if claim.awaited:
            self._writer.hurry()

    async def _earlier(self, share_key: _ShareKey, request: Request, reuse: Reuse) -> HeldCapture | None:
        """A capture that answers the request, waiting for one that is under way."""
        if claim := self._under_way.get(share_key):
            claim.awaited = True
            if claim.handed_in:
                self._writer.hurry()
            await claim.ended.wait()
        found = captures.whole_answers(self._reader, self._crawl_id, share_key[1], share_key[0])
        return next((whole for whole in found if answers(whole, request, reuse)), None)

    def _reuse(self, assignment: Assignment, request: RequestKey, kind: Kind, whole: HeldCapture) -> HeldCapture | Miss:
        """A seed is charged once for each capture that it uses. The crawl and the host paid when it was fetched."""
        seed, charge_key = assignment.seed, (assignment.seed.id, whole.id)
        used = charge_key in self._charging or judgements.has_used(self._reader, seed.id, whole.id, request.url)
        if charge := not used and Role.of(kind) != Role.GUIDE:
            meters = self._budget.of_seed(seed.id, seed.seed)
            if full := take(meters, "objects", 1):
                return self._no_room(assignment, kind, full, "objects")
            if full := take(meters, "bytes", whole.bytes):
                give_back(meters, "objects", 1)
                return self._no_room(assignment, Kind.MEDIA if whole.kind == Kind.MEDIA else kind, full, "bytes")
            self._charging.add(charge_key)
        self._writer.post(
            partial(self._state.recorder.record_reuse, assignment.requester, request, kind, whole, charge),
            (lambda _: self._charging.discard(charge_key)) if charge else None,
        )
        return whole

    def _no_room(self, assignment: Assignment, kind: Kind, meter: Meter, unit: Unit) -> Miss:
        if kind not in (Kind.FILE, Kind.MEDIA):
            self.shut(meter, meter.breach(unit))
        return self.refuse(assignment, meter.breach(unit))

    def _too_large(self, assignment: Assignment, largest: int) -> Miss:
        rule = f"limits.file_size: {format_size(largest)}"
        return self.refuse(assignment, Breach(usage.CRAWL, SeedOutcome.BYTE_LIMIT, rule))

    def release_page(self, assignment: Assignment, *, is_page: bool = False) -> None:
        """Keep the room that `hold_page` took, or give it back."""
        if assignment.holds_page:
            assignment.holds_page = False
            for meter in assignment.meters:
                meter.undecided_pages -= 1
            if not is_page:
                give_back(assignment.meters, "pages", 1)
            self._state.queues.unpark()

    def _abandon(self, ticket_id: int) -> None:
        if claim := self._claims.pop(ticket_id, None):
            claim.assignment.tickets.remove(ticket_id)
            give_back(claim.meters, "objects", 1)
            give_back(claim.meters, "bytes", claim.reserved)
            self._end(claim)

    def _end(self, claim: _Claim) -> None:
        claim.ended.set()
        if self._under_way.get(claim.share_key) is claim:
            del self._under_way[claim.share_key]
