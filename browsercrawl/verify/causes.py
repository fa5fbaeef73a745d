"""Whether replay gave a request its own answer, by the ledger's account, and why not."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from ..archive.keys import target_of
from ..crawl.store.recorder import reason_of
from ..ledger import checks, takedowns
from ..ledger.checks import DuePage, Fate, Finding, Result
from ..ledger.database import Ledger
from ..ledger.judgements import Role
from ..ledger.queries import archived
from ..model.filetypes import names_media
from ..model.http import Request, Truncation, header, is_trouble
from ..model.judgement import Outcome
from ..model.reasons import Code
from ..model.third_parties import third_party_of
from ..model.urls import path_of
from ..replay import likeness
from ..replay.catalogue import Capture, Catalogue
from ..replay.matching import Fit, Search
from ..replay.pywb import ADDRESS
from ..replay.records import asked_for, response_of
from ..replay.server import Answered
from ..safety.policy import RequestPolicy
from ..scope.judge import SeedScope
from .reading import Asked

LONGEST_BODY_SHOWN = 200
Cause = tuple[Result, str]
_NAMED_BY_MARKUP = ("image/", "text/css", likeness.NAVIGATION)  # how Accept starts


@dataclass
class Causes:
    """For one page. Other crawls do not count, since this one may be exported alone."""

    ledger: Ledger
    catalogue: Catalogue
    crawl_id: int
    page: DuePage
    scope: SeedScope | None  # None if the profile no longer has the seed
    shows_all: bool = True  # replay shows what the crawl saw, so what it lacks may change nothing
    broken_pictures: set[str] = field(default_factory=set)
    other_renditions: set[str] = field(default_factory=set)

    def finding_for(self, asked: Asked) -> Finding | None:
        request, load = asked.answered.request, asked.answered.load
        if not request.url.startswith("http") or not (load or likeness.is_navigation(request)):
            return None  # the replay's own, or the last words of the page before
        if any(third_party_of(url, self.page.url) for url in (request.url, load.url if load else "")):
            return None
        if not (cause := self._cause(asked)):
            return None
        result, detail = cause
        if sent := target_of(request).partition("__wb_method=")[2].partition("&")[2]:  # what tells POSTs apart
            detail += f" (sending {sent[:LONGEST_BODY_SHOWN]})"
        return Finding(result, request.method, request.url, detail, _is_by_script(request))

    def _cause(self, asked: Asked) -> Cause | None:
        answered = asked.answered
        if answered.damage:
            return Result.GAP, answered.damage
        match = answered.match
        held = match and archived.holding(self.ledger, self.crawl_id, match.capture.url, match.capture.digest)
        if not (match and held) or match.fit == Fit.OTHER_VERSION:
            return self._left_out(asked) or self._missing(asked)
        if is_trouble(match.capture.status):
            fate = self._fate_of(answered.request)
            refusal = f", and {fate.reason} refused another try" if fate and fate.code == Code.LIMIT else ""
            return self._left_out(asked, by_fate=False) or (Result.GAP, f"HTTP {match.capture.status}{refusal}")
        if held.truncated:
            cut = Truncation(held.truncated)
            return Result.GAP if cut == Truncation.DISCONNECT else Result.BLOCKED, str(reason_of(cut))
        if archived.has_other_answer(self.ledger, self.crawl_id, answered.request.key, match.capture.digest):
            return Result.GAP, f"replay gives it the answer to {match.capture.url}"
        if answered.request.headers and self._is_for_other_asker(answered.request, match.capture):
            kinds = ("page", "script") if likeness.is_navigation(answered.request) else ("script", "page")
            return Result.GAP, "it is asked for as by a {}, and replay has only what a {} got".format(*kinds)
        return self._left_out(asked) if match.fit != Fit.SAME and self._has_failed(answered.request) else None

    def _fate_of(self, request: Request) -> Fate | None:
        """A gesture may lead to a page, which the crawl judged as a link."""
        roles = (Role.EMBED, Role.LINK) if likeness.is_navigation(request) else (Role.EMBED,)
        fates = (checks.fate_of(self.ledger, self.page.seed_id, request.key, role) for role in roles)
        return next(filter(None, fates), None)

    def _has_failed(self, request: Request) -> bool:
        fate = self._fate_of(request)
        return fate is not None and fate.outcome == Outcome.FAILED

    def _is_for_other_asker(self, request: Request, capture: Capture) -> bool:
        """Whether the site says that it answers a script and a person differently, and only one was archived."""
        response = response_of(self.catalogue, capture)
        varied = likeness.varied_by(response)
        if not varied - {"", "accept-encoding"} or not (asked := asked_for(self.catalogue, capture)):
            return False
        if likeness.is_navigation(asked.request) == likeness.is_navigation(request) or response.status != 200:
            return False
        wanted = re.split("[,;]", header(request.headers, "accept"))[0]
        suits = wanted in ("*/*", response.media_type) or response.media_type.startswith("image/")
        return bool(varied & likeness.differing_headers(request, asked.request) - {"accept" if suits else ""})

    def _left_out(self, asked: Asked, *, by_fate: bool = True) -> Cause | None:
        """What the profile, a curator or the crawl itself decided about the request."""
        request, scope = asked.answered.request, self.scope
        if scope and (decision := scope.judge_embed(request.url, media=bool(header(request.headers, "range")))):
            return Result.BLOCKED, decision.rule
        if takedowns.order_on(self.ledger, request.url):
            return Result.BLOCKED, "withheld"
        if by_fate and (fate := self._fate_of(request)):
            if fate.outcome == Outcome.FAILED:
                is_idle = fate.code == Code.LEFT_BEHIND or (fate.code == Code.NO_ANSWER and self.shows_all)
                return Result.VARIES if is_idle else Result.GAP, fate.reason
            if fate.outcome == Outcome.QUEUED:
                return Result.GAP, "still queued"
            # A rule that the profile has dropped since blocks nothing any more.
            lifted = fate.outcome == Outcome.BLOCKED and scope and fate.is_by_profile
            if fate.outcome not in (Outcome.CAPTURED, Outcome.TRUNCATED) and not lifted:
                return Result.BLOCKED, fate.reason
        if request.url in self.other_renditions:
            return Result.BLOCKED, "another rendition of the stream was captured"
        return None

    def _missing(self, asked: Asked) -> Cause | None:
        request = asked.answered.request
        if archived.has_other_answer(self.ledger, self.crawl_id, request.key, ""):
            return Result.GAP, "it was fetched, but replay does not find it"
        fate = self._fate_of(request)
        if fate and fate.status in (404, 410):  # left out of the index for a good capture's sake
            return None
        if request.headers and (refusal := self._refusal(asked)):
            return Result.BLOCKED, refusal
        if request.headers and self._changes_nothing(asked):
            return Result.VARIES, "differs on each load, and the page shows the same without it"
        return Result.GAP, "never fetched"

    def _refusal(self, asked: Asked) -> str | None:
        """Why no crawl would send it."""
        policy = RequestPolicy(self.page.url)
        policy.expect(asked.cause)
        reason = policy.admit(asked.answered.request).reason
        return str(reason) if reason else None

    def _changes_nothing(self, asked: Asked) -> bool:
        """No patch could fetch what a page will never ask again, but that is harmless only if nothing is amiss."""
        request = asked.answered.request
        if not self.shows_all or request.url in self.broken_pictures or names_media(request.url):
            return False
        if request.method != "GET":  # a report, if the site's answers to it never differed
            address = request.url.partition("?")[0]
            if archived.count_answers_at(self.ledger, self.crawl_id, request.method, address) <= 1:
                return True
        names_the_replay = (header(request.headers, "host") or ADDRESS) in unquote(request.url.partition("?")[2])
        return names_the_replay or self._has_made_up_part(asked.answered)

    def _has_made_up_part(self, answered: Answered) -> bool:
        request, load = answered.request, answered.load
        if not load:
            return False
        if Search(self.catalogue, request, load.time, load).is_held_in_other_variants():
            return True
        values = [*path_of(request.url).split("/"), *likeness.values_in(likeness.fields_of(request))]
        doubtful = (value for value in values if likeness.looks_made_up(value, load.time))
        return not all(load.was_given(self.catalogue, each) for each in doubtful)


def _is_by_script(request: Request) -> bool:
    """If so, only the page itself can ask for it properly."""
    if request.method != "GET":
        return True
    is_plain = header(request.headers, "accept").startswith(_NAMED_BY_MARKUP) or header(request.headers, "range")
    return bool(request.headers) and not is_plain and not request.url.partition("?")[0].endswith((".js", ".mjs"))
