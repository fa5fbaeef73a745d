"""What the gestures on one opening of a page have shown about its controls."""

from collections import Counter

from .controls import PICTURE, Control, Purpose
from .items import Item
from .steps import Step

# How many look-alike controls in a row may bring nothing new before the rest are hurried through.
SAME_SHAPE_PATIENCE = 6
LINK_PATIENCE = 2  # the rest are left to the crawl


class History:
    def __init__(self) -> None:
        self.original: set[str] = set()  # the keys of the controls that no other revealed
        self._barren: Counter[str] = Counter()  # uses in a row, by shape
        self._idle: set[tuple[str, str]] = set()
        self._futile: set[tuple[str, str]] = set()  # repeating one of these led nowhere
        self._flipping: set[str] = set()  # the shapes of controls that only switch between two looks
        self._routers: set[str] = set()  # handlers
        self._names: dict[tuple[str, str], str] = {}  # the key under which each was first met
        self._progress = 0  # rises with each find, and with each control's first use
        self._last_uses: dict[str, int] = {}  # the progress at that time
        self._used_elements: set[int] = set()

    def meet(self, controls: list[Control]) -> None:
        self._names = {control.name: control.key for control in controls} | self._names

    def note_swept(self, controls: list[Control]) -> None:
        self._used_elements.update(control.element for control in controls)

    def note(self, item: Item, step: Step) -> None:
        cause, found = item.control, bool(step.changes.found)
        self._barren[cause.shape] = 0 if found else self._barren[cause.shape] + 1
        if step.strayed and cause.destination:
            self._routers.add(cause.handler)
        if step.only_left and cause.gesture == "choose":
            self._barren[cause.shape] = SAME_SHAPE_PATIENCE  # hurrying misses none of such a menu's links
        if found or item.fruitful:
            self._idle.discard((cause.shape, cause.label))
            self._flipping.discard(cause.shape)
        else:
            self._idle.add((cause.shape, cause.label))
            if _was_relabelled(step) and (cause.discloses or not step.changes.worded):
                self._flipping.add(cause.shape)
        self._progress += found or cause.key not in self._last_uses
        self._last_uses[cause.key] = self._progress
        self._used_elements.add(cause.element)

    def is_worth_repeating(self, again: Item, step: Step) -> bool:
        control = again.control
        if again.is_out_of_patience and not control.leads_on:
            self._futile.add((control.shape, control.label))
        is_futile = (control.shape, control.label) in self._futile and again.barren > 0
        only_flips = control.shape in self._flipping and not step.changes.found
        return not (is_futile or only_flips or again.is_out_of_patience or again.bound)

    def can_be_hurried(self, control: Control, *, is_known_barren: bool) -> bool:
        is_flipping = control.shape in self._flipping
        is_simple = is_flipping or control.purpose in (Purpose.EXPAND, Purpose.UNKNOWN, Purpose.BACKWARD)
        patience = 1 if is_known_barren or is_flipping else SAME_SHAPE_PATIENCE
        return is_simple and not control.wants_trust and self._barren[control.shape] >= patience

    def is_idle_link(self, control: Control) -> bool:
        """Whatever a link's words suggest, the code that listens for it may have shown itself to be a router."""
        if control.destination and control.handler in self._routers and not control.leads_on:
            return not PICTURE.search(control.destination)
        return control.purpose is Purpose.LINK and self._barren[control.shape] >= LINK_PATIENCE

    def is_news(self, control: Control, cause: Control) -> bool:
        """Whether a control that `cause` revealed could lead anywhere that exploring has not been."""
        if self._last_uses.get(control.key) == self._progress:
            return False
        if control.is_page and cause.gesture == "hover":  # a tooltip listens for Escape
            return False
        if control.shape in self._flipping and control.element in self._used_elements:
            return False
        # Under one filter the others are rendered anew, with other counts. Each is tried alone.
        first_key = self._names.get(control.name, control.key)
        is_met = first_key != control.key and control.kin == 1
        is_chip = cause.shape == control.shape and cause.name != control.name and first_key in self.original
        is_filter = is_chip or (cause.filters and control.filters)
        return not (is_met and is_filter and control.purpose is not Purpose.ONWARD and not control.label.isdigit())

    def leads_away(self, control: Control, cause: Control) -> bool:
        """Whether a control that `cause` revealed would disturb the paging that `cause` may be doing."""
        is_beside = control.place == cause.place
        if control.purpose >= Purpose.BACKWARD or (is_beside and control.label.isdigit()):
            return True
        if is_beside and cause.repeats and control.repeats and cause.purpose is not Purpose.ONWARD:
            return True  # probably the way back
        is_idle = (control.shape, control.label) in self._idle
        is_alike = is_beside and (control.shape == cause.shape or is_idle)
        # A carousel moves to a slide that gets the focus.
        is_paging = control.label.isdigit() or control.is_key or is_alike or (is_idle and control.gesture == "hover")
        return cause.repeats and is_paging


def _was_relabelled(step: Step) -> bool:
    cause = step.control
    return any((c.element, c.gesture) == (cause.element, cause.gesture) and c.key != cause.key for c in step.revealed)
