"""A signed-in seed's secrets. No message or repr made here holds one."""

import base64
import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model.errors import UsageError
from ..model.http import Headers
from ..model.page import Cookie
from .profile import Auth
from .textfiles import NOT_UTF8, UNREADABLE, read_text

MAX_FILE_SIZE = 50_000_000
_HTTP_ONLY = "#httponly_"
_SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "no_restriction": "None"}
_LATEST_EXPIRY = 253_402_300_799  # the end of the year 9999; Chromium refuses a later one
_COOKIE_FIELDS = re.compile(r"(\S+)\t(true|false)\t(/[^\t]*)\t(true|false)\t(-?\d+(?:\.\d+)?|)\t([^\t]*)\t?(.*)", re.I)


@dataclass(frozen=True)
class Credentials:
    cookies: tuple[Cookie, ...] = field(default=(), repr=False)
    origins: list[dict[str, Any]] = field(default_factory=list, repr=False)  # local storage, in Playwright's form
    authorization: str | None = field(default=None, repr=False)


def load_credentials(auth: Auth) -> Credentials:
    cookies, origins = read_state(auth.state) if auth.state else ([], [])
    if auth.cookies:
        cookies += read_cookies(auth.cookies)
    return Credentials(tuple(cookies), origins, _authorization(auth))


def load_owner_headers(headers_env: Iterable[tuple[str, str]]) -> Headers:
    headers = []
    for name, variable in headers_env:
        value = os.environ.get(variable, "").strip()
        if not re.fullmatch(r"[\t -~]+", value):
            problem = "must hold one line of ASCII" if value else "is not set"
            raise UsageError(f"The environment variable that `headers_env` names for {name} {problem}.")
        headers.append((name, value))
    return tuple(headers)


def read_state(path: Path) -> tuple[list[Cookie], list[dict[str, Any]]]:
    """The cookies and local storage of a saved browser state."""
    remedy = "Save one with `browsercrawl login URL`; a cookies.txt goes under `cookies`"
    return _parse_json(read_text(path, MAX_FILE_SIZE), path, "a browser state", remedy)


def read_cookies(path: Path) -> list[Cookie]:
    """A Netscape cookies.txt, or the JSON list that browser extensions export."""
    text = read_text(path, MAX_FILE_SIZE)
    if text.lstrip().startswith(("[", "{")):
        return _parse_json(text, path, "a list of cookies", "Sign in, and export them again")[0]
    cookies = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        http_only = line.lower().startswith(_HTTP_ONLY)
        if not line or (line.startswith("#") and not http_only):
            continue
        entry = line[len(_HTTP_ONLY) :] if http_only else line
        fields = entry.split("\t") if "\t" in entry else entry.split(None, 6)  # pasting turns tabs into spaces
        match = _COOKIE_FIELDS.fullmatch("\t".join(map(str.strip, fields)))
        if not match:
            raise UsageError(
                f"{path}:{number}: not a cookie. A line of cookies.txt has seven fields with tabs between them: "
                "domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value."
            )
        domain, subdomains, folder, secure, expires, name, value = match.groups()
        domain = ("." if subdomains.lower() == "true" else "") + domain.lower().removeprefix(".")
        cookie = Cookie(name, value, domain, folder, _expiry(expires), secure.lower() == "true", http_only)
        cookies.append(_checked(cookie, f"{path}:{number}"))
    if not cookies:
        raise UsageError(f"{path} holds no cookies. Sign in, and export them again.")
    return cookies


def _parse_json(text: str, path: Path, what: str, remedy: str) -> tuple[list[Cookie], list[dict[str, Any]]]:
    try:
        state = json.loads(text)
        state = {"cookies": state} if isinstance(state, list) else state
        cookies = [_checked(_json_cookie(entry), str(path)) for entry in state.get("cookies", [])]
        origins = [_json_origin(entry) for entry in state.get("origins", [])]
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: not {what}, because it is not valid JSON here. {remedy}.") from None
    except KeyError as error:
        raise UsageError(f"{path} is not {what}: an entry has no `{error.args[0]}`. {remedy}.") from None
    except (AttributeError, TypeError, ValueError, RecursionError, OverflowError):
        raise UsageError(f"{path} is JSON, but not {what}. {remedy}.") from None
    if not cookies and not origins:
        raise UsageError(f"{path} holds no cookies and no local storage. {remedy}.")
    return cookies, origins


def _json_cookie(entry: dict[str, Any]) -> Cookie:
    partition = entry.get("partitionKey") or ""  # Playwright saves a site, and browser extensions an object
    same_site = _SAME_SITE.get(str(entry.get("sameSite") or "").lower(), "")
    if same_site == "None" and not entry.get("secure"):  # other browsers keep such a cookie, but Chromium drops it
        same_site = ""
    return Cookie(
        _string(entry["name"]),
        _string(entry["value"]),
        entry["domain"].lower(),
        _string(entry.get("path") or "/"),
        _expiry(entry.get("expires", entry.get("expirationDate"))),
        bool(entry.get("secure")),
        bool(entry.get("httpOnly")),
        same_site,
        _string(partition.get("topLevelSite") or "" if isinstance(partition, dict) else partition),
    )


def _json_origin(entry: dict[str, Any]) -> dict[str, Any]:
    items = [{"name": _string(item["name"]), "value": _string(item["value"])} for item in entry.get("localStorage", [])]
    return entry | {"origin": _string(entry["origin"]), "localStorage": items}


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _expiry(stated: str | float | None) -> float:
    seconds = float(stated or 0)
    return min(seconds, _LATEST_EXPIRY) if seconds > 0 else -1


def _checked(cookie: Cookie, where: str) -> Cookie:
    text = cookie.name + cookie.value + cookie.domain + cookie.path
    if UNREADABLE in text:
        raise UsageError(f"{where}: a cookie {NOT_UTF8}.")
    if re.search(r"[\x00-\x1f\x7f;]", text):
        raise UsageError(f"{where}: a cookie holds a semicolon or a control character, which no request can carry.")
    return cookie


def _authorization(auth: Auth) -> str | None:
    if auth.user is None:
        return None
    password = os.environ.get(auth.password_env or "")
    if password is None:
        # The name is left out, since people put the password itself there by mistake.
        raise UsageError(
            f"The environment variable that `password_env` names for the user {auth.user} is not set. "
            "Set it to the password before the crawl."
        )
    return "Basic " + base64.b64encode(f"{auth.user}:{password}".encode(errors="surrogateescape")).decode()
