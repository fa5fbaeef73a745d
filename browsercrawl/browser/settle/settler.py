"""Waits, on events, until a page has done all that it is going to do, and scrolls it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...model.reasons import Code, Reason
from ...model.traffic import Traffic
from ...model.urls import without_fragment
from ..driver.frames import Frame, Frames
from ..reports import Flag, Held, Report, Wait
from .transfers import Transfers
from .web_workers import WebWorkers

LOAD_HORIZON = 15_000  # milliseconds: the longest timer that is run early while a page loads
GESTURE_HORIZON = 4_000  # and after a gesture, where longer ones tend to close what was opened
SILENCE = 3.0  # seconds that a worker, a socket or the like may keep us waiting while the network is idle
DELIVERY = 1.0  # seconds for an answer to get from the proxy to its frame
MOST_IDLE_ROUNDS = 6
BUSY_HORIZON = 60_000  # milliseconds: the longest timer that is run early for a page that says it is busy
MOST_REFILLS = 6  # of its tickers' budgets


@dataclass
class Changes:
    """What happened since the explorer last looked."""

    found: set[str] = field(default_factory=set)
    linked: set[str] = field(default_factory=set)  # where new links lead
    moved: bool = False  # the page reached a state that it had not been in
    advanced: bool = False  # by new words, or in a part of it that the control had not touched
    recurred: bool = False  # the control showed a URL that it had shown before
    unseen: bool = False  # or one that it had not
    removed: bool = False
    worded: bool = False  # text was added

    def add(self, report: Report) -> None:
        self.found.update(report["found"])
        self.linked.update(report["linked"])
        self.moved |= report["moved"]
        self.advanced |= report["advanced"]
        self.recurred |= report["recurred"]
        self.unseen |= report["unseen"]
        self.removed |= report["removed"]
        self.worded |= report["worded"]


class Settler:
    def __init__(
        self,
        frames: Frames,
        traffic: Traffic,
        transfers: Transfers,
        web_workers: WebWorkers,
        *,
        explore: bool,
        page_timeout: float,
    ) -> None:
        self.reports: dict[Frame, Report] = {}  # the latest of each frame
        self.changes = Changes()
        self.bound: Reason | None = None
        self.horizon = LOAD_HORIZON
        self.judge: Callable[[Held], bool] | None = None  # once set, frames hold their requests for it
        self.is_interrupted: Callable[[], bool] = lambda: False
        self._frames = frames
        self._traffic = traffic
        self._clock = traffic.clock
        self._transfers = transfers
        self._web_workers = web_workers
        self._explore = explore
        self._longest = page_timeout * 0.7
        self._scrolling_time = page_timeout * 0.6  # what is left of it; the rest is for the controls
        self._given_up: set[tuple[Frame, int] | str] = set()
        self._arrived: set[str] = set()
        self._idle_waits: dict[Frame, set[int]] = {}  # for workers whose errands come to nothing
        self._gesture = 0  # the latest one's number
        self._lines: dict[Frame, list[str]] = {}
        self._idle_rounds = 0
        self._refills = 0
        self._busy_since: float | None = None

    @property
    def lines(self) -> list[str]:
        """The new text that has come since the latest gesture began."""
        return list(dict.fromkeys(line for lines in self._lines.values() for line in lines))

    def begin_gesture(self) -> None:
        self._gesture += 1
        self._lines.clear()

    async def run(self, frame: Frame, command: str, **options: Any) -> Any:
        """Give a frame a command that ends with a report, and return the command's own result."""
        before = self.reports.get(frame)
        unimportant = (wait["id"] for wait in (before["waits"] if before else ()) if not self._matters(frame, wait))
        options["ignored"] = [*unimportant, *self._idle_waits.get(frame, ())]
        options |= {
            "horizon": self.horizon,
            "explore": self._explore,
            "hold": bool(self.judge),
            "gesture": self._gesture,
        }
        frame.stirred = False
        report: Report | None = await self._frames.ask(frame, command, **options)
        if report is None:
            self.reports.pop(frame, None)
            return None
        if report["discoveries"] > (before["discoveries"] if before else 0):
            self._idle_rounds = 0
        self._take_in(frame, report)
        return report.get("result")

    def _take_in(self, frame: Frame, report: Report) -> None:
        idle = self._idle_waits[frame] = self._web_workers.idle_waits(report)
        report["waits"] = [wait for wait in report["waits"] if wait["id"] not in idle]
        if before := self.reports.get(frame):
            report["held"][:0] = before["held"]
        self.reports[frame] = report
        self._transfers.hear(report["effects"], is_top=frame.is_top)
        self._arrived.update(without_fragment(url) for url in report["arrived"])
        if report["third_party"]:
            return
        self.changes.add(report)
        self._lines[frame] = report["lines"]
        if report["bound"]:
            self.bound = self.bound or Reason(Code.SCROLLING_BOUND, report["bound"])

    async def _release(self, frame: Frame) -> None:
        held, self.reports[frame]["held"] = self.reports[frame]["held"], []
        verdicts = [{"id": message["id"], "allowed": bool(self.judge and self.judge(message))} for message in held]
        await self.run(frame, "release", verdicts=verdicts)

    def _watched(self) -> list[Frame]:
        """Once exploring has begun, a third party's frame is left to itself."""
        reports = self.reports if self._traffic.quiet_for else {}
        return [frame for frame in self._frames if not (frame in reports and reports[frame]["third_party"])]

    async def settle(self) -> None:
        until = self._clock() + self._longest
        self._idle_rounds = 0
        self._busy_since = None
        self._transfers.last_busy = self._clock()
        while not self.is_interrupted() and (await self._round(until) or await self._linger()):
            if self._clock() > until:
                self.bound = self.bound or Reason(Code.NEVER_AT_REST)
                self._longest = 2  # it will not later either
                return

    async def scroll(self) -> None:
        """Scroll every frame until nothing is left to show, settling whenever the page loads something."""
        while not self.is_interrupted() and (frames := self.frames_with("scrollable")):
            if self._scrolling_time <= 0:
                self.bound = self.bound or Reason(
                    Code.SCROLLING_BOUND, "scrolling still brought more when its time was up"
                )
                return
            started = self._clock()
            self._transfers.progressed()
            await self.run(frames[0], "scroll")
            await self.settle()
            self._scrolling_time -= self._clock() - started

    def frames_with(self, flag: Flag) -> list[Frame]:
        return [frame for frame, report in self.reports.items() if report[flag] and not frame.gone]

    async def _round(self, until: float) -> bool:
        """Do the most urgent thing. False once there is none."""
        if holding := self.frames_with("held"):
            for frame in holding:
                await self._release(frame)
            return True
        if self._transfers.time_left():
            self._idle_rounds = 0
            # Coming back now and then notices a script loop, and requests that the page wants judged.
            await self._transfers.quiet(min(until, self._clock() + 1))
            await self._rest([frame for frame in self._watched() if frame.is_top or self._is_due(frame)])
            return True
        if busy := [frame for frame in self._watched() if self._is_busy(frame)]:
            if self._clock() - self._transfers.last_busy > SILENCE:
                reported = (frame for frame in busy if frame in self.reports)
                self._given_up.update((f, wait["id"]) for f in reported for wait in self.reports[f]["waits"])
            await self._rest(busy)
            return True
        if await self._revisit_stirred():
            return True
        if await self._awaits_resources():
            await self._rest([frame for frame in self._watched() if frame.is_top or frame.stirred])
            return True
        if self._transfers.time_left() or await self._revisit_stirred():
            return True
        waiting = self.frames_with("timers")
        await asyncio.gather(*(self.run(frame, "hurry") for frame in waiting))
        return bool(waiting)

    async def _linger(self) -> bool:
        """Wait, at the page's own pace, for what may yet come. False once nothing is to be expected."""
        transfers = self._transfers
        effects = [report["effects"] for frame, report in self.reports.items() if not frame.gone]
        upcoming = [url for each in effects for url in each["upcoming"]]
        hopes = []
        if transfers.signs or transfers.is_promised(upcoming):
            if transfers.signs and self._refills < MOST_REFILLS and any(each["dormant"] for each in effects):
                self._refills += 1
                await asyncio.gather(*(self.run(frame, "persist", reach=BUSY_HORIZON) for frame in self._watched()))
                return True
            hopes = [*transfers.hoped_for(upcoming), *(url for each in effects for url in each["listening"])]
            self._busy_since = self._busy_since or self._clock()
        is_hopeful = hopes and self._busy_since and self._clock() - self._busy_since < transfers.patience
        if not is_hopeful and not any(map(transfers.expects, upcoming)):
            transfers.conclude(upcoming, hopes)
            return False
        await transfers.change(0.25)
        await self._rest([frame for frame in self._watched() if frame.is_top or frame.stirred])
        return True

    async def _revisit_stirred(self) -> bool:
        stirred = [frame for frame in self._watched() if frame.stirred]
        if not stirred or self._idle_rounds >= MOST_IDLE_ROUNDS:
            return False
        self._idle_rounds += 1
        await self._rest(stirred)
        return True

    async def _rest(self, frames: list[Frame]) -> None:
        self.reports = {frame: report for frame, report in self.reports.items() if not frame.gone}
        outcomes = await asyncio.gather(*(self.run(frame, "rest") for frame in frames), return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome

    async def _awaits_resources(self) -> bool:
        """Whether something is between a frame and the proxy or the cache, where `Transfers` cannot see it."""
        urls = {
            resource["url"]
            for resource in await self._frames.resources()
            if not resource["mimeType"] or (resource["type"] == "Script" and resource["url"] not in self._arrived)
        }
        urls = {url for url in urls - self._given_up if url.startswith("http") and not self._transfers.ignores(url)}
        silence = self._clock() - self._transfers.last_busy
        self._given_up |= {url for url in urls if silence > (DELIVERY if url in self._traffic.requested else SILENCE)}
        if urls and not self._transfers.time_left() and not any(frame.stirred for frame in self._watched()):
            await self._transfers.change(0.02)
        return bool(urls)

    def _is_due(self, frame: Frame) -> bool:
        return frame.stirred or self._is_busy(frame)

    def _is_busy(self, frame: Frame) -> bool:
        report = self.reports.get(frame)
        if report is None:
            return frame.stirred
        return report["working"] or any(self._matters(frame, wait) for wait in report["waits"])

    def _matters(self, frame: Frame, wait: Wait) -> bool:
        return (frame, wait["id"]) not in self._given_up and not (wait["url"] and self._transfers.ignores(wait["url"]))
