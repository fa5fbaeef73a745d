"""The passage of a text that shows why a search found it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

import regex

from ..model.text import printable
from ..model.words import BREAK, UNSPACED, folded

LENGTH = 200
_LEAD = 60  # characters before the first match
_STRETCH = 5000  # a long text is folded piece by piece, until a piece has all the terms
_MOST_MATCHES = 20  # of a term in a piece
_GAP = f"[ {BREAK}]"
_SPACED_LETTER = f"[^ {BREAK}{UNSPACED[1:]}"

Span = tuple[int, int]


class Snippet(NamedTuple):
    text: str
    highlights: tuple[Span, ...]


class _Match(NamedTuple):
    start: int
    end: int
    term: int


class Snippets:
    def __init__(self, terms: Sequence[str]) -> None:
        self._patterns = [_pattern(term) for term in terms]

    def of(self, *texts: str) -> Snippet:
        """From the first piece of the texts with the most terms."""
        best: tuple[str, list[_Match]] = "", []
        for piece in _pieces(texts):
            matches = self._matches(piece)
            if not best[0] or _variety(matches) > _variety(best[1]):
                best = piece, matches
            if _variety(matches) == len(self._patterns):
                break
        return _cut(*best)

    def _matches(self, text: str) -> list[_Match]:
        plain = folded(text)
        found = sorted(
            _Match(*match.span(), term)
            for term, pattern in enumerate(self._patterns)
            for match in islice(pattern.finditer(plain), _MOST_MATCHES)
        )
        if not found:
            return []
        ends = list(accumulate(len(folded(character)) for character in text))
        return [_Match(bisect_right(ends, start), bisect_right(ends, end - 1) + 1, term) for start, end, term in found]


def _pattern(term: str) -> regex.Pattern[str]:
    """Finds in folded text what the index finds."""
    words = regex.findall(f"{UNSPACED}|{_SPACED_LETTER}+", folded(term))
    pattern = f"{_GAP}*".join(map(regex.escape, words))
    if regex.match(_SPACED_LETTER, words[0]):
        pattern = f"(?<!{_SPACED_LETTER}){pattern}"
    if regex.match(_SPACED_LETTER, words[-1]):
        pattern = f"{pattern}(?!{_SPACED_LETTER})"
    return regex.compile(pattern)


def _pieces(texts: Sequence[str]) -> Iterator[str]:
    """They overlap, so that every passage is whole in one of them."""
    for text in texts:
        for start in range(0, len(text), _STRETCH):
            yield " ".join(printable(text[max(0, start - LENGTH) : start + _STRETCH]).split())


def _variety(matches: Sequence[_Match]) -> int:
    return len({each.term for each in matches})


def _cut(text: str, matches: list[_Match]) -> Snippet:
    def shown_with(first: _Match) -> list[_Match]:
        return [each for each in matches if first.start <= each.start and each.end <= first.end + LENGTH - _LEAD]

    first = max(matches, key=lambda each: _variety(shown_with(each)), default=_Match(0, _LEAD, 0))
    start, end = max(0, first.start - _LEAD), first.end + LENGTH - _LEAD
    if start:
        start = text.find(" ", start - 1, first.start) + 1 or start
    if (space := text.find(" ", end, end + 20)) >= 0:
        end = space
    before, after = "…" if start else "", "…" if end < len(text) else ""
    shift = len(before) - start
    highlights: list[Span] = []
    for each in shown_with(first):
        if not highlights or each.start + shift >= highlights[-1][1]:
            highlights.append((each.start + shift, each.end + shift))
    return Snippet(before + text[start:end] + after, tuple(highlights))
