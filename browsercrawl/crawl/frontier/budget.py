"""Limits as ceilings: room is taken before it is used, and given back if it is not. No I/O and no clock."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from ...ledger.usage import CRAWL, Breach, MeterKey, Usage
from ...model.judgement import SeedOutcome
from ...model.urls import host_and_parents
from ...profile.profile import Profile, Seed
from ...profile.quantities import format_duration, format_size
from ...scope.limits import Limits

Unit = Literal["pages", "objects", "bytes"]
OUTCOMES = {"pages": SeedOutcome.PAGE_LIMIT, "objects": SeedOutcome.OBJECT_LIMIT, "bytes": SeedOutcome.BYTE_LIMIT}


class Meter:
    """What the crawl, a seed or a host has taken of its limits."""

    __slots__ = ("_seconds", "_since", "closed", "key", "label", "limits", "taken", "undecided_pages")

    def __init__(self, key: MeterKey, label: str, limits: Limits, used: Usage) -> None:
        self.key = key
        self.label = label
        self.limits = limits
        self.taken: dict[Unit, int] = {"pages": used.pages, "objects": used.objects, "bytes": used.bytes}
        self.undecided_pages = 0  # taken for links that may yet turn out to be files or redirects
        self.closed: Breach | None = None  # once set, no new page starts here
        if used.closed_outcome and used.closed_rule:
            self.closed = Breach(key, SeedOutcome(used.closed_outcome), used.closed_rule)
        self._seconds = used.seconds
        self._since: float | None = None

    def room(self, unit: Unit) -> float:
        limit: int | None = getattr(self.limits, unit)
        return math.inf if limit is None else max(0, limit - self.taken[unit])

    def breach(self, unit: Unit) -> Breach:
        limit = getattr(self.limits, unit)
        rule = f"{self.label}{unit}: {format_size(limit) if unit == 'bytes' else limit}"
        return Breach(self.key, OUTCOMES[unit], rule, stops_only_new_pages=unit == "pages")

    def start_clock(self, now: float) -> None:
        if self._since is None:
            self._since = now

    def seconds(self, now: float) -> float:
        return self._seconds + (0 if self._since is None else now - self._since)

    def time_left(self, now: float) -> float:
        return math.inf if self.limits.time is None else self.limits.time - self.seconds(now)

    def out_of_time(self) -> Breach:
        return Breach(self.key, SeedOutcome.TIME_LIMIT, f"{self.label}time: {format_duration(self.limits.time or 0)}")

    def barrier(self, now: float, *, for_embed: bool = False) -> Breach | None:
        """Why nothing new may start here. Until time runs out, pages that have started get the embeds that fit."""
        if self.time_left(now) <= 0:
            return self.out_of_time()
        return None if for_embed else self.closed


def nearest_deadline(meters: Sequence[Meter], now: float) -> Meter:
    """The meter whose time runs out first. All their clocks are running from now on."""
    for meter in meters:
        meter.start_clock(now)
    return min(meters, key=lambda meter: meter.time_left(now))


def take(meters: Sequence[Meter], unit: Unit, amount: int) -> Meter | None:
    """Take `amount` from all the meters, or from none and return the one that has no room."""
    for meter in meters:
        if amount > meter.room(unit):
            return meter
    give_back(meters, unit, -amount)
    return None


def give_back(meters: Sequence[Meter], unit: Unit, amount: int) -> None:
    for meter in meters:
        meter.taken[unit] -= amount


class Budget:
    """Finds the meters that a URL is charged to. Only seeds and hosts that have a limit get one."""

    def __init__(self, profile: Profile, used: Callable[[MeterKey], Usage]) -> None:
        self._profile = profile
        self._used = used
        self._meters: dict[MeterKey, Meter] = {}
        self.crawl = Meter(CRAWL, "limits.", profile.limits.crawl, used(CRAWL))

    def of_seed(self, seed_id: int, seed: Seed) -> list[Meter]:
        return self._meter(("seed", str(seed_id)), "the seed's ", self._profile.limits_for(seed))

    def of_host(self, host: str) -> list[Meter]:
        limits = self._profile.limits
        meters = self._meter(("host", host), "limits.per_host.", limits.per_host)
        for name in host_and_parents(host) if limits.hosts else ():
            if name in limits.hosts:
                meters += self._meter(("hosts", name), f"limits.hosts.{name}.", limits.hosts[name])
        return meters

    def _meter(self, key: MeterKey, label: str, limits: Limits) -> list[Meter]:
        if limits == _UNLIMITED:
            return []
        if key not in self._meters:
            self._meters[key] = Meter(key, label, limits, self._used(key))
        return [self._meters[key]]


_UNLIMITED = Limits()
