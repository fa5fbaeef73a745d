"""Opens a page again on other screens, if its scripts choose pictures by the window's width or the pixel ratio."""

from ...model.reasons import Code, Reason
from ...model.values import shape_of, without_volatile
from ..explore.controls import PICTURE
from ..explore.explorer import Explorer, Opening
from ..reports import ScreenUse
from ..sampling import BARREN_PAGES, Signature
from ..settings import Screen

PHONE = Screen(390, 844)
LARGER = Screen(1920, 1080), Screen(1440, 900), Screen(768, 1024)  # tried if the phone got other pictures
LEFT = Reason(Code.EXPLORING_BOUND, "no time was left for the pictures of other screens")
NO_CONTROLS: frozenset[str] = frozenset()
LAST_SHARE = 0.1  # of the page's time: with less, it is not opened again


class OtherWidths:
    """The first view in other windows. Every reader with such a window sees it, so it comes before exploring."""

    def __init__(self) -> None:
        self._asked: Explorer | None = None
        self._plan: list[Opening] = []
        self._signatures: list[Signature] = []
        self._pictures: set[str] = set()  # that the earlier openings loaded
        self._is_put_off = False  # until exploring is done

    def applies(self, explorer: Explorer) -> bool:
        if self._is_put_off:
            return not (explorer.has_work or explorer.reopening)
        return self._asked is None or (explorer is not self._asked and self._is_ours(explorer))

    async def run(self, explorer: Explorer) -> None:
        pictures = _pictures_of(explorer)
        if self._asked is None:
            await self._make_plan(explorer)
        elif self._is_put_off:
            self._is_put_off = False
        elif explorer.opening.screen == PHONE:
            explorer.yields.note(new := pictures - self._pictures, *self._signatures)
            self._plan[:0] = [Opening(screen, NO_CONTROLS) for screen in LARGER if new]
        self._asked, self._pictures = explorer, pictures
        if not self._plan or self._is_put_off:
            return
        explorer.give_up()
        if explorer.share_of_time_left < LAST_SHARE:
            explorer.findings.omit(LEFT)
        else:
            explorer.reopening = self._plan.pop(0)

    def _is_ours(self, explorer: Explorer) -> bool:
        return explorer.opening.controls == NO_CONTROLS and explorer.opening.screen in (PHONE, *LARGER)

    async def _make_plan(self, explorer: Explorer) -> None:
        folders = (shape_of(url).rpartition("/")[0] for use in await _screen_uses(explorer) for url in use["sized"])
        self._signatures = [Signature(("width", folder), BARREN_PAGES) for folder in folders]
        if not any(map(explorer.yields.is_worth_trying, self._signatures)):
            return
        # A user's script runs only once, and a page that is slow to load would have no time left for its controls.
        self._is_put_off = explorer.findings.has_user_script or explorer.share_of_time_left < 0.85
        self._plan = [Opening(PHONE, NO_CONTROLS), *([] if self._is_put_off else [explorer.opening])]


class PlainRatio:
    """The first view, and the gestures that loaded pictures, again at pixel ratio 1.

    It can come last, because pywb and ReplayWeb.page report the ratio that the page was explored at.
    """

    def __init__(self) -> None:
        self._asked: Explorer | None = None
        self._openers: set[str] = set()
        self._by_gestures: set[str] = set()
        self._readers: list[Signature] = []
        self._pictures: set[str] | None = None  # all that were loaded before it

    def applies(self, explorer: Explorer) -> bool:
        return explorer is not self._asked and not explorer.has_work

    async def run(self, explorer: Explorer) -> None:
        self._asked, pictures = explorer, _pictures_of(explorer)
        if self._pictures is not None:
            explorer.yields.note(pictures - self._pictures, *self._readers)
            return
        self._note_openers(explorer, pictures)
        if explorer.reopening:
            return
        uses = await _screen_uses(explorer)
        self._readers = [Signature(("ratio", url), BARREN_PAGES) for use in uses for url in use["ratio_readers"]]
        if not any(map(explorer.yields.is_worth_trying, self._readers)):
            return
        if explorer.share_of_time_left < LAST_SHARE:
            explorer.findings.omit(LEFT, own=False)
            return
        is_known = all(explorer.memory.is_done("both ratios", url) for url in self._by_gestures)
        for url in self._by_gestures:
            explorer.memory.note_done("both ratios", url)
        self._pictures = pictures
        plain = explorer.settings.screen._replace(pixel_ratio=1)
        explorer.reopening = Opening(plain, NO_CONTROLS if is_known else frozenset(self._openers))

    def _note_openers(self, explorer: Explorer, loaded: set[str]) -> None:
        for step in explorer.fruitful:
            # A picture may have come from the tab's cache. A lightbox's route is none, though it may name one.
            pictures = {url for url in step.asked if url in loaded or (PICTURE.search(url) and "#" not in url)}
            if pictures and not step.control.player:
                self._openers.add(explorer.origin_of(step.control).key)
                self._by_gestures |= pictures


def _pictures_of(explorer: Explorer) -> set[str]:
    return set(map(without_volatile, explorer.operator.pictures))


async def _screen_uses(explorer: Explorer) -> list[ScreenUse]:
    operator = explorer.operator
    return list(filter(None, [await operator.ask(frame, "screens") for frame in operator.frames_with("reads_screen")]))
