"""The record of a gesture: what was done to which control, and what it brought."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

MOST_TEXT = 1000  # characters of a gesture's new text that are kept
MOST_ANSWERS = 50


class Action(StrEnum):
    """What a visitor does to a control. The values are stored, and the page scripts use them too."""

    CLICK = "click"
    HOVER = "hover"
    CHOOSE = "choose"  # the value is the index of a menu's option; a button beside the menu is clicked too
    TYPE = "type"  # the value is the text; with none, the box is only focused
    PLAY = "play"  # `play()` on a video or audio element
    SLIDE = "slide"  # the value is what the range input is set to
    SWIPE = "swipe"  # the value is the direction, "x,y", each -1, 0 or 1; the drag crosses 80% of the element
    POINT = "point"  # a click at "x,y", which are shares of the element's width and height
    WHEEL_DOWN = "wheel"
    WHEEL_UP = "wheelUp"
    SPACE = " "  # these three are keys, by the name that a keyboard event gives them
    RIGHT = "ArrowRight"
    DOWN = "ArrowDown"


class Result(StrEnum):
    """The values are stored."""

    FRUITFUL = "fruitful"  # it brought an answer, text or picture that the visit lacked
    CHANGED = "changed"  # it only changed the page, which a later gesture may depend on: it opened a menu, say
    IDLE = "idle"  # nothing came of it
    PASSED_OVER = "passed-over"  # not made, because its like brought nothing elsewhere, or for lack of time
    LEFT_ALONE = "left-alone"  # never made: it is a player's menu, or sounds as if it would change the site


class Locator(NamedTuple):
    """How a browser with none of the crawler's scripts finds a control."""

    frame: str  # the live URL of its frame, or empty for the top document
    path: tuple[str, ...]  # CSS selectors: the first within the document, each next within the last one's shadow root
    label: str  # its name and text. If the path leads to another element, the page is not as the crawl saw it


class Answer(NamedTuple):
    method: str
    url: str
    status: int
    digest: str  # of the body as received, `sha256:…` as in the ledger's captures; empty if it did not end


@dataclass(frozen=True, slots=True)
class Gesture:
    """Made in order on a page that is loaded and scrolled, the fruitful and changing ones repeat a visit."""

    kind: str  # names the controls that are built alike, across pages: `click button.tab`
    action: Action
    locator: Locator
    result: Result
    value: str | None = None
    opening: int = 0  # how often the page had been opened afresh
    came_back: bool = False  # it led a router to another view, and the crawl went back in the history
    answers: tuple[Answer, ...] = ()  # to the requests that it caused, without polls and third parties
    text: str = ""  # lines that the page had not shown before
    finds: int = 0  # new answers, pictures and links, and one for new text; 0 if earlier pages brought them all
    seconds: float = 0
    count: int = 1  # gestures of one kind that no later one depends on share a record, unless they were fruitful
    overturns: bool = False  # a spot check that found something, so that its kind was passed over wrongly
