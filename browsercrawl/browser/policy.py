"""Decides which of a tab's requests are sent. What the crawler itself caused must be known to read.

The page script holds a request that exploring caused, since only it can tell which gesture did, and asks for a permit.
The proxy has the last word on every request, also those of workers, and a permit is good for one.
"""

import re
from collections import defaultdict
from collections.abc import Hashable

from ..model.http import Request, header
from ..model.policy import Trigger
from ..model.reasons import Code, Reason
from ..model.urls import normalize, origin_of, without_fragment
from ..scope.session import Session, objection_to_get
from ..scope.tokens import is_named_token
from . import vocabulary
from .driver.frames import Message
from .explore.controls import Purpose
from .messages import Outgoing
from .vocabulary import split

_HEARTBEAT = re.compile(r'\d{1,2}(probe)?|"?p[io]ng"?|\{\s*"\w+"\s*:\s*"(p[io]ng|heartbeat)"\s*\}', re.I)
_NUMBERS = re.compile(r"[0-9a-f-]{16,}|\d+")
_WRITE = Reason(Code.POSSIBLE_WRITE)


_TRIGGERS = {
    Purpose.CONSENT: Trigger.CONSENT,
    Purpose.PLAY: Trigger.PLAYING,
    Purpose.ONWARD: Trigger.PAGING,
    Purpose.PAGE: Trigger.PAGING,
    Purpose.EXPAND: Trigger.EXPANDING,
    Purpose.LINK: Trigger.LINK,
}
_TURNING = (Trigger.SCROLLING, Trigger.PAGING)
_READING = (*_TURNING, Trigger.CONSENT, Trigger.PLAYING)


def trigger_of(purpose: Purpose) -> Trigger:
    return _TRIGGERS.get(purpose, Trigger.CONTROL)


class RequestPolicy:
    """Implements `Policy`, for one visit. What it has refused stays refused, so that no retry slips out."""

    def __init__(self, url: str, session: Session | None = None) -> None:
        self._origin = origin_of(url)
        self.held_back: list[tuple[Request, Reason]] = []
        self._session = session
        self._trigger = Trigger.PAGE
        self._is_in_doubt = False  # a control that may write was operated, and its requests may come late
        self._permits: defaultdict[Hashable, list[Trigger]] = defaultdict(list)
        self._habits: set[Hashable] = set()  # the page's own POSTs, which a filter or pager tends to make again
        self._refused: dict[Hashable, Reason] = {}

    def expect(self, trigger: Trigger) -> None:
        self._trigger = trigger
        self._is_in_doubt = trigger is not Trigger.PAGE and (
            self._is_in_doubt or trigger in (Trigger.CONTROL, Trigger.LINK)
        )

    def permit(self, held: Message) -> bool:
        url = normalize(re.sub(r"^ws", "http", held["url"]))
        if not url:
            return True  # data: and the like reach no server
        message = Outgoing(held["method"], without_fragment(url), held["body"])
        trigger = Trigger.CONTROL if held["unprompted"] else self._trigger
        if reason := _WRITE if held["declined"] else self._judge(message, trigger):
            self._hold_back(message, reason)
            return False
        if message.method == "POST":
            self._permits[message.form].append(trigger)
        return True

    def admit(self, request: Request) -> Trigger | Reason:
        message = Outgoing.of(request)
        if permits := self._permits.get(message.form) if message.method == "POST" else None:
            trigger = permits.pop(0)
        elif message.method == "POST" and self._is_in_doubt and not self._is_foreign(request):
            trigger = Trigger.LINK if self._trigger is Trigger.LINK else Trigger.CONTROL
        else:
            trigger = self._trigger
        # Frameworks put a token in the headers of every request, so that it counts only where all else is unknown.
        is_unknown = trigger is Trigger.CONTROL and not (self._allows(request.url) or message.is_known_to_read)
        if self._session and is_unknown and any(is_named_token(name, value) for name, value in request.headers):
            return Reason(Code.TOKEN)
        if reason := self._judge(message, trigger):
            return reason
        if trigger in (Trigger.PAGE, Trigger.SCROLLING) and message.method == "POST":
            self._habits.add(message.form)
        return trigger

    def _is_foreign(self, request: Request) -> bool:
        """Whether another origin's frame made it, such as a player that has just been started."""
        return header(request.headers, "origin") not in ("", "null", self._origin)

    def _allows(self, url: str) -> bool:
        return self._session is not None and self._session.allows(url)

    def _hold_back(self, message: Outgoing, reason: Reason) -> None:
        request = Request(message.method, message.url, body=(message.body or "").encode(errors="replace"))
        if (request, reason) not in self.held_back:
            self.held_back.append((request, reason))

    def _judge(self, message: Outgoing, trigger: Trigger) -> Reason | None:
        if message.method not in ("GET", "HEAD", "OPTIONS", "POST", "SEND"):
            return Reason(Code.UNSAFE_METHOD, message.method)
        if message.method == "OPTIONS" or trigger is Trigger.USER_SCRIPT or self._allows(message.url):
            return None
        if message.method in ("GET", "HEAD"):
            return self._judge_get(message, trigger)
        if message.method == "SEND" and _HEARTBEAT.fullmatch(message.body or ""):
            return None
        shape = message.method, _NUMBERS.sub("", message.url), _NUMBERS.sub("", message.body or "")
        if trigger is Trigger.PAGE:
            is_retry = shape in self._refused and message.form not in self._habits
            return self._refused[shape] if is_retry else self._judge_own(message)
        if reason := self._refused.get(shape) or self._judge_prompted(message, trigger):
            self._refused[shape] = reason
        return reason

    def _judge_get(self, message: Outgoing, trigger: Trigger) -> Reason | None:
        if message.declares_write:
            return _WRITE
        if trigger is Trigger.PAGE or message.is_known_to_read:
            return None
        # What scrolling and playing load is often signed, and no button stands behind it.
        is_passive = trigger in (Trigger.SCROLLING, Trigger.PLAYING) and not self._is_in_doubt
        return objection_to_get(message.url, self._session, suspects_random=not is_passive)

    def _judge_own(self, message: Outgoing) -> Reason | None:
        """A page's own POSTs bring its content. But signed in, a page also saves things as it opens."""
        if not self._session or message.is_known_to_read:
            return None
        if message.declares_write:
            return _WRITE
        if message.names_read:
            return None
        if self._session.covers(message.url) and self._session.tokens.in_fields(message.fields):
            return Reason(Code.TOKEN)
        return _WRITE if message.names_write else None

    def _judge_prompted(self, message: Outgoing, trigger: Trigger) -> Reason | None:
        if message.body is None:
            return Reason(Code.UNREADABLE_BODY)
        if message.is_known_to_read:
            return None
        if message.declares_write or trigger is Trigger.LINK:
            return _WRITE
        if self._session:
            return self._judge_signed_in(self._session, message, trigger)
        said = f"{split(message.url)} {message.operation} {message.field_names}"
        if trigger is Trigger.CONSENT and vocabulary.CONSENT.search(said):
            return None
        if trigger is Trigger.SCROLLING and not self._is_in_doubt:
            return None  # whatever it is called, it is how the page loads the rest of itself
        if message.is_postback:  # its other fields are the whole page's
            reads = trigger is Trigger.PAGING and not vocabulary.WRITING.search(message.operation)
            return None if reads else _WRITE
        if message.names_write:
            return _WRITE
        is_opening = trigger is Trigger.EXPANDING and message.names_read
        reads = trigger in _READING or message.form in self._habits or message.is_query or message.turns_a_page
        return None if reads or is_opening else _WRITE

    def _judge_signed_in(self, session: Session, message: Outgoing, trigger: Trigger) -> Reason | None:
        if session.tokens.in_fields(message.fields) and not message.is_postback:
            return Reason(Code.TOKEN)
        is_paging = message.only_turns_a_page or (trigger in _TURNING and message.turns_a_page)
        is_query = message.is_query and message.names_read
        return None if (is_paging or is_query) and not message.names_write else _WRITE
