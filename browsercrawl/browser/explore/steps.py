"""What came of a gesture."""

from dataclasses import dataclass, field

from ...model.gestures import Answer
from ..reports import Made
from ..settle.settler import Changes
from .controls import Control

FEWEST_LETTERS = 20  # of new text: less is a label or a status, such as "Copied!"


@dataclass
class Step:
    control: Control
    changes: Changes  # `found` leaves out requests whose answers the page has had before
    asked: set[str] = field(default_factory=set)  # all that is new by its URL, which is how replay looks it up
    answers: list[Answer] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # of text that the page had not shown
    made: Made | None = None
    seconds: float = 0
    revealed: list[Control] = field(default_factory=list)
    route: str | None = None  # the URL, such as `…#/3/1`, of a slide or lightbox that it showed
    strayed: bool = False  # it led to another page's view, and we came back
    redrawn: bool = False  # that view had replaced this one, which may now be as it began
    opened_lightbox: bool = False  # one with a route of its own
    only_left: bool = False  # it did nothing but try to go to another page
    retraced: bool = False  # the page shows an answer that it has shown before
    rearranged: bool = False  # or a new one with only the same rows

    @property
    def text(self) -> list[str]:
        is_content = sum(character.isalpha() for line in self.lines for character in line) >= FEWEST_LETTERS
        return self.lines if is_content else []

    @property
    def is_fruitful(self) -> bool:
        return bool(self.changes.found or self.text)
