"""What the page scripts answer. `scripts/commands.js` makes these."""

from typing import Any, Literal, TypedDict


class Wait(TypedDict):
    id: int
    url: str  # empty if it waits for something other than a request


class Held(TypedDict):
    """A message that a script wants to send, and that waits for a verdict."""

    id: int
    method: str  # SEND for a socket's
    url: str
    body: str | None  # None if it cannot be read
    origin: str  # of the frame
    unprompted: bool
    declined: bool  # it is not sent, whatever the verdict


class Effects(TypedDict):
    """The first four are the URLs of scripts' requests since the last report."""

    sent: list[str]
    heard: list[str]  # some code waits for the answer
    useful: list[str]  # the answer changed the page
    polled: list[str]
    upcoming: list[str]  # what tickers are likely to ask for again
    listening: list[str]  # open sockets
    signs: list[str]  # of being busy
    parsing: bool
    dormant: bool  # timers are left that could be run early


class Errand(TypedDict):
    """A web worker's script with the messages sent to it."""

    id: int  # of the wait for its answer
    errand: str
    mattered: bool


class Report(TypedDict):
    """A frame's state after a command, and its news since the last one."""

    result: Any  # the command's own
    address: str
    has_size: bool  # unlike a frame in a hidden part of its page
    third_party: bool
    # What it waits for.
    waits: list[Wait]
    held: list[Held]
    effects: Effects
    errands: list[Errand]
    arrived: list[str]
    working: bool
    timers: bool
    # What has changed. The flags are those of `Changes`.
    found: list[str]
    linked: list[str]
    lines: list[str]  # new text, since the latest gesture began
    discoveries: int
    steerings: int
    moved: bool
    advanced: bool
    recurred: bool
    unseen: bool
    removed: bool
    worded: bool
    # Where the latest gesture has led.
    strayed: bool
    target_is_gone: bool
    covered: bool
    reviewable: bool
    # What is left to do.
    scrollable: bool
    controls: bool
    reads_screen: bool
    service_workers: list[str]
    bound: str | None


Flag = Literal["timers", "scrollable", "controls", "reads_screen", "service_workers", "held"]


class Made(TypedDict):
    """A gesture, for its record."""

    path: list[str]
    label: str
    value: str | None


class Operated(Made):
    centre: dict[str, float]  # clientX and clientY


class Swept(Made):
    position: int  # among the keys that were given
    changed: bool


class Sweep(TypedDict):
    done: list[Swept]
    absent: list[int]


class Review(TypedDict):
    gists: list[tuple[str, int]]  # an answer's URL, and a hash that is equal for answers that say the same
    shown: bool  # the page shows the answers' text
    rearranged: bool  # all of which it has shown before


class ScreenUse(TypedDict):
    ratio_readers: list[str]  # the scripts that read the pixel ratio, if a picture seems chosen by it
    sized: list[str]  # pictures that a script seems to have chosen by a width
