import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.model.urls import normalize
from browsercrawl.scope.parameters import parameters_of, states_expiry
from browsercrawl.scope.regexes import check_regex
from browsercrawl.scope.traps import Kinship

SITE = "https://example.org"
TOKEN = "5feceb66ffc86f38d952786c6d696c79"


def test_a_dated_path_does_not_nest_and_a_plain_one_has_no_family():
    assert [family.key for family in Kinship(f"{SITE}/2020/01/01/").families] == ["example.org/{n}/{n}/{n}/"]
    assert Kinship(f"{SITE}/about/staff").families == []


@pytest.mark.parametrize(
    ("query", "met", "combined"),
    [
        ("sort=a&page=2", ["sort", "page"], True),
        ("f=1&sort=a&start=9", ["f", "f&sort", "f&start"], True),
        ("f[0]=a&f[1]=b", ["f[{n}]"], True),
        ("t=5&start=20", ["t", "start&t"], False),
        ("y=2024&m=1", ["m&y"], False),
    ],
)
def test_parameters_are_combined_if_each_has_been_met_without_the_other(query, met, combined):
    assert Kinship(f"{SITE}/list?{query}").is_combined(lambda _: met) == combined


def test_signed_urls_state_their_expiry():
    stating = "Expires=1700000000&Signature=a", "X-Amz-Expires=60", "hdnts=exp=1700000000~hmac=a", "sv=1&se=2030-01-01"
    assert all(states_expiry(f"{SITE}/a?{query}") for query in stating)
    assert not any(states_expiry(f"{SITE}/a?{query}") for query in ("e=5", "q=expires", "page=1700000000"))


def test_a_familys_rule_is_accepted_and_spares_the_rest_of_the_site():
    for url in ("/events?y=2024&m=1", "/shop/a/b/a/", f"/a;jsessionid={TOKEN}"):
        rule = check_regex(Kinship(SITE + url).families[0].block_regex)
        assert not any(regex.search(rule, SITE + path) for path in ("/", "/events", "/shop/a/b/", "/events?id=1"))


@given(st.lists(st.sampled_from([*"////??&=;.-a1(", "#/", "mai", "é", "%", "sid=", TOKEN, "b"]), max_size=14))
def test_a_familys_rule_blocks_its_urls(pieces):
    url = normalize(f"{SITE}/{''.join(pieces)}")
    kinship = Kinship(url)
    assert all(regex.search(family.block_regex, url) for family in kinship.families)
    assert all(regex.compile(kinship.parameter_family(each.name).block_regex) for each in parameters_of(url))
