"""The address that a reader opens. It answers the service worker's requests for records, and hands all else to pywb."""

import http.client
import logging
import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from subprocess import Popen
from typing import Any

from ..archive.heads import one_line
from ..archive.keys import still_copy_uri
from ..archive.records import CHUNK
from ..crawl.store.collection import writing
from ..ledger import indexes
from ..ledger.database import LEDGER_NAME, open_ledger
from ..model.errors import CannotContinue
from ..model.http import Headers, Request, header, without
from ..model.urls import normalize
from .answering import Reply, reply_with, with_held_renditions
from .catalogue import Catalogue, stamp_of, time_of
from .likeness import is_navigation
from .loads import Load, Loads
from .matching import Match, Search
from .pywb import ADDRESS, COLLECTION, Pywb
from .records import asked_for, opened

log = logging.getLogger(__name__)
LARGEST_REQUEST = 100_000_000
# Any site can point a name of its own at this machine, and its scripts could then read the archive.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(?::\d+)?", re.IGNORECASE)
_RECORD = re.compile(rf"(?P<prefix>/{COLLECTION}/(?P<stamp>\d*)ir_/)(?P<url>.+)")
_STILL_COPY_OF = re.compile(r"/still-copy/(?P<stamp>\d*)/(?P<url>.+)")
_READER_ACTED = "urn:reader-acted"  # as `acting.js` asks for it
_NOT_HELD = b"<!doctype html><title>Not in the archive</title><p>This address is not in the archive."


@dataclass(frozen=True, slots=True)
class Answered:
    """What became of a page's request."""

    request: Request
    load: Load | None  # the document that made it
    match: Match | None
    damage: str | None = None  # why the capture could not be read


@dataclass(frozen=True)
class Replay:
    url: str  # a URL, or a timestamp, a slash and a URL, may follow it
    process: "Popen[bytes]"  # pywb's


@contextmanager
def serving(folder: Path, *, port: int = 0) -> Iterator[Replay]:
    """Replay a folder with `archive` and `indexes` on loopback, until the block ends. Port 0 is any that is free."""
    _show_lapsed(folder)
    catalogue = Catalogue(folder)
    with Pywb(catalogue) as pywb, ReplayServer(catalogue, pywb, port) as server, server.serving():
        yield Replay(server.url, pywb.started().process)


def _show_lapsed(collection: Path) -> None:
    """What was withheld until a day returns to the indexes when a command next takes the collection."""
    if (collection / LEDGER_NAME).is_file():
        with closing(open_ledger(collection)) as ledger:
            is_due = indexes.lack_lapsed(ledger)
        if is_due:
            with suppress(CannotContinue), writing(collection):
                pass


class ReplayServer(ThreadingHTTPServer):
    """It holds its port from the start. `own_file` and `note` are called in the thread of each request."""

    request_queue_size = 128

    def __init__(self, catalogue: Catalogue, pywb: Pywb, port: int = 0) -> None:
        try:
            super().__init__((ADDRESS, port), _Handler)
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise CannotContinue(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from error
        self.url = f"http://{ADDRESS}:{self.socket.getsockname()[1]}/{COLLECTION}/"
        self.catalogue = catalogue
        self.loads = Loads()
        self.pywb = pywb

    @contextmanager
    def serving(self) -> Iterator[None]:
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()

    def own_file(self, path: str) -> Reply | None:
        """What to answer in pywb's place."""
        return None

    def note(self, answered: Answered) -> Headers:
        """Returns headers to add to the answer."""
        return ()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer would look its own name up, which can take seconds

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser drops what it no longer needs
            log.exception("Replay could not answer a request")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ReplayServer

    def answer(self) -> None:
        if not _OWN_HOST.fullmatch(self.headers.get("Host", "")):
            self.send_error(421, "Open replay as 127.0.0.1 or localhost")
            return
        length = self.headers.get("Content-Length", "0")
        if not length.isdigit() or int(length) > LARGEST_REQUEST:
            self.send_error(413)
            return
        headers, body = tuple(self.headers.items()), self.rfile.read(int(length))
        if record := _RECORD.fullmatch(self.path):
            url = normalize(record["url"]) or record["url"]
            self._play(Request(self.command, url, headers, body), record["stamp"], record["prefix"])
        elif page := _STILL_COPY_OF.fullmatch(self.path):
            self._name_still_copy(page["url"], page["stamp"])
        elif reply := self.server.own_file(self.path.partition("?")[0]):
            self._send(reply)
        else:
            self._hand_on(Request(self.command, self.path, headers, body))

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def log_message(self, *_: Any) -> None:
        pass

    def _play(self, request: Request, stamp: str, prefix: str) -> None:
        server, referrer = self.server, header(request.headers, "x-proxy-referer")
        if not is_navigation(request):
            load = server.loads.of_embed(stamp, referrer)
        else:  # a page that is opened again may be wanted at another time
            load = server.loads.of_page(stamp, referrer) if referrer != request.url else None
        if request.url == _READER_ACTED:
            if load:
                load.has_reader_acted = True
            self._send(Reply(204, ()))
            return
        match = self._search(request, stamp, load)
        if not match:
            server.note(Answered(request, load, None))
            self._send(Reply.of(_NOT_HELD, "text/html", status=404))
            return
        try:
            with opened(server.catalogue, match.capture) as stored:
                record = with_held_renditions(stored, match.capture, server.catalogue)
                reply = self._detour(request, match, prefix) or reply_with(record, match.capture, request, prefix)
                self._remember(request, match, stamp, load)
                self._send(replace(reply, headers=reply.headers + server.note(Answered(request, load, match))))
        except CannotContinue as error:
            server.note(Answered(request, load, match, str(error)))
            log.warning("%s", error)
            self.close_connection = True

    def _search(self, request: Request, stamp: str, load: Load | None) -> Match | None:
        catalogue, time = self.server.catalogue, time_of(stamp)
        match = Search(catalogue, request, time, load).best(self.server.pywb.by_site_rules)
        if not match and request.method == "HEAD":
            return Search(catalogue, Request("GET", request.url, request.headers), time, load).best()
        return match

    def _detour(self, request: Request, match: Match, prefix: str) -> Reply | None:
        """A page's relative links need the final slash that its address had."""
        held, asked = (url.partition("?")[0] for url in (match.capture.url, request.url))
        if is_navigation(request) and held.endswith("/") and not asked.endswith("/"):
            return Reply(307, (("Location", f"{prefix}{asked}/{request.url[len(asked) :]}"),))
        return None

    def _remember(self, request: Request, match: Match, stamp: str, load: Load | None) -> None:
        catalogue, capture = self.server.catalogue, match.capture
        if is_navigation(request):
            asked = asked_for(catalogue, capture)
            load = Load(request.url, catalogue.crawl_of(capture), asked.time if asked else capture.time)
            self.server.loads.begin(stamp, load)
        if load:
            load.served[capture] = None

    def _name_still_copy(self, url: str, stamp: str) -> None:
        """Answers the banner with the address of the still copy that the page's own crawl made, if any."""
        catalogue, url = self.server.catalogue, url.replace("%23", "#", 1)
        page = Search(catalogue, Request("GET", url.partition("#")[0]), time_of(stamp), None).best()
        address = b""
        for uri in map(still_copy_uri, (url.partition("#")[0], url)) if page else ():
            assert page
            load = Load(url, catalogue.crawl_of(page.capture), page.capture.time)
            still = Search(catalogue, Request("GET", uri), load.time, load).best()
            if still and catalogue.crawl_of(still.capture) == load.crawl:
                address = f"/{COLLECTION}/{stamp_of(still.capture.time)}/{uri}".encode()
        self._send(Reply.of(address, "text/plain"))

    def _hand_on(self, request: Request) -> None:
        """With its Host header, by which pywb writes our address into its pages."""
        with closing(http.client.HTTPConnection(ADDRESS, self.server.pywb.started().port)) as connection:
            connection.request(request.method, request.url, request.body or None, dict(request.headers))
            response = connection.getresponse()
            self.close_connection = response.length is None
            headers = without(tuple(response.getheaders()), "connection", "transfer-encoding")
            self._send_head(response.status, (*headers, *[("Connection", "close")] * self.close_connection))
            while chunk := response.read(CHUNK):
                self.wfile.write(chunk)

    def _send(self, reply: Reply) -> None:
        caching = () if header(reply.headers, "cache-control") else (("Cache-Control", "no-store"),)
        self._send_head(reply.status, (*reply.headers, ("Content-Length", str(reply.size)), *caching))
        if self.command != "HEAD":
            self.close_connection = sum(map(self.wfile.write, reply.chunks)) != reply.size

    def _send_head(self, status: int, headers: tuple[tuple[str, str], ...]) -> None:
        self.send_response_only(status)
        for name, value in headers:
            if re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                self.send_header(name, one_line(value).encode().decode("latin-1"))
        self.end_headers()
