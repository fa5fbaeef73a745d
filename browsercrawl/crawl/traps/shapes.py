"""What a URL has in common with others of its kind, and what tells it from them."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from ...model.dates import DATE_WORDS, year_in
from ...model.filetypes import PAGE_EXTENSIONS
from ...model.urls import authority_of, extension_of, origin_of, path_of
from ...model.values import is_random
from ...scope.parameters import Parameter, parameters_of

FAR_IN_YEARS = 28  # after which weekdays and leap days fall alike
FAR_IN_NUMBERS = 50_000
_FARTHEST_YEAR = 9000  # for a number that may be a year, and must stay one
_TOKEN = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?:%[0-9A-Fa-f]{2}|[A-Za-z0-9])+|.")
_PIECE = re.compile(r"(?:%[0-9A-Fa-f]{2}|[A-Za-z])+|\d+|.")
_NUMBER = re.compile(r"%[0-9A-Fa-f]{2}|(?P<number>(?<==)-\d+|\d+)")
_DIGITS = re.compile(r"\d{1,18}")
_SCRIPT_EXTENSIONS = PAGE_EXTENSIONS - {"htm", "html", "shtm", "shtml", "xhtml"}


class Pattern(NamedTuple):
    """Many URLs, or parts of URLs, as people read them and as a rule finds them."""

    text: str
    regex: str

    @classmethod
    def literal(cls, text: str) -> "Pattern":
        return cls(text, re.escape(text).replace(r"\-", "-").replace(r"\&", "&"))

    @classmethod
    def joined(cls, *parts: "Pattern") -> "Pattern":
        return cls("".join(part.text for part in parts), "".join(part.regex for part in parts))


class Shape:
    def __init__(self, url: str) -> None:
        self.url = url
        self.path = path_of(url)
        self.address = url[url.index("/", 8) :]
        self.parameters = parameters_of(url)
        self.names = sorted(re.sub(r"\d+", "#", each.name) for each in self.parameters)
        self.is_dated = year_in(unquote(self.address)) is not None
        self.host = Pattern(authority_of(url), "^https?://" + Pattern.literal(authority_of(url)).regex)
        self.place = _place(self.path, has_query="?" in self.address, is_dated=self.is_dated)

    @property
    def pattern(self) -> Pattern:
        if self.is_dated and year_in(unquote(self.address.partition("?")[2])):  # a calendar's links vary in much else
            place = _open_ended(self.path, is_dated=True)
            return Pattern.joined(self.host, place, Pattern("?{date}", r"\?.*\d{4}"))
        return Pattern.joined(self.host, self.place, self.query_pattern(self.parameters))

    @property
    def extension(self) -> str:
        """Of a file, or a feed."""
        return "" if (extension := extension_of(self.url)) in PAGE_EXTENSIONS else extension

    @property
    def is_numbered(self) -> bool:
        """Whether it may be one of a series, as a list's pages and a calendar's months are."""
        values = [each.value for each in self.parameters]
        return self.is_dated or (any(map(is_number, values)) if values else "{n}" in self.place.text)

    @property
    def has_one_number(self) -> bool:
        return not self.is_dated and sum(bool(match["number"]) for match in _NUMBER.finditer(self.address)) == 1

    @property
    def has_variable_path(self) -> bool:
        return "{" in self.place.text

    @property
    def nests(self) -> bool:
        """A relative link that leads ever deeper repeats a folder's name."""
        names = [name for name in self.path.split("/") if name and not name.isdigit()]
        return len(set(names)) < len(names)

    def query_pattern(self, parameters: list[Parameter], with_values: bool = False) -> Pattern:
        """Each parameter is named whole. `with_values` keeps those that are plain words, as in `do=edit`."""
        written = {unquote_plus(part.partition("=")[0]): part for part in re.split("[?&;#]", self.address)[1:]}
        parts = {}
        for name, value in (each for each in parameters if each.name in written):
            spelling, equals, _ = written[name].partition("=")
            part = Pattern.joined(_open_ended(spelling, is_dated=False), Pattern.literal(equals))
            is_word = with_values and re.fullmatch(r"[A-Za-z_-]+", value)
            parts[part.text + (value if is_word else "*" * bool(equals))] = part.regex + (
                rf"{value}\b" if is_word else ""
            )
        if len(parts) == 1:
            ((text, regex),) = parts.items()
            return Pattern(f"?{text}", f"[?;](?:.*[?&;])?{regex}")
        in_any_order = "".join(f"(?=.*[?&;]{regex})" for regex in parts.values())
        return Pattern("?" + "&".join(sorted(parts)), f"{in_any_order}[?;]") if parts else Pattern("", r"(?:[?#]|$)")

    def is_step_from(self, other: "Shape") -> bool:
        """Whether it asks for the same as `other`, but for one number or the date."""
        changed = set(self.parameters) - set(other.parameters)
        if self.path != other.path or not changed or not set(self.names) >= set(other.names):
            return False
        if self.is_dated and (self.names == other.names or not other.is_dated):
            return all(is_number(each.value) or each.value.lower() in DATE_WORDS for each in changed)
        return len(changed) == 1 and not self.is_dated and is_number(changed.pop().value)

    def is_next_to(self, other: "Shape") -> bool:
        """Whether its path is that of `other` with one number more or less by one, as in `/ann-lee3.html`."""
        if self.parameters or _DIGITS.split(self.address) != _DIGITS.split(other.address):
            return False
        numbers = (map(int, _DIGITS.findall(shape.address)) for shape in (self, other))
        return sum(abs(own - theirs) for own, theirs in zip(*numbers, strict=True)) == 1

    def is_namesake_of(self, other: "Shape") -> bool:
        return other.path.rstrip("/") in (self.path, self.path.rpartition(".")[0])

    def repeats(self, other: "Shape") -> bool:
        """Whether it asks for what `other` does at another address, as the link that exports a list does."""
        if other.parameters:
            return 2 * len(set(other.parameters) & set(self.parameters)) > len(other.parameters)
        numbers = set(re.findall(r"\d+", other.path))
        return bool(numbers) and numbers <= set(re.findall(r"\d+", self.address))


shape_of = lru_cache(maxsize=2048)(Shape)


def far_beyond(url: str, previous: str) -> str | None:
    """A URL of the same series, so far on that only an endless one has it. `previous` links to `url`."""
    address = shape_of(url).address
    if year := year_in(address):
        away = FAR_IN_YEARS if int(year["year"]) > datetime.now(UTC).year else -FAR_IN_YEARS
        return origin_of(url) + _replaced(address, year.span("year"), int(year["year"]) + away)
    earlier = {match["number"] for match in _NUMBER.finditer(shape_of(previous).address)}
    numbers = [match for match in _NUMBER.finditer(address) if match["number"] and len(match["number"]) < 19]
    if not (changing := [match for match in numbers if match["number"] not in earlier] or numbers):
        return None
    number = abs(int(changing[-1]["number"]))
    far = _FARTHEST_YEAR if 1600 < number < 2400 else number + FAR_IN_NUMBERS
    return origin_of(url) + _replaced(address, changing[-1].span(), far)


def goes_on(probe: str, link: str) -> bool:
    """Whether a link on the page that `far_beyond` made up leads to yet another one that far out."""
    here, there = shape_of(probe), shape_of(link)
    if link == probe or here.pattern.text != there.pattern.text:
        return False
    if (year := year_in(here.address)) and (other := year_in(there.address)):
        return abs(int(year["year"]) - int(other["year"])) <= 1
    numbers = ([int(each) for each in re.findall(r"\d{1,19}", shape.address)] for shape in (here, there))
    return any(after > before >= _FARTHEST_YEAR for before, after in zip(*numbers, strict=False))


def _replaced(text: str, span: tuple[int, int], number: int) -> str:
    return f"{text[: span[0]]}{number}{text[span[1] :]}"


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(?:[-/.T: W]+\d+)*", value))


def _place(path: str, *, has_query: bool, is_dated: bool) -> Pattern:
    """A path with its numbers, dates and ids left open, and its last name too, unless that names a script or a list."""
    folder, _, name = path.removesuffix("/").rpartition("/")
    end = Pattern.literal("/" if path != "/" and path.endswith("/") else "")
    stem, dot, extension = name.rpartition(".")
    last = _open_ended(name, is_dated=is_dated)
    is_series = "{" in last.text and len(re.findall(r"[A-Za-z]+", re.sub(r"{\w+}", "", last.text))) <= 2
    is_named = has_query and (not folder or extension.lower() in _SCRIPT_EXTENSIONS)
    if name and not (is_series or is_named):
        ending = dot + extension if stem and extension.isalnum() and len(extension) <= 5 else ""
        last = Pattern.joined(Pattern("*", "[^/?#]+"), Pattern.literal(ending))
    return Pattern.joined(_open_ended(f"{folder}/", is_dated=is_dated), last, end)


def _open_ended(text: str, *, is_dated: bool) -> Pattern:
    parts = []
    for token in _TOKEN.findall(text):
        if is_random(token):
            parts.append(Pattern("{id}", r"[\w-]+"))
            continue
        for piece in _PIECE.findall(token):
            if piece.isdigit():
                parts.append(Pattern("{n}", r"\d+"))
            elif is_dated and unquote(piece).lower() in DATE_WORDS:
                parts.append(Pattern("{date}", r"[A-Za-z%\d]+"))
            else:
                parts.append(Pattern.literal(piece))
    return Pattern.joined(*parts)
