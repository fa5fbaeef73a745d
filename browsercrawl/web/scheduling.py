"""The schedule: how often the collection and each seed are crawled, what is due, and whether anything runs it."""

from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from starlette.responses import Response

from ..ledger.database import now
from ..model.errors import CannotContinue, UsageError
from ..profile.load import parse_profile
from ..profile.profile import Profile
from ..profile.quantities import format_duration
from ..profile.values import interval
from ..report.schedule import Plan, Schedule, cron_line, is_repeated, last_call
from . import saving
from .dashboard import ROWS_PER_PAGE, OpenCollection
from .rules import repeating
from .splicing import spliced

FREQUENCIES = ("hourly", "daily", "weekly", "monthly", "quarterly", "yearly", "never")
_CRON_PERIOD = timedelta(hours=1)


class Outlook(NamedTuple):
    first: Plan  # of the seed that is due first
    overdue: int
    last_call: str | None
    needs_cron: bool


def outlook(here: OpenCollection) -> Outlook | None:
    """None for a collection that is not repeated."""
    if not (profile := here.profile):
        return None
    question = "due", here.collection, here.last
    if not (soonest := here.ask.dashboard.surveys.answer(question, profile, partial(_soonest, here, profile))):
        return None
    first, overdue = soonest
    called = last_call(here.collection.for_new_crawls().folder)
    has_lapsed = not here.activity and first.is_overdue and _is_long_ago(max(called or "", first.due_at or ""))
    return Outlook(first, overdue, called, not called or has_lapsed)


def _soonest(here: OpenCollection, profile: Profile) -> tuple[Plan, int] | None:
    """The plan of the seed that is due first, and how many are overdue."""
    if not is_repeated(profile):
        return None
    plans = [plan for plan in map(_schedule(here, profile).plan, profile.seeds) if plan.due_at]
    first = min(plans, key=lambda plan: plan.due_at or "", default=None)
    return (first, sum(plan.is_overdue for plan in plans)) if first else None


def show(here: OpenCollection, **refused: Any) -> Response:
    if not (profile := here.profile) or not profile.path:
        return here.go("scope")
    schedule, window, text = _schedule(here, profile), here.ask.window(), here.ask.text("text")
    plans = ((seed, schedule.plan(seed)) for seed in profile.seeds if text.lower() in seed.url.lower())
    soonest_first = sorted(plans, key=lambda each: (each[1].due_at is None, each[1].due_at))
    return here.render(
        "schedule.html",
        **refused,
        profile=profile,
        outlook=outlook(here),
        cron_line=cron_line(profile.path, here.collection.for_new_crawls().folder),
        rows=list(islice(soonest_first, window.offset, window.offset + ROWS_PER_PAGE + 1)),
        window=window,
        text=text,
        frequencies=FREQUENCIES,
        name_of=_name_of,
    )


def submit(here: OpenCollection) -> Response:
    if not (path := here.collection.profile):
        raise UsageError("This collection's profile is gone.")
    try:
        text, version = saving.read(path)
        edited = spliced(
            text, path, repeating(parse_profile(text, path), here.ask.text("every"), here.ask.text("seed"))
        )
        parse_profile(edited, path)
        saving.save(path, edited, version)
    except (UsageError, CannotContinue, saving.EditedMeanwhile) as error:
        return show(here, http_status=400, refusal=str(error) or "The profile was being edited elsewhere. Try again.")
    return here.go("schedule", saved=1, text=here.ask.text("text"))


def _schedule(here: OpenCollection, profile: Profile) -> Schedule:
    target = here.collection.for_new_crawls()
    if target != here.collection:
        return Schedule.of(target.folder, profile)
    return Schedule(here.opened.ledger if here.last else None, profile, now())


def _is_long_ago(moment: str) -> bool:
    """So long that cron would have called since."""
    return datetime.fromisoformat(moment) + _CRON_PERIOD < datetime.fromisoformat(now())


def _name_of(seconds: float | None) -> str:
    """As a profile would have it."""
    if seconds is None:
        return ""
    return next((name for name in FREQUENCIES if interval(name) == seconds), None) or format_duration(seconds)
