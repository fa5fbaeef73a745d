"""The order in which controls are operated, and when one is given up."""

from collections import Counter
from dataclasses import dataclass, replace

from .controls import Control, Purpose
from .settling import Changes
from .transfers import shape_of

MOST_REPEATS = 500
REPEATS_IN_A_ROW = 40  # then the other controls get their turn first
# How often in a row a control may change the page without bringing a new URL, as a deck's text slides do.
ONWARD_PATIENCE = 60
OTHER_PATIENCE = 20
MOST_PANS = 4  # a map has no last page
# How many look-alike controls in a row may bring nothing new before the rest are passed over.
SAME_SHAPE_PATIENCE = 100
OPTION_PATIENCE = 25
LINK_PATIENCE = 2


@dataclass(frozen=True, eq=False)
class Turn:
    control: Control
    repeats: int = 0
    barren: int = 0  # uses in a row
    fruitful: int = 0
    pans: int = 0


class Agenda:
    """Depth first: what a control reveals is tried while it is there."""

    def __init__(self) -> None:
        self.bound: str | None = None
        self._turns: list[Turn] = []  # the next is last
        self._barren: Counter[str] = Counter()
        self._idle: set[tuple[str, str]] = set()
        self._pagers: dict[str, Control] = {}

    def add(self, controls: list[Control]) -> None:
        self._turns += (Turn(control) for control in reversed(controls))

    def peek(self) -> Control | None:
        while self._turns and self._is_passed_over(self._turns[-1]):
            self._turns.pop()
        return self._turns[-1].control if self._turns else None

    def take(self) -> Turn:
        return self._turns.pop()

    def follow_up(self, turn: Turn, changes: Changes, revealed: list[Control], *, may_repeat: bool) -> None:
        """Plan what comes after a gesture: what only this state offers, the next state, and then the rest."""
        cause = turn.control
        self._barren[cause.shape] = 0 if changes.found else self._barren[cause.shape] + 1
        if not (changes.found or turn.fruitful):
            self._idle.add((cause.shape, cause.label))
        again = self._again(turn, changes) if may_repeat else None
        if again and again.fruitful and (again.fruitful > 1 or cause.purpose is Purpose.ONWARD) and not cause.is_key:
            self._pagers[cause.key] = cause
        is_fleeting = changes.removed or cause.purpose is not Purpose.ONWARD
        first, later, last = [], [], []
        for control in revealed:
            if not control.visible or control.purpose is Purpose.LINK:
                last.append(Turn(control))
            elif (is_fleeting or control.place == cause.place) and not self._leads_away(control, cause):
                first.append(Turn(control))
            else:
                later.append(Turn(control))
        if again:
            (first if again.repeats % REPEATS_IN_A_ROW else last).append(again)
        if changes.found and changes.removed and not turn.repeats and not cause.label.isdigit():
            first[:0] = self._pagers_after(cause)
        # A pager's earlier numbers go first, or they would slide out of its window.
        while self._turns and cause.label.isdigit() and self._turns[-1].control.place == cause.place:
            first.append(self._turns.pop())
        self._turns = [*reversed(last), *self._turns, *reversed(first + later)]

    def _pagers_after(self, cause: Control) -> list[Turn]:
        """A filter or a tab gives the same pager other rows. One barren use shows that it did not."""
        if cause.purpose >= Purpose.BACKWARD or cause.key in self._pagers:
            return []
        pagers = [pager for pager in self._pagers.values() if pager.frame is cause.frame][-3:]
        return [Turn(pager, repeats=1, barren=ONWARD_PATIENCE) for pager in pagers]

    def _again(self, turn: Turn, changes: Changes) -> Turn | None:
        control = turn.control
        turn = replace(
            turn,
            repeats=turn.repeats + 1,
            barren=0 if changes.found else turn.barren + 1,
            fruitful=turn.fruitful + bool(changes.found),
            pans=turn.pans + (control.is_key and _are_tiles(changes)),
        )
        is_onward = control.purpose is Purpose.ONWARD or control.is_key
        patience = ONWARD_PATIENCE if is_onward else OTHER_PATIENCE
        if control.kin > 3 and not is_onward:
            patience = 0  # one of many rows, which a second click would only fold
        if not control.repeats or not (changes.found or changes.moved):
            return None
        if turn.barren > patience or turn.pans >= MOST_PANS:
            return None
        if turn.repeats >= MOST_REPEATS:
            self.bound = f"a control still brought more after {MOST_REPEATS} uses"
            return None
        return turn

    def _leads_away(self, control: Control, cause: Control) -> bool:
        """Whether a control that `cause` revealed would disturb the paging that `cause` may be doing."""
        if control.purpose >= Purpose.BACKWARD or (control.place == cause.place and control.label.isdigit()):
            return True
        is_twin = control.shape == cause.shape or (control.shape, control.label) in self._idle
        is_paging = control.label.isdigit() or control.is_key or (control.place == cause.place and is_twin)
        return cause.repeats and is_paging

    def _is_passed_over(self, turn: Turn) -> bool:
        control = turn.control
        patience = OPTION_PATIENCE if control.gesture == "choose" else SAME_SHAPE_PATIENCE
        if control.purpose is Purpose.LINK:
            patience = LINK_PATIENCE
        return control.frame.gone or (not turn.repeats and self._barren[control.shape] >= patience)


def _are_tiles(changes: Changes) -> bool:
    shapes = Counter(shape_of(url) for url in changes.found if url.startswith("http"))
    return not changes.worded and max(shapes.values(), default=0) >= 2
