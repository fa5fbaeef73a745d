"""The order in which controls are operated, and when one is given up."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from .controls import Control, Purpose
from .operator import Step

MOST_REPEATS = 500
REPEATS_IN_A_ROW = 40  # then the other controls get their turn first, unless they would lose a pager its place
# How often in a row a control may change the page without bringing a new URL or new words, as a counter does.
ONWARD_PATIENCE = 60
OTHER_PATIENCE = 8
ZOOM_PATIENCE = 3  # a viewer that has loaded nothing by then only enlarges what it has
LAP_PATIENCE = 3
# How many look-alike controls in a row may bring nothing new before the rest are hurried through.
SAME_SHAPE_PATIENCE = 6
MOST_IN_SWEEP = 300
# Fruitless uses in a row of revealed controls, times how many fruitless steps lie between a control and the last find.
DEPTH_PATIENCE = 100
LINK_PATIENCE = 2  # the rest are left to the crawl


@dataclass(frozen=True, eq=False)
class Turn:
    control: Control
    repeats: int = 0
    barren: int = 0  # uses in a row
    fruitful: int = 0
    lapped: int = 0  # uses in a row that only showed earlier pictures or rows again
    behind: int = 0  # uses that a pager may need to regain its place
    is_retry: bool = False
    is_probe: bool = False  # ends at once unless it brings something new
    is_undo: bool = False  # turns a filter off again, so that the next one is seen alone


class Agenda:
    """Depth first: what a control reveals is tried while it is there."""

    def __init__(self) -> None:
        self.bound: str | None = None
        self.has_left_some = False
        self._turns: list[Turn] = []  # the next is last
        self._barren: Counter[str] = Counter()
        self._idle: set[tuple[str, str]] = set()
        self._futile: set[tuple[str, str]] = set()  # repeating one of these led nowhere
        self._flipping: set[str] = set()  # the shapes of controls that only switch between two looks
        self._pagers: dict[str, Control] = {}
        self._numbered: dict[str, Control] = {}  # pages that were fruitful
        self._original: set[str] = set()  # the controls that no other revealed
        self._names: dict[tuple[str, str], str] = {}  # the key under which each was first met
        self._claimed: set[str] = set()
        self._ignored: list[Callable[[Control], bool]] = []
        self._closer: Control | None = None  # the latest control that only took something away
        self._may_close = False
        self._missed: set[str] = set()  # were not there at their turn
        self._progress = 0  # rises with each find, and with each control's first use
        self._last_uses: dict[str, int] = {}  # the progress at that time
        self._used_elements: set[int] = set()
        self._depths: Counter[str] = Counter()
        self._fruitless = 0

    def add(self, controls: list[Control]) -> None:
        controls = [control for control in _with_choices_last(controls) if not self._is_claimed(control)]
        self._original.update(control.key for control in controls)
        self._names = {control.name: control.key for control in controls} | self._names
        self._turns += (Turn(control) for control in reversed(controls))

    def put_first(self, control: Control) -> None:
        if not self._is_claimed(control):
            self._turns.append(Turn(control))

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
        while self._turns and self._is_passed_over(self._turns[-1].control):
            self._turns.pop()
        return self._turns[-1].control if self._turns else None

    def take(self) -> Turn:
        return self._turns.pop()

    def look_alikes(self, turn: Turn, *, is_known_barren: bool) -> list[Turn]:
        """`turn` and those that can be hurried through with it."""
        first = turn.control
        is_flipping = first.shape in self._flipping
        patience = 1 if is_known_barren or is_flipping else SAME_SHAPE_PATIENCE
        is_simple = is_flipping or first.purpose in (Purpose.EXPAND, Purpose.UNKNOWN, Purpose.BACKWARD)
        if turn.repeats or first.wants_trust or not is_simple or self._barren[first.shape] < patience:
            return []
        kind = first.frame, first.shape, first.purpose
        others = (t for t in reversed(self._turns) if (t.control.frame, t.control.shape, t.control.purpose) == kind)
        return [turn, *(other for other in others if not other.repeats)][:MOST_IN_SWEEP]

    def drop(self, turns: list[Turn]) -> None:
        self._used_elements.update(turn.control.element for turn in turns)
        self._drop_where(set(turns).__contains__)

    def note_absence(self, turn: Turn) -> None:
        """The control was not there. What closed a view before may bring it back."""
        if not turn.repeats:
            self._missed.add(turn.control.key)
        if self._closer and self._may_close and turn.control.visible and not (turn.repeats or turn.is_retry):
            self._turns += replace(turn, is_retry=True), Turn(self._closer, repeats=1, is_probe=True)
            self._may_close = False

    def follow_up(self, turn: Turn, step: Step) -> None:
        """Plan what comes after a gesture: what only this state offers, the next state, and then the rest."""
        cause, changes, revealed = turn.control, step.changes, step.revealed
        self._take_note(turn, step)
        if step.redrawn:
            self._turns = [replace(each, behind=each.repeats) if each.fruitful else each for each in self._turns]
        is_relabelled = any(
            (c.element, c.gesture) == (cause.element, cause.gesture) and c.key != cause.key for c in revealed
        )
        if is_relabelled and not (changes.found or turn.fruitful) and (cause.discloses or not changes.worded):
            self._flipping.add(cause.shape)
        revealed = [control for control in _with_choices_last(revealed) if self._is_news(control, step)]
        self._names = {control.name: control.key for control in revealed} | self._names
        if not changes.found and cause.purpose is not Purpose.ONWARD and not cause.is_key:
            for control in revealed:
                self._depths.setdefault(control.key, self._depths[cause.key] + 1)
        if any(control.key in self._missed for control in revealed):
            changes.moved = True  # a menu has to open once for each of its items
        is_over = step.strayed or (cause.shape in self._flipping and not changes.found)
        again = None if is_over else self._again(turn, step)
        if again and again.fruitful and (again.fruitful > 1 or cause.purpose is Purpose.ONWARD) and not cause.is_key:
            self._pagers[cause.key] = cause
        elif changes.found and cause.label.isdigit():
            self._numbered[cause.key] = cause
        first, later, last = self._sort(revealed, step)
        if again:
            holds_a_place = changes.found and changes.removed
            (first if holds_a_place or again.repeats % REPEATS_IN_A_ROW else last).append(again)
        if changes.found and not (turn.repeats or cause.label.isdigit()):
            later += self._pagers_after(step)
        if cause.toggles and not turn.is_undo and (changes.found or changes.removed):
            later.append(Turn(cause, repeats=1, is_undo=True))
        if turn.is_probe and not changes.found and cause.label.isdigit():
            self._drop_where(lambda other: other.is_probe and other.control.place == cause.place)
        self._turns = [*reversed(last), *self._turns, *reversed(later)]
        numbers = self._take_numbers_after(cause) if cause.label.isdecimal() else []
        self._turns += reversed(first + numbers)
        self._leave_what_is_too_deep()

    def _take_note(self, turn: Turn, step: Step) -> None:
        cause, found = turn.control, bool(step.changes.found)
        self._barren[cause.shape] = 0 if found else self._barren[cause.shape] + 1
        if step.only_left and cause.gesture == "choose":
            self._barren[cause.shape] = SAME_SHAPE_PATIENCE  # hurrying misses none of such a menu's links
        if found or turn.fruitful:
            self._idle.discard((cause.shape, cause.label))
            self._flipping.discard(cause.shape)
        else:
            self._idle.add((cause.shape, cause.label))
        self._fruitless = 0 if found else self._fruitless + (cause.key not in self._original)
        self._missed.discard(cause.key)
        self._progress += found or cause.key not in self._last_uses
        self._last_uses[cause.key] = self._progress
        self._used_elements.add(cause.element)
        self._may_close |= found
        is_closing = step.changes.removed and not (found or turn.repeats) and cause.key not in self._original
        if is_closing and cause.gesture == "click":
            self._closer = cause

    def _leave_what_is_too_deep(self) -> None:
        """Menus within panels within dialogs can be opened in ever new ways."""
        while self._turns and self._depths[(control := self._turns[-1].control).key] * self._fruitless > DEPTH_PATIENCE:
            if control.purpose is Purpose.ONWARD or control.key in self._original:
                return
            self._turns.pop()
            self.has_left_some = True

    def _is_news(self, control: Control, step: Step) -> bool:
        """Whether a control that a gesture revealed could lead anywhere that exploring has not been."""
        cause = step.control
        if self._is_claimed(control) or self._last_uses.get(control.key) == self._progress:
            return False
        if control.shape in self._flipping and control.element in self._used_elements:
            return False
        # Under one filter the others are rendered anew, with other counts. Each is tried alone.
        first_key = self._names.get(control.name, control.key)
        is_met = first_key != control.key and control.kin == 1
        is_chip = cause.shape == control.shape and cause.name != control.name and first_key in self._original
        is_filter = is_chip or (cause.filters and control.filters)
        return not (is_met and is_filter and control.purpose is not Purpose.ONWARD and not control.label.isdigit())

    def _sort(self, revealed: list[Control], step: Step) -> tuple[list[Turn], ...]:
        """Those for before the cause is repeated, those for after that, and those for the very end."""
        cause = step.control
        is_fleeting = step.changes.removed or cause.purpose is not Purpose.ONWARD
        first, later, last = [], [], []
        for control in revealed:
            if not control.visible or control.purpose is Purpose.LINK:
                last.append(Turn(control))
            elif (is_fleeting or control.place == cause.place) and not self._leads_away(control, cause):
                first.append(Turn(control))
            else:
                later.append(Turn(control))
        return first, later, last

    def _take_numbers_after(self, page: Control) -> list[Turn]:
        """A pager's other numbers in rising order, or those in the middle would slide out of its window."""
        turns = [t for t in self._turns if t.control.place == page.place and t.control.label.isdecimal()]
        self._drop_where(set(turns).__contains__)
        return sorted(turns, key=lambda turn: (int(turn.control.label) < int(page.label), int(turn.control.label)))

    def _pagers_after(self, step: Step) -> list[Turn]:
        """A filter or a tab gives the same pager other rows. One barren use shows that it did not."""
        cause = step.control
        is_other_list = cause.filters or (step.changes.removed and (cause.discloses or not step.rearranged))
        if cause.purpose >= Purpose.BACKWARD or cause.key in self._pagers or not is_other_list:
            return []
        pagers = [*self._pagers.values()][-3:]
        if cause.key in self._original and not pagers:
            pagers = sorted(self._numbered.values(), key=lambda page: (page.label == "1", len(page.label), page.label))
        pending = {turn.control.key for turn in self._turns}
        pagers = [pager for pager in pagers if pager.key not in pending and pager.key not in self._claimed]
        return [Turn(pager, repeats=1, is_probe=True) for pager in pagers if pager.frame is cause.frame]

    def _again(self, turn: Turn, step: Step) -> Turn | None:
        control, changes = turn.control, step.changes
        if turn.behind and changes.moved and not changes.found:
            return replace(turn, behind=turn.behind - 1)
        is_lapping = step.retraced or (changes.recurred and not (changes.unseen or changes.advanced))
        turn = replace(
            turn,
            repeats=turn.repeats + 1,
            behind=0,
            barren=0 if changes.found or changes.advanced or changes.unseen else turn.barren + 1,
            fruitful=turn.fruitful + bool(changes.found and (control.purpose is Purpose.ONWARD or not step.rearranged)),
            lapped=turn.lapped + 1 if is_lapping and not changes.found else 0,
            is_probe=turn.is_probe and not changes.found,
        )
        is_onward = control.purpose is Purpose.ONWARD or control.is_key
        patience = ONWARD_PATIENCE if is_onward else OTHER_PATIENCE
        is_row = control.is_in_row and not is_onward  # which a second click would only fold
        if not control.repeats or not (changes.found or (changes.moved and not (is_row or turn.is_probe))):
            return None
        if control.magnifies and turn.repeats >= ZOOM_PATIENCE and not turn.fruitful:
            return None
        if turn.lapped >= LAP_PATIENCE:
            return None
        if (control.shape, control.label) in self._futile and turn.barren:
            return None
        if turn.barren > patience:
            if not is_onward:
                self._futile.add((control.shape, control.label))
            if is_onward and turn.fruitful:
                self.bound = f"a control still changed the page after {patience} uses that brought nothing new"
            return None
        if turn.repeats >= MOST_REPEATS:
            self.bound = f"a control still brought more after {MOST_REPEATS} uses"
            return None
        return turn

    def _leads_away(self, control: Control, cause: Control) -> bool:
        """Whether a control that `cause` revealed would disturb the paging that `cause` may be doing."""
        if control.purpose >= Purpose.BACKWARD or (control.place == cause.place and control.label.isdigit()):
            return True
        if control.place == cause.place and cause.repeats and control.repeats and cause.purpose is not Purpose.ONWARD:
            return True  # probably the way back
        is_idle = (control.shape, control.label) in self._idle
        is_twin = control.place == cause.place and (control.shape == cause.shape or is_idle)
        # A carousel moves to a slide that gets the focus.
        is_paging = control.label.isdigit() or control.is_key or is_twin or (is_idle and control.gesture == "hover")
        return cause.repeats and is_paging

    def _is_claimed(self, control: Control) -> bool:
        return control.key in self._claimed or any(test(control) for test in self._ignored)

    def _is_passed_over(self, control: Control) -> bool:
        is_idle_link = control.purpose is Purpose.LINK and self._barren[control.shape] >= LINK_PATIENCE
        return control.frame.gone or is_idle_link

    def _drop_where(self, test: Callable[[Turn], bool]) -> None:
        self._turns = [turn for turn in self._turns if not test(turn)]


def _with_choices_last(controls: list[Control]) -> list[Control]:
    """The radio button that was chosen follows the rest of its group, which leaves the page as it began."""
    ends = {control.radio_group: position for position, control in enumerate(controls)}
    order = {c: ends[c.radio_group] + 0.5 if c.chosen else position for position, c in enumerate(controls)}
    return sorted(controls, key=order.__getitem__)
