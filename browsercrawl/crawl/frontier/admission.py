"""Where workers ask before they fetch and hand in what they fetched: shared captures and limits, in one place."""

import asyncio
import itertools
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from ...archive.secrets import redacted
from ...ledger import captures, judgements, seeds, usage
from ...ledger.captures import Whole
from ...ledger.database import Ledger
from ...ledger.judgements import Role
from ...ledger.usage import Usage
from ...model.http import Exchange, Request, Truncation
from ...model.judgement import Kind, Level, Outcome, SeedOutcome
from ...model.urls import host_of
from ...profile.profile import Profile
from ...profile.quantities import format_size
from ..protocol import LARGEST_UNKNOWN_SIZE, LONGEST_QUICK_PAUSE, Miss, Reuse, Stage, Ticket
from ..store.recorder import Entry, Recorder, meters_of
from ..store.writer import Writer
from ..worker.reuse import answers
from .assignment import Assignment, Listeners
from .budget import Breach, Budget, Meter, Unit, give_back, take
from .seeds import SeedState

_WEBCAM = "multipart/x-mixed-replace"
_CLOSED = Miss(Outcome.FAILED, "the page was closed")


@dataclass(eq=False, slots=True)
class _Fetch:
    assignment: Assignment
    share_key: tuple[int | None, str]
    kind: Kind
    meters: list[Meter]
    reserved: int = 0
    handed_in: bool = False
    awaited: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)  # committed, given up, or known to be unshareable


class CrawlAdmission:
    """Implements `messages.Desk`."""

    listeners: Listeners

    def __init__(self, profile: Profile, crawl_id: int, reader: Ledger, writer: Writer, recorder: Recorder) -> None:
        self._profile = profile
        self.crawl_id = crawl_id
        self._reader = reader
        self._writer = writer
        self._recorder = recorder
        self.budget = Budget(profile, lambda key: usage.get(reader, crawl_id, key))
        self.assignments: dict[int, Assignment] = {}
        self._fetches: dict[int, _Fetch] = {}
        self._under_way: dict[tuple[int | None, str], _Fetch] = {}
        self._charging: set[tuple[int, int]] = set()  # seeds and captures whose charge is not yet committed
        self._endless: LRUCache[tuple[int, str], bool] = LRUCache(10_000)  # seeds and live streams that they have
        self._ticket_ids = itertools.count(1)
        self.recordings: set[asyncio.Task[None]] = set()

    def open(self, assignment: Assignment) -> None:
        self.assignments[assignment.id] = assignment

    def close(self, assignment: Assignment) -> None:
        """Give back whatever the lease still holds."""
        self.assignments.pop(assignment.id, None)
        for ticket_id in list(assignment.tickets):
            self._abandon(ticket_id)
        self._settle_page(assignment, is_page=False)

    def hold_page(self, assignment: Assignment) -> Meter | None:
        """Take room for a page, or return the meter that has none."""
        if full := take(assignment.meters, "pages", 1):
            return full
        assignment.holds_page = True
        for meter in assignment.meters:
            meter.unsettled_pages += 1
        return None

    async def count_page(self, lease_id: int) -> Miss | None:
        if not (assignment := self.assignments.get(lease_id)):
            return _CLOSED
        if assignment.counted:
            return None
        if not assignment.holds_page and (full := self.hold_page(assignment)):
            return self.refuse(assignment, full.breach("pages"))
        self._settle_page(assignment, is_page=True)
        assignment.counted = True
        row = assignment.row

        def count(ledger: Ledger) -> None:
            judgements.change(ledger, row, counted=True, kind=Kind.PAGE)
            usage.add(ledger, self.crawl_id, meters_of(row.seed_id, row.url), Usage(pages=1))

        self._writer.post(count)
        return None

    async def claim(self, lease_id: int, request: Request, kind: Kind, reuse: Reuse) -> Ticket | Whole | Miss:
        if not (assignment := self.assignments.get(lease_id)):
            return _CLOSED
        role = Role.of(kind)
        governed = role == Role.EMBED and self._profile.politeness.robots_for_embeds
        if governed and (miss := await self.listeners.robots_refusal(assignment, request.url)):
            return miss
        share_key = assignment.seed.owner_id, request.url
        whole = await self._earlier(share_key, request, reuse) if reuse != Reuse.NONE else None
        if whole and not await self.listeners.is_forbidden(assignment, request.url):
            return self._reuse(assignment, request.url, kind, whole)
        if lease_id not in self.assignments:
            return _CLOSED
        meters = [] if role == Role.GUIDE else self.meters_for(assignment.seed, request.url)
        if role == Role.EMBED:
            if miss := self._embed_refusal(assignment, request.url, meters):
                return miss
            if request.method == "GET" and (pause := self.listeners.asked_pause(host_of(request.url))):
                if pause > LONGEST_QUICK_PAUSE:
                    return Miss(Outcome.FAILED, "its host had asked for a pause", passing=True)
                await asyncio.sleep(pause)
                return await self.claim(lease_id, request, kind, reuse)
        if full := take(meters, "objects", 1):
            return self._no_room(assignment, kind, full, "objects")
        ticket_id, fetch = next(self._ticket_ids), _Fetch(assignment, share_key, kind, meters)
        self._fetches[ticket_id] = fetch
        assignment.tickets.add(ticket_id)
        if request.method == "GET":
            self._under_way.setdefault(share_key, fetch)
        if role != Role.EMBED:
            assignment.on_request()
        metered = self._profile.limits.file_size is not None or any(m.limits.bytes is not None for m in meters)
        return Ticket(ticket_id, metered and bool(meters))

    def meters_for(self, seed: SeedState, url: str) -> list[Meter]:
        budget = self.budget
        return [budget.crawl, *budget.of_seed(seed.id, seed.seed), *budget.of_host(host_of(url))]

    async def admit(self, ticket_id: int, kind: Kind, length: int | None, shareable: bool) -> Miss | None:
        if not (fetch := self._fetches.get(ticket_id)):
            return _CLOSED
        fetch.kind = kind
        if not shareable:
            self._end(fetch)
        if kind in (Kind.FILE, Kind.REDIRECT):
            self._settle_page(fetch.assignment, is_page=False)
        if not length or not fetch.meters:
            return None
        if (largest := self._profile.limits.file_size) is not None and length > largest:
            return self._too_large(fetch.assignment, largest)
        if full := take(fetch.meters, "bytes", length):
            return self._no_room(fetch.assignment, kind, full, "bytes")
        fetch.reserved = length
        return None

    async def extend(self, ticket_id: int, size: int) -> tuple[int, Miss | None]:
        if not (fetch := self._fetches.get(ticket_id)):
            return 0, _CLOSED
        largest = self._profile.limits.file_size
        allowed = (LARGEST_UNKNOWN_SIZE if largest is None else largest) - fetch.reserved
        tightest = min(fetch.meters, key=lambda meter: meter.room("bytes"))
        granted = int(min(size, allowed, tightest.room("bytes")))
        take(fetch.meters, "bytes", granted)
        fetch.reserved += granted
        if granted == size:
            return granted, None
        if granted == allowed:
            return granted, self._too_large(fetch.assignment, fetch.reserved)
        return granted, self._no_room(fetch.assignment, fetch.kind, tightest, "bytes")

    async def store(self, ticket_id: int, exchange: Exchange, kind: Kind, variant: str | None) -> None:
        if not (fetch := self._fetches.pop(ticket_id, None)):
            return
        assignment = fetch.assignment
        assignment.tickets.remove(ticket_id)
        give_back(fetch.meters, "bytes", fetch.reserved - exchange.body.size)
        fetch.handed_in = True
        self.save_clocks(fetch.meters)
        if exchange.truncated == Truncation.TIME and (kind == Kind.MEDIA or exchange.response.media_type == _WEBCAM):
            self._endless[assignment.seed.id, exchange.request.url] = True
        entry = Entry(assignment, redacted(exchange, signed_in=assignment.seed.seed.auth is not None), kind, variant)
        if isinstance(exchange.body.content, bytes):
            await self._record(fetch, entry)
        else:  # once charged, it is archived even if a time limit ends the lease
            task = asyncio.create_task(self._record(fetch, entry))
            self.recordings.add(task)
            task.add_done_callback(self.recordings.discard)
            await asyncio.shield(task)

    async def abandon(self, ticket_id: int) -> None:
        self._abandon(ticket_id)

    async def enter(self, lease_id: int, stage: Stage) -> None:
        if assignment := self.assignments.get(lease_id):
            self.listeners.entered(assignment, stage)

    async def slow_down(self, host: str, seconds: float | None) -> None:
        self.listeners.slow_down(host, seconds)

    def stop_recording(self) -> None:
        for task in self.recordings:
            task.cancel()

    def save_clocks(self, meters: list[Meter]) -> None:
        for meter in meters:
            if meter.limits.time is not None:
                clock = Usage(seconds=meter.seconds(asyncio.get_running_loop().time()))
                self._writer.post(partial(usage.add, crawl_id=self.crawl_id, keys=[meter.key], used=clock))

    def refuse(self, assignment: Assignment, breach: Breach) -> Miss:
        """Make a limit the seed's outcome."""
        if assignment.limited_by != breach.rule:
            assignment.limited_by = breach.rule
            self._writer.post(lambda ledger: seeds.note_limit(ledger, assignment.seed.id, breach.outcome, breach.rule))
        return Miss(Outcome.OVER_LIMIT, breach.rule, Level.SEED if breach.key[0] == "seed" else Level.COLLECTION)

    def shut(self, meter: Meter, breach: Breach) -> None:
        """Let no new page start under a meter."""
        if not meter.closed:
            meter.closed = breach
            self._writer.post(lambda ledger: usage.close(ledger, self.crawl_id, meter.key, breach.outcome, breach.rule))

    def _embed_refusal(self, assignment: Assignment, url: str, meters: list[Meter]) -> Miss | None:
        if (assignment.seed.id, url) in self._endless:  # else a radio in the footer is recorded on every page
            return Miss(Outcome.FAILED, "it does not end, and its start is archived")
        now = asyncio.get_running_loop().time()
        for meter in meters:
            meter.start_clock(now)
            if meter.time_left(now) <= 0:
                return self.refuse(assignment, meter.out_of_time())
        return None

    async def _record(self, fetch: _Fetch, entry: Entry) -> None:
        await self._recorder.record(entry, lambda: self._end(fetch))
        if fetch.awaited:
            self._writer.hurry()

    async def _earlier(self, share_key: tuple[int | None, str], request: Request, reuse: Reuse) -> Whole | None:
        """A capture that answers the request, waiting for one that is under way."""
        if fetch := self._under_way.get(share_key):
            fetch.awaited = True
            if fetch.handed_in:
                self._writer.hurry()
            await fetch.ended.wait()
        found = captures.whole_answers(self._reader, self.crawl_id, request.url, share_key[0])
        return next((whole for whole in found if answers(whole, request, reuse)), None)

    def _reuse(self, assignment: Assignment, url: str, kind: Kind, whole: Whole) -> Whole | Miss:
        """A seed is charged once for each capture that it uses. The crawl and the host paid when it was fetched."""
        seed, charge_key = assignment.seed, (assignment.seed.id, whole.id)
        used = charge_key in self._charging or judgements.has_used(self._reader, seed.id, whole.id, url)
        if charge := not used and Role.of(kind) != Role.GUIDE:
            meters = self.budget.of_seed(seed.id, seed.seed)
            if full := take(meters, "objects", 1):
                return self._no_room(assignment, kind, full, "objects")
            if full := take(meters, "bytes", whole.bytes):
                give_back(meters, "objects", 1)
                return self._no_room(assignment, Kind.MEDIA if whole.kind == Kind.MEDIA else kind, full, "bytes")
            self._charging.add(charge_key)
        self._writer.post(
            lambda ledger: self._recorder.record_reuse(ledger, assignment, url, kind, whole, charge),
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

    def _settle_page(self, assignment: Assignment, *, is_page: bool) -> None:
        if assignment.holds_page:
            assignment.holds_page = False
            for meter in assignment.meters:
                meter.unsettled_pages -= 1
            if not is_page:
                give_back(assignment.meters, "pages", 1)
            self.listeners.changed()

    def _abandon(self, ticket_id: int) -> None:
        if fetch := self._fetches.pop(ticket_id, None):
            fetch.assignment.tickets.remove(ticket_id)
            give_back(fetch.meters, "objects", 1)
            give_back(fetch.meters, "bytes", fetch.reserved)
            self._end(fetch)

    def _end(self, fetch: _Fetch) -> None:
        fetch.ended.set()
        if self._under_way.get(fetch.share_key) is fetch:
            del self._under_way[fetch.share_key]
