"""Takedowns and publishing take what is theirs, and nothing else."""

import io

from browsercrawl.archive.rewriting import Edits, copy_records
from fixtures.content import anchors, page, words


def test_a_record_without_an_id_takes_no_other_with_it(tmp_path):
    def record(name):
        head = f"WARC/1.0\r\nWARC-Type: resource\r\nWARC-Target-URI: http://a.test/{name}\r\nContent-Length: 1\r\n\r\n"
        return f"{head}{name}\r\n\r\n".encode()

    (path := tmp_path / "a.warc").write_bytes(record("a") + record("b"))
    copy_records(path, path.stat().st_size, copy := io.BytesIO(), Edits(offsets=frozenset({0})), may_be_damaged=False)
    assert copy.getvalue() == record("b")


def test_an_order_takes_in_what_replay_would_answer_with_and_a_site_is_one_collection_s(crawler, server, tmp_path):
    spellings = [server.add(path, page(f"Quillfeather {words(path)}")) for path in ("/ann?a=1&b=2", "/Ann?b=2&a=1")]
    server.add("/", page(anchors(*spellings)))
    crawler.run()
    crawler.command("withhold", crawler.collection, spellings[0], "--reason", "Asked")
    assert crawler.rows("search", crawler.collection, "Quillfeather") == []
    crawler.command("withhold", crawler.collection, spellings[0], "--lift")
    assert len(crawler.rows("search", crawler.collection, "Quillfeather")) == 2

    crawler.command("publish", crawler.collection, "--to", site := tmp_path / "site")
    (logo := site / "assets" / "logo.png").touch()
    crawler.command("publish", crawler.collection, "--to", site)
    assert logo.exists()
    crawler.collection = tmp_path / "other"
    crawler.run()
    assert "another collection" in crawler.command("publish", crawler.collection, "--to", site, code=2).stderr
