"""How texts are stored, read back and erased."""

from contextlib import closing

from browsercrawl.api import search
from browsercrawl.ledger import pages, texts
from browsercrawl.ledger.database import LEDGER_NAME, open_ledger
from fixtures.content import anchors, page, words


def test_a_text_is_stored_once_read_by_crawl_and_erased_for_good(desk):
    desk.server.add("/", page(anchors("/news", "/copy", "/secret")))
    for path in "/copy", "/secret":
        desk.server.add(path, page("<p>The same herring", "Twin"))
    for news, test in ("ebb", False), ("zebrafish", False), ("trial", True):
        desk.server.add("/news", page(f"<p>{words(1)} {news}", f"Title of {news}"))
        desk.crawl("", test=test)
    desk.command("discard", desk.collection)

    with closing(open_ledger(desk.collection)) as ledger:
        assert ledger["texts"].count == 4  # the front page, the twins, and two of the news
        versions = texts.versions(ledger, desk.server.url("/news"))
        endings = [(each.crawl_id, texts.read(ledger, each.text_id).all_text.split()[-1]) for each in versions]
        assert endings == [(1, "ebb"), (2, "zebrafish")]
        erased = [row["id"] for row in ledger["urls"].rows if row["url"].endswith(("/news", "/secret"))]
        with ledger.atomic():
            pages.erase(ledger, erased)
        assert ledger["texts"].count == 2
        ledger.vacuum()
    assert b"zebrafish" not in (desk.collection / LEDGER_NAME).read_bytes()
    assert search(desk.collection, "zebrafish") == []
    assert [hit.url for hit in search(desk.collection, "herring")] == [desk.server.url("/copy")]
