import contextlib
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browsercrawl.model.errors import UsageError
from browsercrawl.profile.forms import sections_in
from browsercrawl.profile.keys import PROFILE
from browsercrawl.profile.load import load_profile, parse_profile, parse_settings
from browsercrawl.profile.profile import Seed
from browsercrawl.scope.limits import Limits

SEEDS = "seeds: https://example.org/\n"
FULL = """\
name: 2024
output: out
seeds:
  - example.org/news/
  - url: https://example.org/story
    type: One_Page_Plus
    tags: press, no
    scope: {block_hosts: "https://Ads.example.net/banner.js, b.example", ignore_robots: yes}
    limits: {bytes: 500 mb, pages: 9}
scope:
  crawl_patterns: "/sports/||!archive"
  block: [{contains: 2019}, /private/]
  hosts:
process: {html_patterns: ' a="b"', html_source: Rendered, fields: {image: img.main@src}, max_pages: -1}
limits: {time: 12h, per_seed: {bytes: 2GB, pages: 5}, hosts: {"*.Video.example": {objects: 0}}, file_size: 4GB}
politeness: {delay: 0, contact: a@example.org}
browser: {viewport: 800 × 600, locale: "no", executable: bin/chromium}
network: {proxy: "socks5://me:secret@proxy.example:1080", resolve: {Old.example: "::1"}, allow_private: 10.1.2.3/16}
"""


def parse(text):
    return parse_profile(text, Path("p.yml"))


def refusal(text):
    with pytest.raises(UsageError) as raised:
        parse(text)
    return str(raised.value)


def test_values_as_people_type_them(tmp_path):
    profile = parse_profile(FULL, tmp_path / "p.yml")
    first, second = profile.seeds
    assert (profile.name, profile.output, profile.warnings) == ("2024", tmp_path / "out", ())
    assert first == Seed("https://example.org/news/", fallbacks=("http://example.org/news/",))
    assert (second.type, second.tags, second.rules.ignore_robots) == ("one-page+", ("press", "no"), True)
    assert second.rules.block_hosts == ("ads.example.net", "b.example")
    assert profile.limits_for(second) == Limits(pages=5, bytes=500_000_000)
    assert profile.rules.crawl_patterns == ("/sports/", "!archive")
    assert profile.rules.block == (("contains", "2019"), ("contains", "/private/"))
    assert (profile.process.html_patterns, profile.process.html_source) == ((' a="b"',), "rendered")
    assert (profile.limits.crawl, profile.limits.hosts) == (Limits(time=43200), {"video.example": Limits(objects=0)})
    assert (profile.browser.viewport, profile.browser.locale) == ((800, 600), "no")
    assert profile.browser.executable == str(tmp_path / "bin/chromium")
    assert (profile.network.resolve, profile.network.allow_private) == ({"old.example": "::1"}, ("10.1.0.0/16",))
    assert "secret" not in repr(profile)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_however_it_is_saved(tmp_path, encoding, newline):
    path = tmp_path / "p.yml"
    path.write_text(FULL, encoding=encoding, newline=newline)
    assert load_profile(path) == parse_profile(FULL, path)


def test_another_encoding_matters_only_in_a_value(tmp_path):
    path = tmp_path / "p.yml"
    path.write_text(f"# café\n{SEEDS}", encoding="cp1252")
    assert len(load_profile(path).seeds) == 1
    path.write_text(f"{SEEDS}name: café", encoding="cp1252")
    with pytest.raises(UsageError, match=r"p\.yml:2: name: .*not UTF-8"):
        load_profile(path)


@pytest.mark.parametrize(
    ("text", "start", "fix"),
    [
        ("scope:\n  max_dept: 3", "3: scope.max_dept", "Did you mean `max_depth`?"),
        ("max_depth: 3", "2: max_depth", "under `scope`"),
        ("scope:\n  maxDepth: 3", "3: scope.maxDepth", "`max_depth`"),
        ("scope:\n  max_depth:3", "3: scope", "space after the colon"),
        ("scope:\n  - max_depth: 3", "3: scope", "no dash"),
        ("name: a\nname: b", "3: name", "also on line 2"),
        ("scope:\n  crawl_patterns:\n    - !sports", "4: scope.crawl_patterns", "'!sports'"),
        ("scope:\n  crawl_patterns: ! sports", "3: scope.crawl_patterns", "Quote it"),
        ("scope:\n  crawl_patterns: [/a, !sports]", "3:", "'!sports'"),
        ("scope:\n  crawl_patterns: [!sports, /a]", "3:", "'!sports'"),
        ("scope:\n  crawl_patterns: &page=", "3: scope.crawl_patterns", "'&page='"),
        ("scope:\n  crawl_patterns: '!'", "3: scope.crawl_patterns", "no text"),
        ("scope:\n  hosts: [*.example.org]", "3:", "must be in quotes"),
        ('scope:\n  crawl_regex: "\\d"', "3:", "single quotes"),
        ("scope:\n\tmedia: no", "3:", "not tabs"),
        ("name: 'a\n\nscope:", "2:", "quotes"),
        ("name: “a”", "2: name", "curly quotes"),
        ("every: 1M", "2: every", "minutes or months"),
        ("output: s3://bucket/x", "2: output", "not a path"),
        ("name: ../a", "2: name", "`output`"),
        ("name: a\x1b", "2:", "U+001B"),
        ("---\nname: a", "2:", "one YAML document"),
        ("scope: {crawl_regex: '(a'}", "2: scope.crawl_regex", "not a valid regex"),
        ("scope: {block: [{contains: a, regex: b}]}", "2: scope.block", "one of"),
        ("scope:\n  block:\n    - contains: #/x", "4: scope.block", "empty"),
        ("scope: {block: ['.*\\.pdf']}", "2: scope.block", "{regex:"),
        ("scope: {expand: {surt: 'http://example.org/'}}", "2: scope.expand.surt", "(org,example,"),
        ("scope: {include_paths: docs/*}", "2: scope.include_paths", "'*/docs/*'"),
        ("scope: {block_hosts: 'ads*.example'}", "2: scope.block_hosts", "*.example.org"),
        ("scope: {hosts: docs.example.org}", "1: seeds", "`expand`"),
        ("scope: {exclude_paths: '/find?q=*'}", "2: scope.exclude_paths", "path alone"),
        ("scope:\n  exclude_paths:\n    /a/*\n    /b/*", "4: scope.exclude_paths", "with a dash"),
        ("process:\n  html_patterns:\n  - a\n    - b", "4: process.html_patterns", "equally indented"),
        ("scope: {ignore_robots: ture}", "2: scope.ignore_robots", "`ignore_robots: true`"),
        ("scope: {media: maybe}", "2: scope.media", "true nor false"),
        ("process: {fields: {a: 'div >'}}", "2: process.fields.a", "CSS selector"),
        ("process: {fields: {a: img@}}", "2: process.fields.a", "CSS selector"),
        ("limits: {hosts: {a.test: {pages: 1}, A.test: {pages: 2}}}", "2: limits.hosts.A.test", "repeated"),
        ('politeness: {contact: "a\\r\\nCookie: b"}', "2: politeness.contact", "one line"),
        ("politeness: {contact: Zoë}", "2: politeness.contact", "ASCII"),
        ("browser: {tabs: 0}", "2: browser.tabs", "from 1"),
        ("browser: {scripts: missing.js}", "2: browser.scripts", "no file"),
        ("network: {proxy: 'ftp://me:secret@a.test'}", "2: network.proxy", "http://host:3128"),
        ("seeds_file: missing.csv", "2: seeds_file", "no file"),
    ],
)
def test_a_refusal_has_file_line_key_and_fix(text, start, fix):
    message = refusal(SEEDS + text)
    assert message.startswith(f"p.yml:{start}")
    assert fix in message
    assert "\n" not in message
    assert "secret" not in message


@pytest.mark.parametrize(
    ("seed", "fix"),
    [
        ("ftp://example.org/", "not an http or https URL"),
        ("https://https://example.org/", "not an http or https URL"),
        ("https://me:secret@example.org/", "`auth`"),
        ("https://example.org/ one-page", "more than a URL"),
        ("https://a.test/,https://b.test/", "more than a URL"),
        ("{type: standard}", "no `url`"),
        ("{url: a.test, type: standart}", "Did you mean `standard`?"),
        ("{url: a.test, auth: {user: me}}", "go together"),
        ("{url: a.test, auth: {state: missing.json}}", "no file"),
        ("", "no seeds"),
    ],
)
def test_wrong_seeds(seed, fix):
    message = refusal(f"seeds:\n  - {seed}")
    assert fix in message
    assert "secret" not in message


def test_all_problems_come_at_once():
    message = refusal("seeds: [nonsense]\nlimits: {bytes: lots}\nscope:\n  block: [{contains: }]\nbrowsr: {}")
    assert [line.split(":")[1] for line in message.splitlines()] == ["1", "2", "4", "5"]


def test_the_list_of_problems_ends_at_its_limit():
    with pytest.raises(UsageError) as refusal:
        parse("seeds:\n" + "".join(f"  - slip {number}\n" for number in range(60)))
    *listed, last = str(refusal.value).split("\n")
    assert [line.count("slip") for line in listed] == [1] * 50
    assert last.startswith("Stopped after 50 problems")


def test_aliases_share_settings():
    text = "seeds: [&a {url: a.test, type: one-page, tags: &t [x]}, {<<: *a, url: b.test}, {url: c.test, tags: *t}]"
    assert [(seed.type, seed.tags) for seed in parse(text).seeds] == [("one-page", ("x",))] * 2 + [("standard", ("x",))]


def test_bombs_are_refused():
    levels = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
    assert "limit of 1,000,000 values" in refusal(f"a0: &a0 [x]\n{levels}seeds: *a29")
    assert "nested" in refusal("seeds: &a [*a]")
    assert "nested" in refusal("seeds: " + "[" * 5000)
    assert "limit of 5 MB" in refusal("#" * 5_000_001)


def test_a_regex_beside_patterns_gets_a_warning():
    profile = parse(SEEDS + "scope: {crawl_patterns: a, crawl_regex: b}\nprocess: {patterns: a, regex: b}")
    assert [warning.split(": ")[1] for warning in profile.warnings] == ["scope.crawl_patterns", "process.patterns"]


def test_a_star_in_plain_text_gets_a_warning():
    profile = parse(SEEDS + "scope: {crawl_patterns: /a/*, block: {contains: '*.pdf'}}")
    assert ["no wildcard" in warning for warning in profile.warnings] == [True, True]


def test_a_url_stands_for_a_profile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_profile("http://127.0.0.1:8000/a.yml").output == tmp_path / "crawls/127.0.0.1-8000"
    assert load_profile("www.example.org/news").seeds[0].fallbacks == ("http://www.example.org/news",)
    for missing in ("city.yml", "my.profiles/city.yaml", "city", "x" * 300):
        with pytest.raises(UsageError, match="There is no profile"):
            load_profile(missing)
    with pytest.raises(UsageError, match="Cannot read"):
        load_profile(tmp_path)


def test_settings_have_no_seeds():
    assert parse_settings("", Path("s.yml")).politeness.delay == 0.5
    with pytest.raises(UsageError, match=r"s\.yml:1: seeds: .*Remove"):
        parse_settings(SEEDS, Path("s.yml"))


def test_a_used_profile_can_be_sent_and_given_other_seeds():
    profile = parse(FULL)
    before = profile.scope_for(profile.seeds[1]).fingerprint
    copy = replace(pickle.loads(pickle.dumps(profile)), seeds=profile.seeds[1:])
    assert copy.scope_for(copy.seeds[0]).fingerprint == before


def test_loading_imports_nothing_heavy():
    program = (
        "import sys, pathlib; from browsercrawl.profile.load import parse_profile;"
        f"parse_profile({SEEDS!r}, pathlib.Path('p')); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert {"selectolax", "playwright", "protego"}.isdisjoint(modules.split())


KEYS = st.sampled_from(sorted({name for _, section in sections_in(PROFILE) for name in section.keys}))
NOISE = st.lists(
    KEYS | st.sampled_from([*"[]{}:,-!&*?'\"\\%~|>#\n\t é", ": ", "\n  ", "<<: ", "-1", "1e99"]), max_size=4
)


@settings(max_examples=300)
@given(st.integers(0, len(FULL)), st.integers(0, 12), NOISE)
def test_no_slip_gives_a_traceback(position, deleted, noise):
    with contextlib.suppress(UsageError):
        profile = parse(FULL[:position] + "".join(noise) + FULL[position + deleted :])
        assert all(profile.scope_for(seed).fingerprint for seed in profile.seeds)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("process:\n  fields:\n    price: #id\n    title: h1 # the headline\n    body: 'a #b' #quoted\n", 4),
        ("process:\n  fields: #comment\n    price: main #id\n", 4),
        ("browser:\n  explore:\n    except_selectors: #id\n", 4),
        ("browser:\n  explore:\n    except_selectors:\n      - #id\n      #- .old\n      - .chat\n", 5),
    ],
)
def test_a_selectors_id_that_yaml_takes_for_a_comment_is_reported(text, line):
    (warning,) = parse_profile(SEEDS + text, Path("p.yml")).warnings
    assert warning.startswith(f"p.yml:{line}: ")
    assert "`#id` as a comment" in warning
