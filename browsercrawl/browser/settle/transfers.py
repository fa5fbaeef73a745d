"""Decides which of a tab's requests are waited for: all, except those that the site has shown to change nothing."""

import asyncio
import contextlib

from ...model.filetypes import ENDLESS_TYPES
from ...model.http import header
from ...model.traffic import Traffic, Transfer
from ...model.urls import domain_of, host_of
from ..reports import Effects
from .addresses import address_of, is_for_player, is_for_script, place_of
from .evidence import SiteEvidence
from .series import PROMPT, Series, Watch
from .signs import BusySigns

LONGEST_SILENCE = 30  # seconds
GLANCE = 1.0  # seconds in which a stream or a recording can show its beginning
TRIAL = 3.0  # seconds for an answer that is not expected, or that no code waits for


class Transfers:
    def __init__(self, traffic: Traffic, evidence: SiteEvidence, page: str, page_timeout: float) -> None:
        self._clock = traffic.clock
        self.last_busy = self._clock()
        self.patience = min(LONGEST_SILENCE, page_timeout * 0.6)
        self.signs = BusySigns(evidence, page)
        self._longest = page_timeout * 0.6  # for a body, or a chain of requests
        self._changed = asyncio.Event()
        self._traffic = traffic
        self._evidence = evidence
        self._page = page
        self._domain = domain_of(host_of(page))
        self._watches: dict[Transfer, Watch] = {}
        self._series: dict[str, Series] = {}
        self._places: dict[str, list[Series]] = {}
        self._latest: dict[str, Watch] = {}  # by URL
        self._sent: set[str] = set()  # by scripts
        self._heard: set[str] = set()  # of those, the ones whose answer some code waits for
        self._polled: set[str] = set()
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

    def hear(self, report: Effects, *, is_top: bool) -> None:
        """Take in a frame's evidence, from `scripts/effects.js`."""
        now = self._clock()
        self._catch_up(now)
        if is_top:
            self.signs.update(report["signs"])
            self._is_parsing = report["parsing"]
        self._sent.update(report["sent"])
        self._heard.update(report["heard"])
        self._polled.update(report["polled"])
        for series in self._series_of([*report["sent"], *report["heard"], *report["polled"]]):
            series.is_unheard = self._is_unheard(series.url)
            series.repeats |= series.url in self._polled
        for watch in filter(None, map(self._latest.get, report["useful"])):
            self._polled.discard(watch.series.url)
            watch.series.note_useful(watch if watch.ended else watch.series.latest or watch, now)

    def ignores(self, url: str) -> bool:
        """Whether the page's request for `url` was or will be left behind."""
        watch = self._latest.get(url)
        if watch and not watch.is_awaited and not (watch.ended and watch.series.is_prompted):
            return True
        now, series = self._clock(), self._places.get(place_of(url), ())
        if url in self._polled:
            return any(each.is_idle(now) for each in series)
        return bool(series) and all(each.is_idle(now) and not each.is_prompted for each in series)

    def is_noise(self, url: str) -> bool:
        """Whether asking for `url` shows nothing of the site: it is a poll, or a report to another site."""
        watch = self._latest.get(url)
        is_report = watch and self._is_unheard(url) and (watch.is_foreign or watch.transfer.request.method != "GET")
        return bool(is_report) or url in self._polled or self.ignores(url)

    def expects(self, url: str) -> bool:
        """Whether a timer's next request, like the one for `url`, is worth waiting for."""
        return not all(series.is_idle(self._clock()) for series in self._series_of([url]))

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
        ended = (series.latest for series in self._series_of(urls))
        responses = (watch.transfer.response for watch in ended if watch and watch.transfer.request.method == "GET")
        return any(response and response.status == 202 for response in responses)

    def progressed(self) -> None:
        """The page is being scrolled or operated, so what it asks for next may be a reaction."""
        for series in self._series.values():
            series.is_prompted = True

    def conclude(self, upcoming: list[str], waited_for: list[str]) -> None:
        """The page is at rest, or has said in vain for all our patience that it is busy with `waited_for`."""
        self._overdue = self._overdue or next(iter(waited_for), None) or (self._dropped if self.signs else None)
        self._dropped = None
        self._despaired.update(map(place_of, waited_for))
        silent = (watch for watch in self._watches.values() if watch.answered is None and not watch.series.answers)
        self.signs.outlast(may_be_true=not all(map(self._is_excused, silent)))
        if not waited_for:
            for series in {watch.series for watch in self._watches.values()} | self._series_of(upcoming):
                series.remember(self._clock())

    def _series_of(self, urls: list[str]) -> set[Series]:
        return {self._latest[url].series for url in urls if url in self._latest}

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
                watch.series.end(watch, now)
                if watch.is_awaited:
                    self.last_busy = now
                    self._evidence.note_came(watch.awaited)

    def _watch(self, transfer: Transfer, now: float) -> Watch:
        url, address = transfer.request.url, address_of(transfer.request)
        if not (series := self._series.get(address)):
            series = self._series[address] = Series(address, self._evidence, self.patience / 3)
            self._places.setdefault(place_of(url), []).append(series)
        series.is_unheard = self._is_unheard(url)
        is_foreign = domain_of(host_of(url)) != self._domain
        return series.begin(transfer, now, is_polled=url in self._polled, is_foreign=is_foreign)

    def _weigh(self, watch: Watch, now: float) -> float:
        """The seconds for which it is still awaited. Only giving up is final: evidence may turn."""
        transfer = watch.transfer
        is_aside = watch.series.repeats or self._is_unheard(watch.url) or is_for_player(transfer.request)
        transfer.stops_clock = not (is_aside or watch.is_given_up)
        if watch.is_given_up:
            return 0
        if _is_recording(transfer):  # a player reads only as fast as it plays, and the crawl fetches it whole
            left = 0 if is_for_player(transfer.request) else (watch.answered or now) + GLANCE - now
        elif transfer.response and transfer.response.media_type in ENDLESS_TYPES:
            transfer.is_background = True
            left = (watch.answered or now) + GLANCE - now
        elif watch.series.is_idle(now) or any(map(self._evidence.is_idle_poll, (watch.ordinal, watch.question))):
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

    def _deadline(self, watch: Watch) -> float:
        series = watch.series
        if watch.answered is not None:
            return watch.answered + self._longest
        patience = self.patience
        if self._is_unheard(watch.url) and (watch.is_foreign or watch.transfer.request.method != "GET"):
            patience = min(patience, TRIAL)
        elif watch.is_foreign and not (is_for_script(watch.transfer.request) or self._is_parsing or self.signs):
            patience /= 3
        # Those that queue behind their like are not silent while these are being answered.
        silent_since = max(watch.transfer.started, series.latest.ended if series.latest else 0)
        is_chained = series.latest and series.latest.ended <= watch.transfer.started + PROMPT
        return min(silent_since + patience, series.since + self._longest) if is_chained else silent_since + patience

    def _give_up(self, watch: Watch, now: float) -> None:
        transfer, series = watch.transfer, watch.series
        watch.is_given_up = True
        is_excused = self._is_excused(watch)
        if not is_excused:
            self._overdue = self._overdue or transfer.request.url
        is_endless_chain = watch.answered is None and series.answers > 3 and now - series.since >= self._longest
        series.is_given_up = is_endless_chain
        if is_excused or not self.signs:
            is_chain = is_endless_chain and is_for_script(transfer.request) and not series.mattered
            self._evidence.note_in_vain(("last", series.address) if is_chain else watch.awaited, self._page)
        transfer.is_background = self._is_unheard(watch.url)
        if self._drop(watch) and header(transfer.request.headers, "sec-fetch-dest") in ("script", ""):
            self._dropped = transfer.request.url

    def _drop(self, watch: Watch) -> bool:
        """A script's own request may stay open. Any other keeps the page from its `load` event."""
        if is_blocking := watch.answered is None and not self._is_by_script(watch):
            watch.is_given_up = True
            watch.transfer.drop()
        return is_blocking

    def _is_by_script(self, watch: Watch) -> bool:
        if header(watch.transfer.request.headers, "sec-fetch-dest"):
            return is_for_script(watch.transfer.request)
        return watch.url in self._sent

    def _is_unheard(self, url: str) -> bool:
        return url in self._sent and url not in self._heard

    def _is_excused(self, watch: Watch) -> bool:
        """Whether the page is whole without it. Another site's silence counts only if the page says that it waits."""
        return self._is_unheard(watch.url) or (watch.is_foreign and not (self.signs and self._is_by_script(watch)))


def _is_recording(transfer: Transfer) -> bool:
    response = transfer.response
    return is_for_player(transfer.request) or bool(response and response.media_type.startswith(("audio/", "video/")))
