"""HTTP heads as WARC records hold them, and back.

Bodies are stored without chunk framing and may be cut, so a framing header that no longer tells the truth is kept
under another name, and a true Content-Length is added last. Every other byte stays as it was sent.
"""

from http.client import responses

from ..model.http import Exchange, Headers, Request, header, without
from ..model.urls import authority_of, origin_of, without_fragment

KEPT_AS = "X-Browsercrawl-Original-"
_FRAMING = ("content-length", "transfer-encoding", KEPT_AS.lower())


def request_head(request: Request) -> bytes:
    url = without_fragment(request.url)
    headers = request.headers
    if request.body or request.method == "POST":  # replay tools read the body by this header
        length = str(len(request.body))
        if header(headers, "content-length") != length:
            headers = (*without(headers, "content-length"), ("Content-Length", length))
    target = url[len(origin_of(url)) :].encode().decode("latin-1")
    return _head(f"{request.method} {target} HTTP/1.1", (("Host", authority_of(url)), *headers))


def response_head(exchange: Exchange) -> bytes:
    response = exchange.response
    if response.protocol in ("HTTP/1.0", "HTTP/1.1"):
        line = f"{response.protocol} {response.status} {response.reason}"
    else:  # WARC readers know only HTTP/1; WARC-Protocol names the real one
        line = f"HTTP/1.1 {response.status} {response.reason or responses.get(response.status, 'Unknown')}"
    bodiless = exchange.request.method == "HEAD" or response.status == 304
    return _head(line, _reframed(response.headers, exchange.body.size, bodiless))


def parse_response_head(head: bytes) -> tuple[str, int, str, Headers]:
    """The protocol, status, reason and headers that `response_head` was given."""
    line, *lines = head.decode("latin-1").removesuffix("\r\n\r\n").split("\r\n")
    protocol, status, reason = line.split(" ", 2)
    headers = tuple((name, value) for name, _, value in (field.partition(": ") for field in lines))
    if any(name.startswith(KEPT_AS) for name, _ in headers):
        headers = tuple((name.removeprefix(KEPT_AS), value) for name, value in headers[:-1])
    return protocol, int(status), reason, headers


def _reframed(headers: Headers, size: int, bodiless: bool) -> Headers:
    framing = [(name.lower(), value) for name, value in headers if name.lower().startswith(_FRAMING)]
    if all(name == "content-length" and (bodiless or value == str(size)) for name, value in framing):
        return headers
    kept = ((KEPT_AS + name if name.lower().startswith(_FRAMING) else name, value) for name, value in headers)
    return (*kept, ("Content-Length", str(size)))


def _head(line: str, headers: Headers) -> bytes:
    lines = (line, *(f"{name}: {value}" for name, value in headers))
    return "".join(f"{one_line(text)}\r\n" for text in lines).encode("latin-1", "replace") + b"\r\n"


def one_line(text: str) -> str:
    """Keeps a value from starting a header or record of its own."""
    return text.replace("\r", " ").replace("\n", " ")
