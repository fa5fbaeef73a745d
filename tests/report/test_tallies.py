"""The counts of documents, as the triggers keep them and as they are made for an earlier release's ledger."""

import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from browsercrawl.ledger import database, limit_rules
from browsercrawl.ledger.database import LEDGER_NAME, open_database, open_ledger
from browsercrawl.ledger.queries import figures, listings
from browsercrawl.ledger.selection import Filter


@pytest.fixture
def old_ledger(tmp_path):
    """With every migration before the one that counts documents."""
    (scripts := tmp_path / "scripts").mkdir()
    for script in Path(database.__file__).with_name("migrations").glob("*.sql"):
        if script.name < "0018":
            shutil.copy(script, scripts)
    with closing(open_database(tmp_path / LEDGER_NAME, scripts)) as ledger:
        ledger.execute("pragma synchronous = off")
        ledger["crawls"].insert({"id": 1, "name": "", "started_at": ""})
        ledger["hosts"].insert({"id": 1, "name": "a.test"})
        for number in 1, 2, 3:
            seed = {"id": number, "crawl_id": 1, "url": f"https://a.test/{number}", "twin": 0}
            ledger["seeds"].insert(seed | dict.fromkeys(("type", "tags", "rules"), ""))
            ledger["urls"].insert({"id": number, "url": seed["url"], "host_id": 1})
        for number in range(1, 7):
            texts = dict.fromkeys(("method", "digest", "captured_at", "record_id", "index_line"), "")
            numbers = dict.fromkeys(("crawl_id", "url_id", "status", "bytes", "warc_id", "offset", "length"), 1)
            ledger["captures"].insert(texts | numbers | {"id": number, "kind": "file", "media_type": "image/png"})
        yield ledger


def judge_at_random(ledger, chance):
    seed, url, role = chance.randint(1, 3), chance.randint(1, 3), chance.choice(["link", "embed"])
    kind = "file" if role == "link" else chance.choice(["embed", "media"])
    outcome, capture = chance.choice(["captured"] * 3 + ["failed"]), url + 3 * (chance.random() < 0.2)
    with ledger.atomic():
        if chance.random() < 0.2:
            ledger.execute("delete from judgements where url_id = ? and role = ?", (url, role))
            return
        ledger.execute(
            """insert into judgements (seed_id, url_id, role, crawl_id, host_id, kind, verdict, rule, level, outcome,
                                       depth, via, capture_id, bytes)
               values (?, ?, ?, 1, 1, ?, '', '', '', ?, 1, '', ?6, ?6) on conflict do update
               set (kind, outcome, capture_id, bytes) = (excluded.kind, excluded.outcome, ?6, ?6)""",
            (seed, url, role, kind, outcome, capture),
        )


def assert_counted_once(ledger):
    held = ledger.execute("select seed_id, capture_id from judgements where outcome = 'captured'").fetchall()
    captures = {capture for _, capture in held}  # each has as many bytes as its id
    for rows in figures.of_hosts(ledger, 1), figures.of_types(ledger, 1):
        assert [(row["documents"], row["bytes"]) for row in rows if row["documents"]] == (
            [(len(captures), sum(captures))] if held else []
        )
    by_seed = [len({capture for whose, capture in held if whose == seed}) for seed in (1, 2, 3)]
    assert [row["documents"] for row in figures.of_seeds(ledger, 1)] == by_seed
    for where in Filter(held=True, once=True), Filter(held=True), Filter("https://a.test/1", once=True):
        assert figures.count_urls(ledger, 1, where) == len(list(listings.of_urls(ledger, 1, where)))


def test_a_document_counts_once_whatever_happens_to_its_judgements(old_ledger, tmp_path):
    chance = random.Random(1)
    for _ in range(40):
        judge_at_random(old_ledger, chance)
    with closing(open_ledger(tmp_path)) as ledger:
        ledger.execute("pragma synchronous = off")
        for _ in range(200):
            assert_counted_once(ledger)
            judge_at_random(ledger, chance)


def test_the_limits_of_an_earlier_release_are_known_by_name_and_amount(old_ledger, tmp_path):
    limits = {
        "limits.hosts.a.test.pages: 40": ("limits.hosts.a.test.pages", 40),
        "the seed's bytes: 1.5 GB": ("the seed's bytes", 1.5e9),
        "limits.file_size: 900 B": ("limits.file_size", 900),
        "limits.time: 1d 2h 30s": ("limits.time", 93_630),
        "limits.per_host.time: 0.5s": ("limits.per_host.time", 0.5),
    }
    for number, rule in enumerate(limits):
        old_ledger["omissions"].insert({"seed_id": 1, "url_id": number, "reason": "limit", "own": 1, "detail": rule})
    with closing(open_ledger(tmp_path)) as ledger:
        assert limit_rules.known(ledger) == limits
