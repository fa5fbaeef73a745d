"""A search index in plain files, of which a reader's browser fetches only the few that a query needs.

static/search.js reads it, and must split and hash words exactly as this module does.
"""

import hashlib
import json
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, groupby, islice
from pathlib import Path

import regex

from ...archive.index import sorted_lines
from ...ledger.queries.hidden import ShownPage

PAGES_A_FILE = 10
PAGES_FOR_EACH_WORD_FILE = 20
TEXT_FOR_SNIPPETS = 20_000  # characters of each page
TITLE_WEIGHT = 10
_UNSPACED = (
    r"\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\u30fc"
)
_WORD = regex.compile(rf"([{_UNSPACED}]+)|(?:(?![{_UNSPACED}])[\p{{L}}\p{{N}}\p{{M}}])+")
_ACCENTS = regex.compile(r"[\u0300-\u036f\u00ad]")


def words_of(text: str) -> Iterator[str]:
    """Without case or accents. A run without spaces gives each character, and each pair."""
    plain = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).lower())
    for found in _WORD.finditer(plain):
        if run := found[1]:
            yield from run
            yield from (run[start : start + 2] for start in range(len(run) - 1))
        else:
            yield found[0]


def write_search_index(pages: Iterable[tuple[int, ShownPage]], folder: Path) -> None:
    """Each page comes with its crawl, the latest crawl first. A page that has not changed is listed once."""
    total, distinct = 0, _distinct(pages)

    def postings() -> Iterator[str]:
        nonlocal total
        for number in count():
            if not (batch := list(islice(distinct, PAGES_A_FILE))):
                return
            listed = [
                [crawl, page.url, page.captured_at, page.title, page.text[:TEXT_FOR_SNIPPETS]] for crawl, page in batch
            ]
            _write(folder / f"pages-{number}.json", listed)
            for _, page in batch:
                weights = Counter(words_of(page.text)) + Counter(dict.fromkeys(words_of(page.title), TITLE_WEIGHT))
                yield from (f"{zlib.crc32(word.encode()):08x} {word} {total} {n}" for word, n in weights.items())
                total += 1

    # Sorted by their hashes, the words can be cut into any number of files once the pages are counted.
    def file_of(posting: list[bytes]) -> int:
        return int(posting[0], 16) * _word_files(total) >> 32

    for number, lines in groupby(map(bytes.split, sorted_lines(postings(), folder)), file_of):
        by_word = defaultdict[str, list[int]](list)
        for _, word, page, weight in lines:
            by_word[word.decode()] += [int(page), int(weight)]
        _write(folder / f"words-{number}.json", by_word)
    _write(folder / "index.json", {"pages": total, "pagesAFile": PAGES_A_FILE, "wordFiles": _word_files(total)})


def _word_files(pages: int) -> int:
    return 1 + pages // PAGES_FOR_EACH_WORD_FILE


def _distinct(pages: Iterable[tuple[int, ShownPage]]) -> Iterator[tuple[int, ShownPage]]:
    seen = set()
    for crawl, page in pages:
        digest = hashlib.sha256(f"{page.url} {page.title} {page.text}".encode(errors="replace")).digest()[:8]
        if 200 <= page.status < 300 and digest not in seen:
            seen.add(digest)
            yield crawl, page


def _write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")), encoding="utf-8", errors="replace")
