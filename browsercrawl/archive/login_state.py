"""What a signed-in page's scripts find in the browser, without its secrets, so that the page replays as signed in."""

import base64
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..model.page import Cookie
from ..model.urls import host_and_parents, host_of, origin_of
from .secrets import REDACTED

LARGEST_STORAGE = 100_000  # characters. Each page's record holds it, and a login is far smaller
_JWT = re.compile(r"eyJ[\w-]+\.(eyJ[\w-]+)\.[\w-]*")
# Flags, times, and words such as `Bearer`, `en-GB` or `admin`. Whatever else is stored may be a secret.
_HARMLESS = re.compile(r"\d{0,3}|1\d{9}(?:\d{3})?|\d{4}-\d\d-\d\dT[\d:.Z+-]+|[A-Za-z][a-z]{0,11}(?:[-_][A-Z]{2})?")
_SECRET_NAME = re.compile(r"(?:pass(?:word|phrase)?|pwd?|pin|secret|key|token|auth|access|session|sid|code)$", re.I)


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


def _masked(name: str, text: str) -> str:
    """Scripts parse what they stored, so JSON keeps its shape, and a JSON Web Token its form and its times."""
    if token := _JWT.fullmatch(text):
        with suppress(ValueError, RecursionError):
            claims = _masked_value("", json.loads(base64.urlsafe_b64decode(token[1] + "==")))
            return ".".join([_base64({"alg": "none", "typ": "JWT"}), _base64(claims), REDACTED])
    if text.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.dumps(_masked_value(name, json.loads(text)), separators=(",", ":"))
    is_flag = text in ("", "true", "false", "null", "0", "1")
    return text if is_flag or (_HARMLESS.fullmatch(text) and not _SECRET_NAME.search(name)) else REDACTED


def _masked_value(name: str, value: object) -> object:
    if isinstance(value, dict):
        return {key: _masked_value(key, member) for key, member in value.items()}
    if isinstance(value, list):
        return [_masked_value(name, member) for member in value]
    if isinstance(value, str):
        return _masked(name, value)
    return 0 if type(value) is int and _masked(name, str(value)) == REDACTED else value


def _base64(value: object) -> str:
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")
