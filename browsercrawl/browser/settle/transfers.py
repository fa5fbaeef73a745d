"""Decides which of a tab's requests are waited for: all, except those that the site has shown to change nothing."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from ...model.http import header
from ...model.traffic import Traffic, Transfer
from ...model.urls import domain_of, host_of
from ..driver.frames import Message
from .addresses import address_of, place_of, question_of
from .evidence import SiteEvidence

LONGEST_SILENCE = 30  # seconds
GLANCE = 1.0  # seconds in which a stream or a recording can show its beginning
TRIAL = 3.0  # seconds for an answer that is not expected, or that no code waits for
HELD = 5.0  # seconds: a server that takes so long to say nothing, and is asked again, serves a long poll
STREAMS = ("text/event-stream", "multipart/x-mixed-replace")


@dataclass(slots=True, eq=False)
class _Series:
    """This page's requests to one address."""

    address: str
    url: str  # the latest
    since: float  # when it began, or last changed the page
    answers: int = 0
    questions: Counter[int] = field(default_factory=Counter)  # answered since the last gesture
    latest: "_Watch | None" = None  # the one that ended last
    repeats: bool = False  # it asks again what it has asked, or on a timer
    is_held: bool = False  # it is a long poll
    mattered: bool = False  # an answer other than its first changed the page
    is_given_up: bool = False
    is_prompted: bool = False  # a gesture has come since its latest request


@dataclass(slots=True, eq=False)
class _Watch:
    transfer: Transfer
    series: _Series
    # The address and the place in the series: a long poll often begins with a few quick answers that matter.
    turn: tuple[str, int]
    is_foreign: bool
    is_awaited: bool = True
    is_given_up: bool = False
    is_on_trial: bool | None = None
    answered: float | None = None
    ended: float = 0

    @property
    def url(self) -> str:
        return self.transfer.request.url

    @property
    def awaited(self) -> Hashable:
        if self.answered is not None:
            return "end", self.turn
        return "answer", place_of(self.url.partition("?")[0]) if self.is_foreign else self.turn


class Transfers:
    def __init__(self, traffic: Traffic, evidence: SiteEvidence, page: str, page_timeout: float) -> None:
        self._clock = traffic.clock
        self.last_busy = self._clock()
        self.patience = min(LONGEST_SILENCE, page_timeout * 0.6)
        self._longest = page_timeout * 0.6  # for a body, or a chain of requests
        self._changed = asyncio.Event()
        self._traffic = traffic
        self._evidence = evidence
        self._page = page
        self._domain = domain_of(host_of(page))
        self._watches: dict[Transfer, _Watch] = {}
        self._series: dict[str, _Series] = {}
        self._places: dict[str, list[_Series]] = {}
        self._latest: dict[str, _Watch] = {}  # by URL
        self._sent: set[str] = set()  # by scripts
        self._heard: set[str] = set()  # of those, the ones whose answer some code waits for
        self._polled: set[str] = set()
        self._signs: set[str] = set()
        self._outlasted: set[str] = set()  # signs
        self._despaired: set[str] = set()  # places that this page has waited for in vain
        self._is_parsing = True
        self._overdue: str | None = None
        self._dropped: str | None = None  # a script, without which the page may never have started

    @property
    def overdue(self) -> str | None:
        """What the page was still waiting for when the crawler stopped, with no evidence that it changes nothing."""
        awaited = (watch for watch in self._watches.values() if watch.is_awaited and not self._is_excused(watch))
        url = self._overdue or next((watch.url for watch in awaited), None)
        return url and url.partition("?")[0]

    @property
    def signs(self) -> set[str]:
        """By which the page says that it is busy, except those that this site shows whether it is or not."""
        return {sign for sign in self._signs - self._outlasted if not self._evidence.never_comes(("gone", sign))}

    async def quiet(self, until: float) -> None:
        """Return when nothing worth waiting for is open, or at `until` on the page's clock."""
        while (left := min(self.time_left(), until - self._clock())) > 0:
            await self.change(left)
            self.last_busy = self._clock()

    async def change(self, seconds: float) -> None:
        """Return when a transfer begins, is answered or ends, or after `seconds`."""
        self._changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    async def follow(self) -> None:
        """Run this all through the visit: a silent script holds up the parser long before anyone settles the page."""
        while True:
            self._traffic.changed.clear()
            left = self.time_left()
            self._changed.set()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(min(left, 1) or None):  # another tab may bring evidence meanwhile
                    await self._traffic.changed.wait()

    def time_left(self) -> float:
        """Seconds until the next awaited transfer runs out of patience, or 0 if none is awaited."""
        now = self._clock()
        self._catch_up(now)
        return min((left for watch in self._watches.values() if (left := self._weigh(watch, now)) > 0), default=0)

    def hear(self, report: Message, *, is_top: bool) -> None:
        """Take in a frame's evidence, from `scripts/effects.js`."""
        now = self._clock()
        self._catch_up(now)
        if is_top:
            for sign in self._signs.difference(report["signs"]):
                self._evidence.note_came(("gone", sign))
            self._signs, self._is_parsing = set(report["signs"]), report["parsing"]
        self._sent.update(report["sent"])
        self._heard.update(report["heard"])
        self._polled.update(report["polled"])
        for url in report["useful"]:
            if watch := self._latest.get(url):
                self._note_useful(watch.series.latest or watch, now)

    def ignores(self, url: str) -> bool:
        """Whether the page's request for `url` was or will be left behind."""
        watch = self._latest.get(url)
        if watch and not watch.is_awaited and not (watch.ended and watch.series.is_prompted):
            return True
        now, series = self._clock(), self._places.get(place_of(url), ())
        if url in self._polled:
            return any(self._is_idle(each, now) for each in series)
        return bool(series) and all(self._is_idle(each, now) and not each.is_prompted for each in series)

    def is_noise(self, url: str) -> bool:
        """Whether asking for `url` shows nothing of the site: it is a poll, or a report to another site."""
        watch = self._latest.get(url)
        is_report = watch and self._is_unheard(url) and (watch.is_foreign or watch.transfer.request.method != "GET")
        return bool(is_report) or url in self._polled or self.ignores(url)

    def expects(self, url: str) -> bool:
        """Whether a timer's next request, like the one for `url`, is worth waiting for."""
        watch = self._latest.get(url)
        return watch is not None and not self._is_idle(watch.series, self._clock())

    def hoped_for(self, upcoming: list[str]) -> list[str]:
        """The requests that were left behind, and that a page which says it is busy may be waiting for after all."""
        left = [watch for watch in self._watches.values() if not (watch.is_given_up or _is_recording(watch.transfer))]
        left += [self._latest[url] for url in upcoming if url in self._latest]
        return [
            watch.url
            for watch in left
            if not self._is_unheard(watch.url) and place_of(watch.url) not in self._despaired
        ]

    def is_promised(self, urls: list[str]) -> bool:
        """Whether the server has said, with 202 Accepted, that it is still working on one of these."""
        ended = (self._latest[url].series.latest for url in urls if url in self._latest)
        responses = (watch.transfer.response for watch in ended if watch and watch.transfer.request.method == "GET")
        return any(response and response.status == 202 for response in responses)

    def progressed(self) -> None:
        """The page is being scrolled or operated, so what it asks for next may be a reaction."""
        self._traffic.is_prompted = True
        for series in self._series.values():
            series.is_prompted = True

    def conclude(self, upcoming: list[str], waited_for: list[str]) -> None:
        """The page is at rest, or has said in vain for all our patience that it is busy with `waited_for`."""
        self._overdue = self._overdue or next(iter(waited_for), None)
        self._despaired.update(map(place_of, waited_for))
        now, signs = self._clock(), self.signs
        unanswered = [watch for watch in self._watches.values() if watch.answered is None]
        # A sign that stays while an answer is missing may be true.
        if all(watch.series.answers or self._is_excused(watch) for watch in unanswered):
            for sign in signs:
                self._evidence.note_in_vain(("gone", sign), self._page)
        self._overdue = self._overdue or (self._dropped if signs else None)
        self._dropped = None
        self._outlasted |= signs
        if waited_for:
            return
        running = [*self._watches.values(), *(self._latest[url] for url in upcoming if url in self._latest)]
        for series in {watch.series for watch in running}:
            if series.repeats and series.latest and not self._is_unheard(series.url) and self._is_idle(series, now):
                self._evidence.note_idle_poll(series.latest.turn if series.is_held else series.address)

    def _catch_up(self, now: float) -> None:
        begun, self._traffic.begun = self._traffic.begun, []
        self._note_progress(now)
        for transfer in begun:
            self._watches[transfer] = self._latest[transfer.request.url] = self._watch(transfer, now)
        if begun:
            self._note_progress(now)

    def _note_progress(self, now: float) -> None:
        for transfer, watch in list(self._watches.items()):
            if transfer.response and watch.answered is None:
                if not watch.is_given_up:
                    self._evidence.note_came(watch.awaited)
                watch.answered = now
            if transfer not in self._traffic.open:
                del self._watches[transfer]
                self._note_end(watch, now)

    def _note_end(self, watch: _Watch, now: float) -> None:
        series = watch.series
        watch.ended = now
        if watch.is_awaited:
            self.last_busy = now
            self._evidence.note_came(watch.awaited)
        series.latest = watch
        series.answers += 1
        series.questions[question_of(watch.transfer.request)] += 1

    def _watch(self, transfer: Transfer, now: float) -> _Watch:
        request = transfer.request
        address = address_of(request)
        if not (series := self._series.get(address)):
            series = self._series[address] = _Series(address, request.url, now)
            self._places.setdefault(place_of(request.url), []).append(series)
        previous, series.url = series.latest, request.url
        is_at_once = previous is not None and now - previous.ended < GLANCE
        if series.is_prompted and request.url not in self._polled and not (series.repeats and is_at_once):
            series.questions.clear()
            series.repeats = series.is_held = series.is_given_up = False
            series.since, previous = now, None
        series.is_prompted = False
        is_alone = all(watch.series is not series for watch in self._watches.values())
        was_held = previous is not None and previous.ended - previous.transfer.started >= HELD
        series.is_held = was_held and is_alone and _is_data(transfer) and _says_little(previous)
        # A second asking may be a retry, or another part of the page.
        series.repeats = series.is_held or series.questions[question_of(request)] > 1
        is_foreign = domain_of(host_of(request.url)) != self._domain
        return _Watch(transfer, series, (address, min(series.answers, 3)), is_foreign)

    def _note_useful(self, watch: _Watch, now: float) -> None:
        series = watch.series
        series.since = now
        self._polled.discard(series.url)
        if series.is_held or self._evidence.is_idle_poll(watch.turn):
            self._evidence.note_useful_poll(watch.turn)
            series.is_held = series.repeats = False
        if series.answers > 1:
            series.mattered = True
            self._evidence.note_useful_poll(series.address)

    def _is_idle(self, series: _Series, now: float) -> bool:
        """Whether it is a poll whose answers have been seen to change nothing."""
        series.repeats |= series.url in self._polled
        if series.is_given_up or series.is_held:
            return True
        if not series.latest or (series.mattered and now - series.since < self.patience / 3):
            return False
        if not series.repeats:
            return self._evidence.never_comes(("last", series.address))
        response = series.latest.transfer.response
        if self._is_unheard(series.url) or (response and response.media_type.startswith("image/")):
            return True
        return self._evidence.is_idle_poll(series.address) or now - series.since > self.patience / 3

    def _weigh(self, watch: _Watch, now: float) -> float:
        """The seconds for which it is still awaited. Only giving up is final: evidence may turn."""
        transfer = watch.transfer
        is_aside = watch.series.repeats or self._is_unheard(watch.url) or _is_for_player(transfer)
        transfer.stops_clock = not (is_aside or watch.is_given_up)
        if watch.is_given_up:
            return 0
        if _is_recording(transfer):  # a player reads only as fast as it plays, and the crawl fetches it whole
            left = 0 if _is_for_player(transfer) else (watch.answered or now) + GLANCE - now
        elif transfer.response and transfer.response.media_type in STREAMS:
            transfer.is_background = True
            left = (watch.answered or now) + GLANCE - now
        elif self._is_idle(watch.series, now) or self._evidence.is_idle_poll(watch.turn):
            transfer.is_background = not watch.series.is_given_up
            left = 0
        elif self._evidence.never_comes(watch.awaited):
            if watch.is_on_trial is None:
                watch.is_on_trial = self._evidence.is_due_for_trial(watch.awaited)
            transfer.is_background = True
            left = transfer.started + TRIAL - now if watch.is_on_trial else 0
            if left <= 0:
                self._drop(watch)
        else:
            transfer.is_background = False
            if (left := self._deadline(watch) - now) <= 0:
                self._give_up(watch, now)
        watch.is_awaited = left > 0
        return left

    def _deadline(self, watch: _Watch) -> float:
        series = watch.series
        if watch.answered is not None:
            return watch.answered + self._longest
        patience = self.patience
        if self._is_unheard(watch.url) and (watch.is_foreign or watch.transfer.request.method != "GET"):
            patience = min(patience, TRIAL)
        elif watch.is_foreign and not (_is_data(watch.transfer) or self._is_parsing or self.signs):
            patience /= 3
        # Those that queue behind their like are not silent while these are being answered.
        silent_since = max(watch.transfer.started, series.latest.ended if series.latest else 0)
        is_chained = series.latest and series.latest.ended <= watch.transfer.started + GLANCE
        return min(silent_since + patience, series.since + self._longest) if is_chained else silent_since + patience

    def _give_up(self, watch: _Watch, now: float) -> None:
        transfer, series = watch.transfer, watch.series
        watch.is_given_up = True
        is_excused = self._is_excused(watch)
        if not is_excused:
            self._overdue = self._overdue or transfer.request.url
        is_endless_chain = watch.answered is None and series.answers > 3 and now - series.since >= self._longest
        series.is_given_up = is_endless_chain
        if is_excused or not self.signs:
            is_chain = is_endless_chain and _is_data(transfer) and not series.mattered
            self._evidence.note_in_vain(("last", series.address) if is_chain else watch.awaited, self._page)
        transfer.is_background = self._is_unheard(watch.url)
        if self._drop(watch) and header(transfer.request.headers, "sec-fetch-dest") in ("script", ""):
            self._dropped = transfer.request.url

    def _drop(self, watch: _Watch) -> bool:
        """A script's own request may stay open. Any other keeps the page from its `load` event."""
        if is_blocking := watch.answered is None and not self._is_by_script(watch):
            watch.is_given_up = True
            watch.transfer.drop()
        return is_blocking

    def _is_by_script(self, watch: _Watch) -> bool:
        if header(watch.transfer.request.headers, "sec-fetch-dest"):
            return _is_data(watch.transfer)
        return watch.url in self._sent

    def _is_unheard(self, url: str) -> bool:
        return url in self._sent and url not in self._heard

    def _is_excused(self, watch: _Watch) -> bool:
        """Whether the page is whole without it. Another site's silence counts only if the page says that it waits."""
        return self._is_unheard(watch.url) or (watch.is_foreign and not (self.signs and self._is_by_script(watch)))


def _is_data(transfer: Transfer) -> bool:
    """Over plain http a browser does not say what a request is for, but names the types of pictures and pages."""
    headers = transfer.request.headers
    if destination := header(headers, "sec-fetch-dest"):
        return destination == "empty"
    return not header(headers, "accept").startswith(("image/", "text/html", "text/css"))


def _says_little(watch: _Watch | None) -> bool:
    """Unlike a slow server's part of a list."""
    response = watch and watch.transfer.response
    return not response or (response.length or 0) < 1000


def _is_for_player(transfer: Transfer) -> bool:
    headers = transfer.request.headers
    is_unpacked = header(headers, "accept-encoding").startswith("identity;q=1")  # as only Chromium's player asks
    return is_unpacked or header(headers, "sec-fetch-dest") in ("audio", "video")


def _is_recording(transfer: Transfer) -> bool:
    response = transfer.response
    return _is_for_player(transfer) or bool(response and response.media_type.startswith(("audio/", "video/")))
