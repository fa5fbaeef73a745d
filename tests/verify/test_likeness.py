import pytest

from browsercrawl.verify.inspection import text_match
from browsercrawl.verify.likeness import differences, masked, nearest, shape_of
from browsercrawl.verify.matching import differs_in_case, stands_in

API = "https://cdn12345.site.test/api"


@pytest.mark.parametrize(
    ("asked", "held", "alike"),
    [
        ("?page=2&_=1700000000001", "?page=2&_=1700000000000", True),
        ("?r=0.8312", "?r=0.1199", True),
        ("?cb=k3j9x0qa", "?cb=pqowieur", True),
        ("?user=a&password=b", "?user=a&password=redacted", True),
        ("?page=2&_=1700000000001", "?page=1&_=1700000000000", False),
        ("?topic=tides", "?topic=boats", False),
        ("/1234567", "/7654321", False),
    ],
)
def test_nearest(asked, held, alike):
    assert nearest(API + asked, [API + held]) == (API + held if alike else None)


def test_shape_keeps_the_host():
    assert shape_of(f"{API}/1234567?a=1&b=0.1234") == f"{API}/*?a=1&b=*"


def test_only_what_differed_between_two_loads_is_masked():
    first, second = f"{API}?id=1234567&r=0.8312", f"{API}?id=1234567&r=0.1199"
    assert masked(first, differences(first, second)) == f"{API}?id=1234567&r=*"
    assert differences(f"{API}?topic=tides", f"{API}?topic=boats") is None


@pytest.mark.parametrize(
    ("asked", "held", "played"),
    [
        ("?a=1&_=1700000000001", "?_=1700000000000&a=1", True),
        ("?a=1&r=0.8312", "?a=1&r=0.1199", False),
        ("/load.php?version=1x9k2", "/load.php?version=7b3m1", False),
        ("/data.json?r=0.8312", "/data.json?r=0.1199", True),
    ],
)
def test_stand_ins_are_those_of_replay(asked, held, played):
    assert stands_in(API + asked, "GET", API + held, "text/plain") == played


def test_letter_case_tells_pages_apart_and_spelling_does_not():
    assert differs_in_case("https://site.test/wiki/RED", "https://site.test/wiki/Red")
    assert not differs_in_case("http://www.site.test/A%2fb?x=1&Y=2", "https://site.test/A%2Fb/?Y=2&x=1")


def test_text_match():
    assert text_match("High tide at 12:30", "High tide at 18:45, they say") == 1
    assert text_match("one two three four", "one two") == 0.5
    assert text_match("満潮時刻", "満潮") == 0.5
