"""What a signed-in page's scripts find in the browser, without its secrets, so that the page replays as signed in."""

import base64
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..model.page import Cookie
from ..model.urls import host_and_parents, host_of, origin_of
from ..model.values import is_random
from .secrets import REDACTED

LARGEST_STORAGE = 100_000  # characters. Each page's record holds it, and a login is far smaller
_JWT = re.compile(r"eyJ[\w-]+\.(eyJ[\w-]+)\.[\w-]*")
_FLAG_OR_TIME = re.compile(r"true|false|null|[01]?|1\d{9}(?:\d{3})?|\d{4}-\d\d-\d\dT[\d:.Z+-]+")
# Such as `Bearer`, `en-GB` or `admin`. Whatever else is stored may be a secret.
_PLAIN_WORD = re.compile(r"\d{1,3}|[A-Za-z][a-z]{0,11}(?:[-_][A-Z]{2})?")
_SECRET_NAME = re.compile(r"pass|pw|pin|secret|key|token|auth|access|session|sid|code|credential|private", re.I)


def page_settings(url: str, origins: Sequence[Mapping[str, Any]], cookies: Iterable[Cookie]) -> dict[str, str]:
    """For the page's WARC-JSON-Metadata. `storage` has the form that ReplayWeb.page reads."""
    settings = {}
    stored = (item for origin in origins if origin["origin"] == origin_of(url) for item in origin["localStorage"])
    room, local = LARGEST_STORAGE, []
    for pair in sorted(([item["name"], _masked(item["name"], item["value"])] for item in stored), key=_size):
        if (room := room - _size(pair)) >= 0:
            local.append(pair)
    if local:
        settings["storage"] = json.dumps({"local": local, "session": []})
    domains = {host_of(url), *(f".{name}" for name in host_and_parents(host_of(url)))}
    if readable := [cookie for cookie in cookies if cookie.domain in domains and not cookie.http_only]:
        settings["cookies"] = ";".join(f"{each.name}={_masked(each.name, each.value)}" for each in readable)
    return settings


def _size(pair: list[str]) -> int:
    return sum(map(len, pair))


def _masked(name: str, text: str, in_secret: bool = False) -> str:
    """Scripts parse what they stored, so JSON keeps its shape, and a JSON Web Token its form and its times."""
    in_secret = in_secret or bool(_SECRET_NAME.search(name))
    if token := _JWT.fullmatch(text):
        with suppress(ValueError, RecursionError):
            claims = _masked_value("", json.loads(base64.urlsafe_b64decode(token[1] + "==")), in_secret)
            return ".".join([_base64({"alg": "none", "typ": "JWT"}), _base64(claims), REDACTED])
    if text.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.dumps(_masked_value(name, json.loads(text), in_secret), separators=(",", ":"))
    return text if _FLAG_OR_TIME.fullmatch(text) or (_PLAIN_WORD.fullmatch(text) and not in_secret) else REDACTED


def _masked_value(name: str, value: object, in_secret: bool) -> object:
    """All that lies under a secret's name is a part of the secret."""
    in_secret = in_secret or bool(_SECRET_NAME.search(name))
    if isinstance(value, dict):
        return {_masked_key(key): _masked_value(key, member, in_secret) for key, member in value.items()}
    if isinstance(value, list):
        return [_masked_value(name, member, in_secret) for member in value]
    if isinstance(value, str):
        return _masked(name, value, in_secret)
    return 0 if _masked(name, json.dumps(value), in_secret) == REDACTED else value


def _masked_key(key: str) -> str:
    return REDACTED if is_random(key) or _JWT.fullmatch(key) else key


def _base64(value: object) -> str:
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")
