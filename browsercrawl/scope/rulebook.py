"""One level's rules, compiled so that the first match is found quickly and can be named."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property, partial

from ..model.judgement import Decision, Level, Verdict
from ..model.urls import authority_of
from .matching import (
    ESCAPE_WITH_LETTER,
    AsTyped,
    Contains,
    EscapesInEitherCase,
    HostPattern,
    Matcher,
    PathGlob,
    Pattern,
    Regex,
    Surt,
    host_keys,
)
from .rules import Condition, Rules


@dataclass(frozen=True, slots=True)
class Rule:
    """One rule that a user wrote."""

    key: str  # the profile key that holds it
    decision: Decision  # what a link gets when this rule decides
    matcher: Matcher

    @property
    def name(self) -> str:
        return self.decision.rule

    @property
    def level(self) -> Level:
        return self.decision.level

    @property
    def excludes(self) -> bool:
        return not self.decision.admits

    def matches(self, url: str) -> bool:
        """Whether the URL fits, whichever rule would decide it."""
        return self.matcher.matches(url)


def text_rule(key: str, label: str, text: str, build: Callable[[str], Matcher], verdict: Verdict, level: Level) -> Rule:
    matcher = build(unicodedata.normalize("NFC", text))
    if ESCAPE_WITH_LETTER.search(text):
        matcher = EscapesInEitherCase(matcher)
    if not text.isascii() or " " in text:
        matcher = AsTyped(matcher)
    return Rule(key, Decision(verdict, f"{key}: {label}", level), matcher)


def condition_rule(key: str, condition: Condition, verdict: Verdict, level: Level) -> Rule:
    label = f"{condition.kind} {condition.text}"
    builders: dict[str, Callable[[str], Matcher]] = {
        "contains": Contains,
        "regex": partial(Regex, rule=f"{key}: {label}"),
        "surt": Surt,
    }
    return text_rule(key, label, condition.text, builders[condition.kind], verdict, level)


def pattern_rules(
    patterns_key: str, patterns: Iterable[str], regex_key: str, regex: str | None, verdict: Verdict, level: Level
) -> tuple["RuleList", "RuleList"]:
    """The positive and the negative rules. A regex replaces the patterns."""
    if regex is not None:
        build = partial(Regex, rule=f"{regex_key}: {regex}")
        return RuleList([text_rule(regex_key, regex, regex, build, verdict, level)]), RuleList([])
    positive, negative = [], []
    for text in patterns:
        if text.startswith("!"):
            negative.append(text_rule(patterns_key, text, text[1:], Pattern, Verdict.BLOCKED, level))
        else:
            positive.append(text_rule(patterns_key, text, text, Pattern, verdict, level))
    return RuleList(positive), RuleList(negative)


class RuleList(tuple[Rule, ...]):
    @cached_property
    def _by_needle(self) -> list[tuple[str, Rule]]:
        return [(rule.matcher.needle, rule) for rule in self]

    def first(self, url: str) -> Decision | None:
        for needle, rule in self._by_needle:
            if needle in url and rule.matcher.matches(url):
                return rule.decision
        return None


class HostTable:
    """Host rules, looked up by name, so that their number costs nothing."""

    def __init__(self, key: str, hosts: Iterable[str], verdict: Verdict, level: Level, *, subdomains: bool) -> None:
        self._rules: dict[str, Rule] = {}
        for text in hosts:
            matcher = HostPattern("*." + text.removeprefix("*.") if subdomains else text)
            self._rules.setdefault(matcher.key, Rule(key, Decision(verdict, f"{key}: {text}", level), matcher))

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def first(self, url: str) -> Decision | None:
        if self._rules:
            for key in host_keys(authority_of(url)):
                if key in self._rules:
                    return self._rules[key].decision
        return None


class RuleBook:
    def __init__(self, rules: Rules, level: Level) -> None:
        self.rules = rules
        self.level = level
        self.block_hosts = HostTable("block_hosts", rules.block_hosts, Verdict.BLOCKED, level, subdomains=True)
        self.block = RuleList(condition_rule("block", each, Verdict.BLOCKED, level) for each in rules.block)
        self.hosts = HostTable("hosts", rules.hosts, Verdict.FOLLOWED, level, subdomains=False)
        self.expand = RuleList(condition_rule("expand", each, Verdict.FOLLOWED, level) for each in rules.expand)
        self.include_paths = RuleList(self._globs("include_paths", rules.include_paths, Verdict.FOLLOWED))
        self.crawl_patterns, negative = pattern_rules(
            "crawl_patterns", rules.crawl_patterns, "crawl_regex", rules.crawl_regex, Verdict.FOLLOWED, level
        )
        self.exclusions = RuleList([*self._globs("exclude_paths", rules.exclude_paths, Verdict.BLOCKED), *negative])
        self.robots_hosts = frozenset(rules.ignore_robots if isinstance(rules.ignore_robots, tuple) else ())
        self.not_included = Decision(Verdict.OUT_OF_SCOPE, "include_paths: none matches", level)
        unmatched = "crawl_patterns: none matches" if rules.crawl_regex is None else "crawl_regex: no match"
        self.not_matched = Decision(Verdict.OUT_OF_SCOPE, unmatched, level)

    def __iter__(self) -> Iterator[Rule]:
        for group in (self.block_hosts, self.block, self.exclusions, self.expand, self.hosts, self.include_paths):
            yield from group
        yield from self.crawl_patterns

    @cached_property
    def digest(self) -> str:
        """Equal for books that judge alike, whatever the order of their lists."""
        stated = (getattr(self.rules, each.name) for each in fields(Rules) if each.name != "media_max_height")
        return digest_of([sorted(set(value)) if isinstance(value, tuple) else value for value in stated])

    def _globs(self, key: str, globs: Iterable[str], verdict: Verdict) -> Iterator[Rule]:
        return (text_rule(key, glob, glob, PathGlob, verdict, self.level) for glob in globs)


def digest_of(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=12).hexdigest()
