"""Times `search` on 300,000 generated pages: python -m tests.benchmarks.search [FOLDER]

A FOLDER is kept, and used again by the next run.
"""

import random
import sys
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from browsercrawl.api import search
from browsercrawl.ledger import search_index
from browsercrawl.ledger.database import LEDGER_NAME, open_ledger
from browsercrawl.ledger.packing import Text
from browsercrawl.ledger.texts import store
from fixtures.content import words
from tests.benchmarks.ledgers import generate

TARGET_SECONDS = 0.2
HITS = 20
WORDS_A_PAGE = 400
LATIN = list(dict.fromkeys(words("vocabulary", 200_000).split()))
HAN = [chr(0x4E00 + number) for number in range(3000)]
QUERIES = {
    "a rare word": LATIN[50_000],
    "a word on one page in ten": LATIN[300],
    "a word on every page": LATIN[0],
    "three words": " ".join(LATIN[rank] for rank in (10, 200, 3000)),
    "the two commonest words": f"{LATIN[0]} {LATIN[1]}",
    "a phrase": f'"{LATIN[20]} {LATIN[100]}"',
    "a phrase of the two commonest words": f'"{LATIN[0]} {LATIN[1]}"',
    "three Chinese characters": "".join(HAN[:3]),
    "one Chinese character": HAN[100],
    "the commonest Chinese character": HAN[0],
    "no match": "nowhere",
}


def texts():
    """Words by Zipf's law. One text in ten is Chinese."""
    chance = random.Random(1)
    weights = list(accumulate(1 / rank for rank in range(1, len(LATIN) + 1)))
    while True:
        vocabulary, space = (HAN, "") if chance.random() < 0.1 else (LATIN, " ")
        chosen = chance.choices(vocabulary, cum_weights=weights[: len(vocabulary)], k=WORDS_A_PAGE)
        yield space.join(chosen[:6]), space.join(chosen)


def write(folder):
    generate(folder)
    with closing(open_ledger(folder / "collection")) as ledger, ledger.atomic():
        url_ids = ledger.execute("select distinct url_id from pages").fetchall()
        for (url_id,), (title, text) in zip(url_ids, texts(), strict=False):
            for (seed_id,) in ledger.execute("select seed_id from judgements where url_id = ?", (url_id,)).fetchall():
                sql = "select text_digest from pages where seed_id = ? and url_id = ?"
                (digest,) = ledger.execute(sql, (seed_id, url_id)).fetchone()
                sql = "update pages set title = ?, text_id = ? where seed_id = ? and url_id = ?"
                ledger.execute(sql, (title, store(ledger, digest, Text(text)), seed_id, url_id))
        for crawl_id in 1, 2:
            search_index.add_later(ledger, crawl_id)
    size, started = (folder / "collection" / LEDGER_NAME).stat().st_size, time.process_time()
    search(folder / "collection", "nowhere")
    size = (folder / "collection" / LEDGER_NAME).stat().st_size - size
    print(f"Indexed {len(url_ids):,} pages in {time.process_time() - started:.0f} s CPU, to {size / 1e6:.0f} MB")


def main(folder):
    if not (folder / "collection").exists():
        write(folder)
    slowest = 0
    for name, query in QUERIES.items():
        wall, cpu = time.perf_counter(), time.process_time()
        hits = search(folder / "collection", query, limit=HITS)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        slowest = max(slowest, cpu)
        print(f"{name:<36} {len(hits):>3} hits {cpu:6.3f} s CPU {wall:6.3f} s wall")
    return slowest > TARGET_SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch)))
