"""Comparing the words that the crawl saw with those that replay shows."""

from ..model.words import tokens


def words_in(text: str) -> set[str]:
    return set(tokens(text).split())


def steady_words_in(text: str) -> set[str]:
    """Without numbers, since clocks and counters move on."""
    return {word for word in words_in(text) if not any(map(str.isdigit, word))}


def share_shown(crawled: set[str], replayed: set[str]) -> float:
    return round(len(crawled & replayed) / len(crawled), 3) if crawled else 1.0


def first_lacking(text: str, replayed: set[str], longest: int = 60) -> str:
    """The line of `text` that replay lacks most of, cut short."""
    line = max(text.splitlines(), key=lambda line: len(words_in(line) - replayed), default="").strip()
    return line if len(line) <= longest else f"{line[:longest]}…"
