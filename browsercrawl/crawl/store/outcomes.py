"""Entering a lease's result in the ledger: its outcome, its page, its links, and what follows from them."""

from collections.abc import Iterable
from dataclasses import replace

from ...ledger import captures, frontier, judgements, links, pages, seeds, urls, usage
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Retry, Role
from ...ledger.links import StoredLink
from ...ledger.usage import CRAWL, Usage
from ...model.filetypes import names_file
from ...model.http import Truncation
from ...model.judgement import Kind, Outcome, SeedOutcome, Verdict, Via
from ..frontier import novelty
from ..frontier.assignment import Assignment
from ..frontier.judging import MOST_REDIRECTS, Judge
from ..protocol import Miss, Result
from ..worker.signing_in import LOST_LOGIN
from .recorder import CUTS, Recorder, is_trouble, row_beside

MOST_SITEMAPS = 5000  # for one seed
DEEPEST_SITEMAP = 4  # indexes of indexes


class Completion:
    """Runs inside the writer's transaction, after the lease's exchanges."""

    def __init__(self, ledger: Ledger, assignment: Assignment, result: Result) -> None:
        self._ledger = ledger
        self._assignment = assignment
        self._seed = assignment.seed
        self._result = result
        # Read anew, because a shorter path may have been found while it was being fetched.
        self._row = judgements.get(ledger, assignment.row.key) or assignment.row
        self._judge = Judge(ledger, self._row.crawl_id, self._seed.id, self._seed.scope)

    def keep_links(self) -> set[int]:
        """For a page that will be tried again. Returns the hosts for which something was queued."""
        self._spread(barren=False)
        return self._judge.hosts

    def finish(self, recorder: Recorder, most_processed: int | None, sitemaps: Iterable[str]) -> set[int]:
        """`sitemaps` are those to read if this is where the seed landed. Returns hosts as `keep_links` does."""
        row, result = self._row, self._result
        self._enter_outcome()
        for url, (kind, miss) in result.missed_embeds.items():
            self._enter_missed_embed(url, kind, miss)
        if result.shortfalls:
            lacked = urls.intern(self._ledger, result.shortfalls).values()
            frontier.note_shortfalls(self._ledger, row, (key.id for key in lacked))
        if result.page:
            self._enter_page(recorder, most_processed)
        if row.role == Role.LINK and row.depth == 0 and not result.miss and result.kind != Kind.REDIRECT:
            self._land(sitemaps)
        self._queue_sitemaps(result.sitemaps, row.hops + 1)
        self._spread(barren=None)
        if result.miss and result.miss.cause.startswith(LOST_LOGIN):
            for earlier in self._redirects_to_here():
                judgements.change(self._ledger, earlier, outcome=Outcome.FAILED, cause=result.miss.cause)
        if result.shapes_page and not result.miss:
            self._render_parent_again()
        return self._judge.hosts

    def try_instead(self, url: str) -> set[int]:
        """Replace a form of the seed that did not answer by another."""
        judgements.remove(self._ledger, self._row)
        self._judge.start(url)
        return self._judge.hosts

    def _enter_outcome(self) -> None:
        row, result, miss = self._row, self._result, self._result.miss
        limited_by = self._assignment.limited_by
        outcome, cause, incomplete = Outcome.CAPTURED, None, result.incomplete or limited_by
        held = row.counted and row.status and not is_trouble(row.status)
        if miss and held and row.capture_id and not miss.cause.startswith(LOST_LOGIN):  # the capture it has stays
            incomplete = miss.cause
            if cut := captures.truncation_of(self._ledger, row.capture_id):
                outcome, cause = Outcome.TRUNCATED, CUTS[Truncation(cut)]
        elif miss:
            outcome, cause, incomplete = miss.outcome, miss.cause, None
        elif result.truncated:
            outcome, cause = Outcome.TRUNCATED, CUTS[result.truncated]
        passing = (miss and miss.passing) or result.truncated == Truncation.DISCONNECT
        judgements.change(
            self._ledger,
            row,
            kind=row.kind if miss else result.kind,
            outcome=outcome,
            cause=cause,
            incomplete=incomplete,
            retry=row.retry or (Retry.DUE if passing else Retry.NONE),
            redo=limited_by is not None,
        )

    def _enter_missed_embed(self, url: str, kind: Kind, miss: Miss) -> None:
        values: dict[str, object] = {
            "outcome": miss.outcome,
            "retry": Retry.DUE if miss.passing else Retry.NONE,
            "redo": miss.outcome == Outcome.OVER_LIMIT,
        }
        if miss.outcome == Outcome.BLOCKED:
            values |= {"verdict": Verdict.BLOCKED, "rule": miss.cause, "level": miss.level}
        else:
            values["cause"] = miss.cause
        row, added = row_beside(self._ledger, self._row, url, kind, **values)
        if not added and row.outcome not in (Outcome.CAPTURED, Outcome.TRUNCATED, Outcome.QUEUED):
            judgements.change(self._ledger, row, **values | {"retry": row.retry or values["retry"]})

    def _enter_page(self, recorder: Recorder, most_processed: int | None) -> None:
        ledger, row, page = self._ledger, self._row, self._result.page
        assert page
        if page.content and not pages.was_processed(ledger, row.seed_id, row.url_id):
            if most_processed is not None and usage.get(ledger, row.crawl_id, CRAWL).processed >= most_processed:
                rule = processing_limit(most_processed)
                page = replace(page, content=None, unprocessed_by=rule)
                judgements.change(ledger, row, redo=True)
                seeds.note_limit(ledger, row.seed_id, SeedOutcome.PAGE_LIMIT, rule)
            else:
                usage.add(ledger, row.crawl_id, [CRAWL], Usage(processed=1))
        picture = self._result.screenshot
        pages.save(
            ledger, row.seed_id, row.url_id, page, recorder.record_screenshot(ledger, row, picture) if picture else None
        )

    def _land(self, sitemaps: Iterable[str]) -> None:
        row, seed = self._row, self._seed
        if row.verdict != Verdict.FOLLOWED:
            return
        landings = seeds.learnt(self._ledger, seed.id).landings
        if row.url != seed.seed.url and row.url not in landings:
            seeds.set_landings(self._ledger, seed.id, [*landings, row.url])
            seed.scope = self._judge.scope = seed.scope.after_redirect(row.url)
            for earlier in self._redirects_to_here():  # a page that sends its visitors on may have links as well
                self._judge.spread(earlier, links.on_page(self._ledger, seed.id, earlier.url_id))
        if seed.scope.sitemaps and not any(link.via == Via.REDIRECT for link in self._result.links):
            self._queue_sitemaps(sitemaps, 0)

    def _queue_sitemaps(self, found: Iterable[str], nesting: int) -> None:
        for url in found:
            if self._seed.scope.judge_embed(url):
                continue
            values: dict[str, object] = {"via": Via.SITEMAP, "hops": nesting}
            values["turn"] = next(seeds.take_turns(self._ledger, self._seed.id, 1, sitemap=True))
            if full := judgements.count_sitemaps(self._ledger, self._seed.id) >= MOST_SITEMAPS:
                values |= {"outcome": Outcome.FAILED, "cause": f"a seed reads at most {MOST_SITEMAPS} sitemaps"}
            elif nesting > DEEPEST_SITEMAP:
                values |= {"outcome": Outcome.FAILED, "cause": f"sitemaps nest more than {DEEPEST_SITEMAP} deep"}
            self._judge.hosts.add(row_beside(self._ledger, self._row, url, Kind.SITEMAP, **values)[0].host_id)
            if full:
                return

    def _spread(self, *, barren: bool | None) -> None:
        row = self._row
        if row.role == Role.EMBED:
            return
        found = links.intern(self._ledger, self._result.links)
        links.add(self._ledger, row.seed_id, row.url_id, found)
        if barren is None:
            barren = self._weigh_novelty(found)
        self._judge.spread(row, found, barren=barren)
        for link in found:
            if link.via == Via.REDIRECT:
                self._check_redirect(link)

    def _weigh_novelty(self, found: list[StoredLink]) -> bool:
        """Count the page for or against its families, and return whether it held nothing new."""
        ledger, row, page = self._ledger, self._row, self._result.page
        if not page or not self._seed.scope.traps:
            return False
        files = {link.url_id for link in found if names_file(link.url)}
        if (
            not self._assignment.novel
            and pages.seen_elsewhere(ledger, row.seed_id, row.url_id, page.fingerprint)
            and len(judgements.among(ledger, row.seed_id, Role.LINK, files)) == len(files)
        ):
            novelty.count_barren(ledger, row)
            return True
        self._judge.hosts |= novelty.count_novel(ledger, row)
        return False

    def _check_redirect(self, link: StoredLink) -> None:
        """A site may send a visitor in a circle once, to set a cookie. Twice is a loop."""
        row = self._row
        target = judgements.get(self._ledger, (row.seed_id, link.url_id, Role.LINK))
        assert target
        if target.cause and target.cause.startswith(LOST_LOGIN):
            for each in row, *self._redirects_to_here():
                judgements.change(self._ledger, each, outcome=Outcome.FAILED, cause=target.cause)
        elif target.url_id in (row.url_id, *(earlier.url_id for earlier in self._redirects_to_here())):
            if not target.looped:
                self._judge.queue(target, looped=True, hops=row.hops + 1)
            elif self._result.kind == Kind.REDIRECT:
                judgements.change(self._ledger, row, outcome=Outcome.FAILED, cause="redirect loop")
        elif row.looped and target.kind == Kind.REDIRECT and target.outcome == Outcome.CAPTURED:
            judgements.change(self._ledger, row, outcome=Outcome.FAILED, cause="redirect loop")

    def _redirects_to_here(self) -> list[Judgement]:
        chain = [self._row]
        while len(chain) <= MOST_REDIRECTS and chain[-1].via == Via.REDIRECT and (earlier := self._parent(chain[-1])):
            chain.append(earlier)
        return chain[1:]

    def _render_parent_again(self) -> None:
        page = self._parent(self._row)
        if page and page.kind == Kind.PAGE and page.outcome == Outcome.CAPTURED and page.retry != Retry.SPENT:
            judgements.change(self._ledger, page, retry=Retry.DUE)

    def _parent(self, row: Judgement) -> Judgement | None:
        return judgements.get(self._ledger, (row.seed_id, row.parent_id, Role.LINK)) if row.parent_id else None


def processing_limit(most_processed: int) -> str:
    return f"process.max_pages: {most_processed}"
