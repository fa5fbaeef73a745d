"""Putting found links before a seed's scope, and passing on what a better path to a page changes."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ...ledger import judgements, links, parameters, seeds
from ...ledger.database import Ledger
from ...ledger.families import Rank
from ...ledger.judgements import Judgement, Lane, QueueId, Role, because
from ...ledger.links import StoredLink
from ...model.filetypes import names_file
from ...model.fingerprint import hash_of
from ...model.judgement import Decision, Kind, Link, Outcome, Verdict, Via
from ...model.reasons import Code
from ...scope.judge import SeedScope
from ...scope.platforms import Sighting
from ..traps import queueing
from ..traps.filing import Filer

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
        self.stand_in(url, link.url_id)

    def spread(
        self, page: Judgement, found: Sequence[StoredLink], *, nofollow: Collection[str] = (), is_appraised: bool = True
    ) -> None:
        """Judge a page's links. One that is now nearer, or no longer a leaf, has its stored links judged in turn."""
        improved = deque(self._judge(page, found, Filer(self.ledger, page, nofollow, is_appraised=is_appraised)))
        while improved:
            page = improved.popleft()
            stored = links.on_page(self.ledger, self.seed_id, page.url_id)
            improved += self._judge(page, stored, Filer(self.ledger, page))

    def recognise(self, sightings: Collection[Sighting]) -> None:
        """Apply the rules of the platforms that a page has shown, to links that were found before it too."""
        known = self.scope.sightings
        if not (
            sightings := [each for each in sightings if each not in known and not any(map(each.is_covered_by, known))]
        ):
            return
        seeds.add_sightings(self.ledger, self.seed_id, sightings)
        before, self.scope = self.scope, self.scope.after_sightings(seeds.sightings(self.ledger, self.seed_id))
        for site in {each.site for each in self.scope.sightings - before.sightings}:
            for row in judgements.wanted_on(self.ledger, self.seed_id, site):
                decision = self.scope.judge_link(row.url, depth=row.depth, via=Via(row.via))
                if decision.admits and (first := self.stand_in(row.url, row.url_id)) and row.via != Via.REDIRECT:
                    decision = self.scope.judge_duplicate(row.url, first.url) or decision
                if decision.verdict == Verdict.BLOCKED and row.depth and not row.capture_id:
                    ruling = {"verdict": decision.verdict, "rule": decision.rule, "level": decision.level}
                    judgements.change(
                        self.ledger, row, outcome=decision.outcome, retry=0, **ruling, **because(decision.held_back)
                    )

    def stand_in(self, url: str, url_id: int) -> StoredLink | None:
        """The URL that differs only in ignored parameters, and stands for this one. The first to ask does."""
        key = self.scope.page_key(url)
        first = parameters.first_with_key(self.ledger, self.seed_id, hash_of(key), url_id) if key else None
        return first if first and first.url_id != url_id else None

    def queue(self, row: Judgement, **changes: object) -> None:
        judgements.requeue(self.ledger, row, **changes)
        self.queues.add(row.queue)

    def _judge(self, page: Judgement, found: Sequence[StoredLink], filer: Filer) -> list[Judgement]:
        """Returns the fetched links whose judgement has improved."""
        known = judgements.among(self.ledger, self.seed_id, Role.LINK, (link.url_id for link in found))
        unknown = sum(link.url_id not in known for link in found)
        turns = seeds.take_turns(self.ledger, self.seed_id, unknown, sitemap=page.kind == Kind.SITEMAP)
        added: dict[int, Judgement] = {}
        improved = []
        stand_ins = []
        for link in found:
            redirect = link.via == Via.REDIRECT
            depth = page.depth + (not redirect)
            old = known.get(link.url_id) or added.get(link.url_id)
            if link.url_id in known:
                self.queues |= queueing.meet_again(self.ledger, known[link.url_id], filer, link.via)
            if old and old.verdict == Verdict.FOLLOWED and old.depth <= depth:
                continue
            on_leaf = page.verdict != Verdict.FOLLOWED
            decision = self.scope.judge_link(link.url, depth=depth, via=Via(link.via), on_leaf=on_leaf)
            if decision.admits and (first := self.stand_in(link.url, link.url_id)) and not redirect:
                stand_ins.append(first._replace(via=link.via))
                decision = self.scope.judge_duplicate(link.url, first.url) or decision
            if old and (_RANK[decision.verdict], -depth) <= (_RANK[old.verdict], -old.depth):
                continue
            row = self._row(link, decision, depth=depth, parent_id=page.url_id)
            row.turn = page.turn if redirect else old.turn if old else next(turns)
            if decision.admits and depth and not (old and old.family_id and _RANK[old.verdict]):
                queueing.enlist(self.ledger, row, filer.file(link.url, link.via))
            elif old:
                row.family_id, row.suspect = old.family_id, old.suspect
            if redirect:
                _continue_redirects(row, page)
            if old and link.url_id in known:
                self._improve(old, row)
                improved += [old] if old.capture_id else []
            else:
                added[link.url_id] = row
        judgements.add(self.ledger, added.values())
        return improved + (self._judge(page, stand_ins, filer) if stand_ins else [])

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
            outcome=decision.outcome,
            depth=depth,
            parent_id=parent_id,
            via=link.via,
            **because(decision.held_back),
        )

    def _improve(self, old: Judgement, new: Judgement) -> None:
        columns = ["verdict", "rule", "level", "depth", "parent_id", "via", "hops"]
        if not _RANK[old.verdict]:
            columns += ["outcome", "reason", "detail", "own", "turn", "family_id", "suspect"]
        judgements.change(self.ledger, old, **{column: getattr(new, column) for column in columns})


def _continue_redirects(target: Judgement, source: Judgement) -> None:
    """A redirect's target takes its place in the queue."""
    target.hops = source.hops + 1
    if Rank.of(target.turn) is not Rank.URGENT:
        target.turn = source.turn if Rank.of(source.turn) < Rank.SAMPLE else Rank.DOUBTFUL.given_to(source.turn)
    if target.hops > MOST_REDIRECTS and _RANK[target.verdict]:
        target.outcome, target.own = Outcome.FAILED, target.verdict == Verdict.FOLLOWED
        target.reason, target.detail = Code.TOO_MANY_REDIRECTS, str(MOST_REDIRECTS)
