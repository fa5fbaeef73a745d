"""A URL's parameters: those of its query, and session ids that stand in its path."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote_plus

from ..model.values import is_random

_IN_QUERY = re.compile(r"(?<=[?&;])([^=&;]+)(?:=([^&;]*))?")
_IN_PATH = re.compile(r";([^=;/]+)=([^;/]*)|/\((S)\(([\w-]+)\)\)(?=/)")  # as Java and ASP.NET write them
_SESSION_NAME = re.compile(r"(?i).*sess(?:ion)?[-_]?(?:id|key|token)?|sid|oscsid|zenid|cfid|cftoken")
_EXPIRY = re.compile(r"(?i)[?&;~=](?:[\w-]*expir\w*=\d|(?:exp|e|validto|deadline)=\d{10}|se=\d{4}-\d\d)")
MOST_COMPARED = 12  # of one URL's parameters


class Parameter(NamedTuple):
    name: str
    value: str

    @property
    def has_session_name(self) -> bool:
        return bool(_SESSION_NAME.fullmatch(self.name))

    @property
    def is_token(self) -> bool:
        """It may be a session's id, or just as well a record's."""
        return self.has_session_name or (len(self.value) >= 16 and is_random(self.value))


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
    """The URL's identity without each of its parameters in turn."""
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
