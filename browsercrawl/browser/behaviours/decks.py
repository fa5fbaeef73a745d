"""Slide decks with columns: each step to the right is followed down to the column's end."""

from ..explore.controls import Control
from ..explore.explorer import Explorer


class Decks:
    def applies(self, explorer: Explorer) -> bool:
        step = explorer.last
        if not step or step.control.gesture != "ArrowRight":
            return False
        return bool(step.changes.moved or step.changes.found) and _down_key(explorer, step.control) is not None

    async def run(self, explorer: Explorer) -> None:
        step, explorer.last = explorer.last, None
        if step and (down := _down_key(explorer, step.control)):
            explorer.agenda.put_first(down)


def _down_key(explorer: Explorer, right: Control) -> Control | None:
    keys = (control for control in reversed(explorer.met) if control.gesture == "ArrowDown")
    return next((key for key in keys if key.frame is right.frame), None)
