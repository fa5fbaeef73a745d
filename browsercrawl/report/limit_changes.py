"""Whether a profile has raised the limit that refused a URL."""

from collections import Counter
from collections.abc import Mapping

from ..model.judgement import Decision, Level, Verdict
from ..model.urls import host_of
from ..profile.limit_rules import Limit, own_limits, shared_limits
from ..profile.profile import Profile, Seed


class RaisedLimits:
    def __init__(self, profile: Profile, earlier: Mapping[str, tuple[str, float]]) -> None:
        """`earlier` gives the name and amount behind each rule that may have refused something."""
        self._profile = profile
        self._earlier = earlier
        self._shared = {limit.name: limit for limit in shared_limits(profile)}
        self._admitted: Counter[tuple[str, str]] = Counter()

    def admit(self, url: str, seed: Seed, refused_by: str) -> Decision | None:
        """A count lets through as many more as it was raised by. Sizes and times cannot be told in advance."""
        if refused_by not in self._earlier:
            return None
        name, then = self._earlier[refused_by]
        if not (present := self._present(name, seed)):
            return Decision(Verdict.FOLLOWED, f"no longer {refused_by}", Level.COLLECTION)
        share = name, {"seed": seed.url, "host": host_of(url)}.get(present.per, "")
        if present.rule == refused_by or (
            present.amount is not None and present.amount <= then + self._admitted[share]
        ):
            return None
        self._admitted[share] += present.unit in ("pages", "objects")
        level = Level.SEED if present.per == "seed" else Level.COLLECTION
        return Decision(Verdict.FOLLOWED, f"{present.rule} in place of {present.in_words(then)}", level)

    def _present(self, name: str, seed: Seed) -> Limit | None:
        """None for a host that has lost its entry in `limits.hosts`."""
        own = (limit for limit in own_limits(self._profile, seed) if limit.name == name)
        return self._shared.get(name) or next(own, None)
