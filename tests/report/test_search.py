from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.api import search
from browsercrawl.ledger import search_index
from browsercrawl.ledger.database import open_ledger
from browsercrawl.model.words import terms_of
from browsercrawl.report.snippets import Snippets
from fixtures.content import anchors, page, words

TEXTS = {
    "/latin": "Ein Café in ZÜRICH, Große Straße; Łódź, Tromsø, İstanbul, Việt Nam, ﬁord, Schiff\u00adfahrt, l’été",
    "/greek": "ΟΔΌΣ Αθηνάς и Ёлка",
    "/japanese": "市立図書館は月曜日に休みます。ｶﾞｲﾄﾞとPython入門",
    "/chinese": "北京大学，图书\n馆",
    "/korean": "도서관에서 책을",
    "/thai": "ห้องสมุดปิดวันจันทร์",
    "/arabic": "مَكْتَبَة וְשָׁלוֹם",
    "/hindi": "किताब",
    "/signs": "AT&amp;T (pier 9) NEAR title:docks, C++ for 5 €",
    "/plain": "C docks near the pier at T",
}
FOUND = {
    "/latin": ["cafe zurich", "ZU\u0308RICH", '"grosse strasse"', "lodz tromso istanbul viet fiord schifffahrt l'ete"],
    "/greek": ["οδος ΑΘΗΝΑΣ елка"],
    "/japanese": ["図書館", "館", "休み 月曜", "ガイド", "python", "とpython入"],
    "/chinese": ["北京", "学", "图书馆"],
    "/korean": ["도서관"],
    "/thai": ["สมุด"],
    "/arabic": ["مكتبة ושלום"],
    "/hindi": ["किताब"],
    "/signs": ["AT&T (pier 9", "title:docks*", "c++", "€", '"pier 9', "“pier 9”", "^9 NEAR("],
}
NOT_FOUND = ["zur", "zurich docks", '"zurich cafe"', "zurich OR docks", "図館", "学图", "カイト", "कताब", "c#", '*"-']


def paths(desk, query, **options):
    return [hit.url.removeprefix(desk.server.url("")) for hit in search(desk.collection, query, **options)]


def crawl(desk, bodies, **options):
    for path, body in bodies.items():
        desk.server.add(path, body if body.startswith("<!") else page(f"<p>{words(path)}</p><p>{body}"))
    desk.server.add("/", page(anchors(*bodies)))
    desk.crawl("", **options)


def test_words_match_whatever_their_case_accents_or_script(desk):
    crawl(desk, TEXTS)
    for path, queries in FOUND.items():
        assert {query: paths(desk, query) for query in queries} == {query: [path] for query in queries}
        assert all(search(desk.collection, query)[0].highlights for query in queries)
    assert [query for query in NOT_FOUND if paths(desk, query)] == []

    (row,) = desk.rows("search", desk.collection, "cafe", "zurich")
    assert list(row) == ["url", "title", "snippet", "crawl", "captured_at"]
    assert "Ein Café in ZÜRICH" in row["snippet"]
    assert desk.command("search", desk.collection, "nowhere").stderr.startswith("No page")

    @given(st.text("\"'*^:(){}+-,.#$ \0aN図ガ\u3099€") | st.text())
    def any_query_is_text(query):
        search(desk.collection, query)

    any_query_is_text()


def test_each_url_is_listed_once_and_the_best_first(desk, monkeypatch):
    story = f"<main><h1>Story</h1><p>{words(1, 90)} %s</p></main><footer>%s</footer>"
    pages = {"/footer": page(story % ("", "tide")), "/text": page(story % ("tide", ""))}
    desk.server.add("/lost", page("tide"), status=404)
    crawl(desk, pages | {"/title": page(anchors("/lost"), "Tide"), "/news": "herring ebb"})
    crawl(desk, pages | {"/news": "herring herring flood"})
    crawl(desk, {"/news": "herring trial"}, test=True)

    def seen(query):
        return [hit.crawl for hit in search(desk.collection, query)]

    assert paths(desk, "tide") == ["/title", "/text", "/footer"]
    assert paths(desk, "tide", offset=1, limit=1) == ["/text"]
    assert [seen(query) for query in ("tide", "ebb", "herring", "trial")] == [[1, 2, 2], [1], [2], []]
    desk.command("keep", desk.collection)
    assert [seen(query) for query in ("herring", "trial")] == [[3], [3]]
    monkeypatch.setattr(search_index, "RANKED_TOGETHER", 1)
    assert sorted(paths(desk, "tide")) == ["/footer", "/text", "/title"]


def test_pages_that_the_index_lacks_are_added_on_first_use(desk):
    crawl(desk, {"/a": "herring"})
    with closing(open_ledger(desk.collection)) as ledger, ledger.atomic():
        search_index.clear(ledger)
        search_index.add_later(ledger, 1)
    first, second = (desk.command("search", desk.collection, "herring") for _ in range(2))
    assert desk.server.url("/a") in first.stdout == second.stdout
    assert ("100%" in first.stderr, "100%" in second.stderr) == (True, False)


def test_a_snippet_shows_the_words_as_they_were_written():
    text = f"Größe {words(1, 3000)} Die GRÖSSE von\nZu\u0308rich, 図書館. {words(2, 100)}"
    snippet = Snippets(terms_of('grosse "von zurich" 書館')).of(text)
    assert [snippet.text[start:end] for start, end in snippet.highlights] == ["GRÖSSE", "von Zu\u0308rich", "書館"]
    assert (snippet.text[0], snippet.text[-1], len(snippet.text) < 250) == ("…", "…", True)
