"""Putting found links before a seed's scope, and passing on what a better path to a page changes."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ...ledger import judgements, links, novelty, seeds, twins
from ...ledger.database import Ledger
from ...ledger.judgements import Judgement, Lane, QueueId, Role, because
from ...ledger.links import StoredLink
from ...model.filetypes import names_file
from ...model.judgement import Decision, Kind, Link, Outcome, Verdict, Via
from ...model.reasons import Code
from ...scope.blocks import hash_of
from ...scope.judge import SeedScope
from ...scope.novelty import NO_TRAITS, Traits
from ...scope.platforms import Sighting
from ...scope.traps import Rank
from ..frontier.prospects import first_rank, rank_of, ranked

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
        self.earlier_twin(url, link.url_id)

    def spread(
        self, page: Judgement, found: Sequence[StoredLink], *, traits: Traits = NO_TRAITS, unweighed: bool = False
    ) -> None:
        """Judge a page's links. One that is now nearer, or no longer a leaf, has its stored links judged in turn."""
        improved = deque(self._judge(page, found, traits, unweighed or self._is_barren(page)))
        while improved:
            page = improved.popleft()
            stored = links.on_page(self.ledger, self.seed_id, page.url_id)
            improved += self._judge(page, stored, NO_TRAITS, self._is_barren(page))

    def recognise(self, sightings: Collection[Sighting]) -> None:
        """Apply the rules of the platforms that a page has shown, to links that were found before it too."""
        if self.scope.sightings.issuperset(sightings):
            return
        seeds.add_sightings(self.ledger, self.seed_id, sightings)
        before, self.scope = self.scope, self.scope.after_sightings(seeds.sightings(self.ledger, self.seed_id))
        for site in {each.site for each in self.scope.sightings - before.sightings}:
            for row in judgements.wanted_on(self.ledger, self.seed_id, site):
                decision = self.scope.judge_link(row.url, depth=row.depth, via=Via(row.via))
                if decision.admits and (twin := self.earlier_twin(row.url, row.url_id)) and row.via != Via.REDIRECT:
                    decision = self.scope.judge_twin(row.url, twin.url) or decision
                if decision.verdict == Verdict.BLOCKED and row.depth and not row.capture_id:
                    ruling = {"verdict": decision.verdict, "rule": decision.rule, "level": decision.level}
                    judgements.change(
                        self.ledger, row, outcome=decision.outcome, retry=0, **ruling, **because(decision.held_back)
                    )

    def earlier_twin(self, url: str, url_id: int) -> StoredLink | None:
        """The URL that differs only in ignored parameters, and stands for this one. The first to ask does."""
        key = self.scope.page_key(url)
        first = twins.first_with_key(self.ledger, self.seed_id, hash_of(key), url_id) if key else None
        return first if first and first.url_id != url_id else None

    def queue(self, row: Judgement, **changes: object) -> None:
        judgements.change(self.ledger, row, outcome=Outcome.QUEUED, **because(None), **changes)
        self.queues.add(row.queue)

    def _is_barren(self, page: Judgement) -> bool:
        """A redirect or a feed is no better than the pages that link to it."""
        appraised = novelty.appraisal(self.ledger, self.seed_id, page.url_id) if page.kind == Kind.PAGE else None
        return appraised.novelty.is_barren if appraised else bool(page.suspect)

    def _judge(self, page: Judgement, found: Sequence[StoredLink], traits: Traits, barren: bool) -> list[Judgement]:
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
        stand_ins = []
        for link in found:
            redirect = link.via == Via.REDIRECT
            depth = page.depth + (not redirect)
            suspect = bool(page.suspect) if redirect else barren or link.url in traits.guesses
            old = known.get(link.url_id) or added.get(link.url_id)
            doubtful = suspect or link.url in traits.nofollow
            if old and not suspect and link.url_id in known:
                self._vouch_for(old, doubtful)
            if old and old.verdict == Verdict.FOLLOWED and old.depth <= depth:
                continue
            decision = self.scope.judge_link(link.url, depth=depth, via=Via(link.via), on_leaf=on_leaf)
            if decision.admits and (twin := self.earlier_twin(link.url, link.url_id)) and not redirect:
                stand_ins.append(twin._replace(via=link.via))
                decision = self.scope.judge_twin(link.url, twin.url) or decision
            if old and (_RANK[decision.verdict], -depth) <= (_RANK[old.verdict], -old.depth):
                continue
            row = self._row(link, decision, depth=depth, parent_id=page.url_id)
            row.suspect = suspect
            row.hops = page.hops + 1 if redirect else 0
            if redirect:
                row.turn = page.turn
            else:
                row.turn = old.turn if old else ranked(next(turns), first_rank(link.url, doubtful=doubtful))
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
        return improved + (self._judge(page, stand_ins, traits, barren) if stand_ins else [])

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
            columns += ["outcome", "reason", "detail", "own", "turn"]
        judgements.change(self.ledger, old, **{column: getattr(new, column) for column in columns})

    def _vouch_for(self, row: Judgement, doubtful: bool) -> None:
        """A page with something new links to it."""
        if row.suspect:
            judgements.change(self.ledger, row, suspect=False)
            if row.outcome == Outcome.TRAP:
                self.queue(row)
        if not doubtful and row.outcome == Outcome.QUEUED and rank_of(row.turn) == Rank.DOUBTFUL:
            judgements.change(self.ledger, row, turn=ranked(row.turn, Rank.USUAL))
