import time

from browsercrawl.model.http import Request
from browsercrawl.model.traffic import Traffic
from browsercrawl.safety.policy import RequestPolicy


def test_the_clock_stands_still_only_while_an_awaited_request_is_held(monkeypatch):
    now = 0
    monkeypatch.setattr(time, "monotonic", lambda: now)
    traffic = Traffic(RequestPolicy("https://site.test/"))
    first, second, poll = (traffic.begin(Request("GET", "https://site.test/")) for _ in range(3))
    poll.is_background = True
    with traffic.clock.holding(poll):
        now = 1
        with traffic.clock.holding(first):
            now = 5
            with traffic.clock.holding(second):
                now = 9
                assert traffic.clock() == 1
        now = 11
    assert traffic.clock() == 3
