"""Finding the plainest rule that keeps a trap out of the next crawl, and loses nothing else.

A rule can lose only what it matches, and what the crawl reached through that. Where none of it matters the rule is
safe, and the preview, which reads every link of the crawl, is not needed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from posixpath import commonprefix
from typing import Literal, NamedTuple

from ..ledger import parameters, seeds
from ..ledger.appraisals import Novelty
from ..ledger.judgements import Role
from ..ledger.queries import rule_losses
from ..ledger.queries.rule_losses import WantedUrl
from ..ledger.selection import Row
from ..model.judgement import HELD, Level, Verdict
from ..model.text import as_regex
from ..model.urls import path_of
from ..profile.profile import Profile
from ..scope.home import site_of
from ..scope.parameters import identity, parameters_of
from ..scope.rulebook import Rule, condition_rule
from ..scope.rules import Condition
from .open_crawl import OpenCrawl
from .preview import LOST, differences

LEAST_SHARE = 0.9  # of a trap's URLs, for a rule to do the job
SAMPLE_SIZE = 1000  # of the URLs that a trap had set aside
MOST_PREVIEWS = 4
MOST_FOLDERS = 5


class Remedy(NamedTuple):
    kind: Literal["ignore_parameters", "contains", "regex"]
    text: str

    def rule(self) -> Rule:
        assert self.kind != "ignore_parameters"
        return condition_rule("block", Condition(self.kind, self.text), Verdict.BLOCKED, Level.COLLECTION)

    def added_to(self, profile: Profile) -> Profile:
        rules = profile.rules
        if self.kind == "ignore_parameters":
            return replace(profile, rules=replace(rules, ignore_parameters=(*rules.ignore_parameters, self.text)))
        return replace(profile, rules=replace(rules, block=(*rules.block, Condition(self.kind, self.text))))


def remedies(opened: OpenCrawl, profile: Profile, traps: Sequence[Row]) -> dict[str, Remedy]:
    """By the example of each trap that has one. `traps` are rows of the traps report."""
    weigher = _Weigher(opened, traps)
    untried = {trap["example"]: weigher.candidates(trap["seed"], trap["block_regex"]) for trap in traps}
    chosen: dict[str, Remedy] = {}
    due = list(untried)
    for _ in range(MOST_PREVIEWS):
        offered = chosen | {example: next(untried[example], None) for example in due}
        chosen = {example: remedy for example, remedy in offered.items() if remedy}
        harmful = weigher.harmful(profile, set(chosen.values()))
        if not (due := [example for example, remedy in chosen.items() if remedy in harmful]):
            return chosen
    return {}


class _Weigher:
    def __init__(self, opened: OpenCrawl, traps: Sequence[Row]) -> None:
        self._opened = opened
        self._ledger = opened.ledger
        self._crawl = opened.crawl.id
        self._seed_ids = {url: seed.id for (url, _), seed in seeds.enrolled(opened.ledger, opened.crawl.id).items()}
        self._touched = cache(self._find_touched)
        self._members = {
            (trap["seed"], trap["block_regex"]): [
                wanted.url
                for wanted in self._touched(Remedy("regex", trap["block_regex"]))
                if wanted.seed == trap["seed"] and wanted.role == Role.LINK and not _was_new(wanted)
            ]
            for trap in traps
        }
        self._trapped = {(seed, url) for (seed, _), urls in self._members.items() for url in urls}

    def candidates(self, seed: str, regex: str) -> Iterator[Remedy]:
        """The plainest first. Whatever a block matches is lost for certain, so that must be worthless."""
        members = self._members[seed, regex] + rule_losses.set_aside(
            self._ledger, self._crawl, seed, regex, SAMPLE_SIZE
        )
        example = members[-1]
        for name in dict.fromkeys(parameter.name for parameter in parameters_of(example)):
            if parameters.comparisons(self._ledger, self._seed_ids[seed], site_of(example), name).effect == "none":
                yield Remedy("ignore_parameters", name)
        pairs = [pair for pair in re.split("[&;]", example.partition("?")[2].partition("#")[0]) if "=" in pair]
        shared = commonprefix([path_of(url) + "?" * ("?" in url) for url in members])
        folders = list(accumulate(re.findall(r"[^/?]*[/?]", shared)))[1 : MOST_FOLDERS + 1]
        # As a bare text, `count=` would also be found in `?discount=10`.
        blocks = [
            *(Remedy("regex", f"[?&]{as_regex(pair)}(&|$)") for pair in pairs),
            *(Remedy("contains", folder) for folder in folders),
            *(Remedy("regex", f"[?&]{as_regex(pair.partition('=')[0])}=") for pair in pairs),
        ]
        blocks = [each for each in blocks if sum(map(each.rule().matches, members)) >= LEAST_SHARE * len(members)]
        yield from (block for block in (*blocks, Remedy("regex", regex)) if self._can_spare(self._touched(block)))

    def harmful(self, profile: Profile, chosen: set[Remedy]) -> set[Remedy]:
        """They are previewed together, since two may cut both paths to a page."""
        at_stake = {
            remedy: list(rule_losses.with_descendants(self._ledger, self._touched(remedy))) for remedy in chosen
        }
        if not (doubtful := [remedy for remedy in chosen if not self._can_spare(at_stake[remedy])]):
            return set()
        for remedy in sorted(chosen):
            profile = remedy.added_to(profile)
        lost = {(each.seed, each.url) for each in differences(self._opened, profile) if each.change == LOST}
        return {
            remedy
            for remedy in doubtful
            if not self._can_spare(wanted for wanted in at_stake[remedy] if (wanted.seed, wanted.url) in lost)
        }

    def _find_touched(self, remedy: Remedy) -> list[WantedUrl]:
        """What a block matches. To ignore a parameter may drop any link that differs only in its parameters."""
        if remedy.kind == "ignore_parameters":
            links = [
                wanted for wanted in rule_losses.containing(self._ledger, self._crawl, "") if wanted.role == Role.LINK
            ]
            pages = {
                identity(link.url, ())
                for link in links
                if any(parameter.name == remedy.text for parameter in parameters_of(link.url))
            }
            return [link for link in links if identity(link.url, ()) in pages]
        rule = remedy.rule()
        found = rule_losses.containing(self._ledger, self._crawl, rule.matcher.needle)
        return [wanted for wanted in found if rule.matches(wanted.url)]

    def _can_spare(self, at_stake: Iterable[WantedUrl]) -> bool:
        return all(wanted.role == Role.LINK and wanted.depth and self._is_worthless(wanted) for wanted in at_stake)

    def _is_worthless(self, link: WantedUrl) -> bool:
        """A list's pages and look-alike records hold nothing new either, but pages with content link to them."""
        is_trapped = (link.seed, link.url) in self._trapped
        if link.outcome not in HELD or link.novelty is None:
            return is_trapped
        return not _was_new(link) and (is_trapped or bool(link.suspect) or link.novelty == Novelty.COPY)


def _was_new(wanted: WantedUrl) -> bool:
    """A trap's first page is new to the site. That does not count if another of its pages showed all of it again."""
    return wanted.novelty is not None and not Novelty(wanted.novelty).is_barren and not wanted.repeated
