"""Opens a page again on other screens, if its scripts choose pictures by the window's width or the pixel ratio.

That comes before exploring, since every reader with such a screen sees those pictures. Replay tools report a pixel
ratio of 2, so the page is then explored at that ratio.
"""

from ...model.reasons import Code, Reason
from ...model.values import shape_of, without_volatile
from ..explore.controls import PICTURE
from ..explore.explorer import Explorer, Opening, Screen
from ..reports import ScreenUse
from ..sampling import BARREN_PAGES, Signature

SHARP = 2
PHONE = 390, 844
LARGER = (1920, 1080), (1440, 900), (768, 1024)  # tried if the phone got other pictures
LEFT = Reason(Code.EXPLORING_BOUND, "no time was left for the pictures of other screens")
NO_CONTROLS: frozenset[str] = frozenset()


class OtherScreens:
    """The first view on each screen."""

    def __init__(self) -> None:
        self.found_sharper = False
        self._asked: Explorer | None = None
        self._plan: list[Opening] = []
        self._readers: list[Signature] = []
        self._sizers: list[Signature] = []
        self._pictures: set[str] = set()  # that the earlier openings loaded
        self._is_put_off = False  # until exploring is done
        self._is_under_way = False

    def applies(self, explorer: Explorer) -> bool:
        if self._is_put_off:
            return not (explorer.has_work or explorer.reopening)
        return self._asked is None or (self._is_under_way and explorer is not self._asked)

    async def run(self, explorer: Explorer) -> None:
        pictures = set(map(without_volatile, explorer.operator.pictures))
        if self._asked is None:
            await self._make_plan(explorer)
        elif self._is_put_off:
            self._is_put_off = False
        else:
            self._judge(explorer, pictures - self._pictures)
        self._asked, self._pictures = explorer, pictures
        if not self._is_put_off:
            self._go_on(explorer)

    def _go_on(self, explorer: Explorer) -> None:
        if self._plan and explorer.is_out_of_time:
            explorer.findings.omit(LEFT)
            self._plan = []
        self._is_under_way = bool(self._plan)
        if self._plan:
            explorer.give_up()
            explorer.reopening = self._plan.pop(0)

    async def _make_plan(self, explorer: Explorer) -> None:
        uses = await _screen_uses(explorer)
        folders = (shape_of(url).rpartition("/")[0] for use in uses for url in use["sized"])
        self._sizers = [Signature(("width", folder), BARREN_PAGES) for folder in folders]
        self._readers = [Signature(("ratio", url), BARREN_PAGES) for use in uses for url in use["ratio_readers"]]
        is_sharper = any(map(explorer.yields.is_worth_trying, self._readers))
        usual = explorer.opening.screen._replace(pixel_ratio=SHARP if is_sharper else 1)
        if any(map(explorer.yields.is_worth_trying, self._sizers)):
            self._plan.append(Opening(Screen(*PHONE, usual.pixel_ratio), NO_CONTROLS))
        if not (self._plan or is_sharper):
            return
        self._is_put_off = not _can_start_afresh(explorer)
        if not self._is_put_off:
            self._plan.append(Opening(usual))
        elif is_sharper:
            self._plan.append(Opening(usual, NO_CONTROLS))

    def _judge(self, explorer: Explorer, new: set[str]) -> None:
        screen = explorer.opening.screen
        if screen.pixel_ratio == SHARP:
            self.found_sharper |= bool(new)
            explorer.yields.note(new, *self._readers)
        if screen[:2] == PHONE:
            explorer.yields.note(new, *self._sizers)
            self._plan[:0] = [Opening(Screen(*size, screen.pixel_ratio), NO_CONTROLS) for size in LARGER if new]


class OtherRatio:
    """Once exploring is done, the gestures that loaded pictures are made again at the other pixel ratio."""

    def __init__(self, screens: OtherScreens) -> None:
        self._screens = screens
        self._openers: set[str] = set()
        self._pictures: set[str] = set()
        self._asked: Explorer | None = None
        self._screen: Screen | None = None  # on which the page was explored
        self._has_run = False

    def applies(self, explorer: Explorer) -> bool:
        is_due = not (self._has_run or explorer is self._asked or explorer.has_work)
        return is_due and bool(explorer.fruitful or self._pictures)

    async def run(self, explorer: Explorer) -> None:
        self._asked, self._screen = explorer, self._screen or explorer.opening.screen
        loaded = set(map(without_volatile, explorer.operator.pictures))
        for step in explorer.fruitful:
            # A picture may have come from the tab's cache. A lightbox's route is none, though it may name one.
            pictures = {url for url in step.asked if url in loaded or (PICTURE.search(url) and "#" not in url)}
            if pictures and not (step.control.player or step.control.frame.gone):
                self._openers.add(explorer.origin_of(step.control).key)
                self._pictures |= pictures
        if not explorer.reopening and self._is_new_to_site(explorer) and await self._may_differ(explorer):
            self._reopen(explorer, self._screen)

    def _is_new_to_site(self, explorer: Explorer) -> bool:
        return not all(explorer.memory.is_done("both ratios", url) for url in self._pictures)

    async def _may_differ(self, explorer: Explorer) -> bool:
        uses = await _screen_uses(explorer)
        return self._screens.found_sharper or any(use["ratio_on_gesture"] for use in uses)

    def _reopen(self, explorer: Explorer, screen: Screen) -> None:
        self._has_run = True
        if explorer.is_out_of_time:
            explorer.findings.omit(LEFT, own=screen.pixel_ratio != SHARP)
            return
        for url in self._pictures:
            explorer.memory.note_done("both ratios", url)
        other = screen._replace(pixel_ratio=1 if screen.pixel_ratio == SHARP else SHARP)
        explorer.reopening = Opening(other, frozenset(self._openers))


def _can_start_afresh(explorer: Explorer) -> bool:
    """A user's script runs only once, and a page that took long to load would have no time left for its controls."""
    return not explorer.findings.has_user_script and explorer.share_of_time_left > 0.7


async def _screen_uses(explorer: Explorer) -> list[ScreenUse]:
    operator = explorer.operator
    return list(filter(None, [await operator.ask(frame, "screens") for frame in operator.frames_with("reads_screen")]))
