"""Shares a page's time among its widgets, by what each yields."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from ..sampling import is_spot_check
from .controls import Control, Purpose
from .steps import Step
from .turns import Turn

PATIENCE = 8  # gestures in a row that bring nothing, after which the rest of a widget is only sampled
_WAYS_ON = (Purpose.CONSENT, Purpose.PLAY, Purpose.ONWARD, Purpose.PAGE)


@dataclass(eq=False)
class Widget:
    """The site's menus, a form, or controls that are built alike, with all that they reveal."""

    barren: int = 0  # gestures in a row
    finds: int = 0
    seconds: float = 0  # since it last gave way to the others
    met_while_barren: int = 0
    shapes: set[str] = field(default_factory=set)  # of the controls that were tried
    set_aside: list[Turn] = field(default_factory=list)

    @property
    def patience_left(self) -> int:
        """A widget that has yielded may have longer barren stretches."""
        return PATIENCE * (1 + self.finds.bit_length()) - self.barren


class Widgets:
    def __init__(self) -> None:
        self._by_name: dict[Hashable, Widget] = {}
        self._by_key: dict[str, Widget] = {}
        self._first: set[str] = set()  # the keys of the controls that were there from the start
        self._required: set[str] = set()  # the keys of the controls in the page's own content

    def adopt(self, controls: list[Control], step: Step | None = None) -> None:
        """`step` revealed them, if they were not there from the start."""
        if step is None:
            self._first.update(control.key for control in controls)
        is_content = step is None or self._shows_content(step)
        for control in controls:
            if control.key in self._by_key:
                continue
            if is_content and control.is_in_content:
                self._required.add(control.key)
            is_part_of_cause = step and step.control.purpose is not Purpose.CONSENT
            self._by_key[control.key] = self.of(step.control if step and is_part_of_cause else control)

    def of(self, control: Control) -> Widget:
        return self._by_key.get(control.key) or self._by_name.setdefault(control.widget, Widget())

    def is_required(self, control: Control) -> bool:
        return control.key in self._required or control.purpose in _WAYS_ON

    def admits(self, turn: Turn) -> bool:
        """Ask once for each turn. One that is refused is kept, in case its widget yields after all."""
        widget = self.of(turn.control)
        is_first_of_kind = turn.control.shape not in widget.shapes
        if (
            widget.patience_left > 0
            or is_first_of_kind
            or turn.repeats
            or turn.is_planned
            or self.is_required(turn.control)
        ):
            return True
        widget.met_while_barren += 1
        if not (is_admitted := is_spot_check(widget.met_while_barren, 2)):
            widget.set_aside.append(turn)
        return is_admitted

    def note(self, turn: Turn, step: Step, gestures: int = 1) -> list[Turn]:
        """Returns the turns that were set aside wrongly."""
        widget = self.of(turn.control)
        widget.seconds += step.seconds
        widget.shapes.add(turn.control.shape)
        if not step.is_fruitful:
            widget.barren += 0 if turn.repeats and turn.control.leads_on else gestures
            return []
        restored, widget.set_aside = widget.set_aside, []
        widget.barren = widget.met_while_barren = 0
        widget.finds += 1
        return restored

    def set_aside(self) -> list[Control]:
        return [turn.control for widget in self._by_name.values() for turn in widget.set_aside]

    def _shows_content(self, step: Step) -> bool:
        """Further rows, or a tab's panel, are as much the page's own as what it began with."""
        cause = step.control
        is_panel = cause.purpose is Purpose.EXPAND and cause.key in self._first
        is_more = step.is_fruitful or cause.leads_on or is_panel
        return cause.purpose is Purpose.CONSENT or (cause.key in self._required and is_more)
