import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.scope.limits import Limits
from browsercrawl.scope.processing import ProcessRules, split_field


@pytest.mark.parametrize(
    ("rules", "refusals"),
    [
        (ProcessRules(), [None, None]),
        (ProcessRules(patterns=("!shop",)), [None, "process.patterns: !shop"]),
        (ProcessRules(patterns=("/news",)), [None, "process.patterns: none matches"]),
        (ProcessRules(patterns=("!shop",), regex="p$"), ["process.regex: no match", None]),
    ],
)
def test_refusals_name_their_rule(rules, refusals):
    assert [rules.refusal_by_url(f"http://a.test/{path}") for path in ("news", "shop")] == refusals


def test_a_negative_pattern_cancels_a_claim():
    rules = ProcessRules(patterns=("/item", "!draft"))
    assert [bool(rules.claim(f"http://a.test/{path}")) for path in ("item", "item-draft")] == [True, False]


def test_an_at_sign_inside_a_selector_names_no_attribute():
    assert split_field('a[href*="@"]') == ('a[href*="@"]', None)
    assert split_field('a[href*="@"] @href') == ('a[href*="@"]', "href")


@given(st.none() | st.integers(0, 9), st.none() | st.integers(0, 9))
def test_the_lower_limit_holds(first, second):
    lowest = min((each for each in (first, second) if each is not None), default=None)
    assert Limits(*[first] * 4).lower(Limits(*[second] * 4)) == Limits(*[lowest] * 4)
