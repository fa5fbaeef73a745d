"""Finding the plainest rule that keeps a trap out of the next crawl, and loses nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from posixpath import commonprefix
from typing import Literal, NamedTuple

from ..ledger import graph, novelty, seeds, twins
from ..ledger.database import Ledger
from ..ledger.judgements import Role
from ..ledger.selection import Row
from ..model.judgement import Kind, Outcome, Verdict
from ..model.urls import path_of
from ..profile.profile import Profile
from ..scope.home import site_of
from ..scope.parameters import parameters_of
from ..scope.regexes import compile_regex
from ..scope.rules import Condition
from .overview import HELD
from .preview import LOST, differences
from .view import View

LEAST_SHARE = 0.9  # of a trap's URLs, for a rule to do the job
MOST_PREVIEWS = 4  # each reads all of the crawl's links
MOST_FOLDERS = 5


class Remedy(NamedTuple):
    kind: Literal["ignore_parameters", "contains", "regex"]
    text: str

    @property
    def rule(self) -> str:
        """As decisions name it."""
        return f"{self.kind}: {self.text}" if self.kind == "ignore_parameters" else f"block: {self.kind} {self.text}"

    def added_to(self, profile: Profile) -> Profile:
        rules = profile.rules
        if self.kind == "ignore_parameters":
            return replace(profile, rules=replace(rules, ignore_parameters=(*rules.ignore_parameters, self.text)))
        return replace(profile, rules=replace(rules, block=(*rules.block, Condition(self.kind, self.text))))


class _Links:
    """What became of the links that one seed wanted."""

    def __init__(self, ledger: Ledger, seed_id: int, trap_regexes: Sequence[str]) -> None:
        self._ledger = ledger
        self._seed_id = seed_id
        urls = graph.urls_of(ledger, seed_id)
        wanted = (row for row in graph.judged(ledger, seed_id) if row.verdict in (Verdict.FOLLOWED, Verdict.LEAF))
        self._rows = {urls[row.url_id]: row for row in wanted if row.role == Role.LINK}
        self._novelties = novelty.novelties(ledger, seed_id)
        self._start = graph.start_of(ledger, seed_id)
        self.members = {
            regex: [url for url in filter(compile_regex(regex).search, self._rows) if not self._was_new(url)]
            for regex in trap_regexes
        }
        self._trapped = {url for members in self.members.values() for url in members}

    def can_spare(self, urls: Sequence[str]) -> bool:
        """A trap's first page is new to the site. It may go too, if the others showed all of it again."""
        doubtful = [url for url in urls if not self._is_worthless(url)]
        if len(doubtful) != 1 or not self._was_new(doubtful[0]):
            return not doubtful
        url_id = self._rows[doubtful[0]].url_id
        return url_id != self._start and not novelty.has_sole_content(self._ledger, self._seed_id, url_id)

    def candidates(self, regex: str) -> Iterator[Remedy]:
        members = self.members[regex]
        example = members[-1]
        for name in dict.fromkeys(parameter.name for parameter in parameters_of(example)):
            if twins.evidence(self._ledger, self._seed_id, site_of(example), name).effect == "none":
                yield Remedy("ignore_parameters", name)
        pairs = [pair for pair in re.split("[&;]", example.partition("?")[2].partition("#")[0]) if "=" in pair]
        shared = commonprefix([path_of(url) + "?" * ("?" in url) for url in members])
        folders = list(accumulate(re.findall(r"[^/?]*[/?]", shared)))[1 : MOST_FOLDERS + 1]
        for text in *pairs, *folders, *(pair.partition("=")[0] + "=" for pair in pairs):
            does_the_job = sum(text in url for url in members) >= LEAST_SHARE * len(members)
            if does_the_job and self.can_spare([url for url in self._rows if text in url]):
                yield Remedy("contains", text)
        yield Remedy("regex", regex)

    def _was_new(self, url: str) -> bool:
        found = self._novelties.get(self._rows[url].url_id) if url in self._rows else None
        return found is not None and not found.is_barren

    def _is_worthless(self, url: str) -> bool:
        if not (row := self._rows.get(url)):
            return False  # an embed
        if row.url_id == self._start:
            return False
        if row.outcome in HELD:
            return row.kind == Kind.REDIRECT or (row.url_id in self._novelties and not self._was_new(url))
        return row.outcome in (Outcome.TRAP, Outcome.ROBOTS) or url in self._trapped


def remedies(view: View, profile: Profile, traps: Sequence[Row]) -> dict[str, Remedy]:
    """By the example of each trap that has one. `traps` are rows of the traps report."""
    seed_ids = {url: seed.id for (url, twin), seed in seeds.enrolled(view.ledger, view.crawl.id).items() if not twin}
    links: dict[str, _Links] = {}

    def links_of(seed: str) -> _Links:
        if seed not in links:
            regexes = [trap["block_regex"] for trap in traps if trap["seed"] == seed]
            links[seed] = _Links(view.ledger, seed_ids[seed], regexes)
        return links[seed]

    untried = {
        trap["example"]: links_of(trap["seed"]).candidates(trap["block_regex"])
        for trap in traps
        if links_of(trap["seed"]).members[trap["block_regex"]]
    }
    chosen = {example: next(candidates) for example, candidates in untried.items()}
    for _ in range(MOST_PREVIEWS):
        losses = _losses(view, profile, set(chosen.values()))
        harmful = {rule for (rule, seed), urls in losses.items() if not links_of(seed).can_spare(urls)}
        if not harmful:
            return chosen
        others = {example: next(untried[example], None) for example, each in chosen.items() if each.rule in harmful}
        chosen = {example: each for example, each in (chosen | others).items() if each}
    return {}


def _losses(view: View, profile: Profile, chosen: set[Remedy]) -> dict[tuple[str, str], list[str]]:
    """By rule and seed. Rules are previewed together, since two may cut both paths to a page."""
    for remedy in sorted(chosen):
        profile = remedy.added_to(profile)
    rules = {remedy.rule for remedy in chosen}
    losses: dict[tuple[str, str], list[str]] = {}
    for difference in differences(view, profile) if chosen else ():
        if difference.change == LOST and difference.decision.rule in rules:
            losses.setdefault((difference.decision.rule, difference.seed), []).append(difference.url)
    return losses
