"""What `run --due` has to do."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ..ledger import crawls
from ..ledger.crawls import State
from ..ledger.database import LEDGER_NAME, now, open_ledger
from ..profile.profile import Profile
from .frontier.enrolment import due_test
from .run import Start


def due_starts(profile: Profile, output: Path | None = None) -> Iterator[Start]:
    """One for an interrupted crawl, then one for the seeds that are due. Run each crawl before asking for the next."""
    collection = output or profile.output
    if not (collection / LEDGER_NAME).is_file():
        yield Start.DUE
        return
    with closing(open_ledger(collection)) as ledger:
        last = crawls.latest(ledger)
    if last and last.state == State.UNFINISHED:
        yield Start.AUTO
    with closing(open_ledger(collection)) as ledger:
        is_due = due_test(ledger, profile, now())
    if any(map(is_due, profile.seeds)):
        yield Start.DUE
