"""What a page shows, as hashes that can be looked up among all that its site has shown before."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

LABEL_SIZE = 80  # letters. A view's own wording, such as "Reply to Ann", stays below this


def hash_of(*parts: object) -> int:
    """A signed 64-bit number, as SQLite stores them."""
    text = " ".join(map(str, parts)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


class Phrase(NamedTuple):
    """The words of one piece of text, without its figures and dates. It is known if either hash is."""

    words: int
    own_words: int  # without those of the page's URL
    size: int  # in letters
    # It is short, and has a word of the URL's query, as "Ships sorted by size" does, or heads a group of a list's rows.
    describes_view: bool
    is_heading: bool  # a short one


class Figure(NamedTuple):
    """The numbers in one piece of text that are neither dates nor taken from the page's URL."""

    value: int  # with the words that say what they are
    caption: int  # those words alone
    in_table: bool
    describes_view: bool
    is_heading: bool


@dataclass(frozen=True, slots=True)
class Fingerprint:
    phrases: tuple[Phrase, ...] = ()
    figures: tuple[Figure, ...] = ()
    addresses: frozenset[int] = frozenset()  # of its pictures, frames and links to other sites
    title_words: frozenset[int] = frozenset()
    # Links' texts, a form's choices and teasers. They stand for something else, so they are no news,
    # and a page that repeats them says nothing new either.
    labels: dict[int, int] = field(default_factory=dict)  # with the letters of those that are links
    link_labels: dict[str, int | None] = field(default_factory=dict)  # by the URL on the same site that each leads to
    scripts: frozenset[int] = frozenset()  # their addresses
    links: int = 0  # which pages it lists, in order
    text: int = 0  # all that it says but for its figures, in order, with dates and what its URL says
    unordered_text: int = 0
    data: int = 0  # what is written into its scripts

    def contents(self) -> set[int]:
        """The hashes that are news if no page has shown them."""
        return {*(each.words for each in self.phrases), *(each.value for each in self.figures), *self.addresses}
