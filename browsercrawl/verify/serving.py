"""The replay of one of `verify`'s tabs. It tells what it answered, and lets the browser keep files that pages share."""

from dataclasses import replace
from importlib.resources import files

from ..model.http import Headers
from ..model.urls import normalize
from ..replay.answering import Reply
from ..replay.catalogue import Catalogue
from ..replay.likeness import is_navigation
from ..replay.loads import Loads
from ..replay.matching import Fit
from ..replay.pywb import Pywb
from ..replay.server import Answered, ReplayServer

FRAME_PATH = "/frame.html"
MOST_REQUESTS = 100_000  # that one page is held to account for
_STATIC = "/static/"


class WatchedReplay(ReplayServer):
    def __init__(self, catalogue: Catalogue, pywb: Pywb) -> None:
        super().__init__(catalogue, pywb)
        self.answered: list[Answered] = []  # since the page was opened
        self._stamp = ""
        self._kept: dict[tuple[str, str], Answered] = {}  # by timestamp and URL

    def start_afresh(self, stamp: str) -> None:
        self.loads, self.answered, self._stamp = Loads(), [], stamp

    def note_if_kept(self, url: str, referrer: str) -> None:
        """The browser does not ask for what it has kept, but the page answers for it all the same."""
        kept = self._kept.get((self._stamp, normalize(url) or url))
        if kept and kept.match and (load := self.loads.of_embed(self._stamp, referrer)):
            load.served[kept.match.capture] = None
            self._add(replace(kept, load=load))

    def own_file(self, path: str) -> Reply | None:
        """pywb's process is then needed only for its site rules, and for addresses that escape rewriting."""
        if path == FRAME_PATH:
            return Reply.of(_packaged("frame.html"), "text/html")
        if path == f"{_STATIC}sw.js":
            return Reply.of(_packaged("keeping.js"), "text/javascript", ("Service-Worker-Allowed", "/"))
        if path.startswith(_STATIC) and (script := self.pywb.static_file(path.removeprefix(_STATIC))):
            return Reply.of(script, "text/javascript", ("Cache-Control", "max-age=86400"))
        return None

    def note(self, answered: Answered) -> Headers:
        self._add(answered)
        if not self._is_same_for_every_page(answered):
            return ()
        self._kept[self._stamp, answered.request.url] = answered
        return (("X-May-Be-Kept", "1"),)

    def _add(self, answered: Answered) -> None:
        if len(self.answered) < MOST_REQUESTS:
            self.answered.append(answered)

    def _is_same_for_every_page(self, answered: Answered) -> bool:
        request, load, match = answered.request, answered.load, answered.match
        if not (load and match) or match.fit != Fit.SAME or request.method != "GET" or is_navigation(request):
            return False
        twins = self.catalogue.under(match.capture.key, load.time)
        return {each.digest for each in twins if self.catalogue.crawl_of(each) == load.crawl} == {match.capture.digest}


def _packaged(name: str) -> bytes:
    return (files(__package__) / name).read_bytes()
