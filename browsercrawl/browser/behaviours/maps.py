"""Maps and deep-zoom pictures: every zoom level of each layer at the first view's centre, and the views around it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Set
from urllib.parse import urlsplit

from ...model.reasons import Code, Reason
from ..driver.frames import Frame
from ..explore.controls import Control, Purpose
from ..explore.explorer import Explorer
from ..explore.operator import Step

MOST_LEVELS = 30
KEY_PANS = 4
MOST_COMPARED = 100
# From the first view around its eight neighbours and back.
RING = [(1, 0), (0, 1), (-1, 0), (-1, 0), (0, -1), (0, -1), (1, 0), (1, 0), (-1, 1)]
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
MANIFEST = re.compile(r"(.+)(?:info\.json|\.dzi|ImageProperties\.xml)(?:\?.*)?")


class Maps:
    def __init__(self) -> None:
        self._layers: defaultdict[Frame, set[str]] = defaultdict(set)  # those that were gone through
        self._zooms: dict[Frame, list[Control]] = {}  # one way, and the other

    def applies(self, explorer: Explorer) -> bool:
        return bool(_layers_found(explorer))

    async def run(self, explorer: Explorer) -> None:
        step, layers = explorer.last, _layers_found(explorer)
        explorer.last = None
        assert step
        cause, frame = step.control, step.control.frame
        if cause.repeats:
            explorer.claim(cause)  # a map has no last page
        if not (_zooms(cause) or layers - self._layers[frame]):
            return
        self._layers[frame] |= layers
        if _zooms(cause) or not self._zooms.get(frame):
            self._zooms[frame] = _zoom_pair(explorer, cause)
        zoom = self._zooms[frame]
        pans = [c for c in explorer.met if c.frame is frame and c.gesture.startswith(("swipe", "Arrow", "wheel"))]
        pans = _nearest(pans, zoom[0] if zoom else cause)
        explorer.claim(*zoom, *pans)
        # A map listens for keys anew whenever it gets the focus.
        explorer.agenda.ignore_revealed(lambda control: control.frame is frame and control.gesture.startswith("Arrow"))
        if _is_named_by_manifest(step, explorer.operator.requested):
            explorer.findings.fruitful_controls.discard(cause.key)
            return
        if zoom:
            await _walk_levels(explorer, zoom, depth=int(_zooms(cause)))
        await _look_around(explorer, pans, cause)
        await explorer.look_again()


def _layers_found(explorer: Explorer) -> set[str]:
    return tile_layers(explorer.last.changes.found, explorer.operator.requested) if explorer.last else set()


async def _walk_levels(explorer: Explorer, zoom: list[Control], depth: int) -> None:
    """To both ends, and back to the first level, which lies `depth` steps behind."""
    one_way, *others = zoom
    depth += await _repeat(explorer, one_way, MOST_LEVELS)
    for way_back in others:
        depth -= await _repeat(explorer, way_back, MOST_LEVELS)
        await _repeat(explorer, one_way, -depth)


async def _look_around(explorer: Explorer, pans: list[Control], cause: Control) -> None:
    if surface := next((pan for pan in pans if pan.gesture == "swipe"), None):
        way_back = [(1, 0)] if cause is surface else []
        steps = [await explorer.use(surface, direction=direction) for direction in way_back + RING]
    else:
        steps = [await explorer.use(pan) for pan in pans if pan.gesture.startswith("Arrow") for _ in range(KEY_PANS)]
    if any(step and (step.changes.found or step.changes.moved) for step in steps):
        explorer.findings.omit(Reason(Code.MAP_GOES_FURTHER), own=not cause.in_furniture)


def tile_layers(found: Set[str], requested: Set[str]) -> set[str]:
    """The shapes of the found URLs whose numbers, with those of earlier ones, span a grid. Hosts may take turns."""
    new = _by_shape(found & requested)
    if not (shapes := {shape for shape, tiles in new.items() if len(tiles) > 1}):
        return set()
    known = _by_shape(requested)
    return {shape for shape in shapes if _is_grid(known[shape][:MOST_COMPARED])}


def _by_shape(urls: Iterable[str]) -> dict[str, list[list[str]]]:
    numbers = defaultdict(list)
    for url in sorted(urls):
        address = url.split("/", 3)[-1]
        numbers[NUMBER.sub("#", address)].append(NUMBER.findall(address)[-8:])
    return numbers


def _is_grid(tiles: list[list[str]]) -> bool:
    """Whether two columns share two rows."""
    for x in range(len(tiles[0])):
        for y in range(x):
            columns = defaultdict(set)
            for tile in tiles:
                columns[tile[x]].add(tile[y])
            rows = [each for each in columns.values() if len(each) > 1]
            if any(len(one & other) > 1 for position, one in enumerate(rows) for other in rows[:position]):
                return True
    return False


def _zooms(control: Control) -> bool:
    is_button = control.gesture == "click" and control.repeats
    is_signed = control.label[-1:] in ("+", "-", "−", "–") or control.purpose in (Purpose.ONWARD, Purpose.BACKWARD)
    return control.gesture.startswith("wheel") or (is_button and is_signed)


def _zoom_pair(explorer: Explorer, cause: Control) -> list[Control]:
    """The way that `cause` or the nearest zoom control goes, and the way back if there is one."""
    zooms = [control for control in explorer.met if control.frame is cause.frame and _zooms(control)]
    ways = [control for control in zooms if control.magnifies] or [c for c in zooms if c.gesture == "wheelUp"]
    one_way = cause if _zooms(cause) else next(iter(_nearest(ways, cause)), None)
    if not one_way:
        return []
    others = [c for c in zooms if (c.place, c.is_key) == (one_way.place, one_way.is_key) and c.key != one_way.key]
    return [one_way, *sorted(others, key=lambda other: math.dist(other.centre, one_way.centre))[:1]]


def _nearest(controls: list[Control], to: Control) -> list[Control]:
    """One for each gesture. A page may have several maps."""
    farthest_first = sorted(controls, key=lambda control: -math.dist(control.centre, to.centre))
    return list({control.gesture: control for control in farthest_first}.values())


async def _repeat(explorer: Explorer, control: Control, most: int) -> int:
    """Returns how often the control had an effect."""
    for done in range(most):
        step = await explorer.use(control, afresh=not done)
        if not step or not (step.changes.found or step.changes.moved):
            return done
    return most


def _is_named_by_manifest(step: Step, requested: Iterable[str]) -> bool:
    """Whether the crawl takes the whole picture from its IIIF, Deep Zoom or Zoomify description."""
    stems = tuple(urlsplit(match[1]).path for url in requested if (match := MANIFEST.fullmatch(url)))
    return any(urlsplit(url).path.startswith(stems) for url in step.changes.found if url.startswith("http"))
