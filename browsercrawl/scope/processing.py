"""Which captured pages have their content extracted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ..model.judgement import Decision, Level, Verdict
from .rulebook import RuleList, pattern_rules


@dataclass(frozen=True)
class ProcessRules:
    patterns: tuple[str, ...] = ()
    regex: str | None = None
    html_patterns: tuple[str, ...] = ()
    html_source: Literal["raw", "rendered"] = "raw"
    fields: Mapping[str, str] = field(default_factory=dict)
    max_pages: int | None = None

    @cached_property
    def url_rules(self) -> tuple[RuleList, RuleList]:
        """The positive and the negative rules."""
        return pattern_rules(
            "process.patterns", self.patterns, "process.regex", self.regex, Verdict.LEAF, Level.COLLECTION
        )

    def refusal_by_url(self, url: str) -> str | None:
        """The rule that keeps the URL from being processed, or None."""
        positive, negative = self.url_rules
        if refusal := negative.first(url):
            return refusal.rule
        if positive and not positive.first(url):
            return "process.patterns: none matches" if self.regex is None else "process.regex: no match"
        return None

    def refusal_by_html(self, html: str) -> str | None:
        if self.html_patterns and not any(pattern in html for pattern in self.html_patterns):
            return f"process.html_patterns: none is in the {self.html_source} HTML"
        return None

    def claim(self, url: str) -> Decision | None:
        """The leaf that a link earns because a pattern asks for it by name."""
        positive, negative = self.url_rules
        claim = positive.first(url)
        return claim if claim and not negative.first(url) else None


PROCESS_ALL = ProcessRules()


def split_field(field_rule: str) -> tuple[str, str | None]:
    """The CSS selector and the attribute of `img.main@src`. An @ inside the selector's brackets stays there."""
    selector, at, attribute = field_rule.rpartition("@")
    if not at or selector.endswith("\\") or any(mark in attribute for mark in "])\"'"):
        return field_rule.strip(), None
    return selector.strip(), attribute.strip()
