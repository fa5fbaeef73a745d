import hashlib
from datetime import UTC, datetime

from browsercrawl.model.http import Body, Exchange, Request, Response

WHEN = datetime(2024, 5, 6, 7, 8, 9, 123456, UTC)
URL = "https://www.site.test/a?b=1"


def exchange(content=b"hello", headers=(("Content-Type", "text/plain"),), request=None, protocol="HTTP/1.1", **more):
    raw = content if isinstance(content, bytes) else content.read_bytes()
    body = Body(len(raw), f"sha256:{hashlib.sha256(raw).hexdigest()}", content)
    response = Response(200, tuple(headers), "OK", protocol, "192.0.2.1")
    return Exchange(request or Request("GET", URL), response, body, WHEN, **more)


def post(content_type, body):
    return Request("POST", URL, (("Content-Type", content_type),), body)
