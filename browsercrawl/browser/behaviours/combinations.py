"""Sets of choices that work together, such as tabs and a menu of years: every combination, if they are few."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable

from ...model.reasons import Code, Reason
from ..explore.controls import Control, Purpose
from ..explore.explorer import Explorer
from ..explore.pagers import MOST_COMBINATIONS

MOST_SETS = 3
LEFT = Reason(Code.EXPLORING_BOUND, f"its choices have more than {MOST_COMBINATIONS} combinations")
Choices = list[Control]


class Combinations:
    def __init__(self) -> None:
        self._asked: Explorer | None = None

    def applies(self, explorer: Explorer) -> bool:
        return explorer is not self._asked and not explorer.has_work and len(explorer.fruitful) > 1

    async def run(self, explorer: Explorer) -> None:
        self._asked = explorer
        sets = await _dependent(explorer, _sets_of_choices(explorer))
        if len(sets) < 2:
            return
        if math.prod(map(len, sets)) > MOST_COMBINATIONS:
            explorer.findings.omit(LEFT)
        # On the agenda, so that each combination also gets its pager and whatever it reveals.
        explorer.agenda.put_first(*_walk(sets))


def _set_of(control: Control) -> Hashable:
    return control.frame, control.radio_group or (control.element if control.gesture == "choose" else control.place)


def _is_choice(control: Control) -> bool:
    is_paging = control.purpose in (Purpose.ONWARD, Purpose.BACKWARD, Purpose.PAGE, Purpose.LINK) or control.numbered
    is_year = control.label.isdigit() and len(control.label) == 4
    is_one_of_some = control.gesture in ("click", "choose") and not (control.toggles or control.is_in_row)
    return is_one_of_some and (is_year or not is_paging) and not (control.player or control.overlay)


def _sets_of_choices(explorer: Explorer) -> list[Choices]:
    """Those that the page began with and that asked for data, each with its fruitful choices first."""
    asking = [step.control for step in explorer.fruitful if step.answers and not (step.strayed or step.rearranged)]
    sets: defaultdict[Hashable, dict[str, Control]] = defaultdict(dict)
    for control in filter(_is_choice, asking):
        if explorer.origin_of(control) is control:
            sets[_set_of(control), control.shape].setdefault(control.label, control)
    for control in filter(_is_choice, explorer.met):
        if (name := (_set_of(control), control.shape)) in sets:
            sets[name].setdefault(control.label, control)
    return [list(choices.values()) for choices in sets.values() if len(choices) > 1]


async def _dependent(explorer: Explorer, sets: list[Choices]) -> list[Choices]:
    """The first sets that prove to work together. A set comes before those that choosing from it may reset."""
    for first, *others in (sets[start : start + MOST_SETS + 1] for start in range(min(len(sets) - 1, MOST_SETS))):
        dependent = [first]
        for other in others:
            if len(dependent) == MOST_SETS:
                break
            if await _finds(explorer, first[0], other[0]):
                dependent.append(other)
            elif await _finds(explorer, other[0], first[1]):
                dependent.insert(0, other)
        if len(dependent) > 1:
            return dependent
    return []


async def _finds(explorer: Explorer, outer: Control, inner: Control) -> bool:
    steps = [await explorer.use(outer), await explorer.use(inner)]
    return any(step and step.changes.found for step in steps)


def _walk(sets: list[Choices]) -> list[Control]:
    """The gestures for each combination in turn. Each choice is followed by those of the later sets."""
    gestures: list[Control] = []
    last: tuple[Control, ...] = ()
    for combination in itertools.islice(itertools.product(*sets), MOST_COMBINATIONS):
        same = sum(
            1 for _ in itertools.takewhile(lambda pair: pair[0] is pair[1], zip(combination, last, strict=False))
        )
        gestures += combination[same:]
        last = combination
    return gestures
