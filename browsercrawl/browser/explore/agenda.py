"""The order in which controls are operated."""

from collections.abc import Callable
from dataclasses import replace

from .controls import Control, Purpose
from .history import History
from .pagers import Pagers
from .steps import Step
from .turns import Turn, next_turn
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
        self._turns: list[Turn] = []  # the next is last
        self._admitted: Turn | None = None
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
        self._turns += (Turn(control) for control in reversed(controls))

    def put_first(self, *controls: Control) -> None:
        self._turns += (
            Turn(control, is_planned=True) for control in reversed(controls) if not self._is_claimed(control)
        )

    def pending(self) -> list[Control]:
        return [turn.control for turn in reversed(self._turns)]

    def claim(self, *controls: Control) -> None:
        """Leave these to a behaviour, for good."""
        self._claimed.update(control.key for control in controls)
        self._drop_where(lambda turn: turn.control.key in self._claimed)

    def ignore_revealed(self, test: Callable[[Control], bool]) -> None:
        """Also leave alone the controls yet to appear that pass `test`."""
        self._ignored.append(test)

    def peek(self) -> Control | None:
        while self._turns and self._turns[-1] is not self._admitted:
            turn = self._turns[-1]
            is_dead = turn.control.frame.gone or self._history.is_idle_link(turn.control)
            if not is_dead and self.widgets.admits(turn):
                self._admitted = turn
            else:
                self._turns.pop()
        return self._turns[-1].control if self._turns else None

    def take(self) -> Turn:
        return self._turns.pop()

    def look_alikes(self, turn: Turn) -> list[Turn]:
        """`turn` and those that can be hurried through with it."""
        first, is_known_barren = turn.control, self._is_known_barren(turn.control)
        if turn.repeats or turn.is_planned or not self._history.can_be_hurried(first, is_known_barren=is_known_barren):
            return []
        kind = first.frame, first.shape, first.purpose
        others = (t for t in reversed(self._turns) if (t.control.frame, t.control.shape, t.control.purpose) == kind)
        most = MOST_IN_SWEEP if self.widgets.is_required(first) else max(0, self.widgets.patience_left(first))
        return [turn, *(other for other in others if not (other.repeats or other.is_planned))][:most]

    def drop(self, turns: list[Turn]) -> None:
        self._history.note_swept([turn.control for turn in turns])
        self._drop_where(set(turns).__contains__)

    def note_absence(self, turn: Turn) -> None:
        """The control was not there. What closed a view before may bring it back."""
        if not turn.repeats:
            self._missed.add(turn.control.key)
        if self._closer and self._may_close and turn.control.visible and not (turn.repeats or turn.is_retry):
            self._turns += replace(turn, is_retry=True), Turn(self._closer, repeats=1, is_probe=True)
            self._may_close = False

    def follow_up(self, turn: Turn, step: Step, gestures: int = 1) -> None:
        """Plan what comes after a gesture: what only this state offers, the next state, and then the rest."""
        cause = turn.control
        restored = self._take_note(turn, step, gestures)
        revealed = self._news_among(step)
        if any(control.key in self._missed for control in revealed):
            step.changes.moved = True  # a menu has to open once for each of its items
        again = self._again(turn, step)
        self._pagers.note(step, again)
        first, later, last = self._sort(revealed, step)
        # Another sort order is paged through before the control is used again, which would reverse it.
        (first if self._pagers.is_sorting(step) else later).extend(self._pagers_after(turn, step))
        if again:
            holds_a_place = step.changes.found and step.changes.removed
            (first if holds_a_place or again.repeats % REPEATS_IN_A_ROW else last).append(again)
        if cause.toggles and not turn.is_undo and (step.changes.found or step.changes.removed):
            later.append(Turn(cause, repeats=1, is_undo=True))
        self._turns = [*reversed(last), *self._turns, *reversed(later + restored)]
        numbers = self._take_numbers_after(turn, step)
        self._turns += reversed(first + numbers)
        self._give_way(cause)

    def _take_note(self, turn: Turn, step: Step, gestures: int) -> list[Turn]:
        """Returns the turns that are due again."""
        cause, found = turn.control, bool(step.changes.found)
        self._history.note(turn, step)
        self._missed.discard(cause.key)
        self._may_close |= found
        is_closing = step.changes.removed and not (found or turn.repeats) and cause.key not in self._history.original
        if is_closing and cause.gesture == "click":
            self._closer = cause
        if step.redrawn:
            self._turns = [replace(each, behind=each.repeats) if each.fruitful else each for each in self._turns]
        return self.widgets.note(turn, step, gestures)

    def _news_among(self, step: Step) -> list[Control]:
        unclaimed = (control for control in _with_choices_last(step.revealed) if not self._is_claimed(control))
        revealed = [control for control in unclaimed if self._history.is_news(control, step.control)]
        self._history.meet(revealed)
        self.widgets.adopt(revealed, step)
        return revealed

    def _again(self, turn: Turn, step: Step) -> Turn | None:
        again = None if step.strayed else next_turn(turn, step)
        if not again or self._history.is_worth_repeating(again, step):
            return again
        self.bound = self.bound or again.bound
        return None

    def _sort(self, revealed: list[Control], step: Step) -> tuple[list[Turn], ...]:
        """Those for before the cause is repeated, those for after that, and those for the very end."""
        cause = step.control
        is_fleeting = step.changes.removed or cause.purpose is not Purpose.ONWARD
        first, later, last = [], [], []
        for control in revealed:
            if not control.visible or control.purpose is Purpose.LINK:
                last.append(Turn(control))
            elif (is_fleeting or control.place == cause.place) and not self._history.leads_away(control, cause):
                first.append(Turn(control))
            else:
                later.append(Turn(control))
        return first, later, last

    def _pagers_after(self, turn: Turn, step: Step) -> list[Turn]:
        turns = self._pagers.after(turn, step, is_original=turn.control.key in self._history.original)
        if self._pagers.has_left_orders:
            self.bound = self.bound or ORDERS_LEFT
        taken = self._claimed | {each.control.key for each in self._turns if not each.is_planned} if turns else set()
        return [each for each in turns if each.control.key not in taken]

    def _take_numbers_after(self, turn: Turn, step: Step) -> list[Turn]:
        """A pager's other numbers in rising order, or those in the middle would slide out of its window."""
        page = turn.control
        if turn.is_planned or not page.label.isdecimal():
            return []
        if turn.is_probe and not step.changes.found:
            self._drop_where(lambda other: other.is_probe and other.control.place == page.place)
        turns = [
            t for t in self._turns if t.control.place == page.place and t.control.label.isdecimal() and not t.is_planned
        ]
        self._drop_where(set(turns).__contains__)
        return sorted(turns, key=lambda turn: (int(turn.control.label) < int(page.label), int(turn.control.label)))

    def _give_way(self, cause: Control) -> None:
        """One widget cannot use up the page's time."""
        widget = self.widgets.of(cause)
        if widget.seconds > self._slice_of_time:
            widget.seconds = 0
            self._turns.sort(key=lambda turn: self.widgets.of(turn.control) is not widget)

    def _is_claimed(self, control: Control) -> bool:
        return control.key in self._claimed or any(test(control) for test in self._ignored)

    def _drop_where(self, test: Callable[[Turn], bool]) -> None:
        self._turns = [turn for turn in self._turns if not test(turn)]


def _with_choices_last(controls: list[Control]) -> list[Control]:
    """The radio button that was chosen follows the rest of its group, which leaves the page as it began."""
    ends = {control.radio_group: position for position, control in enumerate(controls)}
    order = {c: ends[c.radio_group] + 0.5 if c.chosen else position for position, c in enumerate(controls)}
    return sorted(controls, key=order.__getitem__)
