"""Putting gaps, and URLs that the user names, into a crawl's queue."""

from collections import Counter
from collections.abc import Sequence

from ..crawl.links.judging import MOST_REDIRECTS
from ..crawl.store.recorder import Requester, row_beside
from ..ledger import judgements, patches, urls
from ..ledger.families import Rank
from ..ledger.judgements import Judgement, Key, Retry, Role, because
from ..ledger.patches import Gap
from ..model.errors import UsageError
from ..model.filetypes import names_file, names_media
from ..model.http import RequestKey
from ..model.judgement import Decision, Kind, Outcome, Verdict, Via
from ..model.reasons import Code, Reason
from ..model.urls import domain_of, host_of
from ..report.retrace import landed_scope
from ..scope.judge import SeedScope
from .subject import Subject

_ADMITTED = (Verdict.FOLLOWED, Verdict.LEAF)
_LACKING = (Outcome.FAILED, Outcome.TRUNCATED, Outcome.ROBOTS, Outcome.OVER_LIMIT)
_NAMED = Decision(Verdict.LEAF, "named for a patch")


class Requeuer:
    """Works inside a transaction. It lasts for one patch, in which it tries each remedy once."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._ledger = subject.ledger
        self._tried: set[Key] = set()
        self._queued: set[Key] = set()
        self._left_to_page: set[Gap] = set()

    def queue_gaps(self) -> int:
        """Returns how many rows were queued."""
        rows: dict[Key, Judgement] = {}
        for gap in patches.gaps(self._ledger, self._subject.crawl.id):
            if gap.seed_id in self._subject.seeds:
                rows |= {row.key: row for row in self._remedies(gap)}
        for row in rows.values():
            self._queue(row)
        self._queued.update(rows)
        return len(rows)

    def refusals(self) -> Counter[str]:
        """The limits that refused gaps which were queued, and how many each."""
        rows = (judgements.get(self._ledger, key) for key in self._queued)
        return Counter(row.why.detail for row in rows if row and row.why and row.why.code == Code.LIMIT)

    def queue_named(self, wanted: Sequence[str], seed_url: str | None) -> list[Key]:
        """Each is fetched anew, by the seed that suits it best. One that all seeds block is a UsageError."""
        candidates = [key for key, seed in self._subject.seeds.items() if seed_url in (None, seed.url, *seed.fallbacks)]
        if not candidates:
            raise UsageError(f"{seed_url} is not a seed of both the crawl and its profile.")
        queued = []
        for url, key in urls.intern(self._ledger, wanted).items():
            known = patches.rows_for(self._ledger, self._subject.crawl.id, key.id)
            rows = [row for row in known if row.seed_id in candidates and row.kind != Kind.ROBOTS]
            rows = [row for row in rows if self._decision(row).admits]
            row = max(rows, key=lambda row: row.verdict == Verdict.FOLLOWED) if rows else self._new_row(url, candidates)
            self._queue(row, looped=row.outcome == Outcome.CAPTURED and row.kind != Kind.REDIRECT)
            queued.append(row.key)
        return queued

    def _remedies(self, gap: Gap) -> list[Judgement]:
        """What a script asks for may need the script's headers or body, so its page is opened again first."""
        page = judgements.link(self._ledger, gap.seed_id, gap.page_id)
        if gap.by_script and page and page.kind == Kind.PAGE and gap not in self._left_to_page:
            self._left_to_page.add(gap)
            return [page]
        if gap.method != "GET":
            return []
        url_id = urls.intern(self._ledger, [gap.url])[gap.url].id
        rows = [row for role in Role if (row := judgements.get(self._ledger, Key(gap.seed_id, url_id, role)))]
        rows = [row for row in rows if _can_be_retried(row)]
        # Only the crawl's own policy, with the page open, can tell whether a signed-in script's request writes.
        may_write = gap.by_script and self._subject.seeds[gap.seed_id].auth
        if gap.asked_by_page and page and not may_write:
            kind = Kind.MEDIA if names_media(gap.url) else Kind.EMBED
            rows.append(row_beside(self._ledger, Requester.of(page), RequestKey("GET", gap.url), kind)[0])
            if gap not in self._left_to_page and page.retry == Retry.SPENT:  # a new script may call for another look
                judgements.change(self._ledger, page, retry=Retry.NONE)
        untried = [row for row in rows if row.key not in self._tried and row.outcome != Outcome.REFUSED]
        self._tried.update(row.key for row in untried)
        return untried

    def _queue(self, row: Judgement, *, looped: bool = False) -> None:
        decision = self._decision(row)
        if not row.capture_id and (row.verdict in _ADMITTED) != decision.admits:
            judgements.change(self._ledger, row, verdict=decision.verdict, rule=decision.rule, level=decision.level)
        if decision.admits:
            judgements.change(
                self._ledger,
                row,
                outcome=Outcome.QUEUED,
                retry=Retry.NONE,
                suspect=False,
                redo=False,
                turn=Rank.URGENT.given_to(row.turn) if row.role == Role.LINK else row.turn,
                looped=looped,
                **because(None),
            )
        elif row.outcome not in (Outcome.CAPTURED, Outcome.TRUNCATED):
            why = because(Reason(Code.RULE, decision.rule))
            judgements.change(self._ledger, row, outcome=Outcome.BLOCKED, retry=Retry.NONE, **why)

    def _decision(self, row: Judgement) -> Decision:
        scope = self._scope(row.seed_id)
        if row.role != Role.LINK:
            return scope.judge_embed(row.url, media=row.kind == Kind.MEDIA) or Decision(Verdict.FOLLOWED, row.kind)
        if row.via == Via.SEED:
            return scope.judge_seed(row.url)
        decision = scope.judge_link(row.url, depth=row.depth, via=Via(row.via))
        if decision.verdict == Verdict.BLOCKED:
            return decision
        return Decision(Verdict(row.verdict), row.rule) if row.verdict in _ADMITTED else _NAMED

    def _new_row(self, url: str, candidates: Sequence[int]) -> Judgement:
        def merit(seed_id: int) -> tuple[bool, bool, bool]:
            seed = self._subject.seeds[seed_id]
            decision = self._scope(seed_id).judge_link(url, depth=1)
            near = domain_of(host_of(seed.url)) == domain_of(host_of(url))
            return decision.admits, near, decision.verdict != Verdict.BLOCKED

        seed_id = max(candidates, key=merit)
        decision = self._scope(seed_id).judge_link(url, depth=1)
        if decision.verdict == Verdict.BLOCKED:
            raise UsageError(f"{url} is blocked by {decision.rule}. Change the profile if it should be fetched.")
        decision = decision if decision.admits else _NAMED
        key = urls.intern(self._ledger, [url])[url]
        place = url, seed_id, key.id, Role.LINK, self._subject.crawl.id, key.host_id
        kind = Kind.FILE if names_file(url) else Kind.PAGE
        row = Judgement(
            *place, kind, decision.verdict, decision.rule, decision.level, Outcome.QUEUED, 1, None, Via.LINK
        )
        if known := judgements.get(self._ledger, row.key):
            return known
        judgements.add(self._ledger, [row])
        return row

    def _scope(self, seed_id: int) -> SeedScope:
        subject = self._subject
        return landed_scope(self._ledger, subject.profile, subject.seeds[seed_id], seed_id)


def _can_be_retried(row: Judgement) -> bool:
    """Not what failed by a bound of our own."""
    if row.outcome not in _LACKING or row.kind == Kind.ROBOTS:
        return False
    return row.retry != Retry.NONE if row.role == Role.GUIDE else row.hops <= MOST_REDIRECTS
