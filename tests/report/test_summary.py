"""The closing summary, and that each piece of advice does what it says once it is pasted."""

import re

import pytest
from aiohttp import web

from browsercrawl.cli.summary import print_summary
from browsercrawl.ledger.queries import rule_losses
from browsercrawl.profile.load import load_profile, parse_profile
from browsercrawl.report.advice import advise
from browsercrawl.report.open_crawl import opening_crawl
from browsercrawl.report.pasting import extend, lines_for
from fixtures.content import anchors, image, page


def advice_for(desk):
    with opening_crawl(desk.collection) as opened:
        return {advice.topic: advice for advice in advise(opened, desk.profile())}


def follow(desk, topic):
    """Pastes as the advice says, and crawls again."""
    advice, text = advice_for(desk)[topic], desk.profile_path.read_text()
    for key in re.findall(r"`(\w+):`", advice.remedy):
        text = re.sub(rf"(?m)^{key}:.*\n(?: .*\n)*", "", text)
    desk.profile_path.write_text(text + advice.lines)
    desk.server.log.clear()
    desk.crawl()
    assert topic not in advice_for(desk)


def test_the_summary_names_every_kind_of_gap(desk, server, capsys):
    desk.pages({"/": ["/no/x", "/lost", "/big.pdf"]})
    server.add("/big.pdf", b"x" * 9000)
    server.add("/sitemap.xml", status=500)
    unsafe = server.add(server.url("/", host="bad.example"), page("Hello"))
    profile = "scope: {exclude_paths: /no/*}\nlimits: {file_size: 5kB}\nprocess: {patterns: /story/}"
    finished = desk.crawl(profile, ["/", "/nowhere/", unsafe])
    print_summary(finished.collection, finished.crawl, desk.profile())
    said = capsys.readouterr()
    assert said.out == ""
    for expected in (
        "2 pages",
        "It has not been checked in replay",
        f"browsercrawl verify {desk.collection}",
        f"{server.url('/nowhere/')} failed: HTTP 404",
        "exclude_paths: /no/*",
        "file_size",
        f"{server.url('/sitemap.xml')}: HTTP 500",
        "bad certificate\n  bad.example",
        "No page was processed: process.patterns: none matches (2 pages)",
        str(desk.collection / "archive"),
    ):
        assert expected in said.err
    (gap,) = [row for row in desk.report("gaps") if row["reason"] == "seed-error"]
    assert (gap["count"], gap["own_content"], gap["detail"]) == (1, True, "the seed answers HTTP 404")
    assert desk.paths([gap], "example") == desk.paths(desk.report("urls", "--reason", "seed-error")) == ["/nowhere/"]


def test_a_sound_crawl_gets_no_advice(desk, server):
    desk.pages({"/": ["/a", server.url("/", host="other.test")], "/a": []})
    desk.crawl("")
    assert advice_for(desk) == {}


def add_calendar(server, *links):
    async def calendar(request):
        day = int(request.query["day"])
        return web.Response(text=page(f"Day {day}" + anchors(f"?day={day + 1}", *links)), content_type="text/html")

    server.route("/calendar", calendar, below=True)


def test_advice_on_a_trap(desk, server):
    add_calendar(server)
    desk.pages({"/": ["/calendar?day=1", "/a", "/no"], "/a": []})
    desk.crawl("scope:\n  block: {contains: /no}  # ours")
    assert [row["set_aside"] for row in desk.report("traps")] == [1]
    follow(desk, "trap")
    assert desk.paths(desk.report("urls", "--kind", "page", "--outcome", "captured")) == ["/", "/a"]


@pytest.mark.parametrize(("host", "is_offered"), [("www.site.test", True), ("other.test", False)])
def test_a_trap_is_blocked_only_if_what_it_led_to_is_still_reached(desk, server, host, is_offered):
    """The other way to the event is longer. On another host it leads through a leaf, and so is no way."""
    other_way, event = server.url("/way", host=host), server.url("/event")
    add_calendar(server, event)
    desk.pages({"/": ["/calendar?day=1", "/a"], "/a": [other_way], other_way: [event], event: []})
    desk.crawl("", [f"{{url: '{server.url('/')}', type: standard+}}"])
    assert desk.report("traps")
    assert ("trap" in advice_for(desk)) == is_offered


def test_only_a_sitemap_that_exists_is_at_stake(desk, server):
    server.add(
        "/robots.txt", f"Sitemap: {server.url('/map.txt')}\nSitemap: {server.url('/gone.txt')}", type="text/plain"
    )
    server.add("/map.txt", server.url("/"), type="text/plain")
    desk.pages({"/": []})
    desk.crawl("")
    with opening_crawl(desk.collection) as opened:
        assert [wanted.url for wanted in rule_losses.containing(opened.ledger, opened.crawl.id, ".txt")] == [
            server.url("/map.txt")
        ]


def test_advice_on_a_seed_that_moved(desk, server):
    new = server.url("/site/", host="other.test")
    server.redirect("/", new)
    desk.pages({new: ["next"], f"{new}next": []})
    desk.crawl("scope: {hosts: www.site.test}", [f"{{url: '{server.url('/')}', tags: press}}"])
    follow(desk, "moved")
    (seed,) = desk.report("seeds")
    assert (seed["seed"], seed["outcome"], seed["pages"], seed["tags"]) == (new, "complete", 2, ["press"])


def test_advice_never_takes_a_password_to_another_domain(desk, server, monkeypatch):
    monkeypatch.setenv("SITE_PASSWORD", "secret")
    server.redirect("/", server.add(server.url("/", host="other.test"), page("Parked")))
    desk.crawl("", [f"{{url: '{server.url('/')}', auth: {{user: ann, password_env: SITE_PASSWORD}}}}"])
    (seed,) = parse_profile(advice_for(desk)["moved"].lines, desk.profile_path).seeds
    assert (seed.url, seed.auth) == (server.url("/", host="other.test"), None)


def test_advice_on_robots(desk, server):
    server.add("/robots.txt", "User-agent: *\nDisallow: /p", type="text/plain")
    desk.pages({"/": ["/p1", "/p2"], "/p1": [], "/p2": []})
    desk.crawl("scope:\n  ignore_robots: a.test, b.test")
    assert "2 of 3 links on www.site.test" in advice_for(desk)["robots"].finding
    follow(desk, "robots")
    assert desk.report("summary")[0]["pages"] == 3
    assert desk.profile().rules.ignore_robots == ("a.test", "b.test", "www.site.test")


def test_advice_on_a_narrow_scope(desk, server):
    desk.pages({"/start/": ["/docs/a/", "/docs/b"], "/docs/a/": ["/shop"], "/docs/b": [], "/shop": []})
    desk.crawl("scope: {max_depth: 0}", ["/start/"])
    assert "narrow" not in advice_for(desk)  # no link would be followed, wherever it led
    desk.crawl("", ["/start/"])
    follow(desk, "narrow")
    captured = desk.report("urls", "--kind", "page", "--outcome", "captured")
    assert sorted(desk.paths(captured)) == ["/docs/a/", "/docs/b", "/start/"]


def test_advice_on_a_host_that_eats_the_budget(desk, server):
    for number in range(12):
        picture = server.add(server.url(f"/{number}.png", host="cdn.other.test"), image(number, 100))
        server.add(f"/{number or ''}", page(f'<img src="{picture}">' + anchors(f"/{number + 1}") * (number < 11)))
    desk.crawl("limits:\n  bytes: 60kB")
    assert desk.report("summary")[0]["pages"] < 12
    follow(desk, "host")
    assert desk.report("summary")[0]["pages"] == 12
    assert desk.profile().limits.crawl.bytes == 60_000


def test_advice_for_a_bare_url_is_a_whole_profile(tmp_path):
    _, lines = lines_for(
        load_profile("https://a.test/x/"), lambda document: extend(document, "block_hosts", ["b.test"])
    )
    pasted = parse_profile(lines, tmp_path / "any.yml")
    assert (pasted.name, pasted.seeds[0].url, pasted.rules.block_hosts) == ("a.test", "https://a.test/x/", ("b.test",))
