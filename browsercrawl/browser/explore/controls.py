"""A control as the page describes it, and what it seems to be for."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

from ...model.phrases import split
from .. import vocabulary
from ..driver.frames import Frame
from ..sampling import BARREN_PAGES, Signature

LONGEST_COMMAND = 40  # characters: a longer label is a headline, whose words say nothing about the control
MOST_UNLIKE_ROWS = 3  # more controls than this with one shape and label each belong to a row of a list
BARREN_PAGES_ONWARD = 20  # for the way on, which tends to be barren on short pages only
ONCE = ("hover", "choose", "play", "type", "point")  # gestures that a repetition adds nothing to
PICTURE = re.compile(r"\.(jpe?g|png|webp|gif|avif)(\?|$)", re.I)


class Purpose(IntEnum):
    """In the order in which controls are tried."""

    CONSENT = 1
    PLAY = 2
    ONWARD = 3  # load more, next
    EXPAND = 4
    PAGE = 5  # one numbered page
    UNKNOWN = 6
    BACKWARD = 7  # previous, close, decline
    LINK = 8  # leads to another page, but has a handler of its own
    DESTRUCTIVE = 9

    @property
    def only_reads(self) -> bool:
        return self <= Purpose.PAGE


WAYS_ON = (Purpose.CONSENT, Purpose.PLAY, Purpose.ONWARD, Purpose.PAGE)


@dataclass(frozen=True, eq=False)
class Control:
    """The fields after `frame` come from `scripts/descriptions.js`."""

    frame: Frame
    key: str  # tells it from the frame's other controls, even when it is rendered anew
    gesture: str = "click"
    shape: str = ""  # shared by controls that are built alike
    label: str = ""
    visible: bool = True
    surroundings: int = 0
    place: int = 0  # shared by the controls in one bar
    kin: int = 1  # how many controls have its shape and label
    element: int = 0  # stays the same when the control is relabelled
    centre: Sequence[float] = (0, 0)  # on the page
    size: float = 0  # its area
    path: Sequence[str] = ()  # as in a `Locator`
    build: str = "a"  # its tag and classes, for people to read
    player: int = 0  # shared by the controls of one video player
    numbered: bool = False  # one of a bar's consecutive numbers
    paginates: bool = False
    names: str = ""  # its classes, id and data attributes
    group: str = ""  # those of the two elements around it
    destination: str = ""
    jumps: bool = False  # a link to a part of the page that has its text already
    discloses: bool = False
    switches: bool = False
    toggles: bool = False  # a switch that a second click turns back
    heads_column: bool = False  # of a table, which it may sort
    radio_group: str = ""
    chosen: bool = False  # within its radio group
    is_page: bool = False  # the whole page listens, as for a key
    in_form: bool = False  # one with a field to type in
    in_editor: bool = False  # or with room for a whole text
    form_fields: int = 0  # tells one form from another
    form_is_answered: bool = False  # the page is a result of that form
    in_furniture: bool = False  # in the site's header, footer or navigation, or outside the page's main part
    overlay: str = ""  # the text of the dialog or banner that it is in
    overlay_is_hidden: bool = False
    blocks_page: bool = False
    has_title: bool = False
    comes_late: bool = False  # after exploring has begun, when a consent wall has been passed
    is_on_plain_page: bool = False  # it is in a form, which the page's address also shows without a query
    wants_trust: bool = False  # its handler ignores events made by scripts

    @cached_property
    def purpose(self) -> Purpose:
        label = split(self.label) if len(self.label) <= LONGEST_COMMAND else ""
        own = f"{label} {split(self.names)}"
        if self.gesture != "hover" and _sounds_destructive(own):
            # "How do I delete my account?" only unfolds an answer.
            is_heading = (
                self.discloses and len(label.split()) >= 4 and not vocabulary.DESTRUCTIVE.search(split(self.names))
            )
            return Purpose.UNKNOWN if is_heading else Purpose.DESTRUCTIVE
        if self.gesture == "play":
            return Purpose.PLAY
        if self.gesture != "click":
            return Purpose.UNKNOWN
        is_plain = self.visible and not (self.in_form or self.switches or vocabulary.EXPRESSIVE.search(own))
        if self.visible and not (self.destination or self.switches) and self._is_about_consent:
            return Purpose.BACKWARD if vocabulary.DECLINING.search(label) else Purpose.CONSENT
        purpose = self._reading_purpose(label, own)
        may_enlarge = PICTURE.search(self.destination) and not self.in_furniture
        is_contents_entry = self.jumps and not (self.discloses or purpose is Purpose.ONWARD)
        if is_contents_entry or (self.destination and not (purpose.only_reads or may_enlarge)):
            return Purpose.LINK
        return purpose if is_plain or not purpose.only_reads else Purpose.UNKNOWN

    @property
    def rank(self) -> tuple[bool, float, bool]:
        if self.is_key:
            # The space bar leads through all of a deck, and a button only along one axis. Arrows shift a map.
            return False, Purpose.PLAY + 0.5 if self.gesture == " " else Purpose.BACKWARD + 0.5, False
        if self.gesture == "choose":
            return not self.visible, Purpose.UNKNOWN + 0.5, False  # it tends to replace the other controls
        if self.numbered and self.purpose is Purpose.UNKNOWN:
            return not self.visible, Purpose.PAGE, False
        is_second_choice = self.purpose is Purpose.CONSENT and not vocabulary.AGREEING.search(split(self.label))
        return not self.visible, self.purpose, is_second_choice

    @property
    def repeats(self) -> bool:
        """Whether operating it again could lead further."""
        is_once = self.discloses or self.switches or self.label.isdigit() or self.gesture in ONCE
        is_once = is_once or bool(vocabulary.ONE_OFF.search(split(self.label)))
        may_lead_on = not is_once and self.purpose in (Purpose.UNKNOWN, Purpose.BACKWARD)
        return self.visible and (self.purpose is Purpose.ONWARD or may_lead_on)

    @property
    def magnifies(self) -> bool:
        return bool(vocabulary.MAGNIFYING.search(split(f"{self.label} {self.names}")))

    @property
    def is_key(self) -> bool:
        """A key, or the like of one: the wheel, a slider, a swipe."""
        return self.gesture != "click" and self.gesture not in ONCE

    @property
    def is_in_row(self) -> bool:
        return self.kin > MOST_UNLIKE_ROWS

    @property
    def filters(self) -> bool:
        return self.gesture == "choose" or self.switches

    @property
    def name(self) -> tuple[str, str]:
        """What it stays when it is rendered anew with another count, as "Maps (12)" is."""
        return self.shape, re.sub(r"\d+", "", self.label)

    @property
    def handler(self) -> str:
        """Shared by controls that the same code listens for in the same way."""
        return f"{self.gesture} {self.shape.rpartition('|')[2]}"

    @property
    def likeness(self) -> str:
        """What the controls of a sample share. An editor's toolbar has a class for each button, and one handler."""
        return self.handler if self.in_editor and self.gesture != "choose" else self.shape

    @property
    def leads_on(self) -> bool:
        return self.purpose is Purpose.ONWARD or self.is_key

    @property
    def is_in_content(self) -> bool:
        """Whether it stands in the page's own content, unlike a menu, a form to fill in, a dialog or a page's keys."""
        is_aside = self.in_furniture or self.in_form or self.purpose is Purpose.LINK or self.is_page
        return not is_aside and not (self.overlay and self.frame.is_top)

    @property
    def is_for_every_page(self) -> bool:
        """A sample decides about what no reader sees, and about hovering that has a title to show as a tooltip."""
        return self.is_in_content and self.visible and not (self.gesture == "hover" and self.has_title)

    @property
    def widget(self) -> Hashable:
        """What it shares with the other controls of its widget."""
        return self.frame, self.form_fields if self.in_form else self.shape if self.is_in_content else "menus"

    @cached_property
    def signatures(self) -> list[Signature]:
        """What it is known by on the site's other pages. With none, it is tried on every one."""
        if self.purpose is Purpose.LINK:
            return [Signature(self.shape, BARREN_PAGES)]
        is_on_results = self.is_on_plain_page and self.purpose not in WAYS_ON
        on_results = [Signature(("form on its results", self.shape), BARREN_PAGES)] if is_on_results else []
        if self.is_for_every_page or self.purpose in (Purpose.CONSENT, Purpose.PAGE):
            return on_results
        if self.purpose in (Purpose.PLAY, Purpose.ONWARD):
            patience = BARREN_PAGES if self.destination else BARREN_PAGES_ONWARD
            return [Signature(("onward", self.shape, self.label), patience)]
        if self.is_in_content:
            return [Signature(("tooltip or hidden", self.shape, self.visible), BARREN_PAGES)]
        if self.in_form:  # its menus have many choices, which are alike, and each of its results shows it again
            patience = 1 if self.form_is_answered else BARREN_PAGES
            return [Signature(("form", self.likeness, self.form_fields), patience), *on_results]
        if self.in_furniture:
            shared = Signature(("shared", self.shape, self.label, self.surroundings), 1)
            return [shared, Signature(("furniture", self.shape, self.label), BARREN_PAGES)]
        if self.overlay and self.frame.is_top:  # a lightbox or a dialog is one widget, whatever it shows
            return [Signature(("overlay", *self.name), BARREN_PAGES)]
        return [Signature((self.shape, self.label, self.surroundings), BARREN_PAGES)]

    @property
    def is_worth_a_return(self) -> bool:
        """Whether to open the page again if it vanishes untried. A banner's other buttons are not."""
        is_way_on = self.purpose not in (Purpose.CONSENT, Purpose.BACKWARD, Purpose.LINK) and not self.player
        is_on_page = self.visible and not (self.overlay and self.frame.is_top)
        only_leads_elsewhere = self.destination and self.purpose is Purpose.EXPAND and not self.discloses
        return is_way_on and is_on_page and not only_leads_elsewhere and self.gesture in ("click", "choose")

    @property
    def look(self) -> Signature:
        """What all its look-alikes on the site are known by."""
        return Signature(("look", self.shape), BARREN_PAGES)

    @property
    def kind(self) -> str:
        """What reports call it."""
        return f"{'Space' if self.gesture == ' ' else self.gesture} {self.build}"

    @property
    def speaks_of_consent(self) -> bool:
        """Whether it, or its banner, speaks of cookies, privacy or age."""
        if vocabulary.CONSENT.search(split(f"{self.names} {self.group} {self.overlay}")):
            return True
        return bool(vocabulary.AGREEING.search(split(self.label)) and vocabulary.PRIVACY.search(split(self.overlay)))

    @property
    def is_in_closed_banner(self) -> bool:
        """One that asked for consent. Its other answers would take back what exploring began by giving."""
        return self.overlay_is_hidden and self.speaks_of_consent

    @property
    def _is_about_consent(self) -> bool:
        label = split(self.label)
        if (self.comes_late or vocabulary.EXPRESSIVE.search(label)) and not vocabulary.AGREEING.search(label):
            return False
        # What covers the page once exploring has begun is a lightbox or the like.
        return self.speaks_of_consent or (self.blocks_page and not self.comes_late)

    def _reading_purpose(self, label: str, own: str) -> Purpose:
        is_onward, is_backward = vocabulary.ONWARD.search(label), vocabulary.BACKWARD.search(own)
        if self.discloses:
            return Purpose.EXPAND
        if is_backward and not is_onward:
            return Purpose.BACKWARD
        if is_onward or vocabulary.ONWARD_NAMES.search(own):
            return Purpose.ONWARD
        if vocabulary.PLAYING.search(own):
            return Purpose.PLAY
        around = split(self.group)
        if label.isdigit() and (self.paginates or vocabulary.PAGER.search(f"{own} {around}")):
            return Purpose.PAGE
        return Purpose.EXPAND if vocabulary.EXPANDING.search(own) else Purpose.UNKNOWN


@lru_cache(4096)  # most controls recur on every page, and the pattern is long
def _sounds_destructive(words: str) -> bool:
    return bool(vocabulary.DESTRUCTIVE.search(words))
