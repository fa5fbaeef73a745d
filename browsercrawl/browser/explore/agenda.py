"""The order in which controls are operated."""

from collections.abc import Callable
from dataclasses import replace

from .controls import Control, Purpose
from .history import History
from .items import Item, next_item
from .pagers import Pagers
from .steps import Step
from .widgets import Widgets

REPEATS_IN_A_ROW = 40  # then the other controls get their turn first, unless they would lose a pager its place
MOST_IN_SWEEP = 300
ORDERS_LEFT = "a list has more pages in its other sort orders"


class Agenda:
    """Depth first: what a control reveals is tried while it is there. It knows nothing of the browser."""

    def __init__(self, slice_of_time: float, is_known_barren: Callable[[Control], bool]) -> None:
        """After `slice_of_time` seconds with one widget, the others go first."""
        self.bound: str | None = None
        self.widgets = Widgets(is_known_barren)
        self._is_known_barren = is_known_barren
        self._slice_of_time = slice_of_time
        self._history = History()
        self._pagers = Pagers()
        self._items: list[Item] = []  # the next is last
        self._admitted: Item | None = None
        self._claimed: set[str] = set()
        self._ignored: list[Callable[[Control], bool]] = []
        self._closer: Control | None = None  # the latest control that only took something away
        self._may_close = False
        self._missed: set[str] = set()  # were not there at their turn

    def add(self, controls: list[Control]) -> None:
        controls = [control for control in _with_choices_last(controls) if not self._is_claimed(control)]
        self._history.original.update(control.key for control in controls)
        self._history.meet(controls)
        self.widgets.adopt(controls)
        self._items += (Item(control) for control in reversed(controls))

    def put_first(self, *controls: Control) -> None:
        self._items += (
            Item(control, is_planned=True) for control in reversed(controls) if not self._is_claimed(control)
        )

    def pending(self) -> list[Control]:
        return [item.control for item in reversed(self._items)]

    def claim(self, *controls: Control) -> None:
        """Leave these to a behaviour, for good."""
        self._claimed.update(control.key for control in controls)
        self._drop_where(lambda item: item.control.key in self._claimed)

    def ignore_revealed(self, test: Callable[[Control], bool]) -> None:
        """Also leave alone the controls yet to appear that pass `test`."""
        self._ignored.append(test)

    def peek(self) -> Control | None:
        while self._items and self._items[-1] is not self._admitted:
            item = self._items[-1]
            is_dead = item.control.frame.gone or self._history.is_idle_link(item.control)
            if not is_dead and self.widgets.admits(item):
                self._admitted = item
            else:
                self._items.pop()
        return self._items[-1].control if self._items else None

    def take(self) -> Item:
        return self._items.pop()

    def look_alikes(self, item: Item) -> list[Item]:
        """`item` and those that can be hurried through with it."""
        first, is_known_barren = item.control, self._is_known_barren(item.control)
        if item.repeats or item.is_planned or not self._history.can_be_hurried(first, is_known_barren=is_known_barren):
            return []
        kind = first.frame, first.shape, first.purpose
        others = (t for t in reversed(self._items) if (t.control.frame, t.control.shape, t.control.purpose) == kind)
        most = MOST_IN_SWEEP if self.widgets.is_required(first) else max(0, self.widgets.patience_left(first))
        return [item, *(other for other in others if not (other.repeats or other.is_planned))][:most]

    def drop(self, items: list[Item]) -> None:
        self._history.note_swept([item.control for item in items])
        self._drop_where(set(items).__contains__)

    def note_absence(self, item: Item) -> None:
        """The control was not there. What closed a view before may bring it back."""
        if not item.repeats:
            self._missed.add(item.control.key)
        if self._closer and self._may_close and item.control.visible and not (item.repeats or item.is_retry):
            self._items += replace(item, is_retry=True), Item(self._closer, repeats=1, is_probe=True)
            self._may_close = False

    def follow_up(self, item: Item, step: Step, gestures: int = 1) -> None:
        """Plan what comes after a gesture: what only this state offers, the next state, and then the rest."""
        cause = item.control
        restored = self._take_note(item, step, gestures)
        revealed = self._news_among(step)
        if any(control.key in self._missed for control in revealed):
            step.changes.moved = True  # a menu has to open once for each of its items
        again = self._again(item, step)
        self._pagers.note(step, again)
        first, later, last = self._sort(revealed, step)
        # Another sort order is paged through before the control is used again, which would reverse it.
        (first if self._pagers.is_sorting(step) else later).extend(self._pagers_after(item, step))
        if again:
            holds_a_place = step.changes.found and step.changes.removed
            (first if holds_a_place or again.repeats % REPEATS_IN_A_ROW else last).append(again)
        if cause.toggles and not item.is_undo and (step.changes.found or step.changes.removed):
            later.append(Item(cause, repeats=1, is_undo=True))
        self._items = [*reversed(last), *self._items, *reversed(later + restored)]
        numbers = self._take_numbers_after(item, step)
        self._items += reversed(first + numbers)
        self._give_way(cause)

    def _take_note(self, item: Item, step: Step, gestures: int) -> list[Item]:
        """Returns the items that are due again."""
        cause, found = item.control, bool(step.changes.found)
        self._history.note(item, step)
        self._missed.discard(cause.key)
        self._may_close |= found
        is_closing = step.changes.removed and not (found or item.repeats) and cause.key not in self._history.original
        if is_closing and cause.gesture == "click":
            self._closer = cause
        if step.redrawn:
            self._items = [replace(each, behind=each.repeats) if each.fruitful else each for each in self._items]
        return self.widgets.note(item, step, gestures)

    def _news_among(self, step: Step) -> list[Control]:
        unclaimed = (control for control in _with_choices_last(step.revealed) if not self._is_claimed(control))
        revealed = [control for control in unclaimed if self._history.is_news(control, step.control)]
        self._history.meet(revealed)
        self.widgets.adopt(revealed, step)
        return revealed

    def _again(self, item: Item, step: Step) -> Item | None:
        again = None if step.strayed else next_item(item, step)
        if not again or self._history.is_worth_repeating(again, step):
            return again
        self.bound = self.bound or again.bound
        return None

    def _sort(self, revealed: list[Control], step: Step) -> tuple[list[Item], ...]:
        """Those for before the cause is repeated, those for after that, and those for the very end."""
        cause = step.control
        is_fleeting = step.changes.removed or cause.purpose is not Purpose.ONWARD
        first, later, last = [], [], []
        for control in revealed:
            if not control.visible or control.purpose is Purpose.LINK:
                last.append(Item(control))
            elif (is_fleeting or control.place == cause.place) and not self._history.leads_away(control, cause):
                first.append(Item(control))
            else:
                later.append(Item(control))
        return first, later, last

    def _pagers_after(self, item: Item, step: Step) -> list[Item]:
        items = self._pagers.after(item, step, is_original=item.control.key in self._history.original)
        if self._pagers.has_left_orders:
            self.bound = self.bound or ORDERS_LEFT
        taken = self._claimed | {each.control.key for each in self._items if not each.is_planned} if items else set()
        return [each for each in items if each.control.key not in taken]

    def _take_numbers_after(self, item: Item, step: Step) -> list[Item]:
        """A pager's other numbers in rising order, or those in the middle would slide out of its window."""
        page = item.control
        if item.is_planned or not page.label.isdecimal():
            return []
        if item.is_probe and not step.changes.found:
            self._drop_where(lambda other: other.is_probe and other.control.place == page.place)
        items = [
            t for t in self._items if t.control.place == page.place and t.control.label.isdecimal() and not t.is_planned
        ]
        self._drop_where(set(items).__contains__)
        return sorted(items, key=lambda item: (int(item.control.label) < int(page.label), int(item.control.label)))

    def _give_way(self, cause: Control) -> None:
        """One widget cannot use up the page's time."""
        widget = self.widgets.of(cause)
        if widget.seconds > self._slice_of_time:
            widget.seconds = 0
            self._items.sort(key=lambda item: self.widgets.of(item.control) is not widget)

    def _is_claimed(self, control: Control) -> bool:
        return control.key in self._claimed or any(test(control) for test in self._ignored)

    def _drop_where(self, test: Callable[[Item], bool]) -> None:
        self._items = [item for item in self._items if not test(item)]


def _with_choices_last(controls: list[Control]) -> list[Control]:
    """The radio button that was chosen follows the rest of its group, which leaves the page as it began."""
    ends = {control.radio_group: position for position, control in enumerate(controls)}
    order = {c: ends[c.radio_group] + 0.5 if c.chosen else position for position, c in enumerate(controls)}
    return sorted(controls, key=order.__getitem__)
