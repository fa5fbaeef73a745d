"""Lightboxes with routes of their own: through their pictures and tabs, and back to the page, without their tools."""

from ...model.reasons import Code, Reason
from ..explore.controls import Control, Purpose
from ..explore.explorer import Explorer
from ..explore.items import MOST_REPEATS

TOOLS_LEFT = Reason(Code.EXPLORING_BOUND, "a lightbox's tools, such as for sharing, were not tried")


class Lightboxes:
    def __init__(self) -> None:
        self._ways: list[Control] = []  # a page's galleries share one lightbox, which shows its controls only once
        self._dead_ends: set[tuple[str, str | None]] = set()  # a way's shape, and a route that it stayed at

    def applies(self, explorer: Explorer) -> bool:
        return explorer.last is not None and explorer.last.opened_lightbox

    async def run(self, explorer: Explorer) -> None:
        step, explorer.last = explorer.last, None
        assert step
        explorer.claim(step.control, *step.revealed)
        shown = [control for control in step.revealed if control.visible]
        self._ways += (control for control in shown if _leads_on(control))
        for control in shown:
            if control.discloses or control.purpose is Purpose.PLAY:
                await explorer.use(control)
        for way in self._ways:
            if (way.shape, step.route) not in self._dead_ends:
                await self._walk(explorer, way, step.route)
        has_tools = any(control.purpose is Purpose.UNKNOWN and control.gesture == "click" for control in shown)
        if has_tools and explorer.memory.is_first_with(TOOLS_LEFT, explorer.findings.url):
            explorer.findings.omit(TOOLS_LEFT, own=False)
        await explorer.operator.close_lightbox(step.control.frame)

    async def _walk(self, explorer: Explorer, way: Control, start: str | None) -> None:
        for advances in range(MOST_REPEATS):
            # Neighbours are loaded ahead, so a new route counts as much as a new URL.
            routes = len(explorer.routes)
            if not (turned := await explorer.use(way)):
                return
            if not (turned.changes.found or len(explorer.routes) > routes):
                if not advances and start and turned.route == start and not turned.changes.moved:
                    self._dead_ends.add((way.shape, start))
                return
        explorer.findings.omit(Reason(Code.EXPLORING_BOUND, f"a lightbox had more than {MOST_REPEATS} pictures"))


def _leads_on(control: Control) -> bool:
    return control.gesture in ("ArrowRight", "swipe") or (control.purpose is Purpose.ONWARD and not control.destination)
