import gzip
import random
import tracemalloc
import zlib

import brotlicffi as brotli
import pytest

from browsercrawl.extract.decoding import decoded
from browsercrawl.extract.files.sitemaps import read_sitemap
from browsercrawl.extract.sniff import needs_browser
from tests.extract.samples import HOME, gzip_bomb, names, references, served, study

DATA = random.Random(1).randbytes(50_000) + b"a" * 300_000


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("GZIP", gzip.compress),
        ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]) + b"junk"),
        ("deflate", zlib.compress),
        ("deflate", lambda data: zlib.compress(data, wbits=-15)),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("gzip, br", lambda data: brotli.compress(gzip.compress(data), quality=1)),
        ("none", bytes),
    ],
)
def test_codings(coding, pack):
    sent = served(pack(DATA), Content_Encoding=coding)
    assert decoded(*sent, len(DATA)) == (DATA, None)
    start, problem = decoded(*sent, 200_000)
    assert (start, "larger" in problem) == (DATA[:200_000], True)


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd"])
def test_what_cannot_be_decoded_is_reported(coding):
    assert coding in decoded(*served(b"\xff" * 99, Content_Encoding=coding), 999).problem


def test_what_only_looks_like_a_bomb_is_read_in_full():
    data = b" " * 9_000_000 + b"end"
    assert decoded(*served(gzip.compress(data), Content_Encoding="gzip"), len(data)) == (data, None)


def test_bombs_cost_little_memory():
    bomb = gzip_bomb(b"<a href=first></a>", b"<p>a")
    study("", rules=None), references("a.pdf", "", ""), references("a.css", "", "")  # imports are not measured
    tracemalloc.start()
    page = study(bomb, Content_Encoding="gzip", rules=None)
    problems = [references(name, bomb, "", Content_Encoding="gzip").incomplete for name in ("a.css", "a.mpd", "a.pdf")]
    problems += [page.incomplete, read_sitemap(HOME, *served(bomb)).problem]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all("larger than" in problem for problem in problems)
    assert (names(page.links), needs_browser(*served(bomb, Content_Encoding="gzip"))) == (["first"], True)
    assert peak < 30_000_000
