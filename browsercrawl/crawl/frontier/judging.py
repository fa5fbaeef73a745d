"""Putting found links before a seed's scope, and passing on what a better path to a page changes."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...ledger import judgements, links, seeds
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Lane, QueueId, Role, because
from ...ledger.links import StoredLink
from ...model.filetypes import names_file
from ...model.judgement import Decision, Kind, Link, Outcome, Verdict, Via
from ...model.reasons import Code
from ...scope.judge import SeedScope

MOST_REDIRECTS = 20
_RANK: dict[str, int] = {Verdict.FOLLOWED: 2, Verdict.LEAF: 1, Verdict.BLOCKED: 0, Verdict.OUT_OF_SCOPE: 0}


@dataclass
class Judge:
    """Judges for one seed, inside a transaction."""

    ledger: Ledger
    crawl_id: int
    seed_id: int
    scope: SeedScope
    queues: set[QueueId] = field(default_factory=set)  # those that have grown

    def start(self, url: str) -> None:
        """Queue the seed itself."""
        (link,) = links.intern(self.ledger, [Link(url, Via.SEED)])
        if known := judgements.link(self.ledger, self.seed_id, link.url_id):
            judgements.remove(self.ledger, known)
        judgements.add(self.ledger, [self._row(link, self.scope.judge_seed(url), depth=0, parent_id=None)])

    def spread(self, page: Judgement, found: Sequence[StoredLink], *, barren: bool = False) -> None:
        """Judge a page's links. One that is now nearer, or no longer a leaf, has its stored links judged in turn."""
        improved = deque(self._judge(page, found, barren))
        while improved:
            page = improved.popleft()
            improved += self._judge(page, links.on_page(self.ledger, self.seed_id, page.url_id), bool(page.suspect))

    def queue(self, row: Judgement, **changes: object) -> None:
        judgements.change(self.ledger, row, outcome=Outcome.QUEUED, **because(None), **changes)
        self.queues.add(row.queue)

    def _judge(self, page: Judgement, found: Sequence[StoredLink], barren: bool) -> list[Judgement]:
        known = judgements.among(self.ledger, self.seed_id, Role.LINK, (link.url_id for link in found))
        on_leaf = page.verdict != Verdict.FOLLOWED
        turns = seeds.take_turns(
            self.ledger,
            self.seed_id,
            sum(link.url_id not in known for link in found),
            sitemap=page.kind == Kind.SITEMAP,
        )
        added: dict[int, Judgement] = {}
        improved = []
        for link in found:
            redirect = link.via == Via.REDIRECT
            depth = page.depth + (not redirect)
            suspect = bool(page.suspect) if redirect else barren
            old = known.get(link.url_id) or added.get(link.url_id)
            if old and old.suspect and not suspect and link.url_id in known:
                self._clear_suspicion(old)
            if old and old.verdict == Verdict.FOLLOWED and old.depth <= depth:
                continue
            decision = self.scope.judge_link(link.url, depth=depth, via=Via(link.via), on_leaf=on_leaf)
            if old and (_RANK[decision.verdict], -depth) <= (_RANK[old.verdict], -old.depth):
                continue
            row = self._row(link, decision, depth=depth, parent_id=page.url_id)
            row.suspect = suspect
            row.hops = page.hops + 1 if redirect else 0
            row.turn = page.turn if redirect else old.turn if old else next(turns)
            if row.hops > MOST_REDIRECTS and decision.admits:
                row.outcome, row.own = Outcome.FAILED, decision.verdict == Verdict.FOLLOWED
                row.reason, row.detail = Code.TOO_MANY_REDIRECTS, str(MOST_REDIRECTS)
            if old and link.url_id in known:
                self._improve(old, row)
                if old.capture_id:
                    improved.append(old)
            else:
                added[link.url_id] = row
        judgements.add(self.ledger, added.values())
        return improved

    def _row(self, link: StoredLink, decision: Decision, *, depth: int, parent_id: int | None) -> Judgement:
        kind = Kind.FILE if names_file(link.url) else Kind.PAGE
        if decision.admits:
            self.queues.add(QueueId(link.host_id, Lane.of(kind)))
        return Judgement(
            url=link.url,
            seed_id=self.seed_id,
            url_id=link.url_id,
            role=Role.LINK,
            crawl_id=self.crawl_id,
            host_id=link.host_id,
            kind=kind,
            verdict=decision.verdict,
            rule=decision.rule,
            level=decision.level,
            outcome=Outcome.QUEUED if decision.admits else decision.verdict,
            depth=depth,
            parent_id=parent_id,
            via=link.via,
        )

    def _improve(self, old: Judgement, new: Judgement) -> None:
        columns = ["verdict", "rule", "level", "depth", "parent_id", "via", "hops"]
        if not _RANK[old.verdict]:
            columns += ["outcome", "reason", "detail", "own", "turn"]
        judgements.change(self.ledger, old, **{column: getattr(new, column) for column in columns})

    def _clear_suspicion(self, row: Judgement) -> None:
        judgements.change(self.ledger, row, suspect=False)
        if row.outcome == Outcome.TRAP:
            self.queue(row)
