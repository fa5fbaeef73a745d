"""Answers a tab from the archive alone, and notes what it could not answer. Nothing here can reach a network."""

from collections import Counter
from collections.abc import MutableMapping
from dataclasses import dataclass, replace

from ..archive.keys import target_of, url_key
from ..crawl.worker import ranges
from ..crawl.worker.page_loads import STAY, PageLoads
from ..crawl.worker.spool import Spool
from ..ledger.holdings import Answer
from ..model.errors import CannotContinue
from ..model.filetypes import PLAYLIST_TYPES
from ..model.http import Headers, Request, Response, header, is_trouble, without
from ..model.traffic import Traffic
from ..model.urls import extension_of, normalize, without_fragment
from ..network.proxy import Reply
from ..network.websocket import handshake
from ..safety.policy import RequestPolicy
from . import matching
from .lookup import Lookup
from .sockets import SocketPlayer

MOST_REQUESTS = 100_000  # that one page is held to account for
_ALLOW = "Access-Control-Allow-"


@dataclass(frozen=True, slots=True)
class Unanswered:
    request: Request
    poor: Answer | None = None  # a capture that is an error, or cut
    alike: Answer | None = None  # a capture of a request that differs only in made-up values
    is_stood_in: bool = False  # replay plays that in its place
    clash: str | None = None  # why replay may play another request's answer
    refusal: str | None = None  # why a crawl would never send it
    damage: str | None = None


class Playback:
    """Implements the proxy's `Handler`, for one load of one page."""

    def __init__(self, lookup: Lookup, response: Response, document: Spool, bodies: MutableMapping[int, int]) -> None:
        """`bodies` outlasts the load. It has the first body that was sent under each key, both as hashes."""
        self._lookup = lookup
        self._bodies = bodies
        self._document = response, document
        self._connections: Counter[str] = Counter()
        self._ranged: dict[str, tuple[Response, Spool]] = {}
        self.traffic = Traffic(RequestPolicy(lookup.page.url))
        self.traffic.admits = lambda url: False  # following links is for the stranger, and not the explorer
        self._loads = PageLoads(without_fragment(lookup.page.url), self.traffic)
        self.asked: set[str] = set()
        self.unanswered: dict[str, Unanswered] = {}
        self.playlists: set[Answer] = set()

    async def answer(self, request: Request) -> Reply | None:
        if not (url := normalize(request.url)):
            return None
        transfer = self.traffic.begin(request)
        try:
            if reply := await self._reply(replace(request, url=url)):
                self.traffic.answer(transfer, Response(reply.status, reply.headers))
            return reply
        finally:
            self.traffic.end(transfer)

    async def open_socket(self, request: Request) -> tuple[SocketPlayer, SocketPlayer] | None:
        key, address = Request("WEBSOCKET", request.url), request.url.partition("?")[0]
        self.asked.add(target_of(key))
        try:
            transcript = await self._lookup.transcript(request.url)
        except CannotContinue as error:
            self._note(Unanswered(key, damage=str(error)))
            return None
        if not transcript:
            self._note(Unanswered(key))
            return None
        player = SocketPlayer(transcript, self._connections[address])
        self._connections[address] += 1
        player.write(handshake(request))
        return player, player

    async def note_oversized(self, request: Request) -> None:
        self._note(Unanswered(request, refusal="its body is too large to be sent"))

    def look_up(self, request: Request) -> Answer | None:
        """What replay would give, if anything. Notes the request unless that is a good capture of it."""
        if len(self.asked) < MOST_REQUESTS:
            self.asked.add(target_of(request))
        if not (found := self._lookup.exact(request)):
            alike = self._lookup.alike(request)
            found = (
                alike
                if alike and matching.stands_in(request.url, request.method, alike.url, alike.media_type)
                else None
            )
            self._note(Unanswered(request, alike=alike, is_stood_in=bool(found)))
        elif is_trouble(found.status) or found.truncated:
            self._note(Unanswered(request, poor=found))
        else:
            self.note_clash(request)
        if found and (found.media_type in PLAYLIST_TYPES or extension_of(found.url) in ("m3u8", "mpd")):
            self.playlists.add(found)
        return found

    def note_clash(self, request: Request) -> None:
        """Note the request if replay keeps another's answer, which differs, under the same key."""
        good = [answer for answer in self._lookup.under_key(request) if 200 <= answer.status < 300]
        if len({answer.digest for answer in good}) < 2:
            return
        body = hash(request.body)
        if other := next((each.url for each in good if matching.differs_in_case(request.url, each.url)), None):
            self._note(Unanswered(request, clash=f"pywb cannot tell it from {other}, whose answer differs"))
        elif request.body and self._bodies.setdefault(hash(url_key(target_of(request))), body) != body:
            self._note(Unanswered(request, clash="replay cannot tell it from another POST, whose answer differs"))

    def _note(self, unanswered: Unanswered) -> None:
        if len(self.unanswered) < MOST_REQUESTS:
            self.unanswered[target_of(unanswered.request)] = unanswered

    async def _reply(self, request: Request) -> Reply | None:
        headers = request.headers
        if self._loads.is_load(request):
            return _reply_with(request, *self._document, cached=False) if self._loads.admit() else STAY
        if header(headers, "sec-fetch-dest") == "document":
            return STAY
        if not self._loads.count:  # the tab's last page is still speaking
            return None
        if request.method == "OPTIONS" and (method := header(headers, "access-control-request-method")):
            allowed = header(headers, "access-control-request-headers")
            return Reply(204, (*_cors(request), (f"{_ALLOW}Methods", method), (f"{_ALLOW}Headers", allowed)))
        if refusal := self.traffic.policy.admit(request).reason:
            self._note(Unanswered(request, refusal=str(refusal)))
            return None
        if not (found := self.look_up(request)):
            return Reply(404, (*_cors(request), ("Cache-Control", "no-store")))  # as replay does
        try:
            stored = self._ranged.get(request.url) or await self._lookup.read(found)
        except CannotContinue as error:
            self._note(Unanswered(request, damage=str(error)))
            return None
        if header(headers, "range"):
            self._ranged[request.url] = stored
        # What is amiss must not be cached, or the next page that lacks it would never ask.
        return _reply_with(request, *stored, cached=target_of(request) not in self.unanswered)


def _cors(request: Request) -> Headers:
    """Replay tools serve everything from one origin, so nothing is ever withheld from a page."""
    origin = header(request.headers, "origin")
    return ((f"{_ALLOW}Origin", origin), (f"{_ALLOW}Credentials", "true"), ("Vary", "Origin")) if origin else ()


def _reply_with(request: Request, response: Response, spool: Spool, *, cached: bool) -> Reply:
    replaced = "access-control-allow-origin", "access-control-allow-credentials", "content-length", "transfer-encoding"
    headers = (*without(response.headers, *replaced), *_cors(request))
    if not cached:
        headers = (*without(headers, "cache-control"), ("Cache-Control", "no-store"))
    status, start, stop = response.status, 0, spool.size
    if status == 200 and not header(headers, "content-encoding") and (asked := ranges.asked_by(request, spool.size)):
        start, stop = asked
        if start >= stop:
            return Reply(416, (("Content-Range", f"bytes */{spool.size}"),))
        status, headers = 206, (*headers, ("Content-Range", f"bytes {start}-{stop - 1}/{spool.size}"))
    content = spool.body.content if spool.body else None
    body = content[start:stop] if isinstance(content, bytes) else spool.read(start, stop)
    return Reply(status, (*headers, ("Content-Length", str(stop - start))), body)
