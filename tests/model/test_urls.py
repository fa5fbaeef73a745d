from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.model import urls
from browsercrawl.model.urls import normalize, typed_url

hosts = st.sampled_from(["example.org", "WWW.Example.ORG", "bücher.example", "127.0.0.1", "[::1]", "0x7f.1", "a."])
tails = st.text(alphabet="aB1/.%2eE?#!&=;@:\\ \té✓", max_size=25)
typed_urls = st.builds(
    "{}://{}{}{}/{}".format,
    st.sampled_from(["http", "https", "HTTP"]),
    st.sampled_from(["", "user:secret@"]),
    hosts,
    st.sampled_from(["", ":80", ":443", ":8080"]),
    tails,
)


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        ("HTTP://Example.ORG:80", "http://example.org/"),
        ("https://example.org/a/../B/./c", "https://example.org/B/c"),
        ("https://example.org/?b=1&a=2", "https://example.org/?b=1&a=2"),
        ("https://example.org/%7e%2F", "https://example.org/%7e%2F"),
        ("https://bücher.example/é x", "https://xn--bcher-kva.example/%C3%A9%20x"),
        ("https://me:secret@example.org/a@b", "https://example.org/a@b"),
        ("https://example.org/#top", "https://example.org/"),
        ("https://example.org/#/route", "https://example.org/#/route"),
        ("https://example.org/#!route", "https://example.org/#!route"),
        ("mailto:a@example.org", None),
        ("javascript:void(0)", None),
        ("https://", None),
        ("/relative", None),
    ],
)
def test_normal_forms(typed, normal):
    assert normalize(typed) == normal


@given(typed_urls)
def test_normalising_twice_changes_nothing(typed):
    url = normalize(typed)
    assert normalize(url) == url
    assert url.isascii()
    assert "secret" not in url


@given(typed_urls)
def test_slicing_agrees_with_a_parser(typed):
    url = normalize(typed)
    parts = urlsplit(url)
    assert (urls.host_of(url), urls.authority_of(url), urls.path_of(url)) == (parts.hostname, parts.netloc, parts.path)
    assert urls.origin_of(url) == f"{parts.scheme}://{parts.netloc}"
    assert "#" not in url or parts.fragment.startswith(("/", "!"))


@given(st.text(), typed_urls)
def test_any_link_gives_a_normal_url_or_none(link, base):
    url = normalize(link, normalize(base))
    assert url is None or normalize(url) == url


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("a.b.example.co.uk", "example.co.uk"),
        ("docs.someone.github.io", "someone.github.io"),
        ("www.uni.unknownsuffix", "uni.unknownsuffix"),
        ("example.org.", "example.org"),
        ("localhost", "localhost"),
        ("192.0.2.7", "192.0.2.7"),
        ("::1", "::1"),
    ],
)
def test_domains(host, domain):
    assert urls.domain_of(host) == domain


def test_an_address_has_no_parents():
    assert list(urls.host_and_parents("a.b.org")) == ["a.b.org", "b.org", "org"]
    assert list(urls.host_and_parents("192.0.2.7")) == ["192.0.2.7"]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" Example.org/a ", "https://example.org/a"),
        ("HTTP://example.org", "http://example.org/"),
        ("example.org:8080/a", "https://example.org:8080/a"),
        ("example.org/out?to=http://example.net/", "https://example.org/out?to=http://example.net/"),
    ],
)
def test_a_typed_address_is_https_unless_it_starts_with_a_scheme(typed, url):
    assert typed_url(typed) == url
