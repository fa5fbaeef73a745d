"""What a request or a socket message says of itself: its fields, and whether they show that it only reads."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl

from ..model.http import Headers, Request, header
from ..model.phrases import any_of, split
from ..model.urls import path_of
from .commands import READING_VERBS
from .tokens import CURSOR_NAME, Field, query_of
from .url_parts import OPERATION_FIELDS, bare

_WRITING = any_of(
    """add create insert update edit delete remove destroy save submit send publish upload set put toggle mark
    cancel vote upvote downvote like unlike dislike react rate follow unfollow favou?rite bookmark subscribe
    unsubscribe cart basket wishlist order orders confirm checkout buy purchase pay donate rsvp book reserve
    register signup login logout mutation"""
)
_WRITTEN_FIELDS = any_of("quantity qty password email vote like rating answer choice add_to_cart")
_PAGE_FIELDS = any_of(
    """p pg page paged page_n(o|r|um|umber) page_index (current|next)_page offset skip start start_(index|row)
    from before (last|max|since)_id seite pagina página strona sida sivu"""
)
_SEARCHING = any_of("load_more load_page next_page search get_page")
_CONSENTING = any_of("consent* cookie* gdpr ccpa cmp tcf privacy accept* agree* age adult gate terms")
_PLAYBACK = re.compile(r"(video|audio)? ?(player|playback|playback info)")
_HEARTBEAT = re.compile(r'\d{1,2}(probe)?|"?p[io]ng"?|\{\s*"\w+"\s*:\s*"(p[io]ng|heartbeat)"\s*\}', re.I)
_GRAPHQL_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"|#[^\n\r]*+')
_MUTATION = re.compile(r"(?:^|\})[\s,\ufeff]*+mutation\b[\s,\w]*+[({@]")
_VERB_FIELDS = OPERATION_FIELDS | {"operationname", "method", "type", "event"}
_FETCHING = READING_VERBS - {"history", "index", "page", "read", "view"}  # a POST to these tends to count a visit
_GRAPHQL = re.compile(r"\s*+(?:#[^\n]*+\n\s*+)*+(?:(?:query|fragment|mutation)\b[^{]*+)?\{\s*+[\w.#]")
_PART = re.compile(r'name="([^"\r\n]*+)"[^\r\n]*+\r\n(?:[^\r\n]++\r\n)*+\r\n(.*)\r\n', re.S)
_GRID_PAGE = re.compile(r"Page\$(\d+|Next|Prev|First|Last)")
_PAGER_NAME = re.compile(r"\b(pager\d*|paging|next|page\d*)\b")
_PAGE_SIZE = re.compile(r"limit|count|size|(page|per) ?(size|page)")


class Form(NamedTuple):
    """What a request is, apart from its values."""

    address: str
    operations: frozenset[Field]
    names: frozenset[str]

    def repeats(self, earlier: "Form") -> bool:
        """A list's filter adds fields to the list's own request. So may a write to one that holds only an id."""
        adds_fields = len(earlier.names) > 1 and self.names > earlier.names
        return self[:2] == earlier[:2] and (self.names == earlier.names or adds_fields)


@dataclass(frozen=True)
class Message:
    method: str  # SEND for a WebSocket message
    url: str
    body: str | None = ""  # None if it cannot be read
    headers: Headers = ()  # known only at the proxy

    @classmethod
    def of(cls, request: Request) -> Self:
        method = header(request.headers, "x-http-method-override").upper() or request.method
        try:
            body = request.body.decode()
        except UnicodeDecodeError:
            body = None
        return cls(request.method if method == "GET" else method, request.url, body, request.headers)

    @cached_property
    def fields(self) -> list[Field]:
        """Of its query and its body, without the empty ones."""
        fields = query_of(self.url) + (_fields_of(self.body) if self.body else [])
        return [(name, value) for name, value in fields if value]

    @cached_property
    def form(self) -> Form:
        operations = frozenset((name, value) for name, value in self.fields if bare(name) in _VERB_FIELDS)
        return Form(self.url.partition("?")[0], operations, frozenset(name for name, _ in self.fields))

    @cached_property
    def operation(self) -> str:
        """The words at the end of its path, and in the fields that name what to do."""
        verbs = [value for name, value in self.fields if bare(name) in _VERB_FIELDS or name == "__EVENTTARGET"]
        return split(" ".join([*path_of(self.url).split("/")[-3:], *verbs]).replace("$", " "))

    @property
    def field_names(self) -> str:
        return split(" ".join(name for name, _ in self.fields))

    @property
    def declares_write(self) -> bool:
        """Whether it holds a GraphQL mutation, or tells the server to take it for another method."""
        return any(_declares_write(name, value) for name, value in self.fields)

    @property
    def operation_writes(self) -> bool:
        """In `/api/book/search`, "book" is a noun."""
        return bool(_WRITING.search(self.operation)) and not self.names_read

    @property
    def names_write(self) -> bool:
        """A postback's fields are the whole page's, and say nothing about it."""
        return self.operation_writes or (not self.is_postback and bool(_WRITTEN_FIELDS.search(self.field_names)))

    @property
    def names_consent(self) -> bool:
        """A newsletter's form has a field for privacy too, so beside a write only the operation counts."""
        said = self.operation if self.operation_writes else f"{split(self.url)} {self.operation} {self.field_names}"
        return bool(_CONSENTING.search(said))

    @property
    def asks_for_playback(self) -> bool:
        return bool(_PLAYBACK.fullmatch(split(path_of(self.url).rstrip("/").rpartition("/")[2])))

    @property
    def is_heartbeat(self) -> bool:
        return self.method == "SEND" and bool(_HEARTBEAT.fullmatch(self.body or ""))

    @property
    def names_read(self) -> bool:
        """Whether its operation begins with such a verb, as `/orders/list` does and `/list/add` does not."""
        verbs = [value for name, value in self.fields if bare(name) in OPERATION_FIELDS]
        names = verbs or [segment for segment in path_of(self.url).split("/") if not segment.isdigit() and segment][-1:]
        return self._is_stored_query or (bool(names) and all(map(_fetches, names)))

    @property
    def _is_stored_query(self) -> bool:
        return any(name == "operationName" and value.endswith("Query") for name, value in self.fields)

    @property
    def declares_read(self) -> bool:
        """By the rules of its protocol: a GraphQL query, or a Web Forms grid's command to turn its page."""
        fields = dict(self.fields)
        is_query = _GRAPHQL.match(fields.get("query", "")) or (self.method == "GET" and "persistedQuery" in self.url)
        return bool(is_query or _GRID_PAGE.fullmatch(fields.get("__EVENTARGUMENT", "")))

    @property
    def is_search(self) -> bool:
        return self._is_stored_query or bool(_SEARCHING.search(self.operation))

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
    def asks_for_later_page(self) -> bool:
        return self.turns_a_page and not any(
            value in ("0", "1") for name, value in self.fields if _turns_a_page(name, value)
        )

    @property
    def only_turns_a_page(self) -> bool:
        others = [name for name, value in self.fields if not _turns_a_page(name, value)]
        return self.turns_a_page and all(_PAGE_SIZE.fullmatch(split(name)) for name in others)


def _fetches(operation: str) -> bool:
    """As `get_rows`, `search.php` and `documents.list` do."""
    return any(split(part).partition(" ")[0] in _FETCHING for part in (operation, operation.rpartition(".")[2]))


def _declares_write(name: str, value: str) -> bool:
    if name in ("query", "mutation"):
        return "{" in value and bool(_MUTATION.search(_GRAPHQL_COMMENT.sub("", value)))
    if name == "operationName":
        return value.endswith("Mutation")
    return name == "_method" and value.upper() not in ("GET", "HEAD")


def _turns_a_page(name: str, value: str) -> bool:
    """`page: 2` does. `page: "/news"` only says where something else happened."""
    return bool(CURSOR_NAME.fullmatch(name) or (value.isdigit() and _PAGE_FIELDS.fullmatch(split(name))))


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
