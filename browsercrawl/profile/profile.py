"""A validated profile: everything that a crawl is told."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..model.about import About
from ..model.judgement import Level, SeedType
from ..model.urls import domain_of, host_of
from ..scope.judge import SeedScope
from ..scope.limits import UNLIMITED, Limits
from ..scope.processing import PROCESS_ALL, ProcessRules
from ..scope.rulebook import RuleBook
from ..scope.rules import NO_RULES, Condition, Rules


@dataclass(frozen=True)
class Auth:
    state: Path | None = None
    cookies: Path | None = None
    user: str | None = None
    password_env: str | None = None
    allow: tuple[Condition, ...] = ()


@dataclass(frozen=True, slots=True)
class Seed:
    url: str
    type: SeedType = SeedType.STANDARD
    tags: tuple[str, ...] = ()
    fallbacks: tuple[str, ...] = ()  # tried in order if `url` does not answer
    limits: Limits = UNLIMITED
    auth: Auth | None = None
    whole_domain: bool = False
    rules: Rules | None = None
    headers_env: tuple[tuple[str, str], ...] = ()  # header names, each with the variable that holds its value
    every: float | None = None  # seconds between its crawls
    about: About = ()


@dataclass(frozen=True)
class ProfileLimits:
    crawl: Limits = UNLIMITED
    per_seed: Limits = UNLIMITED
    per_host: Limits = UNLIMITED
    hosts: Mapping[str, Limits] = field(default_factory=dict)
    file_size: int | None = None


@dataclass(frozen=True)
class Politeness:
    delay: float = 0.5
    pages_per_host: int = 2
    pages_per_address: int = 8
    robots_for_embeds: bool = False
    name: str = "browsercrawl"
    contact: str | None = None


@dataclass(frozen=True)
class ExploreExceptions:
    """Where exploring is switched off."""

    except_urls: tuple[Condition, ...] = ()
    except_selectors: tuple[str, ...] = ()


@dataclass(frozen=True)
class BrowserOptions:
    tabs: int | None = None  # None follows the machine
    processes: int | None = None  # likewise
    executable: str | None = None
    viewport: tuple[int, int] = (1280, 720)
    locale: str = "en-US"
    page_timeout: float = 90.0
    render: Literal["all", "processed"] = "all"
    explore: bool | ExploreExceptions = True
    screenshots: bool = False
    scripts: tuple[Path, ...] = ()
    sandbox: bool = True
    user_agent: str | None = None


@dataclass(frozen=True)
class NetworkOptions:
    proxy: str | None = field(default=None, repr=False)  # may hold a password
    resolve: Mapping[str, str] = field(default_factory=dict)
    allow_private: tuple[str, ...] = ()


@dataclass(frozen=True)
class Profile:
    name: str = "crawl"
    path: Path | None = None
    output: Path = Path("crawls/crawl")
    seeds: Sequence[Seed] = ()
    seeds_file: Path | None = None
    warnings: tuple[str, ...] = ()
    about: About = ()
    rules: Rules = NO_RULES  # the collection's
    every: float | None = None  # for the seeds that have none of their own
    notify_env: str | None = None  # the variable that holds Apprise URLs
    process: ProcessRules = PROCESS_ALL
    limits: ProfileLimits = ProfileLimits()
    politeness: Politeness = Politeness()
    browser: BrowserOptions = BrowserOptions()
    network: NetworkOptions = NetworkOptions()

    @cached_property
    def _rulebook(self) -> RuleBook:
        return RuleBook(self.rules, Level.COLLECTION)

    @cached_property
    def signed_in_domains(self) -> frozenset[str]:
        return frozenset(domain_of(host_of(seed.url)) for seed in self.seeds if seed.auth)

    def scope_for(self, seed: Seed) -> SeedScope:
        return SeedScope(
            seed.url,
            seed.type,
            collection=self._rulebook,
            rules=seed.rules,
            process=self.process,
            whole_domain=seed.whole_domain,
            signed_in=seed.auth is not None,
            allow=seed.auth.allow if seed.auth else (),
        )

    def interval_for(self, seed: Seed) -> float:
        """Seconds between the seed's crawls, infinite if it is not repeated."""
        return next(every for every in (seed.every, self.every, math.inf) if every is not None)

    def limits_for(self, seed: Seed) -> Limits:
        return self.limits.per_seed.lower(seed.limits)
