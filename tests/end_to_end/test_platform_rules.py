"""Platform rules and ignored parameters in a crawl, and `explain`, `preview` and `--continue` agreeing with it."""

from fixtures.content import anchors, page, words

FORUM = '<body id="phpbb">'
SESSIONS = [f"{number:x}" * 32 for number in range(3)]


def test_rules_apply_once_a_site_shows_its_marks_and_can_be_lifted(crawler, server):
    def add(path, *links, mark=""):
        return server.add(
            server.url(path), page(mark + words(path.partition("&sid")[0]) + anchors(*links)), type="text/html"
        )

    def changes(**scope):
        crawler.write_profile(root, scope=scope, **gentle)
        return {(row["change"], row["url"]) for row in crawler.rows("preview", crawler.profile, "--urls")}

    topics = [f"/viewtopic.php?t=1&sid={session}" for session in SESSIONS]
    story, other_story, tracked = "/news?sid=1", "/news?sid=2", "/news?sid=1&utm_source=forum"
    reply, settings = add("/posting.php?t=1"), add("/ucp.php?i=1")
    # The front page is no part of the forum, and its link to the reply form is found before the marks are.
    root = add("/", "/forum", reply)
    add("/forum", *topics[:2], story, other_story, tracked, mark=FORUM)
    for path in (story, other_story, tracked):
        add(path)
    for path in topics:
        add(path, topics[2], settings, mark=FORUM)

    gentle = {"politeness": {"pages_per_host": 1}}
    said = crawler.run(root, scope={"ignore_parameters": "utm_*"}, **gentle).stderr
    blocked = {url for url, outcome in crawler.outcomes().items() if outcome == "blocked"}
    assert blocked == {reply, settings, *(server.url(path) for path in (*topics[1:], tracked))}
    assert not any(server.hits(url) for url in blocked)
    assert "rules for phpBB" in said
    for url, rule in {
        reply: "platform_rules: phpBB, reply and mail forms",
        server.url("/mcp.php"): "platform_rules: phpBB, administration",
        server.url(tracked): "ignore_parameters: utm_*",
    }.items():
        assert [row["rule"] for row in crawler.rows("explain", crawler.profile, url)] == [rule]

    assert changes(ignore_parameters="utm_*") == set()
    assert changes(ignore_parameters=["utm_*", "sid"]) == {("lost", server.url(other_story))}
    assert changes(platform_rules={"except": ["phpBB"]}) == {("gained", url) for url in blocked}
    crawler.command("run", crawler.profile, "--continue")
    assert blocked <= crawler.archived()
