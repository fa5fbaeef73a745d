from fixtures.content import anchors, page, words


def test_a_frame_that_may_run_no_script_is_read(crawler, server):
    server.add("/chapter.html", page(words("chapter", 200)))
    server.add("/", page('<iframe sandbox="allow-same-origin" src="/chapter.html"></iframe>'))
    crawler.run()
    assert words("chapter", 200)[:30] in crawler.rows("export", crawler.collection)[0]["all_text"]
    assert "no gaps" in crawler.command("verify", crawler.collection).stderr


def test_going_back_from_a_router_that_replaces_its_entry_keeps_the_replays_frame(crawler, server):
    router = "onclick = event => event.target.href && (history.replaceState(0, '', event.target.href), false)"
    server.add("/", page(f"{words('front')}{anchors('/a', '/b')}<script>{router}</script>"))
    for path in "/a", "/b":
        server.add(path, page(words("front")))
    crawler.run(browser={"explore": False, "tabs": 1})
    assert "no gaps" in crawler.command("verify", crawler.collection).stderr
