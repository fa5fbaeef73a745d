"""What a profile comes to for each seed, once both levels and the defaults are put together."""

from collections.abc import Iterator
from math import isinf
from typing import Any

from ..model.judgement import Level, SeedType
from ..model.urls import host_of
from ..scope.limits import Limits
from .profile import Profile
from .quantities import format_duration, format_size

COLUMNS = (
    *("seed", "type", "tags", "home", "max_depth", "pages", "objects", "bytes", "time"),
    *("robots", "sitemaps", "linked_documents", "media", "traps", "signed_in", "blocked_by", "rules", "seed_rules"),
    *("platform_rules", "ignore_parameters", "every"),
)
_MOST_RULES_NAMED = 20


def describe_seeds(profile: Profile) -> Iterator[dict[str, Any]]:
    """A row a seed. Its limits are the lowest that bind it, in bytes and seconds; None is unlimited."""
    shared: list[str] | None = None
    for seed in profile.seeds:
        scope = profile.scope_for(seed)
        limits = profile.limits_for(seed).lower(profile.limits.crawl)
        if shared is None:
            shared = _abridged([rule.name for rule in scope.written_rules(Level.COLLECTION)])
        decision = scope.judge_seed(seed.url)
        platforms = scope.platform_rules
        follows = seed.type in (SeedType.STANDARD, SeedType.STANDARD_PLUS)
        yield {
            "seed": seed.url,
            "type": seed.type.value,
            "tags": list(seed.tags),
            "home": _abridged(scope.describe_home()) if follows else [],
            "max_depth": scope.max_depth,
            "pages": limits.pages,
            "objects": limits.objects,
            "bytes": limits.bytes,
            "time": limits.time,
            "robots": "ignored" if scope.ignores_robots(host_of(seed.url)) else "obeyed",
            "sitemaps": scope.sitemaps,
            "linked_documents": follows and scope.linked_documents,
            "media": scope.media,
            "traps": scope.traps,
            "signed_in": seed.auth is not None,
            "blocked_by": None if decision.admits else decision.rule,
            "rules": shared,
            "seed_rules": _abridged([rule.name for rule in scope.written_rules(Level.SEED)]),
            "platform_rules": {"except": list(platforms)} if isinstance(platforms, tuple) else platforms,
            "ignore_parameters": scope.ignored_parameters,
            "every": None if isinf(interval := profile.interval_for(seed)) else interval,
        }


def describe_limits(limits: Limits) -> str:
    stated = (
        (limits.pages, f"{limits.pages} pages"),
        (limits.objects, f"{limits.objects} objects"),
        (limits.bytes, format_size(limits.bytes)),
        (limits.time, format_duration(limits.time)),
    )
    return ", ".join(text for amount, text in stated if amount is not None) or "none"


def _abridged(names: list[str]) -> list[str]:
    left_out = len(names) - _MOST_RULES_NAMED
    return names if left_out <= 0 else [*names[:_MOST_RULES_NAMED], f"and {left_out:,} more"]
