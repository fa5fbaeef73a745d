"""Reading one page in replay as the crawl read it live, and noting what a reader does not get."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from playwright.async_api import Frame

from ..ledger.checks import DuePage
from ..model.gestures import Action, Gesture, Result
from ..model.policy import Trigger
from ..model.third_parties import third_party_of
from ..model.urls import normalize, without_fragment
from ..replay.likeness import is_navigation
from ..replay.matching import Fit
from ..replay.server import Answered
from .links import Links
from .tabs import ReplayTab, live_url
from .words import CrawledWords, first_lacking, share_shown, steady_words_of, words_in

LEAST_BROUGHT = 0.5  # of a gesture's new words, among which may be “3 minutes ago”
LONGEST_WAIT = 30  # seconds, on a page that keeps asking
PATIENCE = 5  # seconds without a request, for which a reader waits for what the crawl saw
MOST_FAILED_GESTURES = 3  # in one opening. Later ones mostly depend on those
MOST_BLIND_GESTURES = 60
GESTURE_REST = 3  # seconds that a gesture is given to come to rest, unless more is expected of it
# The crawl records these alike. It sees which of them a control listens for, and a reader can only try.
_OTHER_WAYS = {Action.CLICK: "dblclick", Action.SWIPE: "touch"}
_VIDEO_PLAYER = re.compile(r"https?://(?:(?:www\.)?youtube(?:-nocookie)?\.com/embed|player\.vimeo\.com/video)/")


class Asked(NamedTuple):
    answered: Answered
    cause: Trigger


@dataclass
class Reading:
    crawled: CrawledWords
    words: set[str] = field(default_factory=set)
    asked: list[Asked] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)  # what gestures brought the crawl, and do not bring a reader
    dead_recordings: dict[str, str] = field(default_factory=dict)  # by their own URL or their frame's: what is wrong
    pictures: set[str] = field(default_factory=set)
    broken_pictures: set[str] = field(default_factory=set)
    is_hidden: bool = False  # as a page stays whose script should have shown it
    is_out_of_time: bool = False  # so that some step was not taken
    is_whole: bool = False  # the crawl's visit was repeated to its end


class Reader:
    """Its methods are the steps of a reading. What they find is in `reading`, even if time runs out."""

    def __init__(self, tab: ReplayTab, page: DuePage, stamp: str, window: tuple[int, int], reading: Reading) -> None:
        self._tab = tab
        self._page = page
        self._stamp = stamp
        self._window = window
        self._reading = reading
        self._address = ""  # that the page had once it was open, which a script may have tidied
        self._shown: set[str] = set()  # since the page was last opened
        self._looked_at = 0  # how many of the tab's requests have been accounted for

    async def repeat_visit(self, gestures: Sequence[Gesture]) -> None:
        await self.open()
        await self._survey()
        for number, course in enumerate(_courses(gestures)):
            if number:
                await self.open(afresh=False)
            await self._repeat(course)
        if not self._has_most_words():
            await self._scroll()
            await self._wait_for(self._has_most_words)
        if not is_repeatable(self._page, gestures):
            await self._try_controls()
        await self._survey()
        self._reading.is_whole = True

    async def open(self, window: tuple[int, int] | None = None, *, afresh: bool = True) -> None:
        self._shown, self._looked_at = set(), 0
        with self._asking(Trigger.PAGE):
            await self._tab.open(self._page.url, self._stamp, window or self._window, afresh=afresh)
            await self._look()
        await self._scroll()
        self._address = without_fragment(self._tab.frame.url)

    async def at_other_width(self, window: tuple[int, int]) -> None:
        await self.open(window)
        await self._survey()

    async def play(self) -> None:
        """A video platform's frame must have something to play."""
        with self._asking(Trigger.PLAYING):
            for frame in list(self._tab.frames(self._page.url)):
                url, played = live_url(frame.url), await self._tab.ask(frame, "playAll")
                if played and not played["count"] and frame is not self._tab.frame and _VIDEO_PLAYER.match(url):
                    played = await self._start_player(frame)
                for source, fault in played["faults"] if played else ():
                    name = live_url(source) if live_url(source).startswith("http") else url
                    self._reading.dead_recordings[name] = fault

    async def try_passed_over(self, gestures: Iterable[Gesture], links: Links) -> None:
        """What one asks for on its way to a page that the crawl knew is that page's, which may be out of scope."""
        for gesture in gestures:
            with self._asking(Trigger.CONTROL):
                if await self._make(gesture, stays=True):
                    await self._tab.rest(GESTURE_REST)
                if self._has_left() and links.is_known(live_url(self._tab.frame.url)):
                    self._looked_at = len(self._tab.answered)
            if self._has_left():
                await self._go_back()

    async def follow_links(self, links: Links) -> None:
        """Only links that a script takes over cost anything. Any other leads to a page that is read in its turn."""
        is_fresh = True
        while untried := links.untried():
            if url := await self._follow_one(untried, links):
                if self._is_at(url):
                    await self._follow_one(links.onward_from(url), links)
                if links.untried() and self._has_left():
                    await self._go_back()
                is_fresh = False
            elif is_fresh:
                return
            else:  # the way back may have led to a view without the other links
                await self.open()
                is_fresh = True

    async def _follow_one(self, wanted: list[str], links: Links) -> str | None:
        """Returns the link that a script took over, if any."""
        start = len(self._tab.answered)
        outcome = wanted and await self._tab.ask(self._tab.frame, "followLink", wanted)
        for passed in outcome["passed"] if outcome else wanted:
            links.note_tried(passed)
        if not outcome or not (url := outcome["taken"]):
            return None
        links.note_tried(url)
        with self._asking(Trigger.FOLLOWING):
            await self._tab.rest()
            if not self._has_loaded_a_page(start) and (self._is_at(url) or self._has_doubtful_answers(start)):
                await self._expect_arrival(url, links.leading_words(url, words_in(outcome["left"])), start)
            if self._has_loaded_a_page(start):  # a router that lacks its data and does so has cost the reader nothing
                self._looked_at = len(self._tab.answered)
        return str(url)

    async def _expect_arrival(self, url: str, words: list[str], start: int) -> None:
        def has_arrived() -> bool:
            return share_shown(set(words), self._shown) >= LEAST_BROUGHT or self._has_loaded_a_page(start)

        self._shown = set()
        await self._look(anew=True)
        if not has_arrived():
            await self._scroll()
        if not await self._wait_for(has_arrived):
            lacking = " ".join([word for word in words if word not in self._shown][:6])
            self._reading.lacks.append(f"following links from here to {url} does not bring “{lacking}”")

    def _has_loaded_a_page(self, start: int) -> bool:
        return any(is_navigation(each.request) and each.match for each in self._tab.answered[start:])

    def _has_doubtful_answers(self, start: int) -> bool:
        """Without any, a link that leads nowhere did so on the site too, as one does that only opens a menu."""
        return any(
            each.request.method == "GET"
            and each.request.url.startswith("http")
            and not third_party_of(each.request.url, self._page.url)
            and not (each.match and each.match.fit == Fit.SAME)
            for each in self._tab.answered[start:]
        )

    async def _go_back(self) -> None:
        await self._tab.ask(self._tab.frame, "goBack", self._address)
        await self._tab.rest(GESTURE_REST)
        self._looked_at = len(self._tab.answered)  # the crawl may have come back from elsewhere, or not at all
        if self._has_left():
            await self.open()

    def _is_at(self, url: str) -> bool:
        return normalize(live_url(self._tab.frame.url), keep_fragment="#" in url) == url

    def _has_left(self) -> bool:
        return without_fragment(self._tab.frame.url) != self._address

    async def _repeat(self, gestures: Sequence[Gesture]) -> None:
        failures = 0
        for gesture, following in zip_longest(gestures, gestures[1:]):
            # The crawl held back any page that a gesture loads, unless in a frame or after giving its consent.
            stays = not gesture.locator.frame and (following or gesture).opening == gesture.opening
            with self._asking(Trigger.CONTROL):
                lack = await self._lack_after(gesture, stays=stays or not _shows_something(gesture))
            if lack:
                self._reading.lacks.append(lack)
                if (failures := failures + 1) == MOST_FAILED_GESTURES:
                    return
            if gesture.came_back and self._has_left():
                await self._go_back()
            elif _shows_something(gesture):
                await self._scroll()

    async def _lack_after(self, gesture: Gesture, *, stays: bool) -> str | None:
        new_words, start = words_in(gesture.text) - self._shown, len(self._tab.answered)
        make = partial(self._make, gesture, stays=stays)
        is_made = await make()
        if not _shows_something(gesture):
            if is_made:
                await self._tab.rest(GESTURE_REST, expecting=False)
            return None
        if not is_made:  # its control may come late
            await self._wait_for(lambda: False, patience=PATIENCE / 2)
            is_made = await make()
        await self._tab.rest(GESTURE_REST)
        await self._look()
        if await self._wait_for(lambda: self._has_brought(gesture, new_words, start)):
            return None
        if is_made and (other_way := _OTHER_WAYS.get(gesture.action)) and await make(other_way):
            await self._tab.rest(GESTURE_REST)
            await self._look()
            if self._has_brought(gesture, new_words, start):
                return None
        name = f"{gesture.action.name.lower().replace('_', ' ')} on “{gesture.locator.label[:40] or gesture.kind}”"
        if not is_made:
            return f"the control for the crawl's {name} is not there"
        if new_words:
            return f"the crawl's {name} does not bring “{first_lacking(gesture.text, self._shown)}”"
        return f"the crawl's {name} does not bring {gesture.answers[0].url}"

    def _has_brought(self, gesture: Gesture, new_words: set[str], start: int) -> bool:
        """Judged by its words. Figures may be a clock's, so for those the crawl's own answers are enough."""
        if new_words and share_shown(new_words, self._shown) >= LEAST_BROUGHT:
            return True
        if steady_words_of(" ".join(new_words)):
            return False
        wanted = {answer.digest for answer in gesture.answers if answer.digest and answer.status == 200}
        given = {each.match.capture.digest for each in self._tab.answered if each.match}
        if new_words:
            return wanted <= given
        # A sharper screen asks for other pictures, and those requests are judged by themselves.
        has_asked = any(each.request.url.startswith("http") for each in self._tab.answered[start:])
        return not wanted or bool(wanted & given) or has_asked

    async def _make(self, gesture: Gesture, way: str | None = None, *, stays: bool) -> bool:
        locator = gesture.locator
        frames = [each for each in self._tab.frames(self._page.url) if (each is self._tab.frame) == (not locator.frame)]
        address = locator.frame.partition("?")[0]
        argument: dict[str, object] = {
            "locator": locator._asdict(),
            "action": way or gesture.action.value,
            "value": gesture.value,
            "stays": stays,
        }
        for frame in sorted(frames, key=lambda each: live_url(each.url) != locator.frame):
            is_named = live_url(frame.url).startswith(address) or not address.startswith("http")
            if is_named and await self._tab.ask(frame, "makeGesture", argument) is not False:
                return True
        return False

    async def _try_controls(self) -> None:
        """In place of the crawl's gestures. What these tries ask for may never have been meant, so it is no gap."""
        is_fruitful = False
        for _ in range(MOST_BLIND_GESTURES):
            before = len(self._reading.words)
            if self._has_most_words() or not await self._tab.ask(self._tab.frame, "tryAControl", is_fruitful):
                break
            await self._tab.rest(GESTURE_REST)
            await self._look()
            is_fruitful = len(self._reading.words) > before
            self._looked_at = len(self._tab.answered)

    async def _start_player(self, frame: Frame) -> dict[str, object] | None:
        await self._tab.ask(frame, "startPlayer")
        while True:
            await self._tab.rest(GESTURE_REST)
            played: dict[str, object] | None = await self._tab.ask(frame, "playAll")
            if not played or played["count"]:
                return played
            if not await self._is_still_working():
                return {"faults": [("", "does not start")]}

    async def _is_still_working(self) -> bool:
        count = len(self._tab.answered)
        await asyncio.sleep(PATIENCE)
        return len(self._tab.answered) > count

    async def _scroll(self) -> None:
        """For as long as it brings more of what the crawl saw. A list may be endless."""
        with self._asking(Trigger.SCROLLING):
            while True:
                before = self._progress()
                frames = list(self._tab.frames(self._page.url))
                if not any([await self._tab.ask(frame, "scroll") for frame in frames]):
                    return
                await self._tab.rest()
                await self._look()
                if self._progress() == before:
                    return

    def _progress(self) -> tuple[int, int]:
        return len(self._shown), len({each.match.capture for each in self._tab.answered if each.match})

    async def _look(self, *, anew: bool = False) -> None:
        """Unless `anew`, only what has changed is read."""
        for frame in list(self._tab.frames()):
            self._shown |= words_in(await self._tab.ask(frame, "look", anew) or "")
        if not self._reading.is_whole:
            self._reading.words |= self._shown

    def _has_most_words(self) -> bool:
        return self._reading.crawled.are_shown(self._reading.words)

    async def _wait_for(self, holds: Callable[[], bool], patience: float = PATIENCE) -> bool:
        """In real time, where the crawl may have hurried the page's timers."""
        progress, since, until = self._progress(), time.monotonic(), time.monotonic() + LONGEST_WAIT
        while not holds():
            if self._progress() != progress or not self._tab.quiet_seconds:
                progress, since = self._progress(), time.monotonic()
            if time.monotonic() > min(since + patience, until):
                return False
            await asyncio.sleep(0.5)
            await self._look()
        return True

    async def _survey(self) -> None:
        for frame in list(self._tab.frames(self._page.url)):
            if survey := await self._tab.ask(frame, "survey"):
                self._reading.pictures.update(map(live_url, survey["pictures"]))
                self._reading.broken_pictures.update(map(live_url, survey["brokenPictures"]))
                if frame is self._tab.frame:
                    self._reading.is_hidden = survey["isHidden"] and bool(self._reading.crawled.all)

    @contextmanager
    def _asking(self, cause: Trigger) -> Iterator[None]:
        """Puts the requests that the page makes meanwhile down to `cause`."""
        try:
            yield
        finally:
            new = self._tab.answered[self._looked_at :]
            self._looked_at += len(new)
            self._reading.asked += (Asked(each, cause) for each in new)


def is_repeatable(page: DuePage, gestures: Sequence[Gesture]) -> bool:
    """Crawls of 0.2.0 and earlier kept no record of their gestures."""
    return bool(gestures) or page.gestures == 0


def _courses(gestures: Iterable[Gesture]) -> Iterator[list[Gesture]]:
    """For each time that the crawl opened the page, its gestures up to the last that brought something."""
    openings = defaultdict(list)
    for gesture in gestures:
        # A platform's player is played, and its menus are its own affair.
        if gesture.result in (Result.FRUITFUL, Result.CHANGED) and not _VIDEO_PLAYER.match(gesture.locator.frame):
            openings[gesture.opening].append(gesture)
    # The crawl may have opened it at first only to give its consent.
    consent = openings.pop(0) if len(openings) > 1 and len(openings.get(0, ())) == 1 else []
    for _, course in sorted(openings.items()):
        course, consent = consent + course, []
        while course and not _shows_something(course[-1]):
            course.pop()
        if course:
            yield course


def _shows_something(gesture: Gesture) -> bool:
    """A gesture is fruitful too if it only revealed a link."""
    return gesture.result == Result.FRUITFUL and bool(gesture.text or gesture.answers)
