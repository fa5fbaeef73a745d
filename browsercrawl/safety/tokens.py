"""Telling an anti-forgery token from other values. A site protects with one only what changes something."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from ..model.filetypes import names_asset

Field = tuple[str, str]  # a name and its value

SHORTEST_TOKEN = 6
SHORTEST_SECRET = 10
_URL = re.compile(r"(https?://[^/\s]+)(\S*)")
_URL_PART = re.compile(r"([^/?&;#=]*+=)?([^/?&;#]+)")
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_BASE64 = re.compile(r"[A-Za-z0-9+_-]{22,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = re.compile(r"[0-9a-f]+", re.I)
# A name can only add to the suspicion that a random value is under anyway.
_TOKEN_NAME = re.compile(r"csrf|xsrf|nonce|token|sectok|sesskey|form_?key", re.I)
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:uu|gu)?ids?\]?)$|[a-z]I[dD]s?$")
_SESSION_NAME = re.compile(r"sess", re.I)
CURSOR_NAME = re.compile(
    r"((next|end|start)[_-]?)?cursor|after|continuation([_-]?token)?|(next[_-]?)?page[_-]?token", re.I
)


def may_be_token(value: str) -> bool:
    """Whether part of it is neither words, nor a number, nor words with a number.

    It errs towards yes, where `is_random` errs towards no: a token that is missed does more harm than an id.
    """
    for run in _BASE64.findall(value):
        if run not in (run.lower(), run.upper()) and len(run) < 3 * len(_PIECE.findall(run)):
            return True
    for run in _RUN.findall(value):
        pieces = _PIECE.findall(run)
        if len(pieces) > 1 and _HEX.fullmatch(run):
            return True
        if len(pieces) > 2 and (len(run) < 3 * len(pieces) or any(piece.isdigit() for piece in pieces[1:-1])):
            return True
    return False


def is_secret(value: str) -> bool:
    """Whether a value of a cookie, of local storage or of a header could stand for a login."""
    is_one_piece = len(value) >= SHORTEST_SECRET and " " not in value and "://" not in value
    return is_one_piece and (may_be_token(value) or len(value) >= 2 * SHORTEST_SECRET)


def is_named_token(name: str, value: str) -> bool:
    return len(value) >= SHORTEST_TOKEN and bool(_TOKEN_NAME.search(name)) and not CURSOR_NAME.fullmatch(name)


def query_of(url: str) -> list[Field]:
    """Its parameters, also those of a route. One without a value counts as a value without a name."""
    if "?" not in url:
        return []
    address = urlsplit(url)
    query = f"{address.query}&{address.fragment.partition('?')[2]}".replace(";", "&")
    return [(name, value) if value else ("", name) for name, value in parse_qsl(query, keep_blank_values=True)]


@dataclass(frozen=True)
class Tokens:
    """What one signed-in page shows about its random values. Any that is not known to name content is a token."""

    values: frozenset[str] = frozenset()  # form tokens, and what is bound to the session
    parameters: frozenset[str] = frozenset()  # those that hold a token in some link
    identifiers: frozenset[str] = frozenset()

    @classmethod
    def of_page(
        cls, url: str, hidden_fields: Iterable[Field], links: Iterable[tuple[str, str]], session_values: Iterable[str]
    ) -> "Tokens":
        """`links` are URLs with their text."""
        links = list(links)
        own = {*_segments(url), *(value for _, value in query_of(url))}
        values = (
            _form_tokens(hidden_fields) | {unquote(value) for value in session_values if may_be_token(value)}
        ) - own
        tokens = cls(frozenset(values), identifiers=frozenset(own | _distinguishing(links)))
        fields = (field for target, _ in links if not names_asset(target) for field in query_of(target))
        parameters = {name for name, value in fields if name and tokens._is_token(name, value)}
        return cls(tokens.values | _closing_tokens(links, own), frozenset(parameters), tokens.identifiers)

    def is_known_in(self, url: str) -> bool:
        return not self.values.isdisjoint([*_segments(url), *(value for _, value in query_of(url))])

    def in_url(self, url: str) -> bool:
        # A random value in the address of a picture or a script is its version or its signature.
        return self.is_known_in(url) or (not names_asset(url) and self.in_fields(query_of(url)))

    def in_fields(self, fields: Iterable[Field]) -> bool:
        return any(self._is_token(name, value) for name, value in fields)

    def _is_token(self, name: str, value: str) -> bool:
        if value in self.values or is_named_token(name, value):
            return True
        if value in self.identifiers or _names_content(name):
            return False
        # By chance, one token in a hundred is all digits.
        return may_be_token(value) or (name in self.parameters and value.isalnum() and len(value) >= 8)


def _names_content(name: str) -> bool:
    return bool(CURSOR_NAME.fullmatch(name) or (_ID_NAME.search(name) and not _SESSION_NAME.search(name)))


def _segments(url: str) -> list[str]:
    return [unquote(segment) for segment in urlsplit(url).path.split("/") if segment]


def _form_tokens(hidden_fields: Iterable[Field]) -> set[str]:
    """A hidden field whose value differs from form to form names what each form is about."""
    by_name: defaultdict[str, set[str]] = defaultdict(set)
    for name, value in hidden_fields:
        by_name[name].add(value)
    return {
        value
        for name, values in by_name.items()
        for value in values
        if is_named_token(name, value) or (len(values) == 1 and may_be_token(value) and not _names_content(name))
    }


def _distinguishing(links: list[tuple[str, str]]) -> set[str]:
    """Values that are all that tells apart links with different words, and so are what the words stand for."""
    peers: defaultdict[tuple[str, str, frozenset[Field]], dict[str, str]] = defaultdict(dict)
    for url, text in links:
        fields = frozenset(query_of(url))
        for name, value in fields:
            if text and may_be_token(value):
                peers[url.partition("?")[0], name, fields - {(name, value)}].setdefault(value, text)
    return {value for texts in peers.values() if 1 < len(texts) == len(set(texts.values())) for value in texts}


def _closing_tokens(links: list[tuple[str, str]], own: set[str]) -> set[str]:
    """Random last segments that name nothing: they follow the number of a thing, or close the paths of several."""
    paths: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for url, _ in links:
        *before, last = _segments(url) or [""]
        if last.isalnum() and may_be_token(last) and last not in own:
            paths[last].add(tuple(before))
    return {
        last
        for last, heads in paths.items()
        if any(head and head[-1].isdigit() for head in heads) or len({head[-1:] for head in heads}) > 2
    }


def masked(text: str) -> str:
    """The text without anything in its URLs that may be a token."""

    def mask_part(part: re.Match[str]) -> str:
        name, value = part[1] or "", unquote(part[2])
        return f"{name}…" if is_named_token(name.removesuffix("="), value) or may_be_token(value) else part[0]

    return _URL.sub(lambda url: url[1] + _URL_PART.sub(mask_part, url[2]), text)
