"""Which URLs are alike, the rules that find them, and how a series is asked for its end."""

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.crawl.traps.filing import among_copies, rule_for_strays
from browsercrawl.crawl.traps.shapes import Shape, far_beyond, goes_on
from browsercrawl.model.urls import normalize
from browsercrawl.scope.parameters import states_expiry
from browsercrawl.scope.regexes import check_regex

SITE = "https://example.org"
TOKEN = "5feceb66ffc86f38d952786c6d696c79"


@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("/2020/01/01/", "/{n}/{n}/{n}/"),
        ("/events/may/2020", "/events/{date}/{n}"),
        ("/news/ferry-returns.html?lang=cy", "/news/*.html?lang=*"),
        ("/forum/viewtopic.php?t=5&start=20", "/forum/viewtopic.php?start=*&t=*"),
        ("/events?month=5&year=2024&zoom=2", "/events?{date}"),
        (f"/s/{TOKEN}/shop", "/s/{id}/*"),
    ],
)
def test_what_a_shape_leaves_open(path, key):
    assert Shape(SITE + path).pattern.text == f"example.org{key}"


def test_a_rule_names_its_parameters_whole_and_spares_the_rest_of_the_site():
    rule = check_regex(Shape(f"{SITE}/list?count=10").pattern.regex)
    paths = "/list?a=1&count=5", "/list?discount=10", "/list", "/listing?count=1"
    assert [bool(regex.search(rule, SITE + path)) for path in paths] == [True, False, False, False]


@given(st.lists(st.sampled_from([*"////??&=;.-a1(", "#/", "mai", "2024", "é", "%", "sid=", TOKEN, "b"]), max_size=14))
def test_a_familys_rule_finds_its_urls(pieces):
    shape = Shape(url := normalize(f"{SITE}/{''.join(pieces)}"))
    assert regex.search(check_regex(shape.pattern.regex), url)
    assert regex.search(check_regex(rule_for_strays([url])), url) or shape.path == "/"
    assert all(check_regex(among_copies(url, each, suspect=False).pattern.regex) for each in shape.parameters)


@pytest.mark.parametrize(
    ("previous", "path", "far", "further", "nearer"),
    [
        ("/r/6?v=2", "/r/7?v=2", "/r/50007?v=2", "/r/50008?v=2", "/r/50006?v=2"),
        ("/w?n=-4", "/w?n=-5", "/w?n=50005", "/w?n=50006", "/w?n=1"),
        ("/r/2000", "/r/2001", "/r/9000", "/r/9001", "/r/2002"),
        ("/d/2004-03-01", "/d/2004-02-29", "/d/1976-02-29", "/d/1976-02-28", "/d/2004-01-01"),
        ("/c?m=1&y=2140", "/c?m=2&y=2140", "/c?m=2&y=2168", "/c?m=3&y=2168", "/c?m=3&y=2140"),
    ],
)
def test_a_probe_lies_far_beyond_its_series(previous, path, far, further, nearer):
    assert far_beyond(SITE + path, SITE + previous) == SITE + far
    assert [goes_on(SITE + far, SITE + link) for link in (further, nearer, "/about")] == [True, False, False]


def test_signed_urls_state_their_expiry():
    stating = "Expires=1700000000&Signature=a", "X-Amz-Expires=60", "hdnts=exp=1700000000~hmac=a", "sv=1&se=2030-01-01"
    assert all(states_expiry(f"{SITE}/a?{query}") for query in stating)
    assert not any(states_expiry(f"{SITE}/a?{query}") for query in ("e=5", "q=expires", "page=1700000000"))


def test_a_route_s_sign_is_not_taken_for_a_number():
    page = Shape(f"{SITE}/deck1/2")
    assert Shape(f"{SITE}/deck1/3").is_next_to(page)
    assert not Shape(f"{SITE}/deck#/2").is_next_to(page)
