"""Keeps the records of one visit's gestures, and of the controls that it passed over."""

from collections.abc import Iterable, Set
from dataclasses import replace

from ...model.gestures import MOST_ANSWERS, MOST_TEXT, Action, Gesture, Locator, Result
from ..reports import Made
from ..sampling import Signature
from .controls import Control
from .steps import Step


class GestureLog:
    def __init__(self) -> None:
        self.opening = 0
        self._made: list[tuple[Gesture, list[Signature]]] = []
        self._used: set[tuple[str, str]] = set()
        self._left: dict[tuple[str, str], Gesture] = {}

    def note(self, step: Step, *, is_repeatable: bool = True, is_known: bool = False) -> None:
        """With `is_known`, the site's earlier pages have brought all that the gesture did."""
        changes, text = step.changes, step.text
        # What a repeated answer is asked by is new all the same, and replay has to know it.
        has_brought = bool(step.asked or text) and is_repeatable
        has_changed = changes.moved or changes.removed or changes.worded or bool(step.revealed or step.answers)
        result = Result.FRUITFUL if has_brought else Result.CHANGED if has_changed else Result.IDLE
        gesture = replace(
            self._record(step.control, result, step.made),
            came_back=step.strayed,
            answers=tuple(step.answers[:MOST_ANSWERS]),
            text=_whole_lines(text),
            finds=0 if is_known else len(changes.found) + bool(text),
            seconds=step.seconds,
        )
        self._made.append((gesture, step.control.signatures))
        self._used.add(_name_of(step.control))

    def pass_over(self, controls: Iterable[Control], result: Result = Result.PASSED_OVER) -> None:
        """It stands only if the control is never used on this visit."""
        for control in controls:
            self._left.setdefault(_name_of(control), self._record(control, result))

    def close(self, overturned: Set[Signature]) -> list[Gesture]:
        """`overturned` are the signatures whose spot check on this page found something."""
        made = [replace(gesture, overturns=not overturned.isdisjoint(names)) for gesture, names in self._made]
        last_finds = {gesture.opening: n for n, gesture in enumerate(made) if gesture.result is Result.FRUITFUL}
        needed: list[Gesture] = []
        others = [gesture for name, gesture in self._left.items() if name not in self._used]
        for n, gesture in enumerate(made):
            is_needed = gesture.result is not Result.IDLE and n <= last_finds.get(gesture.opening, -1)
            (needed if is_needed else others).append(gesture)
        return needed + _merged(others)

    def _record(self, control: Control, result: Result, made: Made | None = None) -> Gesture:
        made = made or Made(path=list(control.path), label=control.label, value=None)
        locator = Locator("" if control.frame.is_top else control.frame.url, tuple(made["path"]), made["label"])
        return Gesture(control.kind, Action(control.gesture), locator, result, made["value"], self.opening)


def _name_of(control: Control) -> tuple[str, str]:
    return control.frame.url, control.key


def _whole_lines(lines: list[str]) -> str:
    return "\n".join([*lines, ""])[: MOST_TEXT + 1].rpartition("\n")[0]


def _merged(gestures: list[Gesture]) -> list[Gesture]:
    """One record for each kind and result, with the first as its example."""
    merged: dict[tuple[str, Result], Gesture] = {}
    for gesture in gestures:
        if first := merged.get(key := (gesture.kind, gesture.result)):
            sums = first.count + 1, first.finds + gesture.finds, first.seconds + gesture.seconds
            merged[key] = replace(first, count=sums[0], finds=sums[1], seconds=sums[2])
        else:
            merged[key] = replace(gesture, answers=())
    return list(merged.values())
