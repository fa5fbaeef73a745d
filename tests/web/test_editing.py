"""Adding rules to profiles as people write them, and saving them."""

from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browsercrawl.model.errors import UsageError
from browsercrawl.profile.load import parse_profile
from browsercrawl.profile.starter import starter_profile
from browsercrawl.scope.rules import NO_RULES, Condition
from browsercrawl.web import saving
from browsercrawl.web.rules import KINDS, adding
from browsercrawl.web.splicing import spliced

PATH = Path("profile.yml")
SEED = "https://a.example.org/"
PROFILES = [
    starter_profile(SEED),
    f"seeds: {SEED}  # one",
    f"seeds: [a.example.org, '{SEED}b']  # flow\nscope: {{}}\n",
    f"seeds:\n- {SEED}  # unindented\n- {SEED}b\n# last\n",
    f"seeds:\n    -   url: {SEED}\n        scope:\n\n        # tags next\n        tags:\n\nscope: null # none\n",
    f"seeds:\n  - {{url: '{SEED}', scope: {{block: [/x], max_depth: 2}}}}\nscope:\n  block: /y  # one\n",
    f"scope:\n  block:\n    - contains: /x  # why\n    # - old\n\n  max_depth: 9 # far\n# é😀\nseeds: [{SEED}]\n",
    f"seeds: |\n  {SEED}\nscope:\n  block: {{regex: 'a+'}}\n  exclude_paths: [\n    /a,  # first\n    /b,\n  ]\n",
    f'{{\n "seeds": [\n  "{SEED}"\n ],\n "scope": {{"ignore_robots": false}}\n}}',
]


def add(text, kind, value, seed="", path=PATH):
    return spliced(text, path, adding(parse_profile(text, path), kind, value, seed))


def rules_of(profile, seed):
    return (profile.seeds[0].rules or NO_RULES) if seed else profile.rules


@pytest.mark.parametrize("seed", ["", SEED])
@pytest.mark.parametrize("text", PROFILES)
def test_every_kind_of_rule_enters_every_layout(text, seed):
    before = parse_profile(text, PATH)
    for kind, (_, example, single) in KINDS.items():
        changed, key = add(text, kind, example, seed), kind.partition(".")[0]
        after = parse_profile(changed, PATH)
        old, new = rules_of(before, seed), rules_of(after, seed)
        assert replace(new, **{key: getattr(old, key)}) == old
        assert new.max_depth == 3 if single else getattr(new, key)[:-1] == (getattr(old, key) or ())
        assert [each.url for each in after.seeds] == [each.url for each in before.seeds]
        assert all(line[line.index("#") :] in changed for line in text.splitlines() if "#" in line)


@pytest.mark.parametrize(
    ("written", "ignored"),
    [("yes", True), ("'ON'", True), ("true", True), ("No", ("example.org",)), ("false", ("example.org",))],
)
def test_a_host_is_not_listed_beside_true_or_false(written, ignored):
    changed = add(f"seeds: {SEED}\nscope:\n  ignore_robots: {written}\n", "ignore_robots", "example.org")
    assert parse_profile(changed, PATH).rules.ignore_robots == ignored


def test_a_block_profile_only_gains_lines():
    changed = add(PROFILES[0], "block.contains", "/x", SEED)
    steps = SequenceMatcher(None, PROFILES[0].splitlines(), changed.splitlines()).get_opcodes()
    assert {step[0] for step in steps} == {"equal", "insert"}


@settings(max_examples=60)
@given(st.sampled_from(PROFILES), st.text("ab1 #:,'\"\\{}[]!*&|>%-?é", min_size=1).map(str.strip).filter(bool))
def test_a_value_stays_the_text_that_was_typed(text, value):
    assert parse_profile(add(text, "block.contains", value), PATH).rules.block[-1] == Condition("contains", value)


def test_a_seed_from_the_list_gets_its_own_rules(tmp_path):
    (tmp_path / "seeds.csv").write_text(f"url,type,tags\n{SEED},one-page+,old\n")
    path = tmp_path / "profile.yml"
    (seed,) = parse_profile(add("seeds_file: seeds.csv\n", "max_depth", "1", SEED, path), path).seeds
    assert (seed.type, seed.tags, seed.rules.max_depth) == ("one-page+", ("old",), 1)


@pytest.mark.parametrize(
    "seeds",
    [
        f"- {{url: '{SEED}', scope: &shared {{max_depth: 1}}}}\n- {{url: '{SEED}b', scope: *shared}}",
        f"- &first {{url: '{SEED}b', scope: {{max_depth: 1}}}}\n- {{<<: *first, url: '{SEED}'}}",
    ],
)
def test_a_rule_never_leaks_through_an_alias(seeds):
    with pytest.raises(UsageError, match="alias"):
        add(f"seeds:\n{seeds}\n", "block.contains", "/x", SEED)


def test_saving_keeps_line_ends_permissions_and_links(tmp_path):
    real, link = tmp_path / "real.yml", tmp_path / "link.yml"
    real.write_bytes(b"\xef\xbb\xbfseeds: a.test\r\n")
    real.chmod(0o640)
    link.symlink_to(real)
    text, version = saving.read(link)
    saving.save(link, f"{text}# é\n", version)
    assert real.read_bytes() == "\ufeffseeds: a.test\r\n# é\r\n".encode()
    assert (real.stat().st_mode & 0o777, link.is_symlink()) == (0o640, True)
    saving.save(link, f"{text}# é\n", version)  # the second half of a double click
    with pytest.raises(saving.EditedMeanwhile):
        saving.save(link, text, version)
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_comment_in_another_encoding_is_not_destroyed(tmp_path):
    path = tmp_path / "profile.yml"
    path.write_bytes(old := b"seeds: a.test  # caf\xe9\n")
    with pytest.raises(UsageError, match="UTF-8"):
        saving.save(path, *saving.read(path))
    assert path.read_bytes() == old
