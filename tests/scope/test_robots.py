import pytest

from browsercrawl.scope.robots import ALLOW_ALL, MAX_SIZE, Robots


@pytest.mark.parametrize(
    ("body", "refused", "allowed"),
    [
        (b"\xef\xbb\xbfUser-agent: *\rDisallow: /a", "/a/b", "/b"),
        (b"User-agent: *\nDisallow: /\n\nUser-agent: BrowserCrawl/0.1\nDisallow: /a", "/a", "/b"),
        (b"User-agent: browser\nDisallow: /b\n\nUser-agent: *\nDisallow: /a", "/a", "/b"),
        (b"User-agent: *\nDisallow: /a\nAllow: /a/open", "/a/shut", "/a/open"),
        (b"# caf\xe9\nUser-agent: *\nDisallow: /*.pdf$", "/a.pdf#/page", "/a.pdf?x"),
        ("User-agent: *\nDisallow: /café".encode(), "/caf%C3%A9", "/cafe"),
    ],
)
def test_rules(body, refused, allowed):
    robots = Robots.parse(body)
    assert [robots.allows(f"http://a.test{path}") for path in (refused, allowed)] == [False, True]


@pytest.mark.parametrize(("stated", "delay"), [("2.5", 2.5), ("86400", 60), ("-3", 0), ("nan", 0), ("soon", 0)])
def test_crawl_delay(stated, delay):
    assert Robots.parse(f"User-agent: *\nCrawl-delay: {stated}".encode()).crawl_delay == delay


def test_a_rule_that_the_size_limit_cuts_is_dropped_whole():
    start = b"User-agent: *\nDisallow: /a\n"
    robots = Robots.parse(start + b"#" * (MAX_SIZE - len(start) - 12) + b"\nDisallow: /private\n")
    assert [robots.allows(f"http://a.test/{path}") for path in ("a", "public")] == [False, True]


def test_sitemaps_and_the_constants():
    assert Robots.parse(b"Sitemap: http://a.test/s.xml\n" * 2).sitemaps == ["http://a.test/s.xml"]
    assert ALLOW_ALL.allows("http://a.test/")
