"""A URL's parameters: those of its query, and session ids that stand in its path."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote_plus

_IN_QUERY = re.compile(r"(?<=[?&;])([^=&;]+)(?:=([^&;]*))?")
_IN_PATH = re.compile(r";([^=;/]+)=([^;/]*)|/\((S)\(([\w-]+)\)\)(?=/)")  # as Java and ASP.NET write them
_SESSION_NAME = re.compile(r"(?i).*sess(?:ion)?[-_]?(?:id|key|token)?|sid|oscsid|zenid|cfid|cftoken")
_EXPIRY = re.compile(r"(?i)[?&;~=](?:[\w-]*expir\w*=\d|(?:exp|e|validto|deadline)=\d{10}|se=\d{4}-\d\d)")
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
MOST_COMPARED = 12  # of one URL's parameters
COPY_LIMIT = 30
LEAST_SPREAD = 3


class Parameter(NamedTuple):
    name: str
    value: str

    @property
    def has_session_name(self) -> bool:
        return bool(_SESSION_NAME.fullmatch(self.name))

    @property
    def is_token(self) -> bool:
        """It may be a session's id, or just as well a record's."""
        return self.has_session_name or (len(self.value) >= 16 and is_id(self.value))


@dataclass(slots=True)
class Evidence:
    """How a site's pages compared with a twin that differs in one parameter alone."""

    same: int = 0
    rearranged: int = 0  # nothing new to the site, but not the same page
    refigured: int = 0  # new figures, which may yet turn out to be a clock's
    changed: int = 0
    copies: int = 0  # the latest ones in a row that were views of their twin
    spread: int = 0  # how often a copy was of another page than the one before it
    last_key: int = 0

    @property
    def effect(self) -> str:
        if self.copies < COPY_LIMIT and (self.changed or self.refigured):
            return "content"
        if not self.same + self.rearranged:
            return "unknown"
        return "none" if self.same > self.rearranged * COPY_LIMIT else "view"

    def makes_copies(self, parameter: Parameter) -> bool:
        """One change is allowed for, because the first print version or reply form has words of its own."""
        is_session = parameter.has_session_name and is_id(parameter.value)
        return (
            self.copies >= COPY_LIMIT
            and (self.spread >= LEAST_SPREAD or is_session)  # many ids may all give one "not found"
            and (self.changed + self.refigured <= 1 or parameter.is_token)
        )


def parameters_of(url: str) -> list[Parameter]:
    address = url.partition("#")[0]
    path = address.partition("?")[0]
    found = [Parameter(match[1] or match[3], match[2] or match[4] or "") for match in _IN_PATH.finditer(path)]
    found += [
        Parameter(unquote_plus(match[1]), unquote_plus(match[2] or ""))
        for match in _IN_QUERY.finditer(address, len(path))
    ]
    return found


def identity(url: str, parameters: Iterable[Parameter]) -> str:
    """Equal for URLs that have the same path and route, and agree in the given ones of their parameters."""
    address, _, route = url.partition("#")
    path = _IN_PATH.sub("", address.partition("?")[0])
    # The order of one name's values may matter; that of the names does not.
    pairs = [tuple(each) for each in sorted(parameters, key=lambda each: each.name)]
    return ascii([path, pairs, route])


def without_each(url: str) -> dict[Parameter, str]:
    """The URL's identity without each of its parameters in turn. URLs that share one of these are twins."""
    parameters = parameters_of(url)

    def stays(other: Parameter, gone: Parameter) -> bool:
        # Some sessions are named by two parameters, which change together.
        return other.name != gone.name and not (other.has_session_name and gone.has_session_name)

    return {
        gone: identity(url, (other for other in parameters if stays(other, gone)))
        for gone in list({each.name: each for each in parameters}.values())[:MOST_COMPARED]
    }


def states_expiry(url: str) -> bool:
    """As the signed URLs of object stores and content networks do."""
    return "?" in url and bool(_EXPIRY.search(url))


def is_id(token: str) -> bool:
    """Long, and a jumble of letters and digits; unlike `page1234`, which is a word and a number."""
    if len(token) < 8 or token.isalpha() or token.isdigit() or not token.isascii() or "%" in token:
        return False
    return bool(re.fullmatch(r"[0-9a-fA-F-]+", token)) or len(re.findall(r"\d+|\D+", token)) > 3 or len(token) >= 20
