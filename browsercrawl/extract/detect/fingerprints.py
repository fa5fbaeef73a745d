"""Taking a page's fingerprint: its text piece by piece, told apart into words, figures, and what its URL already says.

The pieces are the text between tags. They stay the same when a list puts them together in other rows and columns.
"""

import re
import time
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ...model.dates import DATE_WORDS, year_in
from ...model.fingerprint import LABEL_SIZE, Figure, Fingerprint, Phrase, hash_of
from ...model.third_parties import third_party_of
from ...model.urls import authority_of, path_of
from ...model.values import is_random, without_volatile
from ..found import Place
from .table_rows import TableRow, relate, row_of

MOST_PIECES = 5000  # the rest of a longer page is one piece
_DATE_REACH = 3  # tokens, as in "6th of May" and "6 de mayo de 2024"
_NUMERIC_DATE = r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d?/\d{4}|\d{4}-[01]?\d"
_DATE = re.compile(rf"(?:{_NUMERIC_DATE})(?!\d)|\d+ ?[年月日년월일]")
_WORD = re.compile(r"[^\W\d_]+")
_TOKEN = re.compile(rf"{_DATE.pattern}|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{{8,}}|\d+(?:[.,:]\d+)*|{_WORD.pattern}")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|er)\b")
_RANGE = re.compile(r"(\d+) ?(?:-|\u2013|[^\W\d]{1,4}) ?(\d+)")  # "41-60", "41 to 60"
_DIGIT = re.compile(r"\d")
_ABSOLUTE = ("/", "http:", "https:")


class _Role(Enum):
    TEXT = auto()
    LINK = auto()  # to the same site
    CHOICE = auto()
    UNSEEN = auto()


_ROLES = dict.fromkeys(("script", "style", "noscript", "template", "textarea", "iframe", "desc"), _Role.UNSEEN)
_ROLES |= dict.fromkeys(("select", "datalist", "label", "button", "legend"), _Role.CHOICE)


class _Setting(NamedTuple):
    """What the elements around a piece of text make of it."""

    role: _Role
    row: TableRow | None = None
    target: str = ""
    in_heading: bool = False
    is_date: bool = False  # its markup says so, as for "37 minutes ago"


def fingerprint_of(url: str, tree: LexborHTMLParser, place: Place) -> Fingerprint:
    return _Reader(url, place).read(tree)


class _Reader:
    def __init__(self, url: str, place: Place) -> None:
        self._url = url
        self._path = path_of(url)
        self._place = place
        address = unquote_plus(url[url.index("/", 8) :]).lower()
        self._echoes = _echoes(address)
        self._asked = set(_WORD.findall(address.partition("?")[2]))
        self._is_dated = year_in(address) is not None
        self._shows_grid = False
        self._phrases: dict[Phrase, None] = {}
        self._figures: dict[Figure, None] = {}
        self._addresses: set[int] = set()
        self._labels: dict[int, int] = {}
        self._link_labels: dict[str, int | None] = {}
        self._links: list[str] = []
        self._text: list[str] = []
        self._last_words = ""
        self._rows: list[TableRow] = []

    def read(self, tree: LexborHTMLParser) -> Fingerprint:
        pieces = list(self._pieces(tree.body)) if tree.body else []
        pieces[MOST_PIECES:] = [(" ".join(text for text, _ in pieces[MOST_PIECES:]), _Setting(_Role.TEXT))]
        for text, setting in pieces:
            if setting.row and setting.role is _Role.LINK and path_of(setting.target) != self._path:
                setting.row.links.setdefault(" ".join(_tokens(text)), setting.target)
        relate(self._rows)
        self._shows_grid = _counting_steps([text for text, _ in pieces]) >= (3 if self._is_dated else 20)
        for text, setting in pieces:
            self._take(text, setting)
        title = _tokens(node.text().lower()) if (node := tree.css_first("head > title")) else []
        self._take_addresses(tree)
        scripts = (node.attributes.get("src") or "" for node in tree.css("script[src]"))
        return Fingerprint(
            phrases=tuple(self._phrases),
            figures=tuple(self._figures),
            addresses=frozenset(self._addresses),
            title_words=frozenset(
                hash_of("title", each) for each in title if _is_word(each) and each not in self._asked
            ),
            labels=self._labels,
            link_labels=self._link_labels,
            scripts=frozenset(hash_of("script", each.partition("?")[0].rpartition("/")[2]) for each in scripts),
            links=hash_of("links", *self._links),
            text=hash_of("text", *title, *self._text),
            unordered_text=hash_of("unordered", *sorted(self._text)),
            data=hash_of("data", *self._data(tree)),
        )

    def _pieces(self, body: LexborNode) -> Iterator[tuple[str, _Setting]]:
        settings = {body.mem_id: _Setting(_Role.TEXT)}
        for node in body.traverse(include_text=True):
            if not (parent := node.parent) or not (around := settings.get(parent.mem_id)):
                continue
            if node.is_text_node:
                if text := (node.text_content or "").strip():
                    yield text.lower(), around
            elif node.is_element_node and (setting := self._setting(node, around)).role is not _Role.UNSEEN:
                settings[node.mem_id] = setting

    def _setting(self, element: LexborNode, around: _Setting) -> _Setting:
        tag = element.tag or ""
        if tag in _ROLES:
            return around._replace(role=_ROLES[tag])
        if tag in ("time", "abbr"):
            meaning = element.attributes.get("datetime") or element.attributes.get("title") or ""
            return around._replace(is_date=bool(_DATE.search(meaning)))
        if tag in ("h1", "h2", "h3", "caption"):
            return around._replace(in_heading=True)
        if tag == "tr":
            self._rows.append(row_of(element))
            return around._replace(row=self._rows[-1])
        if tag != "a" or not (target := self._place.resolve(element.attributes.get("href") or "#")):
            return around
        if authority_of(target) != authority_of(self._url):
            self._take_address(target)
            return around
        self._link_labels.setdefault(target, None)
        if path_of(target) != self._path:
            self._links.append(path_of(target))
        elif around.row:
            around.row.refines_page = True
        return _Setting(_Role.LINK, around.row, target)

    def _take(self, text: str, setting: _Setting) -> None:
        if not (tokens := _tokens(text)):
            return
        words = [token for token in tokens if _is_word(token)]
        figures = self._own_figures(text, tokens) if len(words) < len(tokens) else []
        row_ids = setting.row.ids if setting.row else ()
        is_age = setting.is_date and bool(words)
        figures = [each for each in figures if not (each in row_ids or (is_age and each.isdecimal()))]
        caption = " ".join(words)
        if setting.role is _Role.TEXT:
            left_out = set(figures)
            self._text.append(" ".join(token for token in tokens if token not in left_out))
            self._take_phrase(words, setting, is_teaser=text.rstrip("])").endswith(("...", "…")))
            self._take_figures(figures, caption, setting)
        else:
            self._labels.setdefault(label := hash_of(caption), 0)
            if setting.role is _Role.LINK:
                self._labels[label] = sum(map(len, words))
                self._text.append(" ".join(tokens))
                self._links.append(" ".join([caption, *figures]))
                if not self._echoes.issuperset(words):
                    self._link_labels[setting.target] = label
        if setting.row and setting.row.heading is None:
            setting.row.heading = " ".join([caption, *figures])
        self._last_words = caption or self._last_words

    def _take_phrase(self, words: list[str], setting: _Setting, *, is_teaser: bool) -> None:
        """A teaser is cut from a longer text, at a place that each list chooses for itself."""
        whole, own_words = hash_of(*words), [word for word in words if word not in self._echoes]
        if own_words and not is_teaser:
            own = whole if len(own_words) == len(words) else hash_of(*own_words)
            self._phrases[Phrase(whole, own, sum(map(len, words)), *self._standing(words, setting))] = None
        else:
            self._labels.setdefault(whole, 0)

    def _take_figures(self, figures: list[str], words: str, setting: _Setting) -> None:
        """A figure that stands alone is known by its row, or by the words before it."""
        if not figures:
            return
        caption, row = words or self._last_words, setting.row
        if row and len(words) < LABEL_SIZE:
            caption = f"{row.subject or row.heading or ''}|{words}"
        in_table = row is not None and not (row.refines_page or row.heads_group)
        hashes = hash_of("figure", caption, *figures), hash_of("caption", caption)
        self._figures[Figure(*hashes, in_table, *self._standing(words.split(), setting))] = None

    def _standing(self, words: list[str], setting: _Setting) -> tuple[bool, bool]:
        """Whether they describe a view, and whether they are a heading."""
        if sum(map(len, words)) >= LABEL_SIZE:
            return False, False
        heads_group = setting.row is not None and setting.row.heads_group
        return heads_group or not self._asked.isdisjoint(words), setting.in_heading

    def _own_figures(self, text: str, tokens: list[str]) -> list[str]:
        ends = {last for first, last in _RANGE.findall(text) if first in self._echoes}  # of the rows on a list's page
        marks = [token in DATE_WORDS or bool(_DATE.fullmatch(token)) for token in tokens]
        figures = []
        for index, token in enumerate(tokens):
            if token.isalpha() or marks[index] or token in self._echoes or token in ends:
                continue
            is_near_date = any(marks[max(index - _DATE_REACH, 0) : index + _DATE_REACH + 1])
            is_date = _fits_a_date(token) and (is_near_date or self._shows_grid or (self._is_dated and len(token) == 4))
            if not (is_date or _is_time_of_day_now(token) or is_random(token)) and without_volatile(token):
                figures.append(token)
        return figures

    def _take_addresses(self, tree: LexborHTMLParser) -> None:
        for node in tree.css("img[src],video[src],audio[src],source[src]"):
            written = node.attributes.get("src") or ""
            # Under a link that nests, a relative picture has a new address on every page. A query may be a time stamp.
            address = self._place.resolve(written) if written.startswith(_ABSOLUTE) else written
            if address and not address.startswith(("data:", "blob:")) and not self._is_advertisers(address):
                self._addresses.add(hash_of("picture", address.partition("?")[0]))
        for node in tree.css("iframe[src],frame[src],embed[src]"):
            if not self._is_advertisers(source := node.attributes.get("src") or ""):
                self._take_address(source)
                self._text.append(without_volatile(source))

    def _take_address(self, address: str) -> None:
        """Not one that passes this page on, as a button to share or translate it does."""
        if self._is_advertisers(address):
            return
        address = unquote(unquote(address))
        if authority_of(self._url) + self._path not in address and not address.startswith(("data:", "blob:")):
            tokens = _tokens(without_volatile(address).lower())
            own = (each for each in tokens if each not in self._echoes and not _DATE.fullmatch(each))
            self._addresses.add(hash_of("address", *own))

    def _is_advertisers(self, reference: str) -> bool:
        """Or a tracker's or a widget's. They differ at each visit."""
        url = self._place.resolve(reference)
        return bool(url and third_party_of(url, self._url))

    def _data(self, tree: LexborHTMLParser) -> Iterator[str]:
        """Of code only the numbers count, since it often names the page's own view and address."""
        for node in tree.css("script:not([src])"):
            pattern = r"\w+" if "json" in (node.attributes.get("type") or "") else r"\b\d+\b"
            tokens = re.findall(pattern, without_volatile(node.text()).lower())
            yield from (each for each in dict.fromkeys(tokens) if each not in self._echoes and not is_random(each))


def _tokens(text: str) -> list[str]:
    if not _DIGIT.search(text):
        return _WORD.findall(text)
    tokens = []
    for token in _TOKEN.findall(_ORDINAL.sub("", text)):
        is_word_with_number = token.isalnum() and token.isascii() and not is_random(token)  # such as `page1234`
        tokens += re.findall(r"\d+|\D+", token) if is_word_with_number else [token]
    return tokens


def _is_word(token: str) -> bool:
    return token.isalpha() and token not in DATE_WORDS


def _echoes(address: str) -> set[str]:
    """The URL's words and numbers, with the numbers next to those: a page names the one before and after it."""
    tokens = _tokens(address)
    numbers = [number for token in tokens if not is_random(token) for number in re.findall(r"\d+", token)]
    neighbours = (str(int(number) + step) for number in numbers if len(number) < 19 for step in (-1, 0, 1))
    return {*tokens, *numbers, *neighbours}


def _fits_a_date(token: str) -> bool:
    """A day, a week or a year."""
    return token.isdecimal() and (len(token) == 4 or (len(token) <= 2 and int(token) <= 53))


def _is_time_of_day_now(token: str) -> bool:
    """In any time zone."""
    if not (clock := re.fullmatch(r"\d\d?:(\d\d)(?::\d\d)?", token)):
        return False
    return (time.gmtime().tm_min - int(clock[1])) % 30 <= 1


def _counting_steps(texts: list[str]) -> int:
    """How far lone numbers count up, as the days and weeks of a calendar's grid do."""
    numbers = [int(text) for text in texts if len(text) <= 2 and text.isdecimal()]
    return len({later for earlier, later in pairwise(numbers) if later == earlier + 1})
