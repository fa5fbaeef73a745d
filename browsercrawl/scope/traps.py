"""Which URLs are alike, and what the pages of each family say about the rest of it.

Shape condemns no URL. A family is moved back, or set aside, only for what its pages have yielded.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple
from urllib.parse import unquote

from ..model.urls import authority_of, path_of
from .datewords import DATE_WORDS
from .parameters import UUID, is_id, parameters_of

BARREN_LIMIT = 40  # with the pages that are open by then, a trap costs about 50
TRIAL = 3  # pages by which a family is judged where less is at stake, or its neighbours have reached the limit
PAGER_LIMIT = 400  # pages of a list whose rows its filters and sort orders have already shown

_URL_TOKEN = re.compile(rf"{UUID}|(?:%[0-9A-Fa-f]{{2}}|[A-Za-z0-9])+|.")
_URL_PIECE = re.compile(r"(?:%[0-9A-Fa-f]{2}|[A-Za-z])+|\d+|.")
_DATED = r"(?:19|20)\d\d(?:\D?\d\d?){0,2}|\d{10}|\d{13}"
_NUMBER_SHAPE, _ID_SHAPE, _DATE_SHAPE = r"\d+", r"[\w-]+", r"[A-Za-z%\d]+"


class Family(NamedTuple):
    key: str
    block_regex: str  # matches the URL and, as far as is safe, the rest of its family


class Yield(NamedTuple):
    """What a family's pages have held."""

    pages: int = 0
    wanted: int = 0  # those that had something of their own, and did not ask to be passed over
    barren: int = 0  # the latest ones in a row with nothing new


Yields = Mapping[str, Yield]
_UNTRIED = Yield()


class Rank(IntEnum):
    """A host's queue is worked through in this order."""

    URGENT = -1  # the link expires, or a second look is to tell whether its family is a trap
    USUAL = 0
    DOUBTFUL = 1  # the link is nofollow, or its page held nothing new
    POOR = 2  # its family has yielded little
    COMBINED = 3  # it combines filters or sort orders


class Kinship:
    """All the families of one URL."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._authority = authority_of(url)
        path, rest = path_of(url), url[url.index("/", 8) :]
        self._names = sorted(_shape(name)[0] for name in _query_names(rest))
        place, place_regex = _place(path)
        self.place = self._authority + place
        # From the one that explains a trap best. A URL with nothing variable has none.
        found = [*_by_token(url), *_by_nesting(path), *_by_shape(rest), *_by_depth(path)]
        if self._names and rest.startswith(f"{path}?"):
            found.append((f"{place}?{_joined(self._names)}", place_regex + _query_regex(rest)))
        self.families = [self._family(key, regex) for key, regex in dict(reversed(found)).items()][::-1]
        self._own = [self._authority + key for key, _ in _by_shape(rest)]
        # The views of one calendar are several families, but one section.
        top, top_regex = _shape(path.split("/")[1]) if path.count("/") > 1 else ("", "[^/?#]+")
        self._section = f"{self._authority}/{top} and below"
        self._strays = self._family(
            f"/{top} and below, each of another shape", f"/{top_regex}(?:/[^/?#]*){{{path.count('/') - 1}}}(?:[?#]|$)"
        )
        self._combinations = self._family(f"{place} with combined parameters", place_regex + r"\?.*[&;]")
        # A form that filters a table makes a family for each column and comparison.
        self._queries = self._family(f"{place} with any query", place_regex + r"\?")

    def keys(self) -> list[str]:
        """Every key that a question about this URL may need."""
        pools = self._pool, self._section, self._strays.key, self._combinations.key
        return [*(family.key for family in self.families), *pools, *self._keys_of_combined_names()]

    def keys_to_count(self, yields: Yields, *, suspect: bool, combined: bool, barren: bool) -> list[str]:
        """What a page counts towards. One with something new clears all of them."""
        keys = [family.key for family in self.families]
        if keys or not barren:
            keys.append(self._section)
        if not barren or (suspect and self._is_stray(yields)):
            keys.append(self._strays.key)
        if combined:
            keys += [self._combinations.key, *self._keys_of_combined_names()]
        return [*keys, self._pool]

    def is_paging(self, yields: Yields) -> bool:
        """Whether it may be one of a list's pages. However well known their rows are, the next one's may not be."""
        rest = self._url[self._url.index("/", 8) :]
        variable = [each.value for each in parameters_of(self._url)] or re.findall(r"\d+", rest)
        if len(variable) != 1 or len(self._names) > 1 or not self._own or re.fullmatch(_DATED, variable[0]):
            return False
        so_far = yields.get(self._own[0], _UNTRIED)
        return any(map(str.isdigit, variable[0])) and so_far.pages - so_far.wanted < PAGER_LIMIT

    def reshapes(self, other: "Kinship") -> bool:
        """Whether it asks the same page with other parameters, as a filter's link does."""
        return bool(self._names) and self._names != other._names and path_of(self._url) == path_of(other._url)

    def is_combined(self, queries_at: Callable[[str], Iterable[str]]) -> bool:
        """Whether it joins parameters that pages at its place have each had without the other."""
        if len(self._names) < 2:
            return False
        own = Counter(self._names)
        parts = [part for query in queries_at(self.place) if (part := Counter(query.split("&"))) < own]
        is_repeated = any(own[name] > count for part in parts for name, count in part.items())
        return is_repeated or any(not (one <= other or other <= one) for one, other in combinations(parts, 2))

    def rank(self, yields: Yields, *, combined: bool) -> Rank:
        if combined:
            return Rank.COMBINED
        keys = [*self._own, f"{self.place}?{_joined(self._names)}"]
        if not self._is_promising(yields):
            keys.append(self._pool)
        nearest = next((yields[key] for key in keys if yields.get(key, _UNTRIED).pages >= TRIAL), None)
        return Rank.POOR if nearest and nearest.wanted * TRIAL <= nearest.pages else Rank.USUAL

    def trap(self, yields: Yields, *, suspect: bool, combined: bool) -> Family | None:
        """The family under which the URL is set aside. It is `suspect` if only barren pages link to it."""

        def barren(key: str) -> int:
            return yields.get(key, _UNTRIED).barren

        if self._is_promising(yields):
            return None
        were_all_tried = all(map(barren, self._keys_of_combined_names()))
        if combined and were_all_tried and barren(self._combinations.key) >= BARREN_LIMIT:
            return self._combinations
        if not suspect:
            return None
        most = max((barren(family.key) for family in self.families), default=0)
        if most >= BARREN_LIMIT or (most >= TRIAL and barren(self._section) >= BARREN_LIMIT):
            return next(family for family in self.families if 2 * barren(family.key) > most)
        if self._names and barren(self._queries.key) >= BARREN_LIMIT:
            return self._queries
        return self._strays if barren(self._strays.key) >= BARREN_LIMIT and self._is_stray(yields) else None

    def acquitted(self) -> tuple[list[str], list[str]]:
        """The keys and the traps' regexes that are cleared when this page leads to something new."""
        cleared = [*self.families, self._strays]
        return [self._section, *(each.key for each in cleared)], [each.block_regex for each in cleared]

    def parameter_family(self, name: str) -> Family:
        written = next((each for each in _query_names(self._url) if unquote(each) == name), name)
        return self._family(f" with the parameter {name}", rf"/(?:.*[?&;(])?{_escape(written)}(?:[=&(]|$)")

    @property
    def _pool(self) -> str:
        return self._queries.key if self._names else self.place

    def _family(self, key: str, regex: str) -> Family:
        return Family(self._authority + key, f"^https?://{_escape(self._authority)}{regex}")

    def _is_promising(self, yields: Yields) -> bool:
        """Its nearest kin have just yielded something."""
        return any(yields[key].barren < min(TRIAL, yields[key].pages) for key in self._own if key in yields)

    def _is_stray(self, yields: Yields) -> bool:
        return not any(family.key in yields for family in self.families)

    def _keys_of_combined_names(self) -> list[str]:
        return [f"{self.place} with {name} combined" for name in dict.fromkeys(self._names)]


kinship_of = lru_cache(maxsize=1024)(Kinship)


def _place(path: str) -> tuple[str, str]:
    """Lists that lie side by side in a folder take the same parameters. Scripts do not."""
    folder, _, name = path.removesuffix("/").rpartition("/")
    if "." in name or not (folder or (name and path.endswith("/"))):
        return _shape(path)
    key, regex = _shape(folder)
    return f"{key}/*", f"{regex}/[^/?#]*/?"


def _query_names(url: str) -> list[str]:
    return [name for part in re.split(r"[&;#]", url.partition("?")[2]) if (name := part.partition("=")[0])]


def _joined(names: list[str]) -> str:
    """A name that is given three times is like one that is given twice."""
    return "&".join(name for name, count in Counter(names).items() for _ in range(min(count, 2)))


def _query_regex(rest: str) -> str:
    return r"\?.*" + ".*".join(_shape(name)[1] for name in dict.fromkeys(_query_names(rest)))


def _by_token(url: str) -> list[tuple[str, str]]:
    """A session id makes every page of a site new again, so its family spans all paths."""
    names = {each.name for each in parameters_of(url) if each.is_token and f"{each.name}=" in url}
    found = [(f"/*{name}=*", f"/.*[?&;]{_escape(name)}=") for name in sorted(names)[:3]]
    segments = path_of(url).split("/")[1:-1]
    for depth, segment in enumerate(segments[:3]):
        if any(len(token) >= 16 and is_id(token) for token in _URL_TOKEN.findall(segment)):
            key, regex = _shape("".join(f"/{each}" for each in segments[: depth + 1]))
            return [*found, (f"{key}/*", f"{regex}/")]
    return found


def _by_nesting(path: str) -> list[tuple[str, str]]:
    """A relative link that nests repeats a folder's name. Until it does, its URLs at least end alike."""
    segments = path.split("/")[1:]
    names = [segment for segment in segments if segment and not segment.isdigit()]
    found = []
    if len(set(names)) < len(names):
        found.append(("/*/{name}/*/{name}", r"(?:/[^/?#]*)*?/(?!\d+/)([^/?#]+)/(?:[^/?#]*/)*?\1(?:[/?#]|$)"))
    if len(segments) > 3:
        key, regex = _shape("/".join(segments[-2:]))
        if not segments[-2].isdigit():
            found.append((f"/*/*/{key}", f"(?:/[^/?#]*){{2,}}/{regex}(?:[?#]|$)"))
    return found


def _by_depth(path: str) -> list[tuple[str, str]]:
    """Many relative links that nest side by side fill a folder with ever deeper ones, all named with plain words."""
    folders = path.split("/")[1:-1]
    if len(folders) < 2 or not all(re.fullmatch(r"[A-Za-z_-]+", name) for name in folders[1:]):
        return []
    if not DATE_WORDS.isdisjoint(map(str.lower, folders[1:])):
        return []
    top = f"/{_escape(folders[0])}(?:/[A-Za-z_-]+)"
    deep = [(f"/{folders[0]}/*/*/", f"{top}{{2,}}/")] if len(folders) > 2 else []
    # At a site's root they fill many folders at once, so one family spans them all.
    return [*deep, ("/*/*/", f"{top}+/")] if path.endswith("/") else deep


def _by_shape(rest: str) -> list[tuple[str, str]]:
    """The path with its numbers, dates and ids left open, and the names in the query."""
    address, question, _ = rest.partition("?")
    key, regex = _shape(address)
    if not question:
        return [(key, f"{regex}$")] if key != address else []
    return [(f"{key}?{_joined(sorted(_shape(name)[0] for name in _query_names(rest)))}", regex + _query_regex(rest))]


def _shape(text: str) -> tuple[str, str]:
    """A readable key and a regex for all texts that differ from this one in numbers, dates and ids."""
    parts = []
    for token in _URL_TOKEN.findall(text):
        if is_id(token):
            parts.append(("{id}", _ID_SHAPE))
            continue
        for piece in _URL_PIECE.findall(token):
            if piece.isdigit():
                parts.append(("{n}", _NUMBER_SHAPE))
            elif unquote(piece).lower() in DATE_WORDS:
                parts.append(("{date}", _DATE_SHAPE))
            else:
                parts.append((piece, _escape(piece)))
    return "".join(key for key, _ in parts), "".join(regex for _, regex in parts)


def _escape(text: str) -> str:
    return re.escape(text).replace(r"\-", "-")
