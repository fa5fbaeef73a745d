"""How large a ledger grows: python -m tests.benchmarks.ledger_size FOLDER [PAGES] [COMMAND]

FOLDER holds a static site with an index.html, such as the manual in Debian's postgresql-doc. It is crawled twice.
COMMAND is another release's browsercrawl, to compare with.
"""

import sys
import tempfile
from pathlib import Path

from fixtures.server import Server
from tests.crawling import COMMAND, Crawler

TARGET_SHARE = 1 / 3  # of the first crawl's ledger, that the second may add
LARGEST_PARTS = 12


def parts_of(crawler):
    """Bytes by table or index."""
    return dict(crawler.query("select name, sum(pgsize) from dbstat group by name"))


def main(site, most_pages, command):
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        crawler = Crawler(server, Path(folder), command)
        server.mount("/", site)
        ledgers, archives, parts = [0], [0], [{}]
        for number in 1, 2:
            crawler.run(limits={"pages": most_pages})
            ledgers.append(sum(path.stat().st_size for path in crawler.collection.glob("ledger.sqlite*")))
            archives.append(sum(path.stat().st_size for path in crawler.collection.rglob("*.warc.gz")))
            parts.append(parts_of(crawler))
            ((pages,),) = crawler.query("select pages from usage where crawl_id = ? and meter = 'crawl'", number)
            ledger, archive = ledgers[-1] - ledgers[-2], archives[-1] - archives[-2]
            print(f"Crawl {number}, {pages:,} pages: ledger +{ledger / 1e6:.2f} MB, WARC files +{archive / 1e6:.2f} MB")
            growth = sorted(((size - parts[-2].get(name, 0), name) for name, size in parts[-1].items()), reverse=True)
            print("   ", ", ".join(f"{name} {size / 1e6:.2f}" for size, name in growth[:LARGEST_PARTS]))
    share = ledgers[2] / ledgers[1] - 1
    print(f"The second crawl added {share:.0%} to the ledger")
    return share > TARGET_SHARE


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else -1, sys.argv[3:] or COMMAND))
