"""Shares a page's time among its widgets, by what each yields."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from ..sampling import is_spot_check
from .controls import WAYS_ON, Control, Purpose
from .items import Item
from .steps import Step

PATIENCE = 8  # gestures in a row that bring nothing, after which the rest of a kind or a widget is only sampled


@dataclass(eq=False)
class _Kind:
    """The controls of one widget that are built alike."""

    barren: int = 0  # gestures in a row
    finds: int = 0
    met_while_barren: int = 0
    set_aside: list[Item] = field(default_factory=list)


@dataclass(eq=False)
class Widget:
    """The site's menus, a form, or controls that are built alike, with all that they reveal."""

    barren: int = 0  # gestures in a row
    finds: int = 0
    seconds: float = 0  # since it last gave way to the others
    kinds: defaultdict[str, _Kind] = field(default_factory=lambda: defaultdict(_Kind))  # by likeness


class Widgets:
    def __init__(self, is_known_barren: Callable[[Control], bool]) -> None:
        """`is_known_barren` tells whether a control's look-alikes brought nothing on the site's earlier pages."""
        self._is_known_barren = is_known_barren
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
            if is_content and control.is_for_every_page:
                self._required.add(control.key)
            is_part_of_cause = step and step.control.purpose is not Purpose.CONSENT
            self._by_key.setdefault(control.key, self.of(step.control if step and is_part_of_cause else control))

    def of(self, control: Control) -> Widget:
        return self._by_key.get(control.key) or self._by_name.setdefault(control.widget, Widget())

    def is_required(self, control: Control) -> bool:
        return control.key in self._required or control.purpose in WAYS_ON

    def patience_left(self, control: Control) -> int:
        """How many more of its kind may bring nothing. A kind that has yielded may have longer barren stretches."""
        kind = self._kind_of(control)
        is_unlikely = self._is_known_barren(control) or self.of(control).barren >= PATIENCE
        return (1 if is_unlikely and not kind.finds else PATIENCE * (1 + kind.finds.bit_length())) - kind.barren

    def admits(self, item: Item) -> bool:
        """Ask once for each item. One that is refused is kept, in case its kind yields after all."""
        if item.repeats or item.is_planned or self.is_required(item.control) or self.patience_left(item.control) > 0:
            return True
        kind = self._kind_of(item.control)
        kind.met_while_barren += 1
        if not (is_admitted := is_spot_check(kind.met_while_barren, 2)):
            kind.set_aside.append(item)
        return is_admitted

    def note(self, item: Item, step: Step, gestures: int = 1) -> list[Item]:
        """Returns the items that were set aside wrongly."""
        widget, kind = self.of(item.control), self._kind_of(item.control)
        widget.seconds += step.seconds
        if not step.is_fruitful:
            wasted = 0 if item.repeats and item.control.leads_on else gestures
            widget.barren += wasted
            kind.barren += wasted
            return []
        restored, kind.set_aside = kind.set_aside, []
        widget.barren = kind.barren = kind.met_while_barren = 0
        widget.finds += 1
        kind.finds += 1
        return restored

    def set_aside(self) -> list[Control]:
        kinds = (kind for widget in self._by_name.values() for kind in widget.kinds.values())
        return [item.control for kind in kinds for item in kind.set_aside]

    def _kind_of(self, control: Control) -> _Kind:
        return self.of(control).kinds[control.likeness]

    def _shows_content(self, step: Step) -> bool:
        """Further rows, or a tab's panel, are as much the page's own as what it began with."""
        cause = step.control
        is_panel = cause.purpose is Purpose.EXPAND and cause.key in self._first
        is_more = step.is_fruitful or cause.leads_on or is_panel
        return cause.purpose is Purpose.CONSENT or (cause.key in self._required and is_more)
