"""When each seed is next due. `run --due`, `check` and the dashboard all ask here."""

import math
import shlex
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from ..ledger.database import LEDGER_NAME, Ledger, now, open_ledger
from ..ledger.queries import attempts
from ..ledger.queries.attempts import Attempt
from ..profile.profile import Profile, Seed

FIRST_RETRY_SECONDS = 3600
_CALL_NOTE = ".due-called"  # a file and not a row, so that an idle call leaves the ledger as it is
_LAST_DATE = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


class Plan(NamedTuple):
    """What is to come for one seed."""

    last: Attempt | None
    due_at: str | None  # None for never; for a seed that was never crawled, the present moment
    is_due: bool

    @property
    def is_overdue(self) -> bool:
        return self.is_due and self.last is not None


class Schedule:
    """As things stood at one moment."""

    def __init__(self, ledger: Ledger | None, profile: Profile, moment: str) -> None:
        self._profile = profile
        self._moment = moment
        self._latest = {attempt.seed: attempt for attempt in attempts.latest(ledger, moment)} if ledger else {}

    @classmethod
    def of(cls, collection: Path, profile: Profile) -> Self:
        """At present, for a collection that need not exist yet."""
        if not (collection / LEDGER_NAME).is_file():
            return cls(None, profile, now())
        with closing(open_ledger(collection)) as ledger:
            return cls(ledger, profile, now())

    def plan(self, seed: Seed) -> Plan:
        if not (last := self._latest.get(seed.url)):
            return Plan(None, self._moment, True)
        due = datetime.fromisoformat(last.started_at).timestamp() + wait_after(last, self._profile.interval_for(seed))
        if due > _LAST_DATE:
            return Plan(last, None, False)
        due_at = datetime.fromtimestamp(math.ceil(due), UTC).isoformat()
        return Plan(last, due_at, due_at <= self._moment)


def wait_after(last: Attempt, interval: float) -> float:
    """In seconds. After a failure it is an hour, which doubles with each further one, up to the usual interval."""
    return min(interval, FIRST_RETRY_SECONDS << (last.failures - 1)) if last.failures else interval


def is_repeated(profile: Profile) -> bool:
    return any(math.isfinite(profile.interval_for(seed)) for seed in profile.seeds)


def due_test(ledger: Ledger, profile: Profile, moment: str) -> Callable[[Seed], bool]:
    schedule = Schedule(ledger, profile, moment)
    return lambda seed: schedule.plan(seed).is_due


def note_call(collection: Path) -> None:
    with suppress(OSError):  # the crawl itself says what is wrong with the folder
        collection.mkdir(parents=True, exist_ok=True)
        (collection / _CALL_NOTE).touch()


def last_call(collection: Path) -> str | None:
    """When `run --due` last looked at the collection."""
    with suppress(OSError):
        return datetime.fromtimestamp((collection / _CALL_NOTE).stat().st_mtime, UTC).isoformat(timespec="seconds")
    return None


def cron_line(profile: Path, collection: Path) -> str:
    """Cron has neither this working directory nor this PATH, and it reads a bare % as the end of the command."""
    profile = profile.absolute()
    words = [sys.executable, "-m", "browsercrawl", "run", "--due", str(profile), "--output", str(collection.absolute())]
    command = f"{shlex.join(words)} >>{shlex.quote(str(profile.with_suffix('.log')))} 2>&1"
    return "17 * * * * " + command.replace("%", "\\%")
