"""Finding words in labels, class names and addresses, however they are joined."""

import re

_CAMEL_CASE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_SEPARATORS = re.compile(r"[\s_\-./:=&?,;()\[\]{}\"'!|]+")


def split(text: str) -> str:
    """`loadMore`, `load-more` and `LOAD_MORE` all become `load more`."""
    return _SEPARATORS.sub(" ", _CAMEL_CASE.sub(" ", text)).lower().strip()


def any_of(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """Whole words, where `_` joins a phrase and `*` allows any ending; and signs or words that need no spaces."""
    words = "|".join(word.replace("_", " ?").replace("*", r"\w*") for word in spaced.split())
    return re.compile("|".join([rf"\b(?:{words})\b", *map(re.escape, unspaced.split())]))
