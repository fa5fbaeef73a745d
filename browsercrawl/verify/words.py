"""Comparing the words that the crawl saw with those that replay shows."""

from ..model.words import tokens

GOOD_MATCH = 0.9
LEAST_MATCH = 0.75  # rotating teasers and the like stay above it
LEAST_DRAWN_MATCH = 0.5  # of the words that only a script shows, whose loss the rest of the page would hide
FEWEST_DRAWN = 20


class CrawledWords:
    """Those of one page. `source` is its text without scripts, if what they drew is to be judged by itself."""

    def __init__(self, text: str, source: str | None) -> None:
        self.all = set(steady_words_of(text))
        self._drawn = set() if source is None else self.all - words_in(source)

    def match(self, replayed: set[str]) -> float:
        return share_shown(self.all, replayed)

    def are_shown(self, replayed: set[str]) -> bool:
        return self.match(replayed) >= GOOD_MATCH and not self.are_lacking(replayed)

    def are_lacking(self, replayed: set[str]) -> bool:
        lacks_drawn = len(self._drawn) >= FEWEST_DRAWN and share_shown(self._drawn, replayed) < LEAST_DRAWN_MATCH
        return lacks_drawn or self.match(replayed) < LEAST_MATCH


def words_in(text: str) -> set[str]:
    return set(tokens(text).split())


def steady_words_of(text: str) -> list[str]:
    """Each once and in order. Without numbers, since clocks and counters move on."""
    return [word for word in dict.fromkeys(tokens(text).split()) if not any(map(str.isdigit, word))]


def share_shown(crawled: set[str], replayed: set[str]) -> float:
    return round(len(crawled & replayed) / len(crawled), 3) if crawled else 1.0


def first_lacking(text: str, replayed: set[str], longest: int = 60) -> str:
    """The line of `text` that replay lacks most of, cut short."""
    line = max(text.splitlines(), key=lambda line: len(words_in(line) - replayed), default="").strip()
    return line if len(line) <= longest else f"{line[:longest]}…"
