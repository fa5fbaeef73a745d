"""What is done about a try that has ended. Every such decision is made here, with no I/O and no clock."""

from dataclasses import dataclass

from ..model.http import Truncation
from ..model.judgement import Outcome
from ..model.reasons import Code
from ..network.failures import Cause
from .protocol import Captured, Ending, Miss, TurnedOutAFile

PAUSES = (1, 4)  # seconds before the second and the third try
TRIES_WHEN_ASKED_TO_WAIT = 5
QUICK_PAUSES = (0.3, 1.0)  # the same within a lease: for an embed, which a page may be waiting for, and robots.txt
LONGEST_QUICK_PAUSE = 5  # of Retry-After, that an open page waits out
# An origin that takes no connection is waited for a second for each queued URL, within these bounds.
SHORTEST_WAIT, LONGEST_WAIT = 60, 1800
_MAY_MEND = (Code.STILL_WAITING, Code.TEXT_FAILED, Code.UNREADABLE)


@dataclass(frozen=True, slots=True)
class History:
    """What is known of the row."""

    failures: int = 0  # in this round
    is_last_round: bool = False  # the one at the end of the crawl
    is_embed: bool = False
    is_seed: bool = False
    is_domain: bool = False  # the seed is one of a snapshot's
    other_form: str | None = None  # of the seed, such as its http address, that is yet to be tried


@dataclass(frozen=True, slots=True)
class Server:
    """What is known of the row's origin."""

    asked_to_wait: bool = False  # since its last good answer
    keeps_failing: bool = False  # without retries a run of broken URLs is soon past, and a broken server is spared
    given_up: bool = False
    was_heard: bool = True
    gone_for: float | None = None  # seconds in which it has taken no connection
    queued: int = 0
    network_was_down: bool = False  # ours, and it is back


@dataclass(frozen=True, slots=True)
class TryAgain:
    pause: float


@dataclass(frozen=True, slots=True)
class Wait:
    """Pause the host, and use up no try: the failure says nothing about the URL."""

    seconds: float


@dataclass(frozen=True, slots=True)
class TryInstead:
    url: str


@dataclass(frozen=True, slots=True)
class QueueAsFile:
    pass


@dataclass(frozen=True, slots=True)
class Finish:
    again_at_end: bool = False
    gives_up_server: bool = False


Step = TryAgain | Wait | TryInstead | QueueAsFile | Finish


def decide(ending: Ending, history: History, server: Server) -> Step:
    if isinstance(ending, TurnedOutAFile):
        return QueueAsFile()
    if isinstance(ending, Captured):
        if ending.has_omission(Code.TAB_FAILED) and history.failures < len(PAUSES):
            return TryAgain(0)
        may_mend = ending.truncated == Truncation.DISCONNECT or ending.has_omission(*_MAY_MEND)
        return Finish(again_at_end=may_mend and not history.is_last_round)
    miss = ending.miss
    if server.network_was_down:
        return Wait(0)
    if miss.network and history.other_form:
        return TryInstead(history.other_form)
    gone_for = server.gone_for
    # An origin that has never answered is not waited for, and gets a URL's usual tries.
    if gone_for is not None and server.was_heard:
        if gone_for < max(SHORTEST_WAIT, min(server.queued, LONGEST_WAIT)):
            return Wait(min(1 + gone_for / 4, 30))
    elif _is_worth_another_try(miss, history, server):
        return TryAgain(0 if miss.slow_down else PAUSES[history.failures])  # a pause that is asked for is the host's
    return Finish(
        again_at_end=miss.passing and not history.is_last_round,
        gives_up_server=gone_for is not None and (server.was_heard or not history.is_seed),
    )


def is_last_try(history: History, server: Server) -> bool:
    """Whether an error status would now be final."""
    if history.is_last_round or history.is_embed or server.keeps_failing or server.given_up:
        return True
    return history.failures + 1 >= (TRIES_WHEN_ASKED_TO_WAIT if server.asked_to_wait else len(PAUSES) + 1)


def quick_pause(miss: Miss, failures: int, asked: float | None = None) -> float | None:
    """Within a lease: how long to wait before the request is sent again, or None if it is not."""
    if not miss.passing or miss.network == Cause.TIMEOUT or failures >= len(QUICK_PAUSES):
        return None
    return None if (asked or 0) > LONGEST_QUICK_PAUSE else max(QUICK_PAUSES[failures], asked or 0)


def _is_worth_another_try(miss: Miss, history: History, server: Server) -> bool:
    if not miss.passing or miss.outcome != Outcome.FAILED or is_last_try(history, server):
        return False
    if history.failures and miss.network == Cause.TIMEOUT:
        return False  # each costs a long wait
    if history.failures and miss.network and history.is_seed and history.is_domain:
        return False  # most such domains are dead, and all their forms are tried again at the end
    return miss.slow_down or history.failures < len(PAUSES)
