import pytest

from browsercrawl.network.headers import embed_headers, narrowed_encodings, navigation_headers, with_identity

AGENT = "Mozilla/5.0 (X11; Linux x86_64) Chrome/150.0.0.0 browsercrawl/0.1.0"
PAGE = "https://www.example.org/page?q#/route"


@pytest.mark.parametrize(
    ("url", "site", "referer"),
    [
        ("https://www.example.org/x", "same-origin", "https://www.example.org/page?q"),
        ("https://cdn.example.org/x", "same-site", "https://www.example.org/"),
        ("https://example.net/x", "cross-site", "https://www.example.org/"),
        ("http://www.example.org/x", None, None),
    ],
)
def test_the_referer_is_cut_as_browsers_cut_it(url, site, referer):
    headers = dict(navigation_headers(url, AGENT, "en-US", PAGE))
    assert (headers.get("Sec-Fetch-Site"), headers.get("Referer")) == (site, referer)


def test_an_embed_is_asked_for_by_its_extension():
    headers = dict(embed_headers("https://example.org/a.CSS?v=1", AGENT, "da-DK", None))
    assert (headers["Accept"], headers["Sec-Fetch-Dest"]) == ("text/css,*/*;q=0.1", "style")
    assert (headers["Accept-Encoding"], headers["Accept-Language"]) == ("gzip, br", "da-DK,da;q=0.9")


@pytest.mark.parametrize(
    ("offered", "kept"),
    [("gzip, deflate, br, zstd, dcb", "gzip, br"), ("identity;q=1, *;q=0",) * 2, ("zstd, *", "identity")],
)
def test_only_replayable_encodings_are_offered(offered, kept):
    assert narrowed_encodings(offered) == kept


@pytest.mark.parametrize("agent", [AGENT, "Mozilla/5.0 Firefox/140.0 browsercrawl/0.1.0"])
def test_a_tab_s_request_gets_the_identity_of_the_crawler_s_own(agent):
    hints = [(f"sec-ch-ua{name}", "the browser's") for name in ("", "-mobile", "-platform", "-arch")]
    of_tab = (*hints, ("User-Agent", "bare"), ("Accept-Language", "da-DK"))
    own = embed_headers(PAGE, agent, "da-DK", None)
    assert set(with_identity(of_tab, agent, "da-DK")) == {
        (name, value) for name, value in own if name.lower().startswith(("sec-ch", "user-agent", "accept-language"))
    }
    assert with_identity((("Accept-Language", "cy"),), agent, "da-DK") == (("Accept-Language", "cy"),)
