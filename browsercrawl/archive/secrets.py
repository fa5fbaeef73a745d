"""Keeping credentials out of what is stored."""

import re
from dataclasses import replace
from urllib.parse import unquote_plus

from ..model.http import Exchange, Headers, header
from .forms import multipart_fields

REDACTED = "redacted"
_CREDENTIALS = re.compile(r"^(?:proxy-)?authorization$|password", re.IGNORECASE)
_SESSION = re.compile(
    r"cookie|token|secret|session|password|credential|[cx]srf|jwt|api-?key|auth(?:$|-|oriz|entication)", re.IGNORECASE
)
_PASSWORD = re.compile(
    r"passw(?:or)?[dt]|pass_?(?:phrase|code)|(?<![a-z])(?:user_?)?(?:pass|pwd?)(?![a-z])|client_?secret"
    r"|kennwort|wachtwoord|mot_?de_?passe|contrase|(?<![a-z])senha",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    r"(?:access|refresh|auth|id|session|[cx]srf|authenticity|verification)[-_]?token|^_?(?:token|csrf|jwt)$"
    r"|csrfmiddleware|api[-_]?key|session[-_]?id",
    re.IGNORECASE,
)
_FORM_FIELD = re.compile(rb"(?:^|(?<=&))([\w.%+\[\]$:-]+)=[^&]*")
# A string with no value after it matches too, so that the search never starts inside one.
_JSON_MEMBER = re.compile(rb'"((?:[^"\\]|\\.)*+)(?:"(\s*+:\s*+)("(?:[^"\\]|\\.)*+"|-?\d[\d.]*+)|"|\\?$)', re.DOTALL)
_XML_ELEMENT = re.compile(rb"(<([\w:.-]++)[^<>]*+>)[^<]++")


def redacted(exchange: Exchange, *, signed_in: bool) -> Exchange:
    """Without credentials and passwords, and for a signed-in seed also without cookies and tokens."""
    request, response = exchange.request, exchange.response
    names = _SESSION if signed_in else _CREDENTIALS
    body = request.body and _body(header(request.headers, "content-type"), request.body, signed_in)
    sent, received = _headers(request.headers, names), _headers(response.headers, names)
    if confirmation := exchange.not_modified:
        exchange = replace(exchange, not_modified=replace(confirmation, headers=_headers(confirmation.headers, names)))
    if (body, sent, received) == (request.body, request.headers, response.headers):
        return exchange
    return replace(
        exchange, request=replace(request, headers=sent, body=body), response=replace(response, headers=received)
    )


def _headers(headers: Headers, names: re.Pattern[str]) -> Headers:
    return tuple(
        # Access-Control-Allow-Credentials holds no secret, and replay needs it.
        (name, REDACTED if names.search(name) and not name.lower().startswith("access-control-") else value)
        for name, value in headers
    )


def _body(content_type: str, body: bytes, signed_in: bool) -> bytes:
    """Replaces values in place. Scripts often mislabel what they send, so the content decides the format."""

    def is_secret(name: bytes) -> bool:
        text = unquote_plus(name.decode(errors="replace"))
        return bool(_PASSWORD.search(text) or (signed_in and _TOKEN.search(text)))

    mask = REDACTED.encode()
    if content_type.lower().startswith("multipart/"):
        pieces, done = [], 0
        for name, value in multipart_fields(content_type, body):
            if is_secret(name.encode()):
                pieces += [body[done : value.start], mask]
                done = value.stop
        return b"".join([*pieces, body[done:]])
    if body.lstrip().startswith((b"{", b"[")):
        return _JSON_MEMBER.sub(
            lambda m: b'"%s"%s"%s"' % (m[1], m[2], mask) if m[3] and is_secret(m[1]) else m[0], body
        )
    if body.lstrip().startswith(b"<"):
        return _XML_ELEMENT.sub(lambda m: m[1] + mask if is_secret(m[2]) else m[0], body)
    return _FORM_FIELD.sub(lambda m: b"%s=%s" % (m[1], mask) if is_secret(m[1]) else m[0], body)
