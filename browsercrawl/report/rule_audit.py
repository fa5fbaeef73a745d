"""Rules that do not do what their author meant: those that match nothing, and those that another cancels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from ..model.judgement import Decision, Level
from ..model.urls import authority_of
from ..scope.matching import HostPattern, host_keys
from ..scope.rulebook import Rule

URLS_AT_ONCE = 2000


@dataclass(frozen=True)
class Cancellation:
    exclusion: Decision
    inclusion: Decision
    urls: int
    example: str


def unmatched(rules: Iterable[Rule], urls: Iterable[str]) -> list[Rule]:
    """The rules that fit none of the URLs."""
    left, remaining = list(rules), iter(urls)
    by_host = any(isinstance(rule.matcher, HostPattern) for rule in left)
    by_text = [rule for rule in left if not isinstance(rule.matcher, HostPattern)]
    authorities: set[str] = set()
    while (by_text or by_host) and (batch := list(islice(remaining, URLS_AT_ONCE))):
        if by_host:
            authorities.update(map(authority_of, batch))
        text = "\n".join(batch)
        by_text = [rule for rule in by_text if rule.matcher.needle not in text or not _fits_any(rule, batch)]
    keys = {key for authority in authorities for key in host_keys(authority)}
    idle = set(by_text)
    return [
        rule
        for rule in left
        if (rule.matcher.key not in keys if isinstance(rule.matcher, HostPattern) else rule in idle)
    ]


def _fits_any(rule: Rule, urls: Sequence[str]) -> bool:
    needle = rule.matcher.needle
    return any(rule.matches(url) for url in urls if needle in url)


class Cancellations:
    def __init__(self) -> None:
        self._counts: Counter[tuple[Decision, Decision]] = Counter()
        self._examples: dict[tuple[Decision, Decision], str] = {}

    def note(self, url: str, block: Decision, inclusions: Sequence[Rule], *, is_whole_host: bool) -> None:
        """`url` was blocked, whatever `inclusions` say, and with `is_whole_host` by `block_hosts`."""
        if block.level is Level.BUILT_IN:
            return
        for rule in inclusions:
            # Blocking a part of a host is the usual way to use `hosts`; blocking the host is not.
            relevant = rule.key != "hosts" or is_whole_host
            if relevant and rule.matcher.needle in url and rule.matches(url):
                self._counts[block, rule.decision] += 1
                self._examples.setdefault((block, rule.decision), url)

    def found(self) -> list[Cancellation]:
        return [Cancellation(*pair, urls, self._examples[pair]) for pair, urls in self._counts.most_common()]
