"""What an edited profile would gain and lose, judged on the links that a crawl has stored.

Losses are exact. Gains stop at the first new page, whose links nobody has seen. A raised limit gains what it
refused, and otherwise limits play no part.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..ledger import limit_rules, seeds
from ..ledger.database import Ledger
from ..ledger.judgements import Role
from ..ledger.queries import graph
from ..ledger.queries.graph import Judged
from ..model.judgement import HELD, Decision, Kind, Level, Outcome, Verdict
from ..model.urls import host_of
from ..profile.profile import Profile, Seed
from ..scope.judge import NO_MEDIA
from ..scope.rulebook import Rule
from .limit_changes import RaisedLimits
from .open_crawl import OpenCrawl
from .retrace import Retrace, paired, present_scope
from .rule_audit import Cancellation, Cancellations, unmatched

GAINED, LOST = "gained", "lost"
_REFUSED = (Verdict.BLOCKED.value, Verdict.OUT_OF_SCOPE.value)
_NEW_SEED = Decision(Verdict.FOLLOWED, "new seed", Level.SEED)
_REMOVED_SEED = Decision(Verdict.OUT_OF_SCOPE, "removed seed", Level.SEED)
_NO_ROBOTS = Decision(Verdict.FOLLOWED, "ignore_robots")
_NO_TRAPS = Decision(Verdict.FOLLOWED, "traps: false")
_EMBED = Decision(Verdict.FOLLOWED, "embed")
_NO_PATH = Decision(Verdict.OUT_OF_SCOPE, "no stored link leads there")


class Difference(NamedTuple):
    change: str  # GAINED or LOST
    url: str
    seed: str
    kind: str
    decision: Decision
    bytes: int | None  # None if it was never captured
    certain: bool = True  # not for the embed of a lost page, which a page that stays may load too


@dataclass(slots=True)
class Effect:
    """All that one rule gains, or loses."""

    change: str
    rule: str
    level: str
    example: str
    pages: int = 0
    files: int = 0
    embeds: int = 0
    uncaptured: int = 0  # how many of those have no capture, and so no size
    bytes: int = 0
    embed_bytes: int = 0  # at most this much more goes with the lost pages

    def add(self, difference: Difference) -> None:
        if not difference.certain:
            self.embed_bytes += difference.bytes or 0
            return
        self.bytes += difference.bytes or 0
        if difference.kind != Kind.REDIRECT:
            self.pages += difference.kind == Kind.PAGE
            self.files += difference.kind == Kind.FILE
            self.embeds += difference.kind in (Kind.EMBED, Kind.MEDIA)
            self.uncaptured += difference.bytes is None


@dataclass(frozen=True)
class Preview:
    effects: list[Effect]  # losses first, the largest first
    idle_rules: list[tuple[Rule, str | None]]  # they match no stored URL; each with its seed, if it is a seed's own
    cancellations: list[Cancellation]


def preview(opened: OpenCrawl, profile: Profile) -> Preview:
    audit = _RuleWatch(profile)
    effects: dict[tuple[str, str, str], Effect] = {}
    for difference in _differences(opened, profile, audit):
        key = difference.change, difference.decision.rule, difference.decision.level
        if key not in effects:
            effects[key] = Effect(*key, difference.url)
        effects[key].add(difference)
    ordered = sorted(effects.values(), key=lambda each: (each.change == GAINED, -each.pages, -each.bytes, each.rule))
    return Preview(ordered, audit.idle_rules(), audit.cancellations.found())


def differences(opened: OpenCrawl, profile: Profile) -> Iterator[Difference]:
    """Each URL that a seed would gain or lose."""
    return (each for each in _differences(opened, profile, None) if each.certain)


class _RuleWatch:
    """Watches the seeds' walks for rules that are idle or cancelled."""

    def __init__(self, profile: Profile) -> None:
        self.cancellations = Cancellations()
        self._shared = profile.scope_for(profile.seeds[0]).written_rules(Level.COLLECTION) if profile.seeds else []
        self._inclusions = [rule for rule in self._shared if not rule.excludes]
        self._host_blocks = _host_blocks(self._shared)
        self._own: list[tuple[Rule, str | None]] = []
        self._untried: list[str] = []

    def watch(self, walk: Retrace) -> None:
        own = walk.scope.written_rules(Level.SEED)
        self._own += [(rule, walk.scope.url) for rule in unmatched(own, walk.urls.values())]
        self._untried += walk.urls.values()
        if len(self._untried) > 50_000:  # many small seeds share one pass over the rules
            self._try_shared()
        if inclusions := [*self._inclusions, *(rule for rule in own if not rule.excludes)]:
            # What an expansion matches is out of scope only because of `max_depth` or the seed's type.
            expansions = [rule for rule in inclusions if rule.key == "expand"]
            own_host_blocks = _host_blocks(own)
            for url_id, step in walk.steps.items():
                if not step.decision.admits:
                    overruled = inclusions if step.decision.verdict is Verdict.BLOCKED else expansions
                    is_whole_host = step.decision in self._host_blocks or step.decision in own_host_blocks
                    self.cancellations.note(walk.urls[url_id], step.decision, overruled, is_whole_host=is_whole_host)

    def idle_rules(self) -> list[tuple[Rule, str | None]]:
        self._try_shared()
        return [*((rule, None) for rule in self._shared), *self._own]

    def _try_shared(self) -> None:
        self._shared, self._untried = unmatched(self._shared, self._untried), []


def _host_blocks(rules: list[Rule]) -> set[Decision]:
    return {rule.decision for rule in rules if rule.key == "block_hosts"}


def _differences(opened: OpenCrawl, profile: Profile, audit: _RuleWatch | None) -> Iterator[Difference]:
    ledger = opened.ledger
    enrolled = seeds.enrolled(ledger, opened.crawl.id)
    removed = {seed.id: url for (url, _), seed in enrolled.items() if seed.active}
    limits = RaisedLimits(profile, limit_rules.known(ledger))
    for seed, seed_id in paired(profile, enrolled):
        if seed_id is None:
            if profile.scope_for(seed).judge_seed(seed.url).admits:
                yield Difference(GAINED, seed.url, seed.url, Kind.PAGE, _NEW_SEED, None)
            continue
        removed.pop(seed_id, None)
        walk = Retrace(ledger, seed_id, present_scope(ledger, profile, seed, seed_id))
        yield from _SeedComparison(ledger, seed, seed_id, walk, limits).differences()
        if audit:
            audit.watch(walk)
    for seed_id, url in removed.items():
        urls = graph.urls_of(ledger, seed_id)
        for row in graph.judged(ledger, seed_id):
            if _was_wanted(row):
                yield Difference(LOST, urls[row.url_id], url, row.kind, _REMOVED_SEED, _size(row))


class _SeedComparison:
    def __init__(self, ledger: Ledger, seed: Seed, seed_id: int, walk: Retrace, limits: RaisedLimits) -> None:
        self._seed = seed
        self._limits = limits
        self._ledger = ledger
        self._seed_id = seed_id
        self._walk = walk
        self._parents: dict[int, int | None] = {}  # of links that are no longer met at all
        self._blamed: dict[int | None, Decision] = dict(walk.unread_sitemaps.items())

    def differences(self) -> Iterator[Difference]:
        walk, seed = self._walk, self._walk.scope.url
        orphans: list[Judged] = []
        for row in graph.judged(self._ledger, self._seed_id):
            url = walk.urls[row.url_id]
            if row.role == Role.LINK and row.url_id not in walk.steps:
                self._parents[row.url_id] = row.parent_id
            decision = self._decision_now(row, url)
            if decision and decision.admits:
                if reason := self._newly_allowed(row, url, decision):
                    yield Difference(GAINED, url, seed, row.kind, reason, graph.known_size(self._ledger, row.url_id))
            elif decision and _was_wanted(row):
                yield Difference(LOST, url, seed, row.kind, decision, _size(row))
            elif _was_wanted(row):
                orphans.append(row)
        if orphans:
            yield from self._lost_with_their_pages(orphans)

    def _decision_now(self, row: Judged, url: str) -> Decision | None:
        """None if no page that is still reached leads to it."""
        walk = self._walk
        if row.role == Role.LINK:
            return walk.steps[row.url_id].decision if row.url_id in walk.steps else None
        refusal = walk.scope.judge_embed(url, media=row.kind == Kind.MEDIA)
        return refusal or (_EMBED if walk.admits(row.parent_id) else None)

    def _lost_with_their_pages(self, orphans: list[Judged]) -> Iterator[Difference]:
        walk, seed = self._walk, self._walk.scope.url
        self._parents = dict(graph.sitemaps(self._ledger, self._seed_id)) | self._parents
        for row in orphans:
            if row.role == Role.EMBED and row.parent_id not in walk.steps and row.parent_id not in self._parents:
                continue  # another embed led to it
            blamed = self._blame(row.parent_id)
            yield Difference(LOST, walk.urls[row.url_id], seed, row.kind, blamed, _size(row), row.role == Role.LINK)

    def _newly_allowed(self, row: Judged, url: str, decision: Decision) -> Decision | None:
        scope = self._walk.scope
        if row.verdict in _REFUSED:
            rule, level = graph.rule_of(self._ledger, self._seed_id, row)
            if row.role == Role.EMBED and (level == Level.BUILT_IN or (rule == NO_MEDIA and not scope.media)):
                return None  # refused for what its request or answer was, which its URL does not tell
            lifted = row.verdict == Verdict.BLOCKED or (decision.level is Level.BUILT_IN and level != Level.BUILT_IN)
            return Decision(decision.verdict, f"no longer {rule}", Level(level)) if lifted else decision
        if row.outcome == Outcome.ROBOTS and scope.ignores_robots(host_of(url)):
            return _NO_ROBOTS
        if row.outcome in (Outcome.OVER_LIMIT, Outcome.TRUNCATED) and (
            limit := graph.limit_of(self._ledger, self._seed_id, row)
        ):
            return self._limits.admit(url, self._seed, limit)
        return _NO_TRAPS if row.outcome == Outcome.TRAP and not scope.traps else None

    def _blame(self, page: int | None) -> Decision:
        """The rule that cuts the path on which the crawl came to a page."""
        trail: set[int | None] = set()
        while page is not None and page not in self._blamed and page not in self._walk.steps and page not in trail:
            trail.add(page)
            page = self._parents.get(page)
        step = self._walk.steps.get(page or 0)
        blamed = self._blamed.get(page) or (step.decision if step else _NO_PATH)
        self._blamed.update(dict.fromkeys(trail, blamed))
        return blamed


def _was_wanted(row: Judged) -> bool:
    return row.outcome not in (*_REFUSED, Outcome.ROBOTS, Outcome.REFUSED)


def _size(row: Judged) -> int | None:
    return row.bytes if row.outcome in HELD else None
