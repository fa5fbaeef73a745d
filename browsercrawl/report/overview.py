"""Whole crawls in figures."""

import json
from collections import Counter
from collections.abc import Iterator

from ..ledger import crawls, descriptions, gaps, seeds
from ..ledger.crawls import State
from ..ledger.queries import branches, figures
from ..ledger.queries.branches import Share
from ..ledger.selection import Filter, Row, Window
from ..model.judgement import HELD, Kind, Outcome
from .open_crawl import OpenCrawl

_LEFT_OUT = (Outcome.BLOCKED, Outcome.OUT_OF_SCOPE, Outcome.ROBOTS)


def crawl_rows(opened: OpenCrawl) -> list[Row]:
    rows = list(figures.of_crawls(opened.ledger))
    at_work = crawls.at_work(opened.ledger) if opened.running else None
    for row in rows:
        row["test"] = bool(row["test"])
        if row["state"] == State.UNFINISHED:
            row["state"] = "running" if row["crawl"] == at_work else "interrupted"
    return rows


def summary(opened: OpenCrawl) -> Row:
    ledger, number = opened.ledger, opened.crawl.id
    held: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    for (kind, outcome), urls in figures.by_kind_and_outcome(ledger, number).items():
        outcomes[outcome] += urls
        held[kind] += urls if outcome in HELD else 0
    return {
        **next(row for row in crawl_rows(opened) if row["crawl"] == number),
        "seed_outcomes": seeds.outcome_counts(ledger, number),
        "files": held[Kind.FILE],
        "embeds": held[Kind.EMBED] + held[Kind.MEDIA],
        "redirects": held[Kind.REDIRECT],
        "incomplete": gaps.count_incomplete(ledger, number),
        **{name: outcomes[name.replace("_", "-")] for name in figures.MISSED},
    }


def reasons(opened: OpenCrawl, seed: str | None = None) -> list[Share]:
    """Why URLs are not in the archive whole, the commonest reason first."""
    shares = branches.below(opened.ledger, opened.crawl.id, seed, "")
    missed = (share for share in shares if share.outcome != Outcome.CAPTURED and share.urls > 0)
    return sorted(missed, key=lambda share: -share.urls)


def left_out(opened: OpenCrawl) -> list[Share]:
    """The reasons that are rules, and no faults."""
    return [share for share in reasons(opened) if share.outcome in _LEFT_OUT]


def seed_rows(opened: OpenCrawl, where: Filter, window: Window) -> Iterator[Row]:
    for row in figures.of_seeds(opened.ledger, opened.crawl.id, where, window):
        about = descriptions.of_seed(opened.ledger, row["seed"])
        yield row | {"tags": json.loads(row["tags"]), "title": descriptions.text_of(about, "title"), "about": about}
