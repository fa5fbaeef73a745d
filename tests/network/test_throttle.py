import math

import pytest

from browsercrawl.network.throttle import Pace, Permit, Throttle
from tests.network.support import run


def simulate(refuses, count):
    """Fetch so many paths one after another at the pace allowed. Returns the refusals, the seconds and the pace."""
    pace, now, refusals = Pace(), 0.0, 0
    for number in range(count):
        while True:
            pace.start(now := max(now + 0.004, pace.next_start))
            if not refuses(now, number):
                break
            pace.refuse(f"/{number}", now, now)
            refusals, now = refusals + 1, now + 1  # a retry waits
        pace.accept(f"/{number}", now)
    return refusals, now, pace


@pytest.mark.parametrize(("rate", "burst"), [(10, 10), (1, 5), (50, 100), (0.5, 1), (5, 1), (2, 60)])
def test_a_limit_is_learnt_with_few_refusals_and_most_of_it_is_used(rate, burst):
    tokens, at = burst, 0

    def bucket(now, _):
        nonlocal tokens, at
        tokens, at = min(burst, tokens + rate * (now - at)), now
        if tokens < 1:
            return True
        tokens -= 1
        return False

    refusals, seconds, _ = simulate(bucket, 1000)
    assert refusals < 60
    assert 1000 / seconds > 0.55 * rate


def test_a_host_soon_recovers_from_an_outage():
    refusals, seconds, pace = simulate(lambda now, number: number == 50 and now < 60, 200)
    assert (pace.rate, refusals > 50, seconds < 65) == (math.inf, True, True)


def test_a_path_that_is_always_refused_lowers_the_rate_only_once():
    pace = Pace()
    for now in range(100):
        pace.accept("/page", now)
        pace.refuse("/broken", now, now)
    assert pace.rate == math.inf


def test_connections_are_limited_until_http2_is_seen_and_downloads_leave_room():
    def granted(permits):
        return [permit.granted.is_set() for permit in permits]

    async def scenario():
        throttle = Throttle(4)
        downloads = [Permit("https://a.test", "/", is_download=True) for _ in range(3)]
        embeds = [Permit("https://a.test", "/") for _ in range(5)]
        for permit in downloads + embeds:
            throttle.ask(permit)
        assert granted(downloads + embeds) == [True, True, False, True, True, False, False, False]
        throttle.end(embeds[2])
        throttle.end(embeds[0])
        assert granted(embeds[2:]) == [False, True, False]
        throttle.note_answer(embeds[1], 200, multiplexed=True)
        assert granted([downloads[2], embeds[4]]) == [True, True]
        throttle.pause(0.01)
        throttle.ask(late := Permit("https://a.test", "/"))
        await late.granted.wait()
        assert late.started >= embeds[4].started + 0.01

    run(scenario())


def test_a_wait_behind_requests_that_get_no_answer_is_told_from_a_polite_one(monkeypatch):
    monkeypatch.setattr("browsercrawl.network.throttle.STUCK_AFTER", 0.01)

    async def scenario():
        throttle, first, second = Throttle(1), Permit("https://a.test", "/"), Permit("https://a.test", "/")
        throttle.pause(0.05)
        throttle.ask(first)
        throttle.ask(second)
        return [await throttle.wait(permit, unless_stuck=True) for permit in (first, second)]

    assert run(scenario()) == [True, False]
