"""Charts on a canvas: a click on each of their shapes, for the details behind it."""

from ...model.reasons import Code, Reason
from ..explore.controls import Control
from ..explore.explorer import Explorer
from ..explore.pagers import MOST_COMBINATIONS

PROBES = 6  # from all over the canvas, before it is taken to hold nothing
# For a canvas whose picture cannot be read.
GRID = [((column + 0.5) / 6, (row + 0.5) / 4) for row in range(4) for column in range(6)]
LEFT = Reason(Code.EXPLORING_BOUND, "a canvas still brought more when it was left")


class Canvases:
    def applies(self, explorer: Explorer) -> bool:
        return (control := explorer.agenda.peek()) is not None and control.gesture == "point"

    async def run(self, explorer: Explorer) -> None:
        canvas = explorer.agenda.take().control
        explorer.claim(canvas)
        shapes = await explorer.operator.ask(canvas.frame, "spots", key=canvas.key)
        spots = [(round(x, 4), round(y, 4)) for x, y in shapes or GRID]
        probes = spots[:: -(-len(spots) // PROBES)]
        if await _click(explorer, canvas, probes):
            rest = [spot for spot in spots if spot not in probes]
            is_still_yielding = await _click(explorer, canvas, rest[:MOST_COMBINATIONS])
            if is_still_yielding and (not shapes or len(rest) > MOST_COMBINATIONS):
                explorer.findings.omit(LEFT, own=not canvas.in_furniture)
        await explorer.look_again()


async def _click(explorer: Explorer, canvas: Control, spots: list[tuple[float, float]]) -> bool:
    """Whether that asked for anything, or showed new text."""
    steps = [await explorer.use(canvas, spot=spot) for spot in spots]
    return any(step and (step.asked or step.text) for step in steps)
