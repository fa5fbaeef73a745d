import json
import re
from pathlib import Path

import pytest

from browsercrawl.cli.listing import ListingFormat
from browsercrawl.cli.profiles import check, init
from browsercrawl.model.errors import UsageError
from browsercrawl.profile.load import load_profile, parse_profile

EXAMPLE = str(Path(__file__).parents[2] / "profiles/collection-and-seed-rules.yml")


def test_init_writes_a_profile_and_never_overwrites(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    init("www.example.org/it's: #/a")
    path = Path(capsys.readouterr().out.strip())
    assert path.name == "example.org.yml"
    assert load_profile(path).seeds[0].fallbacks == ("http://www.example.org/it's:%20#/a",)
    with pytest.raises(UsageError, match="already exists"):
        init("example.org")


def test_every_commented_setting_of_the_starter_works(tmp_path):
    init(to=tmp_path / "p.yml")
    (tmp_path / "seeds.csv").write_text("a.test")
    text = re.sub(r"(?m)^( *)#(?! )", r"\1", (tmp_path / "p.yml").read_text())
    profile = parse_profile(text, tmp_path / "p.yml")
    assert (len(profile.seeds), profile.rules.max_depth, profile.limits.crawl.pages) == (2, 5, 1000)


def test_check_gives_what_holds_for_each_seed(capsys):
    check(EXAMPLE, ListingFormat.JSON)
    rows = json.loads(capsys.readouterr().out)
    assert [(row["home"], row["max_depth"], row["bytes"], row["robots"]) for row in rows] == [
        (["library.example.org/"], 6, 5_000_000_000, "obeyed"),
        (["example.org/council/"], 10, 500_000_000, "ignored"),
    ]
    assert rows[1]["seed_rules"][0] == "block_hosts: video.example"


def test_check_points_out_a_seed_that_its_own_rules_block(tmp_path, capsys):
    (tmp_path / "p.yml").write_text("seeds: a.test\nscope: {block_hosts: a.test, crawl_patterns: a, crawl_regex: b}")
    check(str(tmp_path / "p.yml"))
    printed = capsys.readouterr()
    assert "NOT CRAWLED, because of block_hosts: a.test" in printed.out
    assert "Warning:" in printed.err
