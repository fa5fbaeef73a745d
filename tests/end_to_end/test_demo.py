from fixtures import demo


def test_the_demo_site_is_archived_from_its_url_alone(crawler, server):
    home = demo.install(server)
    done = crawler.command("run", home, "--output", crawler.collection)
    archived = crawler.archived()
    assert sum("/notes/" in url for url in archived) == sum("/pictures/" in url for url in archived) == 8
    assert crawler.outcomes()[f"{home}drafts/"] == "robots"
    assert str(crawler.collection) in done.stderr
    assert f"{home}notes/strandline" in (crawler.collection / "crawl.log").read_text()
