"""Keeping credentials out of what is stored."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import quote_plus, unquote, unquote_plus

from ..model.http import Exchange, Headers, header
from ..safety.tokens import is_secret, may_be_token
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
_BARE_TOKEN = re.compile(r"(?:\w+ )?[\w.~+/=-]{20,}")
_ABOUT_THE_BODY = re.compile(r"etag|match|digest|md5|location|^content-|^link$", re.IGNORECASE)
_FORM_FIELD = re.compile(rb"(?:^|(?<=&))([\w.%+\[\]$:-]+)=[^&]*")
# A string with no value after it matches too, so that the search never starts inside one.
_JSON_MEMBER = re.compile(rb'"((?:[^"\\]|\\.)*+)(?:"(\s*+:\s*+)("(?:[^"\\]|\\.)*+"|-?\d[\d.]*+)|"|\\?$)', re.DOTALL)
_XML_ELEMENT = re.compile(rb"(<([\w:.-]++)[^<>]*+>)[^<]++")


def redacted(exchange: Exchange, *, signed_in: bool, secrets: Collection[str] = ()) -> Exchange:
    """Without credentials and passwords, and for a signed-in seed also without cookies and tokens.

    `secrets` are the values of its saved login, which a page may send under any name.
    """
    request, response = exchange.request, exchange.response
    values = sorted({*secrets, *_secrets_in(request.headers)}, key=len, reverse=True) if signed_in else []
    body = request.body and _body(header(request.headers, "content-type"), request.body, signed_in)
    body = body and without_values(body, values)
    hide = partial(_headers, signed_in=signed_in, values=values)
    sent, received = hide(request.headers), hide(response.headers)
    if confirmation := exchange.not_modified:
        exchange = replace(exchange, not_modified=replace(confirmation, headers=hide(confirmation.headers)))
    if (body, sent, received) == (request.body, request.headers, response.headers):
        return exchange
    return replace(
        exchange, request=replace(request, headers=sent, body=body), response=replace(response, headers=received)
    )


def without_values(content: bytes, secrets: Collection[str]) -> bytes:
    for secret in sorted(secrets, key=len, reverse=True):
        for spelled in (secret, quote_plus(secret)):
            content = content.replace(spelled.encode(), REDACTED.encode())
    return content


def _secrets_in(headers: Headers) -> list[str]:
    """Scripts copy cookies and tokens into bodies, and into headers of their own."""
    values = [pair.partition("=")[2] for pair in header(headers, "cookie").split("; ")]
    values.append(header(headers, "authorization").rpartition(" ")[2])
    return [spelled for value in values if is_secret(value) for spelled in (value, unquote(value))]


def _headers(headers: Headers, signed_in: bool, values: Sequence[str]) -> Headers:
    def hidden(name: str, value: str) -> str:
        # Access-Control-Allow-Credentials holds no secret, and replay needs it.
        if (_SESSION if signed_in else _CREDENTIALS).search(name) and not name.lower().startswith("access-control-"):
            return REDACTED
        # A token may have been renewed since the login was saved, so that no saved value matches it.
        if signed_in and _BARE_TOKEN.fullmatch(value) and may_be_token(value) and not _ABOUT_THE_BODY.search(name):
            return REDACTED
        if name.lower() != "location":  # URLs stay as they are, or a redirect would not replay
            for secret in values:
                value = value.replace(secret, REDACTED)
        return value

    return tuple((name, hidden(name, value)) for name, value in headers)


def _body(content_type: str, body: bytes, signed_in: bool) -> bytes:
    """Replaces values in place. Scripts often mislabel what they send, so the content decides the format."""

    def names_secret(name: bytes) -> bool:
        text = unquote_plus(name.decode(errors="replace"))
        return bool(_PASSWORD.search(text) or (signed_in and _TOKEN.search(text)))

    mask = REDACTED.encode()
    if content_type.lower().startswith("multipart/"):
        pieces, done = [], 0
        for name, value in multipart_fields(content_type, body):
            if names_secret(name.encode()):
                pieces += [body[done : value.start], mask]
                done = value.stop
        return b"".join([*pieces, body[done:]])
    if body.lstrip().startswith((b"{", b"[")):
        return _JSON_MEMBER.sub(
            lambda m: b'"%s"%s"%s"' % (m[1], m[2], mask) if m[3] and names_secret(m[1]) else m[0], body
        )
    if body.lstrip().startswith(b"<"):
        return _XML_ELEMENT.sub(lambda m: m[1] + mask if names_secret(m[2]) else m[0], body)
    return _FORM_FIELD.sub(lambda m: b"%s=%s" % (m[1], mask) if names_secret(m[1]) else m[0], body)
