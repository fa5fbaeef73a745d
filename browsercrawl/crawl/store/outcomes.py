"""Entering a lease's ending in the ledger: its outcome, its page, its links, and what follows from them.

All of it runs inside the writer's transaction, after the lease's exchanges.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...ledger import captures, gaps, gestures, judgements, links, pages, seeds, usage
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Key, QueueId, Retry, Role, because
from ...ledger.links import StoredLink
from ...ledger.pages import Page
from ...ledger.usage import CRAWL, Breach, Usage
from ...model.http import RequestKey, Truncation, is_trouble
from ...model.judgement import Kind, Link, Outcome, SeedOutcome, Verdict, Via
from ...model.reasons import Code, Omission, Reason
from ...model.urls import domain_of, host_of, origin_of
from ...scope.home import WHOLE_HOST
from ...scope.judge import SeedScope
from ..links.judging import MOST_REDIRECTS, Judge
from ..protocol import Captured, Failed, LinksFound, Miss
from ..traps.appraising import Appraiser, is_second_look
from .embeds import columns_of
from .recorder import Recorder, Requester, reason_of, row_beside

MOST_SITEMAPS = 5000  # for one seed
DEEPEST_SITEMAP = 4  # indexes of indexes


@dataclass(frozen=True, slots=True)
class Conclusion:
    key: Key
    seed_url: str
    ending: Captured | Failed
    again_at_end: bool = False
    limited_by: str | None = None
    sitemaps: tuple[str, ...] = ()  # those to read if this is where the seed landed
    most_processed: int | None = None
    behind_gate: frozenset[int] = frozenset()  # URLs to fetch again


def conclude(
    ledger: Ledger, recorder: Recorder, conclusion: Conclusion, scope: SeedScope
) -> tuple[set[QueueId], SeedScope]:
    """Returns the queues that have grown, and the seed's scope, which changes as its site becomes known."""
    # Read anew, because a shorter path may have been found while it was being fetched.
    if not (row := judgements.get(ledger, conclusion.key)):
        return set(), scope
    judge = Judge(ledger, row.crawl_id, row.seed_id, scope)
    completion = _Completion(ledger, row, judge, conclusion)
    if isinstance(conclusion.ending, Failed):
        completion.enter_miss(conclusion.ending.miss)
    else:
        completion.enter_capture(conclusion.ending, recorder)
    for gated in judgements.among(ledger, row.seed_id, Role.LINK, conclusion.behind_gate).values():
        if gated.outcome in (Outcome.CAPTURED, Outcome.FAILED):
            judge.queue(gated)
    return judge.queues, judge.scope


def processing_breach(most_processed: int) -> Breach:
    return Breach(CRAWL, SeedOutcome.PAGE_LIMIT, f"process.max_pages: {most_processed}")


def add_links(ledger: Ledger, key: Key, scope: SeedScope, found: LinksFound) -> set[QueueId]:
    """For a page that is not finished yet. Returns the queues that have grown."""
    if not (row := judgements.get(ledger, key)):
        return set()
    judge = Judge(ledger, row.crawl_id, row.seed_id, scope)
    judge.recognise(found.platforms)
    judge.spread(row, _stored(ledger, row, found.links), is_appraised=False)
    return judge.queues


def try_instead(ledger: Ledger, key: Key, scope: SeedScope, url: str) -> set[QueueId]:
    """Replace a form of the seed that did not answer by another."""
    row = judgements.get(ledger, key)
    assert row
    judgements.remove(ledger, row)
    judge = Judge(ledger, row.crawl_id, row.seed_id, scope)
    judge.start(url)
    return judge.queues


def _stored(ledger: Ledger, page: Judgement, found: Sequence[Link]) -> list[StoredLink]:
    stored = links.intern(ledger, found)
    links.add(ledger, page.seed_id, page.url_id, stored)
    return stored


class _Completion:
    def __init__(self, ledger: Ledger, row: Judgement, judge: Judge, conclusion: Conclusion) -> None:
        self._ledger = ledger
        self._row = row
        self._judge = judge
        self._conclusion = conclusion
        self._appraiser = Appraiser(ledger, looks_twice=judge.scope.traps)

    def enter_miss(self, miss: Miss) -> None:
        row, is_logged_out = self._row, miss.reason.code == Code.LOGIN_LOST
        is_held = (row.counted or row.role == Role.EMBED) and not is_trouble(row.status or 500)
        if row.capture_id and is_held and not is_logged_out:  # the capture that it has stays
            if row.counted and not is_second_look(self._ledger, row):
                self._omit([Omission(miss.reason)])
            cut = captures.truncation_of(self._ledger, row.capture_id)
            self._set_held(Kind(row.kind), Truncation(cut) if cut else None)
        elif row.role == Role.EMBED:
            self._set(**columns_of(miss))
        else:
            if miss.reason.code == Code.HTTP_ERROR and not miss.slow_down:
                self._appraiser.note_failure(row)
            is_gap = miss.outcome == Outcome.FAILED or miss.reason.code == Code.ROBOTS_UNREADABLE
            is_own = is_gap and miss.reason.code != Code.BROKEN_REDIRECT and self._is_sites_own(row)
            self._set(outcome=miss.outcome, **because(miss.reason, own=is_own))
        if is_logged_out:
            self._fail(self._redirects_to_here(), miss.reason)

    def enter_capture(self, captured: Captured, recorder: Recorder) -> None:
        row, limited_by = self._row, self._conclusion.limited_by
        self._set_held(captured.kind, captured.truncated)
        if row.role == Role.EMBED:
            self._omit(captured.omissions)
            self._appraiser.appraise_embed(row)
            self._follow_appraisal()
            return
        if captured.kind != Kind.PAGE:  # a page's were forgotten when it was opened
            gaps.forget_omissions(self._ledger, row.seed_id, row.url_id)
        self._omit([*captured.omissions, *([Omission(Reason(Code.LIMIT, limited_by))] if limited_by else [])])
        if captured.page:
            self._enter_page(captured.page, captured, recorder)
        if captured.hints:
            self._judge.recognise(captured.hints.platforms)
        if row.role == Role.LINK and row.depth == 0 and captured.kind != Kind.REDIRECT:
            self._land(captured)
        self._queue_sitemaps(captured.sitemaps, row.hops + 1)
        self._enter_links(captured)

    def _enter_links(self, captured: Captured) -> None:
        row = self._row
        found = _stored(self._ledger, row, captured.links)
        if row.via == Via.PROBE:  # its links only tell whether its series goes on
            return
        if row.role == Role.LINK:
            self._appraiser.appraise(row, captured, found)
        self._judge.spread(row, found, nofollow=captured.hints.nofollow if captured.hints else ())
        self._follow_appraisal()
        for link in found:
            if link.via == Via.REDIRECT:
                self._check_redirect(link)

    def _follow_appraisal(self) -> None:
        self._judge.queues |= self._appraiser.queues
        for page in self._appraiser.credited:
            self._judge.spread(page, links.on_page(self._ledger, page.seed_id, page.url_id))

    def _set(self, **values: object) -> None:
        row, conclusion = self._row, self._conclusion
        retry = row.retry or (Retry.DUE if conclusion.again_at_end else Retry.NONE)
        judgements.change(self._ledger, row, retry=retry, redo=conclusion.limited_by is not None, **values)

    def _set_held(self, kind: Kind, cut: Truncation | None) -> None:
        # A linked stream that has no end is whole enough. A page is not.
        is_gap = cut == Truncation.DISCONNECT or (cut == Truncation.TIME and kind == Kind.PAGE)
        is_gap |= cut == Truncation.LENGTH and not self._conclusion.limited_by  # by the crawler's own ceiling
        why = because(reason_of(cut), own=is_gap and self._is_sites_own(self._row))
        self._set(kind=kind, outcome=Outcome.TRUNCATED if cut else Outcome.CAPTURED, **why)

    def _omit(self, omissions: Iterable[Omission]) -> None:
        gaps.add_omissions(self._ledger, self._row.seed_id, Requester.of(self._row).page_id, omissions)

    def _fail(self, rows: Iterable[Judgement], reason: Reason) -> None:
        for row in rows:
            judgements.change(self._ledger, row, outcome=Outcome.FAILED, **because(reason, own=self._is_sites_own(row)))

    def _is_sites_own(self, row: Judgement) -> bool:
        """A leaf on another domain is a third party's, and a probe is nobody's."""
        on_domain = domain_of(host_of(row.url)) == domain_of(host_of(self._conclusion.seed_url))
        return row.role == Role.LINK and row.via != Via.PROBE and (row.verdict == Verdict.FOLLOWED or on_domain)

    def _enter_page(self, page: Page, captured: Captured, recorder: Recorder) -> None:
        ledger, row, most = self._ledger, self._row, self._conclusion.most_processed
        if page.content and not pages.was_processed(ledger, row.seed_id, row.url_id):
            if most is not None and usage.get(ledger, row.crawl_id, CRAWL).processed >= most:
                breach = processing_breach(most)
                page = replace(page, content=None, unprocessed_by=breach.rule)
                judgements.change(ledger, row, redo=True)
                seeds.note_limit(ledger, row.seed_id, breach)
            else:
                usage.add(ledger, row.crawl_id, [CRAWL], Usage(processed=1))
        screenshot_id = recorder.record_screenshot(ledger, row, captured.screenshot) if captured.screenshot else None
        pages.save(ledger, row.seed_id, row.url_id, page, screenshot_id)
        gestures.save(ledger, row.seed_id, row.url_id, captured.gestures)
        if captured.still_copy:
            recorder.record_still_copy(ledger, row, captured.still_copy)

    def _land(self, captured: Captured) -> None:
        row, judge = self._row, self._judge
        if row.verdict != Verdict.FOLLOWED:
            return
        landings = seeds.learnt(self._ledger, row.seed_id).landings
        landing = origin_of(row.url) + WHOLE_HOST if captured.lists_site else row.url
        if landing != self._conclusion.seed_url and landing not in landings:
            seeds.set_landings(self._ledger, row.seed_id, [*landings, landing])
            judge.scope = judge.scope.after_redirect(landing)
            for earlier in self._redirects_to_here():  # a page that sends its visitors on may have links as well
                judge.spread(earlier, links.on_page(self._ledger, row.seed_id, earlier.url_id))
        leads_on = any(link.via == Via.REDIRECT for link in captured.links)
        if judge.scope.sitemaps and not leads_on and not captured.lists_site:
            self._queue_sitemaps(self._conclusion.sitemaps, 0)

    def _queue_sitemaps(self, found: Iterable[str], nesting: int) -> None:
        ledger, seed_id = self._ledger, self._row.seed_id
        for url in found:
            if self._judge.scope.judge_embed(url):
                continue
            values: dict[str, object] = {"via": Via.SITEMAP, "hops": nesting}
            values["turn"] = next(seeds.take_turns(ledger, seed_id, 1, sitemap=True))
            if full := judgements.count_sitemaps(ledger, seed_id) >= MOST_SITEMAPS:
                values |= {"outcome": Outcome.FAILED, **because(Reason(Code.TOO_MANY_SITEMAPS, str(MOST_SITEMAPS)))}
            elif nesting > DEEPEST_SITEMAP:
                values |= {"outcome": Outcome.FAILED, **because(Reason(Code.SITEMAPS_TOO_DEEP, str(DEEPEST_SITEMAP)))}
            sitemap, _ = row_beside(ledger, Requester.of(self._row), RequestKey("GET", url), Kind.SITEMAP, **values)
            self._judge.queues.add(sitemap.queue)
            if full:
                return

    def _check_redirect(self, link: StoredLink) -> None:
        """A site may send a visitor in a circle once, to set a cookie. Twice is a loop."""
        row = self._row
        target = judgements.link(self._ledger, row.seed_id, link.url_id)
        assert target
        if target.why and target.why.code == Code.LOGIN_LOST:
            self._fail([row, *self._redirects_to_here()], target.why)
        elif target.url_id in (row.url_id, *(earlier.url_id for earlier in self._redirects_to_here())):
            if not target.looped:
                self._judge.queue(target, looped=True, hops=row.hops + 1)
            elif row.kind == Kind.REDIRECT:
                self._fail([row], Reason(Code.REDIRECT_LOOP))
        elif row.looped and target.kind == Kind.REDIRECT and target.outcome == Outcome.CAPTURED:
            self._fail([row], Reason(Code.REDIRECT_LOOP))

    def _redirects_to_here(self) -> list[Judgement]:
        chain = [self._row]
        while len(chain) <= MOST_REDIRECTS and chain[-1].via == Via.REDIRECT:
            if not (earlier := judgements.link(self._ledger, self._row.seed_id, chain[-1].parent_id)):
                break
            chain.append(earlier)
        return chain[1:]
