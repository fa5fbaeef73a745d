import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.model.page import Cookie
from browsercrawl.network.cookies import MAX_BYTES_A_HOST, MAX_COOKIES, MAX_COOKIES_A_HOST, CookieJar, thinned
from browsercrawl.network.set_cookie import parse_cookie_date

HOME = "https://www.example.org/a/b"


def setting(*lines):
    return tuple(("Set-Cookie", line) for line in lines)


@pytest.mark.parametrize(
    ("source", "line", "target", "sent"),
    [
        (HOME, "k=v", "http://www.example.org:81/a/c", True),
        (HOME, "k=v", "https://www.example.org/ab", False),
        (HOME, "k=v", "https://sub.www.example.org/a/", False),
        (HOME, "k=v; Domain=.Example.org; path=/", "https://other.example.org/", True),
        (HOME, "k=v; Domain=other.example.org", "https://other.example.org/a", False),
        (HOME, "k=v; Domain=org", "https://www.example.org/a", False),
        ("https://a.co.uk/", "k=v; Domain=co.uk", "https://b.co.uk/", False),
        ("https://a.github.io/", "k=v; Domain=github.io", "https://b.github.io/", False),
        ("https://github.io/", "k=v; Domain=github.io", "https://b.github.io/", False),
        ("http://intranet/", "k=v; Domain=intranet", "http://intranet/", True),
        ("http://10.0.0.1/", "k=v; Domain=0.0.1", "http://10.0.0.1/", False),
        ("http://[::1]:81/", "k=v; Secure", "http://[::1]/", True),
        (HOME, "k=v; Secure", "http://www.example.org/a", False),
        ("http://example.org/", "k=v; Secure", "https://example.org/", False),
        (HOME, "k=v; SameSite=None", HOME, False),
        (HOME, "__Host-k=v; Secure; Path=/", HOME, True),
        (HOME, "__Host-k=v; Secure; Path=/; Domain=example.org", HOME, False),
        (HOME, "__Secure-k=v", HOME, False),
        (HOME, "k=v; Partitioned", HOME, False),
        (HOME, "k=v; Expires=Thu, 01-Jan-1970 00:00:01 GMT", HOME, False),
        (HOME, "k=v; Expires=Mon, 01 Jan 0001 00:00:00 GMT", HOME, False),
        (HOME, "k=v; Expires=Fri, 31 Dec 9999 23:59:59 GMT", HOME, True),
        (HOME, "k=v; Expires=soon", HOME, True),
        (HOME, "k=v; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT", HOME, True),
        (HOME, "k=caf\xc3\xa9", HOME, True),
        (HOME, "nameless", HOME, True),
        (HOME, "k=" + "v" * 4096, HOME, False),
    ],
)
def test_who_gets_a_cookie(source, line, target, sent):
    jar = CookieJar()
    jar.take(source, setting(line))
    assert jar.header_for(target) == (line.partition(";")[0] if sent else "")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Sun, 06 Nov 1994 08:49:37 GMT", 784111777),
        ("Sunday, 06-Nov-94 08:49:37 GMT", 784111777),
        ("Sun Nov  6 08:49:37 1994", 784111777),
        ("Sun Nov 06 1994 08:49:37 GMT+0100 (CET)", 784111777),
        ("1994 8:49:37 NOVEMBER 6th", 784111777),
        ("Thu, 01-Jan-70 00:00:01 GMT", 1),
        ("01 Jan 69 00:00:00", 3124224000),
        ("Sun, 06 Nov 1994", None),
        ("31 Feb 2030 00:00:00", None),
        ("06 Nov 1994 24:00:00", None),
        ("2030-01-01T00:00:00Z", None),
    ],
)
def test_dates_are_read_as_browsers_read_them(text, seconds):
    assert parse_cookie_date(text) == seconds


OTHER = "https://other.test/"


@pytest.mark.parametrize(
    ("page", "initiator", "sent"),
    [
        (None, None, "strict lax unstated none"),
        (None, "https://news.example.org/", "strict lax unstated none"),
        (None, OTHER, "lax unstated none"),
        (HOME, "https://cdn.example.org/a.css", "strict lax unstated none"),
        (HOME, OTHER, "none"),
        (OTHER, HOME, "none"),
        ("http://www.example.org/", None, "none"),
    ],
)
def test_same_site_holds_for_sending_and_setting(page, initiator, sent):
    lines = setting("strict; SameSite=Strict", "lax=; SameSite=Lax", "unstated=", "none=; SameSite=None; Secure")
    full, fresh = CookieJar(), CookieJar()
    full.take(HOME, lines)
    fresh.take(HOME, lines, page=page, initiator=initiator)
    header = full.header_for(HOME, page=page, initiator=initiator)
    assert header.replace("=", "").replace(";", "") == sent
    assert fresh.header_for(HOME) == (header if page else full.header_for(HOME))


def test_a_partitioned_cookie_stays_under_the_site_that_it_was_set_under():
    jar, widget = CookieJar(), "https://widget.test/"
    for page, value in (HOME, 1), (OTHER, 2):
        jar.take(widget, setting(f"k={value}; SameSite=None; Secure; Partitioned"), page=page)
    assert [jar.header_for(widget, page=page) for page in ("https://example.org/", OTHER, None)] == ["k=1", "k=2", ""]


def test_a_pile_is_cleared_from_between_the_login_and_the_newest():
    jar = CookieJar([Cookie("login", "1", "www.example.org")])
    for number in range(100):
        jar.take(HOME, setting(f"seen{number}={'x' * 1000}; Path=/"))
    whole = jar.header_for(HOME)
    shorter, dropped = thinned(whole)
    assert 2 * len(shorter) <= len(whole) < MAX_BYTES_A_HOST + 1000
    assert shorter.startswith("login=1; ") and "seen99=" in shorter
    assert len(jar.forget(HOME, dropped)) == len(dropped)
    assert jar.header_for(HOME) == shorter


def test_changes_are_reported_and_carry_over_to_another_jar():
    jar, copy = CookieJar(), CookieJar()
    copy.update(jar.take(HOME, setting("a=1; Path=/", "b=2; HttpOnly; SameSite=lax")))
    assert copy.header_for(HOME) == "b=2; a=1"
    assert jar.take(HOME, setting("a=1; Path=/", "unknown=; Max-Age=0")) == []
    changes = jar.take(HOME, setting("a=; Path=/; Max-Age=0"))
    assert [(cookie.name, cookie.expires) for cookie in changes] == [("a", 0)]
    copy.update(changes)
    assert copy.cookies() == (Cookie("b", "2", "www.example.org", "/a", http_only=True, same_site="Lax"),)


def test_cookies_expire(monkeypatch):
    jar = CookieJar([Cookie("k", "v", ".example.org", expires=time.time() + 60)])
    assert jar.header_for(HOME) == "k=v"
    monkeypatch.setattr(time, "time", lambda: 1e11)
    assert (jar.header_for(HOME), jar.cookies()) == ("", ())


def test_plain_http_cannot_replace_a_secure_cookie():
    jar = CookieJar([Cookie("k", "v", "example.org", secure=True)])
    assert jar.take("http://example.org/", setting("k=other")) == []


@pytest.mark.parametrize(("hosts", "limit"), [(1, MAX_COOKIES_A_HOST + 1), (4000, MAX_COOKIES)])
def test_a_flood_is_bounded_and_spares_the_login(hosts, limit):
    jar = CookieJar([Cookie("login", "1", "www.example.org")])
    for number in range(4000):
        jar.take(f"https://h{number % hosts}.test/", setting(f"c{number}=1"))
    assert (len(jar.cookies()), jar.header_for(HOME)) == (limit, "login=1")


PIECES = ["k", "=", ";", " ", ".", "\xff", "\r", "\0", "Domain=", "Max-Age=", "Expires=", "9" * 30, "01 Jan ", "2040"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_line_leaves_a_header_that_can_be_sent(line):
    jar = CookieJar()
    jar.take(HOME, setting(line))
    assert not set(jar.header_for(HOME).encode("latin-1")) & set(b"\r\n\0")
