import io
import json
import tracemalloc
import zipfile

import pytest

from browsercrawl.archive import index, wacz


class Drain:
    def write(self, data):
        pass

    def flush(self):
        pass


def test_memory_does_not_grow_with_the_archive(monkeypatch):
    monkeypatch.setattr(index, "SORT_RUN_BYTES", 500_000)
    monkeypatch.setattr(wacz, "MOST_PLAIN_LINES", 1000)
    entry = json.dumps({"url": "x" * 500})
    package = wacz.Package(Drain())
    tracemalloc.start()
    try:
        package.add_warc("a.warc.gz", (bytes(100_000) for _ in range(300)), 30_000_000)
        package.add_index((f"test,site)/{n} 20240506070809 {entry}", "2024-05-06T07:08:09") for n in range(30_000))
        package.add_pages({"url": str(n), "text": "word " * 2000} for n in range(2000))
        package.finish({})
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_an_abandoned_package_cannot_be_opened():
    sink = io.BytesIO()
    package = wacz.Package(sink)
    package.add_warc("a.warc.gz", [b"part"], 4)
    package.abandon()
    with pytest.raises(zipfile.BadZipFile):
        zipfile.ZipFile(sink)
