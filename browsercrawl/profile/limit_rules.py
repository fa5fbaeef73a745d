"""A profile's limits one by one, under the names by which they refuse."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from typing import NamedTuple

from ..scope.limits import Limits
from .profile import Profile, Seed
from .quantities import format_duration, format_size


class Limit(NamedTuple):
    name: str  # such as `limits.per_host.pages`
    unit: str  # pages, objects, bytes or time
    amount: float | None  # None is unlimited
    per: str = ""  # `seed` or `host`, if each has the whole amount to itself

    def in_words(self, amount: float | None) -> str:
        if amount is None:
            return "unlimited"
        if self.unit == "time":
            return format_duration(amount)
        return format_size(int(amount)) if self.unit == "bytes" else str(int(amount))

    @property
    def rule(self) -> str:
        return f"{self.name}: {self.in_words(self.amount)}"


def shared_limits(profile: Profile) -> Iterator[Limit]:
    limits = profile.limits
    yield Limit("process.max_pages", "pages", profile.process.max_pages)
    yield Limit("limits.file_size", "bytes", limits.file_size)
    yield from _group("limits.", limits.crawl)
    yield from _group("limits.per_host.", limits.per_host, "host")
    for host, group in limits.hosts.items():
        yield from _group(f"limits.hosts.{host}.", group)


def own_limits(profile: Profile, seed: Seed) -> Iterator[Limit]:
    return _group("the seed's ", profile.limits_for(seed), "seed")


def stated_limits(profile: Profile) -> Iterator[tuple[str, str, float]]:
    """The rule, name and amount of each that is not unlimited."""
    unlike = {seed.limits: seed for seed in profile.seeds}.values()
    for limit in chain(shared_limits(profile), *(own_limits(profile, seed) for seed in unlike)):
        if limit.amount is not None:
            yield limit.rule, limit.name, limit.amount


def _group(prefix: str, limits: Limits, per: str = "") -> Iterator[Limit]:
    return (Limit(prefix + unit, unit, amount, per) for unit, amount in asdict(limits).items())
