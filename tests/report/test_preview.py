import json
import random

import pytest

from browsercrawl.crawl.frontier.budget import Budget
from browsercrawl.crawl.store.outcomes import processing_breach
from browsercrawl.ledger.usage import Usage
from browsercrawl.model.errors import UsageError
from browsercrawl.profile.limit_rules import stated_limits
from browsercrawl.profile.load import parse_profile
from browsercrawl.report.limit_changes import RaisedLimits
from browsercrawl.report.open_crawl import opening_crawl
from browsercrawl.report.preview import differences
from fixtures.content import anchors, image, page, words

FOLDERS = ["/site/", "/site/a/", "/site/a/x/", "/site/b/", "/else/"]


def build_site(desk, chance):
    """Pages, files and redirects on two hosts, linked at random, some of them named in a sitemap."""
    server = desk.server
    hosts = ["www.site.test"] * 5 + ["other.test"]
    names = [f"p{number}" + chance.choice(["", "", "", ".pdf", "-moved"]) for number in range(24)]
    urls = [server.url(chance.choice(FOLDERS) + name, chance.choice(hosts)) for name in names]
    targets = [url for url in urls if not url.endswith("-moved")]
    for url in server.url("/site/"), *urls:
        if url.endswith("-moved"):
            server.redirect(url, chance.choice(targets))
        elif url.endswith(".pdf"):
            server.add(url, words(url))
        else:
            server.add(url, page(words(url) + anchors(*chance.sample(urls, 6 if url.endswith("/") else 3))))
    server.add("/sitemap.xml", "\n".join(chance.sample(urls, 3)), type="text/plain")


def narrowing(chance):
    rules = {
        "block": [{"contains": f"/p{chance.randint(1, 9)}"}, {"regex": rf"{chance.randint(0, 9)}$"}],
        "block_hosts": ["other.test"],
        "exclude_paths": [chance.choice(FOLDERS[1:]) + "*"],
        "include_paths": [folder + "*" for folder in chance.sample(FOLDERS[1:4], 2)],
        "crawl_patterns": [f"!p{chance.randint(1, 2)}"],
        "max_depth": chance.randint(1, 3),
        "linked_documents": False,
        "sitemaps": False,
    }
    return dict(chance.sample(sorted(rules.items()), chance.randint(1, 3)))


def captured(desk):
    rows = desk.report("urls", "--outcome", "captured")
    return {row["url"]: row["bytes"] for row in rows if row["kind"] != "embed"}


def test_a_raised_limit_gains_what_it_refused(desk, server):
    desk.pages(
        {"/": ["/large.zip", *(f"/p{number}" for number in range(5))]} | {f"/p{number}": [] for number in range(5)}
    )
    server.add("/large.zip", bytes(5000))
    desk.crawl("limits: {per_host: {pages: 2}, file_size: 1kB}")
    for limits, gained in {
        "per_host: {pages: 2}, file_size: 1kB": {},
        "per_host: {pages: 1}, file_size: 500": {},
        "per_host: {pages: 4}, file_size: 1kB": {"limits.per_host.pages: 4 in place of 2": (2, 0)},
        "file_size: 1kB": {"limits.per_host.pages: unlimited in place of 2": (4, 0)},
        "per_host: {pages: 2}, file_size: 1MB": {"limits.file_size: 1 MB in place of 1 kB": (0, 1)},
    }.items():
        desk.write(f"limits: {{{limits}}}")
        assert {row["rule"]: (row["pages"], row["files"]) for row in desk.rows("preview", desk.profile_path)} == gained


def test_each_kind_of_limit_is_found_by_the_name_that_the_crawl_gives_it(tmp_path):
    def profile(value):
        group = f"{{pages: {value}, objects: {value}, bytes: {value}GB, time: {value}h}}"
        limits = f"{group[:-1]}, per_seed: {group}, per_host: {group}, hosts: {{site.test: {group}}}}}"
        return parse_profile(f"seeds: site.test\nlimits: {limits}\nprocess: {{max_pages: {value}}}", tmp_path / "p.yml")

    (seed,) = (before := profile(2)).seeds
    budget = Budget(before, lambda _: Usage())
    earlier = {rule: (name, amount) for rule, name, amount in stated_limits(before)}
    meters = budget.crawl, *budget.of_seed(1, seed), *budget.of_host("site.test")
    breaches = [meter.breach(unit) for meter in meters for unit in ("pages", "objects", "bytes")]
    for breach in *breaches, *(meter.out_of_time() for meter in meters), processing_breach(2):
        raised = [RaisedLimits(profile(value), earlier) for value in (1, 2, 3)]
        admitted = [bool(limits.admit(seed.url, seed, breach.rule)) for limits in raised]
        assert admitted == [False, False, True], breach.rule


@pytest.mark.parametrize("case", range(8))
def test_preview_and_a_real_crawl_agree_on_narrowing_rules(desk, server, case):
    chance = random.Random(case)
    build_site(desk, chance)
    seed = {"url": server.url("/site/"), "type": chance.choice(["standard", "standard+"])}
    desk.crawl("", [json.dumps(seed)])
    before = captured(desk)
    assert desk.rows("preview", desk.profile_path) == []
    losses = 0
    for _ in range(2):
        rules = narrowing(chance)
        own = {key: rules.pop(key) for key in list(rules) if chance.random() < 0.3}
        desk.write(f"scope: {json.dumps(rules)}", [json.dumps(seed | {"scope": own})])
        with opening_crawl(desk.collection, 1) as opened:
            foreseen = {(each.change, each.url) for each in differences(opened, desk.profile()) if each.kind != "embed"}
        effects = desk.rows("preview", desk.profile_path, "--crawl", 1)
        desk.crawl()
        after = captured(desk)
        assert foreseen == {("lost", url) for url in before.keys() - after.keys()}, (rules, own)
        assert after.keys() <= before.keys()
        assert sum(row["bytes"] or 0 for row in effects) == sum(before.values()) - sum(after.values())
        losses += len(foreseen)
    assert losses


@pytest.fixture
def crawled(desk, server):
    desk.pages({"/s/": ["a/", "/press/1", "old/1", "b"], "/s/a/": ["/s/deep"], "/s/old/1": []})
    server.add("/s/deep", page('<img src="/deep.png">'))
    server.add("/s/b", page('<img src="/ads/1.png">'))
    server.add("/deep.png", image(1)), server.add("/ads/1.png", image(2))
    desk.crawl("scope: {exclude_paths: '*/old/*'}", ["/s/"])
    return desk


def test_preview_charges_each_gain_and_loss_to_its_rule(crawled, server):
    rules = "exclude_paths: [/s/a/*, /typo/*], block: {contains: /ads/}, expand: [{contains: /press/}, {contains: /a/}]"
    crawled.write(f"scope: {{{rules}, block_hosts: nobody.test}}", ["/s/", "/new/"])
    server.stop()
    rows = crawled.rows("preview", crawled.profile_path)
    assert {(row["change"], row["rule"], row["pages"], row["embeds"]) for row in rows} == {
        ("lost", "exclude_paths: /s/a/*", 2, 0),
        ("lost", "block: contains /ads/", 0, 1),
        ("gained", "expand: contains /press/", 1, 0),
        ("gained", "no longer exclude_paths: */old/*", 1, 0),
        ("gained", "new seed", 1, 0),
        ("cancelled", "expand: contains /a/", None, None),
        ("matches-nothing", "exclude_paths: /typo/*", None, None),
        ("matches-nothing", "block_hosts: nobody.test", None, None),
    }
    assert rows[0]["embed_bytes"] == len(image(1))
    table = crawled.command("preview", crawled.profile_path).stdout
    assert "`exclude_paths: /s/a/*` cancels `expand: contains /a/` for 1 URL" in table


def test_explain_gives_the_rule_and_the_path(crawled, server):
    def explained(path):
        return crawled.rows("explain", crawled.profile_path, server.url(path))

    (deep,) = explained("/s/deep#top")
    assert (deep["crawled"], deep["processed"], deep["outcome"]) == (True, "yes", "captured")
    assert deep["path"] == [server.url(path) for path in ("/s/", "/s/a/", "/s/deep")]
    assert explained("/deep.png")[0]["path"] == [*deep["path"], server.url("/deep.png")]
    assert [(row["verdict"], row["rule"]) for row in explained("/s/old/1")] == [("blocked", "exclude_paths: */old/*")]

    crawled.write("scope: {max_depth: 1}\nprocess: {patterns: '!/a/'}", ["/s/", "/press/"])
    assert [(row["crawled"], row["rule"]) for row in explained("/s/deep")] == [
        (False, "max_depth: 1"),
        (False, "outside the seed's home"),
    ]
    assert explained("/s/a/")[0]["process_rule"] == "process.patterns: !/a/"
    assert f"→ {server.url('/s/a/')}" in crawled.command("explain", crawled.profile_path, server.url("/s/deep")).stdout


def test_explain_needs_no_collection_but_preview_does(desk, server):
    desk.write("process: {html_patterns: price}")
    (row,) = desk.rows("explain", desk.profile_path, server.url("/a"))
    assert (row["crawled"], row["processed"], row["path"]) == (True, "maybe", [])
    with pytest.raises(UsageError, match="holds no crawl"):
        desk.command("preview", desk.profile_path)
    assert not desk.collection.exists()
