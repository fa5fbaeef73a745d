import pytest

from browsercrawl.extract.detect.challenges import challenge_in
from browsercrawl.extract.sniff import is_html, names_resources, needs_browser
from fixtures.content import page, words
from tests.extract.samples import HOME, served


def test_is_html():
    assert is_html(*served("", "Text/HTML"))
    assert is_html(*served("\n<!DOCTYPE HTML>", ""))
    assert is_html(*served("", Content_Disposition="inline; filename=a"))
    assert not is_html(*served("%PDF-", ""))
    assert not is_html(*served("<html>", "text/plain"))
    assert not is_html(*served("<html>", Content_Disposition="Attachment; filename=a"))


@pytest.mark.parametrize(
    "html",
    [
        "<SCRIPT>",
        "<script type=application/ld+json></script><script src=a>",
        "<p\nonClick = x>",
        '<img src="a"onerror=x>',
        "<svg/onload=x>",
        "<a href='JavaScript:x'>",
        "<frameset>",
        "<iframe>",
        "<object>",
        "<embed>",
        "<h:script>",
        "<script>".encode("utf-16"),
        " " * 1_000_001,
    ],
    ids=lambda html: ascii(html[:20]),
)
def test_needs_browser(html):
    assert needs_browser(*served(html))


def test_a_page_with_more_tags_than_are_read_gets_none():
    assert not needs_browser(*served("<script></script>" + "<br>" * 500_000))


def test_plain_page_needs_none():
    html = page('<script type="application/ld+json">{}</script><a href="?section=1">once &lt;script&gt;</a><video>')
    assert not needs_browser(*served(html))


@pytest.mark.parametrize(
    ("name", "type", "status", "expected"),
    [
        ("a", "text/css", 200, True),
        ("a.m3u8?x", "application/octet-stream", 200, True),
        ("manifest.json", "application/json", 200, True),
        ("frame", "text/html", 200, True),
        ("data.json", "application/json", 200, False),
        ("missing.png", "text/html", 200, False),
        ("a.css", "text/html", 404, False),
    ],
)
def test_names_resources(name, type, status, expected):
    assert names_resources(HOME + name, *served("", type, status)) is expected


@pytest.mark.parametrize(
    ("sent", "name"),
    [
        (served("", status=403, CF_Mitigated="challenge"), "Cloudflare"),
        (served(page("Enable JavaScript", "Just a moment..."), status=503), "Cloudflare"),
        (served("", status=202, x_amzn_waf_action="challenge"), "AWS WAF"),
        (served("<script src=//ct.captcha-delivery.com/c.js></script>", status=403), "DataDome"),
        (served(page("errors&#46;edgesuite&#46;net", "Access Denied"), status=403), "Akamai"),
        (served('<script id="anubis_challenge" type="application/json">{}</script>'), "Anubis"),
        (served(page('<div class="g-recaptcha"></div><div class="cf-turnstile"></div>')), None),
        (served(page("<script src=/cdn-cgi/challenge-platform/scripts/jsd/main.js></script>"), status=403), None),
        (served(page("<script src=//ct.captcha-delivery.com/c.js></script>", "Just a moment...")), None),
        (served(page("It sets <code>window._cf_chl_opt</code>.")), None),
        (served(page(f"window._cf_chl_opt {words(1, 900)}")), None),
        (served(page("Members only", "Access Denied"), status=403), None),
    ],
)
def test_challenges(sent, name):
    assert challenge_in(*sent) == name
