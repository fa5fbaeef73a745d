"""The words of a text as search compares them: without case, accents or width, in any script."""

import unicodedata
from collections.abc import Iterator

import regex

BREAK = "."  # stands for punctuation in folded text

# Scripts that put no space between words, and Korean, which joins particles to them.
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\u3099\u309a\p{Hangul}\p{Bopomofo}\p{Yi}"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_UNSPACED_RUN = regex.compile(f"{UNSPACED}++(?: ++{UNSPACED}++)*+")
# Accents, and the vowel points that Hebrew and Arabic may leave out. Other scripts' marks spell the word.
_IGNORED = regex.compile(
    r"[\p{Cf}\p{Variation_Selector}\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0640]|[\p{Mn}&&[\u0591-\u06ff]]", regex.V1
)
_SYMBOL = regex.compile(r"[\p{Sc}\p{So}+#]")  # each is a word, so that C++ and C# differ
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "þ": "th", "ħ": "h", "ı": "i", "ł": "l", "ی": "ي", "ک": "ك"}
)


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _SYMBOL.match(character):
            folded = f" {character} "
        else:
            parts = _IGNORED.sub("", unicodedata.normalize("NFKD", character)).casefold().translate(_PLAIN_LETTERS)
            folded = "".join(map(_letter_or_gap, parts))
        self[code] = folded
        return folded


def _letter_or_gap(character: str) -> str:
    if unicodedata.category(character)[0] in "LNM":
        return character
    return " " if character.isspace() else BREAK


_FOLDING = _Folding()


def folded(text: str) -> str:
    """Each character folds by itself, so a place in the result can be traced back to the text."""
    return text.translate(_FOLDING)


def tokens(text: str) -> str:
    """What the index holds of a text, with spaces between. A run without spaces becomes its overlapping pairs."""
    plain = folded(text)
    if not plain.isascii():
        plain = _UNSPACED_RUN.sub(lambda run: f" {' '.join(_pairs(run[0]))} ", unicodedata.normalize("NFC", plain))
    return plain.replace(BREAK, " ")


def _pairs(run: str) -> Iterator[str]:
    """The last character stands alone, so that every character starts a token."""
    run = run.replace(" ", "")
    return (run[start : start + 2] for start in range(len(run)))


def terms_of(query: str) -> list[str]:
    """The query's words and quoted phrases, once each. Those with nothing but punctuation are left out."""
    found = regex.findall(r'["“„«]([^"“”«»]*)["”“»]|([^\s"“”„«»]+)', query)
    return list(dict.fromkeys(term for phrase, word in found if tokens(term := phrase or word).strip()))
