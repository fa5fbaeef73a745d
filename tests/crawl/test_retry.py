"""The retry decision, by example and by property."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.crawl.protocol import Captured, Failed, Miss, TurnedOutAFile
from browsercrawl.crawl.retry import (
    LONGEST_WAIT,
    Finish,
    History,
    QueueAsFile,
    Server,
    TryAgain,
    TryInstead,
    Wait,
    decide,
    is_last_try,
    quick_pause,
)
from browsercrawl.model.http import Truncation
from browsercrawl.model.judgement import Kind
from browsercrawl.model.reasons import Code, Omission, Reason
from browsercrawl.network.failures import Cause, failure


def by_network(cause):
    return Failed(Miss.of_failure(failure(cause, "site.test")))


def page_with(code, own=True):
    return Captured(Kind.PAGE, omissions=(Omission(Reason(code), own),))


ERROR, BUSY, CHALLENGE = Failed(Miss.of_status(500)), Failed(Miss.of_status(429)), Failed(Miss.failed(Code.CHALLENGE))
REFUSED, FIRST, WELL = by_network(Cause.REFUSED), History(), Server()
LATER = Finish(again_at_end=True)


@pytest.mark.parametrize(
    ("ending", "history", "server", "step"),
    [
        (Captured(Kind.PAGE), FIRST, WELL, Finish()),
        (Captured(Kind.FILE, Truncation.DISCONNECT), FIRST, WELL, LATER),
        (Captured(Kind.MEDIA, Truncation.TIME), FIRST, WELL, Finish()),
        (page_with(Code.STILL_WAITING), FIRST, WELL, LATER),
        (page_with(Code.STILL_WAITING, own=False), FIRST, WELL, Finish()),
        (page_with(Code.TEXT_FAILED), FIRST, WELL, LATER),
        (page_with(Code.TAB_FAILED), History(failures=1), WELL, TryAgain(0)),
        (page_with(Code.TAB_FAILED), History(failures=2), WELL, Finish()),
        (TurnedOutAFile(), FIRST, WELL, QueueAsFile()),
        (CHALLENGE, FIRST, WELL, Finish()),
        (ERROR, FIRST, WELL, TryAgain(1)),
        (ERROR, History(failures=1), WELL, TryAgain(4)),
        (ERROR, History(failures=2), WELL, LATER),
        (ERROR, History(is_last_round=True), WELL, Finish()),
        (ERROR, History(is_embed=True), WELL, LATER),
        (ERROR, FIRST, Server(keeps_failing=True), LATER),
        (BUSY, History(failures=3), Server(asked_to_wait=True), TryAgain(0)),
        (BUSY, History(failures=4), Server(asked_to_wait=True), LATER),
        (by_network(Cause.TIMEOUT), History(failures=1), WELL, LATER),
        (REFUSED, History(failures=2), Server(network_was_down=True), Wait(0)),
        (REFUSED, History(is_seed=True, other_form="http://site.test/"), WELL, TryInstead("http://site.test/")),
        (REFUSED, FIRST, Server(gone_for=8), Wait(3)),
        (REFUSED, FIRST, Server(gone_for=61, queued=500), Wait(16.25)),
        (REFUSED, FIRST, Server(gone_for=61), Finish(again_at_end=True, gives_up_server=True)),
        (REFUSED, FIRST, Server(gone_for=0, was_heard=False), TryAgain(1)),
        (REFUSED, History(failures=1, is_seed=True, is_domain=True), Server(gone_for=1, was_heard=False), LATER),
    ],
)
def test_steps(ending, history, server, step):
    assert decide(ending, history, server) == step


FAILURES = st.sampled_from([ERROR, BUSY, CHALLENGE, *map(by_network, Cause)])
ENDINGS = FAILURES | st.builds(page_with, st.sampled_from(Code))
FLAG = st.booleans()
HISTORIES = st.builds(History, st.integers(0, 6), FLAG, FLAG, FLAG, FLAG)
SERVERS = st.builds(Server, FLAG, FLAG, FLAG, FLAG, st.none() | st.floats(0, 4000), st.integers(0, 10**6))


@given(HISTORIES, st.lists(st.tuples(ENDINGS, SERVERS), min_size=6))
def test_no_run_of_failures_is_tried_more_than_five_times(history, tries):
    failures = 0
    for ending, server in tries:
        failures += isinstance(decide(ending, replace(history, failures=failures), server), TryAgain)
    assert failures <= 4


@given(ENDINGS, HISTORIES, SERVERS)
def test_the_last_round_and_every_wait_come_to_an_end(ending, history, server):
    step = decide(ending, history, server)
    assert not (history.is_last_round and isinstance(step, Finish) and step.again_at_end)
    assert not isinstance(step, Wait) or server.gone_for < LONGEST_WAIT


@given(FAILURES, HISTORIES, SERVERS)
def test_a_fault_that_may_pass_is_final_only_in_the_last_round(ending, history, server):
    if isinstance(step := decide(ending, history, server), Finish):
        assert step.again_at_end == (ending.miss.passing and not history.is_last_round)


@given(FAILURES, HISTORIES, SERVERS)
def test_what_a_worker_was_told_is_the_last_try_is_not_followed_by_another(ending, history, server):
    assert not (is_last_try(history, server) and isinstance(decide(ending, history, server), TryAgain))


def test_an_open_page_waits_out_only_short_pauses():
    assert [quick_pause(ERROR.miss, failures) for failures in range(3)] == [0.3, 1.0, None]
    assert [quick_pause(BUSY.miss, 0, asked) for asked in (2, 60)] == [2, None]
    assert quick_pause(by_network(Cause.TIMEOUT).miss, 0) is None
