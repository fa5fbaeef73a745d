"""A page's requests to one address, and whether they are a poll that changes nothing."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass

from ...model.traffic import Transfer
from .addresses import is_for_script, place_of, question_of
from .evidence import SiteEvidence

PROMPT = 1.0  # seconds within which one request follows from another, and beyond which an answer is slow
HELD = 5.0  # seconds: a server that takes so long to say nothing, and is asked the same again, serves a long poll
HELD_IN_ALL = 15.0  # before that is believed of requests that differ, which may be the parts of a slow list
LITTLE = 1000  # bytes
LAST_ORDINAL = 3  # and all after it


@dataclass(slots=True, eq=False)
class Watch:
    """One request."""

    transfer: Transfer
    series: "Series"
    # The address and the place in the series: a long poll often begins with a few quick answers that matter.
    ordinal: tuple[str, int]
    question: int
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
        """The name under which the site's evidence has what this one lacks now."""
        if self.answered is not None:
            return "end", self.ordinal
        return "answer", place_of(self.url.partition("?")[0]) if self.is_foreign else self.ordinal

    @property
    def seconds(self) -> float:
        return self.ended - self.transfer.started


class Series:
    def __init__(self, address: str, evidence: SiteEvidence, probation: float) -> None:
        """`probation` is how long a poll must have changed nothing."""
        self.address = address
        self.url = ""  # the latest
        self.since = 0.0  # when it began, or last changed the page
        self.answers = 0
        self.latest: Watch | None = None  # the one that ended last
        self.repeats = False  # it asks again what it has asked, or on a timer
        self.is_unheard = False  # no code waits for its answers
        self.mattered = False  # an answer other than its first changed the page
        self.is_given_up = False
        self.is_prompted = True  # a gesture has come since its latest request
        self._evidence = evidence
        self._probation = probation
        self._open = 0
        self._questions: Counter[int] = Counter()  # answered since the last gesture
        self._holds: list[Watch] = []  # the latest answers, if they were long in coming and said nothing
        self._is_long_poll = False
        self._was_useful = False

    def begin(self, transfer: Transfer, now: float, *, is_polled: bool, is_foreign: bool) -> Watch:
        goes_on = self.latest and (is_polled or (self.repeats and now - self.latest.ended < PROMPT))
        if self.is_prompted and not goes_on:
            self._questions.clear()
            self._holds.clear()
            self.since, self.is_given_up = now, False
        self.url, self.is_prompted, question = transfer.request.url, False, question_of(transfer.request)
        held = sum(watch.seconds for watch in self._holds)
        is_held = held >= (HELD if question in self._questions else HELD_IN_ALL)
        self._is_long_poll = is_held and not self._open and is_for_script(transfer.request)
        # A second asking may be a retry, or another part of the page.
        self.repeats = is_polled or self._is_long_poll or self._questions[question] > 1
        self._open += 1
        return Watch(transfer, self, (self.address, min(self.answers, LAST_ORDINAL)), question, is_foreign)

    def end(self, watch: Watch, now: float) -> None:
        watch.ended, self.latest = now, watch
        self._open -= 1
        self.answers += 1
        self._questions[watch.question] += 1
        response = watch.transfer.response
        if response and response.status < 400 and watch.seconds >= HELD and watch.transfer.received < LITTLE:
            self._holds.append(watch)
        else:
            self._holds.clear()

    def note_useful(self, watch: Watch, now: float) -> None:
        """This answer changed the page, which ends all evidence to the contrary."""
        if self._evidence.is_empty_answer(self.address, watch.transfer.received):
            return
        self.since, self._was_useful = now, True
        self._evidence.note_useful_poll(watch.question)
        if self._holds or self._evidence.is_idle_poll(watch.ordinal):
            self._evidence.note_useful_poll(watch.ordinal)
            self._holds.clear()
            self._is_long_poll = self.repeats = False
        if self.answers > 1:
            self.mattered = True
            self._evidence.note_useful_poll(self.address)

    def is_idle(self, now: float) -> bool:
        """Whether its answers have been seen to change nothing."""
        if self.is_given_up or self._is_long_poll:
            return True
        is_on_probation = now - self.since <= self._probation
        if not self.latest or (self.mattered and is_on_probation):
            return False
        if not self.repeats:
            return self._evidence.never_comes(("last", self.address))
        response = self.latest.transfer.response
        if self.is_unheard or (response and response.media_type.startswith("image/")):
            return True
        return self._evidence.is_idle_poll(self.address) or not is_on_probation

    def remember(self, now: float) -> None:
        """Call while it is still running, to spare the site's later pages the wait."""
        if not (self.repeats and self.latest and self.is_idle(now)) or self.is_unheard:
            return
        if self._is_long_poll and self._holds:
            for ordinal in range(self._holds[0].ordinal[1], LAST_ORDINAL + 1):
                self._evidence.note_idle_poll((self.address, ordinal))
            for watch in self._holds:
                self._evidence.note_empty_answer(self.address, watch.transfer.received)
            return
        self._evidence.note_idle_poll(self.address)
        if self.latest.seconds >= PROMPT and not self._was_useful:  # then even its first answer is not worth the wait
            self._evidence.note_idle_poll(self.latest.question)
