"""How two requests to one address differ: in their values, and in their headers."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from ..archive.forms import multipart_fields
from ..archive.secrets import REDACTED
from ..model.http import Request, Response, header, joined_header
from ..model.urls import path_of
from ..model.values import SHORTEST_RANDOM, is_present_time, is_random

NAVIGATION = "text/html,application/xhtml+xml,application/xml"  # how each browser's Accept starts for a page or frame
Fields = dict[str, str]  # the values in a request's query and body, each by a name of its own
# Replay tools have always overlooked these, so links and scripts that add them work in any archive.
_OVERLOOKED = re.compile(r"(?:_|cb|uncache)=\d+|utm_[^=]+=.*|fbclid=.*|callback=jsonp.+|\w+=jquery\d+_\d+", re.I)
_BETWEEN_VALUES = re.compile(r"""[\s&?=,;|"'{}\[\]()<>]+""")
# The reader's browser and the service worker set these, so they say nothing of what a page wants.
_SET_BY_BROWSER = re.compile(
    r"accept-(?:encoding|language)|authorization|cache-control|connection|content-.*|cookie|dnt|host|if-.*|origin"
    r"|pragma|priority|range|referer|sec-.*|te|upgrade-insecure-requests|user-agent|x-proxy-.*|x-pywb-.*"
)


class Difference(NamedTuple):
    name: str
    asked: str  # empty if the request has no such field
    held: str


def fields_of(request: Request) -> Fields:
    in_query = parse_qsl(request.url.partition("?")[2], keep_blank_values=True)
    seen: Counter[str] = Counter()
    fields = {}
    for name, value in [*in_query, *_body_fields(request)]:
        if not _OVERLOOKED.fullmatch(f"{name}={value}"):
            # A bare word in a query, as in `?1700000000`, is a value.
            name, value = (name, value) if value else ("", name)
            seen[name] += 1
            fields[f"{name} {seen[name]}"] = value
    return fields


def values_in(fields: Fields) -> list[str]:
    return [part for value in fields.values() for part in _BETWEEN_VALUES.split(value)]


def differences(asked: Fields, held: Fields) -> list[Difference]:
    """Where a value holds others, as JSON in a query does, only the parts that differ are named."""
    found = []
    for name in asked.keys() | held.keys():
        new, old = asked.get(name, ""), held.get(name, "")
        if new == old or REDACTED in (new, old):
            continue
        new_parts, old_parts = _BETWEEN_VALUES.split(new), _BETWEEN_VALUES.split(old)
        if len(new_parts) != len(old_parts) or new_parts == old_parts:
            new_parts, old_parts = [new], [old]
        pairs = zip(new_parts, old_parts, strict=True)
        found += [Difference(name, *pair) for pair in pairs if pair[0] != pair[1] and REDACTED not in "".join(pair)]
    return found


def looks_made_up(value: str, now: float) -> bool:
    return is_random(value) or is_present_time(value, now)


def made_up_names(captured: Iterable[Fields], now: float) -> set[str]:
    """The fields that mostly look made up. A random value now and then comes out too plain to be recognised."""
    votes: Counter[str] = Counter()
    for fields in captured:
        for name, value in fields.items():
            votes[name] += 1 if looks_made_up(value, now) else -1
    return {name for name, balance in votes.items() if balance > 0}


def may_be_made_up(difference: Difference, names: set[str], now: float) -> bool:
    name, asked, held = difference
    is_like_the_rest = name in names and len(asked) >= SHORTEST_RANDOM
    if not (asked and held):
        return is_present_time(asked or held, now)
    return is_like_the_rest or looks_made_up(asked, now) or looks_made_up(held, now)


def differs_in_case(url: str, other: str) -> bool:
    """For two URLs with one key. All else that a key leaves out is spelling, and letter case often is not."""

    def words_of(each: str) -> set[str]:
        return set(re.split(r"[/&]", unquote(f"{path_of(each)}&{each.partition('?')[2]}")))

    words, other_words = words_of(url), words_of(other)
    return not {word.lower() for word in words - other_words}.isdisjoint(word.lower() for word in other_words - words)


def is_navigation(request: Request) -> bool:
    return header(request.headers, "accept").startswith(NAVIGATION)


def differing_headers(asked: Request, held: Request) -> set[str]:
    names = {name.lower() for name, _ in (*asked.headers, *held.headers)}
    names = {name for name in names if not _SET_BY_BROWSER.fullmatch(name)}
    return {name for name in names if header(asked.headers, name) != header(held.headers, name)}


def varied_by(response: Response) -> set[str]:
    return {name.strip().lower() for name in joined_header(response.headers, "vary").split(",")}


def _body_fields(request: Request) -> Iterable[tuple[str, str]]:
    """Scripts often mislabel what they send, so the content decides."""
    content_type, body = header(request.headers, "content-type"), request.body
    if content_type.startswith("multipart/"):
        return [(name, body[value].decode(errors="replace")) for name, value in multipart_fields(content_type, body)]
    with suppress(ValueError, RecursionError):
        return list(_leaves(json.loads(body), "$"))
    return parse_qsl(body.decode("latin-1"), keep_blank_values=True)


def _leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(member, f"{path}.{key}")
    else:
        yield path, value if isinstance(value, str) else json.dumps(value)
