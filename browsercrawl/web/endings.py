"""What to say once a button's command has ended. Where the page itself shows that it worked, nothing."""

from contextlib import suppress
from typing import NamedTuple

from ..ledger import checks, crawls, seeds
from ..ledger.checks import Result
from ..ledger.queries import dashboard
from ..model.judgement import Outcome, SeedOutcome
from ..profile.profile import Profile
from ..report.open_crawl import OpenCrawl
from ..report.wording import counted
from .commands import Command

_RAN_TO_ITS_END = (0, 3)  # exit codes


class Ending(NamedTuple):
    tone: str
    text: str


def ending_of(command: Command, opened: OpenCrawl | None, profile: Profile | None) -> Ending | None:
    if profile and _was_edited(profile, command.started):  # which may have mended it
        return None
    if (complaint := command.complaint()) is not None:
        return Ending("bad", complaint or "The last command failed. The collection's crawl.log may say why.")
    if not opened or command.process.poll() not in _RAN_TO_ITS_END:
        return None
    if command.doing == "patching" and command.crawl:
        return _after_patch(opened, command.crawl)
    if command.captured_before is not None and (last := crawls.latest(opened.ledger)):
        return _after_continuing(opened, last.id, command.captured_before)
    return None


def _was_edited(profile: Profile, since: float) -> bool:
    with suppress(OSError):
        return any(path.stat().st_mtime > since for path in (profile.path, profile.seeds_file) if path)
    return False


def _after_patch(opened: OpenCrawl, number: int) -> Ending | None:
    outcomes = seeds.outcome_counts(opened.ledger, number)
    amounts = {
        "failed seed": outcomes.get(SeedOutcome.FAILED, 0) + outcomes.get(SeedOutcome.ROBOTS, 0),
        "gap": checks.counts(opened.ledger, number).get(Result.GAP, 0),
    }
    left = " and ".join(counted(amount, noun) for noun, amount in amounts.items() if amount)
    return Ending("mixed", f"Tried again, but crawl {number} still has {left}.") if left else None


def _after_continuing(opened: OpenCrawl, number: int, captured_before: int) -> Ending | None:
    if crawls.total(opened.ledger, number, Outcome.CAPTURED) > captured_before:
        return None
    if limit := dashboard.limit_in_force(opened.ledger, number):
        return Ending("mixed", f"The crawl captured nothing more, because `{limit}` still holds. Raise it first.")
    return Ending("mixed", "The crawl captured nothing more. The tree shows what became of each URL, and why.")
