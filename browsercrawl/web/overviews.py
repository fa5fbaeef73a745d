"""The list of collections, and the first page of each."""

import os
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from ..ledger import checks, figures, troubles, usage
from ..ledger.selection import Filter, Window
from ..model.errors import CannotContinue, UsageError
from ..model.judgement import Kind, Outcome
from ..profile.quantities import format_size
from ..report import overview
from ..report.advice import advise
from ..report.view import View
from .charts import Chart, chart
from .dashboard import Ask, Opened, opening
from .workspace import Collection, profile_at

SEEDS_SHOWN = 5
_GAPS = (Outcome.FAILED, Outcome.TRUNCATED, Outcome.OVER_LIMIT, Outcome.ROBOTS)


def home(ask: Ask) -> Response:
    workspace = ask.dashboard.workspace
    return ask.render("home.html", root=workspace.root.name, entries=[_entry(ask, each) for each in workspace.scan()])


def _entry(ask: Ask, collection: Collection) -> dict[str, Any]:
    entry = {"collection": collection, "state": "unreadable", "crawls": []}
    with suppress(UsageError, CannotContinue), opening(ask, collection) as here:
        entry |= {"state": here.state, "crawls": overview.crawl_rows(here.view) if here.last else []}
    return entry


def status(here: Opened) -> Response:
    return here.render("collection.html", tab=None)


def front(here: Opened) -> Response:
    profile = problem = None
    try:
        profile = profile_at(here.collection.profile) if here.collection.profile else None
    except UsageError as error:
        problem = str(error).replace(f"{here.ask.dashboard.workspace.root}{os.sep}", "")
    about_profile = {"problem": problem, "rivals": here.ask.dashboard.workspace.rivals(here.collection)}
    if not here.last:
        return here.render("first.html", profile=profile, **about_profile)
    view = here.view
    ledger, number = view.ledger, view.crawl.id
    reasons = [each for each in overview.reasons(view) if each.outcome != Outcome.QUEUED]
    totals = overview.summary(view)
    return here.render(
        "overview.html",
        **about_profile,
        totals=totals,
        charts=_charts(view, totals["queued"]),
        seeds=list(overview.seed_rows(view, Filter(), Window(limit=SEEDS_SHOWN))),
        gaps=[each for each in reasons if each.outcome in _GAPS],
        sitemaps=figures.count_urls(ledger, number, Filter(kind=Kind.SITEMAP, outcome=Outcome.FAILED)),
        incomplete=troubles.incomplete(ledger, number),
        errors=troubles.error_statuses(ledger, number),
        certificates=troubles.bad_certificates(ledger, number),
        left_out=[each for each in reasons if each.outcome not in _GAPS],
        found=checks.counts(ledger, number),
        advice=list(advise(view, profile)) if profile and not here.activity else [],
    )


def _charts(view: View, queued: int) -> list[Chart]:
    used = usage.get(view.ledger, view.crawl.id, usage.CRAWL)
    now = {"seconds": used.seconds, "pages": used.pages, "bytes": used.bytes, "queued": queued}
    samples = [*figures.progress(view.ledger, view.crawl.id), now]
    return [
        chart("Pages", samples, "pages", "{:,}".format),
        chart("Bytes", samples, "bytes", format_size),
        chart("Queue", samples, "queued", "{:,}".format),
    ]
