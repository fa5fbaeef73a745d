import random
import re
import secrets

import pytest

from browsercrawl.model.third_parties import ThirdParty, third_party_of, url_pattern
from browsercrawl.model.values import is_present_time, is_random, shape_of, without_volatile

NOW = 1_790_000_000  # 2026-09-21T14:13:20Z


@pytest.mark.parametrize("value", ["1790000100", "1790000100123", "1790000100.25", "2026-09-21T16:13:20+02:00"])
def test_the_present_time_in_its_usual_forms(value):
    assert is_present_time(value, NOW)


@pytest.mark.parametrize("value", ["9780000000037", "1690000000", "2024-09-21T14:13", "2026-13-45T99:99", "17", ""])
def test_other_numbers_and_dates_are_not_the_present(value):
    assert not is_present_time(value, NOW)


def test_only_what_names_nothing_is_volatile():
    url = (
        "/reviews?isbn=9780000000037&before=1690000000&_=1790000100123&r=0.8414709848078965&at=2026-09-21T14%3A13%3A20"
    )
    assert without_volatile(url, NOW) == "/reviews?isbn=9780000000037&before=1690000000&_=&r=&at="


def test_tokens_are_random():
    draw = random.Random(1)
    alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
    tokens = ["".join(draw.choices(alphabet, k=32)) for _ in range(1000)]
    assert sum(map(is_random, tokens)) > 980
    assert is_random(secrets.token_hex(16))
    assert is_random("123e4567-e89b-12d3-a456-426614174000")


@pytest.mark.parametrize("value", ["AnnualReport2024", "9780000000037", "getUserProfile", "2024-05-17", "img_0042.jpg"])
def test_names_and_numbers_are_not_random(value):
    assert not is_random(value)


def test_a_shape_keeps_the_words():
    assert shape_of("/item/17/page2?s=9f3k2x8q&id=123e4567-e89b-12d3-a456-426614174000") == "/item/#/page#?s=#&id=#"


@pytest.mark.parametrize(
    ("url", "party"),
    [
        ("https://stats.g.doubleclick.net/j/collect", ThirdParty.ADVERTISER),
        ("https://www.facebook.com/tr?id=1", ThirdParty.TRACKER),
        ("https://www.google.com/recaptcha/api2/anchor", ThirdParty.CAPTCHA),
        ("https://www.facebook.com/travel", None),
        ("https://www.google.com/maps/embed", None),
        ("https://www.youtube.com/embed/abc", None),
        ("https://notdoubleclick.net/", None),
        ("about:blank", None),
    ],
)
def test_third_parties_are_known_by_host_and_path(url, party):
    assert third_party_of(url) is party


def test_a_service_is_no_third_party_on_its_own_site():
    assert third_party_of("https://cdn.taboola.com/a.js", "https://www.taboola.com/") is None
    assert third_party_of("https://cdn.taboola.com/a.js", "https://example.org/") is ThirdParty.ADVERTISER


def test_the_page_scripts_know_the_same_third_parties():
    pattern = re.compile(url_pattern(ThirdParty))
    hosts = "www.facebook.com", "a.doubleclick.net:8443", "notdoubleclick.net", "doubleclick.net.test", "site.test"
    for url in (f"https://{host}{path}" for host in hosts for path in ("/", "/tr?id=1", "/travel", "/matomo.php?a")):
        assert bool(pattern.match(url)) == bool(third_party_of(url)), url
