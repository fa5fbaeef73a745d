import calendar
import hashlib
import random
from collections import Counter, deque

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.model.urls import normalize
from browsercrawl.scope.regexes import check_regex
from browsercrawl.scope.traps import BARREN_LIMIT, content_fingerprint, families

SITE = "https://example.org"


def pages_fetched(start, page_at, most=1000):
    """Crawls breadth first, setting aside the URLs of barren families that barren pages link to."""
    queue, met, texts, barren, fetched = deque([(SITE + start, False)]), set(), set(), Counter(), 0
    while queue and fetched < most:
        url, from_barren = queue.popleft()
        keys = [family.key for family in families(url)]
        if url in met or (from_barren and any(barren[key] >= BARREN_LIMIT for key in keys)):
            continue
        met.add(url)
        fetched += 1
        text, links = page_at(url, fetched)
        is_barren = content_fingerprint(text) in texts
        texts.add(content_fingerprint(text))
        for key in keys:
            barren[key] = barren[key] + 1 if is_barren else 0
        queue.extend((normalize(link, url), is_barren) for link in links)
    return fetched


def token(number):
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


def numbered_calendar(url, n):
    return f"Events on {n}/{n % 12}: none", [f"?day={n}&view=list"]


def named_calendar(url, n):
    month = calendar.month_name[n % 12 + 1]
    return f"{calendar.day_name[n % 7]}, {n % 28}th {month}", [f"/events/{2000 + n // 12}/{month.lower()}/"]


def nesting(url, n):
    return "Our products", ["products/"]


def branching(url, n):
    return f"Home > {' > '.join(url.split('/')[3:-1])} Nothing at {url} See tea coffee milk", [
        "tea/",
        "coffee/",
        "milk/",
    ]


def branching_widely(url, n):
    return "Our products", [f"{name}/" for name in ("tea", "coffee", "milk", "juice", "water", "wine", "beer", "cider")]


def session_in_query(url, n):
    return f"Welcome. Session {token(n)}", [f"/{page}?PHPSESSID={token(n)}" for page in "abcdefgh"]


def session_in_path(url, n):
    return "Welcome", [f"/(S({token(n)}))/{page}.aspx" for page in "abcdefgh"]


@pytest.mark.parametrize(
    "site", [numbered_calendar, named_calendar, nesting, branching, branching_widely, session_in_query, session_in_path]
)
def test_a_trap_costs_about_fifty_pages(site):
    assert BARREN_LIMIT <= pages_fetched("/shop/", site) <= 60


def test_long_pagination_survives_even_with_a_small_vocabulary():
    words = [first + second for first in "bcdfg" for second in ("ax", "ex", "ix", "ox")]

    def page(url, n):
        return " ".join(random.Random(n).choices(words, k=200)), [f"/blog?page={n + 1}"] * (n < 300)

    assert pages_fetched("/blog?page=1", page) == 300


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Montag, 3. März 2024", "Freitag, 17. Oktober 1999", True),
        ("2024年1月 予定なし", "2031年12月 予定なし", True),
        ("Request 123e4567-e89b-12d3-a456-426614174000", "Request 00000000-aaaa-4bbb-8ccc-0123456789ab", True),
        ("Shop / Tea", "Shop / Tea / Tea / Tea", True),
        ("No events", "Concert", False),
        ("Shop > Tea", "Shop > Coffee", False),
        ("Airbus A320", "Airbus B320", False),
        (" ".join(map(token, range(20))), " ".join(map(token, range(20, 40))), False),
    ],
)
def test_fingerprints(first, second, same):
    assert (content_fingerprint(first) == content_fingerprint(second)) is same
    assert -(2**63) <= content_fingerprint(first) < 2**63


def test_a_dated_path_does_not_nest_and_a_plain_one_has_no_family():
    assert [family.key for family in families(f"{SITE}/2020/01/01/")] == ["example.org/{n}/{n}/{n}/"]
    assert families(f"{SITE}/about/staff") == []


def test_a_suggested_rule_is_accepted_and_spares_the_rest_of_the_site():
    for url in ("/events?y=2024&m=1", "/shop/a/b/a/", f"/a;jsessionid={token(1)}"):
        rule = check_regex(families(SITE + url)[0].block_regex)
        assert not any(regex.search(rule, SITE + path) for path in ("/", "/events", "/shop/a/b/", "/events?id=1"))


@given(st.lists(st.sampled_from([*"////??&=;.-a1(", "#/", "mai", "é", "%", "sid=", token(1), "b"]), max_size=14))
def test_a_familys_rule_blocks_its_urls(pieces):
    url = normalize(f"{SITE}/{''.join(pieces)}")
    assert all(regex.search(family.block_regex, url) for family in families(url))
