"""Which requests are waited for, on a clock that the test moves. No browser takes part."""

import time
from types import SimpleNamespace

import pytest

from browsercrawl.browser.settle.addresses import address_of, question_of
from browsercrawl.browser.settle.evidence import SiteEvidence
from browsercrawl.browser.settle.transfers import Transfers
from browsercrawl.model import traffic
from browsercrawl.model.http import Request, Response
from browsercrawl.model.traffic import Traffic
from browsercrawl.safety.policy import RequestPolicy

SITE, OTHER = "https://www.site.test/", "https://stats.other.test/"
NO_NEWS = {"sent": [], "heard": [], "useful": [], "polled": [], "signs": [], "parsing": False}


class Page:
    def __init__(self, site, signs):
        self.site, self.signs, self.traffic = site, signs, Traffic(RequestPolicy("https://site.test/"))
        self.transfers = Transfers(self.traffic, site.evidence, f"{SITE}{len(site.pages)}", page_timeout=90)
        self.report()

    def report(self, **news):
        self.transfers.hear(NO_NEWS | {"signs": self.signs} | news, is_top=True)

    def ask(self, url, *, heard=True, dest="empty"):
        transfer = self.traffic.begin(Request("GET", url, (("Sec-Fetch-Dest", dest),)))
        if dest == "empty":
            self.report(sent=[url], heard=[url] if heard else [])
        return transfer

    def wait(self, at_most=1000):
        """The seconds for which the page is held."""
        started = self.site.now
        while self.transfers.time_left() and self.site.now - started < at_most:
            self.site.now += 0.25
        return self.site.now - started

    def answer(self, transfer, *, useful=False, type="application/json", ends=True, status=200, size=10):
        transfer.received = size
        self.traffic.answer(transfer, Response(status, (("Content-Type", type),)))
        if ends:
            self.traffic.end(transfer)
        self.report(useful=[transfer.request.url] if useful else [])

    def is_awaited(self, url, seconds, **answer):
        transfer = self.ask(url)
        waited = self.wait(seconds)
        self.site.now += seconds - waited
        self.answer(transfer, **answer)
        return waited == seconds


@pytest.fixture
def site(monkeypatch):
    def open_page(*signs):
        site.pages.append(Page(site, list(signs)))
        return site.pages[-1]

    site = SimpleNamespace(now=1000.0, evidence=SiteEvidence(), pages=[], open=open_page)
    monkeypatch.setattr(traffic, "time", SimpleNamespace(monotonic=lambda: site.now))
    return site


def silences(site, url, pages, *signs, **how):
    """For each page: how long it was held, whether it is incomplete, and whether the request is background."""
    outcomes = []
    for _ in range(pages):
        page = site.open(*signs)
        transfer = page.ask(url, **how)
        waited = page.wait()
        page.transfers.conclude([], [])
        outcomes.append((waited, bool(page.transfers.overdue), transfer.is_background))
    return outcomes


def test_a_long_slow_chain_is_awaited_to_its_end(site):
    page = site.open()
    assert all(page.is_awaited(f"{SITE}track/list?page={n}", 0.25) for n in range(200))
    assert page.transfers.overdue is None


def test_a_chain_without_end_is_given_up_on_record(site):
    page = site.open()
    assert not all(page.is_awaited(f"{SITE}next?seq={n}", 1) for n in range(60))
    assert page.transfers.overdue == f"{SITE}next"


def test_an_answer_that_changed_nothing_elsewhere_is_still_awaited(site):
    assert all(site.open().is_awaited(f"{SITE}comments/{n}", 8) for n in range(10))


def test_a_body_is_awaited_while_it_flows_and_a_stream_or_recording_is_not(site):
    held = {}
    for type in "application/json", "text/event-stream", "audio/mpeg":
        page = site.open()
        page.answer(page.ask(SITE + type), type=type, ends=False)
        held[type] = page.wait(40)
    assert held == {"application/json": 40, "text/event-stream": 1, "audio/mpeg": 1}


def test_silence_is_on_record_until_three_pages_have_shown_it(site):
    assert silences(site, f"{SITE}wait", 4) == [(30, True, False)] * 3 + [(0, False, True)]


def test_silence_shows_nothing_while_the_page_says_it_is_busy(site):
    assert silences(site, f"{SITE}story", 9, "Loading…") == [(30, True, False)] * 9


def test_an_outage_of_what_has_answered_is_no_evidence(site):
    assert all(site.open().is_awaited(f"{SITE}story", 1) for _ in range(3))
    assert silences(site, f"{SITE}story", 9) == [(30, True, False)] * 9


def test_an_answer_in_a_trial_ends_the_evidence(site):
    silences(site, f"{SITE}wait", 3)
    assert [site.open().is_awaited(f"{SITE}wait", 2) for _ in range(2)] == [False, True]
    waits = [waited for waited, _, _ in silences(site, f"{SITE}hold", 12)]
    assert waits[3:] == [0] * 7 + [3, 0]


def test_a_silent_third_party_makes_no_page_incomplete(site):
    assert silences(site, f"{OTHER}t.js", 4, dest="script") == [(10, False, False)] * 3 + [(0, False, True)]
    assert silences(site, f"{OTHER}hit", 1, heard=False) == [(3, False, True)]


def test_a_third_party_that_a_busy_page_waits_for_does(site):
    assert silences(site, f"{OTHER}content", 1, "Loading…") == [(30, True, False)]
    assert silences(site, f"{OTHER}app.js", 1, "a blank page", dest="script") == [(30, True, False)]


def test_a_long_poll_is_left_once_it_has_said_nothing_and_until_it_says_something(site):
    first = site.open()
    assert first.is_awaited(f"{SITE}updates?after=0", 20)
    transfer = first.ask(f"{SITE}updates?after=1")
    assert (first.wait(), transfer.is_background) == (0, True)
    first.transfers.conclude([], [])
    assert first.transfers.overdue is None
    assert not site.open().is_awaited(f"{SITE}updates?after=0", 20, useful=True)  # by coincidence: it is empty again
    assert not site.open().is_awaited(f"{SITE}updates?after=0", 20, useful=True, size=80)
    assert site.open().is_awaited(f"{SITE}updates?after=0", 20)


@pytest.mark.parametrize("answer", [{"status": 504}, {"size": 5000}, {"useful": True}])
def test_a_slow_server_is_not_taken_for_a_long_poll(site, answer):
    page = site.open()
    assert page.is_awaited(f"{SITE}rows", 20, **answer)
    assert page.is_awaited(f"{SITE}rows", 20)


def test_a_slow_poll_that_never_mattered_holds_no_later_page(site):
    page = site.open()
    assert not [page.is_awaited(f"{SITE}wait", 2) for _ in range(9)][-1]
    page.transfers.conclude([f"{SITE}wait"], [])
    assert not site.open().is_awaited(f"{SITE}wait", 2, useful=True)
    assert site.open().is_awaited(f"{SITE}wait", 2)


def test_a_poll_is_watched_for_a_while_and_again_after_an_answer_that_mattered(site):
    def awaited(page, count, **answer):
        outcomes = [page.is_awaited(f"{SITE}status", 0.5, **answer) for _ in range(count)]
        page.transfers.conclude([f"{SITE}status"], [])
        return sum(outcomes)

    assert awaited(site.open(), 40) == 20
    assert awaited(page := site.open(), 20) == 2
    assert awaited(page, 2, useful=True) == 1
    assert awaited(site.open(), 40) == 20


def test_what_a_gesture_asks_of_a_poll_s_address_is_awaited(site):
    page = site.open()
    assert not [page.is_awaited(f"{SITE}rows?page=1", 1) for _ in range(20)][-1]
    page.transfers.progressed()
    assert page.is_awaited(f"{SITE}rows?page=2", 1)


def test_the_time_of_asking_makes_no_new_question_and_an_old_date_does():
    def ask(query):
        return Request("GET", f"{SITE}feed?{query}")

    now = int(time.time() * 1000)
    assert question_of(ask(f"_={now}&r=0.123456789")) == question_of(ask(f"_={now + 9}&r=0.987654321"))
    assert question_of(ask("before=1500000000")) != question_of(ask("before=1400000000"))
    assert address_of(ask("do=getNews&t=PkX_aBc")) == address_of(ask("do=getNews&t=N9zz"))
    assert address_of(ask("do=getNews")) != address_of(ask("do=heartbeat"))
