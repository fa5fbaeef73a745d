import gzip
import json
import zipfile

from hypothesis import given
from hypothesis import strategies as st

from browsercrawl.archive.walking import Damage, walk
from fixtures.content import image, page
from tests.curate.support import compressed, head, record, response, sha1
from tests.replaying import fetched, pywb_on

LATER = "2015-06-01T10:00:00Z"


def arc(*answers):
    about = b"1 0 Alexa\nURL IP-address Archive-date Content-type Archive-length\n"
    start = b"filedesc://old.arc 0.0.0.0 20040101000000 text/plain %d\n%s\n" % (len(about), about)
    blocks = [(url.encode(), head("text/html") + body.encode()) for url, body in answers]
    return start + b"".join(b"%s 192.0.2.1 20040101120000 text/html %d\n%s\n" % (u, len(b), b) for u, b in blocks)


def test_other_tools_files_are_replayed_searched_compared_and_referred_to(crawler, tmp_path):
    server, collection = crawler.server, crawler.collection
    url, home = server.url, page("<p>The lightship still lay here.</p>", "Harbour")
    post = b"POST /api HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 3\r\n\r\nq=1"
    (first := tmp_path / "first crawl.warc").write_bytes(
        response(f"<{url('/')}>", home)  # as wget wrote addresses for a while
        + record("response", "dns:www.site.test", b"20140501100000\nwww.site.test. 60 IN A 192.0.2.1\n")
        + response(url("/whole.png"), image("whole"), "image/png")
        + response(url("/chunked.png"), image("chunked"), "image/png", chunked=True)
        + record("request", url("/api"), post, Record_ID="<urn:x:1>")
        + response(url("/api"), "{}", "application/json", Concurrent_To="<urn:x:1>")
        + response(url("/cut"), "x" * 500)[:-300]
    )
    same = {"Payload_Digest": sha1(home.encode()), "Refers_To_Target_URI": url("/")}
    (second := tmp_path / "second.warc.gz").write_bytes(
        compressed(record("revisit", url("/"), head("text/html"), LATER, **same))
    )
    (oldest := tmp_path / "oldest.arc").write_bytes(arc((url("/about"), page("<p>Our steamer of 2004</p>"))))

    assert "originals of 1 revisits are missing" in crawler.command("import", collection, second).stderr
    assert crawler.rows("report", collection, "seeds")[0]["outcome"] != "complete"
    assert (
        f"are damaged and cannot be replayed, starting with {url('/cut')}"
        in crawler.command("import", collection, first).stderr
    )
    crawler.command("import", collection, oldest)
    (tmp_path / "repacked.warc.gz").write_bytes(gzip.compress(first.read_bytes()))
    again = crawler.command("import", collection, first, second, tmp_path / "repacked.warc.gz").stderr
    assert again.count("is in the collection already") == 3

    assert sorted(path.read_bytes() for path in collection.glob("archive/*")) == sorted(
        path.read_bytes() for path in (first, second, oldest)
    )
    assert [row["started_at"][:4] for row in crawler.rows("report", collection, "crawls")] == ["2015", "2014", "2004"]
    assert [hit["captured_at"][:4] for hit in crawler.rows("search", collection, "lightship")] == ["2015"]
    assert [hit["url"] for hit in crawler.rows("search", collection, "steamer")] == [url("/about")]
    assert "__wb_method=post&q=1" in "".join(path.read_text() for path in collection.glob("indexes/*.cdxj"))

    server.add("/", page('<p>It has gone.</p><img src="/whole.png"><img src="/chunked.png">', "Harbour"))
    for name in "whole", "chunked":
        server.add(f"/{name}.png", image(name))
    crawler.run()
    assert [(row["change"], row["since"]) for row in crawler.rows("report", collection, "changes")] == [("changed", 1)]
    sql = """select url, original_id is not null from captures join urls on urls.id = url_id
             where crawl_id = 4 and url like '%.png'"""
    assert dict(crawler.query(sql)) == {url("/whole.png"): True, url("/chunked.png"): False}
    crawler.command("verify", collection, "--files-only")
    with pywb_on(collection) as replay:
        assert fetched(f"{replay}2099id_/{url('/whole.png')}") == image("whole")
        assert fetched(f"{replay}20150601100000id_/{url('/')}") == home.encode()
        assert b"steamer" in fetched(f"{replay}2004id_/{url('/about')}")

    crawler.command("export", collection, "--all", "--to", tmp_path / "all.wacz")
    crawler.command("export", collection, "--to", tmp_path / "last.wacz")
    for name, query in ("all", "steamer"), ("last", "gone"):
        assert "missing" not in crawler.command("import", tmp_path / name, tmp_path / f"{name}.wacz").stderr
        assert len(crawler.rows("search", tmp_path / name, query)) == 1


def test_a_package_brings_its_seeds_and_the_text_that_scripts_drew(crawler, tmp_path):
    listed = [{"format": "json-pages-1.0"}, {"url": "https://b.test/app", "seed": True, "text": "Drawn by a script"}]
    with zipfile.ZipFile(tmp_path / "crawl.wacz", "w") as package:
        answers = response("https://a.test/frame", page("A frame")), response("https://b.test/app", page(""))
        package.writestr("archive/../../data.warc.gz", compressed(*answers))
        package.writestr("pages/pages.jsonl", "\n".join(map(json.dumps, listed)) + "\nnot JSON")
    crawler.command("import", crawler.collection, tmp_path / "crawl.wacz")
    assert [row["seed"] for row in crawler.rows("report", crawler.collection, "seeds")] == ["https://b.test/app"]
    assert [hit["url"] for hit in crawler.rows("search", crawler.collection, "drawn")] == ["https://b.test/app"]
    assert [path.parent.name for path in tmp_path.rglob("*.warc.gz")] == ["archive"]


def test_a_wrong_file_is_refused_before_anything_is_imported(crawler, tmp_path):
    (good := tmp_path / "good.warc").write_bytes(response("https://a.test/", "a"))
    for content, message in (b"url,title\n", "not a WARC, ARC or WACZ"), (b"PK\x03\x04cut", "not a whole WACZ"):
        (bad := tmp_path / "bad.warc").write_bytes(content)
        assert message in crawler.command("import", crawler.collection, good, bad, code=2).stderr
    assert not crawler.collection.exists()


@given(packed=st.booleans(), at=st.floats(0, 1), junk=st.binary(min_size=1, max_size=40))
def test_damage_costs_at_most_the_records_that_it_touches(tmp_path_factory, packed, at, junk):
    urls = [f"https://a.test/{number}" for number in range(5)]
    records = [response(url, image(url), "image/png", Record_ID=f"<{url}>") for url in urls]
    pieces = [gzip.compress(each, mtime=0) for each in records] if packed else records
    cut = int(at * (len(pieces[2]) - 1))
    pieces[2] = pieces[2][:cut] + junk + pieces[2][cut + len(junk) :]
    (path := tmp_path_factory.getbasetemp() / "damaged.warc").write_bytes(b"".join(pieces))
    steps = list(walk(path, lambda record: record.uri))
    assert {*urls[:2], urls[4]} <= {step.value for step in steps if not isinstance(step, Damage)}
    assert [step.offset for step in steps] == [0, *(step.end for step in steps[:-1])]
    assert steps[-1].end == path.stat().st_size
