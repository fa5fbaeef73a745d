"""The keys under which replay tools look a request up: SURT form, with a request's body folded into its query."""

import base64
import json
import re
import string
from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote_from_bytes, unquote_plus, unquote_to_bytes, urlencode

from ..model.http import Request, header
from .forms import multipart_fields

MAX_REQUEST_QUERY = 4096  # where pywb cuts it
MAX_ESCAPE_DEPTH = 32

_PARTS = re.compile(r"(https?)://(?:[^/?#]*@)?(\[[^\]]*\]|[^/?#:]*)(?::(\d*))?(.*)", re.IGNORECASE)
_UNESCAPED = string.punctuation.replace("#", "").replace("%", "")
_WWW = re.compile(r"^www\d*\.")
_PATH_SESSIONS = [
    re.compile(rf"(?<=/)\({token}\)/(?=[^?]+\.aspx)") for token in (r"(?:[a-z]\([a-z\d]{24}\))+", r"[a-z\d]{24}")
]
_QUERY_SESSIONS = [
    re.compile(rf"{parameter}(?:&|$)")
    for parameter in (
        *(rf"{name}=[a-z\d]{{32}}" for name in ("jsessionid", "phpsessid", "sid")),
        r"aspsessionid[a-z]{8}=[a-z]{24}",
        r"cfid=[^&]+&cftoken=[^&]+",
    )
]


def url_key(url: str) -> str:
    """`https://www.Example.org/A/?b=1&a=2` gives `org,example)/a?a=2&b=1`."""
    url = url.strip().replace("\t", "").replace("\r", "").replace("\n", "")
    address, _, query = url.partition("#")[0].partition("?")
    if parts := _PARTS.match(address):
        scheme, host, port, path = parts.groups()
        host = _WWW.sub("", host.lower().strip("[]").replace("..", ".").strip("."))
        default_port = 443 if scheme.lower() == "https" else 80
        port = f":{int(port)}" if port and int(port) not in (0, default_port) else ""
        site, path = f"{','.join(reversed(host.split('.')))}{port})", _resolved(_escaped_once(path))
    else:  # such as urn:view:URL
        site, path = "", _escaped_once(address)
    path = _without_sessions(path, _PATH_SESSIONS).removesuffix("/") or "/"
    query = _without_sessions(_escaped_once(query), _QUERY_SESSIONS)
    query = "&".join(sorted(query.split("&"), key=lambda argument: argument.split("=", 1)))
    return f"{site}{path}?{query}" if query else site + path


def target_of(request: Request) -> str:
    """The URL, with the method and body folded in unless it is a GET."""
    if request.method == "GET":
        return request.url
    return with_request(request.url, request.method, request_query(request))


def still_copy_uri(page: str) -> str:
    """A route's # is escaped, since replay tools would take the rest for a fragment."""
    return f"urn:dom:{page.replace('#', '%23')}"


def with_request(url: str, method: str, query: str) -> str:
    """The URL under which a request other than a GET is indexed."""
    return f"{url}{'&' if '?' in url else '?'}__wb_method={method}{'&' * bool(query)}{query}"


def request_query(request: Request) -> str:
    """A request's body in the form of a query string."""
    if request.method not in ("POST", "PUT") or not request.body:
        return ""
    content_type, body = header(request.headers, "content-type"), request.body
    try:
        if content_type.startswith("application/x-www-form-urlencoded"):
            return unquote_plus(body.decode())[:MAX_REQUEST_QUERY]
        if content_type.startswith("multipart/") and "boundary=" in content_type:
            fields = [(name, body[value][:MAX_REQUEST_QUERY]) for name, value in multipart_fields(content_type, body)]
            return urlencode(fields)[:MAX_REQUEST_QUERY]
        if content_type.startswith(("application/json", "text/plain")):
            return _json_query(body)[:MAX_REQUEST_QUERY]
    except (ValueError, RecursionError):
        if content_type.startswith("application/json"):
            return ""
    return f"__wb_post_data={base64.b64encode(body[:MAX_REQUEST_QUERY]).decode()}"[:MAX_REQUEST_QUERY]


def _json_query(body: bytes) -> str:
    seen: Counter[str] = Counter()
    pairs: dict[str, str] = {}
    for name, value in _leaves(json.loads(body), ""):
        seen[name] += 1
        pairs[name if seen[name] == 1 else f"{name}.{seen[name]}_"] = value
        if len(pairs) > MAX_REQUEST_QUERY:
            break
    return urlencode(pairs)


def _leaves(value: object, name: str) -> Iterator[tuple[str, str]]:
    """Each plain value under its nearest key, spelled as JavaScript would."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(member, key)
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, name)
    elif name and isinstance(value, str):
        yield name, value
    elif name:
        yield name, json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _escaped_once(text: str) -> str:
    raw = text.encode(errors="replace")
    for _ in range(MAX_ESCAPE_DEPTH):
        raw, before = unquote_to_bytes(raw), raw
        if raw == before:
            break
    return quote_from_bytes(raw, _UNESCAPED).lower()


def _resolved(path: str) -> str:
    segments: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == ".." and segments:
            segments.pop()
        elif segment != ".":
            segments.append(segment)
    return "/" + "/".join([*filter(None, segments[:-1]), *segments[-1:]])


def _without_sessions(text: str, patterns: list[re.Pattern[str]]) -> str:
    for pattern in patterns:
        if found := list(pattern.finditer(text)):
            text = text[: found[-1].start()] + text[found[-1].end() :]
    return text
