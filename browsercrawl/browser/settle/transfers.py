"""Which of a tab's open requests are worth waiting for: slow answers are, streams and polling are not."""

import asyncio
import contextlib
import re
import time
from collections import defaultdict
from dataclasses import dataclass

from ...model.http import Request, header
from ...model.traffic import Traffic, Transfer
from ..explore.memory import ControlMemory

GLANCE = 1.0  # seconds for something that is probably endless
OPEN_ENDED_BODY = 8.0
MOST_REPEATS = 8  # of one request, with nothing new in between
MOST_IN_SERIES = 60  # of requests that differ only in numbers
MOST_POSTS = 100  # remembered
LONGEST_SERIES = 5.0  # seconds, from the third request on

NUMBERS = re.compile(r"[0-9a-f-]{16,}|\d+")
STAMPS = re.compile(r"[?&][^&]*\d{10,}[^&]*")
POLLING = re.compile(
    r"transport=(long)?polling|long-?poll|/cometd|/signalr/poll|/sockjs/|/(Listen|Write)/channel", re.I
)
TRACKING = re.compile(
    r"/(collect|pixel|beacon|analytics|telemetry|track(ing)?|matomo|piwik|rum|csp-report)(\.\w+)?([/?]|$)|/b/ss/|\.gif\?.*&.*&"
)
STREAMS = ("text/event-stream", "multipart/x-mixed-replace")


def steady(url: str) -> str:
    """The URL without time stamps and random numbers."""
    return STAMPS.sub("", url)


def shape_of(url: str) -> str:
    return NUMBERS.sub("", url.partition("#")[0])


@dataclass(slots=True)
class _Series:
    """Look-alike requests made one after another."""

    length: int = 0
    waited: float = 0


@dataclass(slots=True)
class _Watch:
    series: str
    answered: float | None = None
    ignored: bool = False


class Transfers:
    def __init__(self, traffic: Traffic, memory: ControlMemory, patience: float) -> None:
        self.overdue: str | None = None  # an answer that was given up on
        self.last_busy = time.monotonic()
        self.posts: list[Request] = []
        self._changed = asyncio.Event()
        self._traffic = traffic
        self._memory = memory
        self._patience = patience
        self._watches: dict[Transfer, _Watch] = {}
        self._series: defaultdict[str, _Series] = defaultdict(_Series)
        self._polls: set[str] = set()
        self._ignored_shapes: set[str] = set()

    async def quiet(self, until: float) -> None:
        """Return when nothing worth waiting for is open, or at `until` on the monotonic clock."""
        while (left := min(self.time_left(), until - time.monotonic())) > 0:
            await self.change(left)
            self.last_busy = time.monotonic()

    async def change(self, seconds: float) -> None:
        """Return when a transfer begins, is answered or ends, or after `seconds`."""
        self._changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    async def follow(self) -> None:
        """Run this all through the visit, or quick requests would come and go unseen."""
        while True:
            await self._traffic.changed.wait()
            self._traffic.changed.clear()
            self._catch_up(time.monotonic())
            self._changed.set()

    def time_left(self) -> float:
        """Seconds until the next awaited transfer runs out of patience, or 0 if none is awaited."""
        now = time.monotonic()
        self._catch_up(now)
        waits = []
        for transfer, watch in self._watches.items():
            if transfer.response and watch.answered is None:
                watch.answered = now
            if not watch.ignored:
                if (left := self._deadline(transfer, watch) - now) > 0:
                    waits.append(left)
                else:
                    self._give_up(transfer, watch, now)
        return min(waits, default=0)

    def ignores(self, url: str) -> bool:
        return bool(self._ignored_shapes) and shape_of(url) in self._ignored_shapes

    def progressed(self) -> None:
        """The page showed something new, or was operated, so its repeated requests were no idle polling."""
        self._series.clear()

    def _catch_up(self, now: float) -> None:
        for transfer in self._watches.keys() - self._traffic.open:
            watch = self._watches.pop(transfer)
            self._series[watch.series].waited += now - transfer.started
            if not watch.ignored:
                self.last_busy = now
        for transfer in self._traffic.open - self._watches.keys():
            self._watches[transfer] = self._watch(transfer.request)

    def _watch(self, request: Request) -> _Watch:
        if request.method == "POST" and len(self.posts) < MOST_POSTS:
            self.posts.append(request)
        body = request.body[:2000].decode("latin-1")
        name = f"{request.method} {shape_of(request.url)} {shape_of(body)}"
        if all(watch.series != name for watch in self._watches.values()):
            repeats, series = self._series[f"{steady(request.url)} {body} again"], self._series[name]
            repeats.length += 1
            series.length += 1
            is_slow = series.length > 3 and series.waited > LONGEST_SERIES
            if is_slow or repeats.length > MOST_REPEATS or series.length > MOST_IN_SERIES:
                self._polls.add(name)
        if name in self._polls:
            self._ignored_shapes.add(shape_of(request.url))
        return _Watch(name, ignored=name in self._polls)

    def _deadline(self, transfer: Transfer, watch: _Watch) -> float:
        request, response = transfer.request, transfer.response
        if header(request.headers, "range") or header(request.headers, "upgrade"):
            return 0  # a player reads only as fast as it plays
        if response is None or watch.answered is None:
            is_idle = bool(POLLING.search(request.url) or TRACKING.search(request.url))
            is_idle = is_idle or self._memory.is_long_poll(steady(request.url))
            return transfer.started + (GLANCE if is_idle else self._patience)
        if response.media_type in STREAMS or response.status == 101:
            return watch.answered + GLANCE
        if response.length is not None:
            return watch.answered + 2 * self._patience
        is_media = response.media_type.startswith(("audio/", "video/"))
        is_data = "script" not in response.media_type and response.media_type not in ("text/html", "text/css")
        is_endless = is_media or self._memory.is_long_poll(steady(request.url))
        return watch.answered + (GLANCE if is_endless else OPEN_ENDED_BODY if is_data else self._patience)

    def _give_up(self, transfer: Transfer, watch: _Watch, now: float) -> None:
        url = transfer.request.url
        watch.ignored = True
        self._ignored_shapes.add(shape_of(url))
        if now - transfer.started >= min(self._patience, OPEN_ENDED_BODY):
            self._memory.note_long_poll(steady(url))
        if now - transfer.started >= self._patience:
            self.overdue = url.partition("?")[0]
        elif POLLING.search(url):
            self._polls.add(watch.series)
