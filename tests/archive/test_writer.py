import json
import random
import resource
import signal
import tracemalloc
from contextlib import suppress

import fastwarc.warc
import pytest
from warcio.archiveiterator import ArchiveIterator

from browsercrawl.archive.reader import read_exchange, read_resource
from browsercrawl.archive.sealing import open_name, seal
from browsercrawl.archive.writer import Original, WarcFile
from browsercrawl.model.errors import CannotContinue
from browsercrawl.model.http import Truncation
from tests.archive.samples import URL, WHEN, exchange, post


@pytest.fixture
def warc(tmp_path):
    file = WarcFile(tmp_path / "a.warc.gz", {"software": "browsercrawl"})
    yield file
    file.close()


def checked_records(warc):
    """Seals the file and has two independent readers check it."""
    seal(warc.path, warc.length)
    records = []
    with warc.path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            records.append((record.rec_headers, record.http_headers, record.raw_stream.read()))
            assert record.rec_headers.protocol == "WARC/1.1"
    with warc.path.open("rb") as file:
        verdicts = [record.verify_block_digest() for record in fastwarc.warc.ArchiveIterator(file, parse_http=False)]
    assert verdicts == [True] * len(records)
    return records


def test_pair_and_index_line(warc):
    written = warc.append(exchange(metadata={"adaptive_max_bandwidth": 5}))
    (info, _, about), (response, _, body), (request, sent, _) = checked_records(warc)
    assert (info["WARC-Type"], b"software: browsercrawl" in about) == ("warcinfo", True)
    assert (body, response["WARC-IP-Address"], response["WARC-Target-URI"]) == (b"hello", "192.0.2.1", URL)
    assert json.loads(response["WARC-JSON-Metadata"]) == {"adaptive_max_bandwidth": 5}
    assert request["WARC-Concurrent-To"] == response["WARC-Record-ID"] == written.record_id
    assert request["WARC-Date"] == response["WARC-Date"] == "2024-05-06T07:08:09.123456Z"
    assert (sent.statusline, sent["Host"]) == ("/a?b=1 HTTP/1.1", "www.site.test")
    key, stamp, entry = written.index_line.split(" ", 2)
    assert (key, stamp, json.loads(entry)["filename"]) == ("test,site)/a?b=1", "20240506070809", "a.warc.gz")
    with warc.path.open("rb") as file:
        records = ArchiveIterator(file)
        places = [(records.get_record_offset(), records.get_record_length()) for _ in records]
    assert places[1] == (written.offset, written.length)
    assert written.end == warc.path.stat().st_size


@pytest.mark.parametrize("protocol", ["HTTP/1.0", "HTTP/1.1", "HTTP/2"])
@pytest.mark.parametrize(
    "headers",
    [
        (),
        (("content-length", "5"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("Empty", "")),
        (("Transfer-Encoding", "chunked"), ("X-Name", "caf\xe9; n=\xff")),
        (("Content-Length", "900"),),
        (("X-Browsercrawl-Original-Content-Length", "1"),),
    ],
)
def test_response_comes_back_as_sent(warc, tmp_path, headers, protocol):
    sent = exchange(headers=headers, protocol=protocol)
    offset = warc.append(sent).offset
    assert read_exchange(warc.path, offset, tmp_path) == (sent.response, sent.body)
    _, stored, _ = checked_records(warc)[1]
    assert (stored["Transfer-Encoding"], stored.get_header("Content-Length", "5")) == (None, "5")
    assert read_exchange(warc.path, offset, tmp_path) == (sent.response, sent.body)


def test_revisit(warc, tmp_path):
    original = Original("https://site.test/first", WHEN, warc.append(exchange()).record_id)
    again = warc.append(exchange(), original=original)
    fields, http, body = checked_records(warc)[3]
    assert (fields["WARC-Type"], http["Content-Type"], body) == ("revisit", "text/plain", b"")
    assert fields["WARC-Truncated"] == "length"
    assert fields["WARC-Refers-To-Target-URI"] == original.url
    assert fields["WARC-Refers-To-Date"] == "2024-05-06T07:08:09Z"
    assert fields["WARC-Payload-Digest"] == exchange().body.digest
    assert '"mime": "warc/revisit"' in again.index_line
    assert read_exchange(warc.path, again.offset, tmp_path)[1].size == 0


def test_posts_and_cut_bodies_are_never_revisits(warc):
    original = Original(URL, WHEN, "<urn:uuid:0>")
    posted = warc.append(exchange(request=post("application/json", b'{"a": true}')), original=original)
    warc.append(exchange(truncated=Truncation.TIME), original=original)
    _, response, request, cut, _ = checked_records(warc)
    assert (response[2], request[2], request[1]["Content-Length"]) == (b"hello", b'{"a": true}', "11")
    assert (cut[0]["WARC-Truncated"], cut[2]) == ("time", b"hello")
    key, _, entry = posted.index_line.split(" ", 2)
    assert key == "test,site)/a?__wb_method=post&a=true&b=1"
    assert json.loads(entry).items() >= {"method": "POST", "requestBody": "a=true"}.items()


def test_resource(warc):
    warc.append_resource(f"urn:view:{URL}", "image/jpeg", b"picture", WHEN)
    fields, _, content = checked_records(warc)[1]
    assert (fields["WARC-Type"], fields["Content-Type"], content) == ("resource", "image/jpeg", b"picture")


def test_a_damaged_record_is_named_and_never_read_as_other_content(warc, tmp_path):
    text = random.Random(1).randbytes(15_000).hex().encode()
    response, transcript = warc.append(exchange(text)), warc.append_resource("urn:a", "text/plain", text, WHEN)
    seal(warc.path, warc.length)
    sound = warc.path.read_bytes()
    for record, read in (
        (response, lambda: read_exchange(warc.path, response.offset, tmp_path)[1].content),
        (transcript, lambda: read_resource(warc.path, transcript.offset, "text/plain")),
    ):
        assert read() == text
        for place in range(record.offset, record.offset + 600):
            for damaged in sound[:place], sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1 :]:
                warc.path.write_bytes(damaged)
                with suppress(CannotContinue):
                    assert read() == text
        warc.path.write_bytes(sound)


def test_line_breaks_in_a_header_start_nothing(warc):
    warc.append(exchange(headers=[("X", "a\r\n\r\nInjected: 1")]))
    _, http, body = checked_records(warc)[1]
    assert (len(http.headers), body) == (1, b"hello")


def test_large_body_takes_flat_memory(warc, tmp_path):
    source = tmp_path / "large"
    source.write_bytes(random.Random(1).randbytes(20_000_000))
    sent = exchange(source)
    tracemalloc.start()
    _, body = read_exchange(warc.path, warc.append(sent).offset, tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000_000
    assert body.content.read_bytes() == source.read_bytes()


def test_text_is_compressed(warc):
    assert warc.append(exchange(b"<p>words</p>" * 10_000)).length < 2000


def test_failed_append_leaves_the_file_usable(warc):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            warc.append(exchange(random.Random(1).randbytes(900_000)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    warc.append(exchange())
    assert [body for *_, body in checked_records(warc)[1:]] == [b"hello", b""]


def test_seal_cuts_what_was_not_committed_and_can_be_repeated(warc):
    committed = warc.append(exchange()).end
    warc.append(exchange())
    seal(warc.path, committed)
    seal(warc.path, committed)
    assert (warc.path.stat().st_size, open_name(warc.path).exists()) == (committed, False)
    with pytest.raises(FileExistsError):
        WarcFile(warc.path, {})


def test_seal_names_what_is_wrong(warc, tmp_path):
    with pytest.raises(CannotContinue, match="were written"):
        seal(warc.path, warc.length + 1)
    with pytest.raises(CannotContinue, match="missing"):
        seal(tmp_path / "b.warc.gz", 10)
    warc.path.write_bytes(b"another")
    with pytest.raises(CannotContinue, match="Both"):
        seal(warc.path, warc.length)
    assert warc.path.read_bytes() == b"another"


def test_damage_is_named(warc, tmp_path):
    written = warc.append(exchange(random.Random(1).randbytes(50_000)))
    with open_name(warc.path).open("r+b") as file:
        file.seek(written.offset + 20_000)
        file.write(b"damage")
    for offset in written.offset, written.offset + 7, written.end:
        with pytest.raises(CannotContinue, match="damaged"):
            read_exchange(warc.path, offset, tmp_path)
