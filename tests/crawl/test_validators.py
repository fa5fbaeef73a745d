"""A download goes on, and a stored file is kept, only where the server shows that the body is the same."""

from types import SimpleNamespace

import pytest

from browsercrawl.crawl.worker.ranges import can_resume
from browsercrawl.crawl.worker.revalidation import Revalidation
from browsercrawl.model.http import Request, Response

MONDAY, TUESDAY = "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT"


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"ETag": '"a"'}, True),
        ({"Last-Modified": MONDAY, "Date": TUESDAY}, True),
        ({"Last-Modified": MONDAY, "Date": MONDAY}, False),
        ({"ETag": 'W/"a"', "Accept-Ranges": "bytes", "Content-Length": "9"}, False),
    ],
)
def test_only_a_strong_validator_lets_a_download_go_on(headers, expected):
    assert can_resume(Request("GET", "https://site.test/"), Response(200, tuple(headers.items()))) is expected


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"ETag": 'W/"a"', "Content-Length": "0"}, True),
        ({"Last-Modified": MONDAY, "Content-Length": "9"}, True),
        ({"ETag": '"b"'}, False),
        ({"ETag": '"a"', "Last-Modified": TUESDAY}, False),
        ({"ETag": '"a"', "Content-Length": "10"}, False),
    ],
)
def test_a_304_that_describes_another_body_confirms_nothing(headers, expected):
    stored = Response(200, (("ETag", '"a"'), ("Last-Modified", MONDAY)))
    asked = Revalidation(SimpleNamespace(size=9), stored, ("If-None-Match", '"a"'))
    assert asked.is_confirmed_by(Response(304, tuple(headers.items()))) is expected
