"""A generated collection with a large ledger and no archive, for benchmarks of whatever reads it."""

import json
import random
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from browsercrawl.ledger import crawls, seeds, usage
from browsercrawl.ledger.crawls import State
from browsercrawl.ledger.database import open_ledger
from browsercrawl.model.urls import host_of

SITE = "https://www.big.test"
TRAP = r"^https?://www\.big\.test/calendar\?"
SMALL_SEEDS = 1000  # they share a tenth of the URLs, and SITE has the rest
OTHER_HOSTS = 20_000
MENU = 10  # pages that every page of SITE links to
_JUDGEMENT = (
    "seed_id, url_id, role, crawl_id, host_id, kind, verdict, rule, level, outcome, reason, detail, depth, parent_id, "
    "via"
)
_FETCHED = "capture_id, status, bytes, new"


def generate(folder: Path, urls: int = 1_000_000) -> Path:
    """Writes two crawls of `urls` URLs each, and returns the path of their profile.

    Three URLs in ten are captured pages, three are embeds, and the rest are refused, trapped or queued links.
    One page in a hundred changes between the crawls.
    """
    collection = folder / "collection"
    collection.mkdir(parents=True)
    origins = [SITE, *(f"https://small{number}.test" for number in range(min(SMALL_SEEDS, urls // 1000)))]
    sizes = [urls - urls // 10, *[urls // 10 // (len(origins) - 1)] * (len(origins) - 1)]
    with closing(open_ledger(collection, create=True)) as ledger:
        ledger.execute("pragma cache_size = -500000")
        with ledger.atomic():
            for _ in range(2):
                _write_crawl(ledger, zip(origins, sizes, strict=True))
        ledger.execute("pragma wal_checkpoint(truncate)")
    profile = folder / "big.yml"
    (folder / "seeds.txt").write_text("".join(f"{origin}/\n" for origin in origins))
    profile.write_text("output: collection\nseeds_file: seeds.txt\n")
    return profile


def _site(origin: str, size: int) -> Iterator[tuple[str, str, str]]:
    """URL, kind and outcome."""
    chance = random.Random(origin)
    yield f"{origin}/", "page", "captured"
    for number in range(1, size):
        match number % 10:
            case 0 | 1:
                date = f"{chance.randint(2005, 2024)}/{chance.randint(1, 12):02}/{chance.randint(1, 28):02}"
                yield f"{origin}/news/{date}/story-{number}/", "page", "captured"
            case 2:
                yield f"{origin}/shop/{number}/reviews", "page", "captured"  # a folder for each page
            case 3 | 4 | 5:
                yield f"{origin}/media/{number % 997}/picture-{number}.jpg", "embed", "captured"
            case 6 | 7:
                yield f"https://other{chance.randrange(OTHER_HOSTS)}.test/{origin[8:]}/{number}", "page", "out-of-scope"
            case 8:
                yield f"{origin}/calendar?day={number}", "page", "trap"
            case 9:
                yield f"{origin}/wiki/Entry_{number}", "page", "failed" if number % 10_000 == 9 else "queued"


def _write_crawl(ledger, sites) -> None:
    crawl, many = crawls.start(ledger, "big", test=False).id, ledger.conn.executemany
    hosts, first = {}, 1
    for origin, size in sites:
        seed = seeds.add(ledger, crawl, f"{origin}/", 0, "standard", "[]", "")
        found = list(enumerate(_site(origin, size), first))
        first += size
        for _, (url, _, _) in found:
            hosts.setdefault(host_of(url), len(hosts) + 1)
        many("insert or ignore into urls values (?, ?, ?)", ((n, url, hosts[host_of(url)]) for n, (url, _, _) in found))
        _write_seed(ledger, crawl, seed, found, hosts)
    many("insert or ignore into hosts values (?, ?)", ((number, name) for name, number in hosts.items()))
    pages, objects, size = ledger.execute(
        "select sum(kind = 'page'), count(*), sum(bytes) from captures where crawl_id = ?", (crawl,)
    ).fetchone()
    usage.add(ledger, crawl, [usage.CRAWL], usage.Usage(pages, objects, size, pages / 10, pages))
    samples = [(crawl, pages * n / 10_000, pages * n // 1000, size * n // 1000, 1000 - n) for n in range(1001)]
    many("insert or ignore into progress values (?, ?, ?, ?, ?)", samples)
    crawls.end(ledger, crawl, State.FINISHED)


def _write_seed(ledger, crawl, seed, found, hosts) -> None:
    judged, captures, pages, links, depths = [], [], [], set(), {}
    page_ids = [number for number, (_, kind, outcome) in found if (kind, outcome) == ("page", "captured")]
    for place, (number, (url, kind, outcome)) in enumerate(found):
        parent = page_ids[place // 20] if place else None
        depths[number] = depth = depths[parent] + (kind == "page") if parent else 0
        role, via = ("embed", "embed") if kind == "embed" else ("link", "link" if parent else "seed")
        verdict, rule = (outcome, "outside the seed's home") if outcome == "out-of-scope" else ("followed", "home")
        why = {"trap": ("trap", TRAP), "failed": ("timeout", "the server did not answer")}.get(outcome, (None, None))
        fetched = None, None, 0, 0
        if outcome == "captured":
            capture, size = crawl * 10**9 + number, 1000 + number % 50_000
            fetched = capture, 200, size, 1
            if number % 5000 == 1:
                _insert(
                    ledger,
                    "omissions",
                    "seed_id, url_id, reason, own, detail",
                    [(seed, number, "page-timeout", 1, "90")],
                )
            media_type = "text/html" if kind == "page" else "image/jpeg"
            facts = kind, 200, media_type, size, f"sha256:{number:064}", "2024-01-01T00:00:00+00:00", "r" * 45
            captures.append((capture, crawl, number, "GET", *facts, 1, 0, size, json.dumps({"url": url}) + " " * 150))
        if outcome == "captured" and kind == "page":
            pages.append((seed, number, f"Page {number}", f"{number + crawl * (number % 101 == 0):064}", 1))
            links.update((number, entry) for entry in page_ids[:MENU])
        if parent and role == "link":
            links.add((parent, number))
        decided = verdict, rule, "built-in", outcome, *why, depth, parent, via
        judged.append((seed, number, role, crawl, hosts[host_of(url)], kind, *decided, *fetched))
    _insert(ledger, "judgements", f"{_JUDGEMENT}, {_FETCHED}", judged)
    _insert(ledger, "pages", "seed_id, url_id, title, text_digest, rendered", pages)
    _insert(ledger, "links", "seed_id, page_id, url_id, via", ((seed, *link, "link") for link in sorted(links)))
    columns = "id, crawl_id, url_id, method, kind, status, media_type, bytes, digest, captured_at, record_id"
    _insert(ledger, "captures", f"{columns}, warc_id, offset, length, index_line", captures)


def _insert(ledger, table, columns, rows) -> None:
    ledger.conn.executemany(f"insert into {table} ({columns}) values ({'?, ' * columns.count(',')}?)", rows)
