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


class _Place(NamedTuple):
    start: int
    end: int
    term: int


class Snippets:
    def __init__(self, terms: Sequence[str]) -> None:
        self._patterns = [_pattern(term) for term in terms]

    def of(self, *texts: str) -> Snippet:
        """From the first piece of the texts with the most terms."""
        best: tuple[str, list[_Place]] = "", []
        for piece in _pieces(texts):
            places = self._places(piece)
            if not best[0] or _variety(places) > _variety(best[1]):
                best = piece, places
            if _variety(places) == len(self._patterns):
                break
        return _cut(*best)

    def _places(self, text: str) -> list[_Place]:
        plain = folded(text)
        found = sorted(
            _Place(*match.span(), term)
            for term, pattern in enumerate(self._patterns)
            for match in islice(pattern.finditer(plain), _MOST_MATCHES)
        )
        if not found:
            return []
        ends = list(accumulate(len(folded(character)) for character in text))
        return [_Place(bisect_right(ends, start), bisect_right(ends, end - 1) + 1, term) for start, end, term in found]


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


def _variety(places: Sequence[_Place]) -> int:
    return len({place.term for place in places})


def _cut(text: str, places: list[_Place]) -> Snippet:
    def shown_with(first: _Place) -> list[_Place]:
        return [place for place in places if first.start <= place.start and place.end <= first.end + LENGTH - _LEAD]

    first = max(places, key=lambda place: _variety(shown_with(place)), default=_Place(0, _LEAD, 0))
    start, end = max(0, first.start - _LEAD), first.end + LENGTH - _LEAD
    if start:
        start = text.find(" ", start - 1, first.start) + 1 or start
    if (space := text.find(" ", end, end + 20)) >= 0:
        end = space
    before, after = "…" if start else "", "…" if end < len(text) else ""
    shift = len(before) - start
    highlights: list[Span] = []
    for place in shown_with(first):
        if not highlights or place.start + shift >= highlights[-1][1]:
            highlights.append((place.start + shift, place.end + shift))
    return Snippet(before + text[start:end] + after, tuple(highlights))
