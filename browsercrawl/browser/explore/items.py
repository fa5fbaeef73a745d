"""An item of the agenda: one use of a control, and whether another follows."""

from dataclasses import dataclass, replace

from .controls import Control, Purpose
from .steps import Step

MOST_REPEATS = 500
# How often in a row a control may change the page without bringing a new URL or new words, as a counter does.
ONWARD_PATIENCE = 60
OTHER_PATIENCE = 8
ASIDE_PATIENCE = 2  # outside the page's own content
ZOOM_PATIENCE = 3  # a viewer that has loaded nothing by then only enlarges what it has
LAP_PATIENCE = 3


@dataclass(frozen=True, eq=False)
class Item:
    control: Control
    repeats: int = 0
    barren: int = 0  # uses in a row
    fruitful: int = 0
    lapped: int = 0  # uses in a row that only showed earlier pictures or rows again
    behind: int = 0  # uses that a pager may need to regain its place
    is_retry: bool = False
    is_probe: bool = False  # ends at once unless it brings something new
    is_planned: bool = False  # a behaviour has set its place in the order, which hurrying would upset
    is_undo: bool = False  # turns a filter off again, so that the next one is seen alone

    @property
    def is_out_of_patience(self) -> bool:
        if self.control.leads_on:
            return self.barren > ONWARD_PATIENCE
        return self.barren > (OTHER_PATIENCE if self.control.is_in_content else ASIDE_PATIENCE)

    @property
    def bound(self) -> str | None:
        """Why stopping here may leave something."""
        if self.is_out_of_patience and self.control.leads_on and self.fruitful:
            return f"a control still changed the page after {ONWARD_PATIENCE} uses that brought nothing new"
        if self.repeats >= MOST_REPEATS:
            return f"a control still brought more after {MOST_REPEATS} uses"
        return None


def next_item(item: Item, step: Step) -> Item | None:
    """The control's next item, with `step` counted in, unless it has plainly come to its end."""
    control, changes = item.control, step.changes
    if item.behind and changes.moved and not changes.found:
        return replace(item, behind=item.behind - 1)
    again = _counted(item, step)
    is_row = control.is_in_row and not control.leads_on  # which a second click would only fold
    has_effect = changes.found or (changes.moved and not (is_row or again.is_probe))
    only_enlarges = control.magnifies and again.repeats >= ZOOM_PATIENCE and not again.fruitful
    return again if control.repeats and has_effect and not only_enlarges and again.lapped < LAP_PATIENCE else None


def _counted(item: Item, step: Step) -> Item:
    changes, found = step.changes, bool(step.changes.found)
    is_lapping = step.retraced or (changes.recurred and not (changes.unseen or changes.advanced))
    is_further = found and (item.control.purpose is Purpose.ONWARD or not step.rearranged)
    return replace(
        item,
        repeats=item.repeats + 1,
        behind=0,
        barren=0 if found or changes.advanced or changes.unseen else item.barren + 1,
        fruitful=item.fruitful + is_further,
        lapped=item.lapped + 1 if is_lapping and not found else 0,
        is_probe=item.is_probe and not found,
    )
