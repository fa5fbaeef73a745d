"""What `run --due` has to do."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ..ledger import crawls
from ..ledger.crawls import State
from ..ledger.database import LEDGER_NAME, open_ledger
from ..profile.profile import Profile
from ..report.schedule import Schedule, note_call
from .run import Start


def due_starts(profile: Profile, output: Path | None = None) -> Iterator[Start]:
    """One for an interrupted crawl, then one for the seeds that are due. Run each crawl before asking for the next."""
    collection = output or profile.output
    note_call(collection)
    if _was_interrupted(collection):
        yield Start.AUTO
    schedule = Schedule.of(collection, profile)
    if any(schedule.plan(seed).is_due for seed in profile.seeds):
        yield Start.DUE


def _was_interrupted(collection: Path) -> bool:
    if not (collection / LEDGER_NAME).is_file():
        return False
    with closing(open_ledger(collection)) as ledger:
        last = crawls.latest(ledger)
    return last is not None and last.state == State.UNFINISHED and not last.test
