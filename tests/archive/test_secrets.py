import pytest

from browsercrawl.archive.secrets import redacted
from browsercrawl.model.http import Request, Response
from tests.archive.samples import URL, exchange, post


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/x-www-form-urlencoded", b"user=ann&user%5Bpassword%5D=hunter2&passenger=3"),
        ("text/plain", b'{"note": "a \\"pwd\\": b", "in": {"newPassword" : "hunter2"}, "compass": "n"}'),
        ("multipart/form-data; boundary=B", b'--B\r\nContent-Disposition: x; name="pwd"\r\n\r\nhunter2\r\n--B--\r\n'),
        ("text/xml", b'<a><w:Password type="t">hunter2</w:Password><b>c</b></a>'),
    ],
)
def test_only_the_password_changes(content_type, body):
    stored = redacted(exchange(request=post(content_type, body)), signed_in=False)
    assert stored.request.body == body.replace(b"hunter2", b"redacted")


@pytest.mark.parametrize(("signed_in", "left"), [(False, 4), (True, 1)])
def test_headers(signed_in, left):
    sent = [(name, "VALUE") for name in ("authorization", "Proxy-Authorization", "Cookie", "X-CSRF-Token", "Accept")]
    stored = redacted(
        exchange(headers=[("Set-Cookie", "VALUE")], request=Request("GET", URL, tuple(sent))), signed_in=signed_in
    )
    assert repr(stored).count("VALUE") == left
    assert ("authorization", "redacted") in stored.request.headers


def test_the_headers_of_a_304_are_redacted_too():
    confirmed = exchange(not_modified=Response(304, (("X-Auth-Token", "VALUE"), ("ETag", "1"))))
    assert redacted(confirmed, signed_in=True).not_modified.headers == (("X-Auth-Token", "redacted"), ("ETag", "1"))


def test_a_login_s_values_are_hidden_under_any_name():
    stored, copied, renewed = "9f3c1a7be204", "47d0c2e9ab51", "c81e728d9d4c2f636f067f89"
    headers = {"Cookie": f"a={copied}", "X-A": f"key {stored}", "X-B": copied, "X-C": renewed, "Accept": "text/html"}
    request = Request("POST", "https://site.test/", tuple(headers.items()), f"zk={stored}&page=2".encode())
    hidden = redacted(exchange(request=request), signed_in=True, secrets={stored}).request
    assert [value for _, value in hidden.headers] == ["redacted", "key redacted", "redacted", "redacted", "text/html"]
    assert hidden.body == b"zk=redacted&page=2"
