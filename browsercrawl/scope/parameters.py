"""A URL's parameters: those of its query, and session ids that stand in its path."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote_plus

_IN_QUERY = re.compile(r"(?<=[?&;])([^=&;]+)(?:=([^&;]*))?")
_IN_PATH = re.compile(r";([^=;/]+)=([^;/]*)|/\((S)\(([\w-]+)\)\)(?=/)")  # as Java and ASP.NET write them


class Parameter(NamedTuple):
    name: str
    value: str
    start: int  # its place in the URL
    end: int


def parameters_of(url: str) -> list[Parameter]:
    address = url.partition("#")[0]
    path = address.partition("?")[0]
    found = [
        Parameter(match[1] or match[3], match[2] or match[4] or "", *match.span()) for match in _IN_PATH.finditer(path)
    ]
    found += [
        Parameter(unquote_plus(match[1]), unquote_plus(match[2] or ""), *match.span())
        for match in _IN_QUERY.finditer(address, len(path))
    ]
    return found


def identity(url: str, parameters: Iterable[Parameter]) -> str:
    """Equal for URLs that have the same path and route, and agree in the given ones of their parameters."""
    address, _, route = url.partition("#")
    path = _IN_PATH.sub("", address.partition("?")[0])
    # The order of one name's values may matter; that of the names does not.
    pairs = [each[:2] for each in sorted(parameters, key=lambda each: each.name)]
    return ascii([path, pairs, route])
