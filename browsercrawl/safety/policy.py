"""Puts a tab's requests before the rules, each with its cause.

The page script holds a request that exploring caused, since only it can tell which gesture did, and asks for a permit.
The proxy has the last word on every request, also those of workers, and a permit is good for one.
"""

import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from ..model.http import Request, header
from ..model.policy import Ruling, Trigger
from ..model.reasons import Code
from ..model.urls import normalize, origin_of, without_fragment
from .messages import Form, Message
from .rules import rule_on
from .session import Session

_NUMBERS = re.compile(r"[0-9a-f-]{16,}|\d+")


class RequestPolicy:
    """Implements `Policy`, for one visit."""

    def __init__(self, url: str, session: Session | None = None) -> None:
        self.held_back: list[tuple[Request, Ruling]] = []
        self._origin = origin_of(url)
        self._session = session or Session()
        self._trigger = Trigger.PAGE
        self._may_be_late = False  # a control that may write was operated, and its requests may still come
        self._permits: defaultdict[Form, list[Ruling]] = defaultdict(list)
        self._habits: set[Form] = set()  # the page's own POSTs, which a filter or pager tends to make again
        self._refused: dict[Hashable, Ruling] = {}

    def expect(self, trigger: Trigger) -> None:
        self._trigger = trigger
        self._may_be_late = trigger is not Trigger.PAGE and (
            self._may_be_late or trigger in (Trigger.CONTROL, Trigger.LINK)
        )

    def permit(self, held: dict[str, Any]) -> bool:
        url = normalize(re.sub(r"^ws", "http", held["url"]))
        if not url:
            return True  # data: and the like reach no server
        message = Message(held["method"], without_fragment(url), held["body"])
        cause = Trigger.CONTROL if held["unprompted"] else self._trigger
        if held["declined"]:
            ruling = Ruling(cause, "form-or-beacon", Code.POSSIBLE_WRITE)
        else:
            ruling = self._rule_on(message, cause, is_from_stranger=self._is_stranger(held.get("origin", "")))
        if ruling.refusal:
            request = Request(message.method, message.url, body=(message.body or "").encode(errors="replace"))
            if all(request != earlier for earlier, _ in self.held_back):
                self.held_back.append((request, ruling))
        elif message.method == "POST":
            self._permits[message.form].append(ruling)
        return not ruling.refusal

    def admit(self, request: Request) -> Ruling:
        message = Message.of(request)
        is_from_stranger = self._is_stranger(header(request.headers, "origin"))
        ruling = self._rule_on(message, self._cause_of(message, is_from_stranger), is_from_stranger=is_from_stranger)
        if message.method == "POST" and not ruling.refusal and ruling.cause in (Trigger.PAGE, Trigger.SCROLLING):
            self._habits.add(message.form)
        return ruling

    def _cause_of(self, message: Message, is_from_stranger: bool) -> Trigger:
        if message.method != "POST":
            # A page that fetches its links ahead of time asks for whatever they do.
            return Trigger.FOLLOWING if "prefetch" in header(message.headers, "sec-purpose") else self._trigger
        if permits := self._permits.get(message.form):
            return permits.pop(0).cause
        if self._may_be_late and not is_from_stranger:
            return Trigger.LINK if self._trigger is Trigger.LINK else Trigger.CONTROL
        return self._trigger

    def _is_stranger(self, origin: str) -> bool:
        return origin not in ("", "null", self._origin)

    def _rule_on(self, message: Message, cause: Trigger, *, is_from_stranger: bool) -> Ruling:
        is_habit = message.method == "POST" and any(map(message.form.repeats, self._habits))
        attempt = self._session.attempt(message, cause)
        ruling = rule_on(
            replace(attempt, is_habit=is_habit, is_from_stranger=is_from_stranger, may_be_late=self._may_be_late)
        )
        if message.method not in ("POST", "SEND") or cause is Trigger.USER_SCRIPT:
            return ruling
        # What was refused stays refused, so that a script's retry does not slip out under a later cause.
        shape = message.method, _NUMBERS.sub("", message.url), _NUMBERS.sub("", message.body or "")
        if ruling.refusal and cause is not Trigger.PAGE:
            self._refused.setdefault(shape, ruling)
        return ruling if cause is Trigger.PAGE and is_habit else self._refused.get(shape, ruling)
