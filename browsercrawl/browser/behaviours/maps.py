"""Maps and deep-zoom pictures: every zoom level of each layer at the first view's centre, and the views around it."""

import math
from collections import defaultdict
from collections.abc import Iterable

from ...model.phrases import split
from ...model.reasons import Code, Reason
from ..driver.frames import Frame
from ..explore.controls import Control
from ..explore.explorer import Explorer
from ..explore.steps import Step
from .tiles import have_manifest, tile_layers

MOST_LEVELS = 30
KEY_PANS = 4
# From the first view around its eight neighbours and back.
RING = [(1, 0), (0, 1), (-1, 0), (-1, 0), (0, -1), (0, -1), (1, 0), (1, 0), (-1, 1)]


class Maps:
    def __init__(self) -> None:
        self._layers: defaultdict[Frame, set[str]] = defaultdict(set)  # those that were gone through
        self._judged: Step | None = None
        self._walked: Explorer | None = None  # the latest loading of the page in which a map was dealt with
        self._controls: set[str] = set()  # the keys of the maps' own

    def applies(self, explorer: Explorer) -> bool:
        if self._walked and explorer is not self._walked:
            return True
        step = explorer.last
        return step is not None and step is not self._judged and bool(_layers_in(explorer, step))

    async def run(self, explorer: Explorer) -> None:
        if self._walked and explorer is not self._walked:
            self._leave_unless_changed(explorer)
        elif step := explorer.last:
            self._judged = step
            await self._go_through(explorer, step)

    def _leave_unless_changed(self, explorer: Explorer) -> None:
        """The page was opened again. At another pixel ratio its map may have other tiles."""
        self._walked, requested = explorer, explorer.operator.requested_by_opening
        if tile_layers(requested, requested) <= set().union(*self._layers.values()):
            explorer.claim(*(control for control in explorer.met if control.key in self._controls))
            explorer.agenda.ignore_revealed(lambda new: new.gesture.startswith("Arrow"))

    async def _go_through(self, explorer: Explorer, step: Step) -> None:
        cause, layers = step.control, _layers_in(explorer, step)
        known, zoom = self._layers[cause.frame], _zoom_controls(explorer, cause)
        is_zooming = cause.key in (control.key for control in zoom)
        if not (is_zooming or layers & known or await _is_map(explorer, step, zoom)):
            return
        explorer.last = None
        if cause.repeats:
            explorer.claim(cause)  # a map has no last page
        if not (is_zooming or layers - known):
            return
        known |= layers
        pans = _pan_controls(explorer, zoom[0] if zoom else cause)
        explorer.claim(*zoom, *pans)
        self._walked = explorer
        self._controls.update(control.key for control in (*zoom, *pans))
        # A map listens for keys anew whenever it gets the focus.
        explorer.agenda.ignore_revealed(lambda new: new.frame is cause.frame and new.gesture.startswith("Arrow"))
        if have_manifest(step.asked, explorer.operator.requested):
            surfaces = {pan.element for pan in pans}
            explorer.claim(*(control for control in explorer.met if control.element in surfaces))
            explorer.fruitful = [each for each in explorer.fruitful if each is not step]  # no need to repeat it
            return
        if zoom:
            await _walk_levels(explorer, zoom, depth=0 if not is_zooming else 1 if cause.key == zoom[0].key else -1)
        await _look_around(explorer, pans, cause)
        await explorer.look_again()


def _layers_in(explorer: Explorer, step: Step) -> set[str]:
    return tile_layers(step.asked, explorer.operator.requested)


async def _is_map(explorer: Explorer, step: Step, zoom: list[Control]) -> bool:
    """A shop's pictures, by product and number, span a grid too. But a map can be zoomed, or dragged both ways."""
    cause = step.control
    if cause.gesture == "swipe":
        down = await explorer.use(cause, direction=(0, 1))
        await explorer.use(cause, direction=(0, -1))
        return down is not None and bool(_layers_in(explorer, down))
    is_for_map = cause.filters or not (step.changes.worded or cause.purpose.only_reads)
    return is_for_map and len(zoom) == 2 and zoom[0].gesture == "click"


def _zoom_controls(explorer: Explorer, near: Control) -> list[Control]:
    """The way in, and the way out if there is one. The wheel serves where there are no buttons."""
    controls = [control for control in explorer.met if control.frame is near.frame]
    buttons = [control for control in controls if control.gesture == "click"]
    way_in = _nearest((button for button in buttons if button.magnifies or button.label == "+"), near)
    way_out = _nearest(filter(_reduces, buttons), way_in or near)
    if not (way_in and (way_out or way_in.magnifies)):
        way_in = _nearest((control for control in controls if control.gesture == "wheelUp"), near)
        way_out = way_in and _nearest((control for control in controls if control.gesture == "wheel"), way_in)
    return [way for way in (way_in, way_out) if way]


def _reduces(button: Control) -> bool:
    return button.label in ("-", "\N{MINUS SIGN}", "\N{EN DASH}") or "zoom out" in split(
        f"{button.label} {button.names}"
    )


def _pan_controls(explorer: Explorer, near: Control) -> list[Control]:
    gestures = "swipe", "point", "ArrowRight", "ArrowDown", "wheel", "wheelUp"
    alike = ([c for c in explorer.met if c.frame is near.frame and c.gesture == gesture] for gesture in gestures)
    return [nearest for controls in alike if (nearest := _nearest(controls, near))]


def _nearest(controls: Iterable[Control], to: Control) -> Control | None:
    """A page may have several maps."""
    return min(controls, key=lambda control: math.dist(control.centre, to.centre), default=None)


async def _walk_levels(explorer: Explorer, zoom: list[Control], depth: int) -> None:
    """To both ends, and back to the first level, from which we are `depth` steps in."""
    way_in, *others = zoom
    steps = await _repeat(explorer, way_in, MOST_LEVELS)
    if steps == MOST_LEVELS:
        explorer.findings.omit(Reason(Code.MAP_GOES_FURTHER))
    for way_out in others:
        depth += steps - await _repeat(explorer, way_out, steps + MOST_LEVELS)
        await _repeat(explorer, way_in, -depth)


async def _repeat(explorer: Explorer, control: Control, most: int) -> int:
    """Returns how often the control had an effect."""
    for done in range(most):
        step = await explorer.use(control, afresh=not done)
        if not step or not (step.asked or step.changes.moved):
            return done
    return most


async def _look_around(explorer: Explorer, pans: list[Control], cause: Control) -> None:
    if surface := next((pan for pan in pans if pan.gesture == "swipe"), None):
        way_back = [(1, 0)] if cause is surface else []
        steps = [await explorer.use(surface, direction=direction) for direction in way_back + RING]
    else:
        steps = [await explorer.use(pan) for pan in pans if pan.gesture.startswith("Arrow") for _ in range(KEY_PANS)]
    if any(step and (step.asked or step.changes.moved) for step in steps):
        explorer.findings.omit(Reason(Code.MAP_GOES_FURTHER), own=not cause.in_furniture)
