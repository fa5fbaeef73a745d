"""Opens a page again on a screen twice as sharp if its scripts ask for the pixel ratio. Replay tools answer 2."""

import re

from ..explore.controls import PICTURE
from ..explore.explorer import Explorer, Reopening
from ..explore.memory import BARREN_PAGES, Signature
from ..settle.addresses import steady

SHARP = 2
TOKEN = re.compile(r"[0-9a-f]{16,}|\d{7,}", re.I)


class PixelRatio:
    def __init__(self) -> None:
        self._asked: Explorer | None = None
        self._readers: list[Signature] = []
        self._is_read_on_gesture = False
        self._plain: set[str] | None = None  # what was requested at ratio 1
        self._sharp: Explorer | None = None  # the latest one at ratio 2 that was seen to start
        self._is_counted = False
        self._brought: set[str] = set()  # what gestures loaded at ratio 1

    def applies(self, explorer: Explorer) -> bool:
        if self._plain is None:
            is_last_pass = not (explorer.has_work or explorer.reopening) and explorer is not self._asked
            return is_last_pass and bool(explorer.operator.frames_with("pixel_ratio"))
        if explorer is self._asked:
            return False
        return self._sharp is None or not (explorer.has_work or self._is_counted)

    async def run(self, explorer: Explorer) -> None:
        if self._plain is None:
            self._reopen(explorer)
            return
        sharper = await self._sharper_urls(explorer, self._plain)
        explorer.yields.note(sharper, *self._readers)
        self._is_counted = self._sharp is not None
        self._sharp = explorer
        if self._is_counted:
            for item in self._brought:
                explorer.memory.note_done("sharpened", item)
        if not (sharper or self._is_read_on_gesture):
            explorer.give_up()  # the controls would bring what they brought before

    def _reopen(self, explorer: Explorer) -> None:
        self._asked = explorer
        reports = [
            explorer.operator.report(frame)["pixel_ratio"] for frame in explorer.operator.frames_with("pixel_ratio")
        ]
        self._readers = [Signature(("ratio", url), BARREN_PAGES) for report in reports for url in report["readers"]]
        self._is_read_on_gesture = any(report["on_gesture"] for report in reports)
        self._brought = _loaded_by_gestures(explorer)
        if not any(report["unprompted"] for report in reports) and _was_sharpened(self._brought, explorer):
            return
        if any(explorer.yields.is_worth_trying(reader) for reader in self._readers):
            self._plain = set(explorer.operator.requested)
            explorer.reopening = Reopening(explorer.findings.fruitful_controls, SHARP)

    async def _sharper_urls(self, explorer: Explorer, plain: set[str]) -> set[str]:
        """Statistics and advertisements are new on every load, by an id that they draw. A sharper picture has none."""
        tokens = {token for url in plain for token in TOKEN.findall(url)}
        pictures = set(await explorer.operator.ask(explorer.top, "pictures") or ())
        new = explorer.operator.requested - plain
        return {url for url in new if url in pictures or tokens.issuperset(TOKEN.findall(url))}


def _loaded_by_gestures(explorer: Explorer) -> set[str]:
    """A picture may have come from the tab's cache. A lightbox's route is none, though it may name one."""
    requested = set(map(steady, explorer.operator.requested))
    asked = (item for item in explorer.findings.asked_by_gestures if "#" not in item)
    return {item for item in asked if item.partition(" ")[0] in requested or PICTURE.search(item)}


def _was_sharpened(items: set[str], explorer: Explorer) -> bool:
    """Whether other pages have shown the same pictures, and been through them again at ratio 2."""
    return any(map(PICTURE.search, items)) and all(explorer.memory.is_done("sharpened", item) for item in items)
