"""Each platform's file does what its own examples say, and the profile's keys steer it."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from browsercrawl.extract.detect.platform_marks import platforms_of
from browsercrawl.model.errors import UsageError
from browsercrawl.model.judgement import Via
from browsercrawl.model.urls import normalize
from browsercrawl.scope.platforms import Sighting, known_platforms
from tests.extract.samples import served
from tests.scope.support import SITE, judge, scope_of

WIKI = [Sighting("example.org", "MediaWiki")]
EDIT = "/index.php?title=A&action=edit"


@pytest.mark.parametrize("platform", known_platforms().values(), ids=known_platforms())
def test_a_platform_is_recognised_and_blocks_its_examples_only(platform):
    sightings = platforms_of(SITE + "/", served("")[0], LexborHTMLParser(platform.sample))
    assert {each.platform for each in sightings} == {platform.name}
    unaware = scope_of("/")
    scope = unaware.after_sightings(sightings)
    for rule in platform.rules:
        for url in (normalize(example, SITE) for example in rule.examples):
            decision = judge(scope, url)
            assert (decision.verdict, decision.rule) == ("blocked", f"platform_rules: {platform.name}, {rule.name}")
            assert judge(scope, url, via=Via.REDIRECT).admits == rule.allows_redirects
            assert judge(unaware, url).admits or judge(unaware, url).held_back
            assert scope.judge_seed(url).admits
            assert not scope.judge_embed(url)
    assert [url for url in platform.keeps if not judge(scope, url).admits] == []


@pytest.mark.parametrize(
    ("page", "markup", "blocked", "kept"),
    [
        (
            "/forum/t/ferries/12",
            "<meta name=generator content=Discourse>",
            "/forum/session/sso",
            "/session/2024/minutes",
        ),
        ("/forum", "<meta name=generator content=Discourse>", "/forum/admin", "/admin"),
        ("/a/b", "<meta name=generator content=Drupal><script src=/core/misc/a.js>", "/user/login", "/a/user/login"),
        ("/wiki/Ferry", "<body class=mediawiki><script src=/w/load.php>", "/w/index.php?diff=1", "/shop/?diff=1"),
        ("/wiki/Ferry", "<body class=mediawiki><script src=/w/load.php>", "/wiki/Special:Log", "/news?search=a"),
    ],
)
def test_rules_hold_only_where_the_software_is_installed(page, markup, blocked, kept):
    scope = scope_of("/").after_sightings(platforms_of(SITE + page, served("")[0], LexborHTMLParser(markup)))
    assert [judge(scope, path).admits for path in (blocked, kept)] == [False, True]


def test_writing_about_a_platform_is_no_mark():
    markup = '<p class="mediawiki">Powered by WordPress, <a href="/wp-admin/">phpBB</a> and Drupal<ds-app></ds-app>'
    assert not platforms_of(SITE + "/", served("")[0], LexborHTMLParser(markup))


@pytest.mark.parametrize(
    ("rules", "admitted"),
    [
        ({}, False),
        ({"platform_rules": False}, True),
        ({"platform_rules": {"except": "wordpress, mediawiki"}}, True),
        ({"platform_rules": {"except": ["Drupal"]}}, False),
        ({"platform_rules": {"except": []}}, False),
        ({"platform_rules": False, "own": {"platform_rules": True}}, False),
    ],
)
def test_the_profile_turns_rules_off(rules, admitted):
    assert judge(scope_of("/", **rules).after_sightings(WIKI), EDIT).admits == admitted


def test_rules_hold_on_their_own_site_only():
    assert judge(scope_of("/", hosts="*.example.org").after_sightings(WIKI), "https://b.example.org" + EDIT).admits


def test_a_seed_that_is_a_view_keeps_its_further_pages():
    scope = scope_of("/index.php?title=A&action=history").after_sightings(WIKI)
    assert judge(scope, "/index.php?title=A&offset=50&action=history").admits
    assert not judge(scope, "/index.php?title=B&action=history").admits


@pytest.mark.parametrize(
    ("rules", "hint"),
    [
        ({"platform_rules": {"except": ["WordPres"]}}, "Did you mean `WordPress`"),
        ({"platform_rules": "MediaWiki"}, "except"),
        ({"ignore_parameters": ["sid=5"]}, "the name alone"),
    ],
)
def test_mistakes_are_named(rules, hint):
    with pytest.raises(UsageError, match=hint):
        scope_of(**rules)


def test_urls_that_differ_only_in_ignored_parameters_share_a_key():
    scope = scope_of("/", ignore_parameters="&sid=, utm_*", own={"ignore_parameters": ["jsessionid", "f[]"]})
    first, *same = (SITE + each for each in ("/a?t=1&sid=x", "/a?t=1", "/a;jsessionid=4?utm_id=2&t=1&f%5B%5D=2"))
    assert {scope.page_key(url) for url in same} == {scope.page_key(first)}
    assert scope.judge_duplicate(same[0], first).rule == "ignore_parameters: sid"
    assert scope.page_key(first) not in (scope.page_key(SITE + each) for each in ("/a?t=2&sid=x", "/a?t=1&xsid=x"))
    assert scope_of("/").page_key(first) is None
