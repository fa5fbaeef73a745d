"""What a request or a socket message says of itself: its fields, and whether they show that it only reads."""

import json
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from urllib.parse import parse_qsl

from ..model.http import Request, header
from ..model.urls import path_of
from ..scope.actions import OPERATION_FIELDS, READING_VERBS, asks_for_write
from ..scope.tokens import CURSOR_NAME, Field, query_of
from . import vocabulary
from .vocabulary import split

_VERB_FIELDS = OPERATION_FIELDS | {"operationname", "method", "type", "event"}
_FETCHING = READING_VERBS - {"history", "index", "page", "read", "view"}  # a POST to these tends to count a visit
_GRAPHQL = re.compile(r"\s*+(?:#[^\n]*+\n\s*+)*+(?:(?:query|fragment|mutation)\b[^{]*+)?\{\s*+[\w.#]")
_PART = re.compile(r'name="([^"\r\n]*+)"[^\r\n]*+\r\n(?:[^\r\n]++\r\n)*+\r\n(.*)\r\n', re.S)
_GRID_PAGE = re.compile(r"Page\$(\d+|Next|Prev|First|Last)")
_PAGER_NAME = re.compile(r"\b(pager\d*|paging|next|page\d*)\b")
_PAGE_SIZE = re.compile(r"limit|count|size|(page|per) ?(size|page)")


@dataclass(frozen=True)
class Outgoing:
    method: str  # SEND for a WebSocket message
    url: str
    body: str | None = ""  # None if it cannot be read

    @classmethod
    def of(cls, request: Request) -> Self:
        method = header(request.headers, "x-http-method-override").upper() or request.method
        try:
            return cls(request.method if method == "GET" else method, request.url, request.body.decode())
        except UnicodeDecodeError:
            return cls(request.method, request.url, None)

    @cached_property
    def fields(self) -> list[Field]:
        """Of its query and its body, without the empty ones."""
        return [(name, value) for name, value in (*query_of(self.url), *_fields_of(self.body or "")) if value]

    @cached_property
    def form(self) -> Hashable:
        """The address, the field names and the operation."""
        names = frozenset((name, value if name.lower() in _VERB_FIELDS else "") for name, value in self.fields)
        return self.method, self.url.partition("?")[0], names

    @cached_property
    def operation(self) -> str:
        """The words at the end of its path, and in the fields that name what to do."""
        verbs = [value for name, value in self.fields if name.lower() in _VERB_FIELDS or name == "__EVENTTARGET"]
        return split(" ".join([*path_of(self.url).split("/")[-3:], *verbs]).replace("$", " "))

    @property
    def field_names(self) -> str:
        return split(" ".join(name for name, _ in self.fields))

    @property
    def declares_write(self) -> bool:
        return asks_for_write(self.fields)

    @property
    def names_write(self) -> bool:
        return bool(vocabulary.WRITING.search(self.operation) or vocabulary.WRITTEN_FIELDS.search(self.field_names))

    @property
    def names_read(self) -> bool:
        """Whether its operation begins with such a verb, as `/orders/list` does and `/list/add` does not."""
        verbs = [value for name, value in self.fields if name.lower() in OPERATION_FIELDS]
        names = verbs or [segment for segment in path_of(self.url).split("/") if not segment.isdigit() and segment][-1:]
        return self._is_stored_query or (
            bool(names) and all(split(name).partition(" ")[0] in _FETCHING for name in names)
        )

    @property
    def _is_stored_query(self) -> bool:
        return any(name == "operationName" and value.endswith("Query") for name, value in self.fields)

    @property
    def is_known_to_read(self) -> bool:
        """By the rules of its protocol: a GraphQL query, or a Web Forms grid's command to turn its page."""
        fields = dict(self.fields)
        is_query = _GRAPHQL.match(fields.get("query", "")) or (self.method == "GET" and "persistedQuery" in self.url)
        return bool(is_query or _GRID_PAGE.fullmatch(fields.get("__EVENTARGUMENT", ""))) and not self.declares_write

    @property
    def is_query(self) -> bool:
        return self._is_stored_query or bool(vocabulary.READING.search(self.operation))

    @property
    def is_postback(self) -> bool:
        """It carries the whole of a Web Forms page, whatever it is for."""
        return any(name == "__EVENTTARGET" for name, _ in self.fields)

    @property
    def turns_a_page(self) -> bool:
        if self.is_postback:
            return bool(_PAGER_NAME.search(split(dict(self.fields)["__EVENTTARGET"].replace("$", " "))))
        return any(_turns_a_page(name, value) for name, value in self.fields)

    @property
    def only_turns_a_page(self) -> bool:
        others = [name for name, value in self.fields if not _turns_a_page(name, value)]
        return self.turns_a_page and all(_PAGE_SIZE.fullmatch(split(name)) for name in others)


def _turns_a_page(name: str, value: str) -> bool:
    """`page: 2` does. `page: "/news"` only says where something else happened."""
    return bool(CURSOR_NAME.fullmatch(name) or (value.isdigit() and vocabulary.PAGE_FIELDS.fullmatch(split(name))))


def _fields_of(body: str) -> list[Field]:
    if body.startswith("--"):
        parts = (_PART.search(part) for part in body.split(body.partition("\r\n")[0]))
        return [(part[1], part[2]) for part in parts if part]
    try:
        return list(_flatten("", json.loads(body.lstrip("0123456789"))))  # Socket.IO puts a number first
    except (ValueError, RecursionError):
        return [("query", body)] if _GRAPHQL.match(body) else parse_qsl(body)


def _flatten(name: str, value: Any) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flatten(key, part)
    elif isinstance(value, list):
        for part in value:
            yield from _flatten(name or "event", part)
    elif value is not None:
        yield name, str(value)
