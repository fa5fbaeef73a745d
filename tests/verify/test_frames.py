from fixtures.content import page, words


def test_a_frame_that_may_run_no_script_is_read(crawler, server):
    server.add("/chapter.html", page(words("chapter", 200)))
    server.add("/", page('<iframe sandbox="allow-same-origin" src="/chapter.html"></iframe>'))
    crawler.run()
    assert words("chapter", 200)[:30] in crawler.rows("export", crawler.collection)[0]["all_text"]
    assert "no gaps" in crawler.command("verify", crawler.collection).stderr
