"""A login that ends is noticed, whatever the site shows in place of its members' pages."""

import json

import pytest
from aiohttp import web

from fixtures.content import anchors, page, words

SIGN_OUT, SIGN_IN = '<a href="/logout">Leave</a>', '<a href="/login">Sign in</a>'


def crawl_members(crawler, server, tmp_path, *, ends_after, menu, instead):
    """The outcomes of four members' pages, in the order in which they were asked for."""
    members, served = [server.url(f"/members/{number}") for number in range(4)], []

    async def answer(request):
        served.append(server.url(request.path))
        if len(served) > ends_after:
            return instead()
        return web.Response(text=page(menu + words(request.path) + anchors(*members)), content_type="text/html")

    for url in server.url(), *members:
        server.route(url, answer)
    cookie = {"name": "session", "value": "ticket-4711", "domain": "www.site.test"}
    (tmp_path / "state.json").write_text(json.dumps([cookie]))
    crawler.run({"url": server.url(), "auth": {"state": "state.json"}}, politeness={"pages_per_host": 1})
    outcomes = crawler.outcomes()
    return [outcomes[url] for url in dict.fromkeys(served) if url in members]


def showing(markup):
    return lambda: web.Response(text=page(markup), content_type="text/html")


def reasons(crawler):
    return {row["reason"] for row in crawler.rows("report", crawler.collection, "gaps")}


@pytest.mark.parametrize(
    ("menu", "instead"),
    [
        (SIGN_OUT, showing("Bazkideentzat bakarrik.")),
        ("", showing(f"For members only. {SIGN_IN}")),
        ("", lambda: web.Response(status=302, headers={"Location": "/start"})),
    ],
    ids=["the way out is gone", "a teaser", "a form without a password"],
)
def test_a_login_that_ends_is_noticed(crawler, server, tmp_path, menu, instead):
    server.add("/start", page("<form method=post><input type=email name=who><button>Next</button></form>"))
    outcomes = crawl_members(crawler, server, tmp_path, ends_after=2, menu=menu, instead=instead)
    assert outcomes == ["captured", "failed", "failed", "failed"]
    assert "login-lost" in reasons(crawler)


def test_a_site_that_always_offers_to_sign_in_is_captured_and_doubted(crawler, server, tmp_path):
    assert crawl_members(crawler, server, tmp_path, ends_after=99, menu=SIGN_IN, instead=None) == ["captured"] * 4
    assert reasons(crawler) == {"login-in-doubt"}
