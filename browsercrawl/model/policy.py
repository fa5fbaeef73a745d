"""What a tab and its proxy port both ask of the request policy."""

from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from .http import Request
from .reasons import Code, Reason

NOT_KNOWN_TO_READ = "not-known-to-read"  # the rule for a POST that no other rule speaks for


class Trigger(StrEnum):
    """What led to a tab's request. The values are stored."""

    PAGE = "page"  # unprompted
    USER_SCRIPT = "user-script"
    SCROLLING = "scrolling"
    CONSENT = "consent"  # a button of a banner that speaks of cookies, privacy or age
    DISMISSING = "dismissing"  # a button of any other dialog that blocks the page
    PLAYING = "playing"
    PAGING = "paging"
    EXPANDING = "expanding"
    CONTROL = "control"  # of unknown purpose
    LINK = "link"  # with a handler of its own
    FOLLOWING = "following"  # a link, or another address that a page names, with no gesture
    PERSON = "person"  # while recording by hand

    @property
    def is_exploring(self) -> bool:
        """Whether it is a gesture that only some readers make."""
        return self in (Trigger.PLAYING, Trigger.PAGING, Trigger.EXPANDING, Trigger.CONTROL, Trigger.LINK)


class Ruling(NamedTuple):
    """What was decided about a request, and by which rule."""

    cause: Trigger
    rule: str
    refusal: Code | None = None  # with none, it is sent

    @property
    def may_cut_list(self) -> bool:
        """Whether a pager's request was refused only for doubt, so that a list's further rows may lie behind it."""
        return self.cause is Trigger.PAGING and self.rule == NOT_KNOWN_TO_READ

    @property
    def reason(self) -> Reason | None:
        return Reason(self.refusal, self.rule) if self.refusal else None


class Policy(Protocol):
    held_back: list[tuple[Request, Ruling]]  # by the page script, so that they never reached the proxy

    def expect(self, trigger: Trigger) -> None:
        """Call before each step of a visit. What the page sends from then on is put down to it."""

    def permit(self, held: dict[str, Any]) -> bool:
        """Whether the page script may let a message go."""

    def admit(self, request: Request) -> Ruling:
        """For the proxy, which has the last word."""
