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
from .view import View

_LEFT_OUT = (Outcome.BLOCKED, Outcome.OUT_OF_SCOPE, Outcome.ROBOTS)


def crawl_rows(view: View) -> list[Row]:
    rows = list(figures.of_crawls(view.ledger))
    at_work = crawls.at_work(view.ledger) if view.running else None
    for row in rows:
        row["test"] = bool(row["test"])
        if row["state"] == State.UNFINISHED:
            row["state"] = "running" if row["crawl"] == at_work else "interrupted"
    return rows


def summary(view: View) -> Row:
    ledger, number = view.ledger, view.crawl.id
    held: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    for (kind, outcome), urls in figures.by_kind_and_outcome(ledger, number).items():
        outcomes[outcome] += urls
        held[kind] += urls if outcome in HELD else 0
    return {
        **next(row for row in crawl_rows(view) if row["crawl"] == number),
        "seed_outcomes": seeds.outcome_counts(ledger, number),
        "files": held[Kind.FILE],
        "embeds": held[Kind.EMBED] + held[Kind.MEDIA],
        "redirects": held[Kind.REDIRECT],
        "incomplete": gaps.count_incomplete(ledger, number),
        **{name: outcomes[name.replace("_", "-")] for name in figures.MISSED},
    }


def reasons(view: View, seed: str | None = None) -> list[Share]:
    """Why URLs are not in the archive whole, the commonest reason first."""
    shares = branches.below(view.ledger, view.crawl.id, seed, "")
    missed = (share for share in shares if share.outcome != Outcome.CAPTURED and share.urls > 0)
    return sorted(missed, key=lambda share: -share.urls)


def left_out(view: View) -> list[Share]:
    """The reasons that are rules, and no faults."""
    return [share for share in reasons(view) if share.outcome in _LEFT_OUT]


def seed_rows(view: View, where: Filter, window: Window) -> Iterator[Row]:
    for row in figures.of_seeds(view.ledger, view.crawl.id, where, window):
        about = descriptions.of_seed(view.ledger, row["seed"])
        yield row | {"tags": json.loads(row["tags"]), "title": descriptions.text_of(about, "title"), "about": about}
