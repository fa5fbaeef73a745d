"""Decides whether a request that exploring caused only reads. When in doubt, it is not sent."""

import json
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from . import vocabulary
from .explore.controls import Purpose
from .settle.addresses import shape_of
from .vocabulary import split

# Fields whose value names the operation, where one address serves many.
VERB_FIELDS = frozenset(
    ["action", "op", "operation", "operationname", "method", "cmd", "command", "do", "type", "event"]
)
GRAPHQL = re.compile(r"\s*(?:#[^\n]*\n\s*)*(?:query\b[^{]*|fragment\b[^{]*)?\{")
MUTATION = re.compile(r"(?:^|[\s}])mutation\b")
HEARTBEAT = re.compile(r'\d{1,2}(probe)?|"?p[io]ng"?|\{\s*"\w+"\s*:\s*"(p[io]ng|heartbeat)"\s*\}', re.I)


@dataclass(frozen=True, slots=True)
class Outgoing:
    method: str  # SEND for a WebSocket message
    url: str
    body: str = ""


class RequestPolicy:
    """One visit's judge. What it has refused once stays refused, so that a retry cannot slip out later."""

    def __init__(self) -> None:
        self._refused: set[tuple[str, str, str]] = set()
        self._habits: set[Hashable] = set()

    def learn(self, message: Outgoing) -> None:
        """Note a POST that the page made unprompted. A filter or a pager tends to make it again with other values."""
        self._habits.add(_form_of(message))

    def allows(self, message: Outgoing, purpose: Purpose) -> bool:
        key = message.method, shape_of(message.url), shape_of(message.body)
        if _form_of(message) in self._habits and not purpose.only_reads:
            purpose = Purpose.PAGE
        if key not in self._refused and only_reads(message, purpose):
            return True
        self._refused.add(key)
        return False


def only_reads(message: Outgoing, purpose: Purpose) -> bool:
    """`purpose` is that of the control that was operated."""
    if message.method in ("GET", "HEAD"):
        return not is_command(message.url)
    if message.method == "SEND" and HEARTBEAT.fullmatch(message.body):
        return True
    if message.method not in ("POST", "SEND"):
        return False
    address = urlsplit(message.url)
    fields = [*parse_qsl(address.query), *_fields_of(message.body)]
    if documents := [value for name, value in fields if name == "query" and _is_graphql(value)]:
        return not any(MUTATION.search(document) for document in documents)
    verbs = [value for name, value in fields if name.lower() in VERB_FIELDS]
    operation = split(" ".join([*address.path.split("/")[-3:], *verbs]))
    names = split(" ".join(name for name, _ in fields))
    if purpose is Purpose.CONSENT and vocabulary.CONSENT.search(f"{split(message.url)} {operation} {names}"):
        return True
    if vocabulary.WRITING.search(operation) or vocabulary.WRITTEN_FIELDS.search(names):
        return False
    if purpose.only_reads:
        return True
    is_query = any(name == "operationName" and value.endswith("Query") for name, value in fields)
    is_paging = any(_turns_a_page(name, value) for name, value in fields)
    return is_query or is_paging or bool(vocabulary.READING.search(operation))


def is_command(url: str) -> bool:
    """Whether merely fetching the URL looks as if it would change something."""
    address = urlsplit(url)
    fields = parse_qsl(address.query)
    segments = [segment for segment in address.path.split("/") if segment and not segment.isdigit()]
    last = [re.sub(r"\.(php|aspx?|do|cgi|jsp)$", "", segment) for segment in segments[-2:]]
    phrases = [*last[-1:], " ".join(last), *(value for name, value in fields if name.lower() in VERB_FIELDS)]
    phrases += [name for name, value in fields if value.isdigit()]
    return any(vocabulary.COMMANDING.fullmatch(split(phrase)) for phrase in phrases)


def _form_of(message: Outgoing) -> Hashable:
    """The address, the field names and the operation."""
    fields = [*parse_qsl(urlsplit(message.url).query), *_fields_of(message.body)]
    form = frozenset((name, value if name.lower() in VERB_FIELDS else "") for name, value in fields)
    return message.method, message.url.partition("?")[0], form


def _is_graphql(text: str) -> bool:
    return bool(GRAPHQL.match(text) or MUTATION.match(text.lstrip()))


def _turns_a_page(name: str, value: str) -> bool:
    """`page: 2` does. `page: "/news"` only says where something else happened."""
    name = split(name)
    return bool(
        vocabulary.CURSOR_FIELDS.fullmatch(name) or (value.isdigit() and vocabulary.PAGE_FIELDS.fullmatch(name))
    )


def _fields_of(body: str) -> list[tuple[str, str]]:
    try:
        return list(_flatten("", json.loads(body.lstrip("0123456789"))))  # Socket.IO puts a number first
    except (ValueError, RecursionError):
        return parse_qsl(body)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flatten(key, part)
    elif isinstance(value, list):
        for part in value:
            yield from _flatten(name or "event", part)
    else:
        yield name, str(value)
