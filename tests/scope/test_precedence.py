"""The judge against a plain restatement of the documented order of the rules."""

from hypothesis import given, settings
from hypothesis import strategies as st

from browsercrawl.model.judgement import Level, SeedType, Via
from browsercrawl.scope.judge import SeedScope
from browsercrawl.scope.processing import ProcessRules
from browsercrawl.scope.rulebook import RuleBook
from browsercrawl.scope.rules import Condition, Rules

OWN, SIBLING, FOREIGN = "example.org", "blog.example.org", "example.net"
WORDS = ["news", "red", "green", "blue"]


def some(choices):
    return st.just(()) | st.just(()) | st.lists(st.sampled_from(choices), max_size=2).map(tuple)


rule_sets = st.builds(
    Rules,
    hosts=some([OWN, SIBLING, FOREIGN]),
    include_paths=some([f"*/{word}/*" for word in WORDS]),
    exclude_paths=some(["*/red/*"]),
    crawl_patterns=some([*WORDS, "!blue"]),
    block_hosts=some([SIBLING]),
    block=some([Condition("contains", "green/red")]),
    expand=some([Condition("regex", word) for word in WORDS]),
    max_depth=st.sampled_from([None, -1, 1]),
    linked_documents=st.sampled_from([None, True, False]),
)
links = st.tuples(
    st.sampled_from([OWN, OWN, SIBLING, FOREIGN]),
    st.builds("/{}/{}/{}".format, st.sampled_from(WORDS), st.sampled_from(WORDS), st.sampled_from(["", "a.pdf"])),
    st.integers(1, 2),
    st.sampled_from([Via.LINK, Via.LINK, Via.SITEMAP]),
    st.sampled_from([False] * 5 + [True]),
)


def expected(levels, seed_type, wanted, host, path, depth, via, on_leaf):
    def every(key):
        return [item for level in levels for item in getattr(level, key)]

    def single(key, default):
        return next((getattr(level, key) for level in levels[::-1] if getattr(level, key) is not None), default)

    positives = [[p for p in level.crawl_patterns if p[0] != "!"] for level in levels]
    if every("hosts"):
        at_home = host in every("hosts")
    else:
        at_home = host != FOREIGN if any(positives) else host == OWN and path.startswith("/news/")
    included = all(any(g.strip("*") in path for g in level.include_paths) for level in levels if level.include_paths)
    patterned = all(any(p in path for p in patterns) for patterns in positives if patterns)
    near = single("max_depth", -1) < 0 or depth <= single("max_depth", -1)
    narrowed = every("hosts") or every("include_paths") or any(positives)
    document = single("linked_documents", True) and not narrowed and host != FOREIGN and path.endswith(".pdf")
    followed = "leaf" if seed_type == "one-page+" else "followed"
    steps = [
        (host in every("block_hosts") or any(rule.text in path for rule in every("block")), "blocked"),
        (any(glob.strip("*") in path for glob in every("exclude_paths")), "blocked"),
        ("!blue" in every("crawl_patterns") and "blue" in path, "blocked"),
        (on_leaf or seed_type == "one-page", "out-of-scope"),
        (via is Via.LINK and seed_type == "one-page+", "leaf"),
        (near and any(rule.text in path for rule in every("expand")), followed),
        (near and at_home and included and patterned, followed),
        (near and (at_home or host == OWN) and included and any(word in path for word in wanted), "leaf"),
        (via is Via.LINK and document, "leaf"),
        (via is Via.LINK and seed_type == "standard+" and not at_home, "leaf"),
    ]
    return next((verdict for applies, verdict in steps if applies), "out-of-scope")


@settings(max_examples=300)
@given(rule_sets, rule_sets, st.sampled_from(SeedType), some(WORDS), st.lists(links, min_size=10, max_size=10))
def test_the_first_step_that_applies_decides(collection, own, seed_type, wanted, found):
    book, process = RuleBook(collection, Level.COLLECTION), ProcessRules(patterns=wanted)
    scope = SeedScope(f"https://www.{OWN}/news/", seed_type, collection=book, rules=own, process=process)
    for host, path, depth, via, on_leaf in found:
        url = f"http://{host}{path}"
        decision = scope.judge_link(url, depth=depth, via=via, on_leaf=on_leaf)
        assert decision.verdict == expected([collection, own], seed_type, wanted, host, path, depth, via, on_leaf)
        if decision.verdict == "blocked":
            assert decision in [rule.decision for rule in scope.written_rules() if rule.matches(url)]
