"""A job: some domains as the seeds of one crawl, and what its ledger says about each."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from ..ledger import crawls, stages
from ..ledger.crawls import Crawl, State
from ..ledger.database import LEDGER_NAME, open_ledger
from ..ledger.registry.history import DomainEntry
from ..ledger.registry.jobs import Member
from ..ledger.takedowns import Order
from ..model.judgement import SeedOutcome
from ..profile.profile import Profile, Seed
from ..scope.limits import Limits
from .definitions import LIMITED
from .names import front_pages
from .registry import job_name, job_path
from .settings import Settings

WITNESSES = 4


@dataclass(frozen=True)
class Job:
    """Everything that another process or machine needs in order to run it."""

    snapshot: str
    number: int
    limits: Limits  # the snapshot's, for each domain
    members: tuple[Member, ...]
    settings: Settings
    witnesses: tuple[str, ...] = ()
    takedowns: tuple[Order, ...] = ()

    @property
    def path(self) -> PurePosixPath:
        return job_path(self.snapshot, self.number)

    @property
    def name(self) -> str:
        return job_name(self.snapshot, self.number)

    def profile(self, tabs: int, scratch: Path) -> Profile:
        """With `tabs` unless the settings have their own. Scripts are written into `scratch`."""
        profile, scripts = self.settings.profile, []
        for number, (name, text) in enumerate(self.settings.scripts):
            scripts.append(scratch / f"script-{number}" / name)
            scripts[-1].parent.mkdir()
            scripts[-1].write_text(text, encoding="utf-8")
        browser = replace(profile.browser, tabs=profile.browser.tabs or tabs, scripts=tuple(scripts))
        return replace(profile, name=self.name, path=None, browser=browser, seeds=tuple(map(self._seed, self.members)))

    def history(self, folder: Path, *, timed: bool = True) -> list[DomainEntry]:
        """An entry for each domain, by the collection in `folder`. Finding the times reads the whole ledger."""
        by_url = {front_pages(member.domain)[0]: member for member in self.members}
        entries = {member.domain: DomainEntry(member.domain) for member in self.members}
        if not has_begun(folder, self.name):
            return list(entries.values())
        with closing(open_ledger(folder)) as ledger, ledger.atomic():
            crawl = crawls.chosen(ledger, None)
            for seed in stages.standings(ledger, crawl.id):
                member, going = by_url[seed.url], seed.outcome == SeedOutcome.UNFINISHED
                first, last = stages.span_of(ledger, seed.seed_id, crawl.started_at) if timed else (None, None)
                if timed and not first and not going:  # nothing answered, so only the job's times are known
                    first, last = crawl.started_at, crawl.ended_at
                whose = self._whose_limit(member, seed) if seed.outcome in LIMITED else None
                counts = seed.pages, seed.objects, seed.bytes
                entries[member.domain] = DomainEntry(
                    member.domain, seed.outcome, whose, seed.detail, *counts, first, last
                )
        return list(entries.values())

    def has_ended(self, folder: Path) -> bool:
        crawl = _own_crawl(folder, self.name)
        return crawl is not None and crawl.state != State.UNFINISHED

    def _seed(self, member: Member) -> Seed:
        url, *fallbacks = front_pages(member.domain)
        limits = self.limits.lower(_limits_of(member))
        return Seed(url, fallbacks=tuple(fallbacks), limits=limits, whole_domain=True, rules=self.settings.rules)

    def _whose_limit(self, member: Member, seed: stages.Standing) -> str:
        """Of equal limits the domain's is named, because a later stage with a larger one would not get further."""
        unit = {SeedOutcome.BYTE_LIMIT: "bytes", SeedOutcome.OBJECT_LIMIT: "objects"}.get(SeedOutcome(seed.outcome))
        if not unit or seed.limit_meter != "seed":
            return "profile"
        owners = {
            "domain": _limits_of(member),
            "snapshot": self.limits,
            "profile": self.settings.profile.limits.per_seed,
        }
        amounts = {owner: amount for owner, limits in owners.items() if (amount := getattr(limits, unit)) is not None}
        return min(amounts, key=amounts.__getitem__, default="profile")


def has_begun(folder: Path, name: str) -> bool:
    return _own_crawl(folder, name) is not None


def _own_crawl(folder: Path, name: str) -> Crawl | None:
    """Until a later stage's crawl has been taken up, its ledger holds only what the earlier stage did."""
    if not (folder / LEDGER_NAME).exists():
        return None
    with closing(open_ledger(folder)) as ledger:
        crawl = crawls.latest(ledger)
    return crawl if crawl and crawl.name == name and crawl.limits else None


def witnesses_in(folder: Path) -> tuple[str, ...]:
    with closing(open_ledger(folder)) as ledger:
        return tuple(stages.answering(ledger, crawls.chosen(ledger, None).id, WITNESSES))


def _limits_of(member: Member) -> Limits:
    return Limits(objects=member.max_objects, bytes=member.max_bytes)
