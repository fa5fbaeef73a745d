import pickle
import subprocess
import sys

import pytest

from browsercrawl.model.errors import UsageError
from browsercrawl.model.judgement import Level, Via
from browsercrawl.scope.judge import SeedScope
from browsercrawl.scope.rules import Condition, Rules
from tests.scope.support import SITE, judge, scope_of

OUT = "out-of-scope"


@pytest.mark.parametrize(
    ("seed", "inside", "outside"),
    [
        ("/news/", ["/news/a/b", "http://example.org/news/"], ["/", "/newsletter", "https://example.org:8443/news/"]),
        ("/news", ["/news", "/news?p=2", "/news/a"], ["/newsletter", "/News"]),
        ("/news/index.php?x=1", ["/news/a"], ["/about"]),
        ("/docs/3.11", ["/docs/3.11/a"], ["/docs/3.12/a"]),
        ("/café/", ["/caf%C3%A9/a", "/caf%c3%a9/a"], ["/caf%c3%a8/a", "/caf%c3%a9%2Fa", "/caf%25C3%25A9/a"]),
        ("/%7ejo", ["/~jo", "/%7Ejo/a"], ["/~joe"]),
        ("/news/index.jsp;jsessionid=A1.node", ["/news/a"], ["/about"]),
        ("/app/#/start", ["/app/#/other"], ["/#/start"]),
        ("http://[::1]:8000/a/", ["http://[::1]:8000/a/b"], ["http://[::1]:8001/a/b"]),
    ],
)
def test_homes(seed, inside, outside):
    scope = scope_of(seed)
    assert [judge(scope, link).verdict for link in inside + outside] == ["followed"] * len(inside) + [OUT] * len(
        outside
    )


@pytest.mark.parametrize(
    ("rules", "matching", "other"),
    [
        ({"block_hosts": "ads.test"}, "http://a.ads.test.:81/", "http://goodads.test/"),
        ({"block_hosts": "http://localhost:81/x"}, "http://localhost:81/", "http://localhost:82/"),
        ({"block_hosts": "::1"}, "http://[::1]:81/", "http://[::2]/"),
        ({"block_hosts": "Bücher.example"}, "http://xn--bcher-kva.example/", "http://bucher.example/"),
        ({"block": {"contains": "bücher.example/é"}}, "http://xn--bcher-kva.example/%C3%A9", "http://b.example/%C3%A9"),
        ({"block": {"contains": "/caf%C3%A9/"}}, "/caf%c3%a9/", "/CAF%c3%a9/"),
        ({"block": {"regex": "/caf%c3%a9$"}}, "/caf%C3%A9", "/caf%C3%A8"),
        ({"block": {"contains": "my file"}}, "/my%20file", "/myfile"),
        ({"block": {"regex": "(?i)/PRINT/"}}, "/print/", "/printer/"),
        ({"block": {"regex": "/caf[eé]$"}}, "/caf%c3%a9", "/cafx"),
        ({"block": {"surt": "+http://(test,a,"}}, "https://b.a.test:81/", "https://ab.test/"),
        ({"block": {"surt": "test,a)/News"}}, "https://a.test/news/1", "https://b.a.test/news/1"),
        ({"exclude_paths": "*/login/*"}, "/login?next=1", "/logins"),
        ({"exclude_paths": "/cafe\u0301/*"}, "/caf%C3%A9/menu", "/a/caf%C3%A9/menu"),
        ({"exclude_paths": "/v[12]/*.htm?"}, "/v2/a/b.html", "/v3/b.html"),
        ({"crawl_patterns": "!^http://a.test/$"}, "http://a.test/", "http://a.test/b"),
        ({"crawl_patterns": "!a$b"}, "/a$b", "/a"),
    ],
)
def test_what_rules_match(rules, matching, other):
    scope = scope_of(**rules)
    assert judge(scope, matching).verdict == "blocked"
    assert judge(scope, other).verdict != "blocked"


def test_embeds_are_stopped_by_blocks_and_media_only():
    scope = scope_of(block_hosts="ads.test", exclude_paths="*/x/*", crawl_patterns="!x", own={"media": False})
    assert scope.judge_embed("http://cdn.test/x/a.png") is None
    assert scope.judge_embed("http://ads.test/a.png").rule == "block_hosts: ads.test"
    assert scope.judge_embed("http://cdn.test/stream", media=True).level is Level.SEED
    assert judge(scope, "/news/film.mp4").rule == "media: false"
    assert scope.judge_embed(f"{SITE}/{'a' * 9000}").verdict == "blocked"


def test_a_seed_meets_only_blocks():
    scope = scope_of("/logout", "one-page", exclude_paths="/logout", block={"contains": "secret"})
    assert judge(scope, "/logout", 0, via=Via.SEED).verdict == "followed"
    assert scope.judge_seed(f"{SITE}/secret").verdict == "blocked"


@pytest.mark.parametrize(
    ("link", "depth", "on_leaf", "verdict"),
    [
        ("https://dept.example.org/", 0, False, "followed"),
        ("https://example.net/", 0, False, "leaf"),
        ("/old/a", 0, False, "blocked"),
        ("/news/a", 2, False, "followed"),
        ("/news/a", 2, True, "leaf"),
        ("/about", 2, False, "leaf"),
    ],
)
def test_redirects(link, depth, on_leaf, verdict):
    assert judge(scope_of(exclude_paths="/old/*"), link, depth, via=Via.REDIRECT, on_leaf=on_leaf).verdict == verdict


def test_a_moved_seed_gains_a_home_but_never_a_parent_folder_or_another_domain():
    scope = scope_of()
    before = scope.fingerprint
    moved = scope.after_redirect("https://dept.example.org/new/index.html")
    assert [judge(each, "https://dept.example.org/new/a").verdict for each in (scope, moved)] == [OUT, "followed"]
    assert judge(moved, "/news/a").verdict == "followed"
    assert moved.fingerprint != before
    assert scope.after_redirect("http://example.org/home.html") is scope
    assert scope.after_redirect("https://example.net/") is scope


def test_a_whole_domain_ends_at_a_private_suffix():
    scope = SeedScope("https://a.github.io/x/", whole_domain=True)
    assert judge(scope, "http://docs.a.github.io:81/").verdict == "followed"
    assert judge(scope, "https://b.github.io/").verdict == OUT


@pytest.mark.parametrize("via", [Via.SITEMAP, Via.FOREIGN_FRAME])
def test_indirect_links_earn_only_what_rules_give(via):
    plus, one_page = scope_of(type="standard+"), scope_of(type="one-page+")
    assert [judge(plus, link, via=via).verdict for link in ("/news/a", "/about", "/a.pdf")] == ["followed", OUT, OUT]
    assert [judge(one_page, link, via=via).verdict for link in ("/news/a", "/about")] == ["leaf", OUT]


def test_a_seeds_single_values_replace_the_collections():
    assert not scope_of(max_depth=2).sitemaps
    assert scope_of(max_depth=2, sitemaps=True).sitemaps
    assert not scope_of(type="one-page+", sitemaps=True).sitemaps
    lifted = scope_of(max_depth=2, traps=False, own={"max_depth": -1, "media_max_height": "720p"})
    assert (lifted.max_depth, lifted.sitemaps, lifted.traps, lifted.media_max_height) == (None, True, False, 720)


@pytest.mark.parametrize(
    ("collection", "own", "ignored"),
    [
        (None, None, ""),
        (True, None, "abc"),
        (True, False, ""),
        (True, ["a.test"], "abc"),
        (["a.test"], ["b.test"], "ab"),
        (False, ["b.test"], "b"),
    ],
)
def test_ignoring_robots(collection, own, ignored):
    scope = scope_of(ignore_robots=collection, own={"ignore_robots": own})
    assert "".join(name for name in "abc" if scope.ignores_robots(f"www.{name}.test")) == ignored


def test_written_rules_show_an_exclusion_cancelling_an_inclusion():
    scope = scope_of(include_paths="/news/*", hosts="example.org", own={"exclude_paths": ["*/old/*", "/never"]})
    matching = [(r.name, r.level, r.excludes) for r in scope.written_rules() if r.matches(f"{SITE}/news/old/1")]
    assert matching == [
        ("hosts: example.org", Level.COLLECTION, False),
        ("include_paths: /news/*", Level.COLLECTION, False),
        ("exclude_paths: */old/*", Level.SEED, True),
    ]


def test_the_fingerprint_follows_judgements_only():
    usual = scope_of(block_hosts=["a.test", "b.test"]).fingerprint
    assert scope_of(block_hosts=["b.test", "a.test"], media_max_height=480).fingerprint == usual
    assert scope_of(block_hosts=["a.test", "b.test"], process={"fields": {"a": "b"}}).fingerprint == usual
    changes = [{"max_depth": 3}, {"type": "standard+"}, {"process": {"patterns": "x"}}, {"own": {"traps": False}}]
    assert len({usual, *(scope_of(block_hosts=["a.test", "b.test"], **each).fingerprint for each in changes)}) == 5


def test_a_scope_is_the_same_in_another_process():
    scope = scope_of(block={"regex": r"\d"}, exclude_paths="/é/*", block_hosts=["a.test", "b.test", "c.test"])
    program = (
        "import pickle, sys; scope = pickle.load(sys.stdin.buffer);"
        "print(scope.fingerprint, scope.judge_link('http://x.test/1', depth=1).rule)"
    )
    ran = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(scope), capture_output=True, check=True)
    assert ran.stdout.decode().strip() == rf"{scope.fingerprint} block: regex \d"


def test_a_runaway_regex_is_named(monkeypatch):
    monkeypatch.setattr("browsercrawl.scope.matching.TIME_LIMIT", 0.05)
    scope = SeedScope(f"{SITE}/", rules=Rules(block=(Condition("regex", "(z|zz)+$"),)))
    with pytest.raises(UsageError, match=r"block: regex \(z\|zz\)\+\$.*backtracks"):
        judge(scope, "/" + "z" * 80 + "!")
