"""The order in which controls are operated, and when one is given up."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from ..driver.frames import Frame
from ..settle.addresses import shape_of
from ..settle.settler import Changes
from .controls import Control, Purpose

MOST_REPEATS = 500
REPEATS_IN_A_ROW = 40  # then the other controls get their turn first
# How often in a row a control may change the page without bringing a new URL or new words, as a counter does.
ONWARD_PATIENCE = 60
OTHER_PATIENCE = 8
ZOOM_PATIENCE = 3  # a viewer that has loaded nothing by then only enlarges what it has
LAP_PATIENCE = 3
MOST_PANS = 4  # a map has no last page
# How many look-alike controls in a row may bring nothing new before the rest are hurried through.
SAME_SHAPE_PATIENCE = 12
MOST_IN_SWEEP = 300
LINK_PATIENCE = 2  # the rest are left to the crawl
COORDINATES = re.compile(r"//[^/]+/\D*\d+\D+\d")


@dataclass(frozen=True, eq=False)
class Turn:
    control: Control
    repeats: int = 0
    barren: int = 0  # uses in a row
    fruitful: int = 0
    lapped: int = 0  # uses in a row that only showed its own earlier pictures again
    is_retry: bool = False
    is_probe: bool = False  # ends at once unless it brings a new URL


class Agenda:
    """Depth first: what a control reveals is tried while it is there."""

    def __init__(self) -> None:
        self.bound: str | None = None
        self._turns: list[Turn] = []  # the next is last
        self._barren: Counter[str] = Counter()
        self._idle: set[tuple[str, str]] = set()
        self._futile: set[tuple[str, str]] = set()  # repeating one of these led nowhere
        self._pans: Counter[str] = Counter()
        self._pagers: dict[str, Control] = {}
        self._numbered: dict[str, Control] = {}  # pages that were fruitful
        self._original: set[str] = set()  # the controls that no other revealed
        self._downs: dict[Frame, Control] = {}
        self._closer: Control | None = None  # the latest control that only took something away
        self._may_close = False
        self._missed: set[str] = set()  # were not there at their turn
        self._layers: set[str] = set()  # the shapes of tiles' URLs
        self._zooms: dict[str, Control] = {}

    def add(self, controls: list[Control]) -> None:
        self._downs |= {control.frame: control for control in controls if control.gesture == "ArrowDown"}
        self._original.update(control.key for control in controls)
        self._turns += (Turn(control) for control in reversed(controls))

    def peek(self) -> Control | None:
        while self._turns and self._is_passed_over(self._turns[-1]):
            self._turns.pop()
        return self._turns[-1].control if self._turns else None

    def take(self) -> Turn:
        return self._turns.pop()

    def look_alikes(self, turn: Turn, *, is_known_barren: bool) -> list[Turn]:
        """`turn` and those that can be hurried through with it."""
        first = turn.control
        patience = 1 if is_known_barren else SAME_SHAPE_PATIENCE
        is_simple = first.purpose in (Purpose.EXPAND, Purpose.UNKNOWN, Purpose.BACKWARD) and not first.wants_trust
        if turn.repeats or not is_simple or self._barren[first.shape] < patience:
            return []
        kind = first.frame, first.shape, first.purpose
        others = (t for t in reversed(self._turns) if (t.control.frame, t.control.shape, t.control.purpose) == kind)
        return [turn, *(other for other in others if not other.repeats)][:MOST_IN_SWEEP]

    def drop(self, turns: list[Turn]) -> None:
        done = set(turns)
        self._turns = [turn for turn in self._turns if turn not in done]

    def note_absence(self, turn: Turn) -> None:
        """The control was not there. What closed a view before may bring it back."""
        if not turn.repeats:
            self._missed.add(turn.control.key)
        if self._closer and self._may_close and turn.control.visible and not (turn.repeats or turn.is_retry):
            self._turns += replace(turn, is_retry=True), Turn(self._closer, repeats=1, is_probe=True)
            self._may_close = False

    def follow_up(self, turn: Turn, changes: Changes, revealed: list[Control], *, may_repeat: bool) -> None:
        """Plan what comes after a gesture: what only this state offers, the next state, and then the rest."""
        cause = turn.control
        self._barren[cause.shape] = 0 if changes.found else self._barren[cause.shape] + 1
        if not (changes.found or turn.fruitful):
            self._idle.add((cause.shape, cause.label))
        else:
            self._idle.discard((cause.shape, cause.label))
        self._missed.discard(cause.key)
        if any(control.key in self._missed for control in revealed):
            changes = replace(changes, moved=True)  # a menu has to open once for each of its items
        again = self._again(turn, changes) if may_repeat else None
        self._may_close |= bool(changes.found)
        if changes.removed and not (changes.found or turn.repeats) and cause.key not in self._original:
            self._closer = cause if cause.gesture == "click" else self._closer
        layers = _layers_in(changes)
        if layers and not cause.is_key and cause.purpose in (Purpose.ONWARD, Purpose.BACKWARD):
            self._zooms[cause.key] = cause
        elif again and again.fruitful and (again.fruitful > 1 or cause.purpose is Purpose.ONWARD) and not cause.is_key:
            self._pagers[cause.key] = cause
        elif changes.found and cause.label.isdigit():
            self._numbered[cause.key] = cause
        first, later, last = self._sort(revealed, cause, changes)
        if again and cause.gesture == "ArrowRight" and cause.frame in self._downs and not (layers or self._layers):
            first.append(Turn(self._downs[cause.frame]))  # each column of a deck
        if again:
            (first if again.repeats % REPEATS_IN_A_ROW else last).append(again)
        if layers and cause.key in self._zooms:
            first += self._take_ways_back(cause)  # all zoom levels, before anything moves the map
        elif layers - self._layers:
            first += (Turn(zoom) for zoom in self._zooms.values())
        elif changes.found and not (turn.repeats or cause.label.isdigit() or layers):
            later += self._pagers_after(cause, changes)
        self._layers |= layers
        if turn.is_probe and not changes.found and cause.label.isdigit():
            self.drop([other for other in self._turns if other.is_probe and other.control.place == cause.place])
        # A pager's earlier numbers go first, or they would slide out of its window.
        while self._turns and cause.label.isdigit() and self._turns[-1].control.place == cause.place:
            first.append(self._turns.pop())
        self._turns = [*reversed(last), *self._turns, *reversed(first + later)]

    def _sort(self, revealed: list[Control], cause: Control, changes: Changes) -> tuple[list[Turn], ...]:
        """Those for before `cause` is repeated, those for after that, and those for the very end."""
        is_fleeting = changes.removed or cause.purpose is not Purpose.ONWARD
        first, later, last = [], [], []
        for control in revealed:
            if control.key in self._zooms:
                continue  # enabled again, but each shift of the map would bring every level anew
            if not control.visible or control.purpose is Purpose.LINK or (control.is_key and self._zooms):
                last.append(Turn(control))
            elif (is_fleeting or control.place == cause.place) and not self._leads_away(control, cause):
                first.append(Turn(control))
            else:
                later.append(Turn(control))
        return first, later, last

    def _take_ways_back(self, cause: Control) -> list[Turn]:
        turns = [t for t in self._turns if t.control.place == cause.place and t.control.purpose is Purpose.BACKWARD]
        self.drop(turns)
        return turns

    def _pagers_after(self, cause: Control, changes: Changes) -> list[Turn]:
        """A filter or a tab gives the same pager other rows. One barren use shows that it did not."""
        is_choice = cause.gesture == "choose" or cause.switches
        if cause.purpose >= Purpose.BACKWARD or cause.key in self._pagers or not (changes.removed or is_choice):
            return []
        pagers = [*self._pagers.values()][-3:]
        if cause.key in self._original and not pagers:
            pagers = sorted(self._numbered.values(), key=lambda page: (page.label == "1", len(page.label), page.label))
        pending = {turn.control.key for turn in self._turns}
        return [Turn(p, repeats=1, is_probe=True) for p in pagers if p.frame is cause.frame and p.key not in pending]

    def _again(self, turn: Turn, changes: Changes) -> Turn | None:
        control = turn.control
        is_lapping = changes.recurred and not (changes.unseen or changes.advanced or changes.found)
        turn = replace(
            turn,
            repeats=turn.repeats + 1,
            barren=0 if changes.found or changes.advanced or changes.unseen else turn.barren + 1,
            fruitful=turn.fruitful + bool(changes.found),
            lapped=turn.lapped + 1 if is_lapping else 0,
            is_probe=turn.is_probe and not changes.found,
        )
        is_onward = control.purpose is Purpose.ONWARD or control.is_key
        patience = ONWARD_PATIENCE if is_onward else OTHER_PATIENCE
        is_row = control.kin > 3 and not is_onward  # one of many, which a second click would only fold
        if not control.repeats or not (changes.found or (changes.moved and not (is_row or turn.is_probe))):
            return None
        if control.magnifies and turn.repeats >= ZOOM_PATIENCE and not (turn.fruitful or self._zooms):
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
        if control.gesture.startswith("Arrow") and _layers_in(changes):
            self._pans[control.gesture] += 1
            if self._pans[control.gesture] >= MOST_PANS:
                self.bound = "a map was captured only around its first view"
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
        is_twin = control.shape == cause.shape or (control.shape, control.label) in self._idle
        is_paging = control.label.isdigit() or control.is_key or (control.place == cause.place and is_twin)
        return cause.repeats and is_paging

    def _is_passed_over(self, turn: Turn) -> bool:
        control = turn.control
        if control.is_key and self._pans[control.gesture] >= MOST_PANS:
            return True
        if control.gesture.startswith("wheel") and self._zooms:
            return True
        is_idle_link = control.purpose is Purpose.LINK and self._barren[control.shape] >= LINK_PATIENCE
        return control.frame.gone or is_idle_link


def _layers_in(changes: Changes) -> set[str]:
    """The shapes of the URLs that look like a map's tiles."""
    shapes = Counter(shape_of(url) for url in changes.found if COORDINATES.search(url))
    return {shape for shape, count in shapes.items() if count >= 3 and not changes.worded}
