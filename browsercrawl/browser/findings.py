"""Gathers what a visit yields, as the frames report it."""

import time
from dataclasses import dataclass, field, replace

from ..model.gestures import Gesture, Result
from ..model.judgement import Link, Via
from ..model.page import Cookie, RenderedDom
from ..model.reasons import Code, Omission, Reason
from ..model.urls import domain_of, host_of, normalize
from ..safety.commands import is_command
from .driver.frames import Frame, Message

REDIRECT_WITHIN = 6000  # milliseconds on the page's clock: a page that leaves later was there to be read
MOST_MARKUP = 60_000_000  # characters, in all rendered DOMs


@dataclass
class Visit:
    doms: list[RenderedDom] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)  # only those that are not in the markup
    redirect: str | None = None  # where the page sent itself, unprompted
    cookies: list[Cookie] = field(default_factory=list)  # changed, or deleted (expires 0)
    explored_cookies: list[Cookie] = field(default_factory=list)  # the same, once exploring went beyond consent
    omissions: list[Omission] = field(default_factory=list)  # one for each code
    failure: str | None = None  # the tab crashed or hung, and a retry is worthwhile
    screenshot: bytes | None = None  # JPEG
    gestures: list[Gesture] = field(default_factory=list)
    seconds: float = 0
    exploring_seconds: float = 0
    is_static: bool = False  # it has no controls of its own, and asked for no data and for nothing that is new

    @property
    def gesture_count(self) -> int:
        left = Result.PASSED_OVER, Result.LEFT_ALONE
        return sum(gesture.count for gesture in self.gestures if gesture.result not in left)

    @property
    def incomplete(self) -> Reason | None:
        return next((omission.reason for omission in self.omissions if omission.own), None)


class Findings:
    def __init__(self, url: str, *, is_thorough: bool = False, may_explore: bool = True) -> None:
        self.visit = Visit()
        self.is_thorough = is_thorough
        self.may_explore = may_explore
        self.is_prompted = False  # we have scrolled or operated something
        self.has_explored = False  # more than a consent wall
        self.cookies_before_exploring: list[Cookie] | None = None
        self.may_reload = True
        self.wants_reload = False
        self.has_service_worker = False
        self.has_date_picker = False
        self.may_have_own_controls = False
        self.storage_users: list[tuple[Frame, Message]] = []
        self.wants_screenshot = False
        self.has_user_script = False
        self.first_transfer = 0  # of the visit's, the first of the latest opening
        self.started = time.monotonic()
        self.url = url
        self._links: set[Link] = set()
        self._new_links: set[str] = set()
        self._markup = 0

    def omit(self, reason: Reason | None, *, own: bool = True) -> None:
        """Put on record that something was seen and left. If it is the page's `own` content, the page is incomplete."""
        if reason and not any((each.reason.code, each.own) == (reason.code, own) for each in self.visit.omissions):
            self.visit.omissions.append(Omission(reason, own))

    def receive(self, frame: Frame, message: Message) -> None:
        if message["kind"] == "navigation":
            self._note_navigation(frame, message)
        elif message["kind"] == "farewell":
            self.add_doms(message["doms"])
        elif message["kind"] == "storage":
            self.storage_users.append((frame, message))
        elif message["kind"] == "date picker":
            self.has_date_picker = True
        elif message["kind"] == "pushed":
            self.omit(Reason(Code.SOCKET, message["url"].partition("?")[0]))
        elif message["kind"] == "broken" and frame.is_top:
            self.omit(Reason(Code.SCRIPT_BROKEN, message["problem"]))

    def add_doms(self, taken: list[Message], *, first_is_main: bool = False) -> None:
        if first_is_main and taken:  # the page was opened again for another screen, and explored there
            self.visit.doms = [replace(dom, is_main=False) for dom in self.visit.doms]
        for position, fields in enumerate(taken):
            is_main = first_is_main and position == 0
            seen = fields.get("seen", "")
            self._markup += max(len(fields["html"]), len(seen))
            if fields["cut"] or self._markup > MOST_MARKUP:
                self.omit(Reason(Code.MARKUP_TOO_LARGE))
            if is_main or self._markup <= MOST_MARKUP:
                base = fields["base"] if normalize(fields["base"]) else self.url
                url = normalize(fields["url"]) or normalize(base) or self.url
                is_explored = fields.get("is_explored", False)
                self.visit.doms.append(RenderedDom(url, base, fields["html"], is_main, seen, is_explored))

    def add_link(self, url: str, frame: Frame) -> None:
        target, source = normalize(url), normalize(frame.url) or self.url
        if not target:
            return
        is_foreign = not frame.is_top and domain_of(host_of(source)) != domain_of(host_of(self.url))
        link = Link(target, Via.FOREIGN_FRAME if is_foreign else Via.LINK)
        if self.is_prompted and is_command(target, needs_object=False):
            link = Link(target, Via.ACTION)
        if link not in self._links:
            self._links.add(link)
            self._new_links.add(target)
            self.visit.links.append(link)

    def take_new_links(self) -> set[str]:
        links, self._new_links = self._new_links, set()
        return links

    def _note_navigation(self, frame: Frame, message: Message) -> None:
        how, url = message["how"], message["url"]
        is_own_doing = frame.is_top and not self.is_prompted
        if how == "reload":
            self.wants_reload |= frame.is_top and self.may_reload and (self.is_prompted or _is_early(message))
        elif how == "form":
            if is_own_doing:
                self.omit(Reason(Code.FORM_NOT_SENT))
        elif how == "leave" and is_own_doing and _is_early(message) and not self.visit.redirect:
            self.visit.redirect = normalize(url)
        else:
            self.add_link(url, frame)


def _is_early(message: Message) -> bool:
    return bool(message["after"] <= REDIRECT_WITHIN)
