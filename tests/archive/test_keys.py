import pytest

from browsercrawl.archive.keys import request_query, url_key
from tests.archive.samples import post


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://www.Example.org/A/?b=1&a=2", "org,example)/a?a=2&b=1"),
        ("http://www2.example.org:8080/?", "org,example:8080)/"),
        ("http://example.org//a//b%2Fc/%2541%20é#x", "org,example)/a/b/c/a%20%c3%a9"),
        (f"http://example.org/?PHPSESSID={'a' * 32}&x=1", "org,example)/?x=1"),
        (f"http://example.org/(S({'a' * 24}))/p.aspx", "org,example)/p.aspx"),
        ("urn:view:https://www.Example.com/A/?b=1&a=2", "urn:view:https://www.example.com/a?a=2&b=1"),
        ("http://127.0.0.1:81/x", "1,0,0,127:81)/x"),
    ],
)
def test_url_key(url, key):
    assert url_key(url) == key


@pytest.mark.parametrize(
    ("content_type", "body", "query"),
    [
        ("application/x-www-form-urlencoded", b"a=b+c&d=%C3%A9", "a=b c&d=é"),
        ("application/json", b'{"a": [1.0, null], "b": {"a": false}}', "a=1&a.2_=null&a.3_=false"),
        ("application/json", b"{broken", ""),
        ("application/json", b"[" * 5000, ""),
        ("text/plain", b"hello", "__wb_post_data=aGVsbG8="),
        ("multipart/form-data; boundary=B", b'--B\r\nContent-Disposition: x; name="a"\r\n\r\nb c\r\n--B--', "a=b+c"),
    ],
)
def test_request_query(content_type, body, query):
    assert request_query(post(content_type, body)) == query
