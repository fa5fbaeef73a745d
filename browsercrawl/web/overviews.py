"""The list of collections, and the first page of each."""

import os
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from ..ledger import checks, usage
from ..ledger.queries import dashboard, figures, troubles
from ..ledger.selection import Filter, Window
from ..model.errors import CannotContinue, UsageError
from ..model.judgement import SeedOutcome
from ..profile.quantities import format_size
from ..report import overview
from ..report.advice import Advice
from ..report.gaps import gap_rows
from ..report.open_crawl import OpenCrawl
from .charts import Chart, chart
from .dashboard import OpenCollection, PageRequest, opening
from .scheduling import outlook
from .workspace import Collection, profile_at

SEEDS_SHOWN = 5
ADVICE_SECONDS = 0.5
_TO_TRY_AGAIN = (SeedOutcome.FAILED, SeedOutcome.ROBOTS, SeedOutcome.BLOCKED)  # a seed that has moved gets advice


def home(ask: PageRequest, refusal: str | None = None) -> Response:
    workspace = ask.dashboard.workspace
    entries = [_entry(ask, each) for each in workspace.scan()]
    status = 400 if refusal else 200
    return ask.render("home.html", http_status=status, root=workspace.root.name, entries=entries, refusal=refusal)


def _entry(ask: PageRequest, collection: Collection) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "collection": collection,
        "state": "unreadable",
        "crawls": [],
        "seed_outcomes": {},
        "setbacks": [],
        "outlook": None,
    }
    with suppress(UsageError, CannotContinue), opening(ask, collection) as here:
        entry.update(state=here.state, outlook=outlook(here))
        if here.last:
            entry.update(
                crawls=overview.crawl_rows(here.opened), seed_outcomes=here.seed_outcomes, setbacks=here.setbacks
            )
    return entry


def status(here: OpenCollection) -> Response:
    return here.render("collection.html", tab=None)


def front(here: OpenCollection) -> Response:
    profile = problem = None
    try:
        profile = profile_at(here.collection.profile) if here.collection.profile else None
    except UsageError as error:
        problem = str(error).replace(f"{here.ask.dashboard.workspace.root}{os.sep}", "")
    rivals = here.ask.dashboard.workspace.rivals(here.collection)
    about_profile = {"problem": problem, "rivals": rivals, "outlook": outlook(here)}
    if not here.last:
        return here.render("first.html", profile=profile, **about_profile)
    opened, deadline = here.opened, time.monotonic() + ADVICE_SECONDS
    source = here.collection.profile if profile and not here.activity else None
    advice = here.ask.dashboard.adviser.about(opened, source) if source else None  # goes on beside the queries
    ledger, number = opened.ledger, opened.crawl.id
    totals, some = overview.summary(opened), Window(limit=SEEDS_SHOWN)
    return here.render(
        "overview.html",
        **about_profile,
        totals=totals,
        charts=_charts(opened, totals["queued"]),
        seeds=list(overview.seed_rows(opened, Filter(), some)),
        gaps=list(gap_rows(opened)),
        troubled=[seed for outcome in _TO_TRY_AGAIN for seed in _seeds_with(opened, outcome)],
        sitemaps=troubles.failed_sitemaps(ledger, number),
        errors=troubles.error_statuses(ledger, number),
        certificates=troubles.bad_certificates(ledger, number),
        left_out=overview.left_out(opened),
        verification=dashboard.verification(ledger, number),
        found=checks.counts(ledger, number),
        advice=_ready_by(deadline, advice) if advice else [],
    )


def _seeds_with(opened: OpenCrawl, outcome: SeedOutcome) -> list[dict[str, Any]]:
    """Not those that have left the profile."""
    found = troubles.seeds_with(opened.ledger, opened.crawl.id, outcome, SEEDS_SHOWN)
    return [{"seed": url, "outcome": outcome, "detail": detail} for url, detail in found]


def _ready_by(deadline: float, advice: Future[list[Advice]]) -> list[Advice]:
    """What takes longer appears when the page next renews itself."""
    with suppress(TimeoutError):
        return advice.result(max(0, deadline - time.monotonic()))
    return []


def _charts(opened: OpenCrawl, queued: int) -> list[Chart]:
    used = usage.get(opened.ledger, opened.crawl.id, usage.CRAWL)
    now = {"seconds": used.seconds, "pages": used.pages, "bytes": used.bytes, "queued": queued}
    samples = [*figures.progress(opened.ledger, opened.crawl.id), now]
    return [
        chart("Pages", samples, "pages", "{:,}".format),
        chart("Bytes", samples, "bytes", format_size),
        chart("Queue", samples, "queued", "{:,}".format),
    ]
