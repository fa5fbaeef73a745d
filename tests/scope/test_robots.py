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


def test_a_crawler_with_a_name_of_its_own_obeys_the_groups_for_both_names():
    text = """User-agent: *\nDisallow: /\n
User-agent: BnF.fr_bot/2.0\nDisallow: /a\nAllow: /b\nCrawl-delay: 3\n
User-agent: browsercrawl\nDisallow: /b\n"""
    robots = Robots(text, "bnf.fr_bot")
    assert [robots.allows(f"https://site.test/{path}") for path in "abc"] == [False, False, True]
    assert robots.crawl_delay == 3


def test_an_owner_can_admit_a_crawler_by_its_own_name_alone():
    text = "User-agent: *\nDisallow: /\n\nUser-agent: townarchive\nAllow: /\n"
    assert [Robots(text, name).allows("https://site.test/") for name in ("TownArchive", "town")] == [True, False]
