"""From a capture to the reply that pywb's service worker expects. The worker rewrites the content itself."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import formatdate
from typing import BinaryIO, Self

from ..archive.keys import url_key
from ..archive.records import CHUNK
from ..crawl.worker import ranges
from ..extract.media import vimeo
from ..model.filetypes import HTML_TYPES
from ..model.http import Headers, Request, Response, header, without
from ..model.urls import normalize
from .catalogue import Capture, Catalogue
from .records import Record

# These would bind the replay's own origin, or no longer tell the truth.
_WITHHELD_HEADER = re.compile(
    r"access-control-.*|age|alt-svc|cache-control|clear-site-data|connection|content-(?:length|location)"
    r"|content-security-policy.*|cross-origin-.*|etag|expires|keep-alive|last-modified|location|nel|pragma"
    r"|referrer-policy|report.*|set-cookie|strict-transport-security|trailer|transfer-encoding|upgrade|vary"
    r"|www-authenticate|x-frame-options|x-(?:orig|proxy|redirect|wabac)-.*|memento-datetime",
    re.IGNORECASE,
)
# The service worker replaces this. It confines a record that a browser opens without it.
_CONFINED = "Content-Security-Policy", "default-src 'unsafe-inline' 'self' data: blob:; form-action 'self'"
_BEFORE_CONTENT = re.compile(rb"(?:\xef\xbb\xbf|\s|<!--.*?-->|<(?:[!?]|html\b|head\b)[^>]*>)*+", re.I | re.S)
_SET_UP = """<script>(({storage, disableMSE}) => {
  for (const [name, value] of JSON.parse(storage ?? "{}").local ?? []) localStorage.setItem(name, value);
  if (disableMSE) MediaSource.isTypeSupported = () => false;
  document.currentScript.remove();
})(%s)</script>"""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers
    size: int = 0
    chunks: Iterator[bytes] | tuple[bytes, ...] = ()

    @classmethod
    def of(cls, content: bytes, media_type: str, *headers: tuple[str, str], status: int = 200) -> Self:
        return cls(status, (("Content-Type", media_type), *headers), len(content), (content,))


def reply_with(record: Record, capture: Capture, request: Request, prefix: str) -> Reply:
    """`prefix` is the address under which the worker asks for any URL."""
    response, size, payload = record.response, record.size, record.payload
    headers = (
        *(pair for pair in response.headers if not _WITHHELD_HEADER.fullmatch(pair[0])),
        ("Memento-Datetime", formatdate(capture.time, usegmt=True)),
        ("X-Wabac-Preset-Cookie", ";".join(_cookies_for_scripts(record))),
        _CONFINED,
    )
    if location := header(response.headers, "location"):
        headers += (("Location", prefix + (normalize(location, capture.url, keep_fragment=True) or "about:blank")),)
    encoding = header(headers, "content-encoding").lower()
    set_up = _set_up_script(record)
    if set_up or encoding not in header(request.headers, "accept-encoding"):
        content = record.content()
        start = _BEFORE_CONTENT.match(content).end()  # type: ignore[union-attr]
        payload = io.BytesIO(content[:start] + set_up + content[start:])
        size, headers, encoding = len(content) + len(set_up), without(headers, "content-encoding"), ""
    if response.status > 400 and response.status != 404:  # or the worker would show an error page of its own
        return Reply(200, (*headers, ("X-Redirect-Status", str(response.status))), size, _chunks(payload, 0, size))
    if response.status in (204, 304):
        return Reply(response.status, headers)
    if response.status != 200 or encoding or not (asked := ranges.asked_by(request, size)):
        return Reply(response.status, headers, size, _chunks(payload, 0, size))
    start, stop = asked
    if start >= stop:
        return Reply(416, (("Content-Range", f"bytes */{size}"),))
    headers = (*without(headers, "content-range"), ("Content-Range", f"bytes {start}-{stop - 1}/{size}"))
    return Reply(206, headers, stop - start, _chunks(payload, start, stop))


def with_held_renditions(record: Record, capture: Capture, catalogue: Catalogue) -> Record:
    """pywb's service worker cuts HLS and DASH manifests down, but not Vimeo's."""
    if not vimeo.names_playlist(capture.url):
        return record
    content = vimeo.cut_playlist(
        capture.url, record.content(), lambda url: bool(catalogue.under(url_key(url), capture.time))
    )
    response = Response(record.response.status, without(record.response.headers, "content-encoding"))
    return Record(response, record.metadata, len(content), io.BytesIO(content))


def _set_up_script(record: Record) -> bytes:
    """ReplayWeb.page acts on these settings of a page's record, but pywb's service worker is not given them."""
    settings = {name: record.metadata[name] for name in ("storage", "disableMSE") if name in record.metadata}
    if not settings or record.response.media_type not in HTML_TYPES:
        return b""
    return (_SET_UP % json.dumps(settings).replace("<", "\\u003c").replace("&", "\\u0026")).encode()


def _cookies_for_scripts(record: Record) -> Iterator[str]:
    if cookies := record.metadata.get("cookies"):
        yield str(cookies)
    for name, value in record.response.headers:
        pair = value.partition(";")[0]
        if name.lower() == "set-cookie" and "=" in pair and "httponly" not in value[len(pair) :].lower():
            yield pair


def _chunks(payload: BinaryIO, start: int, stop: int) -> Iterator[bytes]:
    """A record is compressed whole, so what lies before `start` has to be read too."""
    position = 0
    while position < stop and (chunk := payload.read(min(CHUNK, stop - position))):
        if position + len(chunk) > start:
            yield chunk[max(0, start - position) :]
        position += len(chunk)
