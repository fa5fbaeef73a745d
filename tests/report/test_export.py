import csv

import pytest
from ruamel.yaml import YAML

from browsercrawl.model.errors import UsageError
from browsercrawl.report.export import COLUMNS, replacing
from fixtures.content import page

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
