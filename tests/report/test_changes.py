import pytest

from fixtures.content import anchors, page

SITE = {"/": ["/a", "/b", "/c"], "/a": ["/a1"], "/a1": ["/a2"], "/a2": [], "/b": [], "/c": []}


@pytest.fixture
def desk(desk):
    desk.pages(SITE)
    desk.crawl("")
    return desk


def changes(desk, *options):
    rows = desk.report("changes", *options)
    return dict(zip(desk.paths(rows), (row["change"] for row in rows), strict=True))


def exported(desk):
    return sorted(desk.paths(desk.rows("export", desk.collection, "--changed")))


def test_new_changed_and_gone_pages_are_reported_once(desk, server):
    assert changes(desk) == dict.fromkeys(SITE, "new")
    server.add("/a", page("Rewritten" + anchors("/d")))
    server.add("/b", status=410)
    desk.pages({"/d": []})
    desk.crawl()
    assert changes(desk) == {"/a": "changed", "/d": "new", "/b": "gone", "/a1": "gone", "/a2": "gone"}
    assert changes(desk, "--outcome", "new") == {"/d": "new"}
    assert exported(desk) == ["/a", "/d"]
    desk.crawl()
    assert (changes(desk), exported(desk)) == ({}, [])
    desk.pages({"/b": []})
    desk.crawl()
    assert (changes(desk), exported(desk)) == ({"/b": "new"}, ["/b"])


@pytest.mark.parametrize("narrowing", ["limits: {pages: 2}", "scope: {max_depth: 1}", "scope: {exclude_paths: /a}"])
def test_a_page_that_was_not_reached_is_not_gone_and_later_not_new(desk, narrowing):
    desk.crawl(narrowing)
    assert changes(desk) == {}
    desk.crawl("")
    assert (changes(desk), exported(desk)) == ({}, [])


def test_pages_behind_a_refusal_are_not_gone(desk, server):
    server.add("/a", page("Forbidden"), status=403)
    desk.crawl()
    assert changes(desk) == {}


def test_a_test_crawl_is_never_the_baseline(desk, server):
    server.add("/b", page("Rewritten"))
    desk.crawl(test=True)
    desk.crawl()
    assert [(row["change"], row["since"]) for row in desk.report("changes")] == [("changed", 1)]
    assert exported(desk) == ["/b"]


def test_a_changed_field_is_exported_though_the_text_is_the_same(desk, server):
    for price in 1, 2:
        server.add("/b", page(f'<p data-price="{price}">Kettle</p>'))
        desk.crawl("process: {fields: {price: p@data-price}}")
    assert (changes(desk), exported(desk)) == ({}, ["/b"])
