"""A second look at a page, by someone who knows nothing of the crawl and goes on by the page's links."""

import json
import time
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

from ..browser.driver.frames import Frame, Frames
from ..browser.settle.settler import Settler
from ..browser.settle.transfers import Transfers
from .playback import Playback

_CLICK = (files(__package__) / "reader.js").read_text("utf-8").rstrip().removesuffix(";")
_GO_BACK = """(({ opensPage, home }) => {
  if (navigation.currentEntry.key !== home.key) navigation.traverseTo(home.key);
  return opensPage;
})(window[Symbol.for("reader")])"""


class Stranger:
    """Implements the tab's `Reader`, for one load. What `playback` cannot answer meanwhile is what a reader lacks."""

    pixel_ratio = 2  # as pywb and ReplayWeb.page tell every page

    def __init__(self, playback: Playback, destinations: Iterable[str], seconds: float) -> None:
        self.tried: set[str] = set()
        self.routed: list[str] = []  # of those, the ones that a script took over
        self.is_cut_short = False
        self._playback = playback
        self._destinations = list(destinations)
        self._seconds = seconds

    async def read(self, frames: Frames, top: Frame, settler: Settler, transfers: Transfers) -> None:
        async def act(expression: str) -> Any:
            transfers.progressed()
            answer = await frames.evaluate(top, f"(async () => JSON.stringify({expression}))()")
            await settler.run(top, "rest")
            await settler.settle()
            return json.loads(answer["result"].get("value", "null")) if answer else None

        until, unanswered = time.monotonic() + self._seconds, self._playback.unanswered
        while wanted := [url for url in self._destinations if url not in self.tried]:
            if settler.is_interrupted() or time.monotonic() > until:
                self.is_cut_short = True
                return
            before = set(unanswered)
            outcome = await act(f"({_CLICK})({json.dumps(wanted)})") or {"passed": [], "taken": None}
            self.tried.update(outcome["passed"])
            if not outcome["taken"]:
                self.is_cut_short = bool(self.routed)  # the way back may have led to a view without the other links
                return
            self.tried.add(outcome["taken"])
            self.routed.append(outcome["taken"])
            # A router that lacks its data and loads the page instead has cost the reader nothing.
            has_recovered = await act(_GO_BACK)
            for target in unanswered.keys() - before:
                if has_recovered or transfers.is_noise(unanswered[target].request.url):
                    del unanswered[target]
