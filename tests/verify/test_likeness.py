import time

import pytest

from browsercrawl.verify.inspection import text_match
from browsercrawl.verify.likeness import nearest, shape_of, tells_the_time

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


def test_only_the_present_time_is_a_clock():
    assert tells_the_time(f"{API}?t={int(time.time())}", f"{API}?t=1500000000")
    assert not tells_the_time(f"{API}?t=1500000001", f"{API}?t=1500000000")


def test_text_match():
    assert text_match("High tide at 12:30", "High tide at 18:45, they say") == 1
    assert text_match("one two three four", "one two") == 0.5
    assert text_match("満潮時刻", "満潮") == 0.5
