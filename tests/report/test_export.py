import csv

import pytest
from ruamel.yaml import YAML

from browsercrawl.model.errors import UsageError
from browsercrawl.report.export import COLUMNS, replacing
from fixtures.content import anchors, page, words
from fixtures.documents import docx, pdf

TITLE = '=cmd: "café" --- #1'


def test_every_format_holds_the_processed_pages(desk, server, tmp_path):
    desk.pages({"/": ["/item", "/missing"]})
    server.add("/item", page('<h1>Kettle</h1><p>It boils water, <b class="price">9 €</b></p>', title=TITLE))
    seed = f"{{url: '{server.url('/')}', tags: [a, b], about: {{title: Shop}}}}"
    desk.crawl("process: {patterns: /item, fields: {price: .price}}\nabout: {title: Town, rights: Open}", [seed])
    (row,) = desk.rows("export", desk.collection)
    assert (tuple(row), row["about"]) == (COLUMNS, {"title": ["Shop"], "rights": ["Open"]})
    assert (row["url"], row["tags"], row["title"]) == (server.url("/item"), ["a", "b"], TITLE)
    assert (row["status"], row["language"], row["fields"]) == (200, "en", {"price": "9 €"})

    desk.command("export", desk.collection, "--to", tmp_path / "new" / "pages.CSV")
    with (tmp_path / "new" / "pages.CSV").open(encoding="utf-8", newline="") as file:
        assert [(each["title"], each["text"]) for each in csv.DictReader(file)] == [(f"'{TITLE}", row["text"])]

    _, front, body = desk.command("export", desk.collection, "--format", "markdown").stdout.split("---\n")
    assert (
        YAML(typ="safe").load(front) | {"text": row["text"], "markdown": body.strip(), "all_text": row["text"]} == row
    )
    with pytest.raises(UsageError, match="part of a collection"):
        desk.command("export", desk.collection, "--to", desk.collection / "ledger.sqlite")


def test_documents_that_a_page_loads_are_exported_and_found(desk, server):
    server.add("/viewed", pdf("Dredging approved"), type="application/pdf")
    server.add("/framed.pdf", pdf("Dredging begun"))
    saved = {"type": "application/octet-stream", "headers": {"Content-Disposition": "attachment"}}
    server.add("/file?id=1", docx("Dredging finished"), **saved)
    server.add("/status", "Dredging is no document", type="text/plain")
    script = "<script>fetch('/viewed'); fetch('/status')</script>"
    button = """<button onclick="fetch('/file?id=1')">Minutes</button>"""
    server.add("/", page(f"<p>{words(1)}</p><iframe src=/framed.pdf></iframe>{button}{script}{anchors('/viewed')}"))
    documents = ["/file?id=1", "/framed.pdf", "/viewed"]
    desk.crawl("")
    assert sorted(desk.paths(desk.rows("export", desk.collection))) == ["/", *documents]
    assert sorted(desk.paths(desk.rows("search", desk.collection, "dredging"))) == documents

    server.add("/framed.pdf", pdf("Dredging put off"))
    desk.crawl()
    assert [row["text"] for row in desk.rows("export", desk.collection, "--changed")] == ["Dredging put off"]


def test_a_form_that_only_asks_for_a_review_is_left_out_and_found_last(desk, server):
    form = "<form method=post><label>Your words <textarea></textarea></label><button>Send</button></form>"
    server.add("/", page(anchors("/kettle", "/contact"), "Shop"))
    server.add("/contact", page(f"<h1>Shop</h1>{form}", "Contact | Shop"))
    links = anchors("/kettle/review", "/kettle/care")
    server.add("/kettle", page(f"<h1>Copper kettle</h1><p>{words(1, 200)}</p>{links}", "Copper kettle, 2 l | Shop"))
    server.add("/kettle/review", page(f"<h1>Copper kettle, 2 l</h1><h2>Leave a review</h2>{form}", "Copper kettle"))
    server.add("/kettle/care", page(f"<h1>Caring for your Copper kettle, 2 l</h1><p>{words(2)}</p>{form}"))
    desk.crawl("")
    assert sorted(desk.paths(desk.rows("export", desk.collection))) == ["/", "/contact", "/kettle", "/kettle/care"]
    assert desk.paths(desk.rows("search", desk.collection, "kettle")) == ["/kettle", "/kettle/care", "/kettle/review"]


def test_an_empty_export_names_the_rule(desk):
    desk.pages({"/": []})
    desk.crawl("process: {html_patterns: nowhere}")
    result = desk.command("export", desk.collection)
    assert result.stdout == ""
    assert "process.html_patterns" in result.stderr


def test_a_failed_export_leaves_the_old_file(tmp_path):
    target = tmp_path / "pages.jsonl"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("pages.jsonl", "old")]
