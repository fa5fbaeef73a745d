"""Whether a profile has raised the limit that refused a URL."""

import math
from collections import Counter

from ..model.judgement import Decision, Level, Verdict
from ..model.urls import host_of
from ..profile.profile import Profile, Seed
from ..profile.quantities import format_duration, format_size, parse_duration, parse_size
from ..scope.limits import UNLIMITED


class RaisedLimits:
    """The ledger names a limit by its key and value, as in `limits.per_host.pages: 40`."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._admitted: Counter[tuple[str, str]] = Counter()

    def admit(self, url: str, seed: Seed, refused_by: str) -> Decision | None:
        """A count lets through as many more as it was raised by. Sizes and times cannot be told in advance."""
        key, _, written = refused_by.rpartition(": ")
        present, whose = self._present(key, url, seed)
        is_size, is_time = key.endswith(("bytes", "size")), key.endswith("time")
        if is_size or is_time:
            shown = format_size(None if present is None else int(present)) if is_size else format_duration(present)
            then = (parse_size if is_size else parse_duration)(written) or 0
            if shown == written or (present is not None and present <= then):
                return None
        else:
            shown = "unlimited" if present is None else str(present)
            if int(written) + self._admitted[key, whose] >= (math.inf if present is None else present):
                return None
            self._admitted[key, whose] += 1
        level = Level.SEED if whose == seed.url else Level.COLLECTION
        return Decision(Verdict.FOLLOWED, f"{key}: {shown} in place of {written}", level)

    def _present(self, key: str, url: str, seed: Seed) -> tuple[float | None, str]:
        """The limit's value, and the seed or host that has it to itself."""
        profile, limits = self._profile, self._profile.limits
        if key == "process.max_pages":
            return profile.process.max_pages, ""
        if key == "limits.file_size":
            return limits.file_size, ""
        group, _, unit = key.rpartition(".")
        if not group:
            return getattr(profile.limits_for(seed), key.split()[-1]), seed.url
        if group == "limits.per_host":
            return getattr(limits.per_host, unit), host_of(url)
        named = limits.crawl if group == "limits" else limits.hosts.get(group.removeprefix("limits.hosts."), UNLIMITED)
        return getattr(named, unit), ""
