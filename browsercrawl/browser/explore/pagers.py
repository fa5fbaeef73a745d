"""A page's pagers, which have other rows to go through under each filter, tab and sort order."""

from .controls import Control, Purpose
from .items import Item
from .steps import Step

MOST_COMBINATIONS = 60  # of choices that show the same content in other ways


class Pagers:
    def __init__(self) -> None:
        self.has_left_orders = False
        self._buttons: dict[str, Control] = {}
        self._numbered: dict[str, Control] = {}  # pages that were fruitful
        self._length = 0  # of the longest, in pages
        self._orders = 0

    def note(self, step: Step, again: Item | None) -> None:
        cause = step.control
        if cause.heads_column:
            return
        if again and again.fruitful and (again.fruitful > 1 or cause.purpose is Purpose.ONWARD) and not cause.is_key:
            self._buttons[cause.key] = cause
            self._length = max(self._length, again.fruitful)
        elif step.changes.found and cause.label.isdigit():
            self._numbered[cause.key] = cause
            self._length = max(self._length, len(self._numbered))

    def is_sorting(self, step: Step) -> bool:
        """Whether it brought a list's rows in a new order."""
        cause = step.control
        is_other = not (cause.filters or cause.discloses or cause.leads_on or self._is_pager(cause))
        return is_other and (step.rearranged or cause.heads_column) and bool(step.changes.found)

    def after(self, item: Item, step: Step, *, is_original: bool) -> list[Item]:
        """Items to go through the list that `step` may have put in place. One barren use shows that it did not."""
        cause, is_sorting = step.control, self.is_sorting(step)
        if not step.changes.found or self._is_pager(cause) or cause.purpose >= Purpose.BACKWARD:
            return []
        if not is_sorting and (item.repeats or not (cause.filters or step.changes.removed)):
            return []
        self._orders += is_sorting
        if is_sorting and self._orders * self._length > MOST_COMBINATIONS:
            self.has_left_orders = True
            return []
        pagers = [*self._buttons.values()][-3:]
        if is_original and not pagers:
            pagers = sorted(self._numbered.values(), key=lambda page: (page.label == "1", len(page.label), page.label))
        return [Item(pager, repeats=1, is_probe=True) for pager in pagers if pager.frame is cause.frame]

    def _is_pager(self, control: Control) -> bool:
        return control.key in self._buttons or control.label.isdigit()
